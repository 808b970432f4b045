"""A small kind of world that is unlike the tabletop: a drone tows a lantern through the air on a spring.

It has three axes and three actions, hovering is not the zero action, the driven body comes second, and there are 25
frames a second. Importing this module registers its kind, its readout and its family.
"""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.actions import ActionSpace
from wmladder.envs.core.camera import Camera
from wmladder.envs.core.codec import Codec, pick, unpick
from wmladder.envs.core.kinds import WorldKind, register_kind
from wmladder.envs.core.renderer import Footage, Renderer
from wmladder.envs.core.scene import PointBody, Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import World
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.readout.base import Readout, register_readout
from wmladder.scenarios.core.family import Family, register_family
from wmladder.scenarios.core.seeds import Draw, derive
from wmladder.scenarios.core.simulate import play

LANTERN, DRONE = range(2)
BODIES = (
    PointBody("lantern", "ball", 0.03, (1.0, 0.0, 0.0)),
    PointBody("drone", "ball", 0.03, (0.0, 1.0, 0.0), driven=True),
)
ACTIONS = ActionSpace(low=(-1.0, -1.0, 0.0), high=(1.0, 1.0, 1.0), rest=(0.0, 0.0, 0.5))
CAMERA = Camera(elevation=0.2, distance=3.0, fov=0.6, target=(0.0, 0.0, 0.0))
THRUST = np.array([3.0, 3.0, 6.0])  # m/s² for a unit of action
HANG = np.array([0.0, 0.0, -0.15])  # m from the drone to where the spring is slack
STIFFNESS = 20.0  # 1/s²
TETHER = 5.0  # 1/s², which keeps the drone in view
DRAG = 3.0  # 1/s
BLUR = 0.025  # of the image's side; the standard deviation of a body's glow
NEAR, FAR = 1.5, 4.5  # m along the camera's axis, where a glow is at its brightest and gone


@dataclass(frozen=True)
class SkyScene(Scene):
    kind = "sky"
    context = 8
    horizon = 28

    bodies: tuple[PointBody, ...] = BODIES
    start: tuple[float, ...] = (0.0, 0.0, 0.0)  # of the drone
    stiffness: float = STIFFNESS  # once the context has ended
    gust: float = 0.0  # m/s²; the spread of a steady wind on the lantern, which rises when the context ends
    dark: tuple[int, ...] = (0, 0)  # the span of frames in which the lantern is out

    dt = 0.04
    action_space = ACTIONS
    camera = CAMERA

    @property
    def random(self):
        return self.gust > 0


class SkyWorld(World):
    def __init__(self, scene, seeds):
        super().__init__(seeds)
        self.scene = scene
        start = np.array([scene.start + HANG, scene.start])
        self.load_state(np.concatenate([start, np.zeros_like(start)]).ravel())

    def now(self):
        frames = np.full((len(self.seeds), 1, 1), float(self.frame))
        return Trajectory.of(CAMERA, self.positions[:, None], self.velocities[:, None], state=frames)

    def run(self, actions):
        plan = ACTIONS.checked(actions, len(self.seeds), frames=True)
        winds = self.scene.gust * np.array([np.random.default_rng(seed).normal(size=3) for seed in self.seeds])
        frames = []
        for step in range(plan.shape[-2]):
            self._step(plan[..., step, :], winds)
            frames.append(self.now())
        return Trajectory.concatenate(frames, axis=1)

    def _step(self, action, winds):
        drone = self.positions[:, DRONE]
        stretch = drone + HANG - self.positions[:, LANTERN]
        pull = -DRAG * self.velocities
        pull[:, DRONE] += THRUST * (action - ACTIONS.rest) - TETHER * drone
        if self.frame < self.scene.context - 1:
            pull[:, LANTERN] += STIFFNESS * stretch
        else:
            pull[:, LANTERN] += self.scene.stiffness * stretch + winds
        self.velocities = self.velocities + self.scene.dt * pull
        self.positions = self.positions + self.scene.dt * self.velocities
        self.frame += 1

    def save_state(self, run):
        return np.concatenate([self.positions[run], self.velocities[run]]).ravel()

    def load_state(self, state):
        positions, velocities = np.reshape(state, (2, 1, len(BODIES), 3))
        self.positions = positions.repeat(len(self.seeds), axis=0)
        self.velocities = velocities.repeat(len(self.seeds), axis=0)


def pixel_centres(count):
    return (np.arange(count) + 0.5) / count


