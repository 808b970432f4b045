"""Fit how things moved at the start of a context, and any unusual physics, by simulating the context."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.scene import Hand, WorkbenchScene
from wmladder.envs.workbench.shapes import SHAPES
from wmladder.envs.workbench.world import WorkbenchWorld
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.models.observer.workbench.starting import CLEAR, Start, moved_hand
from wmladder.scenarios.workbench.structures import may_be_dull

FITS = 0.12  # px; a root mean square miss that needs no fitting
UNUSUAL = 0.3  # px; one that calls for other physics
HOPELESS = 4.0  # px; one from which other physics are not fitted
OUTLIER = 1.0  # px, beyond which a miss counts less
MOST_ROUNDS = 4
PLACE_PROBE = 0.0005  # m
SPEED_PROBE = 0.005  # m/s
LOG_PROBE = 0.08
PRIOR = 0.02  # px that a change by one probe costs, which steadies what the context hardly shows
LOGS = {"friction": (0.7, 1.1, 1.4), "mass": (1.0, 1.5, 2.0), "bounce": (-0.5, -0.9)}  # tried on the usual value
MOST_BOUNCE = 0.97


class Parameter(NamedTuple):
    """A body's mass or friction, or a wall's bounce."""

    owner: int  # the index of the body or the fixture
    field: str


@dataclass(frozen=True)
class Guess:
    """A scene's state in the first of some frames, and its physics."""

    scene: WorkbenchScene  # static; it has only the objects that were seen
    hand: Hand
    starts: tuple[Start, ...]

    def simulate(self, actions: Floats, others: tuple[Self, ...] = ()) -> tuple[WorkbenchWorld, Trajectory]:
        """This guess and others with its physics, after actions [N, 5]: their world, and their frames [R, N + 1]."""
        world = WorkbenchWorld(self.scene, [0] * (1 + len(others)))
        for run, guess in enumerate((self, *others)):
            world.place_hand(guess.hand, run)
            for index, start in enumerate(guess.starts, 2):
                world.place_body(index, start.body, run)
        first = world.now()
        return world, Trajectory.concatenate([first, world.run(actions)], axis=1) if len(actions) else first

    def with_start(self, index: int, offset: Floats, velocity: Floats) -> Self:
        starts = list(self.starts)
        starts[index] = starts[index].shifted(offset, velocity)
        return replace(self, starts=tuple(starts))

    def scaled(self, parameter: Parameter, log: float) -> Self:
        """With a parameter multiplied by e to this power."""
        scene = self.scene
        if parameter.field == "bounce":
            fixtures = list(scene.fixtures)
            wall = fixtures[parameter.owner]
            fixtures[parameter.owner] = replace(wall, bounce=min(wall.bounce * math.exp(log), MOST_BOUNCE))
            return replace(self, scene=replace(scene, fixtures=tuple(fixtures)))
        body = scene.bodies[parameter.owner]
        value = getattr(body, parameter.field) * math.exp(log)
        return replace(self, scene=scene.with_body(body.name, **{parameter.field: value}))


