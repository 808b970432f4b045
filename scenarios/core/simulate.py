"""Turn a scene and actions into branches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.kinds import AnyWorld, open_world
from wmladder.envs.tabletop.scene import ACTION_SIZE, Scene, Vec2
from wmladder.envs.tabletop.world import Motion, Snapshot, World, deduplicate_seeds
from wmladder.scenarios.core.case import CONTEXT, Branch
from wmladder.scenarios.core.limits import MAX_STRIDE

Policy = Callable[[Floats], Floats]  # poses [O, 3] to an action


def idle(frames: int, size: int = ACTION_SIZE) -> Floats:
    """Actions that do nothing."""
    return np.zeros((frames, size), np.float32)


def hold(action: Vec2, frames: int, total: int) -> Floats:
    """One action for some frames, and then none until there are `total`."""
    actions = idle(total)
    actions[:frames] = action
    return actions


def history(world: AnyWorld, actions: Floats) -> Motion:
    """The present frame, and those that follow from the actions."""
    return _join([_now(world), world.run(actions)])


def play(scene: Scene, actions: Floats, *, seeds: Sequence[int] = (0,), beyond: int = 0) -> Branch:
    """Simulate actions [C - 1 + K, 2] from the scene's start, with one future for each seed.

    The futures run on for `beyond` idle frames after the horizon.
    """
    actions = np.asarray(actions, np.float32)
    world = open_world(scene, seeds[:1])
    past = history(world, actions[: CONTEXT - 1])
    snapshot = world.snapshot()
    plan = np.concatenate([actions[CONTEXT - 1 :], idle(beyond, actions.shape[1])])
    future = world.run(plan) if len(seeds) == 1 else resume(scene, snapshot, plan, seeds)
    return Branch(scene, actions, past, future, snapshot)


def follow(scene: Scene, policy: Policy, horizon: int) -> Branch:
    """Simulate a policy that watches the bodies."""
    world, actions = World(scene), idle(CONTEXT - 1 + horizon)
    poses, velocities, snapshot = [world.poses], [world.velocities], world.snapshot()
    for t in range(len(actions)):
        if t == CONTEXT - 1:
            snapshot = world.snapshot()
        actions[t] = policy(poses[-1][0])
        world.step(actions[t])
        poses.append(world.poses)
        velocities.append(world.velocities)
    past, future = (
        Motion(np.stack(poses[span], 1), np.stack(velocities[span], 1))
        for span in (slice(CONTEXT), slice(CONTEXT, None))
    )
    return Branch(scene, actions, past, future, snapshot)


def branch_off(branch: Branch, actions: Floats) -> Branch:
    """The same past, followed by other actions [K, 2]."""
    actions = np.asarray(actions, np.float32)
    future = resume(branch.scene, branch.snapshot, actions, [branch.snapshot.seed])
    return replace(branch, actions=np.concatenate([branch.actions[: branch.context - 1], actions]), future=future)


def first_step(branch: Branch) -> Branch:
    """Cut to the frames that one step of any model can span."""
    future = Motion(branch.future.poses[:, :MAX_STRIDE], branch.future.velocities[:, :MAX_STRIDE])
    return replace(branch, actions=branch.actions[: branch.context - 1 + MAX_STRIDE], future=future)


def history_end(scene: Scene, actions: Floats) -> tuple[Floats, Floats]:
    """The poses and velocities [O, 3] in the last frame of the context."""
    motion = open_world(scene).run(actions[: CONTEXT - 1])
    return motion.poses[0, -1], motion.velocities[0, -1]


def resume(scene: Scene, snapshot: Snapshot, actions: Floats, seeds: Sequence[int]) -> Motion:
    """Simulate onwards from a snapshot, with fresh randomness from each seed."""
    distinct, which = deduplicate_seeds(scene, seeds) if np.ndim(actions) == 2 else (seeds, slice(None))
    world = open_world(scene, distinct)
    world.restore(snapshot, keep_seeds=True)
    motion = world.run(actions)
    return Motion(motion.poses[which], motion.velocities[which])


def _now(world: AnyWorld) -> Motion:
    return Motion(world.poses[:, None], world.velocities[:, None])


def _join(parts: Sequence[Motion]) -> Motion:
    return Motion(
        np.concatenate([part.poses for part in parts], axis=1),
        np.concatenate([part.velocities for part in parts], axis=1),
    )
