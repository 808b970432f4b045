"""Keep each scene's score as it is finished, so that an interrupted run resumes."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Column, Row
from wmladder.ladder.results.folder import UNFINISHED
from wmladder.ladder.run.scoring import Scored
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.runtime.files import read_json, write_json
from wmladder.scenarios.store.archive import as_dict, from_steps, is_whole, read_archive, to_steps, write_archive

FORMAT = 1
INDEX = f"{UNFINISHED}/run.json"
ARRAYS = ("positions", "played")


class Journal:
    """A run's `unfinished` folder. It is made with the first finished scene, and removed with the last."""

    def __init__(self, run: Path, settings: Mapping[str, Any], *, overwrite: bool) -> None:
        self._folder, self._settings = run / UNFINISHED, {"format": FORMAT, **json.loads(json.dumps(settings))}
        self._index = run / INDEX
        if self._index.exists():
            found = read_json(self._index, FORMAT)
            changed = [key for key, value in self._settings.items() if found.get(key) != value]
            if changed and not overwrite:
                raise InputError(
                    f"{run} holds an unfinished run with another {' and another '.join(changed)}. Go back to the same "
                    "to resume it, choose another folder, or pass --overwrite to start again."
                )
            if overwrite:
                self.clear()
        elif any(not path.name.startswith(".") for path in self._folder.glob("*")):
            raise InputError(f"{self._folder} holds other files. Choose another folder.")

    def finished(self, ids: Iterable[CaseId]) -> set[CaseId]:
        """A damaged entry counts as absent, and so is made again."""
        return {case_id for case_id in ids if self._path(case_id).exists() and is_whole(self._path(case_id))}

    def add(self, scored: Scored) -> None:
        if not self._index.exists():
            write_json(self._index, self._settings)
        row = scored.row
        with write_archive(self._path(row.id), compress=False) as add:
            columns = [[*column, np.shape(value)] for column, value in row.values.items()]
            shape = None if scored.frames is None else scored.frames.shape
            add("about", {"branch": scored.branch, "row": vars(row) | {"values": columns}, "shape": shape})
            add("values", np.concatenate([np.ravel(value) for value in row.values.values()], dtype=float))
            for name in ARRAYS:
                if getattr(scored, name) is not None:
                    add(name, getattr(scored, name))
            if scored.frames is not None:
                steps = to_steps(scored.frames)
                add("frame_steps", np.frombuffer(isal_zlib.compress(steps.tobytes(), 1), np.uint8))

    def read(self, case_id: CaseId) -> Scored:
        with read_archive(self._path(case_id)) as archive:
            about, numbers, values, at = as_dict(archive["about"]), archive["values"], {}, 0
            arrays = {name: archive[name] for name in ARRAYS if name in archive}
            if "frame_steps" in archive:
                steps = np.frombuffer(isal_zlib.decompress(archive["frame_steps"]), np.uint8).reshape(about["shape"])
                arrays["frames"] = from_steps(steps)
        for *column, shape in about["row"]["values"]:
            values[Column(*column)] = numbers[at : at + shape[0]] if shape else float(numbers[at])
            at += shape[0] if shape else 1
        row = Row(case_id, about["row"]["stratum"], values, tuple(about["row"]["rejected"]), about["row"]["digest"])
        return Scored(row, about["branch"], **arrays)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, case_id: CaseId) -> Path:
        return self._folder / f"{case_id.scenario}-{case_id.index}.npz"
