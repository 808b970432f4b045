"""The tabletop's family. Importing it registers the tabletop's scenarios."""

from collections.abc import Sequence
from functools import partial
from typing import Self, cast

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.discovery import import_all
from wmladder.envs.core.episode import Policy
from wmladder.envs.tabletop.episode import TabletopEpisode
from wmladder.envs.tabletop.scene import EMPTY_TABLE, FRAME_DT, TABLE_HALF, TabletopScene
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.family import PRACTICE_EPISODES, Family, ModelView, register_family
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.mix import PRACTICE_MIX
from wmladder.scenarios.tabletop import evidence, generators
from wmladder.scenarios.tabletop.about import TABLETOP_ABOUT
from wmladder.scenarios.tabletop.scripted.controller import scripted
from wmladder.scenarios.tabletop.scripted.gains import TUNED, Gains
from wmladder.scenarios.tabletop.trained_policy import policy_network

TOP_SPEED = 2.0  # m/s; faster bodies can pass through thin walls


@register_family
class TabletopFamily(Family[TabletopScene]):
    kind = TabletopScene.kind
    readout = "likeness"
    learned_baselines = ("latent",)
    takes_action_sets = True
    episode_extra = "contacts"
    about = TABLETOP_ABOUT
    about_one_suite = True

    @classmethod
    def of(cls, scene: TabletopScene) -> Self:
        return cls(EMPTY_TABLE)

    def practice(self, index: int) -> Branch:
        return make_case(CaseId("pushing", index, split="train")).first

    def rollout_practice(self, index: int) -> Branch:
        return make_case(CaseId(("pushing-v2", "passive-v2")[index % 2], index, split="validation")).first

    def conditions(self) -> dict[str, object]:
        return {"renderer": "raycast"}

    def dataset_note(self) -> str:
        return "No scene, and no pairing of palette and floor, is shared with wmladder's held-out suites."

    def probe_case(self, seed: int, index: int) -> Case:
        return make_case(PRACTICE_MIX.case_id(seed, "validation", index))

    def layout(self, scene: TabletopScene) -> str:
        """What moves or stands in the way. The pusher is often placed at random, and so is left out."""
        bodies = scene.bodies[1:] or scene.bodies
        moving = [(body.position, body.velocity, body.shape) for body in bodies]
        return repr((moving, [fixture.center for fixture in scene.fixtures]))

    def check_physics(self, branches: Sequence[Branch]) -> Finding:
        steps = np.concatenate([_step_lengths(branch) for branch in branches])
        speed = float(steps.max()) / FRAME_DT
        inside = all(np.abs(branch.future.positions[..., :2]).max() < TABLE_HALF for branch in branches)
        text = f"The top speed is {speed:.2f} m/s, and {'no' if inside else 'a'} body leaves the table."
        fix = f"Start bodies apart, and below {TOP_SPEED:g} m/s."
        return Finding.of("physics", inside and speed < TOP_SPEED, text, fix)

    def identifiable(self, case: Case, view: ModelView) -> bool:
        if case.change and case.change.evidence in evidence.ESTIMATORS:
            return evidence.reveals(case, view)
        return super().identifiable(case, view)

    def begin_episode(self, case: Case) -> TabletopEpisode:
        assert case.goal is not None
        branch = case.first
        scene = cast(TabletopScene, branch.scene)
        return TabletopEpisode(scene, case.goal, branch.past, branch.past_actions, branch.snapshot)

    def scripted_policy(self, case: Case) -> Policy:
        gains = TUNED.get(case.id.scenario, Gains())
        return cast(Policy, partial(scripted, gains=gains))

    def trained_policy(self, case: Case) -> tuple[Policy, Floats] | None:
        network = policy_network(case.id.scenario)
        if network is None:
            return None
        return cast(Policy, network.act), network.curve

    def training_actions(self, scenario: str) -> Floats:
        cases = [make_case(CaseId(scenario, index, split="train")) for index in range(PRACTICE_EPISODES)]
        return np.concatenate([case.first.future_actions for case in cases])


def _step_lengths(branch: Branch) -> Floats:
    """How far any body moves in any frame, flat, in metres."""
    return np.asarray(np.linalg.norm(np.diff(branch.clip.positions, axis=0), axis=-1).ravel())


import_all(generators)
