import os
import subprocess
import sys
from dataclasses import replace

import mujoco
import numpy as np
import pytest
from scipy.ndimage import binary_erosion

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.planar import from_planar, planar_poses
from wmladder.envs.tabletop.visual import pose_bodies, visual_spec
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId

GREY = Paint((0.5, 0.5, 0.5))
ROOF = Fixture("box", (0, 0, 0.1), (0.2, 0.2, 0.005), GREY, solid=False)


def open_renderer(scene, size, backend=""):
    return kind_of(scene).open_renderer(scene, size, backend)


def random_scene(index):
    """A generated scene, with one fixture of every shape added, and a clip of one frame from its future."""
    branch, rng = make_case(CaseId("pushing", index)).first, np.random.default_rng(index)
    sizes = {
        "box": (0.08, 0.03, 0.05),
        "cylinder": (0.04, 0.04, 0.06),
        "capsule": (0.03, 0.03, 0.09),
        "sphere": (0.05, 0.05, 0.05),
        "ellipsoid": (0.09, 0.04, 0.06),
    }
    extra = [Fixture(s, (*rng.uniform(-0.4, 0.4, 2), 0.06), size, GREY, rng.uniform(0, 3)) for s, size in sizes.items()]
    return replace(branch.scene, fixtures=(*branch.scene.fixtures, *extra)), branch.clip[[30]]


def mujoco_rays(scene, frame, size):
    """Body masks, depth and surface points from mj_multiRay, through the camera that MuJoCo compiled."""
    model = visual_spec(scene, size).compile()
    data = mujoco.MjData(model)
    pose_bodies(scene, model, data, planar_poses(frame))
    rows, columns = (np.indices(size) + 0.5) / np.reshape(size, (2, 1, 1)) - 0.5
    span = model.cam_sensorsize[0] / model.cam_intrinsic[0, :2]
    rays = np.stack([columns * span[0], -rows * span[1], -np.ones(size)], axis=-1) @ data.cam_xmat[0].reshape(3, 3).T
    geoms, depth = np.empty(rows.size, np.int32), np.empty(rows.size)
    mujoco.mj_multiRay(model, data, data.cam_xpos[0], rays.ravel(), None, True, -1, geoms, depth, None, rows.size, 99)
    depth = depth.reshape(size)
    return model.geom_bodyid[geoms].reshape(size), depth, data.cam_xpos[0] + depth[..., None] * rays, (model, data)


@pytest.mark.parametrize("size", [(128, 128), (60, 107)])
@pytest.mark.parametrize("index", range(10))
def test_masks_and_depth_agree_with_mujocos_rays(index, size):
    scene, clip = random_scene(index)
    masks, depth, _, _ = mujoco_rays(scene, clip[0], size)
    ours = open_renderer(scene, size).surfaces(clip)
    np.testing.assert_array_equal(ours.masks[0], masks)
    assert len(np.unique(masks)) > 2
    assert np.abs(ours.depth[0] - depth).max() < 1e-5


@pytest.mark.parametrize("index", range(3))
def test_shadows_fall_where_mujocos_rays_say(index):
    scene, clip = random_scene(index)
    scene = replace(scene, look=replace(scene.look, floor=Paint((0.8, 0.8, 0.8))))
    _, _, points, (model, data) = mujoco_rays(scene, clip[0], (128, 128))
    floor = np.abs(points[..., 2]) < 1e-6
    light, geom = np.array(scene.look.light), np.zeros(1, np.int32)
    shaded = np.zeros_like(floor)
    shaded[floor] = [mujoco.mj_ray(model, data, p + 1e-5 * light, light, None, 1, -1, geom) >= 0 for p in points[floor]]
    dark = open_renderer(scene, (128, 128)).frames(clip)[0, ..., 0] <= round(255 * 0.8 * scene.look.ambient) + 1
    assert binary_erosion(shaded).sum() > 20
    assert dark[binary_erosion(shaded, np.ones((3, 3)))].all()
    assert not dark[binary_erosion(floor & ~shaded, np.ones((3, 3)))].any()


