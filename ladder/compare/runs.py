"""`wmladder.compare`: pair runs scene by scene."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import MODEL, Column, Row, ScoreTable
from wmladder.ladder.results.public import SCENES, Results, ladder_of, read_results, read_rows, setting_of
from wmladder.ladder.rungs.rung import Rung
from wmladder.ladder.rungs.verdict import FAIL, PASS
from wmladder.ladder.stats.intervals import crossed_difference, paired_difference

FORMAT = 1  # of comparison.json
ABOUT_THE_MODEL = ("fingerprint", "model", "adapted", "missing", "probe", "again", "versions")
Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Run:
    folder: Path
    results: Results
    rows: Mapping[int, Sequence[Row]]

    @classmethod
    def read(cls, folder: Folder) -> "Run":
        path = Path(folder).expanduser()
        return cls(path, read_results(path), read_rows(path / SCENES))

    def by_scene(self, rung: Rung, metric: str) -> dict[str, Any]:
        """The model's values on the scenes that it is judged on."""
        column = Column(self.results.rungs[str(rung.number)]["track"], MODEL, metric)
        judged = rung.overall(ScoreTable(self.rows.get(rung.number, []), column.track), setting_of(self.results))
        return {str(row.id): row.values[column] for row in judged.rows if column in row.values}


