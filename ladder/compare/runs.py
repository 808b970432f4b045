"""`wmladder.compare`: set runs side by side."""

from collections.abc import Iterable, Mapping
from typing import Any

from wmladder.envs.core.paths import user_path
from wmladder.ladder.compare.codec import encode_comparison
from wmladder.ladder.compare.conditions import require_comparable
from wmladder.ladder.compare.loading import Folder, Runs, read_groups
from wmladder.ladder.compare.pairing import compare_rung
from wmladder.ladder.compare.records import Comparison
from wmladder.ladder.results.worlds import rungs_of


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
        InputError: A run cannot be read, was scored by an older method, or had other conditions than the first.
    """
    return encode_comparison(compare_runs(runs, out, overwrite=overwrite))


def compare_runs(runs: Runs, out: Folder | None = None, *, overwrite: bool = False) -> Comparison:
    """Do what `compare` does, and return the typed record."""
    groups = read_groups(runs)
    all_runs = []
    models = {}
    for name, group in groups.items():
        all_runs += group
        models[name] = [run.result.conditions.model for run in group]

    require_comparable(all_runs)

    first = all_runs[0]
    conditions = first.result.conditions
    rungs = rungs_of(conditions.shared)
    comparison = Comparison(
        fingerprint=conditions.fingerprint,
        shared=conditions.shared,
        models=models,
        rungs={number: compare_rung(rungs[number], groups) for number in first.result.rungs},
    )
    if out is not None:
        from wmladder.ladder.compare.page import write_comparison  # matplotlib is slow to import

        write_comparison(user_path(out), comparison, overwrite=overwrite)
    return comparison
