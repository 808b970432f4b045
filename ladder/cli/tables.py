"""What the commands print."""

import math
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from wmladder.ladder.core.exchange import LATENT
from wmladder.ladder.core.table import FLOOR
from wmladder.ladder.core.wording import counted, format_estimate
from wmladder.ladder.models.registry import built_in_models
from wmladder.ladder.results.headlines import diagnosis_note, latent_track, rungs_in_words
from wmladder.ladder.results.records import Conditions, RunResult, TrackResult
from wmladder.ladder.results.worlds import floor_is_headline, rungs_of
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.latent import on_track
from wmladder.ladder.rungs.verdict import FAIL, INCONCLUSIVE, NOT_APPLICABLE, PASS, Decision, Flag, with_untested
from wmladder.ladder.selftest.claims import Claim
from wmladder.ladder.selftest.run import Tally
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.sweep.index import read_members
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.registry import all_scenarios, load_installed
from wmladder.scenarios.core.suites import SUITES, Suite, get_suite

TASKS = {
    "dmc:cheetah-run": "Any task of dm_control's suite. It needs the dmc extra.",
    "gym:Hopper-v5": "Any MuJoCo environment of Gymnasium's.",
    "mjcf:robot.xml": "Your own MJCF and meshes.",
}
VERDICT_WIDTH = 32  # characters
VERDICT_STYLES = {
    PASS: "bold blue",
    FAIL: "bold red",
    INCONCLUSIVE: "bold yellow",
    NOT_APPLICABLE: "dim",
}


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)  # users' text stays text


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str | Text]], *, spaced: bool = False, wrapping: int = 1
) -> None:
    """Print a table whose last `wrapping` columns wrap. If it is `spaced`, an empty line follows each row."""
    lines_below = 1 if spaced else 0
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, lines_below, 0))
    first_wrapping = len(headers) - wrapping
    for index, header in enumerate(headers):
        table.add_column(header, no_wrap=index < first_wrapping, overflow="fold")
    for row in rows:
        table.add_row(*row)
    _console().print(table, "" if spaced else "\n", end="")


def print_catalog() -> None:
    """Print the rungs, suites, scenarios, outside tasks and built-in models."""
    for failure in load_installed():
        print(f"Warning: {failure}", file=sys.stderr)

    rungs = [(f"{number} {rung.title}", rung.about.truth) for number, rung in RUNGS.items()]
    print_table(("Rung", "Truth"), rungs)

    suites = [(suite.name, str(suite.scenes), _use_of(suite)) for suite in SUITES]
    print_table(("Suite", "Scenes", "Use"), suites)

    scenarios = [(scenario.name, str(scenario.rung), scenario.summary) for scenario in all_scenarios()]
    print_table(("Scenario", "Rung", "Shows"), scenarios)

    print_table(("Outside task", "Is"), TASKS.items())

    print_table(("Built-in model", "Does"), built_in_models().items())


def _use_of(suite: Suite) -> str:
    newest = get_suite(suite.bare_name)
    if suite == newest:
        return suite.summary
    return f"An earlier version of {newest.name}, with the scenes that it was released with."


def print_results(run: RunResult) -> None:
    """Print a run's conditions, and each rung's verdict with its headline figures."""
    conditions = run.conditions
    sentences = [Text(text, "yellow" if text.startswith("Warning:") else "") for text in conditions.adapted]
    _console().print(_heading(conditions), *sentences, "", sep="\n")

    rungs = rungs_of(conditions.shared)
    rows = []
    for number, result in run.rungs.items():
        headline = list(rungs[number].headline)
        if floor_is_headline(conditions.shared):
            headline.append(FLOOR)
        rows.append((f"{number} {result.title}", _verdict_cell(result.decision), _details(result.main, headline)))
        if latent := latent_track(result):
            headline = list(on_track(rungs[number], LATENT).headline)
            rows.append(("  in latent space", _verdict_cell(latent.decision), _details(latent, headline)))
    print_table(("Rung", "Verdict", "Why, with 95% intervals"), rows, spaced=True)
    _console().print(Text("The report defines each figure, with its unit and which way is better.\n", "dim"))
    _print_diagnosis(run)


