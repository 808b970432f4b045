"""The commands and their options. Each imports its work late, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import wmladder
from wmladder.envs.core.errors import InputError, need_extra
from wmladder.envs.core.paths import user_path
from wmladder.ladder.models.interface import ModelError

if TYPE_CHECKING:
    from wmladder.ladder.run.plan import Plan

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
check = typer.Typer(no_args_is_help=True, help="Find mistakes before they cost a run.", rich_markup_mode=None)
app.add_typer(check, name="check")

ModelName = Annotated[
    str,
    Argument(
        metavar="MODEL", help="A built-in model, file.py:attr[@CHECKPOINT], module:attr, a checkpoint or a folder."
    ),
]
Rungs = Annotated[str | None, Option(metavar="LIST", help="Such as 1,2 or 1-4. Default: all.")]
ScenarioName = Annotated[
    str, Argument(metavar="SCENARIO", help="A name from `wmladder list`, file.py:name, module:name, or a task.")
]
Scenarios = Annotated[
    list[str] | None, Option("--scenario", metavar="ID", help="Only this scenario, task or scene. It may be repeated.")
]
World = Annotated[
    str | None, Option(metavar="NAME", help="tabletop or workbench. Default: the scenes' own, or else the tabletop.")
]
Scenes = Annotated[int | None, Option(help="The number of scenes of each kind. Default: the suite's.")]
Size = Annotated[
    str | None,
    Option(help="Pixels a side, or height by width as in 96x128. Default: 128; a task's is 64, a wmladder.task's 96."),
]
Seed = Annotated[int | None, Option(help="Another seed gives other scenes. Default: 0.")]
WorkerCount = Annotated[int | None, Option(help="Processes. Default: one a core, up to 8.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")]
SuiteName = Annotated[
    str,
    Option(metavar="NAME|DIR", help="smoke, quick, standard, a version as in quick-v1, a TOML file or a frozen suite."),
]
Fps = Annotated[float | None, Option(help="Of a folder of predictions: frames for each second of the scene.")]
SkipFrames = Annotated[int | None, Option(help="Of a folder of predictions: frames that precede the future.")]
Python = Annotated[str | None, Option(metavar="PROGRAM", help="Run the model in this other Python.")]
Timeout = Annotated[float | None, Option(help="Seconds that one call into --python may take. Default: 1800.")]
Planner = Annotated[str | None, Option(help="For rung 7: cem, mppi or shooting. Default: cem.")]
Episodes = Annotated[int | None, Option(help="For rung 7: scenes a task to play; the rest are only ranked.")]
Perceptual = Annotated[bool, Option("--perceptual", help="Add DINOv2 feature distance to rung 2.")]
NoObserver = Annotated[bool, Option("--no-observer", help="Leave out the observer's figures, which saves time.")]
TrainData = Annotated[Path | None, Option(metavar="DIR", help="The training set whose scenes count as seen.")]
SavePredictions = Annotated[Path | None, Option(metavar="DIR", help="Keep the output, to score it again.")]
AllowMissing = Annotated[bool, Option("--allow-missing", help="Score unusable prediction files at the cap.")]
RequirePass = Annotated[bool, Option("--require-pass", help="Exit with 3 if a rung fails.")]
NoWorseThan = Annotated[
    Path | None, Option(metavar="RUN", help="Exit with 3 if a rung is clearly worse than in this run.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what wmladder wrote to --out before.")]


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
    scenario: ScenarioName,
    out: Annotated[Path, Option(metavar="FILE", help="A .gif or .webp animation, or a .png or .jpg sheet.")],
    scenes: Annotated[int, Option(help="How many scenes to show.")] = 4,
    size: Annotated[int, Option(help="Pixels a side.")] = 192,
    seed: Annotated[int, Option(help="As for eval.")] = 0,
    renderer: Annotated[str, Option(help="raycast or opengl.")] = "raycast",
    overwrite: Overwrite = False,
) -> None:
    """Draw a few scenes of a scenario."""
    from wmladder.ladder.data.preview import write_preview

    write_preview(scenario, out, scenes=scenes, size=size, seed=seed, renderer=renderer, overwrite=overwrite)
    print(f"Wrote {out}")


@app.command()
def generate(
    what: Annotated[
        str, Argument(metavar="train|SUITE", help="train, or a suite to freeze. Add -v1 for the first version.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="An empty or new folder, or one to resume in.")],
    world: World = None,
    episodes: Annotated[int | None, Option(help="For train: how many.")] = None,
    masks: Annotated[bool, Option("--masks", help="For train: store each body's mask too.")] = False,
    depth: Annotated[bool, Option("--depth", help="For train: store depth too.")] = False,
    rungs: Rungs = None,
    scenarios: Scenarios = None,
    scenes: Scenes = None,
    size: Size = None,
    seed: Seed = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Write a training set, or freeze an evaluation suite."""
    wmladder.generate(
        what,
        out,
        world=world,
        episodes=episodes,
        masks=masks,
        depth=depth,
        rungs=rungs,
        scenarios=scenarios,
        scenes=scenes,
        size=size,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )
    print(f"Complete: {out}")


