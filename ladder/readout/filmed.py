"""A case as pictures: filmed, resized for a model, and read, each when first needed."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames
from wmladder.envs.core.kinds import kind_of, shared_renderer
from wmladder.envs.core.renderer import Footage, Renderer, Sight
from wmladder.envs.core.resize import resize
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.sizes import FrameSize, sides, within
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import PIXELS, PROBE
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.readout.base import Context, Readout
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.store.shelf import FOOTAGE, FRAMES, Packing, Shelf

T = TypeVar("T")

EXACT_STEPS = 4  # of a future that a stand-in draws


@dataclass
class FilmedCase:
    """A case at a model's pace and size. Methods take a branch's name, and futures are those of the first run."""

    case: Case
    size: FrameSize  # at which the suite is filmed
    model_size: tuple[int, int]  # at which the model sees and draws
    readout: Readout[Any]
    stored: Mapping[str, Footage] = field(default_factory=dict)  # past and future, from a frozen suite
    compares_frames: bool = False  # whether its rung sets a model's pixels against the true ones
    shelf: Shelf | None = None  # this case's part of what the runs of a sweep share
    _memory: dict[Hashable, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Leave out what is remembered: filming again is cheaper than sending frames between processes."""
        return FilmedCase, tuple(getattr(self, each.name) for each in fields(self) if each.name != "_memory")

    @property
    def read_size(self) -> tuple[int, int]:
        """The size at which frames are read: the model's, but no finer than the suite's."""
        return within(self.model_size, self.size)

    @property
    def sizes(self) -> tuple[tuple[int, int], ...]:
        """The sizes through which a perfect frame goes: as it is drawn, given to the model, and read."""
        return (sides(self.size), self.model_size, self.read_size)

    @property
    def pixel(self) -> float:
        """Metres across one pixel that is read, at the bodies' usual distance."""
        return self.case.first.scene.camera.width / min(self.read_size)

    @property
    def thresholds(self) -> Thresholds:
        return THRESHOLDS.scaled(self.case.first.scene.scale)

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do a piece of work on this case once, however many models or baselines need it."""
        if key not in self._memory:
            self._memory[key] = work()
        return cast(T, self._memory[key])

    def forget(self) -> None:
        """Free the frames and all else that is remembered."""
        self._memory.clear()

    def renderer(self, scene: Scene) -> Renderer:
        """That of the frames which a model gets."""
        return shared_renderer(scene, sides(self.size))

    def across_frame(self, points: Floats) -> Floats:
        """Points [..., 2] that are shares of the camera's square view, as shares of the frames."""
        share = self.renderer(self.case.first.scene).view_share
        return points if share == 1 else np.asarray(0.5 + (points - 0.5) * (share, 1))

    def camera(self, name: str) -> Floats:
        """The [3, 4] projection to the pixels of a model's last frame of the past."""
        left, right = self.across_frame(np.array([[0.0, 0.0], [1.0, 0.0]]))[:, 0]
        height, width = self.model_size
        lens = np.array([[(right - left) * width, 0, left * width], [0, height, 0], [0, 0, 1]])
        return np.asarray(lens @ self.case.branches[name].past.cameras[-1])

    def as_seen(self, positions: Floats) -> Floats:
        return self.readout.as_seen(self.case.first.scene, positions)

    def latest_frames(self, name: str, count: int) -> Frames:
        """The last frames of the past, as a model gets them."""
        branch = self.case.branches[name]
        if self._has_stand_in(name):
            draw = partial(self.renderer(branch.scene).frames, branch.past[-count:])
            return self._drawn_once(("latest", name, count), draw, FRAMES)
        return self.past(name).frames[-count:]

    def exact_steps(self, name: str) -> Array:
        """The steps of the future whose frames are never a stand-in's, and on which pixels are compared."""
        horizon = self.case.branches[name].horizon
        if not self._has_stand_in(name):
            return np.arange(horizon)
        return np.unique(np.arange(1, EXACT_STEPS + 1) * horizon // EXACT_STEPS - 1)[-horizon:]

    def _has_stand_in(self, name: str) -> bool:
        if name in self.stored:
            return False
        renderer = self.renderer(self.case.branches[name].scene)
        return renderer.stand_in is not renderer

    def past(self, name: str) -> Footage:
        """Like `future`, it may be drawn by a stand-in, and so is not for a model."""
        branch = self.case.branches[name]
        if name in self.stored:
            return self.stored[name][: branch.context]
        return self._drawn_once(("past", name), lambda: self.renderer(branch.scene).stand_in.film(branch.past), FOOTAGE)

    def future(self, name: str) -> Footage:
        branch = self.case.branches[name]
        if name in self.stored:
            return self.stored[name][branch.context :]
        return self._drawn_once(("future", name), partial(self._film_future, name), FOOTAGE)

    def _drawn_once(self, key: tuple[object, ...], draw: Callable[[], T], packing: Packing[T]) -> T:
        """A sweep keeps what is slow to draw. Other frames are drawn again sooner than they are unpacked."""
        if self.shelf is None or not kind_of(self.case.first.scene).slow_to_draw:
            return self.remember(key, draw)
        return self.remember(key, partial(self.shelf.keep, key, draw, packing))

    def _film_future(self, name: str) -> Footage:
        branch = self.case.branches[name]
        renderer = self.renderer(branch.scene)
        footage = renderer.stand_in.film(branch.runs[0])
        if self.compares_frames and self._has_stand_in(name):
            steps = self.exact_steps(name)
            footage.frames[steps] = renderer.frames(branch.runs[0, steps])
        return footage

    def past_sight(self, name: str) -> Sight:
        """What the past shows, without drawing it where that is slow."""
        branch = self.case.branches[name]
        if self._must_draw_slowly(name):
            return self.remember(("past sight", name), lambda: self.renderer(branch.scene).sight(branch.past))
        return self.past(name).sight

    def sight(self, name: str) -> Sight:
        """What the past and the future show, [C + K, O], without drawing them where that is slow."""
        branch = self.case.branches[name]
        if self._must_draw_slowly(name):
            return self.remember(("sight", name), lambda: self.renderer(branch.scene).sight(branch.clip))
        past = self.past(name)
        future = self.future(name)
        return Sight(np.concatenate([past.visible, future.visible]), np.concatenate([past.hidden, future.hidden]))

    def _must_draw_slowly(self, name: str) -> bool:
        return name not in self.stored and kind_of(self.case.branches[name].scene).slow_to_draw

    def scored(self, name: str, track: str) -> Bools:
        """Which bodies count in which frames, [K, O]: all for stated positions, and else those that show."""
        if track in (PIXELS, PROBE):
            return self.future(name).visible >= THRESHOLDS.min_visible
        branch = self.case.branches[name]
        return np.ones((branch.horizon, len(branch.scene.bodies)), bool)

    def through_model(self, frames: Frames) -> Frames:
        """Resize the suite's frames just as a perfect model's output would be."""
        return resize(resize(frames, self.model_size), self.read_size)

    def draw(self, scene: Scene, paths: Trajectory) -> Frames:
        """Draw samples [S, K] at the suite's size, as [S, K, H, W, 3]."""
        shape = (*paths.shape, *sides(self.size), 3)
        first = paths[0]
        if all(paths[sample].same_as(first) for sample in range(1, len(paths))):
            return np.broadcast_to(self.renderer(scene).frames(first), shape)
        count = math.prod(paths.shape)
        joined = paths.map(lambda array: array.reshape(count, *array.shape[2:]))
        return self.renderer(scene).frames(joined).reshape(shape)

    def read(self, name: str, frames: Frames, clip_length: int = 0) -> Reading:
        """Read frames [T, H, W, 3] that follow a branch's past: one clip, or several of `clip_length` frames."""
        return self._read(name, frames, self.case.branches[name].past, clip_length)

    def _read(self, name: str, frames: Frames, past: Trajectory, clip_length: int = 0) -> Reading:
        context = Context(past, self.sizes, clip_length)
        return self.readout.read(self.case.branches[name].scene, resize(frames, self.read_size), context)

    def history(self, name: str, track: str) -> Reading:
        """The past [C] as a model on this track could know it: read from pixels, or exact except while covered."""
        past = self.case.branches[name].past
        if track == PIXELS:
            key = ("history", name, self.model_size)
            return self.remember(key, lambda: self._read(name, self.through_model(self.past(name).frames), past[:1]))
        return replace(self.where_seen(name, past.positions), orientations=past.orientations)

    def where_seen(self, name: str, positions: Floats) -> Reading:
        """The reading of the past's positions [C, O, 3], with a body missing wherever none of it shows."""
        visible = self.past_sight(name).visible
        seen = np.where(visible[..., None] > 0, positions, np.nan)
        return replace(Reading.of_positions(seen), visible=visible)
