"""The readout on imperfect frames. They are spoiled by Pillow and SciPy, and not by the built-in models' code."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance
from scipy import ndimage

import wmladder
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.planar import from_planar
from wmladder.ladder.core.reading import DOUBLED, FOUND, MISSING, Reading
from wmladder.ladder.readout.base import Context, get_readout
from wmladder.ladder.readout.likeness import filters
from wmladder.ladder.readout.likeness.background import Background
from wmladder.ladder.readout.likeness.clip import read_frames
from wmladder.ladder.readout.likeness.painter import SPRITE_PLANES, Painter, Sprite
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId

SIZE = (128, 128)
RED = (0.9, 0.1, 0.1)


def as_bytes(levels):
    return np.clip(np.round(levels), 0, 255).astype(np.uint8)


def each_image(change):
    return lambda frames, _: np.stack([np.asarray(change(Image.fromarray(frame))) for frame in frames])


def jpeg(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=20)
    return Image.open(file)


def hue_drift(frames, _):
    turned = []
    for frame, turn in zip(frames, np.linspace(0, 30 / 360 * 255, len(frames)), strict=True):
        hsv = np.array(Image.fromarray(frame).convert("HSV"))
        hsv[..., 0] += np.uint8(turn)
        turned.append(np.asarray(Image.frombytes("HSV", SIZE, hsv.tobytes()).convert("RGB")))
    return np.stack(turned)


def vignette(frames, _):
    rows, columns = np.indices(SIZE) / 64 - 1
    return frames * (1 - 0.3 * (rows**2 + columns**2))[..., None]


def noise(frames, _=None, levels=12):
    return frames + np.random.default_rng(0).normal(0, levels, frames.shape)


def blur(frames, _=None, pixels=4):
    return ndimage.gaussian_filter(frames.astype(float), (0, pixels, pixels, 0))


def fade(frames, background):
    return 0.3 * frames + 0.7 * background


SPOIL = {  # each with the most median error in pixels
    "faded": (fade, 0.2),
    "noise": (noise, 0.2),
    "blur": (blur, 0.3),
    "pale": (each_image(lambda image: ImageEnhance.Color(image).enhance(0.5)), 0.2),
    "vivid": (each_image(lambda image: ImageEnhance.Color(image).enhance(2)), 0.2),
    "hue drift": (hue_drift, 0.2),
    "cast": (lambda frames, _: frames * (1.1, 1.0, 0.9), 0.2),
    "pan": (lambda frames, _: ndimage.shift(frames, (0, -2.3, 3.1, 0), order=1, mode="nearest"), 0.2),
    "zoom": (each_image(lambda image: image.resize(SIZE, Image.Resampling.BICUBIC, (2, 2, 126, 126))), 0.2),
    "shrunk": (each_image(lambda image: image.reduce(8).resize(SIZE, Image.Resampling.BILINEAR)), 1.2),
    "blocks": (each_image(lambda image: image.reduce(8).resize(SIZE, Image.Resampling.NEAREST)), 1.2),
    "rotated": (each_image(lambda image: image.rotate(3, Image.Resampling.BILINEAR)), 0.2),
    "jpeg": (each_image(jpeg), 0.5),
    "gamma": (lambda frames, _: 255 * (frames / 255) ** 0.6, 0.2),
    "dim and flat": (lambda frames, _: 40 + 0.3 * frames, 0.2),
    "vignette": (vignette, 0.2),
    "motion blur": (lambda frames, _: ndimage.uniform_filter1d(frames.astype(float), 9, axis=2), 0.3),
    "faded, blurred and noisy": (lambda frames, background: noise(blur(fade(frames, background), pixels=1.5)), 0.5),
}


def read(scene, levels, past=None):
    return get_readout("likeness").read(scene, as_bytes(levels), Context(past))


def draw(scene, path):
    return shared_renderer(scene, SIZE).frames(path)


def pixel_errors(scene, reading, path):
    project = scene.camera.project
    return np.linalg.norm(project(reading.positions, SIZE) - project(path.positions, SIZE), axis=-1)


def with_copy(scene, **changes):
    return replace(scene, bodies=(*scene.bodies, replace(scene.bodies[1], name="copy", **changes)))


def path_through(scene, *tracks):
    """The pusher in a corner, and each other body on its track [T, 2]."""
    places = np.stack([np.full(np.shape(tracks[0]), -0.4), *tracks], axis=1)
    return from_planar(scene, np.pad(places, ((0, 0), (0, 0), (0, 1))))


@pytest.fixture(scope="module")
def branches():
    return [make_case(CaseId(name, 7)).first for name in ("pushing", "passive", "hidden-constant-short", "pegs")]


@pytest.mark.parametrize("name", SPOIL)
def test_spoiled_bodies_are_found_and_erased_or_hidden_ones_are_not(branches, name):
    spoil, limit = SPOIL[name]
    errors = []
    absent = []
    for branch in branches:
        scene = branch.scene
        path = branch.runs[0][::3]
        renderer = shared_renderer(scene, SIZE)
        footage = renderer.film(path)
        reading = read(scene, spoil(footage.frames, renderer.background), branch.past)
        errors += list(pixel_errors(scene, reading, path)[footage.visible >= 0.5])
        absent += list(reading.status[footage.hidden])
        erased = path[:4].without(np.arange(len(scene.bodies)) == 1)
        absent += list(read(scene, spoil(draw(scene, erased), renderer.background), branch.past).status[:, 1])
    assert np.isfinite(errors).mean() >= 0.98
    assert np.nanmedian(errors) <= limit
    assert set(absent) == {MISSING}


@pytest.mark.parametrize("name", [name for name in SPOIL if name not in ("shrunk", "blocks")])
def test_a_copy_is_a_double_however_near(table, name):
    scene = table()
    crowded = with_copy(scene)
    gaps = np.array([[0.081, 0.0], [0.0, 0.09], [0.11, 0.11], [-0.3, 0.2]])
    frames = draw(crowded, path_through(crowded, np.zeros((4, 2)), gaps))
    reading = read(scene, SPOIL[name][0](frames, shared_renderer(scene, SIZE).background))
    assert reading.status.tolist() == [[FOUND, DOUBLED]] * 4
    assert np.isnan(reading.positions[:, 1]).all()


def test_a_repainted_floor_changes_nothing(branches):
    branch = branches[0]
    path = branch.runs[0][::4]
    for color in ((0.2, 0.5, 0.25), (0.85, 0.6, 0.3), (0.15, 0.15, 0.2)):
        floor = Paint(color, tuple(0.8 * channel for channel in color), "stripes", 0.15)
        repainted = replace(branch.scene, look=replace(branch.scene.look, floor=floor))
        reading = read(branch.scene, draw(repainted, path), branch.past)
        assert np.median(pixel_errors(branch.scene, reading, path)) < 0.2
        assert reading.background_drift.min() > 0.1


def test_a_streak_is_no_double_and_its_head_is_the_body(table):
    scene = table()
    background = shared_renderer(scene, SIZE).background.astype(float)
    track = np.column_stack([np.linspace(-0.25, 0.1, 24), np.zeros(24)])
    frames = draw(scene, path_through(scene, track)) - background
    fading = np.linspace(0.35, 0.7, 24)
    fading[-1] = 1
    layers = frames * fading[:, None, None, None]
    strongest = np.abs(layers).sum(axis=-1, keepdims=True).argmax(axis=0)
    reading = read(scene, background + np.take_along_axis(layers, strongest[None], axis=0))
    assert reading.status.tolist() == [[FOUND, FOUND]]
    assert np.linalg.norm(reading.positions[0, 1, :2] - track[-1]) < 0.03


def test_a_faint_ghost_is_passed_over_even_where_the_body_last_was(table):
    scene = table()
    last = path_through(scene, [[0.0, 0.0]])
    now = path_through(scene, [[0.3, 0.2]])
    reading = read(scene, 0.25 * draw(scene, last) + 0.75 * draw(scene, now), past=last)
    assert pixel_errors(scene, reading, now)[0, 1] < 0.2


@pytest.mark.parametrize("unlike", [{"size": (0.06, 0.06, 0.06)}, {"shape": "block", "size": (0.065, 0.035, 0.02)}])
def test_bodies_of_one_colour_are_told_apart_by_size_and_shape_wherever_they_were(table, unlike):
    scene = with_copy(table(), **unlike)
    path = path_through(scene, [[-0.2, 0.1]], [[0.2, 0.1]])
    swapped = path_through(scene, [[0.2, 0.1]], [[-0.2, 0.1]])
    reading = read(scene, noise(draw(scene, path), levels=4), past=swapped)
    assert pixel_errors(scene, reading, path).max() < 0.3


@pytest.mark.parametrize("order", [1, -1])
def test_identical_bodies_are_told_apart_by_continuity_as_they_pass(table, order):
    scene = with_copy(table())
    across = np.linspace(-0.3, 0.3, 22)
    tracks = [np.column_stack([across, np.full(22, 0.045)]), np.column_stack([-across, np.full(22, -0.045)])]
    path = path_through(scene, *tracks[::order])
    reading = read(scene, blur(draw(scene, path[2:]), pixels=1), past=path[:2])
    assert pixel_errors(scene, reading, path[2:]).max() < 0.5


def test_several_clips_each_follow_the_past(table):
    scene = with_copy(table())
    past = path_through(scene, [[-0.2, 0.0]], [[0.2, 0.0]])
    ends = path_through(scene, [[-0.05, 0.4], [-0.15, -0.4]], [[0.05, -0.4], [0.15, 0.4]])
    reading = get_readout("likeness").read(scene, draw(scene, ends), Context(past, clip_length=1))
    assert pixel_errors(scene, reading, ends).max() < 0.2


def test_a_grey_body_is_found(table):
    scene = table().with_body("thing", color=(0.25, 0.25, 0.25))
    path = path_through(scene, [[0.1, 0.1], [-0.2, 0.3]])
    assert pixel_errors(scene, read(scene, noise(draw(scene, path), levels=6)), path).max() < 0.3


def test_a_scenario_may_have_two_bodies_of_one_colour(tmp_path):
    source = tmp_path / "twins.py"
    source.write_text(
        "import wmladder\n"
        "@wmladder.scenario('twins', rung=2)\n"
        "def twins(rng):\n"
        "    table = wmladder.Tabletop(rng)\n"
        "    for _ in range(2):\n"
        f"        table.add('ball', color={RED}, velocity=table.lane().vector(0.25))\n"
        "    return wmladder.rollout(table.scene())\n"
    )
    results = wmladder.evaluate("oracle", scenarios=f"{source}:twins", scenes=2, workers=1, progress=False)
    assert results.rungs["2"]["metrics"]["error"]["value"] < 0.002


def test_yaw_is_read_through_blur_and_noise(table):
    scene = table("block")
    yaws = np.random.default_rng(0).uniform(-1.5, 1.5, 12)
    poses = np.zeros((12, 2, 3))
    poses[:, 0, :2] = -0.4
    poses[:, 1, 2] = yaws
    reading = read(scene, noise(blur(draw(scene, from_planar(scene, poses)), pixels=1.5), levels=5))
    np.testing.assert_allclose(reading.orientations[:, 1, 2], yaws, atol=0.08)
    assert np.isnan(reading.orientations[:, 0]).all()


def test_a_half_hidden_ball_is_read_without_bias_in_noise(table):
    scene = table(fixtures=(Fixture("box", (0.2, 0, 0.1), (0.2, 0.2, 0.005), Paint((0.5,) * 3)),))
    path = path_through(scene, np.column_stack([np.linspace(-0.02, 0.002, 8), np.zeros(8)]))
    footage = shared_renderer(scene, SIZE).film(path)
    reading = read(scene, noise(footage.frames, levels=5))
    assert pixel_errors(scene, reading, path)[:, 1].max() < 0.4
    np.testing.assert_allclose(reading.visible, footage.visible, atol=0.08)


def test_each_figure_of_drawing_measures_its_own_fault(table):
    scene = table()
    path = path_through(scene, [[0.1, 0.1]])
    frames = draw(scene, path)
    background = shared_renderer(scene, SIZE).background
    small = scene.with_body("thing", size=(0.028, 0.028, 0.028), clearance=0.012)
    true = {"opacity": 1, "size": 1, "likeness": 1, "color_drift": 0, "camera_drift": 0, "blur": 0, "noise": 0}
    turned = scene.with_body("thing", color=(0.9, 0.2, 0.0))  # of another hue, and as bright
    faults = [
        (frames, {}),
        (fade(frames, background), {"opacity": 0.3}),
        (draw(small, path), {"size": 0.7}),
        (draw(turned, path), {"color_drift": 0.1 * 0.87 * (2 / 3) ** 0.5}),
        (np.roll(frames, 3, axis=2), {"camera_drift": 3 / 128}),
        (blur(frames, pixels=2), {"blur": 2 / 128}),
        (noise(frames, levels=8), {"noise": 8 / 255}),
    ]
    for levels, changed in faults:
        reading = read(scene, levels)
        for figure, expected in (true | changed).items():
            measured = np.ravel(getattr(reading, figure))[-1]
            tolerance = 0.05 if figure in ("opacity", "size", "likeness", "color_drift") else 0.5 / 128
            assert measured == pytest.approx(expected, abs=tolerance), (changed, figure)


def test_uncertainty_grows_with_the_error_and_covers_it(table):
    scene = table()
    path = path_through(scene, np.random.default_rng(0).uniform(-0.3, 0.3, (40, 2)))
    frames = fade(draw(scene, path), shared_renderer(scene, SIZE).background)
    stated = []
    for levels in (3, 20):
        reading = read(scene, noise(frames, levels=levels))
        errors = np.linalg.norm(reading.positions - path.positions, axis=-1)
        assert (errors < 2 * reading.uncertainty).mean() > 0.9
        assert np.median(reading.uncertainty) < 6 * np.median(errors)
        stated.append(np.median(reading.uncertainty))
    assert stated[1] > 1.5 * stated[0]


def test_no_position_comes_from_the_context(table):
    scene = table()
    frames = noise(draw(scene, path_through(scene, [[0.1, 0.1]])))
    near, far = (read(scene, frames, path_through(scene, [place])) for place in ([0.11, 0.1], [-0.3, 0.4]))
    np.testing.assert_allclose(near.positions, far.positions, atol=1e-9)
    assert (read(scene, noise(0 * frames + 180), path_through(scene, [[0.1, 0.1]])).status == MISSING).all()


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([0, 3, 40, 1000]), st.integers(0, 2**16))
def test_nothing_is_found_in_blank_frames_or_noise_of_any_size(branches, height, width, levels, seed):
    rng = np.random.default_rng(seed)
    height, width = max(height, width // 2), max(width, height // 2)
    frames = rng.uniform(0, 255, (2, 1, 1, 3)) + rng.normal(0, levels, (2, height, width, 3))
    reading = read(branches[0].scene, frames)
    assert np.isfinite(reading.stray).all()
    if min(height, width) >= 48:  # in coarser noise a pixel is as large as a body
        assert (reading.status == MISSING).all()


@pytest.mark.parametrize("side", [32, 64])
@pytest.mark.parametrize("levels", [0, 12, 80])
def test_a_roof_that_a_frame_lacks_is_no_body(side, levels):
    rng = np.random.default_rng(side)
    for index in range(6):
        scene = make_case(CaseId("hidden-constant-short", index)).first.scene
        frames = rng.uniform(60, 200, (4, 1, 1, 3)) + rng.normal(0, levels, (4, side, side, 3))
        assert (read(scene, frames).status == MISSING).all()


def test_bodies_are_found_without_any_background(branches):
    scene = branches[0].scene
    path = branches[0].runs[0][::8]
    renderer = shared_renderer(scene, SIZE)
    footage = renderer.film(path)
    colorful = np.ptp(footage.frames.astype(int) - renderer.background, axis=-1, keepdims=True) > 40
    reading = read(scene, np.where(colorful, footage.frames, 128), branches[0].past)
    assert np.median(pixel_errors(scene, reading, path)[footage.visible >= 0.5]) < 0.5


class DiscPainter(Painter):
    """A world that is nothing like the tabletop: flat discs before a colourful wall, in a picture that is wide."""

    def __init__(self):
        rows, columns = np.indices((60, 100))
        wall = [120 + 60 * np.sin(columns / 5), 130 + 50 * np.cos(rows / 4), 60 + 90 * ((rows + columns) % 30 < 15)]
        self.background = as_bytes(np.stack(wall, axis=-1))
        self.surfaces = self.lighting = np.zeros((0, 60, 100))
        self.colors = np.array([[250.0, 250, 250], [10, 10, 10]])
        self.radii = np.array([4.0, 5.0])
        self.periods = np.zeros(2)

    def draw(self, body, pose, *, on_top):
        top = int(np.clip(pose.y - 10, 0, 40))
        left = int(np.clip(pose.x - 10, 0, 80))
        rows, columns = np.indices((20, 20)) + 0.5
        radius = self.radii[body] * pose.scale
        cover = np.clip(radius + 0.5 - np.hypot(columns + left - pose.x, rows + top - pose.y), 0, 1)
        planes = np.zeros((SPRITE_PLANES, 20, 20), np.float32)
        planes[:4] = cover * np.append(self.colors[body], 1)[:, None, None]
        return Sprite(top, left, planes, np.pi * radius**2)

    def locate(self, points):
        return np.concatenate([points, np.zeros_like(points[..., :1])], axis=-1)

    def project(self, positions):
        return positions[..., :2]


def test_the_core_reads_another_world_through_its_painter():
    painter = DiscPainter()
    points = np.array([[30.3, 20.6], [71.8, 37.1]])
    rows, columns = np.indices((60, 100)) + 0.5
    frame = painter.background.astype(float)
    for (x, y), radius, color in zip(points, painter.radii, painter.colors, strict=True):
        frame += 0.6 * np.clip(radius + 0.5 - np.hypot(columns - x, rows - y), 0, 1)[..., None] * (color - frame)
    frames = as_bytes(noise(blur(np.roll(frame, 2, axis=1)[None] * (1.1, 1, 0.9), pixels=1), levels=5))
    reading = Reading.of_positions(np.full((1, 2, 3), np.nan))
    read_frames(painter, Background(painter), frames, None, np.array([True]), np.array([False]), reading)
    np.testing.assert_allclose(reading.positions[0, :, :2], points, atol=0.2)


@pytest.mark.parametrize("variance", [1.0, 16.0])
@pytest.mark.parametrize("edges", [True, False])
def test_the_compiled_blur_is_scipys(variance, edges):
    planes = np.random.default_rng(0).random((3, 30, 41), np.float32)
    radius = int(np.ceil(filters.BLUR_REACH * variance**0.5))
    mode = "nearest" if edges else "constant"
    expected = ndimage.gaussian_filter(planes, variance**0.5, mode=mode, radius=radius, axes=(1, 2))
    np.testing.assert_allclose(filters.blur(planes, variance, edges=edges), expected, atol=1e-5)


def test_the_compiled_warp_is_scipys():
    image = np.random.default_rng(0).random((3, 30, 41), np.float32)
    shift = np.array([[1.3, 0.5, -0.2], [-0.7, 0.1, 0.9]])
    rows, columns = np.indices((30, 41))
    across, down = np.tensordot(shift, [rows * 0 + 1, (2 * columns + 1) / 41 - 1, (2 * rows + 1) / 30 - 1], 1)
    expected = [ndimage.map_coordinates(plane, [rows + down, columns + across], order=1) for plane in image]
    inner = np.s_[:, 3:-3, 3:-3]
    np.testing.assert_allclose(filters.undo_shift(image, shift)[inner], np.array(expected)[inner], atol=1e-5)


def test_reading_needs_neither_torch_nor_opengl():
    program = (
        "import sys; sys.modules.update(torch=None, OpenGL=None); import wmladder\n"
        "results = wmladder.evaluate('oracle+blur', rungs=1, scenes=2, workers=1, progress=False)\n"
        "assert results.rungs['1']['metrics']['unreadable']['value'] == 0"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
