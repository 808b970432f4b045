"""The probe that reads positions from latents."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import wmladder
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.core.resize import resize
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.queries import make_probe_clips
from wmladder.ladder.readout.probe.cells import GridCells, VectorCells, layouts_of
from wmladder.ladder.readout.probe.detector import Detector
from wmladder.ladder.readout.probe.familiar import Familiar, sketched
from wmladder.ladder.readout.probe.matching import Votes, follow, gathered
from wmladder.ladder.readout.probe.network import CellNetwork
from wmladder.ladder.readout.probe.regression import Ridge
from wmladder.ladder.run.choosing import make_plan
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId

RADIUS = 0.04  # m, of a ball
SMOKE = {"suite": "smoke-v1", "scenes": 1, "size": 64, "workers": 1, "progress": False, "observer": False}


@pytest.mark.parametrize(
    ("shape", "layouts"),
    [
        ((256, 384), [GridCells(16, 16, False)]),
        ((261, 384), [GridCells(16, 16, False)]),  # with a class token and four registers
        ((384, 8, 8), [GridCells(8, 8, True)]),
        ((12, 16, 3), [GridCells(12, 16, False)]),
        ((192,), [VectorCells()]),
        ((6, 32), [GridCells(5, 5, True)]),  # only a guess, beside which regression competes
        ((6, 10), [VectorCells()]),
    ],
)
def test_a_latent_is_laid_over_the_picture_by_its_shape(shape, layouts):
    assert layouts_of(shape) == layouts
    assert layouts[0].features(np.zeros((2, *shape), np.float32)).shape[:2] == (2, len(layouts[0].centres))


def test_extra_tokens_precede_the_grid():
    latents = np.arange(17, dtype=np.float32).reshape(1, 17, 1)
    assert GridCells(4, 4, False).tokens(latents).ravel().tolist() == list(range(1, 17))


def test_the_networks_gradients_are_torchs():
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    features = rng.normal(size=(40, 5)).astype(np.float32)
    targets = np.where(features[:, :1] > 0, features[:, 1:3], np.nan).astype(np.float32)
    weights = np.array([2, 0.5], np.float32)
    network = CellNetwork(features, targets, weights)
    features = features[::-1].copy()  # where the fit is poor

    layers = [torch.tensor(layer, requires_grad=True) for layer in network._layers]
    values = torch.tensor(network._activations(features)[0])
    for layer in layers:
        outputs = values @ layer[:-1] + layer[-1]
        values = outputs.relu()
    known = torch.tensor(np.isfinite(targets[:, 0]))
    misses = torch.nn.functional.smooth_l1_loss(
        outputs[known, 1:], torch.tensor(targets)[known], reduction="none", beta=0.1
    )
    presence = torch.nn.functional.binary_cross_entropy_with_logits(outputs[:, 0], known.float())
    (presence + (misses * torch.tensor(weights)).sum() / 40).backward()
    for ours, layer in zip(network._gradients(features, targets, weights), layers, strict=True):
        np.testing.assert_allclose(ours, layer.grad, atol=1e-5)


def votes_at(points, looks=0.0):
    points = np.pad(points, ((0, 0), (0, 0), (0, 1)))
    return gathered(Votes(np.full(points.shape[:2], 5.0), points, np.broadcast_to(looks, (*points.shape[:2], 1))))


def test_bodies_that_look_alike_are_told_apart_by_their_paths():
    times = np.linspace(0.2, 0.8, 13)
    paths = np.stack([np.column_stack([times, times * 0 + 0.4]), np.column_stack([1 - times, times * 0 + 0.6])], axis=1)
    shuffled = np.random.default_rng(0).permuted(np.tile([0, 1], (13, 1)), axis=1)
    votes = votes_at(np.take_along_axis(paths, shuffled[..., None], 1))
    np.testing.assert_allclose(follow(votes, np.zeros((2, 1)), paths[0])[..., :2], paths, atol=1e-6)


def test_latents_that_hold_nothing_are_not_read_as_standing_still():
    points = np.pad(VectorCells().centres[None, ::3], ((0, 0), (0, 0), (0, 1)))
    unsure = gathered(Votes(-np.linspace(0.5, 1, 34)[None], points, np.zeros((1, 34, 1))))
    from_here, from_there = (follow(unsure, np.zeros((1, 1)), points[0, [cell], :2]) for cell in (10, 30))
    np.testing.assert_array_equal(from_here, from_there)


def test_looks_outweigh_where_a_body_last_was():
    places = np.array([[[0.2, 0.5], [0.8, 0.5]]])
    looks = np.array([[0.0], [8.0]])
    np.testing.assert_allclose(follow(votes_at(places, looks), looks, places[0, ::-1])[..., :2], places, atol=1e-6)


def grey_patches(frames):
    """How far each pixel's colour is from grey, in cells of 4 px. No hue is left in it."""
    saturation = np.ptp(frames, axis=-1).astype(np.float32)
    return saturation.reshape(-1, 16, 4, 16, 4).swapaxes(2, 3).reshape(-1, 256, 16)


