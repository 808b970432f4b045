"""Causes that show in the response to actions, on rung 4."""

from wmladder.ladder.core.wording import group_words
from wmladder.ladder.diagnosis.evidence import DYNAMICS, WIRING, Evidence, Shown, Suspect
from wmladder.ladder.diagnosis.wiring import MISTAKES
from wmladder.scenarios.core.tags import CONTRADICTING

NO_RESPONSE = 0.25  # gain of the objects, below which the driven bodies hardly move them


def _suspect(evidence: Evidence, cause: str, title: str, text: str, fix: str, shown: Shown | None = None) -> Suspect:
    """A fault in handling actions explains any rung whose scenes have some."""
    return Suspect(
        cause=cause,
        kind=DYNAMICS,
        title=title,
        text=text,
        next=fix,
        seen_on=[4],
        explains=evidence.rungs_with_actions,
        shown=shown or evidence.shown(4),
    )


def _groups(evidence: Evidence) -> list[str]:
    """The driven and then the passive bodies."""
    return evidence.scenes(4).subjects_as_measured("real")


def _responds(evidence: Evidence, group: str) -> str:
    gain = evidence.value(4, f"{group}_gain")
    words = group_words(group)
    return f"When the actions change, the predicted path of {words} changes by {gain:z.0%} of what it should."


def leaking_state(evidence: Evidence) -> Suspect | None:
    """The model answers to actions that it was not given."""
    flags = evidence.flags(4, "withheld_response")
    if not flags:
        return None
    return Suspect(
        cause="state_between_rows",
        kind=WIRING,
        title="The model keeps state between queries",
        text=flags[0].text,
        next="Reset caches and recurrent state at the start of every call to predict.",
        seen_on=[4],
        explains=evidence.rungs_with_actions,
        shown=evidence.shown(4),
    )


def action_shortcut(evidence: Evidence) -> Suspect | None:
    """The model follows a cue that foretold the actions in training."""
    flags = evidence.flags(4, "action_shortcut")
    if not flags:
        return None
    return _suspect(
        evidence,
        "action_shortcut",
        "The model guesses actions from the scene",
        f"{flags[0].text} In training, the scene may have foretold them.",
        "Add training episodes with random actions, which nothing in view foretells.",
        evidence.shown(4, scenes=evidence.scenes(4).with_role(CONTRADICTING)),
    )


def wrong_driven_response(evidence: Evidence) -> Suspect | None:
    """What the actions drive directly answers too little, too much, or not at all."""
    if not evidence.failed_checks(4) or not _groups(evidence):
        return None
    driven = _groups(evidence)[0]
    text = _responds(evidence, driven)
    gain = evidence.value(4, f"{driven}_gain")
    if evidence.flags(4, "action_blind"):
        mistake = MISTAKES["ignored"]
    elif gain < evidence.thresholds.least_gain or gain > evidence.thresholds.most_gain:
        mistake = MISTAKES["scaled"]
        text += " That is consistent with actions of the wrong scale or order, and with too little training."
    else:
        return None
    return _suspect(evidence, mistake.cause, mistake.title, text, mistake.fix)


def no_contact(evidence: Evidence) -> Suspect | None:
    """The driven bodies obey, and the objects that they touch hardly move."""
    groups = _groups(evidence)
    if not evidence.failed_checks(4) or len(groups) < 2:
        return None
    if not evidence.value(4, f"{groups[1]}_gain") < NO_RESPONSE:
        return None
    return _suspect(
        evidence,
        "no_contact",
        "Objects hardly move when they are touched",
        f"{_responds(evidence, groups[1])} For the driven bodies it is {evidence.value(4, f'{groups[0]}_gain'):z.0%}.",
        "Contacts are rare in most data. Sample training clips around them more often.",
    )


def invented_contact(evidence: Evidence) -> Suspect | None:
    """Objects move, or are picked up, when the actions only come close."""
    flags = evidence.flags(4, "invented_contact")
    if not flags:
        return None
    return _suspect(
        evidence,
        "invented_contact",
        "Objects move without being touched",
        flags[0].text,
        "Add near misses to the training data. An expert's episodes have few.",
        evidence.shown(4, "invented_response", scenes=evidence.scenes(4).where(flags[0].subject)),
    )


def wrong_contact(evidence: Evidence) -> Suspect | None:
    """Touched objects do move, but not as they should."""
    groups = _groups(evidence)
    if not evidence.failed_checks(4) or len(groups) < 2:
        return None
    scenes = evidence.scenes(4)
    errors = {name: evidence.mean(own, "scene_response_error", groups[1]) for name, own in scenes.by_stratum().items()}
    worst = max(errors, key=lambda name: errors[name] if errors[name] >= 0 else -1)
    return _suspect(
        evidence,
        "wrong_contact",
        "Contacts have the wrong outcome",
        f"{_responds(evidence, groups[1])} The response is furthest from the true one in {worst} scenes.",
        f"Add training clips like the {worst} scenes, with each of their outcomes.",
        evidence.shown(4, "scene_response_error", groups[1], scenes.where(worst)),
    )
