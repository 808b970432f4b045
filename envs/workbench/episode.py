"""A workbench episode with a goal, and what a policy may observe of it."""

from typing import cast

import numpy as np

from wmladder.envs.core.episode import GoalEpisode, Observation
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.scene import WorkbenchScene


class WorkbenchEpisode(GoalEpisode):
    def observe(self) -> Observation:
        """The latest frames' positions, also of a body that is out of sight, and no velocity."""
        scene = cast(WorkbenchScene, self.scene)
        numbers = {
            "positions": self.past.positions,
            "proprio": hand_states(self.past.positions[-1]),
            "steps_left": [self.steps_left],
            "goal": self.goal.position,
            "sizes": [body.size for body in scene.bodies],
            "fixtures": [(*fixture.center, *fixture.size, *fixture.turn) for fixture in scene.fixtures],
        }
        return {name: np.array(values, np.float32) for name, values in numbers.items()}