@dataclass(frozen=True)
class Fitter:
    """Compares guesses with the readings [C] of the bodies that they have."""

    reading: Reading
    actions: Floats  # [C - 1, stride, 5]
    side: int  # px across the frames

    def clips(self, guess: Guess, others: tuple[Guess, ...] = ()) -> Trajectory:
        """The frames [R, C] that were read, as some guesses have them."""
        return guess.simulate(self.actions.reshape(-1, self.actions.shape[-1]), others)[1][:, :: self.actions.shape[1]]

    @cached_property
    def counted(self) -> Bools:
        """The objects that show well enough, [C, objects]."""
        return np.asarray(np.isfinite(self.reading.positions[:, 2:, 0]) & (self.reading.visible[:, 2:] > CLEAR))

    def misses(self, clips: Trajectory) -> Floats:
        """Pixels from each sighting to where clips [R, C] have it, [R, C, objects, 2], or 0 where it does not count."""
        offsets = clips.project(clips.positions[:, :, 2:]) - clips.project(self.reading.positions[:, 2:])
        return np.where(self.counted[..., None], self.side * offsets, 0.0)

    def residuals(self, clips: Trajectory) -> Floats:
        """The misses, flat, [R, N]. Large ones count less."""
        misses = self.misses(clips).reshape(len(clips), -1)
        return np.asarray(misses / (1 + (misses / OUTLIER) ** 2) ** 0.25)

    def error(self, guess: Guess) -> float:
        """About the root mean square miss, in pixels."""
        return self._size(self.residuals(self.clips(guess))[0])

    def with_hand_fitted(self, guess: Guess) -> Guess:
        offsets = (hand_states(self.reading.positions) - hand_states(self.clips(guess).positions[0]))[:, :4]
        seen = np.isfinite(offsets[:, 0])
        return replace(guess, hand=moved_hand(guess.hand, np.median(offsets[seen], axis=0))) if seen.any() else guess

    def fitted(self, guess: Guess) -> Guess:
        """The usual physics are kept unless others fit far better."""
        if not any(start.moves for start in guess.starts):
            return guess
        usual, error = self._improved(guess, self.error(guess), None, rounds=1)
        if error > UNUSUAL:
            tries = [self._with_unusual(guess, parameter) for parameter in _open_parameters(guess)]
            unusual, other_error = min(tries, key=lambda each: each[1], default=(guess, math.inf))
            if other_error < min(UNUSUAL, error / 2):
                return unusual
            usual, error = self._improved(usual, error, None)
            return unusual if other_error < 0.7 * error else usual
        return self._improved(usual, error, None)[0]

    def _with_unusual(self, guess: Guess, parameter: Parameter) -> tuple[Guess, float]:
        tries = [guess.scaled(parameter, log) for log in LOGS[parameter.field]]
        error, best = min((self.error(each), index) for index, each in enumerate(tries))
        if error > HOPELESS:
            return tries[best], error
        return self._improved(tries[best], error, parameter)

    def _size(self, residuals: Floats) -> float:
        return math.sqrt((residuals**2).sum() / max(self.counted.sum(), 1))

    def _improved(
        self, guess: Guess, error: float, parameter: Parameter | None, rounds: int = MOST_ROUNDS
    ) -> tuple[Guess, float]:
        """Gauss-Newton steps on the places and the velocities of the bodies that move, and on one parameter."""
        count = sum(2 * _axes(start) for start in guess.starts) + (parameter is not None)
        for _ in range(rounds):
            if error < FITS:
                break
            probes = [_changed(guess, step, parameter) for step in np.eye(count)]
            of_physics = [probes.pop()] if parameter else []
            own, *probed = self.residuals(self.clips(guess, tuple(probes)))
            probed += [self.residuals(self.clips(other))[0] for other in of_physics]
            slopes = np.array(probed) - own
            step = np.linalg.solve(slopes @ slopes.T + PRIOR**2 * np.eye(count), -slopes @ own)
            for share in (1.0, 0.4):
                tried = _changed(guess, share * step, parameter)
                tried_error = self.error(tried)
                if tried_error < error:
                    break
            if tried_error >= error:
                break
            guess, error, gained = tried, tried_error, 1 - tried_error / error
            if gained < 0.15:
                break
        return guess, error


def _axes(start: Start) -> int:
    """Along how many axes a body's first place and velocity are fitted."""
    if not start.moves:
        return 0
    return 3 if start.normal is None else 2


def _changed(guess: Guess, steps: Floats, parameter: Parameter | None) -> Guess:
    """A guess after some probes' worth of each change: the places and velocities in turn, and last the parameter."""
    steps = np.clip(steps, -40, 40)
    for index, start in enumerate(guess.starts):
        own, steps = steps[: 2 * _axes(start)], steps[2 * _axes(start) :]
        if own.any():
            offset, velocity = np.pad(own.reshape(2, -1), ((0, 0), (0, 3 - _axes(start))))
            guess = guess.with_start(index, PLACE_PROBE * offset, SPEED_PROBE * velocity)
    return guess.scaled(parameter, LOG_PROBE * float(np.clip(steps[0], -8, 8))) if parameter and steps[0] else guess


def _open_parameters(guess: Guess) -> list[Parameter]:
    """A friction shows only in a body that moves from the start."""
    parameters = [Parameter(index, "bounce") for index, wall in enumerate(guess.scene.fixtures) if may_be_dull(wall)]
    for index, start in enumerate(guess.starts, 2):
        field = SHAPES[start.body.shape].varies
        if field == "mass" or (field and start.moves):
            parameters.append(Parameter(index, field))
    return parameters
