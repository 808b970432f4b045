"""Simple predictors to set a model beside. On the pixel track they are drawn, resized and read as it is."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.kinds import renderer_of
from wmladder.envs.render.stage import ROTATED_GRID
from wmladder.envs.tasks.scene import OutsideScene, TaskSpec
from wmladder.ladder.core.exchange import PIXELS, PROBE, Answer, Request
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.models.access import keep_on_table
from wmladder.ladder.models.queries import make_prompt, make_query
from wmladder.ladder.readout.filmed import Reference
from wmladder.scenarios.tasks.generators import training_branches

MEAN_FRAME_EPISODES = 16

# From a reference, a branch and a track to one sample at the suite's size; None where it has no meaning.
Baseline = Callable[[Reference, str, str], Answer | None]


def _drawn(reference: Reference, branch: str, track: str, poses: Floats) -> Answer:
    """Answer with poses [S, K, O, 3]."""
    scene = reference.case.branches[branch].scene
    if track == PIXELS and not isinstance(scene, OutsideScene):
        return Answer(reference.draw(scene, poses))
    # Points do not say how an outside scene's parts are turned, so there they are scored as they are.
    shown = reference.scored(branch, track)[..., None]
    return Answer(positions=np.where(shown, scene.positions(poses), np.nan))


def _held(reference: Reference, branch: str, frame: Frames) -> Answer:
    return Answer(np.broadcast_to(frame, (1, reference.case.branches[branch].horizon, *frame.shape)))


def _hold_frame(reference: Reference, branch: str, track: str, index: int) -> Answer:
    truth = reference.case.branches[branch]
    if track == PIXELS:
        return _held(reference, branch, reference.past(branch).frames[index])
    if track == PROBE:
        past = reference.probe_past[branch]
        return Answer(positions=np.tile(past[max(index, -len(past))], (1, truth.horizon, 1, 1)))
    return _drawn(reference, branch, track, np.tile(truth.past.poses[0, index], (1, truth.horizon, 1, 1)))


def true_future(reference: Reference, branch: str, track: str) -> Answer | None:
    """Not a baseline but the floor: what a perfect prediction scores."""
    return Answer(reference.future(branch).frames[None]) if track == PIXELS else None


def mean_frame(reference: Reference, branch: str, track: str) -> Answer | None:
    scene = reference.case.first.scene
    rig = scene.rig if isinstance(scene, OutsideScene) else None
    return _held(reference, branch, _training_mean(rig, reference.size)) if track == PIXELS else None


@lru_cache(maxsize=1)
def _training_mean(rig: TaskSpec | None, size: int) -> Frames:
    branches = training_branches(rig or "pushing", MEAN_FRAME_EPISODES)
    means = [
        renderer_of(branch.scene, size).frames(branch.poses[:: 16 if rig else 4]).mean(axis=0) for branch in branches
    ]
    return np.asarray(np.mean(means, axis=0).round(), dtype=np.uint8)


def _straight_lines(reference: Reference, branch: str, track: str, points: int, visible: float) -> Floats:
    """Poses [C + K, O, 3] on a line through each body's last few sightings. A body never seen is NaN."""
    truth, history = reference.case.branches[branch], reference.history(branch, track)
    seen, axes = (history.positions, 3) if isinstance(truth.scene, OutsideScene) else (history.poses, 2)
    times = np.arange(truth.context + truth.horizon)
    poses = np.full((len(times), *seen.shape[1:]), np.nan)
    for body in range(seen.shape[1]):
        found = np.isfinite(seen[:, body, 0])
        clear = found & (history.visible[:, body] >= visible)
        frames = np.flatnonzero(clear if clear.sum() > 1 else found)[-points:]
        if len(frames):
            poses[:, body] = seen[frames[-1], body]
        if len(frames) > 1:
            slope, start = np.polyfit(frames, seen[frames, body, :axes], 1)
            poses[:, body, :axes] = start + times[:, None] * slope
    return keep_on_table(truth.scene, poses)


def _straight_on(reference: Reference, branch: str, track: str, points: int, visible: float) -> Answer:
    poses = _straight_lines(reference, branch, track, points, visible)
    return _drawn(reference, branch, track, poses[None, reference.case.branches[branch].context :])


def freeze(reference: Reference, branch: str, track: str) -> Answer:
    """Extrapolate until the subject disappears, and leave it there."""
    truth, subject = reference.case.branches[branch], reference.case.subject_index
    poses = _straight_lines(reference, branch, track, THRESHOLDS.fit_frames, THRESHOLDS.fit_visible)
    # A screen hides a body wherever it is.
    _, hidden = renderer_of(truth.scene, reference.size).sight(
        truth.poses if isinstance(truth.scene, OutsideScene) else poses
    )
    for gone in np.flatnonzero(hidden[:, subject])[:1]:
        poses[gone:, subject] = poses[gone, subject]
    return _drawn(reference, branch, track, poses[None, truth.context :])


def conditional_mean(reference: Reference, branch: str, track: str) -> Answer | None:
    truth = reference.case.branches[branch]
    runs = truth.future.poses[:, : truth.horizon]
    return _drawn(reference, branch, track, runs.mean(axis=0, keepdims=True)) if len(runs) > 1 else None


def subpixel_shifts(reference: Reference, branch: str, track: str) -> Answer | None:
    """A scene's only future, moved about inside one pixel: spread that the frames can hardly show."""
    truth = reference.case.branches[branch]
    if len(truth.future.poses) > 1:
        return None
    shifts = np.pad(np.subtract(ROTATED_GRID, 0.5), ((0, 0), (0, truth.poses.shape[-1] - 2))) * reference.pixel
    return _drawn(reference, branch, track, truth.future.poses[:, : truth.horizon] + shifts[:, None, None])


def latent(reference: Reference, branch: str, track: str) -> Answer | None:
    """The learned baseline, where torch is installed."""
    truth = reference.case.first
    if track != PIXELS or truth.stride > 1 or isinstance(truth.scene, OutsideScene) or find_spec("torch") is None:
        return None
    model = _learned()
    seen = replace(reference, model_size=model.spec.size)
    frames = model.predict(make_query([(make_prompt(seen, Request(branch, branch), model.spec), 0)], model.spec))
    return Answer(resize(frames, (reference.size, reference.size)))


@lru_cache(maxsize=1)
def _learned() -> Any:
    from wmladder.ladder.models.latent.model import shipped

    return shipped()


BASELINES: dict[str, Baseline] = {
    "repeat": partial(_hold_frame, index=-1),
    "previous_frame": partial(_hold_frame, index=-2),
    "mean_frame": mean_frame,
    "constant_velocity": partial(_straight_on, points=2, visible=0.0),
    "extrapolate": partial(_straight_on, points=THRESHOLDS.fit_frames, visible=THRESHOLDS.fit_visible),
    "freeze": freeze,
    "conditional_mean": conditional_mean,
    "subpixel_shifts": subpixel_shifts,
    "latent": latent,
}
