"""A dataset that is being written: claiming its folder, resuming in it, and clearing up after it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from isal import isal_zlib

from wmladder.envs.core.errors import InputError
from wmladder.scenarios.runtime.files import claim_folder, remove_partial_files, whole_file
from wmladder.scenarios.runtime.json_files import decoding, read_json, write_checked_json
from wmladder.scenarios.runtime.provenance import differences, versions
from wmladder.scenarios.store.layout import STARTED, UNFINISHED, WORK_FILE, receipt_file
from wmladder.scenarios.store.manifest import FORMAT, MANIFEST, ORIGINS, check_dataset, read_manifest_alone
from wmladder.scenarios.store.origins import Origins

WORLD = "outside"  # the setting that holds any world but the tabletop
LISTED_DIFFERENCES = 4  # settings that an error names, at most
READ_BYTES = 2**16  # at a time, for a checksum
START_AFRESH = "choose another folder, or delete this one and begin again"


@contextmanager
def writing(folder: Path, kind: str, settings: Mapping[str, Any], origins: Origins) -> Iterator[bool]:
    """Claim a folder for a dataset with these settings, and yield whether there is work left to do."""
    wanted = json.loads(json.dumps({"kind": kind, **settings}))  # as it would be read back
    with claim_folder(folder):
        finished = (folder / MANIFEST).exists()
        if finished:
            _require_finished_alike(folder, wanted, origins)
        else:
            if (folder / STARTED).exists():
                _require_started_alike(folder, wanted, origins)
            elif _holds_visible_files(folder):
                raise InputError(f"{folder} holds other files. Choose an empty or a new folder.")
            remove_partial_files(folder)
            write_checked_json(folder / STARTED, {"format": FORMAT, **wanted, **versions(), ORIGINS: origins})
        yield not finished
        remove_partial_files(folder)
        _remove_work_files(folder, kind)


def stored_settings(folder: Path) -> dict[str, Any]:
    """The settings of the dataset that a folder holds, finished or not. Empty if it holds none."""
    if (folder / MANIFEST).exists():
        return dict(read_manifest_alone(folder)["settings"])
    if (folder / STARTED).exists():
        return _read_started(folder)
    return {}


@contextmanager
def making(folder: Path, name: str) -> Iterator[Path]:
    """Yield a temporary path for one of a job's files. The file appears after a receipt that holds its checksum."""
    with whole_file(folder / name) as partial:
        yield partial
        (folder / UNFINISHED).mkdir(exist_ok=True)
        (folder / receipt_file(name)).write_bytes(_receipt_for(partial))


def is_made(folder: Path, name: str) -> bool:
    """Say whether a file is just as `making` left it. If not, it is to be made again."""
    try:
        return (folder / receipt_file(name)).read_bytes() == _receipt_for(folder / name)
    except OSError:
        return False


def _receipt_for(path: Path) -> bytes:
    """A file's length and CRC-32. They are enough to show an accident, and cost far less than a SHA-256."""
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(READ_BYTES):
            checksum = isal_zlib.crc32(block, checksum)
        return f"{file.tell()} {checksum:08x}".encode()


def _read_started(folder: Path) -> dict[str, Any]:
    try:
        return read_json(folder / STARTED, FORMAT, checked_with=ORIGINS)
    except InputError as error:
        raise InputError(f"{error} Without it the job cannot resume: {START_AFRESH}.") from None


def _require_started_alike(folder: Path, wanted: Mapping[str, Any], origins: Origins) -> None:
    started = _read_started(folder)
    _require_same_settings(folder, started, wanted)
    libraries = differences(started, versions())
    if libraries:
        raise InputError(
            f"{folder} was started with other libraries. Here there is {'; '.join(libraries)}. "
            f"Install the earlier versions, {START_AFRESH}."
        )
    if not any((folder / UNFINISHED).glob(Path(receipt_file("*")).name)):
        return  # nothing that is there will be kept, so a scenario that failed can be mended
    with decoding(folder / STARTED):
        changed = [name for name, origin in origins.items() if started[ORIGINS].get(name) != origin]
    _refuse_changed_scenarios(folder, changed)


def _require_finished_alike(folder: Path, wanted: Mapping[str, Any], origins: Origins) -> None:
    """Nothing more is drawn, so an edit to the code matters only if it shows in the scenes."""
    manifest = read_manifest_alone(folder)
    _require_same_settings(folder, {**manifest, **manifest["settings"]}, wanted)
    check_dataset(folder)
    if differences(manifest["versions"], versions()):
        return  # scenes repeat under the same libraries only
    with decoding(folder / MANIFEST):
        stored = manifest.get(ORIGINS, {})
        changed = [name for name in origins if name in stored and stored[name]["scene"] != origins[name]["scene"]]
    _refuse_changed_scenarios(folder, changed)


def _refuse_changed_scenarios(folder: Path, names: list[str]) -> None:
    if names:
        raise InputError(
            f"{folder} was started with another version of the scenario {', '.join(names)}: its code, or something "
            f"that it reads, has changed. Undo the change, {START_AFRESH}."
        )


def _require_same_settings(folder: Path, found: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    listed: list[str] = []
    for key, value in wanted.items():
        if key == WORLD and ORIGINS not in found:  # the first release recorded less of a world
            value = _with_keys_of(found.get(key), value)
        listed += _differences(key, found.get(key), value)
    if not listed:
        return
    fix = "Use the same settings, or another folder."
    if all(text.startswith(f"{WORLD}.") for text in listed):
        fix = f"The task's model has changed, or its options have. Undo the change, {START_AFRESH}."
    raise InputError(f"{folder} was started with {'; '.join(listed[:LISTED_DIFFERENCES])}. {fix}")


def _with_keys_of(found: Any, wanted: Any) -> Any:
    """`wanted` without the keys, at any depth, that `found` lacks."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return {key: _with_keys_of(found[key], value) for key, value in wanted.items() if key in found}
    return wanted


def _differences(name: str, found: Any, wanted: Any) -> Iterator[str]:
    """Describe each innermost value that differs, as in "suite.budget.hold 4, not 2"."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in found | wanted:
            yield from _differences(f"{name}.{key}", found.get(key), wanted.get(key))
    elif found != wanted:
        yield f"{name} {found!r:.40}, not {wanted!r:.40}"


def _holds_visible_files(folder: Path) -> bool:
    """A link counts as a file, since what it leads to could be replaced."""
    return any((path.is_symlink() or path.is_file()) and not path.name.startswith(".") for path in folder.rglob("*"))


def _remove_work_files(folder: Path, kind: str) -> None:
    """Remove what the job kept under unfinished/, and nothing that a user put there."""
    with suppress(InputError, OSError):  # a finished dataset seldom has the folder
        if read_json(folder / STARTED, FORMAT).get("kind") != kind:
            return
        for path in (folder / UNFINISHED).iterdir():
            if WORK_FILE.fullmatch(path.name):
                path.unlink()
        (folder / STARTED).unlink()  # last, so that a job that is killed here still clears up when it is run again
        (folder / UNFINISHED).rmdir()
