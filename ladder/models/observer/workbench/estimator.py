"""From a query on the workbench to a belief."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.resize import resize
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.workbench.dimensions import FRAME_DT
from wmladder.envs.workbench.scene import FINGERS, Hand, Solid, WorkbenchScene
from wmladder.envs.workbench.shapes import SHAPES
from wmladder.envs.workbench.world import WorkbenchWorld
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.models.observer.base import Estimator, register_estimator
from wmladder.ladder.models.observer.workbench.fitting import Fitter, Guess
from wmladder.ladder.models.observer.workbench.starting import hand_at_start, objects_at_start
from wmladder.ladder.readout.base import Context
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.workbench.structures import with_usual_bounce

ASTRAY = 1.0  # px in the last two frames, from which the fit begins again at a later frame
SHORTER = (6, 2)  # frames that it then keeps
LOST = 3.0  # px; a resting body that the fit moves so far was read in a pose in which it cannot rest
RESTING_FRAMES = 3
DOUBT = 0.05  # px, in a body's place
STATES = 16  # that stand for all that the context leaves open


@dataclass(frozen=True)
class Belief:
    """A fitted guess, and states near it."""

    guess: Guess
    actions: Floats  # [N, 5], from the guess's frame to the end of the context
    bodies: list[int]  # of the whole scene, that the guess has
    count: int  # bodies of the whole scene
    doubt: float  # m
    still: Mapping[int, tuple[Floats, Floats]] = field(default_factory=dict)  # poses of bodies that are not simulated
    _states: dict[int, Floats] = field(default_factory=dict)

    def futures(self, actions: Floats, seeds: Array) -> Trajectory:
        world = WorkbenchWorld(self.guess.scene, [derive("observer", seed) for seed in seeds])
        world.load_state(np.array([self._state(derive("state", seed) % STATES) for seed in seeds]))
        paths = world.run(actions)
        places = np.zeros(self.count, int)
        places[self.bodies] = np.arange(len(self.bodies))
        fields = {name: getattr(paths, name)[:, :, places] for name in ("positions", "orientations", "velocities")}
        for body, (position, orientation) in self.still.items():
            fields["positions"][:, :, body] = position
            fields["orientations"][:, :, body] = orientation
            fields["velocities"][:, :, body] = 0
        return replace(paths, **fields).without(~np.isin(np.arange(self.count), [*self.bodies, *self.still]))

    def _state(self, number: int) -> Floats:
        """One of the states as the context ends. A moving body's line tilts about its middle, as fitted ones do."""
        if number not in self._states:
            rng = np.random.default_rng(number)
            seconds = max(len(self.actions), 1) * FRAME_DT
            guess = self.guess
            for index, start in enumerate(guess.starts):
                offset, tilt = rng.normal(0, self.doubt, (2, 3)) * (1, 1, start.normal is None and start.moves)
                tilt *= start.moves
                guess = guess.with_start(index, offset - tilt / 2, tilt / seconds)
            self._states[number] = guess.simulate(self.actions)[0].save_state(0)
        return self._states[number]


class WorkbenchEstimator(Estimator[WorkbenchScene]):
    kind = WorkbenchScene.kind

    def static_scene(self, scene: WorkbenchScene) -> WorkbenchScene:
        bodies = (*FINGERS, *map(_without_state, scene.bodies[2:]))
        fixtures = tuple(map(with_usual_bounce, scene.fixtures))
        return replace(scene, bodies=bodies, hand=Hand(), fixtures=fixtures, task="")

    def estimate(
        self, scene: WorkbenchScene, filmed: FilmedCase, fields: Mapping[str, Array], actions: Floats
    ) -> Belief:
        reading = filmed.readout.read(scene, resize(fields["frames"], filmed.read_size), Context(sizes=filmed.sizes))
        if "positions" in fields:  # they are exact, but do not tell how a body is turned
            reading = replace(reading, positions=fields["positions"])
        fit = _best_fit(scene, reading, actions, filmed)
        misread = [body for body, miss in fit.misses.items() if miss > LOST and _rests(scene, reading, body, filmed)]
        if not misread:
            return fit.belief
        positions = reading.positions.copy()
        positions[:, misread] = np.nan
        belief = _best_fit(scene, replace(reading, positions=positions), actions, filmed).belief
        still = {body: (reading.positions[-1, body], reading.orientations[-1, body]) for body in misread}
        return replace(belief, still=still)


class Fit(NamedTuple):
    belief: Belief
    misses: dict[int, float]  # px by which it misses each object in the last two frames, at most

    @property
    def worst(self) -> float:
        return max(self.misses.values(), default=0.0)


def _best_fit(scene: WorkbenchScene, reading: Reading, actions: Floats, filmed: FilmedCase) -> Fit:
    """The fit to the whole context, or to its last frames if that is far better."""
    tries = []
    for frames in (len(actions) + 1, *(frames for frames in SHORTER if frames <= len(actions))):
        tries.append(_fitted(scene, reading[-frames:], actions[len(actions) + 1 - frames :], filmed))
        if tries[-1].worst < ASTRAY:
            break
    # A shorter stretch fits more easily, and may have lost a body that is out of sight.
    first, *shorter = tries
    better = [fit for fit in shorter if fit.belief.bodies == first.belief.bodies and fit.worst < first.worst / 2]
    return min(better, key=lambda fit: fit.worst, default=first)


def _rests(scene: WorkbenchScene, reading: Reading, body: int, filmed: FilmedCase) -> bool:
    """Whether a body is seen in one place in the last frames."""
    points = scene.camera.project(reading.positions[-RESTING_FRAMES:, body], filmed.read_size)
    return bool(len(points) > 1 and np.linalg.norm(points - points[-1], axis=-1).max() < ASTRAY)


def _without_state(body: Solid) -> Solid:
    """A flap's place is its hinge's, which is static."""
    usual = SHAPES[body.shape]
    plain = Solid(
        body.name, body.shape, body.size, body.color, mass=usual.mass, friction=usual.friction, bounce=usual.bounce
    )
    return replace(plain, position=body.position, turn=body.turn) if body.hinged else plain


def _fitted(scene: WorkbenchScene, reading: Reading, actions: Floats, filmed: FilmedCase) -> Fit:
    """Fit some last frames of a context."""
    hand = hand_at_start(reading, actions)
    starts = objects_at_start(scene, reading, hand, FRAME_DT * actions.shape[1], filmed.pixel)
    bodies = [0, 1, *starts]
    seen = replace(scene, bodies=tuple(scene.bodies[index] for index in bodies))
    own = replace(Reading.of_positions(reading.positions[:, bodies]), visible=reading.visible[:, bodies])
    fitter = Fitter(own, actions, min(filmed.read_size))
    guess = fitter.fitted(fitter.with_hand_fitted(Guess(seen, hand, tuple(starts.values()))))
    misses = np.linalg.norm(fitter.misses(fitter.clips(guess))[0, -2:], axis=-1).max(axis=0)
    flat = actions.reshape(-1, actions.shape[-1])
    belief = Belief(guess, flat, bodies, len(scene.bodies), DOUBT * filmed.pixel)
    return Fit(belief, dict(zip(starts, misses.tolist(), strict=True)))


register_estimator(WorkbenchEstimator())