@app.command()
def export(
    source: Annotated[Path, Argument(metavar="DIR", help="A training set or a frozen suite.")],
    out: Annotated[Path, Option(metavar="DIR", help="An empty or new folder.")],
    form: Annotated[str, Option("--format", help="npz or mp4; for a training set also minari or lerobot.")] = "npz",
) -> None:
    """Convert a training set, or write a suite's queries without their answers."""
    from wmladder.ladder.data import export

    export.export(source, out, form)
    print(f"Wrote {out}")


@app.command("eval")
def evaluate(
    model: ModelName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results and the report.")],
    suite: SuiteName = "quick",
    world: World = None,
    rungs: Rungs = None,
    scenarios: Scenarios = None,
    scenes: Scenes = None,
    size: Size = None,
    seed: Seed = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    name: Annotated[str | None, Option(help="What to call the model in the results.")] = None,
    planner: Planner = None,
    episodes: Episodes = None,
    perceptual: Perceptual = False,
    no_observer: NoObserver = False,
    python: Python = None,
    timeout: Timeout = None,
    train_data: TrainData = None,
    save_predictions: SavePredictions = None,
    fps: Fps = None,
    skip_frames: SkipFrames = None,
    allow_missing: AllowMissing = False,
    require_pass: RequirePass = False,
    no_worse_than: NoWorseThan = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model on the ladder."""
    from wmladder.ladder.cli.tables import print_results
    from wmladder.ladder.compare.gates import shortfalls
    from wmladder.ladder.results.public import from_public
    from wmladder.ladder.run.suite_version import plan_for

    if no_worse_than:
        plan = plan_for(model, suite, rungs, scenes, size, seed, scenarios, planner, episodes, train_data, world)
        _require_comparable(no_worse_than, plan, [out])
    results = wmladder.evaluate(
        model,
        out,
        suite=suite,
        world=world,
        rungs=rungs,
        scenarios=scenarios,
        scenes=scenes,
        size=size,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        name=name,
        planner=planner,
        episodes=episodes,
        perceptual=perceptual,
        observer=not no_observer,
        python=python,
        timeout=timeout,
        train_data=train_data,
        save_predictions=save_predictions,
        fps=fps,
        skip_frames=skip_frames,
        allow_missing=allow_missing,
        overwrite=overwrite,
    )
    print_results(from_public(results))
    print(f"Report: {out / 'report.html'}")
    _exit_for_missed_gates(shortfalls(user_path(out), require_pass=require_pass, earlier=no_worse_than))


@app.command()
def sweep(
    models: Annotated[list[str], Argument(metavar="MODEL MODEL...", help="Models as for eval, in the order to plot.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the page, and for the runs 1, 2 and so on.")],
    adapter: Annotated[
        str | None,
        Option(metavar="file.py:attr", help="Each MODEL is then a checkpoint, whose path this is called with."),
    ] = None,
    suite: SuiteName = "quick",
    world: World = None,
    rungs: Rungs = None,
    scenarios: Scenarios = None,
    scenes: Scenes = None,
    size: Size = None,
    seed: Seed = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    names: Annotated[list[str] | None, Option("--name", help="What to call the models. Repeat it for each.")] = None,
    planner: Planner = None,
    episodes: Episodes = None,
    perceptual: Perceptual = False,
    no_observer: NoObserver = False,
    python: Python = None,
    timeout: Timeout = None,
    train_data: TrainData = None,
    save_predictions: SavePredictions = None,
    fps: Fps = None,
    skip_frames: SkipFrames = None,
    allow_missing: AllowMissing = False,
    require_pass: RequirePass = False,
    no_worse_than: NoWorseThan = None,
    overwrite: Overwrite = False,
) -> None:
    """Score many models on the same scenes, and plot each rung against their order."""
    from wmladder.ladder.cli.tables import print_sweep
    from wmladder.ladder.compare.gates import shortfalls
    from wmladder.ladder.run.suite_version import plan_for
    from wmladder.ladder.sweep.index import PAGE, run_folder

    if no_worse_than:
        plan = plan_for("oracle", suite, rungs, scenes, size, seed, scenarios, planner, episodes, train_data, world)
        _require_comparable(no_worse_than, plan, [run_folder(out, index) for index in range(len(models))])
    runs = wmladder.sweep(
        models,
        out,
        adapter=adapter,
        suite=suite,
        world=world,
        rungs=rungs,
        scenarios=scenarios,
        scenes=scenes,
        size=size,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        names=names,
        planner=planner,
        episodes=episodes,
        perceptual=perceptual,
        observer=not no_observer,
        python=python,
        timeout=timeout,
        train_data=train_data,
        save_predictions=save_predictions,
        fps=fps,
        skip_frames=skip_frames,
        allow_missing=allow_missing,
        overwrite=overwrite,
    )
    print_sweep(user_path(out))
    print(f"Page: {out / PAGE}")
    if None in runs:
        raise ModelError(f"{runs.count(None)} of the {len(runs)} models failed. The same command tries them again.")
    found = []
    for index in range(len(runs)):
        missed = shortfalls(run_folder(user_path(out), index), require_pass=require_pass, earlier=no_worse_than)
        found += [f"Model {index + 1}: {sentence}" for sentence in missed]
    _exit_for_missed_gates(found)


def _require_comparable(earlier_folder: Path, plan: "Plan", outs: list[Path]) -> None:
    """Refuse a --no-worse-than that cannot be met, before the run is paid for."""
    from wmladder.ladder.compare.conditions import require_comparable_with
    from wmladder.ladder.compare.loading import StoredRun
    from wmladder.ladder.run.conditions import planned_conditions

    earlier = StoredRun.read(earlier_folder)
    if earlier.folder.resolve() in [user_path(out).resolve() for out in outs]:
        raise InputError("--no-worse-than must name another folder than --out.")
    require_comparable_with(earlier, planned_conditions(plan))


def _exit_for_missed_gates(sentences: list[str]) -> None:
    if sentences:
        print(*sentences, sep="\n", file=sys.stderr)
        raise typer.Exit(3)


@app.command()
def compare(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the comparison.")],
    runs: Annotated[list[Path] | None, Argument(metavar="RUN RUN...", help="Folders that eval wrote.")] = None,
    group: Annotated[
        list[str] | None, Option(metavar="NAME=RUN,RUN", help="Training seeds of one model. It may be repeated.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Set runs side by side on the rungs that they share, with paired differences from the first."""
    from wmladder.ladder.cli.tables import print_table
    from wmladder.ladder.compare.loading import name_runs
    from wmladder.ladder.compare.runs import compare_runs
    from wmladder.ladder.compare.tables import remarks, wide_table

    named: dict[str, Any] = name_runs(runs or ())
    for text in group or ():
        name, _, folders = text.partition("=")
        if not name or not folders or name in named:
            raise InputError("Give each --group a name of its own and its runs, as in --group mine=runs/a,runs/b.")
        named[name] = folders.split(",")
    comparison = compare_runs(named, out, overwrite=overwrite)
    header, *rows = wide_table(comparison)
    print_table(header, rows, wrapping=len(header) - 1)
    for sentence in remarks(comparison):
        print(sentence)
    print(f"Comparison: {out / 'comparison.html'}")


@app.command()
def report(run: Annotated[Path, Argument(metavar="RUN", help="A folder that eval or sweep wrote.")]) -> None:
    """Build a run's report, or all of a sweep's, without the models."""
    from wmladder.ladder.report.page import write_report
    from wmladder.ladder.sweep.index import INDEX
    from wmladder.ladder.sweep.page import write_reports

    folder = user_path(run)
    write = write_reports if (folder / INDEX).exists() else write_report
    print(f"Report: {write(folder)}")


@app.command()
def train(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="A folder from `wmladder generate train`.")],
    out: Annotated[Path, Option(metavar="FILE", help="The checkpoint to write, such as latent.npz.")],
    steps: Annotated[int, Option(help="Batches to learn from.")] = 10_000,
    seed: Annotated[int, Option(help="Of the first weights and the batches.")] = 0,
    no_actions: Annotated[bool, Option("--no-actions", help="Hide the actions from the network.")] = False,
) -> None:
    """Train the learned baseline's network. The same command resumes."""
    need_extra("torch", "torch")
    from wmladder.ladder.models.latent import training

    training.train(dataset, out, steps, seed, actions=not no_actions)
    print(f"Wrote {out}")


