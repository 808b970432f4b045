"""Train and score whatever the study lacks, and gather the figures in results.csv. Name sweeps to do only those."""

import csv
import sys
from pathlib import Path

import wmladder
from zoo.networks.base import SIZE, read_about
from zoo.study.runs import FOLDER, RUNS, WORLDS, checkpoints, train_run

RESULTS = Path(__file__).with_name("results.csv")
HEADER = (
    "run",
    "steps",
    "family",
    "world",
    "episodes",
    "cpu_seconds",
    "weights",
    "rung",
    "track",
    "verdict",
    "flags",
    "figure",
    "value",
    "low",
    "high",
)
ADAPTERS = {"unet": "unet", "diffusion": "diffusion", "dreamer": "dreamer", "lewm": "jepa", "pldm": "jepa"}
FIGURES = {
    "1": ("skill", "psnr"),
    "2": ("skill",),
    "3": ("skill", "placed"),
    "4": ("response_error", "gain"),
    "5": ("response_error", "gain"),
    "6": ("gap_closed",),
    "7": ("progress",),
}
RUNGS = {"pusht": "1,2,4", "workbench": "1,2,4"}  # elsewhere all

Checkpoint = tuple[str, Path]  # its run's name, and its file


def _sweeps() -> dict[str, list[Checkpoint]]:
    """The checkpoints by the sweep that scores them. Each family's longest-trained one is in `longest`."""
    sweeps: dict[str, list[Checkpoint]] = {"longest": [], "pusht": [], "workbench": [], "tabletop": []}
    for name, entry in RUNS.items():
        for path in checkpoints(name):
            is_longest = name.endswith("-a") and path == checkpoints(name)[-1]
            sweeps["longest" if is_longest else entry.world].append((name, path))
    return sweeps


def score(sweep: str, members: list[Checkpoint]) -> list[list[object]]:
    for name, _ in members:
        train_run(name)
    world = RUNS[members[0][0]].world
    runs = wmladder.sweep(
        [f"zoo.adapters.{ADAPTERS[RUNS[name].family]}:Adapter@{path}" for name, path in members],
        FOLDER / "scores" / sweep,
        names=[f"{name} at {int(path.stem):,} steps" for name, path in members],
        size=SIZE,
        rungs=RUNGS.get(world),
        observer=False,
        workers=1,
        **WORLDS[world],
    )
    return [row for member, results in zip(members, runs, strict=True) for row in _rows(*member, results)]


def _rows(name: str, path: Path, results: wmladder.Results | None) -> list[list[object]]:
    about = read_about(path)
    entry = RUNS[name]
    start = [
        name,
        about["steps"],
        entry.family,
        entry.world,
        about["episodes"],
        round(about["cpu_seconds"]),
        about["weights"],
    ]

    def row(place: list[str], figure: str, estimate: dict[str, float | None]) -> list[object]:
        numbers = [estimate.get(key) for key in ("value", "low", "high")]
        return [*start, *place, figure, *("" if number is None else f"{number:.5g}" for number in numbers)]

    rows = [row(["", "", "" if results else "failed", ""], "validation_loss", {"value": about["validation_loss"]})]
    if results and results.conditions["probe"]:
        rows += [row([""] * 4, key, results.conditions["probe"][key]) for key in ("floor", "random_encoder")]
    for number, rung in results.rungs.items() if results else ():
        for track in (rung, *rung.get("tracks", {}).values()):
            flags = sorted({flag["name"] for flag in track["flags"] if flag["against_model"]})
            place = [number, track["track"] or "", track["verdict"], " ".join(flags)]
            rows += [row(place, figure, track["metrics"].get(figure, {})) for figure in FIGURES[number]]
            if "reach" in track.get("strata", {}):
                rows.append(row(place, "reach_progress", track["strata"]["reach"]["metrics"].get("progress", {})))
    return rows


def main() -> None:
    sweeps = _sweeps()
    for sweep in sys.argv[1:] or sweeps:
        rows = [[str(cell) for cell in row] for row in score(sweep, sweeps[sweep])]
        scored = {tuple(row[:2]) for row in rows}
        if RESULTS.exists():
            _, *earlier = csv.reader(RESULTS.read_text().splitlines())
            rows += [row for row in earlier if tuple(row[:2]) not in scored]
        with RESULTS.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                [HEADER, *sorted(rows, key=lambda row: (row[0], int(row[1])))]
            )


if __name__ == "__main__":
    main()
