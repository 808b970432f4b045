"""`wmladder.TorchModel`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from wmladder.envs.core.errors import InputError, need_extra
from wmladder.ladder.models.interface import ModelSpec, Query

OURS = "BTHWC"


class TorchModel:
    """Makes a model of a torch network that is called as `network(frames, actions)` and returns future frames.

    It runs in evaluation mode without gradients. Unless the spec says `stochastic: False`, each row is a
    call of its own, with torch seeded from the row's seed. Output is clamped to `value_range`.

    Args:
        network: A module, or any function of tensors.
        spec: As for any model. With `block`, longer horizons are chained.
        layout: The order of the frames' axes, in and out: batch, time, channel, height, width.
        value_range: What black and white are, in and out.
        one_step: The network takes one action [B, A] and returns one frame, without a time axis.
        past_actions: Put the context's actions before the future's, as [B, C - 1 + K, A].
        device: Default: a GPU if there is one.
    """

    def __init__(
        self,
        network: Any,
        spec: ModelSpec | Mapping[str, Any] | None = None,
        *,
        layout: str = "BTCHW",
        value_range: tuple[float, float] = (0, 1),
        one_step: bool = False,
        past_actions: bool = False,
        device: Any = None,
    ) -> None:
        need_extra("torch", "torch")
        import torch

        if sorted(layout) != sorted(OURS):
            raise InputError(f"layout must be the letters B, T, C, H and W in some order; got {layout!r}.")
        if len(value_range) != 2 or not value_range[0] < value_range[1]:
            raise InputError(f"value_range must be (black, white), such as (-1, 1); got {value_range!r}.")
        given = spec if isinstance(spec, ModelSpec) else ModelSpec.of_dict(spec)
        self.spec = replace(given, block=1) if one_step else given
        self._device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        self._network = network.to(self._device).eval() if isinstance(network, torch.nn.Module) else network
        weights = network.parameters() if isinstance(network, torch.nn.Module) else ()
        self._dtype = next((weight.dtype for weight in weights if weight.is_floating_point()), torch.float32)
        self._layout, self._range, self._one_step, self._past_actions = layout, value_range, one_step, past_actions

    def predict(self, query: Query) -> Any:
        import torch

        if not self.spec.stochastic:
            return self._run(query, slice(None))
        outputs = []
        with torch.random.fork_rng([self._device] if self._device.type == "cuda" else []):
            for row, seed in enumerate(query.seeds):
                torch.manual_seed(int(seed))
                outputs.append(self._run(query, slice(row, row + 1)))
        return torch.cat(outputs)

    def _run(self, query: Query, rows: slice) -> Any:
        import torch

        (black, white), layout = self._range, self._layout
        frames, past, actions = (
            torch.from_numpy(x[rows]).to(self._device) for x in (query.frames, query.past_actions, query.actions)
        )
        frames = (black + frames / 255 * (white - black)).to(self._dtype).permute([OURS.index(axis) for axis in layout])
        actions = (
            torch.cat([past, actions], dim=1) if self._past_actions else actions[:, 0] if self._one_step else actions
        )
        with torch.no_grad():
            output = self._network(
                frames.contiguous(), actions.to(self._dtype) if actions.is_floating_point() else actions
            )
        wanted = layout.replace("T", "") if self._one_step else layout
        if not isinstance(output, torch.Tensor) or output.ndim != len(wanted):
            came = list(output.shape) if isinstance(output, torch.Tensor) else type(output).__name__
            raise InputError(f"The network must return one tensor [{', '.join(wanted)}]; got {came}.")
        output = output.unsqueeze(layout.index("T")) if self._one_step else output
        return ((output.float() - black) / (white - black)).clamp(0, 1).permute([layout.index(axis) for axis in OURS])
