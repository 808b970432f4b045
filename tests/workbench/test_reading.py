"""The workbench's readout, and what is measured in three dimensions."""

from dataclasses import replace

import numpy as np
import pytest
from workbench_readout import NEAR, measure

from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.core.resize import resize
from wmladder.ladder.core.exchange import PIXELS, Answer
from wmladder.ladder.core.reading import DOUBLED, FOUND
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.readout.base import Context, get_readout
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.loop import ask_and_score
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import score
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.workbench.space import measure_space

pytestmark = pytest.mark.xdist_group("workbench")


def branch_of(name, index=0):
    return make_case(CaseId(f"bench-{name}", index)).first


def errors_of(row):
    return np.concatenate([measure(row, branch_of(name), 128)[0] for name in ("place", "roll", "topple", "cup")])


def test_clean_frames_are_read_to_a_fraction_of_a_pixel_and_a_few_degrees():
    pixels, depths, angles = errors_of("clean").T
    assert (pixels < NEAR).mean() > 0.99
    assert np.nanmedian(pixels) < 0.3 and np.nanmedian(angles) < 5 and np.nanmedian(depths) < 3


def test_bodies_are_found_through_noise_blur_a_cast_and_half_opacity_at_once():
    assert (errors_of("all four")[:, 0] < NEAR).mean() >= 0.97


def test_an_erased_body_is_missing():
    assert np.isnan(errors_of("erased")[:, 0]).all()


@pytest.mark.parametrize("size", [(64, 64), (96, 128), (256, 256)])
def test_a_frame_of_any_size_is_read_without_a_past(size):
    branch = branch_of("stack")
    clip = branch.clip[[8, 20, 44]]
    footage = shared_renderer(branch.scene, (256, 256)).film(clip)
    reading = get_readout("solids").read(branch.scene, resize(footage.frames, size), Context(sizes=((256, 256), size)))
    errors = np.linalg.norm(clip.project(reading.positions) - clip.project(clip.positions), axis=-1)
    assert np.mean(errors[footage.visible > 0.6] < 1.5 / min(size)) > 0.9


def test_the_readout_knows_nothing_of_where_bodies_start():
    branch = branch_of("push")
    frames = shared_renderer(branch.scene, (128, 128)).frames(branch.clip[:2])
    elsewhere = branch.scene.with_body(branch.scene.names[2], position=(0.1, 0.1, 0.2), turn=(1, 0, 0))
    readings = [get_readout("solids").read(scene, frames).positions for scene in (branch.scene, elsewhere)]
    np.testing.assert_array_equal(*readings)


def test_a_copy_is_reported_and_a_large_body_gets_its_size():
    branch = branch_of("null-recolor")
    scene = branch.scene
    ball = scene.bodies[2]
    clip = branch.past[:1]
    twice = replace(scene, bodies=(*scene.bodies, ball.changed(name="copy")))
    bodies = [*range(len(scene.bodies)), 2]
    both = replace(clip, positions=clip.positions[:, bodies], orientations=clip.orientations[:, bodies])
    both.positions[0, -1, 0] *= -1
    doubled = get_readout("solids").read(scene, shared_renderer(twice, (128, 128)).frames(both), Context(clip))
    assert doubled.status[0, 2] == DOUBLED and (doubled.status[0, [0, 1, 3]] == FOUND).all()
    larger = scene.with_body("ball", size=np.multiply(ball.size, 1.3))
    grown = get_readout("solids").read(scene, shared_renderer(larger, (128, 128)).frames(clip), Context(clip))
    assert grown.size[0, 2] == pytest.approx(1.3, abs=0.03)


def scored_values(name, edit):
    """The measures of frames that show the truth of a scene after an edit of its positions."""
    plan = replace(make_plan("smoke", scenarios=f"bench-{name}"), observer=False)
    prepared = prepare(plan, plan.default_spec, CaseId(f"bench-{name}", 0))
    branch = prepared.case.first
    paths = branch.runs.with_positions(edit(branch.positions, branch.scene.camera.origin()))
    row = score(prepared, {"main": Answer(frames=prepared.filmed.draw(branch.scene, paths))}).row
    own = {column: value for column, value in row.values.items() if (column.track, column.source) == (PIXELS, "model")}
    return {(column.metric, column.subject): value for column, value in own.items()}


def test_an_error_is_the_distance_to_the_ray_and_depth_stands_apart():
    def nearer(positions, eye):
        rays = positions[:, :, 2] - eye
        positions[:, :, 2] -= 0.06 * rays / np.linalg.norm(rays, axis=-1, keepdims=True)
        return positions

    def aside(positions, eye):
        sideways = np.cross(positions[:, :, 2] - eye, (0, 0, 1))
        positions[:, :, 2] += 0.02 * sideways / np.linalg.norm(sideways, axis=-1, keepdims=True)
        return positions

    in_depth = scored_values("arm", nearer)
    assert in_depth["reappearance_error", ""] < 0.001
    assert 0.01 < in_depth["depth_error", ""] < 0.025  # a third of the bodies, which are 6 cm off
    assert scored_values("empty", aside)["error", ""] == pytest.approx(0.02 / 3, abs=0.0005)


def space_of(branch, positions):
    return measure_space(branch, positions, branch.runs.orientations[0], np.ones(positions.shape[:2], bool))


@pytest.mark.parametrize("name", ["place", "stack", "roll", "topple", "cup", "release", "container", "ridge-twin"])
def test_true_motion_has_no_fault(name):
    for index in range(3):
        branch = branch_of(name, index)
        figures = space_of(branch, branch.positions[0])
        assert {"hovering", "sinking", "depth_error"} <= figures.keys()
        assert max(figures.values()) < 1e-5


def test_a_body_that_hangs_in_the_air_hovers_and_one_in_the_bench_sinks():
    branch = branch_of("empty")
    for rise, fault, other in ((0.1, "hovering", "sinking"), (-0.06, "sinking", "hovering")):
        positions = branch.positions[0]
        positions[:, 2, 2] += rise
        scene = branch.scene.with_body(branch.scene.names[2], shape="block", size=(0.02,) * 3)
        figures = space_of(replace(branch, scene=scene), positions)
        assert (figures[fault], figures[other]) == (1, 0)


@pytest.mark.parametrize(("model", "share"), [("oracle", 0), ("sure-grasp", 1)])
def test_an_object_that_follows_a_gripper_which_missed_it_is_a_false_grasp(model, share):
    plan = replace(make_plan("smoke", scenarios="bench-near-miss"), observer=False)
    row = ask_and_score(BuiltinModel(model), plan, prepare(plan, plan.default_spec, CaseId("bench-near-miss", 1))).row
    assert [value for column, value in row.values.items() if column[1:3] == ("model", "false_grasp")] == [share]
