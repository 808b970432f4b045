"""The zoo's models train, resume and are wired rightly. All but the U-Net need the libraries of `make zoo`."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

import wmladder
from wmladder.ladder.checks.model import check_model

ROOT = Path(__file__).parents[1]
LIBRARIES = {
    "unet": "einops",
    "diffusion": "diffusers",
    "dreamer": "torchrl",
    "lewm": "transformers",
    "pldm": "transformers",
}


@pytest.fixture(autouse=True)
def zoo_on_the_path(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    wmladder.generate("train", folder, episodes=2, size=64, workers=1, progress=False)
    return str(folder)


def test_every_adapter_is_under_40_lines():
    lengths = {path.name: len(path.read_text().splitlines()) for path in (ROOT / "zoo/adapters").glob("*.py")}
    assert len(lengths) == 5 and max(lengths.values()) < 40


@pytest.mark.parametrize("family", LIBRARIES)
def test_a_resumed_run_gives_the_same_weights(data, tmp_path, family):
    pytest.importorskip(LIBRARIES[family])
    from safetensors.torch import load_file

    from zoo.train import Run, checkpoint_path, train

    run = Run(family, data)
    train(run, [3], tmp_path / "straight")
    train(run, [1], tmp_path / "resumed")
    train(run, [1, 3], tmp_path / "resumed")
    straight, resumed = (load_file(checkpoint_path(tmp_path / name, 3)) for name in ("straight", "resumed"))
    assert all(straight[name].equal(resumed[name]) for name in straight)
    with pytest.raises(SystemExit, match="is of another run"):
        train(Run(family, data, seed=1), [5], tmp_path / "resumed")


@pytest.mark.parametrize("family", LIBRARIES)
def test_an_adapter_passes_the_check_of_its_wiring(data, tmp_path, family):
    pytest.importorskip(LIBRARIES[family])
    from zoo.study.score import ADAPTERS
    from zoo.train import Run, checkpoint_path, train

    train(Run(family, data), [2], tmp_path)
    model = f"zoo.adapters.{ADAPTERS[family]}:Adapter@{checkpoint_path(tmp_path, 2)}"
    findings = {finding.topic: finding.ok for finding in check_model(model, scenarios=["pushing"], size=64)}
    assert findings["output"] and findings["seeds"]


def test_the_manual_has_the_table_of_the_committed_results():
    from zoo.study.table import table

    assert table() in (ROOT / "docs/zoo.md").read_text()


def test_the_studys_correlations_are_scipys_and_runs_are_drawn_whole():
    from zoo.study.analyse import Point, across, with_interval, within

    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(12, 2)).round(1)
    points = [Point(f"run{index}", "one", *pair) for index, pair in enumerate(pairs.tolist())]
    assert across(points) == within(points) == pytest.approx(spearmanr(*pairs.T).statistic)
    # Ten copies of each checkpoint within its run tell no more than one does.
    assert with_interval(across, points * 10) == pytest.approx(with_interval(across, points))

    falling = [
        Point(name, name, 10 * level + step, 10 * level - step) for level, name in enumerate("abc") for step in range(3)
    ]
    assert across(falling) > 0.7 and within(falling) == pytest.approx(-1)
