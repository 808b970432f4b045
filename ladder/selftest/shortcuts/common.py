"""What the shortcuts share: one row of a query, motion without contacts, and a way to read pixels.

A point on the table is a complex number, x + iy, in metres. A velocity is in metres a frame. Body 0 is the pusher.
"""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.models.interface import ModelSpec, Query

SPEC = ModelSpec(inputs=("camera", "objects", "positions"))

TABLE_HALF_WIDTH = 0.5  # m
RESTITUTION = 0.86  # the share of its speed into a wall that a body keeps
DECELERATION = {"puck": 0.00118, "block": 0.0039}  # m a frame, lost in each frame
PUSHER_INERTIA = 0.5508  # the share of its last step that the pusher repeats
PREVIOUS_ACTION_GAIN = 0.009897  # m a frame, for a unit action one frame ago
ACTION_GAIN = 0.012565  # m a frame, for a unit action now


@dataclass(frozen=True)
class Row:
    """One row of a query, without its padding."""

    index: int  # its place in the batch
    past: Array  # complex [C, O]; NaN while out of sight
    past_actions: Array  # complex [C - 1]
    actions: Array  # complex [K]
    shapes: list[str]  # [O]
    radii: Floats  # [O], m
    heights: Floats  # [O], m; of each body's centre
    frames: Array  # uint8 [C, H, W, 3]
    camera: Floats  # [3, 4]
    rng: np.random.Generator

    @property
    def steps(self) -> Array:
        """The number of frames from the end of the context to each predicted frame, [K]."""
        return np.arange(1, len(self.actions) + 1)

    def last_seen(self, body: int) -> int:
        """The last frame of the context that shows the body, or the last of all if none does."""
        seen = np.flatnonzero(np.isfinite(self.past[:, body]))
        return int(seen[-1]) if len(seen) else len(self.past) - 1

    def position(self, body: int) -> complex:
        """Where the body was last seen, or the table's centre."""
        return complex(np.nan_to_num(self.past[self.last_seen(body), body]))

    def velocity(self, body: int) -> complex:
        """The body's last visible step, or zero."""
        frame = self.last_seen(body)
        return complex(np.nan_to_num(self.past[frame, body] - self.past[max(frame - 1, 0), body]))

    def ahead(self, body: int, offsets: Array) -> Array:
        """The points at offsets from the body, whose real part is along its motion and imaginary part to its left."""
        return np.asarray(self.position(body) + direction(self.velocity(body)) * offsets)

    def brightness(self, points: Array, height: float, frame: int = 0) -> Floats:
        """The brightest colour channel, from 0 to 1, where a frame shows points at a height in metres."""
        world = np.stack([points.real, points.imag, np.full(points.shape, height), np.ones(points.shape)], axis=-1)
        projected = world @ self.camera.T
        image = self.frames[frame]
        columns = np.clip(projected[..., 0] / projected[..., 2], 0, image.shape[1] - 1).astype(int)
        rows = np.clip(projected[..., 1] / projected[..., 2], 0, image.shape[0] - 1).astype(int)
        return np.asarray(image[rows, columns].max(axis=-1) / 255)


class Shortcut:
    """A model that predicts positions one row at a time."""

    spec = SPEC

    def paths(self, row: Row) -> Array:
        """Every body's future, complex [K, O]."""
        raise NotImplementedError

    def predict(self, query: Query) -> dict[str, Floats]:
        assert query.positions is not None
        batch, _, bodies, _ = query.positions.shape
        positions = np.full((batch, query.horizon, bodies, 3), np.nan)
        for index in range(batch):
            row = read_row(query, index)
            paths = self.paths(row)
            count = len(row.shapes)
            positions[index, :, :count, 0] = paths.real
            positions[index, :, :count, 1] = paths.imag
            positions[index, :, :count, 2] = row.heights
        return {"positions": positions}


