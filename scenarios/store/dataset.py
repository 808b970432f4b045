"""`wmladder.load`: read a training set, with NumPy alone."""

import operator
import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.errors import InputError, need_extra, unknown
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.sizes import sides
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.store.archive import damaged, read_archive
from wmladder.scenarios.store.cases import arrays_under
from wmladder.scenarios.store.checksums import COLUMNS, Checksums, column_crcs, crc, read_checksums
from wmladder.scenarios.store.episodes import Episode, decode_episode
from wmladder.scenarios.store.layout import SHARD_EPISODES, SPLITS, checksums_file, episodes_file, truth_file
from wmladder.scenarios.store.manifest import MANIFEST, TRAINING, read_manifest, require_intact

HDF5_DAMAGE: Any = (OSError, RuntimeError, KeyError, TypeError, ValueError, isal_zlib.error)
CLIP_LIMITS = (1, 1_000_000)  # frames, for a clip's length and for its stride


def _open(path: Path) -> Any:
    """Open an HDF5 file for reading."""
    # HDF5 refuses a file that the process has open with other flags, unless the driver differs too.
    return h5py.File(path, "r", driver="stdio", locking=False)


_READERS: "weakref.WeakSet[Dataset]" = weakref.WeakSet()  # the datasets that hold their file open


def _close_all() -> None:
    """Close every dataset's file. A forked worker would share its parent's place in it, so each opens it afresh."""
    for dataset in list(_READERS):
        _READERS.discard(dataset)
        dataset._pixels.file.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all)


def _resolve_index(index: int, length: int) -> int:
    """An index counted from the start. It may be negative, and raises IndexError or TypeError as a sequence's does."""
    return range(length)[operator.index(index)]


