"""What every kind of world must do."""

import json
import pickle

import numpy as np
import pytest

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import all_kinds, decode_scene, encode_scene, kind_of, open_world
from wmladder.envs.core.scene import Scene
from wmladder.ladder.readout.base import get_readout
from wmladder.scenarios.core.family import family_of

SIZE = (40, 40)
GROUPS = {"workbench": pytest.mark.xdist_group("workbench")}  # to compile its renderer once


@pytest.fixture(params=[pytest.param(name, marks=GROUPS.get(name, ())) for name in all_kinds()])
def branch(request, example_case):
    return example_case(request.param).first


@pytest.fixture
def scene(branch):
    return branch.scene


def test_a_scene_describes_itself(scene):
    space = scene.action_space
    assert np.all(np.array(space.low) <= space.rest) and np.all(np.array(space.rest) <= space.high)
    assert scene.dt > 0 and scene.scale > 0
    assert scene.axes in (2, 3)
    assert 2 <= scene.context <= Scene.context
    assert len(set(scene.names)) == len(scene.bodies)
    assert sorted(body for group in scene.groups.values() for body in group) == list(range(len(scene.bodies)))
    assert all(body.radius > 0 and body.symmetry >= 0 for body in scene.bodies)
    assert scene.slots.max() < scene.slot_count
    assert kind_of(scene).caption(scene)


def test_a_scene_survives_its_codec_and_the_way_to_a_worker(scene):
    decoded = decode_scene(json.loads(json.dumps(encode_scene(scene))))
    assert decoded == scene and hash(decoded) == hash(scene)
    assert pickle.loads(pickle.dumps(scene)) == scene


def test_a_trajectory_survives_its_codec(scene, branch):
    codec = kind_of(scene).codec
    for trajectory in (branch.past, branch.future):
        assert codec.decode_trajectory(scene, codec.encode_trajectory(scene, trajectory)).same_as(trajectory)
    stored = codec.positions(scene, codec.poses(branch.past))
    np.testing.assert_allclose(stored, branch.past.positions, atol=1e-6)


def test_a_run_has_the_stated_shapes(scene, branch):
    world = open_world(scene, [1, 2])
    assert world.now().shape == (2, 1)
    run = world.run(branch.actions[:3])
    bodies = (2, 3, len(scene.bodies), 3)
    assert run.positions.shape == run.velocities.shape == run.orientations.shape == bodies
    assert run.cameras.shape == (2, 3, 3, 4)
    assert run.rewards.shape == (2, 3)
    assert np.isfinite(run.positions).all() and np.isfinite(run.velocities).all()
    assert world.frame == 3


def test_a_snapshot_replays_bit_for_bit_in_one_piece_or_two(scene, branch):
    world = open_world(scene)
    for _ in range(2):
        world.restore(branch.snapshot)
        assert world.run(branch.future_actions[:2]).same_as(branch.runs[:, :2])
        assert world.run(branch.future_actions[2:]).same_as(branch.runs[:, 2:])


def test_runs_of_one_world_do_not_affect_each_other(scene, branch):
    space = scene.action_space
    pushing = np.tile(space.bounds[1], (branch.horizon, 1))
    world = open_world(scene, [0, 0])
    world.restore(branch.snapshot)
    runs = world.run(np.stack([pushing, branch.future_actions]))
    assert runs[1].same_as(branch.runs[0])
    assert not np.allclose(runs.positions[0, :, scene.driven], runs.positions[1, :, scene.driven])


@pytest.mark.parametrize("fault", ["nan", "too large", "too many"])
def test_bad_actions_are_refused(scene, fault):
    high = scene.action_space.bounds[1]
    action = {"nan": high * np.nan, "too large": high + 1, "too many": np.append(high, 0)}[fault]
    with pytest.raises(InputError, match="Actions must be"):
        open_world(scene).run(action[None])


def test_a_frame_depends_on_its_own_state_alone(scene, branch):
    with kind_of(scene).open_renderer(scene, SIZE) as renderer:
        footage = renderer.film(branch.past)
        last = renderer.frames(branch.past[-1:])
        sight = renderer.sight(branch.past)
    assert footage.frames.shape == (branch.context, *SIZE, 3) and footage.frames.dtype == np.uint8
    assert footage.visible.shape == footage.hidden.shape == (branch.context, len(scene.bodies))
    assert footage.visible.min() >= 0 and footage.visible.max() <= 1
    assert not footage.visible[footage.hidden].any()
    np.testing.assert_array_equal(last, footage.frames[-1:])
    np.testing.assert_array_equal(sight.hidden, footage.hidden)


def test_leaving_out_a_body_changes_the_picture_where_the_camera_puts_it(scene, branch):
    frame = branch.past[-1:]
    body = scene.driven[0] if scene.driven else 0
    absent = np.arange(len(scene.bodies)) == body
    with kind_of(scene).open_renderer(scene, (96, 96)) as renderer:
        whole = renderer.frames(frame)[0].astype(int)
        if np.isnan(frame.cameras).all():  # it is drawn by code that is not ours
            with pytest.raises(InputError, match="cannot be drawn"):
                renderer.frames(frame.without(absent[None]))
            return
        without = renderer.frames(frame.without(absent[None]))[0]
    rows, columns = np.nonzero(np.abs(whole - without).max(axis=-1) > 30)
    column, row = 96 * frame.project(frame.positions)[0, body]
    assert np.hypot(columns + 0.5 - column, rows + 0.5 - row).min() < 3


def test_a_family_is_the_same_for_its_practice_scenes_and_names_a_readout(scene):
    family = family_of(scene)
    practice = family.practice(0)
    assert family_of(practice.scene) == family == family_of(family.world)
    assert (family.world.dt, family.world.action_space) == (scene.dt, scene.action_space)
    assert practice.clip.same_as(family.practice(0).clip)
    assert not practice.clip.same_as(family.practice(1).clip)
    assert get_readout(family.readout).kind == scene.kind