def compare(
    runs: Iterable[Folder] | Mapping[str, Folder | Iterable[Folder]],
    out: Folder | None = None,
    *,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Set runs side by side, with each one's paired difference from the first.

    Args:
        runs: Folders that `evaluate` wrote; or a dict from a name to one, or to several training seeds of one model.
        out: The folder for comparison.html, .json, .csv, .md and .tex. None writes nothing.
        overwrite: Replace a comparison that `out` already holds.

    Returns:
        The content of comparison.json.

    Raises:
        InputError: A run cannot be read, or was made under other conditions than the first.
    """
    groups = _groups(runs)
    first, *others = (run for group in groups.values() for run in group)
    for run in others:
        require_comparable(first.folder, first.results.conditions, run.folder, run.results.conditions)
    comparison = {
        "format": FORMAT,
        "fingerprint": first.results.conditions["fingerprint"],
        "models": {name: [run.results.conditions["model"] for run in group] for name, group in groups.items()},
        "rungs": {number: _rung(ladder_of(first.results)[int(number)], groups) for number in first.results.rungs},
    }
    if out is not None:
        from wmladder.ladder.compare.page import write_comparison  # matplotlib is slow to import

        write_comparison(Path(out).expanduser(), comparison, first.results.conditions, overwrite=overwrite)
    return comparison


def _groups(runs: Iterable[Folder] | Mapping[str, Folder | Iterable[Folder]]) -> dict[str, list[Run]]:
    given = runs if isinstance(runs, Mapping) else name_runs([runs] if isinstance(runs, str | os.PathLike) else runs)
    groups = {name: list(map(Run.read, [x] if isinstance(x, str | os.PathLike) else x)) for name, x in given.items()}
    folders = [run.folder.resolve() for group in groups.values() for run in group]
    if (
        len(folders) < 2
        or not all(groups.values())
        or any(len({r.folder.resolve() for r in g}) < len(g) for g in groups.values())
    ):
        raise InputError("Give at least two runs to compare, and none twice in a group.")
    return groups


def name_runs(folders: Iterable[Folder]) -> dict[str, Folder]:
    """By their models' names, with the folder where those clash."""
    named = [(read_results(Path(folder).expanduser()).conditions["model"]["name"], folder) for folder in folders]
    counts = Counter(name for name, _ in named)
    return {name if counts[name] == 1 else f"{name} ({folder})": folder for name, folder in named}


def require_comparable(first: object, ours: Mapping[str, Any], second: object, theirs: Mapping[str, Any]) -> None:
    if ours["fingerprint"] != theirs["fingerprint"]:
        found = list(_differences(*({k: v for k, v in x.items() if k not in ABOUT_THE_MODEL} for x in (ours, theirs))))
        raise InputError(
            f"{first} and {second} were run under different conditions: {'; '.join(found)}. Evaluate both with the "
            "same suite, rungs, scenes, size and seed, the same release, and your own scenarios unchanged."
        )


def _differences(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Iterator[str]:
    for key in {**ours, **theirs}:
        a, b = ours.get(key), theirs.get(key)
        if isinstance(a, Mapping) and isinstance(b, Mapping):
            yield from _differences(a, b)
        elif a != b:
            yield {"truth": "the scenes", "scenarios": "the scenarios"}.get(key, f"{key} {a} and {b}")


def _rung(rung: Rung, groups: Mapping[str, Sequence[Run]]) -> dict[str, Any]:
    reference, models = next(iter(groups.values())), {}
    for name, group in groups.items():
        entries = [run.results.rungs[str(rung.number)] for run in group]
        runs = [
            {key: entry[key] for key in ("verdict", "flags", "track")} | {"metrics": _headline(rung, entry)}
            for entry in entries
        ]
        models[name] = {
            "runs": runs,
            **({"differences": {}, "note": ""} if group is reference else _paired(rung, group, reference)),
        }
    return {"title": rung.title, "models": models}


def _headline(rung: Rung, entry: Mapping[str, Any]) -> dict[str, Any]:
    return {name: entry["metrics"][name] for name in rung.headline if name in entry["metrics"]}


def _paired(rung: Rung, group: Sequence[Run], reference: Sequence[Run]) -> dict[str, Any]:
    both = [*group, *reference]
    entries = [run.results.rungs[str(rung.number)] for run in both]
    strides = {run.results.conditions["model"]["spec"]["stride"] for run in both}
    obstacles = {
        "The rung does not apply to all of these runs.": any(entry["track"] is None for entry in entries),
        "Runs on different tracks are not ranked together.": len({entry["track"] for entry in entries}) > 1,
        "These runs had different scenes.": len({entry.get("truth") for entry in entries}) > 1,
        "Runs with different strides predict different frames.": len(strides) > 1,
    }
    if note := next((text for text, applies in obstacles.items() if applies), ""):
        return {"differences": {}, "note": note}
    differences, more = {}, {"success": "", "regret": rung.rank_unit} if rung.closed_loop else {}
    for metric, unit in ({rung.rank_by: rung.rank_unit} | more).items():
        found = [run.by_scene(rung, metric) for run in both]
        if scenes := [scene for scene in found[0] if all(scene in values for values in found)]:
            ours, theirs = np.split(np.array([[values[scene] for scene in scenes] for values in found]), [len(group)])
            single = metric == "success" and len(both) == 2
            differences[metric] = (
                paired_difference(ours[0], theirs[0]) if single else crossed_difference(ours, theirs, unit)
            ).to_dict()
    return {"differences": differences, "note": ""}


def shortfalls(run: Folder, *, require_pass: bool, earlier: Folder | None) -> list[str]:
    """Why a run should stop a pipeline: a rung that failed, or one that is clearly worse than before."""
    results = read_results(Path(run))
    limits = setting_of(results).thresholds
    found = [
        f"Rung {n} failed. {rung['reason']}"
        for n, rung in results.rungs.items()
        if require_pass and rung["verdict"] == FAIL
    ]
    for number, rung in compare({"before": earlier, "now": run})["rungs"].items() if earlier else ():
        (before, now), metric = rung["models"].values(), ladder_of(results)[int(number)].rank_by
        low = now["differences"].get(metric, {}).get("low") or 0.0
        if (before["runs"][0]["verdict"], now["runs"][0]["verdict"]) == (PASS, FAIL):
            found.append(f"Rung {number} passed in {earlier}, and now fails.")
        elif low > (limits.negligible_error if ladder_of(results)[int(number)].rank_unit else limits.negligible_share):
            found.append(f"Rung {number}'s {metric} is higher than in {earlier}, by at least {low:.3g}.")
    return found