class Dataset(Sequence[Episode]):
    """One split of a training set: a sequence of episodes. It can be handed to other processes.

    Attributes:
        manifest: The content of manifest.json.
        lengths: Each episode's number of frames.
    """

    def __init__(self, folder: Path, split: Split) -> None:
        self.manifest = read_manifest(folder, TRAINING)
        self._folder = folder.absolute()
        self._split = split
        self._path = self._folder / episodes_file(split)
        self._pixels: Any = None
        self._checked: set[str] = set()
        self._checksums: Checksums | None = None  # the first release wrote none
        if checksums_file(split) in self.manifest["files"]:
            self._checksums = read_checksums(self._checked_path(checksums_file(split)))
        try:
            with _open(self._path) as file:
                columns = [file[name][:] for name in COLUMNS]
                shape = file["pixels"].shape
        except HDF5_DAMAGE as error:
            raise damaged(self._path, error) from None
        if self._checksums is not None and not np.array_equal(column_crcs(columns), self._checksums.columns):
            raise damaged(self._path, "its actions or its episodes' lengths do not match their checksums")
        self.lengths, self._offsets, self._actions = columns
        self._require_as_listed(shape)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = _resolve_index(index, len(self))
        shard = index // SHARD_EPISODES
        with read_archive(self._checked_path(truth_file(self._split, shard))) as archive:
            truth = arrays_under(archive, f"{index}/")
            pixels, actions = self._read(index, start=0, length=int(self.lengths[index]), stride=1)
            return decode_episode(truth, pixels, actions)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pixels": None}

    def clips(self, length: int, stride: int = 1) -> "Clips":
        """Return a sequence of all clips that lie inside an episode.

        Each is a dict: `pixels` uint8 [length, H, W, 3], and `actions` float32 [length - 1, stride * A].

        Args:
            length: The number of frames in a clip.
            stride: A clip takes every s-th frame. The s actions between two of its frames are concatenated.
        """
        return Clips(self, length, stride)

    def torch_clips(self, length: int, stride: int = 1) -> Any:
        """Return the same clips as `clips`, as a `torch.utils.data.Dataset` of tensors.

        Args:
            length: The number of frames in a clip.
            stride: A clip takes every s-th frame. The s actions between two of its frames are concatenated.
        """
        need_extra("torch", "torch")
        from wmladder.scenarios.store.tensors import TorchClips

        return TorchClips(self.clips(length, stride))

    def proprio(self, index: int) -> Floats | None:
        """Return the agent's own state [T, P] in an episode, as a query gives it, or None for a set of release 0.1.0.

        Args:
            index: The episode's index.
        """
        index = _resolve_index(index, len(self))
        rows = slice(int(self._offsets[index]), int(self._offsets[index] + self.lengths[index]))
        try:
            with _open(self._path) as file:
                return np.asarray(file["proprio"][rows]) if "proprio" in file else None
        except HDF5_DAMAGE as error:
            raise damaged(self._path, error) from None

    def _checked_path(self, name: str) -> Path:
        """The path of one of the set's files, which is held to its checksum when it is first asked for."""
        if name not in self._checked:
            require_intact(self._folder, {name: self.manifest["files"][name]}, checksums=True)
            self._checked.add(name)
        return self._folder / name

    def _require_as_listed(self, shape: tuple[int, ...]) -> None:
        """Refuse pixels of another shape than the manifest gives, or another number of episodes."""
        entry = self.manifest["splits"][self._split]
        size = self.manifest["settings"]["size"]
        listed = (entry["frames"], *sides(size), 3)
        if shape != listed or len(self) != entry["episodes"]:
            raise damaged(
                self._folder / MANIFEST,
                f"it gives {entry['episodes']} episodes with pixels {listed}, and {episodes_file(self._split)} has "
                f"{len(self)} with {shape}",
            )

    def _read(self, episode: int, start: int, length: int, stride: int) -> tuple[Frames, Floats]:
        """Frames [length, H, W, 3] from an episode's frame `start` on, and the joined actions between them."""
        first = int(self._offsets[episode]) + start
        pixels = self._read_pixels(first, length, stride)
        actions = self._actions[first : first + (length - 1) * stride]
        joined = actions.reshape(length - 1, stride * actions.shape[1])
        return pixels, joined.copy()

    def _read_pixels(self, first: int, length: int, stride: int) -> Frames:
        """Frames [length, H, W, 3] from the file's frame `first` on."""
        size = self.manifest["settings"]["size"]
        pixels = np.empty((length, *sides(size), 3), np.uint8)
        try:
            if self not in _READERS:
                self._pixels = _open(self._path)["pixels"]
                _READERS.add(self)
            # Chunks are read raw: that is faster, and HDF5 would fill in for a lost one with black.
            read_chunk = self._pixels.id.read_direct_chunk
            for step, frame in enumerate(pixels.reshape(length, -1)):
                row = first + step * stride
                _, chunk = read_chunk((row, 0, 0, 0))
                if self._checksums is not None and crc(chunk) != self._checksums.frames[row]:
                    raise ValueError(f"frame {row} does not match its checksum")
                frame.data[:] = isal_zlib.decompress(chunk, bufsize=len(frame) + 1)
        except HDF5_DAMAGE as error:
            raise damaged(self._path, error) from None
        return pixels


class Clips:
    """A dataset's clips, indexed through one episode after another. `Dataset.clips` describes each."""

    def __init__(self, dataset: Dataset, length: int, stride: int) -> None:
        self._dataset = dataset
        self._length = limits.whole_number("length", length, CLIP_LIMITS)
        self._stride = limits.whole_number("stride", stride, CLIP_LIMITS)
        span = (length - 1) * stride  # frames from a clip's first to its last
        clips_per_episode = np.maximum(dataset.lengths.astype(np.int64) - span, 0)
        self._ends = np.cumsum(clips_per_episode)
        if len(self) == 0:
            raise InputError(
                f"No episode holds {length} frames {stride} apart: the longest has {dataset.lengths.max()}. "
                "Choose a smaller length or stride."
            )

    def __len__(self) -> int:
        return int(self._ends[-1])

    def __getitem__(self, index: int) -> dict[str, Array]:
        index = _resolve_index(index, len(self))
        episode = int(self._ends.searchsorted(index, side="right"))
        earlier = int(self._ends[episode - 1]) if episode else 0  # clips of the episodes before it
        start = index - earlier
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
    return Dataset(user_path(folder), split)
