"""Whether a task's history reveals a change of its physics, judged from just what a model gets."""

from typing import cast

import numpy as np

from wmladder.envs.tasks.fitting import misfit
from wmladder.envs.tasks.scene import TaskScene, joint_state
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.family import READ_NOISE, ModelView
from wmladder.scenarios.core.ids import BASE, CHANGED

MISFIT_RATIO = 2.0  # of mean squared distances
LEAST_FRAMES = 3  # that show an acceleration


def motion_reveals(case: Case, view: ModelView) -> bool:
    """Whether each branch's context fits its own physics clearly better than the other's."""
    if not view.uses_actions:
        return False
    return _tells_apart(case, BASE, CHANGED, view) and _tells_apart(case, CHANGED, BASE, view)


def _tells_apart(case: Case, name: str, other: str, view: ModelView) -> bool:
    """Whether the other branch's physics fits what was seen, from any start nearby, clearly worse than its own."""
    seen = view.known_positions(name)[-view.context :]
    if view.context < LEAST_FRAMES or np.isnan(seen).all():
        return False
    branch = case.branches[name]
    start = joint_state(branch.past)[-view.context]
    actions = branch.past_actions[1 - view.context :].reshape(-1, branch.scene.action_space.size)
    own = misfit(cast(TaskScene, branch.scene), start, actions, seen)
    others = misfit(cast(TaskScene, case.branches[other].scene), start, actions, seen)
    return others > MISFIT_RATIO * own + (READ_NOISE * view.pixel) ** 2
