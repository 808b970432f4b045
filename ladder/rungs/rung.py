"""What a rung consists of."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Outline, Trial, Truth
from wmladder.ladder.rungs import readable
from wmladder.ladder.rungs.verdict import Judgement
from wmladder.ladder.stats.intervals import Estimate


@dataclass(frozen=True)
class Setting:
    """What a rung may know of the model and the suite: never the model's name."""

    samples: int  # 1 for a model that is not stochastic
    paired_samples: int
    context: int  # frames that the model receives
    uses_actions: bool
    exact_actions: bool = True  # it takes any action, and not just those of a set
    live: bool = True  # it can be asked new questions
    scale: float = 1.0  # of the scenes

    @property
    def thresholds(self) -> Thresholds:
        return THRESHOLDS.scaled(self.scale)


@dataclass(frozen=True)
class About:
    """A rung in plain words, for reports. A family may put words of its own in place of any."""

    truth: str
    baselines: str
    false_positive: str  # how a bad model can look good, and what guards against it
    meaning: str  # what a result does and does not show


def _no_facts(_truth: Truth, _setting: Setting) -> Measures:
    return {}


def _every_scene(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    return scores


def _no_shortfall(_scores: ScoreTable, _setting: Setting) -> Mapping[str, int]:
    return {}


def _no_limit(_horizon: int) -> None:
    return None


@dataclass(frozen=True)
class Rung:
    """Pure functions from a case's outline to requests, from a trial to measures, and from rows to a judgement."""

    number: int
    title: str
    about: About
    requests: Callable[[Outline, Setting], list[Request]]  # the report shows the first
    measure: Callable[[Trial], Measures]
    figures: Callable[[ScoreTable], dict[str, Estimate]]  # for any source, on any of the scenes
    judge: Callable[[ScoreTable, Setting], Judgement]
    headline: tuple[str, ...]  # figures for the summary table
    rank_by: str  # the per-scene error that picks the worst, median and best scenes
    rank_unit: str = "m"
    also_shown: tuple[str, ...] = ("error", "readable_error", "unreadable")  # next to them in a report
    baselines: tuple[str, ...] = ()  # names in ladder/baselines, or on rung 7 its players
    # Baselines made of the model's own answers: for each, which answer stands in for which request.
    controls: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    facts: Callable[[Truth, Setting], Measures] = _no_facts  # about the case, whoever predicts it
    overall: Callable[[ScoreTable, Setting], ScoreTable] = _every_scene  # the scenes behind the headline figures
    # For each stratum, how many more judged scenes it needs. A run then draws further ones.
    shortfall: Callable[[ScoreTable, Setting], Mapping[str, int]] = _no_shortfall
    floor: Callable[[Trial], Measures] | None = None  # for true frames, where `measure` has no meaning
    steps: Callable[[int], int | None] = _no_limit  # that it predicts at most, given those of the suite's horizon
    max_floor: float = math.inf  # m at a scale of 1; with a coarser readout, a failure says nothing about the model
    max_probe_floor: float = math.inf  # the same, where conditions allow for each scene's floor, which a probe lacks
    needs_actions: bool = False
    closed_loop: bool = False  # it plays episodes, in place of `requests` and `measure`
    uses_sight: bool = False  # its truth says how much of each body shows
    compares_frames: bool = False  # its truth holds the true frames
    perceptual: bool = False  # its trials get the perceptual distance, if that is asked for

    @property
    def may_need_further_scenes(self) -> bool:
        return self.shortfall is not _no_shortfall

    def skip_reason(self, setting: Setting) -> str:
        """Why the rung does not apply to a model, if it does not."""
        if self.needs_actions and not setting.uses_actions:
            return "The model declares that it uses no actions."
        if self.closed_loop and not setting.live:
            return "Planning asks new questions as it goes, which a folder of predictions cannot answer."
        return ""


def means(scores: ScoreTable, subject: str = "", /, **units: str) -> dict[str, Estimate]:
    """Average metrics that are never negative over the scenes, leaving out those that no scene has."""
    found = {}
    for metric, unit in units.items():
        values = scores.values(metric, subject)
        if len(values):
            found[metric] = readable.mean(values, unit).within(0)
    return found


def shares(scores: ScoreTable, *names: str) -> dict[str, Estimate]:
    """Average metrics that run from 0 to 1, as `means` does."""
    found = means(scores, **dict.fromkeys(names, ""))
    return {name: estimate.within(0, 1) for name, estimate in found.items()}


def errors(scores: ScoreTable, *names: str) -> dict[str, Estimate]:
    """Average errors in metres over the scenes. After each comes the same figure on readable frames."""
    units = {}
    for name in names:
        units[name] = "m"
        units[f"readable_{name}"] = "m"
    return means(scores, **units)
