"""Print the manual's table from results.csv. It has the last checkpoint of each family's first run in each world."""

import csv
from collections.abc import Sequence
from itertools import groupby

from zoo.study.runs import RUNS
from zoo.study.score import RESULTS

HEADLINES = {
    "1": "skill",
    "2": "skill",
    "3": "skill",
    "4": "gain",
    "5": "gain",
    "6": "gap_closed",
    "7": "progress",
}
Row = dict[str, str]


def _cell(rows: Sequence[Row], rung: str) -> str:
    for row in rows:
        if (row["rung"], row["figure"]) == (rung, HEADLINES[rung]):
            if not row["value"]:
                return row["verdict"]
            value, low, high = (float(row[key] or "nan") for key in ("value", "low", "high"))
            return f"{row['verdict']}<br>{value:z.2f} ({low:z.2f} to {high:z.2f})"
    return ""


def _budget(row: Row) -> str:
    millions = int(row["weights"]) / 1e6
    minutes = int(row["cpu_seconds"]) / 60
    counts = f"{int(row['steps']):,} steps, {int(row['episodes']):,} episodes"
    return f"{millions:.2f} M weights, {counts}, {minutes:.0f} CPU-min"


def table() -> str:
    header = ["Model", "Training", *(f"{rung}: `{figure}`" for rung, figure in HEADLINES.items())]
    lines = [header, ["---"] * len(header)]
    shown = {}
    for name, entry in RUNS.items():
        shown.setdefault((entry.family, entry.world), (name, str(entry.steps[-1])))
    rows = [
        row for row in csv.DictReader(RESULTS.read_text().splitlines()) if (row["run"], row["steps"]) in shown.values()
    ]
    rows = sorted((row for row in rows if row["track"]), key=lambda row: (row["world"] != "tabletop", *_place(row)))
    for (family, world, on_latents), group in groupby(rows, _place):
        own = list(group)
        start = [f"`{family}`, latent track", ""] if on_latents else [f"`{family}`, {world}", _budget(own[0])]
        lines.append([*start, *(_cell(own, rung) for rung in HEADLINES)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _place(row: Row) -> tuple[str, str, bool]:
    return row["family"], row["world"], row["track"] == "latent"


if __name__ == "__main__":
    print(table())
