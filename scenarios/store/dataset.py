"""`wmladder.load`: read a training set, with NumPy alone."""

import operator
import os
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames
from wmladder.envs.core.errors import InputError, need_extra, unknown
from wmladder.envs.tasks.scene import read_scene
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.store.archive import as_dict, damaged, read_archive
from wmladder.scenarios.store.layout import SHARD_EPISODES, SPLITS, episodes_file, truth_file
from wmladder.scenarios.store.manifest import TRAINING, read_manifest

HDF5_DAMAGE: Any = (OSError, RuntimeError, KeyError, ValueError, isal_zlib.error)


def _open(path: Path) -> Any:
    # HDF5 refuses a file that the process has open with other flags, unless the driver differs too.
    return h5py.File(path, "r", driver="stdio", locking=False)


_READERS: "weakref.WeakSet[Dataset]" = weakref.WeakSet()  # the datasets that hold their file open


def _close_all() -> None:
    """A forked worker would share its parent's place in the file, so each process opens it afresh."""
    for dataset in list(_READERS):
        _READERS.discard(dataset)
        dataset._pixels.file.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all)


@dataclass(frozen=True)
class Episode:
    """T frames of O bodies, of which on the tabletop the first is the pusher."""

    pixels: Frames  # uint8 [T, H, W, 3]
    actions: Floats  # float32 [T - 1, A]; actions[t] leads from frame t to frame t + 1
    positions: Floats  # [T, O, 3], world metres
    poses: Floats  # [T, O, (x, y, yaw)]
    velocities: Floats  # [T, O, (vx, vy, spin)]
    visible: Floats  # [T, O]; share of the body that shows
    hidden: Bools  # [T, O]; the frame would be the same without the body
    scenario: str
    scene: dict[str, Any]  # every parameter: bodies, fixtures, zones and look
    contacts: Bools | None = None  # [T - 1, O, O]; who touched whom after frame t, or on the diagonal a fixture
    masks: Array | None = None  # uint8 [T, H, W]; 0 for anything static, else 1 + the body's index
    depth: Floats | None = None  # float32 [T, H, W], metres
    # An outside task has these in place of contacts, and its poses are its positions.
    qpos: Floats | None = None  # [T, nq]
    qvel: Floats | None = None  # [T, nv]
    rewards: Floats | None = None  # [T - 1]; for each action, summed over its repeats

    @property
    def events(self) -> list[tuple[int, str, tuple[str, ...]]]:
        """(frame, "contact" | "hide" | "reappear", bodies), in order. A contact is dated to the frame after it."""
        names = [body["name"] for body in self.scene["bodies"]]
        touches = np.zeros((0, 0, 0), int) if self.contacts is None else self.contacts.astype(int)
        onsets = np.triu(np.diff(touches, axis=0, prepend=0) > 0)
        changes = np.diff(self.hidden.astype(int), axis=0)
        found = [(t + 1, "contact", (names[i], names[j])[: 1 + (i != j)]) for t, i, j in np.argwhere(onsets).tolist()]
        for t, i in np.argwhere(changes).tolist():
            found.append((t + 1, "hide" if changes[t, i] > 0 else "reappear", (names[i],)))
        return sorted(found)


class Dataset(Sequence[Episode]):
    """One split of a training set: a sequence of episodes. It can be handed to other processes.

    Attributes:
        manifest: The content of manifest.json.
        lengths: Each episode's number of frames.
    """

    def __init__(self, folder: Path, split: Split) -> None:
        self.manifest = read_manifest(folder, TRAINING)
        self._folder, self._split, self._path = folder.absolute(), split, folder.absolute() / episodes_file(split)
        self._pixels: Any = None
        try:
            with _open(self._path) as file:
                self.lengths, self._offsets, self._actions = (file[k][:] for k in ("ep_len", "ep_offset", "action"))
        except HDF5_DAMAGE as error:
            raise damaged(self._path, error) from None

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = range(len(self))[operator.index(index)]
        with read_archive(self._folder / truth_file(self._split, index // SHARD_EPISODES)) as archive:
            truth = {key.partition("/")[2]: archive[key] for key in archive if key.startswith(f"{index}/")}
            about = as_dict(truth.pop("about"))
        positions = read_scene(about["scene"]).positions(truth["poses"])
        pixels, actions = self._read(index, 0, int(self.lengths[index]), 1)
        return Episode(pixels, actions, positions, scenario=about["scenario"], scene=about["scene"], **truth)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pixels": None}

    def clips(self, length: int, stride: int = 1) -> "Clips":
        """Every run of `length` frames, `stride` apart, that lies inside an episode.

        Each is a dict: `pixels` uint8 [length, H, W, 3], and `actions` float32 [length - 1, stride * A].
        """
        return Clips(self, length, stride)

    def torch_clips(self, length: int, stride: int = 1) -> Any:
        """The same clips as a `torch.utils.data.Dataset` of tensors."""
        need_extra("torch", "torch")
        from wmladder.scenarios.store.tensors import TorchClips

        return TorchClips(self.clips(length, stride))

    def _read(self, episode: int, start: int, length: int, stride: int) -> tuple[Frames, Floats]:
        first, size = int(self._offsets[episode]) + start, self.manifest["settings"]["size"]
        pixels = np.empty((length, size, size, 3), np.uint8)
        try:
            if self not in _READERS:
                self._pixels = _open(self._path)["pixels"]
                _READERS.add(self)
            # Chunks are read raw: that is faster, and HDF5 would fill in for a lost one with black.
            read = self._pixels.id.read_direct_chunk
            for t, frame in enumerate(pixels.reshape(length, -1)):
                frame.data[:] = isal_zlib.decompress(read((first + t * stride, 0, 0, 0))[1], bufsize=len(frame) + 1)
        except HDF5_DAMAGE as error:
            raise damaged(self._path, error) from None
        actions = self._actions[first : first + (length - 1) * stride]
        return pixels, actions.reshape(length - 1, stride * actions.shape[1]).copy()


class Clips:
    """A dataset's clips by number."""

    def __init__(self, dataset: Dataset, length: int, stride: int) -> None:
        self._dataset = dataset
        self._length = limits.whole_number("length", length, (1, 1_000_000))
        self._stride = limits.whole_number("stride", stride, (1, 1_000_000))
        self._ends = np.cumsum(np.maximum(dataset.lengths.astype(np.int64) - (length - 1) * stride, 0))
        if not len(self):
            raise InputError(
                f"No episode holds {length} frames {stride} apart: the longest has {dataset.lengths.max()}. "
                "Choose a smaller length or stride."
            )

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __getitem__(self, index: int) -> dict[str, Array]:
        index = range(len(self))[operator.index(index)]
        episode = int(self._ends.searchsorted(index, side="right"))
        start = index - (int(self._ends[episode - 1]) if episode else 0)
        pixels, actions = self._dataset._read(episode, start, self._length, self._stride)
        return {"pixels": pixels, "actions": actions}


def load(folder: str | os.PathLike[str], split: Split = "train") -> Dataset:
    """Open a training set that `generate` wrote.

    Args:
        folder: The set's folder.
        split: `train` or `validation`.

    Raises:
        InputError: The folder is unfinished, damaged or of a newer format.
    """
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    return Dataset(Path(folder).expanduser(), split)
