"""`wmladder.TorchModel`, which wraps a torch network as a model."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.errors import InputError, need_extra
from wmladder.ladder.models.declared_range import CLAMPED_WARNING, is_mostly_clamped, require_declared_range
from wmladder.ladder.models.identity import to_numpy
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.models.torch_modes import modes_handed_back, modules_in

QUERY_LAYOUT = "BTHWC"  # the axes of frames in a query and in a prediction


class TorchModel:
    """Wraps a torch network as a model. The network is called as `network(frames, actions)`, and returns frames.

    Each call runs in evaluation mode without gradients, and every module gets its earlier mode back. Unless the
    spec says `stochastic: False`, the network is called with one row at a time, and torch is seeded from that row's
    seed. Output is clamped to `value_range`, and refused if it is clearly in another range.

    Args:
        network: A module, or any function of tensors. By default it takes C context frames and K actions
            [B, K, A], and returns K frames.
        spec: A `ModelSpec`, or a dict with its keys, such as `{"size": 64, "context": 2}`.
        layout: The order of the frames' axes, for input and output: B for batch, T for time, C for channel, H for
            height and W for width.
        value_range: The pixel values of black and of white, for input and output.
        one_step: Set this if the network predicts only the next frame. It then takes one action [B, A] and returns
            one frame without a time axis. Its predictions are fed back to it to make a rollout.
        past_actions: Set this if the network also needs the actions between the context's frames. It then gets
            [B, C - 1 + K, A], with the past actions first. With `one_step`, K is 1.
        device: The device to move the network to. Default: the GPU that it is on, or else a GPU if there is one.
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

        if sorted(layout) != sorted(QUERY_LAYOUT):
            raise InputError(f"layout must be the letters B, T, C, H and W in some order; got {layout!r}.")
        if len(value_range) != 2 or not value_range[0] < value_range[1]:
            raise InputError(f"value_range must be (black, white), such as (-1, 1); got {value_range!r}.")
        if not isinstance(spec, ModelSpec):
            spec = ModelSpec.of_dict(spec)
        if one_step:
            spec = replace(spec, block=1)
        if not device:
            device = _usual_device(network)

        self.spec = spec
        self._device = torch.device(device)
        self._dtype = torch.float32
        self._network = network.to(self._device) if isinstance(network, torch.nn.Module) else network
        self._outermost = _outermost_modules(network)
        self._has_warned = False
        self._layout = layout
        self._value_range = value_range
        self._one_step = one_step
        self._past_actions = past_actions

    def predict(self, query: Query) -> Any:
        """Run the network, and return the future frames as a float tensor [B, K, H, W, 3] in [0, 1].

        Args:
            query: The context frames, the actions and the seeds.
        """
        weight = _first_weight(self._network)
        if weight is not None:  # the caller may have moved or cast the network since the last call
            self._device = weight.device
            self._dtype = weight.dtype
        with _evaluation_mode(self._outermost):
            frames = self._predict_batch(query)
        self._check_range(frames[0, 0], query.frames[0, -1])
        return frames.clamp(0, 1)

    def _check_range(self, first: Any, last_seen: Frames) -> None:
        """Compare the first predicted frame [H, W, 3], before it is clamped, with the last of the context."""
        scaled = to_numpy(first)
        if scaled.shape != last_seen.shape:
            return  # the output's shape is refused later
        require_declared_range(scaled, last_seen, self._value_range)
        if not self._has_warned and is_mostly_clamped(scaled):
            self._has_warned = True
            print(CLAMPED_WARNING.format(self._value_range), file=sys.stderr)

    def _predict_batch(self, query: Query) -> Any:
        import torch

        if not self.spec.stochastic:
            return self._predict_rows(query, slice(None))
        # `manual_seed` seeds every GPU, wherever the network is, so each one's state must be put back.
        gpus = range(torch.cuda.device_count()) if torch.cuda.is_available() else []
        outputs = []
        with torch.random.fork_rng(gpus):
            for row, seed in enumerate(query.seeds):
                torch.manual_seed(int(seed))
                outputs.append(self._predict_rows(query, slice(row, row + 1)))
        return torch.cat(outputs)

    def _predict_rows(self, query: Query, rows: slice) -> Any:
        import torch

        frames = self._input_frames(query, rows)
        actions = self._input_actions(query, rows)
        with torch.no_grad(), _repeatable_convolutions():
            output = self._network(frames, actions)
        return self._output_frames(output)

    def _input_frames(self, query: Query, rows: slice) -> Any:
        """Convert uint8 frames [B, C, H, W, 3] to the network's range, type and layout."""
        import torch

        black, white = self._value_range
        frames = torch.from_numpy(query.frames[rows]).to(self._device)
        frames = black + frames / 255 * (white - black)
        frames = frames.to(self._dtype)
        axes = [QUERY_LAYOUT.index(axis) for axis in self._layout]
        return frames.permute(axes).contiguous()

    def _input_actions(self, query: Query, rows: slice) -> Any:
        """Return the actions that the network takes: [B, K, A], [B, C - 1 + K, A] or, for one step, [B, A]."""
        import torch

        actions = torch.from_numpy(query.actions[rows]).to(self._device)
        if self._past_actions:
            past_actions = torch.from_numpy(query.past_actions[rows]).to(self._device)
            actions = torch.cat([past_actions, actions], dim=1)
        elif self._one_step:
            actions = actions[:, 0]
        if actions.is_floating_point():  # indices into an action set stay integers
            actions = actions.to(self._dtype)
        return actions

    def _output_frames(self, output: Any) -> Any:
        """Check the network's output, and convert it to floats [B, K, H, W, 3] on a scale of 0 to 1."""
        import torch

        expected_axes = self._layout.replace("T", "") if self._one_step else self._layout
        if not isinstance(output, torch.Tensor) or output.ndim != len(expected_axes):
            found = list(output.shape) if isinstance(output, torch.Tensor) else type(output).__name__
            raise InputError(f"The network must return one tensor [{', '.join(expected_axes)}]; got {found}.")
        if self._one_step:
            output = output.unsqueeze(self._layout.index("T"))
        black, white = self._value_range
        frames = (output.float() - black) / (white - black)
        axes = [self._layout.index(axis) for axis in QUERY_LAYOUT]
        return frames.permute(axes)


def _first_weight(network: Any) -> Any:
    """A module's first floating-point parameter. None for a function, or a module without any."""
    import torch

    weights = network.parameters() if isinstance(network, torch.nn.Module) else ()
    return next((weight for weight in weights if weight.is_floating_point()), None)


def _usual_device(network: Any) -> Any:
    import torch

    weight = _first_weight(network)
    if weight is not None and weight.device.type != "cpu":
        return weight.device
    return "cuda" if torch.cuda.is_available() else "cpu"


def _outermost_modules(network: Any) -> list[Any]:
    """The network itself, or the modules that a function uses and that are no part of another."""
    modules = modules_in(network)
    children = {id(child) for module in modules for child in module.children()}
    return [module for module in modules if id(module) not in children]


@contextmanager
def _evaluation_mode(networks: Sequence[Any]) -> Iterator[None]:
    with modes_handed_back([module for network in networks for module in network.modules()]):
        for network in networks:
            network.eval()
        yield


@contextmanager
def _repeatable_convolutions() -> Iterator[None]:
    """On a GPU some convolutions otherwise sum in any order, so that one query gives two different outputs."""
    from torch.backends import cudnn

    before = cudnn.deterministic
    cudnn.deterministic = True
    try:
        yield
    finally:
        cudnn.deterministic = before
