"""The family of one user's environment."""

from dataclasses import replace
from typing import Self

import numpy as np

from wmladder.envs.core.acting import RANDOM, Acting
from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.goal import SceneGoal
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.replay.scene import ReplayScene
from wmladder.envs.replay.survey import host_of
from wmladder.scenarios.acting.family import SOURCE_WORDS, ActingFamily, draw_effort
from wmladder.scenarios.acting.recordings import Recording
from wmladder.scenarios.acting.templates import too_rare
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.family import register_family
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.tags import GOAL_IMAGE, REWARD
from wmladder.scenarios.replay import generators
from wmladder.scenarios.replay.calibration import image_maps

ABOUT = {
    1: {"truth": "The task's tracked points in the next frame, under the actions that the run was set up with."},
    2: {"truth": "Many frames in a row, under new actions, and under none where the motion lasts."},
    3: {"truth": "The position of a point that the task itself reports as hidden for a while."},
    4: {"truth": "Two futures, called branches, from one state: under two sequences of actions, or one against none."},
    5: {"truth": "One seed and one sequence of actions, with and without one of the task's own changes."},
    6: {
        "truth": "64 possible futures from one history. Hidden noise is added to the actions, and a mark in the frames "
        "says so. Twin scenes have neither, and so have only one future."
    },
}
RANDOM_LEAD = 20  # frames, at most, of random actions before a scene starts
TARGET_SPEED = 0.06  # share of its bounds that a random target travels in a frame


@register_family
class ReplayFamily(ActingFamily[ReplayScene]):
    kind = ReplayScene.kind
    readout = "learned-points"
    default_size = 96
    intervention_refusal = "Give wmladder.task its own changes."
    about = ABOUT

    @classmethod
    def of(cls, scene: ReplayScene) -> Self:
        return cls(ReplayScene(scene.bodies, scene.address, scene.info, scene.acting))

    @property
    def acting(self) -> Acting:
        return self.world.acting

    @property
    def label(self) -> str:
        return self.world.info.name

    @property
    def libraries(self) -> tuple[str, ...]:
        return ()

    @property
    def objective(self) -> str:
        return GOAL_IMAGE if "success" in self.world.info.hooks else REWARD

    def follow(self, rng: Draw, lead: int, frames: int) -> tuple[ReplayScene, Floats]:
        world = self.world
        acting = self.acting
        seed = int(rng.integers(2**31))
        if acting.source == RANDOM:
            scene = self.after(replace(world, seed=seed), self.random_actions(rng, world, 1 + lead % RANDOM_LEAD))
            return scene, self.random_actions(rng, scene, frames, draw_effort(rng))
        own = host_of(world).act(seed, lead + frames, vars(acting))
        actions = world.info.actions.converted(own, world.action_space)
        return self.after(replace(world, seed=seed), actions[:lead]), actions[lead:]

    def random_actions(self, rng: Draw, scene: ReplayScene, frames: int, effort: float = 1.0) -> Floats:
        """A target travels to each random place. If it jumped there, the driven body would fling what it meets."""
        actions = super().random_actions(rng, scene, frames, effort)
        space = scene.action_space
        if not space.held:
            return actions
        low, high = space.bounds
        target = np.array(space.rest, np.float32)
        for frame, wanted in enumerate(actions):
            steps = np.abs(wanted - target) / np.maximum(TARGET_SPEED * (high - low), np.finfo(np.float32).tiny)
            target = np.clip(target + (wanted - target) / max(steps.max(), 1), low, high)
            actions[frame] = target
        return actions

    def recorded_start(self, rng: Draw, recording: Recording, first: int) -> ReplayScene:
        seed = int(rng.integers(2**31)) if recording.seed is None else recording.seed
        return self.after(
            replace(self.world, seed=seed), np.clip(recording.actions[:first], *self.world.action_space.bounds)
        )

    def after(self, scene: ReplayScene, actions: Floats) -> ReplayScene:
        return replace(scene, lead_in=(*scene.lead_in, *map(tuple, actions.tolist())))

    def solves(self, case: Case, frame: Trajectory) -> bool:
        assert isinstance(case.goal, SceneGoal)
        unit = self.world.info.unit
        return host_of(self.world).solved(frame.positions / unit, case.goal.positions / unit)

    def in_image(self, scene: ReplayScene, clip: Trajectory, positions: Floats) -> Floats:
        return image_maps(self).to_points(positions)[..., :2]

    def conditions(self) -> dict[str, object]:
        world = self.world
        return {
            "task": self.label,
            "task_digest": world.info.digest,
            "action_repeat": world.address.action_repeat,
            "scale": world.scale,
            "renderer": "the task's own",
            **self.acting_conditions(),
        }

    def run_note(self) -> str:
        world = self.world
        libraries = host_of(world).describe()["libraries"]
        versions = " and ".join(f"{name} {version}" for name, version in libraries.items())
        space = world.action_space
        rest = "repeating the last action" if space.held else f"the action {list(space.rest)}"
        return (
            f"{self.label} was stepped and drawn by its own code{f' ({versions})' if versions else ''}, "
            f"with {world.dt:g} s of simulated time between frames. Doing nothing means {rest}. A keypoint network "
            f"finds the bodies in predicted frames, and `floor` is its error on true ones.{self.acting_note()}"
        )

    def dataset_note(self) -> str:
        return f"They show {self.label} under {SOURCE_WORDS[self.acting.source]}."

    def skip_reason(self, entry: Scenario) -> str:
        return generators.missing_hook(self.world, entry.rung) or too_rare(self, entry)

    def layout(self, scene: ReplayScene) -> str:
        return repr((scene.seed, scene.lead_in))
