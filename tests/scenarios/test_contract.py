"""What every scenario of the tabletop must satisfy."""

import numpy as np
import pytest

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.tabletop.planar import planar_poses
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.ladder.checks.scenario import check_scenario
from wmladder.ladder.readout.base import get_readout
from wmladder.scenarios.core import registry
from wmladder.scenarios.core.case import require
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.mix import PRACTICE_MIX
from wmladder.scenarios.core.registry import all_scenarios, get_scenario
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.simulate import resume
from wmladder.scenarios.loading.plugins import family_for
from wmladder.scenarios.tabletop.generating import CONTEXT
from wmladder.scenarios.tabletop.looks import FLOORS, palettes, styles

ENTRIES = [entry for entry in all_scenarios() if entry.built_in and family_for([entry]).kind == "tabletop"]
every_scenario = pytest.mark.parametrize("name", [entry.name for entry in ENTRIES])


@every_scenario
def test_it_passes_the_checker_that_users_scenarios_get(name):
    assert [finding for finding in check_scenario(get_scenario(name), scenes=3) if not finding.ok] == []


@every_scenario
def test_another_seed_gives_another_scene_and_hidden_bodies_are_not_read(name):
    branch, other = (make_case(CaseId(name, 3, seed)).first for seed in (0, 1))
    assert branch.scene.bodies != other.scene.bodies and branch.scene.look != other.scene.look
    assert branch.context == CONTEXT and branch.actions.dtype == np.float32
    footage = shared_renderer(branch.scene, (128, 128)).film(branch.clip)
    reading = get_readout("likeness").read(branch.scene, footage.frames)
    assert np.isnan(reading.positions[footage.hidden]).all()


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
        places = branch.clip.positions[..., :2]
        gaps = np.linalg.norm(places[:, 1:] - places[:, :1], axis=-1)
        touched += (gaps < [0.05 + body.reach for body in branch.scene.bodies[1:]]).any()
    assert touched >= 20


def test_seeds_are_stable():
    # The first 63 bits of the SHA-256 of "0\x1ftest". Changing this changes every scene.
    assert derive(0, "test") == 0x5982B6B5931CAD9E >> 1


def test_a_generator_that_never_succeeds_stops_with_its_reason():
    registry.register_generator("hopeless", rung=2, stratum="x")(lambda rng: require(False, "the ball is square"))
    with pytest.raises(InputError, match=r"no valid case in 300 draws: the ball is square \(300\)"):
        make_case(CaseId("hopeless", 0))


def test_training_holds_every_generator_and_no_value_beyond_its_range():
    trained = [get_scenario(name) for name in PRACTICE_MIX.weights]
    assert {entry.rung for entry in trained} >= {2, 3, 4, 5, 6}
    assert not any(entry.stratum.endswith("-beyond") for entry in trained)

    def extremes(case):
        scenes = [branch.scene for branch in case.branches.values()]
        pucks = [body for scene in scenes for body in scene.bodies if body.shape == "puck"]
        return [
            max((puck.friction for puck in pucks), default=0),
            max((puck.mass for puck in pucks), default=0),
            max((f.size[0] for scene in scenes for f in scene.fixtures if f.shape == "cylinder"), default=0),
            max(np.linalg.norm(branch.actions, axis=1).max() for branch in case.branches.values()),
        ]

    seen = np.max([extremes(make_case(CaseId(e.name, i, split="train"))) for e in trained for i in range(4)], axis=0)
    for column, kind in enumerate(("friction", "mass", "contact-shape", "rare-action")):
        assert all(extremes(make_case(CaseId(f"{kind}-beyond", i)))[column] > seen[column] for i in range(4))


@pytest.mark.parametrize("name", [entry.name for entry in ENTRIES if entry.rung == 3 and entry.stratum != "empty"])
def test_a_hidden_body_changes_no_pixel(name):
    case = make_case(CaseId(name, 1))
    renderer = shared_renderer(case.first.scene, (128, 128))
    clip = case.first.clip
    without = clip.without(np.arange(len(case.first.scene.bodies)) == case.subject_index)
    same = (renderer.frames(clip) == renderer.frames(without)).all(axis=(1, 2, 3))
    assert same.sum() >= 4 and not same[0] and not same[-1]


def test_a_forks_shared_futures_are_those_of_each_seed_run_alone():
    branch, seeds = make_case(CaseId("fork", 0)).first, list(range(12))
    world = TabletopWorld(branch.scene, seeds)
    world.restore(branch.snapshot, keep_seeds=True)
    shared = resume(branch.scene, branch.snapshot, branch.future_actions, seeds)
    assert shared.same_as(world.run(branch.future_actions))
    assert len(np.unique(planar_poses(shared), axis=0)) == 2
