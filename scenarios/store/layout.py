"""The paths of a training set's files, relative to its folder."""

from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.store.manifest import UNFINISHED

SPLITS: tuple[Split, ...] = ("train", "validation")
SHARD_EPISODES = 32  # episodes a shard; part of the format, since it decides which file holds an episode
CARD = "README.md"


def _in_split(split: Split, name: str) -> str:
    """Return a file's path: at the top for the training split, and in a subfolder for any other."""
    if split == "train":
        return name
    return f"{split}/{name}"


def episodes_file(split: Split) -> str:
    """Return the path of the HDF5 file that holds all of a split's episodes."""
    return _in_split(split, "episodes.h5")


def truth_file(split: Split, shard: int) -> str:
    """Return the path of a shard's ground truth."""
    return _in_split(split, f"truth/{shard:06d}.npz")


def staged_file(split: Split, shard: int) -> str:
    """Return the path at which a shard waits until it is merged into the episodes file."""
    return f"{UNFINISHED}/{split}-{shard:06d}.npz"
