"""From the readings of a context to the state in its first frame."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.render.solids.parts import Part
from wmladder.envs.workbench.dimensions import GRAVITY, REACH_HIGH, REACH_LOW, STEP, WIDEST
from wmladder.envs.workbench.geometry import UP, as_turn, extent, laid_flat, matrix, top_surface
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.scene import Hand, Solid, WorkbenchScene
from wmladder.ladder.core.reading import Reading

CLEAR = 0.5  # share of a body that must show, unless no frame shows as much
STILL = 0.3  # px, within which the sightings of a resting body lie
SUPPORTED = 0.022  # m along the ray, within which a surface is taken to carry a body
LEVEL = math.radians(14)  # within which a body is taken to lie flat
HELD = 0.02  # m from the axis between the fingers
SERVO_LAG = 0.5  # frames by which the hand trails its target
FITTED = 3  # sightings from which a velocity is first guessed


class Start(NamedTuple):
    """One object in the first frame."""

    body: Solid
    normal: Floats | None  # of the surface that carries it
    moves: bool

    def shifted(self, offset: Floats, velocity: Floats) -> "Start":
        """Moved and sped up, each by [3], along the surface if it has one. A round body that lies there rolls."""
        body = self.body
        if self.normal is None:
            moved = body.changed(position=body.position + offset, velocity=body.velocity + velocity)
            return self._replace(body=moved)
        normal = self.normal
        offset, velocity = (vector - (vector @ normal) * normal for vector in (offset, body.velocity + velocity))
        rotation = matrix(body.turn)
        rolls = body.shape == "ball" or (body.symmetry == 0 and abs(rotation[:, 2] @ normal) < 0.5)
        spin = np.cross(normal, velocity) / body.size[0] if rolls else body.spin
        return self._replace(body=body.changed(position=body.position + offset, velocity=velocity, spin=spin))


class Track(NamedTuple):
    """One object's N sightings."""

    times: Floats  # [N], s
    positions: Floats  # [N, 3]
    rotations: Floats  # [N, 3, 3]


class Supports(NamedTuple):
    """What may carry an object. One view leaves its depth in doubt, and a support settles that."""

    eye: Floats
    surfaces: list[Part]
    hand: Hand

    def settled(self, body: Solid, position: Floats, rotation: Floats) -> tuple[Floats, Floats, Floats | None]:
        """A pose, moved along its ray onto a surface, and the normal of that. Without one nearby it stays as it is."""
        ray = (position - self.eye) / np.linalg.norm(position - self.eye)
        for nearer in (0.0, SUPPORTED / 2, -SUPPORTED / 2):  # a ledge may end between the read place and the true one
            x, y, z = position - nearer * ray
            height, normal = top_surface(self.surfaces, (x, y), below=z)
            flat, angle = laid_flat(body, rotation, normal)
            turned = flat if angle < LEVEL else rotation
            gap = (position - (x, y, height)) @ normal - extent(body, turned, -normal)
            if abs(gap / (ray @ normal)) < SUPPORTED:
                return position - ray * gap / (ray @ normal), turned, normal
        return position, rotation, None

    def held(self, body: Solid, position: Floats) -> bool:
        offset = (position - self.hand.tip) @ matrix((0.0, 0.0, self.hand.yaw))
        between = abs(offset[0]) < HELD and abs(offset[1]) < body.reach and -body.reach < offset[2] < 0.09
        return bool(between and self.hand.opening < 2 * body.reach)


def hand_at_start(reading: Reading, actions: Floats) -> Hand:
    """Where the hand would have to rest for its actions [C - 1, stride, 5] to take it where it is seen."""
    hands = hand_states(reading.positions)
    seen = np.isfinite(hands[:, 0])
    if not seen.any():
        return Hand()
    moves = actions[..., :4] * STEP
    travel = np.vstack([np.zeros(4), moves.sum(axis=1).cumsum(axis=0) - SERVO_LAG * moves[:, -1]])
    return moved_hand(
        Hand((0.0, 0.0, 0.0), 0.0, float(np.clip(hands[seen][0, 4], 0, WIDEST))),
        np.median((hands[:, :4] - travel)[seen], axis=0),
    )


def moved_hand(hand: Hand, shift: Floats) -> Hand:
    """A hand whose tip and yaw are shifted by [4], within its reach."""
    x, y, z, yaw = np.clip(np.append(hand.tip, hand.yaw) + shift, REACH_LOW, REACH_HIGH).tolist()
    return replace(hand, tip=(x, y, z), yaw=yaw)


def objects_at_start(scene: WorkbenchScene, reading: Reading, hand: Hand, dt: float, pixel: float) -> dict[int, Start]:
    """The objects that some frame shows, by their index. The lowest are placed first, since they may carry others."""
    surfaces: list[Part] = [fixture for fixture in scene.fixtures if fixture.solid]
    sightings = {index: _clear_frames(reading, index) for index in scene.passive}
    shown = [index for index in scene.passive if len(sightings[index])]
    starts = {}
    for index in sorted(shown, key=lambda index: reading.positions[sightings[index][0], index, 2]):
        body = scene.bodies[index]
        if body.hinged:
            starts[index] = Start(body, None, moves=False)
            continue
        frames = sightings[index]
        track = Track(
            frames * dt, reading.positions[frames, index], matrix(np.nan_to_num(reading.orientations[frames, index]))
        )
        starts[index] = _object_at_start(body, track, Supports(scene.camera.origin(), surfaces, hand), pixel)
        surfaces.append(_top_of(starts[index].body))
    return dict(sorted(starts.items()))


def _clear_frames(reading: Reading, index: int) -> Array:
    visible = np.where(np.isfinite(reading.positions[:, index, 0]), reading.visible[:, index], 0)
    return np.flatnonzero(visible > min(CLEAR, 0.8 * visible.max()))


def _top_of(body: Solid) -> Part:
    """A box with about a body's upper surface."""
    height = float(extent(body, matrix(body.turn), UP))
    return Part("box", (body.reach, body.reach, height), body.position)


def _object_at_start(body: Solid, track: Track, supports: Supports, pixel: float) -> Start:
    rays = track.positions - supports.eye
    ranges = np.linalg.norm(rays, axis=-1, keepdims=True)
    aside = np.linalg.norm(rays / ranges - rays[0] / ranges[0], axis=-1) * ranges[0]
    resting = int(np.logical_and.accumulate(aside < STILL * pixel).sum())
    rests = resting >= min(2, len(aside))
    position = track.positions[:resting].mean(axis=0)
    position, rotation, normal = supports.settled(body, position, track.rotations[resting // 2])
    placed = body.changed(position=position, turn=as_turn(rotation))
    if rests or (normal is None and supports.held(body, position)):
        return Start(placed, normal, moves=False)
    times, positions, rotations = (values[:FITTED] for values in track)
    if normal is None:
        positions = positions + np.outer(GRAVITY * times**2 / 2, UP)
    else:
        positions = np.array([supports.settled(body, *pose)[0] for pose in zip(positions, rotations, strict=True)])
    may_slow = normal is not None and body.shape != "ball" and len(times) == FITTED and times[0] == 0
    *_, velocity, first = np.polyfit(times, positions, 2 if may_slow else 1)
    if body.symmetry:
        placed = placed.changed(spin=np.divide(as_turn(rotations[1] @ rotations[0].T), times[1] - times[0]))
    return Start(placed, normal, moves=True).shifted(first - position, velocity)