@app.command()
def selftest(
    seeds: Annotated[int, Option(help="How many seeds to run the quick suite on.")] = 2,
    pixel_seeds: Annotated[int, Option(help="How many of them go through pixels; the rest use positions.")] = 1,
    rungs: Rungs = None,
    workers: WorkerCount = None,
    spoilings: Annotated[
        str, Option(help="Ways to spoil the first seed's frames: all, none, or as in blur,noise.")
    ] = "all",
    first_seed: Annotated[int, Option(help="The seed to begin with.")] = 0,
    resume: Annotated[bool, Option("--resume", help="Keep each seed's outcome, and use those that are kept.")] = False,
    world: Annotated[str, Option(metavar="NAME", help="tabletop or workbench.")] = "tabletop",
) -> None:
    """Check that the oracle and the observer pass, that each planted flaw is caught, and that no shortcut passes."""
    from wmladder.ladder.cli.tables import print_tallies
    from wmladder.ladder.selftest import run

    print_tallies(
        run.selftest(
            seeds, pixel_seeds, rungs, workers, spoilings=spoilings, first_seed=first_seed, resume=resume, world=world
        )
    )


@check.command("model")
def check_model(
    model: ModelName,
    scenarios: Scenarios = None,
    python: Python = None,
    timeout: Timeout = None,
    rungs: Rungs = None,
    size: Size = None,
    world: World = None,
) -> None:
    """Check a model's shapes, seeds, colours, timing and actions, and estimate how long a run will take."""
    from wmladder.ladder.checks import model as wiring
    from wmladder.ladder.cli.tables import print_findings

    print_findings(wiring.check_model(model, python, timeout, scenarios, rungs, size, world))


