"""The arrays of an example's stored clip. `ladder.report.clips.clip` lists them."""

from dataclasses import replace

import numpy as np

from wmladder.envs.core.actions import snap_actions
from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.resize import resize
from wmladder.envs.core.sizes import within
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import PROBE, UNITLESS
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.planning.model_cost import ModelCost
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.results.summary import tracks_of
from wmladder.ladder.run.preparing import Prepared
from wmladder.ladder.run.scoring import Scored
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.core.suites import Budget

LEAD_IN = 6  # frames of context in a clip
MAX_RUNS = 64  # true futures in a stored clip
MAX_SIDE = 256  # px of a stored clip
RING_POINTS = 24  # of a goal's outline

Arrays = dict[str, Array]


def clip_arrays(scored: Scored, prepared: Prepared, predictor: Predictor, budget: Budget) -> Arrays:
    """All that a report shows of one scene. A model with latents, or on rung 7, is asked once more."""
    filmed = prepared.filmed
    branch = filmed.case.branches[scored.branch]
    arrays: Arrays = {
        "colors": np.array([body.color for body in branch.scene.bodies]),
        "dt": np.array(branch.dt),
        "subject": np.array(filmed.case.subject_index),
    }
    if scored.played is not None:
        arrays["context"] = _context(filmed, scored.branch)
        arrays |= _simulated(filmed, scored.played)
        if scored.plan is not None:
            runner = EpisodeRunner.for_actions(filmed.case, budget, predictor.spec.action_set)
            arrays |= _prefixed("plan_", _plan(scored, scored.plan, filmed, runner, predictor))
        return arrays | _goal(filmed, scored.played)

    arrays |= _branch(scored, prepared, predictor)
    if scored.other_branch:
        other = replace(
            scored, branch=scored.other_branch, positions=scored.other_positions, frames=scored.other_frames
        )
        arrays |= _prefixed("other_", _branch(other, prepared, predictor))
    return arrays


def _prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}{name}": array for name, array in arrays.items()}


def _stored(filmed: FilmedCase, frames: Frames) -> Frames:
    return resize(frames, within(filmed.size, MAX_SIDE))


def _context(filmed: FilmedCase, name: str) -> Frames:
    return _stored(filmed, filmed.past(name).frames[-LEAD_IN:])


def _points(filmed: FilmedCase, clip: Trajectory, positions: Floats) -> Floats:
    """Positions [..., K, O, 3] in a clip's frames, as shares of their width and height [..., K, O, 2]."""
    scene = filmed.case.first.scene
    return filmed.across_frame(family_of(scene).in_image(scene, clip, positions)).astype(np.float32)


def _branch(scored: Scored, prepared: Prepared, predictor: Predictor) -> Arrays:
    """The truth and the prediction in one branch of rungs 1 to 6."""
    filmed = prepared.filmed
    name = scored.branch
    runs = filmed.case.branches[name].runs[:MAX_RUNS]
    arrays: Arrays = {
        "context": _context(filmed, name),
        "truth": _stored(filmed, filmed.future(name).frames),
        "true_tracks": _points(filmed, runs, runs.positions),
    }
    arrays |= _predicted(filmed, runs[0], scored.positions, scored.frames)
    if prepared.rung.uses_sight and filmed.case.subject:
        arrays |= _hidden_path(filmed, name, len(arrays["context"]))
    if tracks_of([scored.row])[0] == PROBE and predictor.wants_probe:
        question = next(question for question in prepared.questions if question.request.name == name)
        arrays["nearest_steps"] = predictor.nearest_steps(question)
    return arrays


def _predicted(filmed: FilmedCase, truth: Trajectory, positions: Floats | None, frames: Frames | None) -> Arrays:
    arrays: Arrays = {}
    if positions is not None:
        arrays["predicted_tracks"] = _points(filmed, truth, positions)
    if frames is not None:
        arrays["predicted"] = _stored(filmed, frames)
    return arrays


def _hidden_path(filmed: FilmedCase, name: str, lead_in: int) -> Arrays:
    """Where the subject truly is in each frame that a clip shows, and whether it is out of sight there."""
    branch = filmed.case.branches[name]
    subject = filmed.case.subject_index
    shown = slice(branch.context - lead_in, None)
    clip = branch.clip[shown]
    return {
        "subject_path": _points(filmed, clip, clip.positions)[:, subject],
        "subject_hidden": filmed.sight(name).visible[shown, subject] < filmed.thresholds.min_visible,
    }


def _simulated(filmed: FilmedCase, path: Trajectory) -> Arrays:
    """What happened in the simulator, [K]."""
    frames = filmed.renderer(filmed.case.first.scene).frames(path)
    return {"truth": _stored(filmed, frames), "true_tracks": _points(filmed, path[None], path[None].positions)}


def _plan(scored: Scored, plan: Floats, filmed: FilmedCase, runner: EpisodeRunner, predictor: Predictor) -> Arrays:
    """A plan [K, A] as the simulator plays it, and as the model predicts it, unless that gives only costs."""
    plan = snap_actions(plan, runner.action_set)
    real = runner.replay(runner.begin(), plan[None])[0]
    arrays = _simulated(filmed, real)
    if tracks_of([scored.row])[0] in UNITLESS:
        return arrays
    positions, frames = ModelCost(predictor, filmed, runner.objective).imagine(runner.begin(), plan)
    stride = predictor.spec.stride
    steps = np.minimum(stride * np.arange(1, len(positions) + 1), len(real)) - 1
    return arrays | {"steps": steps} | _predicted(filmed, real[steps], positions[None], frames)


def _goal(filmed: FilmedCase, played: Trajectory) -> Arrays:
    """Where the goal is in the episode's last frame. There is none if the task is to earn a reward."""
    goal = filmed.case.goal
    if goal is None:
        return {}
    scene = filmed.case.first.scene
    reached = goal.reached(scene, played[-1:])
    points = _points(filmed, reached, reached.positions)[0]
    arrays: Arrays = {"goal_body": np.array(goal.body), "goal_point": points[goal.body]}
    if goal.radius == 0:  # the goal is a whole frame
        frame = goal.reached(scene, filmed.case.first.past[-1:])
        return arrays | {"goal_image": _stored(filmed, filmed.renderer(scene).frames(frame))[0]}
    angles = np.linspace(0, 2 * np.pi, RING_POINTS, endpoint=False)
    ring = reached.repeat(RING_POINTS, axis=0)
    positions = ring.positions.copy()
    positions[:, goal.body, :2] += goal.radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return arrays | {"goal_outline": _points(filmed, ring, positions)[:, goal.body]}
