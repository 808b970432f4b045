"""The study's analysis, as PLAN.md fixes it: print its tables from results.csv, and draw its plot."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import rankdata

RESULTS = Path(__file__).with_name("results.csv")
PLOT = Path("docs/images/study.png")
HELD_OUT = "pldm"
DRAWS = 4000
LEAST_CHECKPOINTS = 4  # for a correlation

Key = tuple[str, str]  # a rung, and a figure's name
OUTCOMES = {"progress": ("7", "progress"), "progress on reach": ("7", "reach_progress")}
PREDICTORS = {
    "rung 1": (("1", "skill"), 1),
    "rung 2": (("2", "skill"), 1),
    "rung 3": (("3", "skill"), 1),
    "rung 4": (("4", "response_error"), -1),
    "rung 5": (("5", "response_error"), -1),
    "rung 6": (("6", "gap_closed"), 1),
    "one-step PSNR": (("1", "psnr"), 1),
    "validation loss": (("", "validation_loss"), -1),
}


@dataclass
class Checkpoint:
    run: str
    family: str
    figures: dict[Key, tuple[float, float, float]] = field(default_factory=dict)  # each with its interval


@dataclass(frozen=True)
class Point:
    run: str
    family: str
    predictor: float
    outcome: float


def read_checkpoints(path: Path) -> list[Checkpoint]:
    """Those of the tabletop, with their figures on the track that decides the verdict, which comes first."""
    found: dict[tuple[str, str], Checkpoint] = {}
    for row in csv.DictReader(path.read_text().splitlines()):
        if row["world"] == "tabletop" and row["track"] != "latent" and row["value"]:
            checkpoint = found.setdefault((row["run"], row["steps"]), Checkpoint(row["run"], row["family"]))
            value, low, high = (float(row[key] or "nan") for key in ("value", "low", "high"))
            checkpoint.figures.setdefault((row["rung"], row["figure"]), (value, low, high))
    return list(found.values())


def points_of(checkpoints: Sequence[Checkpoint], predictor: str, outcome: Key) -> list[Point]:
    key, sign = PREDICTORS[predictor]
    having = [each for each in checkpoints if key in each.figures and outcome in each.figures]
    return [Point(each.run, each.family, sign * each.figures[key][0], each.figures[outcome][0]) for each in having]


def _centred_ranks(points: Sequence[Point]) -> np.ndarray:
    """[N, 2], as shares of N."""
    ranks = rankdata([(point.predictor, point.outcome) for point in points], axis=0)
    return (ranks - ranks.mean(axis=0)) / len(points)


def _correlation(centred: np.ndarray) -> float:
    lengths = np.linalg.norm(centred, axis=0).prod()
    return float(centred[:, 0] @ centred[:, 1] / lengths) if lengths else np.nan


def across(points: Sequence[Point]) -> float:
    """Spearman's correlation."""
    return _correlation(_centred_ranks(points))


def within(points: Sequence[Point]) -> float:
    """The same, with ranks taken within each family."""
    families = sorted({point.family for point in points})
    return _correlation(
        np.vstack([_centred_ranks([each for each in points if each.family == name]) for name in families])
    )


def with_interval(statistic: Callable[[Sequence[Point]], float], points: Sequence[Point]) -> tuple[float, float, float]:
    """A statistic with its 95% interval, from draws of whole training runs."""
    if len(points) < LEAST_CHECKPOINTS:
        return np.nan, np.nan, np.nan
    runs = [[point for point in points if point.run == run] for run in sorted({point.run for point in points})]
    picks = np.random.default_rng(0).integers(len(runs), size=(DRAWS, len(runs)))
    distinct, which = np.unique(np.sort(picks), axis=0, return_inverse=True)
    draws = np.array([statistic([point for run in pick for point in runs[run]]) for pick in distinct])[which]
    defined = draws[np.isfinite(draws)]
    low, high = np.percentile(defined, (2.5, 97.5)) if len(defined) else (np.nan, np.nan)
    return statistic(points), low, high


def reliability(checkpoints: Sequence[Checkpoint], outcome: Key) -> float:
    """The share of an outcome's variance between checkpoints that is not its own sampling error."""
    values, lows, highs = np.array([each.figures[outcome] for each in checkpoints if outcome in each.figures]).T
    return float(1 - np.nanmean(((highs - lows) / (2 * 1.96)) ** 2) / values.var(ddof=1))


def _cell(statistic: Callable[[Sequence[Point]], float], points: Sequence[Point]) -> str:
    value, low, high = with_interval(statistic, points)
    return "" if np.isnan(value) else f"{value:.2f} ({low:.2f} to {high:.2f})"


def print_table(checkpoints: Sequence[Checkpoint], name: str, outcome: Key) -> None:
    families = sorted({each.family for each in checkpoints})
    print(f"\n| Predictor of {name} | Checkpoints | Across families | Within families | {' | '.join(families)} |")
    print("|---" * (4 + len(families)) + "|")
    for predictor in PREDICTORS:
        points = points_of(checkpoints, predictor, outcome)
        cells = [predictor, str(len(points)), _cell(across, points), _cell(within, points)]
        cells += [_cell(across, [point for point in points if point.family == family]) for family in families]
        print(f"| {' | '.join(cells)} |")

    others = [each for each in checkpoints if each.family != HELD_OUT]
    rungs = {rung: across(points_of(others, rung, outcome)) for rung in PREDICTORS if rung.startswith("rung")}
    chosen = max(rungs, key=lambda rung: np.nan_to_num(rungs[rung], nan=-1))
    held_out = [point for point in points_of(checkpoints, chosen, outcome) if point.family == HELD_OUT]
    on_held_out = _cell(across, held_out) or "too few"
    print(f"\nWithout {HELD_OUT}, {chosen} is best, at {rungs[chosen]:.2f}. On it: {on_held_out}.")
    print(f"Of the outcome's variance, {reliability(checkpoints, outcome):.0%} is not sampling error.")


def draw(checkpoints: Sequence[Checkpoint], path: Path) -> None:
    figure = Figure(figsize=(14, 4.4), layout="constrained")
    grid = figure.subplots(len(OUTCOMES), len(PREDICTORS), sharex="col", sharey="row")
    families = sorted({each.family for each in checkpoints})
    for row, (name, outcome) in zip(grid, OUTCOMES.items(), strict=True):
        row[0].set_ylabel(name)
        for axes, (predictor, ((_, metric), sign)) in zip(row, PREDICTORS.items(), strict=True):
            points = points_of(checkpoints, predictor, outcome)
            for family, marker in zip(families, "o^svD", strict=False):
                own = [point for point in points if point.family == family]
                axes.plot(
                    [sign * each.predictor for each in own],
                    [each.outcome for each in own],
                    marker,
                    markersize=4,
                    label=family,
                )
            if outcome == list(OUTCOMES.values())[-1]:
                axes.set_xlabel(
                    f"{predictor}\n{metric.replace('_', ' ')}" if predictor.startswith("rung") else predictor
                )
    grid[0, -1].set_xscale("log")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(families), frameon=False
    )
    figure.savefig(path, dpi=90)


def main() -> None:
    checkpoints = read_checkpoints(RESULTS)
    for name, outcome in OUTCOMES.items():
        print_table(checkpoints, name, outcome)
    draw(checkpoints, PLOT)


if __name__ == "__main__":
    main()
