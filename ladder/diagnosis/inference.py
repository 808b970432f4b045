"""Causes in what a model must infer: hidden bodies on rung 3, and hidden physics on rung 5."""

from wmladder.ladder.core.wording import length_text
from wmladder.ladder.diagnosis.evidence import DYNAMICS, Evidence, Suspect, listed


def forgets_hidden(evidence: Evidence) -> Suspect | None:
    """A body that is hidden does not come back."""
    flags = evidence.flags(3, "forgets_hidden")
    if not flags:
        return None
    return Suspect(
        cause="forgets_hidden",
        kind=DYNAMICS,
        title="The model forgets hidden bodies",
        text=f"{flags[0].text} The model gets {evidence.setting.context} frames of context.",
        next="Give it a memory, or a context that is longer than the time for which a body stays hidden.",
        seen_on=[3],
        explains=[3],
        shown=evidence.shown(3, "forgot"),
    )


def wrong_hidden_path(evidence: Evidence) -> Suspect | None:
    """A hidden body comes back, at the wrong place or time."""
    flags = evidence.flags(3, "false_reappearance")
    if not evidence.failed_checks(3) and not flags:
        return None
    scenes = evidence.scenes(3).given("moving").given("fair")
    errors = {name: evidence.mean(own, "passage_error") for name, own in scenes.by_stratum().items()}
    worst = max(errors, key=lambda name: errors[name] if errors[name] >= 0 else -1)
    text = f"In {worst} scenes, it is {length_text(errors[worst])} from its true path on average."
    return Suspect(
        cause="wrong_hidden_path",
        kind=DYNAMICS,
        title="A hidden body comes back at the wrong place or time",
        text=" ".join([text, *(flag.text for flag in flags[:1])]),
        next="Train on clips that span a whole occlusion, including those in which the body slows or bounces unseen.",
        seen_on=[3],
        explains=[3],
        shown=evidence.shown(3, "passage_error", scenes=scenes.where(worst)),
    )


def ignores_physics(evidence: Evidence) -> Suspect | None:
    """Predictions do not follow a change that the context reveals."""
    if not evidence.failed_checks(5):
        return None
    scenes = evidence.scenes(5).given("identifiable")
    ignored = [flag.subject for flag in evidence.flags(5, "ignores_intervention")]
    text = f"Its prediction changes by {evidence.value(5, 'gain'):z.0%} of what it should when the scene is changed."
    if ignored:
        text += f" It ignores changes of {listed(ignored)}, although its context shows them."
        scenes = scenes.where(*ignored)
    return Suspect(
        cause="ignores_physics",
        kind=DYNAMICS,
        title="The model does not adapt to changed physics",
        text=text,
        next="Vary these properties in training, and keep the frames that reveal them within the context.",
        seen_on=[5],
        explains=[5],
        shown=evidence.shown(5, scenes=scenes),
    )
