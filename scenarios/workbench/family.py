"""The workbench's family. Importing it registers the workbench's scenarios."""

from collections.abc import Sequence
from functools import partial
from typing import Self, cast

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.discovery import import_all
from wmladder.envs.core.episode import Policy
from wmladder.envs.workbench.episode import WorkbenchEpisode
from wmladder.envs.workbench.scene import EMPTY_BENCH, WorkbenchScene
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.family import PRACTICE_EPISODES, Family, ModelView, register_family
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.mix import TRAIN, mix_names
from wmladder.scenarios.workbench import evidence, generators
from wmladder.scenarios.workbench.about import WORKBENCH_ABOUT
from wmladder.scenarios.workbench.controller import TUNED, Gains, controller
from wmladder.scenarios.workbench.generating import stays_in_tray
from wmladder.scenarios.workbench.space import measure_space
from wmladder.scenarios.workbench.starts import require_good_start

TOP_SPEED = 3.0  # m/s; faster bodies can pass through a board
ROLLOUTS = ("bench-place", "bench-push", "bench-roll", "bench-stack", "bench-topple")


@register_family
class WorkbenchFamily(Family[WorkbenchScene]):
    kind = WorkbenchScene.kind
    readout = "solids"
    episode_extra = "orientations"
    about = WORKBENCH_ABOUT
    about_one_suite = True

    @classmethod
    def of(cls, scene: WorkbenchScene) -> Self:
        return cls(EMPTY_BENCH)

    def practice(self, index: int) -> Branch:
        return make_case(CaseId("bench-mixed", index, split="train")).first

    def rollout_practice(self, index: int) -> Branch:
        turn, which = divmod(index, len(ROLLOUTS))
        return make_case(CaseId(ROLLOUTS[which], turn, split="validation")).first

    def dataset_note(self) -> str:
        return (
            "They show the workbench. No scene, and no pairing of bench top and wall, is shared with wmladder's "
            "held-out suites."
        )

    def probe_case(self, seed: int, index: int) -> Case:
        return make_case(mix_names(2, self.kind)[TRAIN].case_id(seed, "validation", index))

    def validate(self, case: Case, branch: Branch, rung: int) -> None:
        require_good_start(cast(WorkbenchScene, branch.scene))

    def layout(self, scene: WorkbenchScene) -> str:
        bodies = [(body.position, body.velocity, body.shape) for body in scene.bodies[2:]]
        return repr((bodies, [fixture.center for fixture in scene.fixtures]))

    def check_physics(self, branches: Sequence[Branch]) -> Finding:
        speed = max(float(np.linalg.norm(branch.clip.velocities, axis=-1).max()) for branch in branches)
        inside = all(map(stays_in_tray, branches))
        text = f"The top speed is {speed:.2f} m/s, and {'no' if inside else 'a'} body leaves the tray."
        return Finding.of("physics", inside and speed < TOP_SPEED, text, f"Keep bodies in it, below {TOP_SPEED:g} m/s.")

    def identifiable(self, case: Case, view: ModelView) -> bool:
        if case.change and case.change.evidence in evidence.ESTIMATORS:
            return evidence.reveals(case, view)
        return super().identifiable(case, view)

    def measure_space(
        self, branch: Branch, positions: Floats, orientations: Floats, counted: Bools
    ) -> dict[str, float]:
        return measure_space(branch, positions, orientations, counted)

    def begin_episode(self, case: Case) -> WorkbenchEpisode:
        assert case.goal is not None
        branch = case.first
        return WorkbenchEpisode(branch.scene, case.goal, branch.past, branch.past_actions, branch.snapshot)

    def scripted_policy(self, case: Case) -> Policy:
        return partial(controller, gains=TUNED.get(case.id.scenario, Gains()))

    def training_actions(self, scenario: str) -> Floats:
        cases = [make_case(CaseId(scenario, index, split="train")) for index in range(PRACTICE_EPISODES)]
        return np.concatenate([case.first.future_actions for case in cases])


import_all(generators)
