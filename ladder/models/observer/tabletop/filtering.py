"""An extended Kalman filter over the context, whose model of motion is the simulator."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.tabletop.scene import FRAME_DT, TabletopScene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.ladder.models.observer.tabletop.belief import POSE, RATE, Parameter, with_parameters
from wmladder.ladder.models.observer.tabletop.sightings import Sightings, turn_between

# For each of (x, y, yaw, vx, vy, spin), in metres, radians and seconds.
PROBES = np.array([2e-4, 2e-4, 5e-3, 2e-3, 2e-3, 5e-2])  # steps of the finite differences
FIRST_DOUBTS = np.array([0.02, 0.02, 0.5, 0.2, 0.2, 3.0])  # before anything is seen
PARAMETER_PROBE = 0.05  # of a log
CHANGE_DOUBT = 0.01  # share of a frame's change of velocity that a linear model may get wrong
SURPRISE = 5.0  # standard deviations, beyond which a sighting overrules what was believed of a body


@dataclass(frozen=True)
class Context:
    """What the filter works from."""

    scene: TabletopScene  # static, with the usual physics
    sightings: Sightings
    actions: Floats  # [C - 1, stride, 2]
    start: Floats  # [O, 6]; a guess at the first frame's states, which resting bodies keep
    free: Bools  # [O, 6]; the entries that are estimated
    parameters: Sequence[Parameter]


class Filter:
    """A Gaussian over the free entries of the state and the parameters' logs, linearised about some `logs`."""

    def __init__(self, context: Context, logs: Floats) -> None:
        self._context = context
        self._logs = logs
        self._bodies, self._entries = np.nonzero(context.free)
        self._size = len(self._bodies)
        spreads = [parameter.spread for parameter in context.parameters]
        self.mean = np.concatenate([context.start[context.free], np.zeros(len(logs))])
        self.covariance = np.diag(np.concatenate([FIRST_DOUBTS[self._entries], spreads]) ** 2)

        def world(logs: Floats, runs: int) -> TabletopWorld:
            return TabletopWorld(with_parameters(context.scene, context.parameters, logs), [0] * runs)

        self._world = world(logs, 1 + self._size)
        self._probing_worlds = [world(logs + PARAMETER_PROBE * step, 1) for step in np.eye(len(logs))]

    def run(self) -> None:
        """Take in the whole context."""
        self._observe(0)
        for frame, actions in enumerate(self._context.actions, 1):
            self._predict(actions)
            self._observe(frame)

    def _advanced(self, world: TabletopWorld, points: Floats, actions: Floats) -> Floats:
        """Where free entries [R, N] are after the actions [stride, 2] of one step."""
        states = np.tile(self._context.start, (len(points), 1, 1))
        states[:, self._bodies, self._entries] = points
        world.place(states[..., POSE], states[..., RATE])
        for action in actions:
            world.step(action)
        return np.concatenate([world.poses, world.rates], axis=-1)[:, self._bodies, self._entries]

    def _predict(self, actions: Floats) -> None:
        size = self._size
        now = self.mean[:size].copy()
        probes = PROBES[self._entries]
        ends = self._advanced(self._world, np.vstack([now, now + np.diag(probes)]), actions)
        slopes = np.eye(len(self.mean))
        slopes[:size, :size] = (ends[1:] - ends[0]).T / probes
        for index, world in enumerate(self._probing_worlds):
            slopes[:size, size + index] = (self._advanced(world, now[None], actions)[0] - ends[0]) / PARAMETER_PROBE

        self.mean[:size] = ends[0] + slopes[:size, size:] @ (self.mean[size:] - self._logs)
        self.covariance = slopes @ self.covariance @ slopes.T
        rates = np.flatnonzero(self._entries >= RATE.start)
        self.covariance[rates, rates] += (CHANGE_DOUBT * (ends[0] - now)[rates]) ** 2

    def _observe(self, frame: int) -> None:
        sightings = self._context.sightings
        poses = np.flatnonzero(self._entries < RATE.start)
        shown = poses[np.isfinite(sightings.poses[frame, self._bodies[poses], self._entries[poses]])]
        read = sightings.poses[frame, self._bodies[shown], self._entries[shown]]
        noise = sightings.doubts[frame, self._bodies[shown], self._entries[shown]] ** 2
        is_yaw = self._entries[shown] == 2
        surprises = np.where(is_yaw, turn_between(read, self.mean[shown]), read - self.mean[shown])
        self._allow_for(surprises, shown, noise)

        expected = self.covariance[np.ix_(shown, shown)] + np.diag(noise)
        gain = np.linalg.solve(expected, self.covariance[shown]).T
        self.mean += gain @ surprises
        self.covariance -= gain @ expected @ gain.T

    def _allow_for(self, surprises: Floats, shown: Array, noise: Floats) -> None:
        """Doubt a body afresh where it is far from where it was expected, as after a contact that was missed."""
        far = surprises**2 > SURPRISE**2 * (self.covariance[shown, shown] + noise)
        seconds = FRAME_DT * self._context.actions.shape[1]
        for index, surprise in zip(shown[far], surprises[far], strict=True):
            rate = index + (self._bodies == self._bodies[index]).sum() // 2
            kick = np.zeros(len(self.mean))
            kick[[index, rate]] = surprise, surprise / seconds
            self.covariance += np.outer(kick, kick)
            self.covariance[rate, rate] += (surprise / seconds) ** 2
