"""From sightings to a belief: which bodies move, how, and whether their mass and friction are the usual ones."""

from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.tabletop.scene import FRAME_DT, TABLE_HALF, TabletopScene
from wmladder.ladder.models.observer.tabletop.belief import POSE, RATE, Belief, Parameter
from wmladder.ladder.models.observer.tabletop.filtering import Context, Filter
from wmladder.ladder.models.observer.tabletop.sightings import Sightings, turn_between

FRICTION_SPREAD = 0.6  # of the log of an unusual friction
MASS_SPREAD = 1.0  # of the log of an unusual mass
USUAL_ODDS = 20.0  # that a value is the usual one, before anything is seen; about those of training
MOST_PASSES = 5  # of the filter, each linearised about the estimate before
SETTLED = 0.1  # a log that moves less needs no further pass
LONGEST_STEP = 0.8  # of a log, from one pass to the next
NEAR = 0.03  # m between two bodies in some frame, within which they may have touched
JUST_STRUCK = 0.015  # m from a moving body in the last frame, within which one may have been set going unseen


def estimate(scene: TabletopScene, sightings: Sightings, actions: Floats) -> Belief:
    """The belief about a static scene, after the context's actions [C - 1, stride, 2]."""
    seen = sightings.seen
    poses, doubts, at_rest = sightings.resting_poses()
    moving = ~at_rest
    moving[0] |= seen[0] and actions.any()
    gaps = _gaps(scene, sightings)
    moving |= (gaps[-1] < JUST_STRUCK)[:, moving].any(axis=1)
    scene = _without_unseen(scene, seen)

    start = np.zeros((len(scene.bodies), 6))
    start[:, POSE] = poses
    start[~seen, :2] = TABLE_HALF - scene.radii[~seen, None]  # out of the way
    for body in np.flatnonzero(moving):
        start[body] = _first_state(sightings.poses[:, body], FRAME_DT * actions.shape[1])
    start[:, :2] = scene.confine(scene.lift(start[:, :2]))[:, :2]
    free = np.zeros(start.shape, bool)
    free[moving] = True
    free[[not body.oblong for body in scene.bodies], 2::3] = False

    parameters = _open_parameters(scene, gaps, moving)
    mean = np.concatenate([start.ravel(), np.zeros(len(parameters))])
    root = np.diag(np.concatenate([np.pad(doubts, ((0, 0), (0, 3))).ravel(), np.zeros(len(parameters))]))
    if moving.any():
        estimated = np.flatnonzero(np.concatenate([free.ravel(), np.ones(len(parameters), bool)]))
        mean[estimated], covariance = _filtered(Context(scene, sightings, actions, start, free, parameters))
        root[np.ix_(estimated, estimated)] = _symmetric_root(covariance)
    return Belief(scene, parameters, mean, root, seen)


def _without_unseen(scene: TabletopScene, seen: Bools) -> TabletopScene:
    """Make each object that never shows a roof, which touches nothing."""
    bodies = list(scene.bodies)
    for index in scene.passive:
        if not seen[index]:
            bodies[index] = replace(bodies[index], shape="roof", friction=0.0)
    return replace(scene, bodies=tuple(bodies))


def _first_state(poses: Floats, seconds: float) -> Floats:
    """A guess at a body's state [6] in the first frame, on the line through its first two sightings of [C, 3]."""
    first, *later = np.flatnonzero(np.isfinite(poses[:, 0]))
    state = np.zeros(6)
    if later:
        step = poses[later[0]] - poses[first]
        step[2] = turn_between(poses[later[0], 2], poses[first, 2])
        state[RATE] = np.nan_to_num(step) / (seconds * (later[0] - first))
    state[POSE] = np.nan_to_num(poses[first]) - state[RATE] * seconds * first
    return state


def _gaps(scene: TabletopScene, sightings: Sightings) -> Floats:
    """Metres between any two bodies in each frame, [C, O, O]. It is NaN for a body and itself, or an unseen one."""
    places = sightings.poses[..., :2]
    reaches = np.array([body.reach for body in scene.bodies])
    gaps = np.linalg.norm(places[:, :, None] - places[:, None], axis=-1) - reaches - reaches[:, None]
    return np.where(np.eye(len(reaches), dtype=bool), np.nan, gaps)


def _open_parameters(scene: TabletopScene, gaps: Floats, moving: Bools) -> tuple[Parameter, ...]:
    """Friction shows only in a body that slides, and mass only in one that meets another."""
    meets = np.asarray((gaps < NEAR).any(axis=(0, 2)))
    parameters = []
    for index, body in enumerate(scene.bodies):
        if moving[index] and body.friction:
            parameters.append(Parameter(body.name, "friction", FRICTION_SPREAD))
        if moving[index] and meets[index] and body.shape not in ("pusher", "roof"):
            parameters.append(Parameter(body.name, "mass", MASS_SPREAD))
    return tuple(parameters)


def _filtered(context: Context) -> tuple[Floats, Floats]:
    """The mean and covariance after the context. Each parameter is its usual value unless the sightings say not."""
    size = int(context.free.sum())
    spreads = np.array([parameter.spread for parameter in context.parameters])
    logs = np.zeros(len(spreads))
    for _ in range(MOST_PASSES):
        run = Filter(context, logs)
        run.run()
        usual = _seem_usual(run.mean[size:], np.diag(run.covariance)[size:], spreads)
        mean, covariance = _given_zero(run.mean, run.covariance, size + np.flatnonzero(usual))
        if (np.abs(mean[size:] - logs) < SETTLED).all():
            break
        logs = logs + np.clip(mean[size:] - logs, -LONGEST_STEP, LONGEST_STEP)
    mean[size:] = np.clip(mean[size:], logs - LONGEST_STEP, logs + LONGEST_STEP)
    return mean, covariance


def _seem_usual(logs: Floats, variances: Floats, spreads: Floats) -> Bools:
    """Whether each log is more likely zero than not, by the ratio of its densities at zero, after and before."""
    variances = np.maximum(variances, np.finfo(float).eps)
    log_ratio = np.log(spreads) - np.log(variances) / 2 - logs**2 / (2 * variances)
    return np.asarray(log_ratio + np.log(USUAL_ODDS) > 0)


def _given_zero(mean: Floats, covariance: Floats, entries: Array) -> tuple[Floats, Floats]:
    """A Gaussian, given that some of its entries are zero."""
    gain = covariance[:, entries] @ np.linalg.pinv(covariance[np.ix_(entries, entries)])
    mean = mean - gain @ mean[entries]
    covariance = covariance - gain @ covariance[entries]
    mean[entries] = 0
    covariance[entries] = 0
    covariance[:, entries] = 0
    return mean, covariance


def _symmetric_root(covariance: Floats) -> Floats:
    """The root that changes little with the covariance, so that one seed gives like draws in two like scenes."""
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    return np.asarray(root * (np.diag(covariance) > 0)[:, None])
