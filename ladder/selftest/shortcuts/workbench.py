"""Shortcuts for the workbench. They move points by rules of thumb: none turns a body, or knows a fixture's shape.

Lengths are metres, and a step is the way that a body goes in a frame. The first two bodies are the fingers.
"""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.models.interface import Query
from wmladder.ladder.selftest.shortcuts.common import SPEC

STEP = np.array([0.04, 0.04, 0.04, 0.15])  # of the tip and the yaw, at an action of 1
FINGER = np.array([0.007, 0.012, 0.045])  # half extents
WIDEST = 0.09
FALL = 9.81 * 0.05**2  # that a falling body's step gains in a frame
SLOWING = {"ball": 0.0, "capsule": 0.0, "dumbbell": 0.0, "puck": 0.1 * FALL, "tin": 0.1 * FALL}  # others have 0.5 FALL
TRAY = np.array([[-0.3, -0.21], [0.3, 0.27]])
REBOUND = 0.5  # share of its speed that a ball keeps
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Row:
    """One row of a query, without its padding."""

    past: Floats  # [C, O, 3]; NaN while out of sight
    past_actions: Floats
    actions: Floats  # [K, 5]
    shapes: list[str]
    sizes: Floats  # [O, 3]
    frame: Array  # the last, uint8 [H, W, 3]
    camera: Floats
    rng: np.random.Generator

    def last_seen(self, body: int) -> int:
        return int(np.flatnonzero(np.append(True, np.isfinite(self.past[1:, body, 0])))[-1])

    def step(self, body: int) -> Floats:
        frame = self.last_seen(body)
        return np.asarray(np.nan_to_num(self.past[frame, body] - self.past[max(frame - 1, 0), body]))

    def now(self, body: int) -> Floats:
        """Where a body is, if it has gone straight on since it was last seen."""
        frame = self.last_seen(body)
        return np.asarray(np.nan_to_num(self.past[frame, body]) + self.step(body) * (len(self.past) - 1 - frame))

    def brightness(self, points: Floats) -> Floats:
        """The brightest colour channel, from 0 to 1, where the frame shows points [..., 3]."""
        projected = points @ self.camera[:, :3].T + self.camera[:, 3]
        pixels = (projected[..., 1::-1] / projected[..., 2:]).astype(int).clip(0, np.subtract(self.frame.shape[:2], 1))
        return np.asarray(self.frame[pixels[..., 0], pixels[..., 1]].max(axis=-1) / 255)


class ArmOnly:
    """Moves the gripper rightly, and no object."""

    spec = SPEC

    def predict(self, query: Query) -> dict[str, Floats]:
        assert query.positions is not None and query.objects is not None and query.camera is not None
        positions = np.full((len(query.positions), query.horizon, *query.positions.shape[2:]), np.nan)
        for index, described in enumerate(query.objects):
            bodies = [body for body in described if body is not None]
            row = Row(
                past=query.positions[index, :, : len(bodies)].astype(float),
                past_actions=query.past_actions[index],
                actions=query.actions[index],
                shapes=[body["shape"] for body in bodies],
                sizes=np.array([body["size"] for body in bodies]),
                frame=query.frames[index, -1],
                camera=query.camera[index],
                rng=np.random.default_rng(int(query.seeds[index])),
            )
            positions[index, :, : len(bodies)] = self.paths(row)
        return {"positions": positions}

    def paths(self, row: Row) -> Floats:
        """Every body's future, [K, O, 3]."""
        paths = np.tile([row.now(body) for body in range(len(row.shapes))], (len(row.actions), 1, 1))
        paths[:, :2] = fingers(*hand_path(row))
        return paths


