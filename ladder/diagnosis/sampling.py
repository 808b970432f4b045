"""Causes in how a model samples open futures, on rung 6."""

from dataclasses import replace

from wmladder.ladder.core.table import SCENE, ScoreTable
from wmladder.ladder.core.wording import length_text
from wmladder.ladder.diagnosis.evidence import DYNAMICS, EVERY_RUNG, WIRING, Evidence, Suspect

MOSTLY_NOISE = 0.75  # spread, as a share of the error
ROUGH = 2.0  # times the length of true paths, from which sampled ones jump about


def _suspect(evidence: Evidence, cause: str, title: str, text: str, fix: str, scenes: ScoreTable) -> Suspect:
    return Suspect(
        cause=cause,
        kind=DYNAMICS,
        title=title,
        text=text,
        next=fix,
        seen_on=[6],
        explains=[6],
        shown=evidence.shown(6, scenes=scenes),
    )


def one_sample(evidence: Evidence) -> Suspect | None:
    """A deterministic model cannot pass rung 6, whatever else is mended."""
    if 6 not in evidence.failing or evidence.setting.samples > 1:
        return None
    return Suspect(
        cause="under_dispersed",
        kind=DYNAMICS,
        title="The model gives one future where there are several",
        text="Its spec says that it is not stochastic, so it cannot match the spread of the true futures.",
        next="If you need the odds of outcomes, make the model stochastic, with noise drawn from query.seeds.",
        seen_on=[6],
        explains=[6],
        shown=evidence.shown(6),
        stands_alone=True,
    )


def over_dispersed(evidence: Evidence) -> Suspect | None:
    """Samples stray where only one future is possible."""
    flags = evidence.flags(6, "over_dispersed")
    if not flags:
        return None
    twins = evidence.scenes(6).where(*(flag.subject for flag in flags))
    spread = evidence.mean(twins, "spread")
    return Suspect(
        cause="over_dispersed",
        kind=DYNAMICS,
        title="Samples drift apart where the future is certain",
        text=f"In scenes that have only one future, samples spread by {length_text(spread)}.",
        next="Lower the sampling temperature, or the noise that is added at each step.",
        seen_on=[6],
        explains=[6],
        shown=evidence.shown(6, "spread", scenes=twins),
    )


def noise_is_the_error(evidence: Evidence) -> Suspect | None:
    """That spread is most of the samples' error, so it accounts for the other rungs too."""
    suspect = over_dispersed(evidence)
    twins = evidence.scenes(6).where(*(flag.subject for flag in evidence.flags(6, "over_dispersed")))
    if suspect is None or not evidence.mean(twins, "spread") > MOSTLY_NOISE * evidence.mean(twins, "readable_error"):
        return None
    return replace(suspect, explains=EVERY_RUNG)


def under_dispersed(evidence: Evidence) -> Suspect | None:
    """Samples are too much alike."""
    flags = evidence.flags(6, "under_dispersed")
    if not flags:
        return None
    scenes = evidence.scenes(6).where(*(flag.subject for flag in flags))
    return _suspect(
        evidence,
        "under_dispersed",
        "Samples are too much alike",
        f"Where the future is open, samples spread by {length_text(evidence.mean(scenes, 'spread'))}, and the "
        f"true futures by {length_text(evidence.mean(scenes.of(SCENE), 'spread'))}.",
        "Check that each row's noise follows its own seed. If it does, raise the temperature or lower the guidance.",
        scenes,
    )


def wrong_odds(evidence: Evidence) -> Suspect | None:
    """The outcomes are there, in the wrong proportions."""
    flags = evidence.flags(6, "miscalibrated")
    if not flags:
        return None
    return _suspect(
        evidence,
        "wrong_odds",
        "Outcomes come with the wrong odds",
        f"{flags[0].text} No fault shows in the spread of the samples.",
        "Sample without guidance or truncation, and check that training has the outcomes in their true proportions.",
        evidence.scenes(6).where(flags[0].subject),
    )


def wrong_paths(evidence: Evidence) -> Suspect | None:
    """Spread and odds are right, and the sampled paths are still unlike true ones."""
    if not evidence.failed_checks(6):
        return None
    scenes = evidence.scenes(6).given("ambiguous")
    closed = evidence.value(6, "readable_gap_closed")
    text = (
        f"On a scale from the average future (0) to the simulator's own samples (1), the samples score {closed:.2f}, "
        "though no fault shows in their spread or odds."
    )
    detours = evidence.mean(scenes, "path_length_ratio")
    if detours > ROUGH:
        cause = "flickering_samples"
        title = "A sample jumps between futures"
        text += f" Sampled paths are {detours:.1f} times as long as true ones."
        fix = "Draw one sample's noise once for the whole clip, or condition each frame on the last."
    else:
        cause = "impossible_futures"
        title = "Samples take paths that no true future takes"
        text += " That is consistent with samples that fall between the outcomes."
        fix = "Use a model that can hold several distinct outcomes, such as a mixture or a diffusion model."
    return _suspect(evidence, cause, title, text, fix, scenes)


def dependent_samples(evidence: Evidence) -> Suspect | None:
    """The rows of one call are not independent."""
    flags = evidence.flags(6, "dependent_samples")
    if not flags:
        return None
    return Suspect(
        cause="dependent_samples",
        kind=WIRING,
        title="Samples are not independent",
        text=flags[0].text,
        next="Draw each row's noise from its own entry of query.seeds.",
        seen_on=[6],
        explains=[6],
        shown=evidence.shown(6, scenes=evidence.scenes(6).where(flags[0].subject)),
    )
