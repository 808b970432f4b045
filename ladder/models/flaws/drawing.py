"""Ways to spoil a clip's drawing and leave its motion exact, as real networks do."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.core.resize import resize
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory

USUAL_SIDE = 128  # px; a blur is stated for frames of this size, and scaled to others
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # of red, green and blue


@dataclass(frozen=True)
class Clip:
    """One sample's frames, and what they were drawn from."""

    frames: Frames  # [K, H, W, 3]
    scene: Scene
    path: Trajectory  # [K]

    @property
    def size(self) -> tuple[int, int]:
        return (self.frames.shape[1], self.frames.shape[2])

    @property
    def background(self) -> Frames:
        """The frames without their bodies."""
        nobody = np.ones(self.path.positions.shape[:-1], bool)
        return shared_renderer(self.scene, self.size).frames(self.path.without(nobody))


# From a clip, a strength where 0 leaves it as it is, and luck, to frames or to a clip of another scene.
Spoil = Callable[[Clip, float, np.random.Generator], Clip | Floats | Frames]
SCENE, BODIES, COLORS, OPTICS, SENSOR = range(5)  # the stages at which several spoilings apply


@dataclass(frozen=True)
class Spoiling:
    spoil: Spoil
    stage: int
    made_for: tuple[str, ...] = ()  # the only kinds of world in which it has a meaning, unless it has in all

    @property
    def name(self) -> str:
        return self.spoil.__name__.replace("_", "-")

    @property
    def summary(self) -> str:
        return self.spoil.__doc__ or ""

    @property
    def each_sample(self) -> bool:
        """Whether it differs between the samples of one case."""
        return self.stage == SENSOR

    def __call__(self, clip: Clip, strength: float, seed: int) -> Clip:
        spoiled = self.spoil(clip, strength, np.random.default_rng(seed))
        if isinstance(spoiled, Clip):
            return spoiled
        if spoiled.dtype != np.uint8:
            spoiled = np.clip(spoiled + 0.5, 0, 255).astype(np.uint8)
        return replace(clip, frames=np.asarray(spoiled, np.uint8))


SPOILINGS: dict[str, Spoiling] = {}


def spoiling(stage: int, *, made_for: tuple[str, ...] = ()) -> Callable[[Spoil], Spoil]:
    """Register a function under its name. Its docstring says what it does at a strength of 1."""

    def register(spoil: Spoil) -> Spoil:
        entry = Spoiling(spoil, stage, made_for)
        SPOILINGS[entry.name] = entry
        return spoil

    return register


@spoiling(BODIES)
def fade(clip: Clip, strength: float, rng: np.random.Generator) -> Floats:
    """Bodies at 30% opacity."""
    frames = clip.frames.astype(np.float32)
    return np.asarray(frames + np.float32(min(0.7 * strength, 1)) * (clip.background - frames))


def _saturated(clip: Clip, factor: float) -> Floats:
    frames = clip.frames.astype(np.float32)
    grey = (frames @ LUMA)[..., None]
    return np.asarray(grey + np.float32(factor) * (frames - grey))


@spoiling(COLORS)
def pale(clip: Clip, strength: float, rng: np.random.Generator) -> Floats:
    """Saturation halved."""
    return _saturated(clip, max(1 - strength / 2, 0))


@spoiling(COLORS)
def vivid(clip: Clip, strength: float, rng: np.random.Generator) -> Floats:
    """Saturation doubled."""
    return _saturated(clip, 1 + strength)


@spoiling(COLORS)
def hue_drift(clip: Clip, strength: float, rng: np.random.Generator) -> Floats:
    """Hue drifting to 30 degrees over the clip."""
    last = np.radians(30) * strength * rng.choice([-1, 1])
    angles = np.linspace(0, last, len(clip.frames) + 1)[1:, None, None]
    about_grey = np.cross(np.eye(3), np.ones(3)) / np.sqrt(3)
    turns = np.cos(angles) * np.eye(3) + np.sin(angles) * about_grey + (1 - np.cos(angles)) / 3
    return np.asarray(clip.frames @ turns.astype(np.float32)[:, None])


@spoiling(COLORS)
def cast(clip: Clip, strength: float, rng: np.random.Generator) -> Floats:
    """A colour cast: one channel 10% up, and another 10% down."""
    gains = 1 + 0.1 * strength * rng.permutation([1, 0, -1])
    return np.asarray(clip.frames * gains.astype(np.float32))


def _moved(clip: Clip, zoom: float, across: float, down: float) -> Frames:
    """Frames enlarged about their middle and moved by shares of their sides. What comes into view is the edge."""
    height, width = clip.size
    margin = max(height, width) // 2
    padded = np.pad(clip.frames, ((0, 0), (margin, margin), (margin, margin), (0, 0)), mode="edge")
    left = margin + width * (0.5 - across - 0.5 / zoom)
    top = margin + height * (0.5 - down - 0.5 / zoom)
    box = (left, top, left + width / zoom, top + height / zoom)
    images = [Image.fromarray(frame).resize((width, height), Image.Resampling.BILINEAR, box) for frame in padded]
    return np.stack([np.asarray(image) for image in images])


@spoiling(OPTICS)
def pan(clip: Clip, strength: float, rng: np.random.Generator) -> Frames:
    """The picture moved by 3% of its width."""
    heading = rng.uniform(0, 2 * np.pi)
    return _moved(clip, 1.0, 0.03 * strength * np.cos(heading), 0.03 * strength * np.sin(heading))


@spoiling(OPTICS)
def zoom(clip: Clip, strength: float, rng: np.random.Generator) -> Frames:
    """The picture enlarged or shrunk by 3%."""
    return _moved(clip, 1 + 0.03 * strength * rng.choice([-1, 1]), 0.0, 0.0)


@spoiling(OPTICS)
def blur(clip: Clip, strength: float, rng: np.random.Generator) -> Floats:
    """A Gaussian blur of 4 px in 128."""
    height, width = clip.size
    share = 4 * strength / USUAL_SIDE
    return np.asarray(gaussian_filter(clip.frames, (0, share * height, share * width, 0), output=np.float32))


@spoiling(OPTICS)
def shrink(clip: Clip, strength: float, rng: np.random.Generator) -> Frames:
    """Shrunk to 16 px, as 128 px are by 8 times, and enlarged again."""
    side = round(USUAL_SIDE / max(8 * strength, 1))
    small = (min(side, clip.size[0]), min(side, clip.size[1]))
    return resize(resize(clip.frames, small), clip.size)


@spoiling(SENSOR)
def noise(clip: Clip, strength: float, rng: np.random.Generator) -> Floats:
    """Gaussian noise of 12 levels."""
    return np.asarray(clip.frames + np.float32(12 * strength) * rng.standard_normal(clip.frames.shape, np.float32))
