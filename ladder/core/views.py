"""A case at a model's own pace, and under the actions that it knows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.render import Footage
from wmladder.envs.tabletop.world import Motion
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.simulate import play

ActionSet = tuple[tuple[float, ...], ...]


def nearest(actions: Floats, action_set: ActionSet) -> Array:
    """For actions [..., s * A], the indices [..., s] of the nearest in the set."""
    each = actions.reshape(*actions.shape[:-1], actions.shape[-1] // len(action_set[0]), 1, len(action_set[0]))
    return np.asarray(((each - action_set) ** 2).sum(axis=-1).argmin(axis=-1))


def snapped(actions: Floats, action_set: ActionSet | None) -> Floats:
    if action_set is None:
        return actions
    return np.asarray(np.array(action_set, np.float32)[nearest(actions, action_set)].reshape(actions.shape))


def under_action_set(case: Case, action_set: ActionSet) -> Case:
    """Simulate the case again with the nearest actions of a set, so that the truth is for what the model is told."""
    branches = dict(case.branches)
    for name, branch in branches.items():
        if not np.array_equal(actions := snapped(branch.actions, action_set), branch.actions):
            beyond = branch.future.poses.shape[1] - branch.horizon
            branches[name] = play(branch.scene, actions, seeds=[branch.snapshot.seed], beyond=beyond)
    return replace(case, branches=branches)


def with_stride(
    case: Case, footage: Mapping[str, Footage], stride: int, steps: int | None = None
) -> tuple[Case, dict[str, Footage]]:
    """Keep every `stride`-th frame, counted from the context's last, and at most `steps` of the future."""
    first = (case.first.context - 1) % stride
    horizon = min(case.first.horizon // stride, steps or case.first.horizon)
    frames = slice(first, case.first.context + horizon * stride, stride)

    def thin(branch: Branch) -> Branch:
        later = slice(stride - 1, 2 * horizon * stride, stride)  # rung 2 looks twice as far where it can
        return replace(
            branch,
            actions=branch.actions[first : frames.stop - 1].reshape(-1, stride * branch.actions.shape[1]),
            past=Motion(branch.past.poses[:, first::stride], branch.past.velocities[:, first::stride]),
            future=Motion(branch.future.poses[:, later], branch.future.velocities[:, later]),
            stride=stride,
        )

    branches = {name: thin(branch) for name, branch in case.branches.items()}
    return replace(case, branches=branches), {name: clip[frames] for name, clip in footage.items()}