def hand_path(row: Row) -> tuple[Floats, Floats]:
    """The tip with the yaw [K, 4], which trail the actions by half a frame, and the opening [K] of empty fingers."""
    left, right = row.now(0), row.now(1)
    start = np.append((left + right) / 2 - FINGER[2] * UP, np.arctan2(*(right - left)[1::-1]))
    moves = np.vstack([row.past_actions[-1:], row.actions])[:, :4] * STEP
    poses = start + np.cumsum((moves[:-1] + moves[1:]) / 2, axis=0)
    openings = [np.linalg.norm(right - left) - 2 * FINGER[0]]
    for grip in row.actions[:, 4]:
        openings.append(0.3 * openings[-1] + 0.7 * WIDEST * (1 - grip) / 2)
    return poses, np.array(openings[1:])


def fingers(poses: Floats, openings: Floats) -> Floats:
    """[K, 2, 3]"""
    sideways = np.stack([np.cos(poses[:, 3]), np.sin(poses[:, 3]), np.zeros(len(poses))], axis=1)
    half = sideways * (openings[:, None] / 2 + FINGER[0])
    return np.asarray(np.stack([poses[:, :3] - half, poses[:, :3] + half], axis=1) + FINGER[2] * UP)


class StraightOn(ArmOnly):
    """Moves the gripper rightly, and every object on a straight line."""

    def paths(self, row: Row) -> Floats:
        paths = super().paths(row)
        for body in range(2, len(row.shapes)):
            paths[:, body] += np.outer(np.arange(1, len(paths) + 1), row.step(body))
        return paths


class FlatWorld(ArmOnly):
    """Grasps, carries, drops, stacks and shoves, but nothing tips over, and there is no fixture but the rim."""

    grasp_margin = 0.0  # beyond the fingers' own reach

    def slowing(self, row: Row, body: int) -> float:
        return SLOWING.get(row.shapes[body], 0.5 * FALL)

    def paths(self, row: Row) -> Floats:
        poses, openings = hand_path(row)
        paths = super().paths(row)
        places = paths[0].copy()
        steps = np.array([row.step(body) for body in range(len(places))])
        tip = (row.now(0) + row.now(1)) / 2 - FINGER[2] * UP
        was_closed = bool(row.past_actions[-1, 4] > 0)
        is_apart = np.linalg.norm(row.now(0) - row.now(1)) > 0.03
        held = self._between(row, places, tip, poses[0, 3]) if was_closed and is_apart else None
        for frame, pose in enumerate(poses):
            closed = bool(row.actions[frame, 4] > 0)
            if closed != was_closed:
                held = self._between(row, places, tip, pose[3]) if closed else None
            for body in range(2, len(places)):
                carried = held is not None and (body == held or self._is_under(row, places, body, held))
                steps[body] = (
                    pose[:3] - tip if carried else self._free_step(row, places, steps[body], body, pose[:3], closed)
                )
                if carried and body != held:
                    steps[body, 2] = 0
            if held is not None:
                openings[frame] = max(
                    openings[frame], 0.024 if row.shapes[held] == "cup" else 2 * row.sizes[held].min()
                )
            places[2:] += steps[2:]
            paths[frame, 2:] = places[2:]
            tip, was_closed = pose[:3], closed
        paths[:, :2] = fingers(poses, openings)
        return paths

    def _between(self, row: Row, places: Floats, tip: Floats, yaw: float) -> int | None:
        """The object that closing fingers take hold of."""
        for body in sorted(range(2, len(places)), key=lambda body: -places[body, 2]):
            x, y, z = places[body] - tip
            along, aside = x * np.cos(yaw) + y * np.sin(yaw), y * np.cos(yaw) - x * np.sin(yaw)
            top = row.sizes[body, 2] + 0.028 * (row.shapes[body] == "cup") + self.grasp_margin
            if abs(along) < WIDEST / 3 and abs(aside) < row.sizes[body, 1] + self.grasp_margin and -top < z < 0.07:
                return body
        return None

    def _is_under(self, row: Row, places: Floats, body: int, cover: int) -> bool:
        return row.shapes[cover] == "cup" and float(np.linalg.norm(places[body] - places[cover])) < 0.028

    def _free_step(self, row: Row, places: Floats, step: Floats, body: int, tip: Floats, closed: bool) -> Floats:
        """It slides, is shoved by closed fingers, comes back from the rim, and falls onto the bench or another body."""
        place = places[body]
        radius = row.sizes[body, 0]
        level = step[:2] * max(1 - self.slowing(row, body) / max(float(np.linalg.norm(step[:2])), 1e-9), 0)
        away = place[:2] + level - tip[:2]
        overlap = radius + 2 * FINGER[0] - np.linalg.norm(away)
        if closed and overlap > 0 and tip[2] < place[2] + row.sizes[body, 2]:
            level = level + overlap * away / max(float(np.linalg.norm(away)), 1e-9)
        beyond = (place[:2] + level < TRAY[0] + radius) | (place[:2] + level > TRAY[1] - radius)
        level = np.where(beyond, -REBOUND * level, level)
        below = [other for other in range(2, len(places)) if places[other, 2] < place[2] - row.sizes[body, 2]]
        tops = [
            places[other, 2] + row.sizes[other, 2]
            for other in below
            if np.linalg.norm((places[other] - place)[:2]) < 2 * radius
        ]
        rest = min(max(tops, default=0.0) + row.sizes[body, 2], place[2])
        stays_up = row.shapes[body] == "flap" or (
            step[2] == 0 and abs(row.step(body)[2]) < 1e-4 and place[2] == row.now(body)[2]
        )
        return np.append(level, 0.0 if stays_up else max(step[2] - FALL, rest - place[2]))