@check.command("scenario")
def check_scenario(scenario: ScenarioName) -> None:
    """Check a scenario's determinism, variety, splits, physics, readout and validity for its rung."""
    from wmladder.ladder.checks import scenario as checker
    from wmladder.ladder.cli.tables import print_findings
    from wmladder.scenarios.loading import plugins

    choices = plugins.expand_tasks([plugins.Choice(scenario)])
    failed: list[str] = []
    for choice in choices:
        loaded = choice.load()
        if len(choices) > 1:
            print(loaded.name)
        findings = checker.check_scenario(loaded)
        print_findings(findings)
        for finding in findings:
            if not finding.ok and finding.topic not in failed:
                failed.append(finding.topic)
    if failed:
        raise InputError(f"{scenario} fails on {', '.join(failed)}. The table gives each fix.")


@check.command("dataset")
def check_dataset(
    folder: Annotated[Path, Argument(metavar="DIR", help="A training set, a frozen suite or an export.")],
) -> None:
    """Check that a dataset is complete, and that every file matches its checksum."""
    from wmladder.scenarios.store import manifest

    found = manifest.check_dataset(folder)
    kind = "export" if found["kind"] in manifest.EXPORTS else found["kind"]
    print(f"{folder} is a complete {kind}: all {len(found['files']):,} files match their checksums.")


@check.command("predictions")
def check_predictions(
    folder: Annotated[Path, Argument(metavar="DIR", help="Laid out as <query id>/<sample number>.<extension>.")],
    suite: SuiteName = "quick",
    world: World = None,
    rungs: Rungs = None,
    scenarios: Scenarios = None,
    scenes: Scenes = None,
    size: Size = None,
    seed: Seed = None,
    workers: WorkerCount = None,
    fps: Fps = None,
    skip_frames: SkipFrames = None,
) -> None:
    """List everything that would keep a folder of predictions from being scored."""
    from wmladder.ladder.checks.predictions import check_folder
    from wmladder.ladder.models.predictor import FolderOptions
    from wmladder.ladder.run.suite_version import plan_for

    plan = plan_for(folder, suite, rungs, scenes, size, seed, scenarios, world=world)
    lines = check_folder(folder, plan, FolderOptions(fps, skip_frames), workers)
    print(*lines, sep="\n")
