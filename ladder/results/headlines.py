"""A run's headline figures, and the summary table of them."""

from collections.abc import Sequence

from wmladder.ladder.core.exchange import LATENT, PROBE
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.wording import display_name, format_estimate
from wmladder.ladder.results.records import Metrics, RungResult, RunResult, TrackResult
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.rungs.latent import on_track
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.verdict import INCONCLUSIVE, with_untested


def headline_metrics(rung: Rung, result: RungResult) -> Metrics:
    """Those of the rung's headline metrics that the model has."""
    return {name: result.metrics[name] for name in rung.headline if name in result.metrics}


def summary_table(run: RunResult) -> list[list[str]]:
    """A header, and then a row for each headline figure."""
    rungs = rungs_of(run.conditions.shared)
    table = [[run.conditions.model.name, "Verdict", "Figure", "Value", "95% interval", "Flags"]]
    for number, result in run.rungs.items():
        rung = rungs[number]
        table += _rung_rows(rung, f"{number} {result.title}", result.main)
        if latent := latent_track(result):
            table += _rung_rows(on_track(rung, LATENT), f"{number} in latent space", latent)
    return table


def diagnosis_note(run: RunResult) -> str:
    """What to say above a diagnosis: why it is empty or absent, or that it may be incomplete."""
    if run.diagnosis is None:
        return "This run was scored by a release that gave no diagnosis. Score the model again to get one."
    verdicts = {result.decision.verdict for result in run.rungs.values()}
    if run.conditions.shared.scenes < THRESHOLDS.min_scenes:
        found = "There may be worse faults than these, since" if run.diagnosis else "No fault was found, but"
        return (
            f"{found} this run is too small to find most of them. "
            f"That takes {THRESHOLDS.min_scenes} scenes of each kind, as the quick suite has."
        )
    if run.diagnosis:
        return ""
    if INCONCLUSIVE in verdicts:
        return "No fault was found, but some rungs are inconclusive. Each one says why."
    return "No fault was found on the rungs that were run."


def rungs_in_words(rungs: Sequence[int]) -> str:
    """Such as `rung 2` or `rungs 1, 2, 4`."""
    noun = "rung" if len(rungs) == 1 else "rungs"
    return f"{noun} {', '.join(map(str, rungs))}"


def latent_track(result: RungResult) -> TrackResult | None:
    """A rung's result in latent space, if it belongs beside the verdict, as it does for a model without a decoder."""
    return result.other_tracks.get(LATENT) if result.track == PROBE else None


def _rung_rows(rung: Rung, title: str, result: TrackResult) -> list[list[str]]:
    """A rung's rows. Only the first gives its title, verdict and flags."""
    figures = []
    for name in filter(result.overall.metrics.__contains__, rung.headline):
        value, interval = format_estimate(result.overall.metrics[name])
        figures.append([display_name(name), value, interval])
    if not figures:
        figures.append(["", "", ""])

    verdict = with_untested(display_name(result.decision.verdict), result.decision.untested)
    flags = ", ".join(flag.label for flag in result.decision.flags)
    rows = [[title, verdict, *figures[0], flags]]
    for cells in figures[1:]:
        rows.append(["", "", *cells, ""])
    return rows
