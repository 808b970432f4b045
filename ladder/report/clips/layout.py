"""Which panels a clip has, and the sentences that explain them."""

from collections.abc import Sequence
from typing import NamedTuple

from wmladder.ladder.report.clips import panels
from wmladder.ladder.report.clips.clip import (
    Clip,
    first_plan,
    has_many_futures,
    has_plan,
    has_two_branches,
    other_branch,
)

BRANCHES = {  # what sets the two apart, by rung
    3: "A and B are twin scenes: only the earlier frames of their contexts tell them apart.",
    4: "A and B start from one state, and get different actions.",
    5: "A is the scene as it was, and B the same scene with one change.",
}
PATHS = "Under “paths”, dark lines are true and coloured dots are predicted."
DISCS = "The model draws no frames, so discs show its predicted positions, over the last frame of the context."


class Panel(NamedTuple):
    label: str
    pictures: panels.Pictures


Grid = Sequence[Sequence[Panel]]  # rows of panels


def grid(clip: Clip) -> Grid:
    """The panels that show what a clip's rung is about, as far as the clip has their arrays."""
    if has_plan(clip):
        return _plan_grid(clip)
    if has_two_branches(clip):
        return _branches_grid(other_branch(clip), clip)
    if "predicted_tracks" not in clip:
        return [[Panel("what happened", panels.truth(clip)), Panel("paths", panels.paths(clip))]]
    if has_many_futures(clip):
        row = [Panel("one true future", panels.truth(clip)), Panel("one sample", panels.prediction(clip))]
        summary = Panel("all samples and futures", panels.samples_over_futures(clip))
    else:
        row = [Panel("truth", panels.truth(clip)), Panel("model", panels.prediction(clip))]
        summary = Panel("paths", panels.paths(clip))
    if "nearest_steps" in clip:
        return [row, [summary, Panel("nearest true latent", panels.nearest_latent(clip))]]
    return [[*row, summary]]


def _branches_grid(first: Clip, second: Clip) -> Grid:
    branches = {"A": first, "B": second}
    true = [Panel(f"truth, {name}", panels.truth(clip)) for name, clip in branches.items()]
    predicted = [Panel(f"model, {name}", panels.prediction(clip)) for name, clip in branches.items()]
    rows = [
        [*true, Panel("true paths", panels.both_branches(first, second, "true_tracks"))],
        [*predicted, Panel("predicted paths", panels.both_branches(first, second, "predicted_tracks"))],
    ]
    if "nearest_steps" in first:
        rows.append(
            [Panel(f"nearest true latent, {name}", panels.nearest_latent(own)) for name, own in branches.items()]
        )
    return rows


def _plan_grid(clip: Clip) -> Grid:
    plan = first_plan(clip)
    top = [Panel("plan, as it really goes", panels.truth(plan)), Panel("paths", panels.paths(plan))]
    bottom = [Panel("with replanning", panels.truth(clip))]
    if "goal_image" in clip:
        bottom.append(Panel("goal", panels.goal_image(clip)))
    if "predicted_tracks" not in plan:
        return [top + bottom] if len(bottom) == 1 else [top, bottom]
    top.insert(0, Panel("plan, as imagined", panels.prediction(plan)))
    if len(bottom) == 1:
        bottom.insert(0, top.pop())
    return [top, bottom]


def explain(clip: Clip, rung: int) -> str:
    """Sentences that say what the panels of `grid` show."""
    if has_plan(clip):
        return _explain_plan(clip)
    if "predicted_tracks" not in clip:
        return "The episode as it was played. This run did not store what the model imagined."
    if has_two_branches(clip):
        sentences = [BRANCHES.get(rung, "A and B are the scene's two branches."), "A's paths are blue, and B's orange."]
    elif has_many_futures(clip):
        futures, samples = len(clip["true_tracks"]), len(clip["predicted_tracks"])
        sentences = [f"The model's samples ({samples}) are blue, over the true futures ({futures}) in grey."]
    else:
        sentences = [PATHS]
        if rung in (4, 5):
            sentences.append("This run stored only one of the two branches.")
    if "subject_path" in clip:
        sentences.append("The white ring and dots, which the model never sees, are the body's true path while hidden.")
    if "predicted" not in clip:
        sentences.append(DISCS)
    if "nearest_steps" in clip:
        sentences.append("“Nearest true latent” is the true frame whose latent is closest to the predicted one.")
    return " ".join(sentences)


def _explain_plan(clip: Clip) -> str:
    if "plan_predicted_tracks" not in clip:
        sentences = [
            "The planner's first plan, played to its end in the simulator.",
            "The model gives only a cost for each plan, so there is no prediction to show.",
        ]
    else:
        sentences = ["The planner's first plan as the model imagines it, and the same actions in the simulator.", PATHS]
        if "plan_predicted" not in clip:
            sentences.append(DISCS)
    sentences.append("“With replanning” is the episode that is scored, in which the plan is revised as it goes.")
    if "goal_point" in clip:
        sentences.append("The goal is green.")
    return " ".join(sentences)
