"""The workbench's renderer against MuJoCo's own rays, cast at a model whose links hang on its joints."""

import mujoco
import numpy as np
import pytest
from workbench_model import UNSEEN, visible_model

from wmladder.envs.core.kinds import kind_of, open_world
from wmladder.envs.workbench.renderer import ARM_MASK
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId

pytestmark = pytest.mark.xdist_group("workbench")  # to compile once

SIDE = 96
SEEN_GROUPS = (np.arange(6) < UNSEEN).astype(np.uint8)


def renderer_of(scene, size=(SIDE, SIDE)):
    return kind_of(scene).open_renderer(scene, size)


def ray(model, data, origin, direction):
    geom = np.zeros(1, np.int32)
    distance = mujoco.mj_ray(model, data, origin, direction, SEEN_GROUPS, 1, -1, geom)
    return distance, int(geom[0])


def label_of(model, scene, geom):
    name = model.body(model.geom_bodyid[geom]).name.removeprefix("object:")
    if name in scene.names:
        return 1 + scene.index(name)
    return 0 if name == "world" else ARM_MASK


@pytest.fixture(params=[("place", 0, 22), ("push", 1, 48), ("roll", 0, 28), ("cup", 0, 12), ("topple", 2, 20)])
def moment(request):
    """A frame of a scene, and MuJoCo's model and data in that state."""
    name, index, frame = request.param
    branch = make_case(CaseId(f"bench-{name}", index)).first
    world = open_world(branch.scene)
    clip = world.run(branch.actions[:frame])[0, -1:]
    model = visible_model(branch.scene)
    data = mujoco.MjData(model)
    mujoco.mj_setState(model, data, world.save_state(0), mujoco.mjtState.mjSTATE_INTEGRATION)
    mujoco.mj_kinematics(model, data)
    return branch.scene, clip, model, data


def test_masks_and_depth_are_those_of_mujocos_rays(moment):
    scene, clip, model, data = moment
    surfaces = renderer_of(scene).surfaces(clip)
    origin = scene.camera.origin()
    inverse = np.linalg.inv(scene.camera.matrix((SIDE, SIDE))[:, :3])
    hits = [ray(model, data, origin, inverse @ (x + 0.5, y + 0.5, 1)) for y, x in np.ndindex(SIDE, SIDE)]
    labels = np.reshape([label_of(model, scene, geom) for _, geom in hits], (SIDE, SIDE))
    depth = np.reshape([distance for distance, _ in hits], (SIDE, SIDE))
    moving = (labels > 0) | (surfaces.masks[0] > 0)
    assert len(np.unique(labels)) >= 4
    assert (labels == surfaces.masks[0])[moving].mean() > 0.99
    assert (np.abs(depth - surfaces.depth[0]) < 1e-3).mean() > 0.998


def test_the_bench_is_darker_just_where_something_that_moves_hides_the_light(moment):
    scene, clip, model, data = moment
    renderer = renderer_of(scene)
    bare = clip.without(np.ones(clip.positions.shape[:2], bool))
    darkened = (renderer.frames(bare)[0].astype(int) - renderer.frames(clip)[0]).sum(axis=-1) > 40
    surfaces = renderer.surfaces(clip)
    origin = scene.camera.origin()
    inverse = np.linalg.inv(scene.camera.matrix((SIDE, SIDE))[:, :3])
    shaded = np.zeros((SIDE, SIDE), bool)
    judged = np.zeros((SIDE, SIDE), bool)
    for y, x in zip(*np.nonzero(surfaces.masks[0] == 0), strict=True):
        point = origin + surfaces.depth[0, y, x] * inverse @ (x + 0.5, y + 0.5, 1)
        distance, geom = ray(model, data, point + np.array([0, 0, 1e-3]), np.array(scene.look.light))
        shaded[y, x] = distance >= 0
        judged[y, x] = abs(point[2]) < 1e-3 and (distance < 0 or label_of(model, scene, geom) > 0)
    assert shaded[judged].sum() > 40
    assert darkened[judged & shaded].mean() > 0.8  # the rest lie on an edge, or in a fixture's shadow too
    assert darkened[judged & ~shaded].mean() < 0.03


@pytest.mark.parametrize("size", [(64, 64), (45, 71)])
def test_redrawing_what_has_moved_gives_what_drawing_afresh_does(size):
    branch = make_case(CaseId("bench-stack", 0)).first
    clip = branch.clip[np.random.default_rng(0).permutation(len(branch.clip))[:10]]
    footage = renderer_of(branch.scene, size).film(clip)
    for frame in range(len(clip)):
        alone = renderer_of(branch.scene, size).film(clip[frame : frame + 1])
        np.testing.assert_array_equal(alone.frames[0], footage.frames[frame])
        np.testing.assert_array_equal(alone.visible[0], footage.visible[frame])


@pytest.mark.parametrize("name", ["screen", "screen-barrier", "cup", "arm"])
def test_a_body_is_hidden_just_where_it_changes_no_pixel(name):
    case = make_case(CaseId(f"bench-{name}", 2))
    clip = case.first.clip
    renderer = renderer_of(case.first.scene, (128, 128))
    footage = renderer.film(clip)
    without = renderer.frames(clip.without(np.arange(len(case.first.scene.bodies)) == case.subject_index))
    same = (footage.frames == without).all(axis=(1, 2, 3))
    assert same.sum() >= 3
    np.testing.assert_array_equal(footage.hidden[:, case.subject_index], same)
