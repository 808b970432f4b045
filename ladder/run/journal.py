"""Keep each scene's score as it is finished, so that an interrupted run resumes."""

import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.codec import TRAJECTORY_KEYS, pick
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.table import Column, Row, Value
from wmladder.ladder.results.checksums import checksum_of_arrays
from wmladder.ladder.results.folder import UNFINISHED
from wmladder.ladder.results.written import SPACING, is_plain_file, remove, remove_leftovers, set_aside
from wmladder.ladder.run.scoring import Scored
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.tags import decode_tags, encode_tags
from wmladder.scenarios.runtime.json_files import CHECKSUM, checksum, read_json, write_checked_json
from wmladder.scenarios.store.archive import as_dict, from_steps, read_archive, to_steps, write_archive
from wmladder.scenarios.store.cases import arrays_under

FORMAT = 1
INDEX = f"{UNFINISHED}/run.json"
PLAYED = "played_"  # begins the names of an episode's arrays
SETTINGS_DIGEST = "settings_digest"  # a key of the index
ENTRIES = "*-[0-9]*.npz"

# How the journal's files begin, which tells them from the user's even if they were cut.
INDEX_START = b'{"format":1,"model":'  # without its spacing
ZIP_START = b"PK\x03\x04"
ZIP_HEADER = 30  # bytes before the name of a zip file's first member
FIRST_MEMBER = b"about.npy"
START = 64  # bytes, which hold either


class Journal:
    """A run's `unfinished` folder. It is made with the first finished scene, and removed with the last.

    Files of the user's in that folder stay there.

    Attributes:
        first_settings_digest: The `settings_digest` that the run was begun with. Unlike `settings`, it may differ.
    """

    def __init__(self, run: Path, settings: Mapping[str, Any], *, overwrite: bool, settings_digest: str = "") -> None:
        self.first_settings_digest = settings_digest
        self._folder = run / UNFINISHED
        self._index = run / INDEX
        self._settings = {"format": FORMAT, **json.loads(json.dumps(settings))}
        self._resumed = not overwrite and os.path.lexists(self._index)
        if overwrite:
            self.clear()
            self._make_room()
        elif self._resumed:
            self._require_same_run(run)
        elif self._is_occupied():
            raise InputError(
                f"{self._folder} holds other files, and no run to resume. Choose another folder, or pass --overwrite, "
                "which keeps any that are yours."
            )

    def _require_same_run(self, run: Path) -> None:
        try:
            found = read_json(self._index, FORMAT)
        except InputError as error:
            raise InputError(
                f"The unfinished run in {run} cannot be resumed: pass --overwrite to start again. {error}"
            ) from None
        changed = [key for key, value in self._settings.items() if found.get(key) != value]
        if changed:
            raise InputError(
                f"{run} holds an unfinished run with another {' and another '.join(changed)}. Go back to the same "
                "to resume it, choose another folder, or pass --overwrite to start again."
            )
        self.first_settings_digest = found.get(SETTINGS_DIGEST, self.first_settings_digest)

    def _is_occupied(self) -> bool:
        if not self._folder.is_dir():
            return os.path.lexists(self._folder)
        return any(not path.name.startswith(".") for path in self._folder.glob("*"))

    def _make_room(self) -> None:
        if os.path.lexists(self._folder) and not self._folder.is_dir():
            set_aside(self._folder)
        if os.path.lexists(self._index):
            set_aside(self._index)

    def finished(self, ids: Iterable[CaseId]) -> set[CaseId]:
        """The cases that it holds. An entry that is damaged, edited or another's is absent, and is made again."""
        return {case_id for case_id in ids if self._holds(case_id)}

    def _holds(self, case_id: CaseId) -> bool:
        path = self._path(case_id)
        if not path.is_file():
            return False
        try:
            with read_archive(path) as archive:
                arrays = dict(archive)
        except InputError:
            return False
        stated = arrays.pop(CHECKSUM, None)
        return str(stated) == self._checksum(case_id, arrays)

    def _checksum(self, case_id: CaseId, arrays: Mapping[str, Array]) -> str:
        """It ties an entry's content to its scene and to this run."""
        return checksum([self._settings, self.first_settings_digest, str(case_id), checksum_of_arrays(arrays)])

    def add(self, scored: Scored, rung: int) -> None:
        if not self._index.exists():
            write_checked_json(self._index, {**self._settings, SETTINGS_DIGEST: self.first_settings_digest})
        case_id = scored.row.id
        path = self._path(case_id)
        damaged_entry = self._resumed and is_plain_file(path)
        if os.path.lexists(path) and not damaged_entry:
            set_aside(path)
        arrays = _encode_entry(scored, rung)
        with write_archive(path, compress=False) as add:
            for name, array in arrays.items():
                add(name, array)
            add(CHECKSUM, np.array(self._checksum(case_id, arrays)))

    def read(self, case_id: CaseId, rung: int) -> Scored:
        with read_archive(self._path(case_id)) as archive:
            about = as_dict(archive["about"])
            played = arrays_under(archive, PLAYED)
            return Scored(
                row=_decode_row(about["row"], archive["values"], case_id, rung),
                branch=about["branch"],
                positions=archive.get("positions"),
                frames=_decode_frames(archive.get("frame_steps"), about["shape"]),
                notes=tuple(about["notes"]),
                played=Trajectory(**played) if played else None,
                plan=archive.get("plan"),
                other_branch=about.get("other_branch", ""),
                other_positions=archive.get("other_positions"),
                other_frames=_decode_frames(archive.get("other_frame_steps"), about["shape"]),
            )

    def clear(self) -> None:
        """Remove the journal's own files, and then its folder if that is empty."""
        entries = [path for path in self._folder.glob(ENTRIES) if _is_entry(path)]
        for path in entries:
            remove(path)
        if _is_index(self._index) or (entries and is_plain_file(self._index)):
            remove(self._index)
        remove_leftovers(self._folder)
        with suppress(OSError):
            self._folder.rmdir()

    def _path(self, case_id: CaseId) -> Path:
        return self._folder / f"{case_id.scenario}-{case_id.index}.npz"


