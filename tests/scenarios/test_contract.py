"""What every registered scenario must satisfy."""

import json

import numpy as np
import pytest

from wmladder.envs.errors import InputError
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.scene import TABLE_HALF, Scene
from wmladder.envs.world import World
from wmladder.ladder.readout import read
from wmladder.scenarios import registry
from wmladder.scenarios.case import CONTEXT, CaseId, require
from wmladder.scenarios.looks import FLOORS, palettes, styles
from wmladder.scenarios.registry import all_scenarios, make_case
from wmladder.scenarios.seeds import derive

every_scenario = pytest.mark.parametrize("name", [entry.name for entry in all_scenarios()])


@every_scenario
def test_an_id_gives_one_case_and_other_ids_give_others(name):
    first, again = (make_case(CaseId(name, 0)).first for _ in range(2))
    assert first.scene == again.scene
    np.testing.assert_array_equal(first.future.poses, again.future.poses)
    for other in (CaseId(name, 1), CaseId(name, 0, seed=1), CaseId(name, 0, split="train")):
        scene = make_case(other).first.scene
        assert scene.bodies != first.scene.bodies and scene.look != first.scene.look


@every_scenario
def test_the_truth_follows_from_the_stored_scene_and_actions(name):
    for branch in make_case(CaseId(name, 2)).branches.values():
        assert branch.context == CONTEXT and branch.actions.dtype == np.float32
        world = World(Scene.from_dict(json.loads(json.dumps(branch.scene.to_dict()))), [branch.snapshot.seed])
        np.testing.assert_array_equal(world.run(branch.actions).poses[0], branch.poses[1:])
        assert np.abs(branch.future.poses[..., :2]).max() < TABLE_HALF


@every_scenario
def test_every_body_that_shows_can_be_read(name):
    for branch in make_case(CaseId(name, 3)).branches.values():
        footage = RayCaster(branch.scene, (128, 128)).film(branch.poses)
        error = np.linalg.norm(
            read(branch.scene, footage.frames).positions - branch.scene.positions(branch.poses), axis=-1
        )
        assert error[footage.visible >= 0.5].max() < 0.006
        assert np.isnan(error[footage.hidden]).all()


def test_held_out_looks_are_never_trained_on_though_their_parts_are():
    assert not set(styles("test")) & {*styles("train"), *styles("validation")}
    assert {palette for palette, _ in styles("train")} == set(palettes())
    assert {floor for _, floor in styles("train")} == set(FLOORS)


def test_pushing_scenes_vary_and_the_pusher_touches_things():
    branches = [make_case(CaseId("pushing", index)).first for index in range(24)]
    assert len({branch.scene.names for branch in branches}) > 6
    assert len({len(branch.scene.fixtures) for branch in branches}) > 2
    touched = 0
    for branch in branches:
        gaps = np.linalg.norm(branch.poses[:, 1:, :2] - branch.poses[:, :1, :2], axis=-1)
        touched += (gaps < [0.05 + body.reach for body in branch.scene.bodies[1:]]).any()
    assert touched >= 20


def test_seeds_are_stable():
    # The first 63 bits of the SHA-256 of "0\x1ftest". Changing this changes every scene.
    assert derive(0, "test") == 0x5982B6B5931CAD9E >> 1


def test_a_generator_that_never_succeeds_stops_with_its_reason(monkeypatch):
    all_scenarios()
    monkeypatch.setattr(registry, "_SCENARIOS", {})
    registry.scenario("hopeless", rung=2, stratum="x")(lambda rng: require(False, "the ball is square"))
    with pytest.raises(InputError, match=r"no valid case in 300 draws: the ball is square \(300\)"):
        make_case(CaseId("hopeless", 0))
