"""A run's headline figures, and the summary table of them."""

from wmladder.ladder.core.exchange import LATENT, PROBE
from wmladder.ladder.core.wording import display_name, format_estimate
from wmladder.ladder.results.records import Metrics, RungResult, RunResult, TrackResult
from wmladder.ladder.results.worlds import rungs_of
from wmladder.ladder.rungs.latent import on_track
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.verdict import with_untested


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
