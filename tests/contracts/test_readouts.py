"""What every readout must do."""

import numpy as np
import pytest

from wmladder.envs.core.kinds import kind_of
from wmladder.ladder.core.reading import FOUND
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.readout.base import all_readouts
from wmladder.ladder.readout.keypoints import training
from wmladder.scenarios.core.family import family_of


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(training, "SCENES", 80)
    monkeypatch.setattr(training, "STEPS", 300)


OUTSIDE = pytest.mark.xdist_group("outside")  # to train each network once
MARKS = {
    "learned-points": (OUTSIDE, pytest.mark.long),  # it trains the same networks as keypoints
    "solids": pytest.mark.xdist_group("workbench"),  # to compile it once
}


@pytest.fixture(params=[pytest.param(name, marks=MARKS.get(name, OUTSIDE)) for name in all_readouts()])
def readout(request):
    return all_readouts()[request.param]


@pytest.fixture
def branch(readout, example_case):
    return example_case(readout.kind).first


@pytest.fixture
def footage(branch):
    size = family_of(branch.scene).default_size
    with kind_of(branch.scene).open_renderer(branch.scene, (size, size)) as renderer:
        return renderer.film(branch.clip)


def test_a_reading_has_the_stated_shapes_and_leaves_the_frames_alone(readout, branch, footage):
    frames = footage.frames.copy()
    reading = readout.read(branch.scene, frames)
    bodies = (len(frames), len(branch.scene.bodies))
    assert reading.positions.shape == reading.orientations.shape == (*bodies, 3)
    assert reading.status.shape == reading.visible.shape == bodies
    assert reading.stray.shape == bodies[:1]
    np.testing.assert_array_equal(np.isfinite(reading.positions).all(axis=-1), reading.status == FOUND)
    np.testing.assert_array_equal(frames, footage.frames)


def test_memory_for_learning_is_asked_for_only_until_that_is_done(readout, branch, footage, monkeypatch):
    readout.read(branch.scene, footage.frames[:1])
    assert readout.learning_memory(branch.scene) == 0
    monkeypatch.setattr(training, "STEPS", 301)  # under which nothing is cached
    assert (readout.learning_memory(branch.scene) > 0) == readout.learned


def test_true_frames_are_read_better_than_by_each_bodys_mean_position(readout, branch, footage):
    truth = branch.clip.positions
    shown = footage.visible >= THRESHOLDS.min_visible
    errors = np.linalg.norm(readout.read(branch.scene, footage.frames).positions - truth, axis=-1)[shown]
    blind_errors = np.linalg.norm(truth.mean(axis=0) - truth, axis=-1)[shown]
    assert np.isfinite(errors).mean() > 0.95
    assert np.nanmean(errors) < 0.5 * blind_errors.mean()
    assert readout.check(branch.scene, errors).topic == "readout"


def test_equal_frames_give_equal_readings(readout, branch, footage):
    first = readout.read(branch.scene, footage.frames)
    readout.read(branch.scene, footage.frames[::-1].copy())
    np.testing.assert_array_equal(readout.read(branch.scene, footage.frames).positions, first.positions)


def test_frames_of_noise_or_of_another_size_raise_nothing(readout, branch):
    noise = np.random.default_rng(0).integers(256, size=(2, 36, 52, 3), dtype=np.uint8)
    assert readout.read(branch.scene, noise).status.shape == (2, len(branch.scene.bodies))


def test_frames_that_are_not_bytes_are_refused(readout, branch, footage):
    with pytest.raises(ValueError, match="uint8"):
        readout.read(branch.scene, footage.frames / 255)
