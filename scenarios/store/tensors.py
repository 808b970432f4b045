"""A training set's clips as torch tensors. No other module of the store imports torch."""

from typing import Any, Protocol

import torch
from numpy.typing import NDArray


class ArrayClips(Protocol):
    """Clips by number, each a dict of arrays."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> dict[str, NDArray[Any]]: ...


class TorchClips(torch.utils.data.Dataset[dict[str, torch.Tensor]]):
    """A torch dataset whose items are those of `clips`, with each array as a tensor."""

    def __init__(self, clips: ArrayClips) -> None:
        self._clips = clips

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        return {name: torch.from_numpy(array) for name, array in self._clips[index].items()}