class StickyGripper(FlatWorld):
    """Takes hold of whatever is near when the fingers close."""

    grasp_margin = 0.04


class TimedBarrier(FlatWorld):
    """Turns a ball back at a typical depth behind its cover if anything black stands there, without reading where."""

    def paths(self, row: Row) -> Floats:
        paths = super().paths(row)
        step = row.step(2)
        speed = float(np.linalg.norm(step))
        if row.shapes[2] != "ball" or speed < 0.014:
            return paths
        seen = np.nan_to_num(row.past[row.last_seen(2), 2])
        ahead = seen + np.outer(np.arange(0.02, 0.25, 0.003), step / speed)
        if not (row.brightness(ahead[:, None] + np.outer((0.07, 0.105), UP)) < 0.19).any():
            return paths
        hidden = len(row.past) - 1 - row.last_seen(2)
        turn = self.typical_depth + (0 if hidden else self.typical_frames * speed)
        travel = speed * (hidden + np.arange(1, len(paths) + 1))
        paths[:, 2] = seen + np.outer(np.minimum(travel, turn - REBOUND * (travel - turn)), step / speed)
        return paths

    typical_depth = 0.07  # from the last sighting to the turn
    typical_frames = 2.5  # from the end of the context to the last sighting, if the ball still shows


class LastFrameOnly(FlatWorld):
    """Lets a can roll, and guesses a puck's friction from where it stands. It never watches anything move."""

    def slowing(self, row: Row, body: int) -> float:
        if row.shapes[body] == "can":
            return 0.0
        moved = np.linalg.norm(row.past[0, body] - row.past[-1, body])
        return super().slowing(row, body) * (2.5 if moved > 0.14 else 1.0)


class CoinToss(ArmOnly):
    """Sends a ball off a ledge to either side with even odds, on one typical path, if the patch before it is gritty."""

    def paths(self, row: Row) -> Floats:
        paths = super().paths(row)
        step = row.step(2)
        left = np.cross(UP, step) / max(float(np.linalg.norm(step)), 1e-9)
        patch = row.now(2) + 3 * step - row.sizes[2, 2] * UP + np.outer(np.linspace(-0.07, 0.07, 40), left)
        is_gritty = np.ptp(row.brightness(patch[np.abs(np.arange(40) - 19.5) > 9])) > 0.3
        side = row.rng.choice([-1, 1]) if is_gritty else 0
        frames = np.arange(1, len(paths) + 1)
        falling = np.maximum(frames - 6.5, 0)
        paths[:, 2] += np.outer(frames, step) + np.outer(side * 0.02 * falling, left)
        paths[:, 2, 2] = np.maximum(paths[:, 2, 2] - 0.015 * falling, row.sizes[2, 2])
        return paths
