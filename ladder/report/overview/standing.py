"""Where a model stands on each rung, as the overview shows it."""

import math
from dataclasses import dataclass, replace

from wmladder.ladder.core.exchange import PROBE
from wmladder.ladder.core.table import FLOOR, OBSERVER
from wmladder.ladder.core.wording import display_name, format_estimate, length_text
from wmladder.ladder.report.glossary.meaning import HIGHER
from wmladder.ladder.report.glossary.metrics import meaning_of
from wmladder.ladder.results.headlines import latent_track
from wmladder.ladder.results.records import Figures, RungResult, RunResult
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.rungs.outcomes import BLIND_PLANNER, NOTHING, RANDOM, TRUE_DYNAMICS
from wmladder.ladder.rungs.rollout_skill import SIMPLE_BASELINES
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.unreadable import UNREADABLE
from wmladder.ladder.rungs.verdict import NOT_APPLICABLE
from wmladder.ladder.stats.intervals import Estimate

NOT_RUN = "not_run"
FIGURES = {  # by rung, in words; the first that a run has is shown
    1: {"error": "Position error in the next frame"},
    2: {"late_error": "Position error late in a rollout"},
    3: {"passage_error": "Position error of a body that hides"},
    4: {  # over all bodies, a model that moves only the driven ones would look good
        "objects_response_error": "Relative error of the effect on objects",
        "passive_response_error": "Relative error of the effect on passive parts",
        "response_error": "Relative error of the actions' effect",
    },
    5: {"response_error": "Relative error of a change's effect"},
    6: {"energy_score": "Energy score of the samples"},
    7: {"success": "Share of episodes solved", "reward": "Reward per frame"},
}
SIMPLE = {
    2: tuple(SIMPLE_BASELINES),
    7: (RANDOM, NOTHING, BLIND_PLANNER),
}  # where other baselines are learned or expert
BASELINE_WORDS = {
    "coast": "coasting to rest",
    "withheld": "ignoring actions",
    "unchanged": "ignoring the change",
    "conditional_mean": "average future",
    RANDOM: "random actions",
}
LEAST_UNREADABLE = 0.005  # share of the bodies, from which they are mentioned
LEAST_GAP = 1e-6  # between two references, for a scale to be drawn between them


@dataclass(frozen=True)
class Reference:
    """One end of a rung's scale."""

    label: str
    value: float
    is_observer: bool = False


@dataclass(frozen=True)
class Scale:
    """A line from the best simple baseline, at 0, to the observer or what stands in for it, at 1."""

    baseline: Reference
    ceiling: Reference

    def place(self, value: float) -> float:
        return (value - self.baseline.value) / (self.ceiling.value - self.baseline.value)


@dataclass(frozen=True)
class Standing:
    """One rung's row."""

    title: str
    verdict: str  # or NOT_RUN
    figure: str = ""  # its name and direction, in words
    model: Estimate | None = None
    scale: Scale | None = None
    notes: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()


def standings(run: RunResult) -> list[Standing]:
    """A row for every rung of the ladder, run or not."""
    return [_standing(run, rung) for rung in rungs_of(run.conditions.shared).values()]


def overview_metric(rung: Rung, result: RungResult) -> str | None:
    """The figure that stands for a rung, unless the model has none that is defined."""
    for name in FIGURES[rung.number]:
        if name in result.metrics and math.isfinite(result.metrics[name].value):
            return name
    return None


def _standing(run: RunResult, rung: Rung) -> Standing:
    title = f"{rung.number}. {rung.title}"
    result = run.rungs.get(rung.number)
    if result is None:
        return Standing(title, NOT_RUN)
    decision = result.decision
    bare = Standing(title, decision.verdict, untested=decision.untested)
    if decision.verdict == NOT_APPLICABLE:
        return replace(bare, notes=(decision.reason,))

    notes = _reading_notes(rung, result)
    metric = overview_metric(rung, result)
    if metric is None:
        lacking = (
            "No episode of a judged task was played."
            if rung.closed_loop
            else "The figure is undefined in these scenes."
        )
        return replace(bare, notes=(lacking, *notes))
    direction = meaning_of(metric, rung).direction
    scale, scale_notes = _scale(rung, result.main.overall, metric, higher_is_better=direction == HIGHER)
    figure = f"{FIGURES[rung.number][metric]} ({direction})"
    return replace(bare, figure=figure, model=result.metrics[metric], scale=scale, notes=(*scale_notes, *notes))


def _scale(rung: Rung, figures: Figures, metric: str, *, higher_is_better: bool) -> tuple[Scale | None, list[str]]:
    """The scale, if the references give one, and a sentence for anything unusual about it."""
    sign = 1 if higher_is_better else -1
    found = {source: own[metric] for source, own in figures.baselines.items() if metric in own}
    values = {source: estimate.value for source, estimate in found.items() if math.isfinite(estimate.value)}
    simple = [source for source in SIMPLE.get(rung.number, (*rung.baselines, *rung.controls)) if source in values]
    if not simple:
        return None, ["No simple baseline has this figure, so there is no scale."]
    best = max(simple, key=lambda source: sign * values[source])
    baseline = Reference(BASELINE_WORDS.get(best, display_name(best)), values[best])

    notes = []
    if OBSERVER in values:
        if sign * (values[OBSERVER] - baseline.value) > LEAST_GAP:
            return Scale(baseline, Reference(OBSERVER, values[OBSERVER], is_observer=True)), []
        notes.append(f"The observer ({format_estimate(found[OBSERVER])[0]}) does not beat the baseline here.")
    for ceiling in _stand_ins(figures, metric, values):
        if sign * (ceiling.value - baseline.value) > LEAST_GAP:
            return Scale(baseline, ceiling), notes
    value, _ = format_estimate(found[best])
    return None, [*notes, f"No reference beats the baseline ({baseline.label}: {value}), so there is no scale."]


def _stand_ins(figures: Figures, metric: str, values: dict[str, float]) -> list[Reference]:
    """What can end a scale in place of the observer, the fairest first."""
    simulator = [Reference("simulator", values[TRUE_DYNAMICS])] if TRUE_DYNAMICS in values else []
    if metric == "reward":
        return simulator
    if metric == "success":
        return [*simulator, Reference("all solved", 1.0)]
    if f"perfect_{metric}" in figures.metrics:
        return [Reference("simulator", figures.metrics[f"perfect_{metric}"].value)]
    return [Reference("exact", 0.0)]


def _reading_notes(rung: Rung, result: RungResult) -> list[str]:
    """What a reader must know of how the figure was read."""
    notes = []
    unreadable = result.metrics.get(UNREADABLE)
    if unreadable and unreadable.value >= LEAST_UNREADABLE:
        counted = "predictions" if rung.closed_loop else "bodies"
        notes.append(f"{unreadable.value:.1%} of {counted} are unreadable.")
    floor = result.metrics.get(FLOOR)
    if result.track == PROBE and floor and math.isfinite(floor.value):
        notes.append(f"Read by a probe whose own error is {length_text(floor.value)}.")
    if latent := latent_track(result):
        notes.append(f"In latent space: {display_name(latent.decision.verdict)}.")
    return notes