def glow(centres, points):
    """A bell curve over pixel centres [N] around each of points [T], as [T, N]."""
    return np.exp(-0.5 * ((centres - points[:, None]) / BLUR) ** 2)


class SkyRenderer(Renderer):
    """Each body glows in a colour channel of its own, brighter when nearer. Blue shows the spring and the wind."""

    def __init__(self, scene, size):
        self.scene = scene
        self.rows, self.columns = map(pixel_centres, size)

    def film(self, clip):
        hidden = np.isnan(clip.positions).any(axis=-1)
        frame = clip.state[:, 0]
        hidden[:, LANTERN] |= (self.scene.dark[0] <= frame) & (frame < self.scene.dark[1])
        positions = np.nan_to_num(clip.positions)
        points = clip.project(positions)
        depths = (positions - CAMERA.origin()) @ CAMERA.axes()[2]
        brightness = np.where(hidden, 0.0, (FAR - depths) / (FAR - NEAR))

        image = np.zeros((len(clip), len(self.rows), len(self.columns), 3), np.float32)
        image[..., 2] = self.scene.stiffness / 100 + self.scene.gust / 10
        for index, body in enumerate(self.scene.bodies):
            down = glow(self.rows, points[:, index, 1]) * brightness[:, index, None]
            across = glow(self.columns, points[:, index, 0])
            image[..., np.argmax(body.color)] += down[:, :, None] * across[:, None, :]
        frames = np.rint(255 * image.clip(0, 1)).astype(np.uint8)
        return Footage(frames, visible=np.where(hidden, 0.0, 1.0), hidden=hidden)


class SkyCodec(Codec):
    scene_keys = ("start", "stiffness", "gust", "dark")
    body_keys = ("name", "shape", "radius", "color", "driven")

    def encode_scene(self, scene):
        bodies = [pick(body, self.body_keys) for body in scene.bodies]
        return {"kind": scene.kind, "bodies": bodies, **pick(scene, self.scene_keys)}

    def decode_scene(self, record):
        bodies = tuple(PointBody(**unpick(body, self.body_keys)) for body in record["bodies"])
        return SkyScene(bodies, **unpick(record, self.scene_keys))


class SkyKind(WorldKind):
    name = SkyScene.kind
    codec = SkyCodec()

    def open_world(self, scene, seeds):
        return SkyWorld(scene, seeds)

    def open_renderer(self, scene, size, backend=""):
        return SkyRenderer(scene, size)

    def caption(self, scene):
        return "A green drone tows a red lantern."


class GlowReadout(Readout):
    """A glow's centre gives a ray, and its brightness gives the depth along it."""

    name = "glow"
    version = 1
    kind = SkyScene.kind

    def find_bodies(self, scene, frames, context):
        light = (frames[..., : len(BODIES)] / 255) ** 2  # squared, so that rounding in the faint rim hardly counts
        by_row = light.mean(axis=2)
        by_column = light.mean(axis=1)
        total = by_row.mean(axis=1)
        total[total == 0] = np.nan
        rows = (by_row * pixel_centres(frames.shape[1])[:, None]).mean(axis=1) / total
        columns = (by_column * pixel_centres(frames.shape[2])[:, None]).mean(axis=1) / total
        depths = FAR - (FAR - NEAR) * np.sqrt(total / (np.pi * BLUR**2))
        rays = np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(CAMERA.unit_matrix[:, :3]).T
        return Reading.of_positions(CAMERA.origin() + rays * depths[..., None])


def random_actions(rng, frames):
    """Actions [frames, 3], each held for eight frames."""
    knots = rng.uniform(ACTIONS.low, ACTIONS.high, (frames, ACTIONS.size))
    return knots.repeat(8, axis=0)[:frames].astype(np.float32)


def fly(rng, seeds=(0,), **fields):
    """A branch of random actions from a random start."""
    scene = SkyScene(start=tuple(rng.uniform(-0.2, 0.2, 3).tolist()), **fields)
    return play(scene, random_actions(rng, scene.context - 1 + scene.horizon), seeds=seeds)


@register_family
class SkyFamily(Family):
    kind = SkyScene.kind
    readout = GlowReadout.name
    default_size = 48

    @classmethod
    def of(cls, scene):
        return cls(SkyScene())

    def practice(self, index):
        return fly(Draw(derive("sky practice", index)))


register_kind(SkyKind())
register_readout(GlowReadout())