@cache
def practice(world, count):
    plan = make_plan(world=world)
    return [make_probe_clips(plan.family, 64, 0, ModelSpec(context=2), index) for index in range(count)]


def fitted(cells, encode, clips):
    head = Detector(cells)
    for own in clips:
        head.learn(own.scene, encode(own), own.positions, own.shown)
    head.finish()
    return head


def test_bodies_of_one_colour_are_read_from_a_grid_that_holds_no_hue():
    head = fitted(GridCells(16, 16, False), lambda clips: grey_patches(clips.frames), practice("tabletop", 24))
    errors = []
    for index in range(6):
        branch = make_case(CaseId("pushing", index)).first
        scene = branch.scene
        alike = replace(scene, bodies=tuple(replace(body, color=scene.bodies[0].color) for body in scene.bodies))
        assert alike.has_lookalikes
        latents = grey_patches(shared_renderer(alike, (64, 64)).frames(branch.clip))
        read = head.read(alike, latents, branch.clip.positions[0])
        errors += np.linalg.norm(read - branch.clip.positions, axis=-1).ravel().tolist()
    assert np.median(errors) < 0.012
    assert np.mean(np.less(errors, RADIUS)) > 0.9  # two that touch may be swapped


def test_bodies_are_read_from_a_vector_that_holds_no_hue_and_no_order():
    rng = np.random.default_rng(0)
    scene = make_case(CaseId("pushing", 0)).first.scene
    waves = rng.normal(0, 5, (2, 48))
    positions = scene.lift(rng.uniform(-0.4, 0.4, (1500, len(scene.bodies), 2)))
    phases = positions[..., :2] @ waves
    latents = np.hstack([np.sin(phases).sum(axis=1), np.cos(phases).sum(axis=1)]).astype(np.float32)
    head = Detector(VectorCells())
    head.learn(scene, latents[50:], positions[50:], np.ones((1450, len(scene.bodies)), bool))
    head.finish()
    read = np.concatenate([head.read(scene, latents[row, None], positions[row] + 0.1) for row in range(50)])
    own, others = (  # which body is which, this latent cannot tell
        np.median(np.linalg.norm(read[:, :, None] - true[:, None], axis=-1).min(axis=-1))
        for true in (positions[:50], positions[50:100])
    )
    assert own < others / 2


@pytest.mark.xdist_group("workbench")
def test_the_workbenchs_bodies_are_read_in_three_dimensions():
    *clips, _ = practice("workbench", 17)
    head = fitted(GridCells(32, 32, False), lambda own: resize(own.frames, (32, 32)).reshape(-1, 32, 32, 3), clips)
    own = clips[0]
    read = head.read(own.scene, resize(own.frames, (32, 32)).reshape(-1, 32, 32, 3), own.positions[0])
    assert np.median(np.linalg.norm(read - own.positions, axis=-1)[own.shown]) < 0.02


def test_regression_recovers_points_from_a_long_vector():
    rng = np.random.default_rng(0)
    points = rng.uniform(0.15, 0.85, (500, 2, 2))
    latents = points.reshape(500, 4) @ rng.normal(size=(4, 3000))
    head = Ridge((3000,))
    head.learn(latents[:400], points[:400])
    head.finish()
    assert np.abs(head.read(latents[400:]) - points[400:]).mean() < 0.002


