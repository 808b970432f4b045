"""Causes in how a model draws, whatever its motion."""

from dataclasses import replace
from typing import NamedTuple

from wmladder.ladder.diagnosis.evidence import DRAWING, EVERY_RUNG, Evidence, Suspect, listed
from wmladder.ladder.diagnosis.wiring import wrong_frames
from wmladder.ladder.rungs.unreadable import UNREADABLE

HOPELESS = 0.3  # share of unreadable bodies in the first frame, beyond which no motion can be judged
READ_ON = (2, 4, 1, 3, 5, 6)  # the rungs whose frames are looked at, the most telling first
IN_PLAIN_VIEW = (1, 2, 4)  # the rungs on which a lost body is no fault of memory or of sampling
HIDDEN_BY_LOSSES = (3, 5, 6, 7)  # the others still tell what the readable frames show


class Blemish(NamedTuple):
    """A way in which frames differ from true ones."""

    cause: str
    title: str
    figure: str  # of `rungs/drawing.py`
    noticed: float  # the distance from true frames' figure at which it is named
    words: str  # `{}` stands for the model's figure
    fix: str


COLORS = (
    "Check that the normalization of the input is undone in the output. If it is, train on several steps in a row, "
    "so that colours do not drift."
)
BLEMISHES = (
    Blemish(
        "blurred_frames",
        "The frames are blurred",
        "blur",
        0.01,
        "frames are blurred over {:.1%} of their width",
        "Give the decoder more resolution, and check that no step shrinks the frames.",
    ),
    Blemish(
        "noisy_frames",
        "The frames are noisy",
        "noise",
        0.015,
        "pixels have noise of {:.1%} of their range",
        "Take more denoising steps, or return the decoder's mean in place of a sample of its pixels.",
    ),
    Blemish(
        "faint_bodies",
        "Bodies are drawn faintly",
        "opacity",
        0.2,
        "bodies are {:.0%} opaque",
        "Weight the loss towards the pixels that change, since bodies cover little of a frame.",
    ),
    Blemish(
        "camera_drift",
        "The picture has moved",
        "camera_drift",
        0.005,
        "the picture is shifted or zoomed by {:.1%} of its width",
        "Check for a crop or padding in the adapter. Predictions must show the view of the context.",
    ),
    Blemish(
        "wrong_colors",
        "Bodies have the wrong colours",
        "color_drift",
        0.03,
        "bodies' colours are off by {:.1%} of their range",
        COLORS,
    ),
    Blemish(
        "wrong_colors",
        "The background has the wrong colours",
        "background_drift",
        0.015,
        "the background's colours are off by {:.1%} of their range",
        COLORS,
    ),
)


def _blemishes(evidence: Evidence, rung: int) -> list[Blemish]:
    """Those that a rung's frames have, the strongest first."""
    strengths = {each: abs(evidence.above_floor(rung, each.figure)) / each.noticed for each in BLEMISHES}
    return sorted((each for each in BLEMISHES if strengths[each] >= 1), key=strengths.__getitem__, reverse=True)


def _in_words(evidence: Evidence, rung: int, blemishes: list[Blemish]) -> str:
    return listed([each.words.format(evidence.value(rung, each.figure)) for each in blemishes])


def nothing_to_read(evidence: Evidence) -> Suspect | None:
    """So many bodies are lost from the first frame on that nothing else can be told."""
    if _losses(evidence, 1) and evidence.value(1, "unreadable") >= HOPELESS:
        return _lost(evidence, EVERY_RUNG)
    return None


def lost_bodies(evidence: Evidence) -> Suspect | None:
    """Bodies vanish, dissolve or double. Wrong colours or a wrong layout can cause that, and wrong motion cannot."""
    if any(_losses(evidence, rung) for rung in evidence.results):
        return replace(_lost(evidence, HIDDEN_BY_LOSSES), stands_alone=wrong_frames(evidence) is None)
    return None


def _losses(evidence: Evidence, rung: int) -> str:
    """The evidence that a rung's predictions lose bodies, if any. A run that is too small for flags has only a mean."""
    if flags := evidence.flags(rung, UNREADABLE, "lost_object"):
        return flags[0].text
    # On rung 1 a few frames make that mean, so one misread body would be enough.
    if _often_unreadable(evidence, rung) and any(_often_unreadable(evidence, longer) for longer in IN_PLAIN_VIEW[1:]):
        share = evidence.value(rung, "unreadable")
        return f"On rung {rung}, {share:.0%} of predicted bodies are missing or appear twice."
    return ""


def _often_unreadable(evidence: Evidence, rung: int) -> bool:
    if rung not in IN_PLAIN_VIEW or not evidence.has_undecided_frames(rung):
        return False
    return evidence.above_floor(rung, "unreadable") > evidence.thresholds.unreadable_share


def _lost(evidence: Evidence, explains: tuple[int, ...]) -> Suspect:
    seen_on = [rung for rung in evidence.results if _losses(evidence, rung)]
    rung = next(rung for rung in (*READ_ON, 7) if rung in seen_on)
    text = _losses(evidence, rung)
    if 1 in evidence.results and 1 not in seen_on and evidence.value(1, "unreadable") >= 0:
        text += f" In the first predicted frame {evidence.value(1, 'unreadable'):.0%} are lost, so it sets in later."
    if blemishes := _blemishes(evidence, rung):
        text += f" Where they can be read, {_in_words(evidence, rung, blemishes[:2])}."

    if evidence.value(rung, "doubled") > evidence.value(rung, "missing"):
        cause = "doubled_bodies"
        title = "Bodies are drawn twice"
        fix = "Two copies are consistent with averaging two futures. Draw one sample, from a stochastic model."
    elif 1 in seen_on:
        cause = "lost_bodies"
        title = "Bodies are missing from the first frame on"
        fix = "Check that the model can reconstruct a context frame. If it cannot, weight its loss towards the bodies."
    else:
        cause = "lost_bodies"
        title = "Bodies fade or dissolve during a rollout"
        fix = "Train on several steps of the model's own predictions, with the loss weighted towards the bodies."
    return Suspect(
        cause=cause,
        kind=DRAWING,
        title=title,
        text=text,
        next=fix,
        seen_on=seen_on,
        explains=explains,
        shown=evidence.shown(rung, "unreadable"),
    )


def blemished_frames(evidence: Evidence) -> Suspect | None:
    """Every body can be read, and yet the frames do not look like true ones."""
    rung = next((rung for rung in READ_ON if evidence.value(rung, "opacity") >= 0), None)
    blemishes = _blemishes(evidence, rung) if rung else []
    if rung is None or not blemishes:
        return None
    strongest = blemishes[0]
    return Suspect(
        cause=strongest.cause,
        kind=DRAWING,
        title=strongest.title,
        text=f"On rung {rung}, {_in_words(evidence, rung, blemishes)}. Positions are read in spite of that.",
        next=strongest.fix,
        seen_on=[rung],
        shown=evidence.shown(rung, "error" if strongest.figure == "opacity" else strongest.figure),
    )
