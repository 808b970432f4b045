"""Train and score the runs that results.csv lacks, and add their figures to it. Name runs to do those again."""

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


def score(name: str) -> list[list[object]]:
    """The rows of one training run, from a sweep of its checkpoints."""
    train_run(name)
    entry = RUNS[name]
    paths = checkpoints(name)
    runs = wmladder.sweep(
        paths,
        FOLDER / name / "scores",
        adapter=f"zoo.adapters.{ADAPTERS[entry.family]}:Adapter",
        names=[f"{name} at {steps:,} steps" for steps in entry.steps],
        size=SIZE,
        rungs=RUNGS.get(entry.world),
        observer=False,
        workers=1,
        **WORLDS[entry.world],
    )
    return [row for path, results in zip(paths, runs, strict=True) for row in _rows(name, path, results)]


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


def _read_rows() -> list[list[str]]:
    return list(csv.reader(RESULTS.read_text().splitlines()))[1:] if RESULTS.exists() else []


def main() -> None:
    scored = {row[0] for row in _read_rows()}
    for name in sys.argv[1:] or [name for name in RUNS if name not in scored]:
        rows = score(name)
        rows += [row for row in _read_rows() if row[0] != name]
        rows.sort(key=lambda row: row[0])
        with RESULTS.open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([HEADER, *rows])


if __name__ == "__main__":
    main()