def _print_diagnosis(run: RunResult) -> None:
    """It comes last, where a terminal leaves it in view."""
    console = _console()
    console.print(Text("What to fix first", "bold"))
    if note := diagnosis_note(run):
        console.print(note, "", sep="\n")
    for number, cause in enumerate(run.diagnosis or (), start=1):
        console.print(Text.assemble((f"{number}. {cause.title}", "bold"), f" ({rungs_in_words(cause.rungs)})"))
        console.print(Padding.indent(Text(f"{cause.text}\nTry this: {cause.next}\n"), 3))


def print_sweep(folder: Path) -> None:
    """Print each model's rungs by their verdict, or why it has none."""
    rows: list[tuple[str, str, Text]] = []
    for member in read_members(folder):
        by_verdict = defaultdict(list)
        for number, result in member.run.rungs.items() if member.run else ():
            by_verdict[result.decision.verdict].append(with_untested(str(number), result.decision.untested))
        lines = [
            Text(f"{verdict}: {', '.join(rungs)}", VERDICT_STYLES[verdict]) for verdict, rungs in by_verdict.items()
        ]
        rows.append((str(member.number), member.name, Text("\n").join(lines or [Text(f"Failed. {member.failure}")])))
    print_table(("", "Model", "Rungs"), rows, wrapping=2)


def _verdict_cell(decision: Decision) -> Text:
    """The verdict with what is untested. A long one is wrapped, to leave room for the reason."""
    label = with_untested(decision.verdict, decision.untested)
    lines = textwrap.wrap(label, VERDICT_WIDTH, break_long_words=False, break_on_hyphens=False)
    return Text("\n".join(lines), VERDICT_STYLES[decision.verdict])


def _heading(conditions: Conditions) -> str:
    model = conditions.model.name
    if conditions.model.privileged:
        model += " (privileged)"
    shared = conditions.shared
    scenes = counted(shared.scenes, "scene")
    return f"{model} on {shared.suite}: {scenes} of each kind, {shared.size_text} px, seed {shared.seed}"


def _details(result: TrackResult, headline: Sequence[str]) -> Text:
    decision = result.decision
    metrics = result.overall.metrics
    lines = [Text(decision.reason)]
    lines += [Text(note) for note in decision.notes]
    lines += [_metric_line(name, metrics[name]) for name in headline if name in metrics]
    unreadable = metrics.get("unreadable")
    if unreadable is not None and math.isfinite(unreadable.value) and unreadable.value != 0:
        names = ["unreadable", "missing", "doubled", *(f"readable_{name}" for name in headline)]
        lines += [_metric_line(name, metrics[name]) for name in names if name in metrics]
    lines += [Text(f"{name}: {finding}") for name, finding in decision.findings.items()]
    if decision.flags:
        lines.append(_flags_line(decision.flags))
    return Text("\n").join(lines)


def _metric_line(name: str, estimate: Estimate) -> Text:
    value, interval = format_estimate(estimate)
    line = Text(f"{name} {value} ")
    if interval:
        line.append(f"({interval})", "dim")
    return line


def _flags_line(flags: Sequence[Flag]) -> Text:
    labels = ", ".join(flag.label for flag in flags)
    style = "red" if any(flag.against_model for flag in flags) else ""
    return Text(f"flags: {labels}", style)


def print_findings(findings: Iterable[Finding]) -> None:
    """Print what a check of a model or a scenario found."""
    rows = []
    for finding in findings:
        outcome = Text("ok", "blue") if finding.ok else Text("warning", "yellow")
        if not finding.checked:
            outcome = Text("not checked", "dim")
        rows.append((finding.topic, outcome, finding.text))
    print_table(("Check", "Result", "Detail"), rows)


def print_tallies(tallies: Iterable[Tally]) -> None:
    """Print on how many seeds each of the self-test's claims held."""
    rows = []
    for tally in tallies:
        lines = []
        for claim, held in tally.must.items():
            lines.append(_claim_line("rightly", claim, len(held), tally.seeds, expected=tally.seeds))
        for claim, held in tally.must_not.items():
            lines.append(_claim_line("wrongly", claim, len(held), tally.seeds, expected=0))
        rows.append((tally.model, f"{tally.right}/{tally.seeds}", Text("\n").join(lines)))
    print_table(("Model", "All as expected", "Seeds on which it showed"), rows)


def _claim_line(adverb: str, claim: Claim, held: int, seeds: int, expected: int) -> Text:
    style = "" if held == expected else "bold red"
    return Text(f"{adverb} {held}/{seeds}: rung {claim.rung}, {claim.text}", style)
