"""The commands and their options. Each imports its work late, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import wmladder

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
check = typer.Typer(no_args_is_help=True, help="Find mistakes before they cost a run.", rich_markup_mode=None)
app.add_typer(check, name="check")

ModelName = Annotated[str, Argument(metavar="MODEL", help="A built-in model, file.py:attr or module:attr.")]
Rungs = Annotated[str | None, Option(metavar="LIST", help="Such as 1,2 or 1-4. Default: all.")]
Scenes = Annotated[int | None, Option(help="Valid scenes a stratum. Default: the suite's.")]
Size = Annotated[int | None, Option(help="Pixels a side. Default: 128.")]
Seed = Annotated[int | None, Option(help="Another seed gives other scenes. Default: 0.")]
WorkerCount = Annotated[int | None, Option(help="Processes. Default: one a core, up to 8.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what --out already holds.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"wmladder {wmladder.__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find out what a video world model can and cannot do."""


@app.command("list")
def list_names() -> None:
    """Show the rungs, suites, scenarios and built-in models."""
    from wmladder.ladder.cli.tables import print_catalog

    print_catalog()


@app.command()
def preview(
    scenario: Annotated[str, Argument(metavar="SCENARIO", help="A name from `wmladder list`.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .gif or .webp animation, or a .png or .jpg sheet.")],
    scenes: Annotated[int, Option(help="How many scenes to show.")] = 4,
    size: Annotated[int, Option(help="Pixels a side.")] = 192,
    seed: Annotated[int, Option(help="As for eval.")] = 0,
    renderer: Annotated[str, Option(help="raycast or opengl.")] = "raycast",
    overwrite: Overwrite = False,
) -> None:
    """Draw a few scenes of a scenario."""
    from wmladder.ladder.report.preview import write_preview

    write_preview(scenario, out, scenes=scenes, size=size, seed=seed, renderer=renderer, overwrite=overwrite)
    print(f"Wrote {out}")


@app.command("eval")
def evaluate(
    model: ModelName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results and the report.")],
    suite: Annotated[str, Option(metavar="NAME", help="smoke, quick or standard.")] = "quick",
    rungs: Rungs = None,
    scenes: Scenes = None,
    size: Size = None,
    seed: Seed = None,
    workers: WorkerCount = None,
    name: Annotated[str | None, Option(help="What to call the model in the results.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model on the ladder."""
    from wmladder.ladder.cli.tables import print_results

    results = wmladder.evaluate(
        model,
        out,
        suite=suite,
        rungs=rungs,
        scenes=scenes,
        size=size,
        seed=seed,
        workers=workers,
        name=name,
        overwrite=overwrite,
    )
    print_results(results)
    print(f"Report: {out / 'report.html'}")


@app.command()
def report(run: Annotated[Path, Argument(metavar="RUN", help="A folder that eval wrote.")]) -> None:
    """Build a run's report again, without the model."""
    from wmladder.ladder.report.page import write_report

    print(f"Report: {write_report(run)}")


@app.command()
def selftest(
    seeds: Annotated[int, Option(help="How many seeds to run the quick suite on.")] = 3,
    pixel_seeds: Annotated[int, Option(help="How many of them go through pixels; the rest use positions.")] = 1,
    rungs: Rungs = None,
    workers: WorkerCount = None,
) -> None:
    """Check that the oracle passes and that each planted flaw is caught."""
    from wmladder.ladder.cli.tables import print_tallies
    from wmladder.ladder.selftest import run

    print_tallies(run.selftest(seeds, pixel_seeds, rungs, workers))


@check.command("model")
def check_model(model: ModelName) -> None:
    """Check a model's shapes, seeds and actions, and estimate how long a run will take."""
    from wmladder.ladder.cli.tables import print_findings
    from wmladder.ladder.run import wiring

    print_findings(wiring.check_model(model))