def test_a_sketch_keeps_distances():
    latents = np.random.default_rng(0).normal(size=(8, 256, 384)).astype(np.float32)
    short = sketched(latents)
    exact = np.linalg.norm((latents[1:] - latents[0]).reshape(7, -1), axis=1)
    assert short.shape == (8, 4096)
    np.testing.assert_allclose(np.linalg.norm(short[1:] - short[0], axis=1), exact, rtol=0.04)


def test_the_distance_from_familiar_latents_is_that_to_the_nearest():
    latents = np.random.default_rng(0).normal(size=(5, 4, 3)).astype(np.float32)
    familiar = Familiar(scenes=5)
    for own in latents:
        familiar.learn(own)
    stranger = np.array([3, 0, 1], np.float32)
    assert familiar.distance(stranger) == pytest.approx(np.linalg.norm(latents - stranger, axis=-1).min(), rel=1e-4)


class Colours:
    """Latents are each hue's strength on a grid, and never change."""

    spec = {"size": 64, "context": 2, "stochastic": False}

    def encode(self, frames, actions):
        assert actions.shape == (len(frames), 1, 2)
        pixels = frames - frames.mean(axis=-1, keepdims=True)
        hues = np.array(
            [
                [-1, -0.6, 1.6],
                [1.6, -0.8, -0.8],
                [0.8, 0.6, -1.4],
                [-0.8, 1.6, -0.8],
                [-1.6, 0.8, 0.8],
                [0.8, -1.6, 0.8],
            ]
        )
        match = pixels @ (hues / np.linalg.norm(hues, axis=1, keepdims=True)).T
        own = (match == match.max(axis=-1, keepdims=True)) & (match > 50)
        return own.reshape(*frames.shape[:2], 16, 4, 16, 4, 6).mean(axis=(3, 5))

    def predict(self, query):
        return {"latents": self.encode(query.frames, query.past_actions)[:, -1:].repeat(query.horizon, axis=1)}


def test_a_probe_ignores_a_feature_that_was_constant_while_it_learned():
    points = np.random.default_rng(0).uniform(-1, 1, (200, 1, 2))
    latents, head = np.pad(points[:, 0], ((0, 0), (0, 1))), Ridge((3,))
    head.learn(latents, points)
    head.finish()
    np.testing.assert_allclose(head.read(latents + np.array([0, 0, 0.001])), points, atol=0.05)


def test_a_probe_that_reads_nothing_fails_no_model_that_predicts_its_latents_exactly():
    options = {**SMOKE, "scenes": 32, "size": 32}
    results = wmladder.evaluate("latent-collapsed", scenarios=["one-step", "pushing", "branch-plausible"], **options)
    assert results.conditions["probe"]["floor"]["value"] > 0.1
    assert results.verdicts == {1: "inconclusive", 2: "inconclusive", 4: "inconclusive"}
    assert not any(rung["flags"] for rung in results.rungs.values())
    assert all("readout's own error" in rung["reason"] for rung in results.rungs.values())


def test_a_model_without_a_decoder_gets_every_rung_through_a_probe(tmp_path):
    results = wmladder.evaluate(Colours(), tmp_path / "run", save_predictions=tmp_path / "saved", **SMOKE)
    probe = results.conditions["probe"]
    assert {rung["track"] for rung in results.rungs.values()} == {"probe"} and probe["head"] == "grid"
    assert probe["floor"]["value"] < min(0.02, probe["random_encoder"]["value"])
    assert results.rungs["2"]["metrics"]["floor"] == probe["floor"]
    assert results.rungs["2"]["metrics"]["skill"]["value"] == pytest.approx(0, abs=1e-6)
    again = wmladder.evaluate(tmp_path / "saved", **SMOKE)
    assert all(again.rungs[n]["strata"] == results.rungs[n]["strata"] for n in "123456")
    assert again.verdicts[7] == "not_applicable" and "folder of predictions" in again.rungs["7"]["reason"]
    clip = np.load(tmp_path / "run" / results.rungs["2"]["examples"][0]["clip"])
    assert (clip["nearest_steps"] == -1).all()  # it repeats the context's last latent
