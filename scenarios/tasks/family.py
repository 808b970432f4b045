"""The family of one task. Importing it registers the generators that every task gets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self, cast

import numpy as np

from wmladder.envs.core.acting import RANDOM, RECORDED, Acting
from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.discovery import import_all
from wmladder.envs.core.goal import SceneGoal
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.tasks.scene import GOAL_TOLERANCES, JOINTS, TaskScene
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.scenarios.acting.family import SOURCE_WORDS, ActingFamily
from wmladder.scenarios.acting.recordings import Recording
from wmladder.scenarios.acting.templates import too_rare
from wmladder.scenarios.core.case import Branch, Case, require
from wmladder.scenarios.core.family import ModelView, register_family
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.tags import GOAL_IMAGE, REWARD
from wmladder.scenarios.tasks import generators
from wmladder.scenarios.tasks.about import TASK_ABOUT
from wmladder.scenarios.tasks.evidence import motion_reveals
from wmladder.scenarios.tasks.following import advance, follow_policy, replay_recording
from wmladder.scenarios.tasks.generating import draw_scene, practice_branch, random_actions, reset_scene


@register_family
class TaskFamily(ActingFamily[TaskScene]):
    kind = TaskScene.kind
    readout = "keypoints"
    intervention_refusal = "For changes to the bodies of an MJCF file, use --scenario mjcf:FILE."
    about = TASK_ABOUT

    @classmethod
    def of(cls, scene: TaskScene) -> Self:
        return cls(TaskScene(scene.bodies, scene.spec, scene.info))

    def practice(self, index: int) -> Branch:
        return practice_branch(self.world, index) if self.acting.source == RANDOM else super().practice(index)

    @property
    def acting(self) -> Acting:
        return self.world.spec.acting

    @property
    def objective(self) -> str:
        return GOAL_IMAGE if self.world.spec.source in GOAL_TOLERANCES else REWARD

    def follow(self, rng: Draw, lead: int, frames: int) -> tuple[TaskScene, Floats]:
        if self.acting.source == RANDOM:
            scene = draw_scene(rng, self.world)
            return scene, random_actions(rng, scene, frames)
        return follow_policy(reset_scene(rng, self.world), lead, frames)

    def recorded_start(self, rng: Draw, recording: Recording, first: int) -> TaskScene:
        scene = reset_scene(rng, self.world)
        if recording.seed is not None:
            scene = shared_simulator(scene.spec).at_rest(replace(self.world, seed=recording.seed))
        return replay_recording(scene, recording, first)

    def after(self, scene: TaskScene, actions: Floats) -> TaskScene:
        return advance(scene, actions)

    def places(self, recording: Recording) -> bool:
        return recording.qpos is not None or super().places(recording)

    def random_actions(self, rng: Draw, scene: TaskScene, frames: int, effort: float = 1.0) -> Floats:
        return random_actions(rng, scene, frames, effort)

    def solves(self, case: Case, frame: Trajectory) -> bool:
        """Every object must be near its goal, and every switch as it is there."""
        goal = case.goal
        assert isinstance(goal, SceneGoal)
        distances = np.linalg.norm(frame.positions - goal.positions, axis=-1)[self.world.passive]
        switches, wanted = (self.world.split(state[JOINTS:])[2] for state in (frame.state, np.array(goal.state)))
        return bool((distances <= GOAL_TOLERANCES[self.world.spec.source]).all() and (switches == wanted).all())

    @property
    def label(self) -> str:
        return self.world.spec.label

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.world.spec.libraries

    def conditions(self) -> dict[str, object]:
        spec = self.world.spec
        conditions: dict[str, object] = {
            "task": spec.label,
            "action_repeat": spec.action_repeat,
            "camera": spec.camera or "default",
            "scale": self.world.scale,
            "renderer": "cpu" if spec.cpu else "opengl, draft quality" if spec.draft else "opengl",
            **self.acting_conditions(),
        }
        if spec.resolved:
            conditions["task_digest"] = spec.resolved.digest
            conditions["resolved_camera"] = spec.resolved.camera_text
            if spec.resolved.keyframe:
                conditions["keyframe"] = spec.resolved.keyframe
        return conditions

    def run_note(self) -> str:
        renderer = "wmladder's CPU renderer" if self.world.spec.cpu else "MuJoCo's own renderer"
        return (
            f"{self.label} was drawn by {renderer}, with {self.world.dt:g} s of simulated time between frames. "
            "A keypoint network finds the bodies in predicted frames, and `floor` is its error on true ones. "
            "Positions are relative to the camera."
            f"{self.acting_note()}"
        )

    def dataset_note(self) -> str:
        starts = "No start is shared with wmladder's held-out suites."
        if self.acting.source == RECORDED:
            starts = "A suite from the same recordings shares their starts, so score on others."
        return (
            f"They show {self.label} under {SOURCE_WORDS[self.acting.source]}, with an action repeat of "
            f"{self.world.spec.action_repeat}. {starts}"
        )

    def validate(self, case: Case, branch: Branch, rung: int) -> None:
        """Reject scenes whose bodies leave the view, since nothing keeps them in it."""
        if rung == 3:
            return  # the rung's own rule says when the subject must show
        scene = cast(TaskScene, branch.scene)
        shown = scene.sight(branch.runs).visible > 0
        if case.subject:
            require(shown[..., case.subject_index].all(), "the subject leaves the view")
        else:
            groups = list(scene.groups.values()) if rung == 4 else [scene.objects]
            cause = ", in a model without a floor" if shared_simulator(scene.spec).lacks_floor else ""
            for group in groups:
                require(shown[..., group].any(axis=-1).all(), f"the bodies leave the view{cause}")

    def skip_reason(self, entry: Scenario) -> str:
        """Not every machine glides, say, or has a part to push. A user's own scenario is never skipped."""
        if entry.world is None:
            return ""
        if entry.rung == 7 and self.world.spec.source == "mjcf":
            return "An MJCF file has no reward to plan for."
        return too_rare(self, entry)

    def layout(self, scene: TaskScene) -> str:
        return repr((scene.start, scene.seed))

    def check_physics(self, branches: Sequence[Branch]) -> Finding:
        return Finding(True, "physics", "MuJoCo gave no warning.")

    def identifiable(self, case: Case, view: ModelView) -> bool:
        if case.change and case.change.evidence == "motion":
            return motion_reveals(case, view)
        return super().identifiable(case, view)

    def scenery(self, scene: TaskScene) -> tuple[Floats, Floats]:
        return shared_simulator(scene.spec).scenery(scene)


import_all(generators)