def _start_of(path: Path) -> bytes | None:
    """A plain file's first bytes. None for anything else."""
    with suppress(OSError):
        if is_plain_file(path):
            with path.open("rb") as file:
                return file.read(START)
    return None


def _is_index(path: Path) -> bool:
    start = _start_of(path)
    return start is not None and _agree(start.translate(None, SPACING), INDEX_START)


def _is_entry(path: Path) -> bool:
    start = _start_of(path)
    return start is not None and _agree(start, ZIP_START) and _agree(start[ZIP_HEADER:], FIRST_MEMBER)


def _agree(content: bytes, start: bytes) -> bool:
    """Whether a file's content begins with `start`, as far as it goes."""
    return start.startswith(content[: len(start)])


def _encode_entry(scored: Scored, rung: int) -> dict[str, Array]:
    row = scored.row
    about = {
        "branch": scored.branch,
        "row": _encode_row(row, rung),
        "shape": None if scored.frames is None else scored.frames.shape,
        "notes": scored.notes,
        "other_branch": scored.other_branch,
    }
    arrays: dict[str, Array] = {
        "about": np.array(json.dumps(about).encode()),
        "values": np.concatenate([np.ravel(value) for value in row.values.values()], dtype=float),
    }
    optional = {
        "positions": scored.positions,
        "frame_steps": _encode_frames(scored.frames),
        "plan": scored.plan,
        "other_positions": scored.other_positions,
        "other_frame_steps": _encode_frames(scored.other_frames),
    }
    arrays |= {name: array for name, array in optional.items() if array is not None}
    if scored.played is not None:
        for key, array in pick(scored.played, TRAJECTORY_KEYS).items():
            arrays[f"{PLAYED}{key}"] = np.asarray(array)
    return arrays


def _encode_frames(frames: Frames | None) -> Array | None:
    if frames is None:
        return None
    return np.frombuffer(isal_zlib.compress(to_steps(frames).tobytes(), 1), np.uint8)


def _decode_frames(compressed: Array | None, shape: Sequence[int]) -> Frames | None:
    if compressed is None:
        return None
    steps = np.frombuffer(isal_zlib.decompress(compressed.tobytes()), np.uint8)
    return from_steps(steps.reshape(shape))


def _encode_row(row: Row, rung: int) -> dict[str, Any]:
    """A row without its numbers, which are stored as one array. Each column gives the shape of its own."""
    return {
        "stratum": row.stratum,
        "values": [[*column, np.shape(value)] for column, value in row.values.items()],
        "rejected": row.rejected,
        "digest": row.digest,
        **encode_tags(row.tags, row.stratum, rung),
    }


def _decode_row(record: Mapping[str, Any], numbers: Floats, case_id: CaseId, rung: int) -> Row:
    values: dict[Column, Value] = {}
    start = 0
    for *column, shape in record["values"]:
        end = start + math.prod(shape)
        values[Column(*column)] = numbers[start:end] if shape else float(numbers[start])
        start = end
    tags = decode_tags(record, record["stratum"], rung)
    return Row(case_id, record["stratum"], values, tuple(record["rejected"]), record["digest"], tags)
