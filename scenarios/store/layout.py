"""Where a training set's files lie."""

from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.store.manifest import UNFINISHED

SPLITS: tuple[Split, ...] = ("train", "validation")
SHARD_EPISODES = 32  # part of the format: it says which file holds an episode's truth
CARD = "README.md"


def _within(split: Split, name: str) -> str:
    return name if split == "train" else f"{split}/{name}"


def episodes_file(split: Split) -> str:
    return _within(split, "episodes.h5")


def truth_file(split: Split, shard: int) -> str:
    return _within(split, f"truth/{shard:06d}.npz")


def staged_file(split: Split, shard: int) -> str:
    return f"{UNFINISHED}/{split}-{shard:06d}.npz"
