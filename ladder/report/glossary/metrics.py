"""Look up any metric's meaning, unit and direction."""

from dataclasses import replace

from wmladder.ladder.core.exchange import LATENT
from wmladder.ladder.core.wording import group_words
from wmladder.ladder.report.glossary import latents, motion, planning
from wmladder.ladder.report.glossary.meaning import LOWER, METRES, NEAR_ONE, NEITHER, RATIO, SHARE, Meaning
from wmladder.ladder.results import space
from wmladder.ladder.rungs import drawing, novelty
from wmladder.ladder.rungs.drawing import DrawingFigure
from wmladder.ladder.rungs.latent import LATENT_RUNGS
from wmladder.ladder.rungs.rung import Rung

UNKNOWN = Meaning("unit not known", "direction not known", "This version of wmladder does not know this figure.")
UNIT_WORDS = {"m": METRES, "deg": "degrees", "of range": "share of black to white", "of width": "share of the width"}


def meaning_of(name: str, rung: Rung, track: str | None = None) -> Meaning:
    """What a metric means on one rung and track. It is `UNKNOWN` for a name that no rung gives."""
    if track == LATENT and rung.number in LATENT_RUNGS:
        known = latents.METRICS
        of_a_group = latents.OF_A_GROUP
    else:
        known = _metrics_of(rung)
        of_a_group = motion.OF_A_GROUP
    if name in known:
        return known[name]

    prefix, _, rest = name.partition("_")
    if prefix == "readable" and (plain := meaning_of(rest, rung, track)) != UNKNOWN:
        return replace(plain, text=f"{plain.text} Bodies that cannot be read are left out.")
    if prefix == "perfect" and rest in known:
        text = f"{known[rest].text} This row gives it for the simulator's own samples, as a reference."
        return replace(known[rest], direction=NEITHER, text=text)
    if rest in of_a_group:
        return replace(of_a_group[rest], text=f"{of_a_group[rest].text} Measured on {group_words(prefix)} alone.")
    return UNKNOWN


def _metrics_of(rung: Rung) -> dict[str, Meaning]:
    known = motion.METRICS | BESIDE_THE_VERDICT
    if rung.number in motion.SKILLS:
        known["skill"] = motion.SKILLS[rung.number]
    if rung.closed_loop:
        known |= planning.metrics(METRES if rung.rank_unit == "m" else planning.REWARD)
    return known


def _from_figure(figure: DrawingFigure) -> Meaning:
    if figure.ideal == "1":
        return Meaning(UNIT_WORDS.get(figure.unit, RATIO), NEAR_ONE, figure.meaning)
    return Meaning(UNIT_WORDS.get(figure.unit, SHARE), LOWER, figure.meaning)


BESIDE_THE_VERDICT = {
    name: _from_figure(figure) for name, figure in (drawing.FIGURES | space.FIGURES | novelty.FIGURES).items()
}
