"""Causes in the code around a model: its frames' colours and layout, its clock, and its actions."""

from typing import NamedTuple

from wmladder.ladder.diagnosis.evidence import DYNAMICS, EVERY_RUNG, WIRING, Evidence, Suspect
from wmladder.ladder.models import miswiring
from wmladder.ladder.models.colors import COLOR_FAULT, COLOR_FAULTS
from wmladder.ladder.models.miswiring import Miswiring

LEAST_FAULTY = 0.5  # share of the scenes that must show one mistake in their frames


class Mistake(NamedTuple):
    """A mistake in words. `{}` stands for its axis, factor or pace."""

    cause: str
    title: str
    as_if: str  # completes "Bodies behave as if ..."
    fix: str
    kind: str = WIRING


ALIGN = "query.actions[:, 0] leads from the last context frame to the first predicted one."
SAME_AS_TRAINING = "Give the model its actions exactly as it got them in training: "
ORDER = SAME_AS_TRAINING + "check the order of their numbers."
SIGN = SAME_AS_TRAINING + "check their signs. In an image, rows count downwards."
RANGE = SAME_AS_TRAINING + "check their range. A query's actions are in the dataset's units."
MISTAKES = {
    "late_frames": Mistake(
        "frames_late",
        "The frames are one step late",
        "every frame came one step late",
        "Leave the last context frame out of what you return. The first frame is the one after it.",
    ),
    "pace": Mistake(
        "wrong_speed",
        "Time runs at the wrong speed",
        "time ran at about {} times its true speed",
        "Check that the spec's stride is the frame skip of training. If it is, train on clips at one frame rate.",
    ),
    "still": Mistake(
        "nothing_moves",
        "Nothing moves",
        "the last context frame were repeated",
        "Check that the trained weights are loaded. If they are, train on several steps in a row.",
        DYNAMICS,
    ),
    "ignored": Mistake(
        "action_blind",
        "The model responds little or not at all to its actions",
        "no action had been given",
        "Check that query.actions reaches the network, at the scale of training. If it does, train longer.",
        DYNAMICS,
    ),
    "late": Mistake(
        "actions_late",
        "Actions take effect one step late",
        "each action came one step late",
        f"Shift the actions one step earlier: {ALIGN}",
    ),
    "early": Mistake(
        "actions_early",
        "Actions take effect one step early",
        "each action came one step early",
        f"Shift the actions one step later: {ALIGN}",
    ),
    "swapped": Mistake(
        "actions_swapped", "Two axes of the actions are swapped", "an action's first two numbers were swapped", ORDER
    ),
    "reversed": Mistake(
        "actions_swapped", "The actions' axes are in reverse order", "an action's numbers were in reverse order", ORDER
    ),
    "flipped": Mistake(
        "actions_flipped", "One axis of the actions is flipped", "actions[..., {}] had the other sign", SIGN
    ),
    "negated": Mistake("actions_flipped", "The actions are negated", "every action had the other sign", SIGN),
    "scaled": Mistake(
        "action_scale",
        "Actions have the wrong strength",
        "actions were about {} times their true size",
        SAME_AS_TRAINING + "check their scale and normalization. If those are right, train longer.",
    ),
    "unsigned": Mistake(
        "action_range", "Actions are in the wrong range", "actions from -1 to 1 were mapped to 0 to 1", RANGE
    ),
    "signed": Mistake(
        "action_range", "Actions are in the wrong range", "actions from 0 to 1 were mapped to -1 to 1", RANGE
    ),
}


def describe(found: Miswiring) -> str:
    """The evidence for a mistake, in two sentences."""
    as_if = MISTAKES[found.name].as_if.format(found.number)
    return (
        f"Bodies behave as if {as_if}. In their first {miswiring.STEPS} steps, the predictions are "
        f"{found.explained:.0%} nearer to a simulation of that than to the truth (the median of {found.scenes} tested "
        "scenes)."
    )


def wrong_frames(evidence: Evidence) -> Suspect | None:
    """The first predicted frames look like true ones that went through a usual mistake."""
    rungs = [rung for rung in evidence.results if rung != 7 and len(evidence.scenes(rung))]
    total = sum(len(evidence.scenes(rung)) for rung in rungs)
    for name, fault in COLOR_FAULTS.items():
        counts = {rung: len(evidence.scenes(rung).values(COLOR_FAULT, name)) for rung in rungs}
        faulty = sum(counts.values())
        if faulty and faulty >= LEAST_FAULTY * total:
            seen_on = [rung for rung in rungs if counts[rung]]
            clip_rung = 2 if 2 in seen_on else seen_on[0]
            return Suspect(
                cause=fault.cause,
                kind=WIRING,
                title=fault.title,
                text=f"In {faulty:,} of {total:,} scenes, {fault.symptom}.",
                next=fault.fix,
                seen_on=seen_on,
                explains=EVERY_RUNG,
                shown=evidence.shown(clip_rung, COLOR_FAULT, name, evidence.scenes(clip_rung)),
            )
    return None


def wrong_actions_or_clock(evidence: Evidence) -> Suspect | None:
    """The first steps follow a future that was simulated under a mistake."""
    found = miswiring.best_miswiring(evidence.wiring_measures)
    if found is None:
        return None
    mistake = MISTAKES[found.name]
    seen_on = [rung for rung in miswiring.RUNGS if len(evidence.scenes(rung).values(miswiring.EXPLAINED, found.label))]
    is_clock = found.label in miswiring.CLOCKS
    clip_rung = seen_on[0] if is_clock else seen_on[-1]
    text = describe(found)
    if found.name in ("scaled", "pace"):
        text += " That is consistent with a wiring mistake, and also with a model that has not learned this yet."
    return Suspect(
        cause=mistake.cause,
        kind=mistake.kind,
        title=mistake.title,
        text=text,
        next=mistake.fix,
        seen_on=seen_on,
        explains=EVERY_RUNG if is_clock else evidence.rungs_with_actions,
        shown=evidence.shown(clip_rung, miswiring.EXPLAINED, found.label, evidence.scenes(clip_rung)),
    )
