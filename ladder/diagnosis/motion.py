"""Causes that show in how bodies move in plain sight, on rungs 1 and 2."""

from dataclasses import replace

from wmladder.ladder.core.wording import length_text
from wmladder.ladder.diagnosis.evidence import DYNAMICS, EVERY_RUNG, WIRING, Evidence, Suspect
from wmladder.ladder.diagnosis.wiring import MISTAKES
from wmladder.ladder.models.miswiring import ACTIONS_OFF, CLOCKS, EXPLAINED, FRAMES_OFF, mostly_right
from wmladder.ladder.rungs.unreadable import UNREADABLE
from wmladder.ladder.rungs.verdict import PASS
from wmladder.scenarios.core.tags import SEEN

MEMORIZED = 0.25  # error on training scenes, as a share of that on new ones; a small U-Net with other faults has 0.5
NO_SKILL = 0.1  # either side of zero, at which a prediction is no different from a still image
HOVERING = 0.02  # share of sightings, beyond that in true frames
GOOD_FIT = 0.6  # share of a scene's error that another pace removes
SHARED_PACE = 0.25  # share of the scenes with actions that another pace must explain
SLOWED = 0.7  # pace of the objects, below which they stop too soon


def _seen_error(evidence: Evidence) -> float:
    return evidence.mean(evidence.scenes(1).with_role(SEEN), "readable_error")


def memorization(evidence: Evidence) -> Suspect | None:
    """Training scenes are predicted clearly better than new ones."""
    if not evidence.flags(1, "seen_gap"):
        return None
    seen = length_text(_seen_error(evidence))
    fresh = length_text(evidence.value(1, "readable_error"))
    return Suspect(
        cause="memorization",
        kind=DYNAMICS,
        title="The model does better on its training scenes",
        text=f"Its next frame is {seen} from the truth in training scenes, and {fresh} in new ones.",
        next="Train on more scenes, or for fewer passes over them.",
        seen_on=[1],
        shown=evidence.shown(1),
    )


def only_memorization(evidence: Evidence) -> Suspect | None:
    """That gap is most of the error, which also rules out the wiring."""
    suspect = memorization(evidence)
    if suspect is None or not _seen_error(evidence) < MEMORIZED * evidence.value(1, "readable_error"):
        return None
    return replace(suspect, explains=EVERY_RUNG)


def looks_change_motion(evidence: Evidence) -> Suspect | None:
    """A change that alters no motion moves the prediction."""
    flags = evidence.flags(5, "spurious_response")
    if not flags:
        return None
    return Suspect(
        cause="spurious_response",
        kind=DYNAMICS,
        title="Motion depends on things that should not matter",
        text=" ".join(flag.text for flag in flags),
        next="Vary colours and distractors in training, independently of the motion.",
        seen_on=[5],
        shown=evidence.shown(5, "null_response", scenes=evidence.scenes(5)),
    )


def clock_follows_looks(evidence: Evidence) -> Suspect | None:
    """The pace is wrong, and looks change it. A frame rate would be wrong by the same factor in every scene."""
    suspect = looks_change_motion(evidence)
    if suspect is None or wrong_clock(evidence) is None or evidence.flags(2, UNREADABLE):
        return None
    return replace(suspect, explains=EVERY_RUNG)


def _driven_bodies_share_the_pace(evidence: Evidence) -> bool:
    """A model whose objects lose speed has a low pace too, while its driven bodies keep theirs."""
    with_actions = [scene for scene in evidence.wiring_measures if ACTIONS_OFF in scene]
    paces = [(EXPLAINED, name) for name in CLOCKS if name.startswith("pace")]
    fits = [max(float(scene.get(pace, 0.0)) for pace in paces) for scene in with_actions]
    return sum(fit >= GOOD_FIT for fit in fits) >= SHARED_PACE * len(fits)


def wrong_clock(evidence: Evidence) -> Suspect | None:
    """All bodies follow the right paths at the wrong pace."""
    flags = evidence.flags(2, "slow_motion", "fast_motion")
    if not flags or not _driven_bodies_share_the_pace(evidence):
        return None
    mistake = MISTAKES["pace"]
    return Suspect(
        cause=mistake.cause,
        kind=WIRING,
        title=mistake.title,
        text=f"{flags[0].text} That is consistent with training at another frame rate.",
        next=mistake.fix,
        seen_on=[2],
        explains=EVERY_RUNG,
        shown=evidence.shown(2),
    )


