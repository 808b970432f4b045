"""The truth about a case as pictures: filmed, resized for a model, and read, each when first needed."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats, Frames
from wmladder.envs.core.kinds import renderer_of
from wmladder.envs.render import Footage
from wmladder.envs.tabletop.scene import Scene
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.exchange import PIXELS, PROBE
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.readout import read
from wmladder.scenarios.core.case import Case

T = TypeVar("T")


@dataclass
class Reference:
    """Methods take a branch's name. Futures are those of the first run."""

    case: Case
    size: int  # px a side at which the suite is filmed
    model_size: tuple[int, int]  # at which the model sees and draws
    stored: Mapping[str, Footage] = field(default_factory=dict)  # past and future, from a frozen suite
    digest: str = ""  # of the truth, before it was adapted to the model's stride
    perceptual: bool = False  # whether frames also get the perceptual score
    probe_past: Mapping[str, Floats] = field(default_factory=dict)  # each context as a probe read it
    _memory: dict[Hashable, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Filming again is cheaper than sending frames between processes."""
        return Reference, (self.case, self.size, self.model_size, self.stored, self.digest, self.perceptual)

    @property
    def read_size(self) -> tuple[int, int]:
        """The size at which frames are read: the model's, but no finer than the suite's."""
        return (min(self.size, self.model_size[0]), min(self.size, self.model_size[1]))

    @property
    def pixel(self) -> float:
        """Metres across one pixel that is read, at the bodies' usual distance."""
        return self.case.first.scene.look.camera.width / min(self.read_size)

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do a piece of work on this case once, however many models or baselines need it."""
        if key not in self._memory:
            self._memory[key] = work()
        return cast(T, self._memory[key])

    def past(self, branch: str) -> Footage:
        return self._film(branch, future=False)

    def future(self, branch: str) -> Footage:
        return self._film(branch, future=True)

    def visible_past(self, branch: str) -> Floats:
        """`past(branch).visible`, without drawing where that is slow."""
        truth = self.case.branches[branch]
        return (
            truth.scene.sight(truth.past.poses[0])[0]
            if isinstance(truth.scene, OutsideScene)
            else self.past(branch).visible
        )

    def through_model(self, frames: Frames) -> Frames:
        """Resize the suite's frames just as a perfect model's output would be."""
        return resize(resize(frames, self.model_size), self.read_size)

    def draw(self, scene: Scene, poses: Floats) -> Frames:
        """Draw [S, K, O, 3] at the suite's size."""
        renderer = renderer_of(scene, self.size)
        if all(np.array_equal(sample, poses[0], equal_nan=True) for sample in poses[1:]):
            return np.broadcast_to(renderer.frames(poses[0]), (*poses.shape[:2], self.size, self.size, 3))
        return renderer.frames(poses.reshape(-1, *poses.shape[2:])).reshape(*poses.shape[:2], self.size, self.size, 3)

    def scored(self, branch: str, track: str) -> Bools:
        """[K, O]. Pixels answer only for what the truth shows; positions answer for everything."""
        if track == PIXELS:
            return self.future(branch).visible >= THRESHOLDS.min_visible
        return np.ones(self.case.branches[branch].positions.shape[1:3], bool)

    def history(self, branch: str, track: str) -> Reading:
        """The past [C] as an observer could know it: read from pixels, or exact except while covered."""
        truth = self.case.branches[branch]
        if track == PROBE:
            read_back = self.probe_past[branch]
            before = np.full((truth.context - len(read_back), *read_back.shape[1:]), np.nan)
            visible = self.visible_past(branch)
            positions = np.where(visible[..., None] > 0, np.concatenate([before, read_back]), np.nan)
            return replace(Reading.of_positions(positions), visible=visible)
        if track != PIXELS:
            visible = self.visible_past(branch)
            poses = np.where(visible[..., None] > 0, truth.past.poses[0], np.nan)
            return replace(Reading.of_positions(truth.scene.positions(poses)), yaw=poses[..., 2], visible=visible)
        return self.remember(("read", branch), lambda: read(truth.scene, self.through_model(self.past(branch).frames)))

    def _film(self, branch: str, *, future: bool) -> Footage:
        truth = self.case.branches[branch]
        span = slice(truth.context, None) if future else slice(truth.context)
        if branch in self.stored:
            return self.stored[branch][span]
        return self.remember(
            ("film", branch, future), lambda: renderer_of(truth.scene, self.size).film(truth.poses[span])
        )
