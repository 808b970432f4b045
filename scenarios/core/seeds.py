"""Seeds that follow from stable ids alone, never from order, worker or `hash()`."""

import hashlib
from typing import Literal

import numpy as np

Split = Literal["train", "validation", "test"]


def derive(*ids: object) -> int:
    """A 63-bit seed that depends on the text of every id, and cannot be traced back to them."""
    digest = hashlib.sha256("\x1f".join(map(str, ids)).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


class Draw(np.random.Generator):
    """The random generator that a scenario gets. It also says which scene is being drawn."""

    def __init__(self, seed: int, split: Split = "test", index: int = 0) -> None:
        super().__init__(np.random.PCG64(seed))
        self.split = split
        self.index = index

    def sign(self) -> int:
        """+1 or -1."""
        return 1 if self.random() < 0.5 else -1

    def angle(self) -> float:
        return self.uniform(-np.pi, np.pi)