def test_a_frame_does_not_depend_on_those_drawn_before_it():
    branch = make_case(CaseId("pushing", 0)).first
    frames = open_renderer(branch.scene, (96, 96)).frames(branch.clip)
    np.testing.assert_array_equal(frames[-1], open_renderer(branch.scene, (96, 96)).frames(branch.clip[-1:])[0])


def test_hidden_means_that_the_frame_is_the_same_without_the_body(table):
    scene = table(fixtures=(ROOF,))
    renderer = open_renderer(scene, (128, 128))
    poses = np.zeros((120, 2, 3))
    poses[:, 0, :2], poses[:, 1, 0] = -0.4, np.linspace(-0.35, 0.35, 120)
    footage = renderer.film(from_planar(scene, poses))
    poses[:, 1] = np.nan
    same = (footage.frames == renderer.frames(from_planar(scene, poses))).all(axis=(1, 2, 3))
    np.testing.assert_array_equal(footage.hidden[:, 1], same)
    assert 20 < same.sum() < 100
    assert footage.visible[0, 1] == 1 and not footage.visible[same, 1].any()


def test_a_body_behind_an_edge_through_its_centre_is_half_visible(table):
    scene = table(fixtures=(replace(ROOF, center=(0.2, 0, 0.1)),))
    clip = from_planar(scene, np.array([[[-0.4, -0.4, 0], [0, 0, 0]]]))
    assert open_renderer(scene, (128, 128)).film(clip).visible[0, 1] == pytest.approx(0.5, abs=0.02)


def test_bodies_far_off_the_table_are_harmless(table):
    scene = table()
    renderer = open_renderer(scene, (64, 64))
    poses = np.array([[[x, y, 0], [np.nan] * 3] for x in (-1e30, -9, 9, np.inf) for y in (-1e9, -6, 9)])
    assert (renderer.frames(from_planar(scene, poses)) == renderer.background).all()


def test_the_opengl_renderer_agrees_with_the_ray_caster():
    scene, clip = random_scene(0)
    size = (160, 200)
    try:
        opengl = open_renderer(scene, size, "opengl")
    except InputError as error:
        pytest.skip(str(error))
    with opengl, open_renderer(scene, size) as caster:
        ours, theirs = caster.surfaces(clip), opengl.surfaces(clip)
        for body in range(1, len(scene.bodies) + 1):
            inside = binary_erosion(theirs.masks[0] == body)
            assert (ours.masks[0][inside] == body).mean() >= 0.99
            assert np.median(np.abs(ours.depth - theirs.depth)[0][inside]) < 0.001
        first, second = caster.film(clip), opengl.film(clip)
        np.testing.assert_allclose(first.visible, second.visible, atol=0.06)
        assert np.abs(first.frames.astype(int) - second.frames).mean() < 10


def test_without_opengl_the_error_says_what_to_do(tmp_path):
    command = [sys.executable, "-m", "wmladder", "preview", "pushing", "--out", tmp_path / "a.png", "--scenes", "1"]
    environment = {**os.environ, "MUJOCO_GL": "disable"}
    failed = subprocess.run([*command, "--renderer", "opengl"], env=environment, capture_output=True, text=True)
    assert failed.returncode == 2 and "Use the default renderer" in failed.stderr
    assert subprocess.run(command, env=environment).returncode == 0


@pytest.mark.parametrize("name", ["pushing", "branch-plausible", "hidden-stationary-short", "reach"])
def test_a_clip_is_drawn_as_its_frames_are_one_by_one(name):
    """A clip skips the bodies that are at rest and alone."""
    branch = make_case(CaseId(name, 0, split="train")).first
    absent = np.zeros(branch.clip.positions.shape[:2], bool)
    absent[5:8, 0] = True
    clip = branch.clip.without(absent)
    renderer = open_renderer(branch.scene, (64, 64))
    whole = renderer.film(clip)
    for field in ("frames", "visible", "hidden"):
        singly = [getattr(renderer.film(clip[[time]]), field) for time in range(len(clip))]
        np.testing.assert_array_equal(getattr(whole, field), np.concatenate(singly))
    np.testing.assert_array_equal(renderer.sight(clip), whole.sight)
