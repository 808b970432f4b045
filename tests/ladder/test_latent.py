"""The learned baseline, and training it."""

import pytest
import torch

import wmladder
from wmladder import InputError, assets
from wmladder.ladder.models.latent import training
from wmladder.ladder.models.latent.network import read_checkpoint


@pytest.mark.long
def test_the_shipped_network_beats_repetition_and_follows_actions():
    assert len(assets.find("latent.npz").read_bytes()) < 5e6
    options = {"suite": "quick-v1", "scenes": 6, "observer": False, "workers": 1, "progress": False}
    results = wmladder.evaluate("latent", rungs="1,2,4", **options)
    assert not results.conditions["model"]["privileged"]
    assert all(results.rungs[n]["metrics"]["skill"]["value"] > 0.1 for n in "12")
    assert results.rungs["4"]["metrics"]["pusher_gain"]["low"] > 0.5
    assert results.rungs["2"]["baselines"]["latent"]["skill"]["value"] > 0.1


@pytest.mark.long
def test_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    data = wmladder.generate("train", tmp_path / "data", episodes=3, size=48, progress=False)
    training.train(data, tmp_path / "whole.npz", 10, 0, progress=False)
    save = training._Run._save

    def save_and_stop(run):
        save(run)
        if run._step == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "SAVE_EVERY", 0)
        patch.setattr(training._Run, "_save", save_and_stop)
        training.train(data, tmp_path / "parts.npz", 10, 0, progress=False)
    with pytest.raises(InputError, match="other seed"):
        training.train(data, tmp_path / "parts.npz", 10, 1, progress=False)
    training.train(data, tmp_path / "parts.npz", 10, 0, progress=False)
    whole, parts = (read_checkpoint(tmp_path / name)[1] for name in ("whole.npz", "parts.npz"))
    assert all(torch.equal(whole[name], parts[name]) for name in whole)
    with pytest.raises(InputError, match="exists"):
        training.train(data, tmp_path / "parts.npz", 10, 0, progress=False)
    assert wmladder.evaluate(tmp_path / "parts.npz", suite="smoke-v1", rungs=1).conditions["model"]["name"] == "parts"


def test_a_pickled_or_cut_checkpoint_is_refused(tmp_path):
    torch.save({"weight": torch.ones(3)}, tmp_path / "model.pt")
    (tmp_path / "cut.npz").write_bytes(assets.find("latent.npz").read_bytes()[:99999])
    for name in ("model.pt", "cut.npz"):
        with pytest.raises(InputError, match="checkpoint from `wmladder train`"):
            wmladder.evaluate(tmp_path / name, suite="smoke-v1", rungs=1)