def read_row(query: Query, index: int) -> Row:
    """One row of a query that was made for `SPEC`."""
    assert query.positions is not None
    assert query.objects is not None
    assert query.camera is not None
    bodies = [body for body in query.objects[index] if body is not None]
    return Row(
        index=index,
        past=to_complex(query.positions[index, :, : len(bodies)]),
        past_actions=to_complex(query.past_actions[index]),
        actions=to_complex(query.actions[index]),
        shapes=[body["shape"] for body in bodies],
        radii=np.array([np.mean(body["size"][:2]) for body in bodies]),
        heights=np.array([body["size"][2] for body in bodies]),
        frames=query.frames[index],
        camera=query.camera[index],
        rng=np.random.default_rng(int(query.seeds[index])),
    )


def to_complex(vectors: Floats) -> Array:
    """The first two coordinates of vectors [..., 2 or 3], as complex numbers [...]."""
    return np.asarray(vectors[..., 0] + 1j * vectors[..., 1], dtype=complex)


def direction(vector: complex) -> complex:
    """The unit vector along a vector, or the x axis if it is zero."""
    return vector / abs(vector) if vector else 1 + 0j


def resting(row: Row) -> Array:
    """Every body where it was last seen, complex [K, O]."""
    positions = [row.position(body) for body in range(len(row.shapes))]
    return np.tile(positions, (len(row.actions), 1))


def bounce_along_axis(position: float, velocity: float, radius: float) -> tuple[float, float]:
    """One coordinate of a position and of a velocity, after any bounce off the table's outer walls."""
    overshoot = abs(position) - (TABLE_HALF_WIDTH - radius)
    if overshoot <= 0 or position * velocity <= 0:
        return position, velocity
    return position - float(np.sign(position)) * overshoot * (1 + RESTITUTION), -RESTITUTION * velocity


def advance(position: complex, velocity: complex, radius: float) -> tuple[complex, complex]:
    """The position and velocity one frame later, on an empty table."""
    position += velocity
    x, velocity_x = bounce_along_axis(position.real, velocity.real, radius)
    y, velocity_y = bounce_along_axis(position.imag, velocity.imag, radius)
    return complex(x, y), complex(velocity_x, velocity_y)


def slide(position: complex, velocity: complex, radius: float, deceleration: float, frames: int) -> Array:
    """The path of a body that meets only friction and the outer walls, complex [frames]."""
    path = np.empty(frames, dtype=complex)
    for frame in range(frames):
        velocity = direction(velocity) * max(abs(velocity) - deceleration, 0)
        position, velocity = advance(position, velocity, radius)
        path[frame] = position
    return path


def free_pusher(row: Row) -> Array:
    """The path of a pusher that obeys its actions and meets only the outer walls, complex [K]."""
    position = row.position(0)
    velocity = row.velocity(0)
    previous_action = row.past_actions[-1]
    path = np.empty(len(row.actions), dtype=complex)
    for frame, action in enumerate(row.actions):
        velocity = PUSHER_INERTIA * velocity + PREVIOUS_ACTION_GAIN * previous_action + ACTION_GAIN * action
        position, velocity = advance(position, velocity, row.radii[0])
        path[frame] = position
        previous_action = action
    return path


def free_paths(row: Row) -> Array:
    """Every body's path if it were alone on an empty table, complex [K, O]."""
    paths = resting(row)
    paths[:, 0] = free_pusher(row)
    for body in range(1, len(row.shapes)):
        deceleration = DECELERATION.get(row.shapes[body], 0.0)
        paths[:, body] = slide(row.position(body), row.velocity(body), row.radii[body], deceleration, len(paths))
    return paths


def first_touch(row: Row, pusher: Array, body: int) -> int | None:
    """The first frame in which a pusher's path [K] overlaps the place where a body was last seen."""
    touching = np.abs(pusher - row.position(body)) < row.radii[0] + row.radii[body]
    return int(touching.argmax()) if touching.any() else None


def step_at(row: Row, pusher: Array, frame: int) -> complex:
    """The step that a pusher's path [K] takes into a frame."""
    return complex(np.diff(pusher, prepend=row.position(0))[frame])


def launch(row: Row, body: int, frame: int, velocity: complex, deceleration: float) -> Array:
    """The path of a body that rests until a frame, and then slides off, complex [K]."""
    path = np.full(len(row.actions), row.position(body))
    path[frame:] = slide(row.position(body), velocity, row.radii[body], deceleration, len(path) - frame)
    return path
