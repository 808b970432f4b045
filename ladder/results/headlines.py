"""A run's headline figures, and the summary table of them."""

from wmladder.ladder.core.wording import display_name, format_estimate
from wmladder.ladder.results.records import Metrics, RungResult, RunResult
from wmladder.ladder.results.worlds import rungs_of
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
        table += _rung_rows(rungs[number], result)
    return table


def _rung_rows(rung: Rung, result: RungResult) -> list[list[str]]:
    """A rung's rows. Only the first gives its title, verdict and flags."""
    figures = []
    for name, estimate in headline_metrics(rung, result).items():
        value, interval = format_estimate(estimate)
        figures.append([display_name(name), value, interval])
    if not figures:
        figures.append(["", "", ""])

    title = f"{rung.number} {result.title}"
    verdict = with_untested(display_name(result.decision.verdict), result.decision.untested)
    flags = ", ".join(flag.label for flag in result.decision.flags)
    rows = [[title, verdict, *figures[0], flags]]
    for cells in figures[1:]:
        rows.append(["", "", *cells, ""])
    return rows