def frozen_object(evidence: Evidence) -> Suspect | None:
    """Some body stands still even where no action is needed to move it."""
    passive = evidence.scenes(2).given("passive")
    flags = [
        flag
        for flag in evidence.flags(2, "frozen_object")
        if not len(passive) or evidence.mean(passive, "frozen", flag.subject) > evidence.thresholds.frozen_scenes
    ]
    if not flags:
        return None
    return Suspect(
        cause="frozen_object",
        kind=DYNAMICS,
        title="A body that should move stands still",
        text=" ".join(flag.text for flag in flags[:2]),
        next="Check that such bodies move in the training data, and that the model gets two frames or more.",
        seen_on=[2],
        explains=EVERY_RUNG,
        shown=evidence.shown(2, "frozen", flags[0].subject),
    )


def no_gravity(evidence: Evidence) -> Suspect | None:
    """Objects hang in the air, on a rung that fails."""
    rungs = [rung for rung in evidence.failing if evidence.above_floor(rung, "hovering") > HOVERING]
    if not rungs:
        return None
    rung = rungs[0]
    return Suspect(
        cause="no_gravity",
        kind=DYNAMICS,
        title="Objects hang in the air",
        text=f"On rung {rung}, objects that nothing holds stay up in {evidence.value(rung, 'hovering'):.0%} of frames.",
        next="Train on more clips in which objects are dropped or roll off an edge.",
        seen_on=rungs,
        explains=EVERY_RUNG,
        shown=evidence.shown(rung, "hovering"),
    )


def misplaced_bodies(evidence: Evidence) -> Suspect | None:
    """The error is there from the first frame, and does not grow."""
    if 2 not in evidence.results or evidence.results[2].decision.findings.get("curve") != "level":
        return None
    late = evidence.value(2, "readable_late_error")
    first_is_right = 1 in evidence.results and evidence.results[1].decision.verdict == PASS
    if not evidence.failing or (first_is_right and evidence.value(1, "readable_error") < late / 2):
        return None
    return Suspect(
        cause="misplaced_bodies",
        kind=DYNAMICS,
        title="Bodies are out of place from the start",
        text=f"They are {length_text(late)} from the truth late in a rollout, and about as far early in it. That is "
        "consistent with a fault in encoding or decoding positions, and not in the dynamics.",
        next="Encode and decode a context frame. If bodies move in that, give the latent more spatial detail.",
        seen_on=[2],
        explains=EVERY_RUNG,
        shown=evidence.shown(2),
    )


def wrong_rollout(evidence: Evidence) -> Suspect | None:
    """Rung 2 fails on its conditions, and no single fault above accounts for it."""
    if not evidence.failed_checks(2) and not evidence.flags(2, "slow_motion"):
        return None
    measures = evidence.wiring_measures
    without_actions = [scene for scene in measures if ACTIONS_OFF not in scene]
    pace = evidence.value(2, "time_scale")
    text = (
        f"Late in a rollout, bodies are {length_text(evidence.value(2, 'readable_late_error'))} from the truth, and a "
        f"still image is {length_text(evidence.value(2, 'readable_late_error', 'repeat'))} from it."
    )
    if mostly_right(without_actions, FRAMES_OFF):
        cause = "missed_collisions"
        title = "Objects start rightly, and then go astray"
        text += " The first steps are right, which is consistent with missed or wrong collisions."
        fix = "Train on more clips with collisions, and over enough steps to include them."
    elif pace < SLOWED:
        cause = "objects_stop"
        title = "Objects slow down or leave their paths"
        text += f" Objects get along their true paths at {pace:.2f} times the true speed. That is consistent with "
        text += "objects that lose speed too soon, and with wrong collisions."
        fix = "Train on several steps in a row, so that losing speed costs more than it does in one step."
    else:
        cause = "rollout_error"
        title = "Errors build up during a rollout"
        fix = "Train on several steps of the model's own predictions, or add noise to its context in training."
    return Suspect(
        cause=cause,
        kind=DYNAMICS,
        title=title,
        text=text,
        next=fix,
        seen_on=[2],
        explains=EVERY_RUNG if evidence.failed_checks(1) else EVERY_RUNG[1:],
        shown=evidence.shown(2, "readable_late_error"),
    )


def wrong_first_step(evidence: Evidence) -> Suspect | None:
    """Rung 1 fails on its conditions."""
    if not evidence.failed_checks(1):
        return None
    error = length_text(evidence.value(1, "readable_error"))
    still = length_text(evidence.value(1, "readable_error", "repeat"))
    standing = evidence.value(1, "left_standing")
    text = (
        f"Bodies in the next frame are {error} from the truth, and in the current frame {still}. In {standing:.0%} of "
        "scenes a moving body is left standing."
    )
    if abs(evidence.value(1, "readable_skill")) < NO_SKILL:
        text += " That is consistent with a model that repeats its input, and with frames that come one step late."
    return Suspect(
        cause="wrong_first_step",
        kind=DYNAMICS,
        title="The next frame does not follow the motion",
        text=text,
        next="Run `wmladder check model`. If the wiring is right, give the model two context frames or more.",
        seen_on=[1],
        shown=evidence.shown(1),
    )
