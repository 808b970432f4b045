"""What the commands print."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from wmladder.ladder.core.wording import counted
from wmladder.ladder.models.flaws import FLAWS
from wmladder.ladder.models.learned import LATENT, LATENT_SUMMARY
from wmladder.ladder.report.text import figure, flag_name
from wmladder.ladder.results.public import Results, ladder_of
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.selftest.run import Tally
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.registry import all_scenarios, load_installed
from wmladder.scenarios.core.suites import SUITES

TASKS = {
    "dmc:cheetah-run": "Any task of dm_control's suite. It needs the dmc extra.",
    "gym:Hopper-v5": "Any MuJoCo environment of Gymnasium's.",
    "mjcf:robot.xml": "Your own MJCF and meshes.",
}
VERDICT_STYLES = {
    "pass": "bold blue",
    "fail": "bold red",
    "inconclusive": "bold yellow",
    "not_applicable": "dim",
}


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)  # users' text stays text


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str | Text]], *, spaced: bool = False, wrapping: int = 1
) -> None:
    """The last `wrapping` columns wrap; the others keep their width."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, int(spaced), 0))
    for place, header in enumerate(headers):
        table.add_column(header, no_wrap=place < len(headers) - wrapping, overflow="fold")
    for row in rows:
        table.add_row(*row)
    _console().print(table, "" if spaced else "\n", end="")


def print_catalog() -> None:
    for failure in load_installed():
        print(f"Warning: {failure}", file=sys.stderr)
    print_table(("Rung", "Truth"), ((f"{n} {rung.title}", rung.about.truth) for n, rung in RUNGS.items()))
    print_table(("Suite", "Scenes", "Use"), ((s.name, str(s.scenes), s.summary) for s in SUITES))
    print_table(("Scenario", "Rung", "Shows"), ((s.name, str(s.rung), s.summary) for s in all_scenarios()))
    print_table(("Outside task", "Is"), TASKS.items())
    print_table(
        ("Built-in model", "Does"), [(LATENT, LATENT_SUMMARY), *((name, flaw.summary) for name, flaw in FLAWS.items())]
    )


def print_results(results: Results) -> None:
    conditions, model = results.conditions, results.conditions["model"]
    _console().print(
        f"{model['name']}{' (privileged)' * model['privileged']} on {conditions['suite']}: "
        f"{counted(conditions['scenes'], 'scene')} a stratum, {conditions['size']} px, seed {conditions['seed']}",
        *conditions["adapted"],
        "",
        sep="\n",
    )
    rows = (
        (
            f"{number} {rung['title']}",
            Text(rung["verdict"], VERDICT_STYLES[rung["verdict"]]),
            _details(ladder_of(results)[int(number)].headline + ("floor",) * ("task" in conditions), rung),
        )
        for number, rung in results.rungs.items()
    )
    print_table(("Rung", "Verdict", "Why, with 95% intervals"), rows, spaced=True)


def _details(headline: Sequence[str], rung: Mapping[str, Any]) -> Text:
    lines = [Text(line) for line in (rung["reason"], *rung["notes"])]
    for name in (*headline, "unreadable"):
        record = rung["metrics"].get(name)
        if record and (name != "unreadable" or record["value"]):
            value, interval = figure(record)
            lines.append(Text.assemble(f"{name} {value} ", (f"({interval})" * bool(interval), "dim")))
    lines += [Text(f"{key}: {rung[key]}") for key in ("curve", "transfer", "more_search") if key in rung]
    if rung["flags"]:
        style = "red" if any(flag["against_model"] for flag in rung["flags"]) else ""
        lines.append(Text("flags: " + ", ".join(map(flag_name, rung["flags"])), style))
    return Text("\n").join(lines)


def print_findings(findings: Iterable[Finding]) -> None:
    rows = ((f.topic, Text("ok", "blue") if f.ok else Text("warning", "yellow"), f.text) for f in findings)
    print_table(("Check", "Result", "Detail"), rows)


def print_tallies(tallies: Iterable[Tally]) -> None:
    def lines(tally: Tally) -> Iterator[Text]:
        for word, claims, wanted in (("rightly", tally.must, tally.seeds), ("wrongly", tally.must_not, 0)):
            for claim, held in claims.items():
                line = f"{word} {len(held)}/{tally.seeds}: rung {claim.rung}, {claim.text}"
                yield Text(line, "" if len(held) == wanted else "bold red")

    rows = ((t.model, f"{t.right}/{t.seeds}", Text("\n").join(lines(t))) for t in tallies)
    print_table(("Model", "All as expected", "Seeds on which it showed"), rows)
