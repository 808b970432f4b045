"""The words that wmladder uses in a sense of its own, and the names of its baselines."""

import re
from collections.abc import Iterable

from wmladder.ladder.core.wording import display_name, length_text
from wmladder.ladder.results.records import SharedConditions

SOURCES = {  # the columns of a table
    "observer": "A reference that knows the static scene and the laws of motion, and reads all else from the same "
    "frames and actions as the model. It shows what these inputs allow.",
    "floor": "The true frames, scored as if they were a prediction. What is left is the readout's own error.",
    "repeat": "Predicts that nothing moves.",
    "previous_frame": "Repeats the frame before the last one.",
    "mean_frame": "Repeats the average frame of training scenes.",
    "constant_velocity": "Moves each body on at the velocity of its last two frames.",
    "coast": "Slows each body down while it drifts to the middle.",
    "latent": "A small learned world model that ships with wmladder.",
    "freeze": "Extrapolates until the body disappears, and leaves it there.",
    "extrapolate": "Moves each body on in a straight line, fitted to its last clear sightings.",
    "withheld": "The same model, given the action that does nothing in both branches.",
    "unchanged": "The same model's prediction for the unchanged scene, used for both branches.",
    "conditional_mean": "Always predicts the average of the true futures.",
    "subpixel_shifts": "The one true future, shifted by less than a pixel.",
    "honest_doubt": "The observer's samples of a scene that has one future.",
    "true_dynamics": "The same planner, with the simulator as its model.",
    "read_reward": "The same planner and the simulator, with the reward estimated from positions as it is for a model.",
    "model_free": "A policy that was trained on the task without a world model.",
    "scripted": "A hand-written controller that is given the true state.",
    "blind_planner": "The same planner with no model, so that all plans look equally good.",
    "random": "Random actions.",
    "nothing": "The action that does nothing.",
}
TRACKS = {
    "pixels": "positions that are read from the model's frames",
    "positions": "the positions that the model gives",
    "probe": "positions that a probe reads from the model's latents",
    "cost": "the model's own costs for plans",
    "latent": "the model's latents, with no probe",
}
BUDGET = {
    "planner": "the search method",
    "candidates": "plans tried in each round",
    "elites": "best plans that the next round is drawn around",
    "first_rounds": "rounds of search before the first action",
    "blind_rounds": "of those, rounds of purely random plans",
    "rounds": "rounds each time it replans",
    "hold": "frames that each action is held",
    "replan": "frames between two searches",
}
CURVES = {  # the shapes of rung 2's error against time
    "negligible": "The error stays negligible throughout the rollout.",
    "growing": "The error keeps growing as the rollout goes on.",
    "level": "The error stays level as the rollout goes on.",
    "lost": "The error is level, but about as high as a still image's: the model has lost track.",
    "unreadable": "Too few frames can be read to tell how the error grows.",
    "too short": "The rollout is too short to tell how the error grows.",
}
SEARCHES = {
    "helps": "More search with the model gives plans that really are better.",
    "hurts": "More search with the model gives plans that really are worse.",
    "unclear": "It is unclear whether more search with the model gives better plans.",
}
SETTINGS = {  # those that their key does not explain
    "fingerprint": "equal for runs that can be compared on every rung",
    "missing": "predictions that could not be used, and were given the largest error",
    "scenes": "of each kind",
    "horizon": "frames to predict in a rollout",
    "training_seed": "of the scenes that count as seen in training",
    "size": "pixels a side",
    "dt": "seconds a frame",
    "context": "frames before the prediction",
    "samples": "a scene on rung 6",
    "paired_samples": "a branch on rungs 4 and 5",
    "episodes": "of each task, played on rung 7",
    "readout": "the method that finds bodies in frames",
    "method": "the version of the metrics",
    "truth": "a checksum of the scenes",
    "thresholds": "every bound behind a verdict or a flag; lengths are in metres",
}
TERMS = (  # a term, a pattern for its uses, and its definition
    ("body", r"\bbod(y|ies)\b", "Anything that can move, such as a ball, the pusher or a robot's link."),
    ("pusher", r"pusher", "The body that the actions move directly."),
    ("driven, passive parts", r"(driven|passive) parts", "The parts that the actions move directly, and the others."),
    ("readout", r"readout|be read|readable", "The part of wmladder that finds each body in the model's output."),
    (
        "unreadable",
        r"readable|be read",
        "A body that should be visible is missing, or appears twice. An error counts it as {cap} off, the most that "
        "any position can be. A figure called readable leaves it out, as do gains, time scales and spreads.",
    ),
    ("probe", r"probe", "A small network that wmladder trains to read positions from the model's latents."),
    ("context", r"context", "The frames that the model is given before it predicts."),
    ("rollout", r"rollout", "A prediction of many frames in a row."),
    (
        "skill",
        r"(?<!spread_)skill",
        "1 minus the model's error over a baseline's. 1 is exact, and 0 is as good as the baseline.",
    ),
    ("branch", r"branch", "One of two futures of the same scene, which differ in their actions or by one change."),
    ("twin", r"twin", "A scene that is paired with another, and differs from it in one respect."),
    ("early entries", r"early entries", "Scenes in which the body hides before the model's context shows it twice."),
    ("floor", r"above the floor", "The readout's own error, on true frames."),
    (
        "untested",
        r"untested",
        "The verdict says nothing of this, since the scenes or the model's inputs cannot show it.",
    ),
)


def source_meanings(sources: Iterable[str]) -> dict[str, str]:
    """The definitions of a table's columns, by their names in words."""
    return {display_name(source): SOURCES[source] for source in sources if source in SOURCES}


def terms_in(texts: Iterable[str], shared: SharedConditions) -> dict[str, str]:
    """The definition of each term that some texts of a run use."""
    text = " ".join(texts).lower()
    if shared.method == 1:  # it had no figures on readable frames
        text = text.replace("readable", "")
    cap = length_text(shared.thresholds["cap"])
    return {term: definition.format(cap=cap) for term, pattern, definition in TERMS if re.search(pattern, text)}
