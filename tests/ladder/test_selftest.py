"""A small seeded version of `make selftest`."""

import numpy as np
import pytest

import wmladder
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.models.flaws.registry import all_flaws
from wmladder.ladder.selftest.run import CLAIMS, selftest


@pytest.mark.parametrize("world", CLAIMS)
def test_every_builtin_model_has_a_row(world):
    flaws = [name for name, flaw in all_flaws().items() if not flaw.made_for or world in flaw.made_for]
    assert set(CLAIMS[world].models) == {*flaws, "observer"}


@pytest.mark.parametrize("rung", [1, *(pytest.param(rung, marks=pytest.mark.long) for rung in range(2, 7))])
def test_the_oracle_passes_and_each_flaw_is_caught(rung):
    tallies = selftest(
        seeds=1, pixel_seeds=int(rung in (1, 2)), rungs=[rung], workers=1, progress=False, spoilings="none"
    )
    assert len(tallies) > 2
    assert [tally for tally in tallies if tally.right != 1] == []


class Nonsense:
    spec = {"size": (64, 64), "context": 16, "stochastic": False}

    def __init__(self, kind):
        self.kind = kind

    def predict(self, query):
        rng, last = np.random.default_rng(query.seeds), query.frames[:, -1]
        if self.kind == "jitter":
            frames = [np.roll(last, rng.integers(-1, 2, 2), axis=(1, 2)) for _ in range(query.horizon)]
            return np.stack(frames, axis=1)
        frame = rng.integers(0, 256, last.shape, np.uint8) * np.uint8(self.kind == "noise")
        return frame[:, None].repeat(query.horizon, axis=1)


@pytest.mark.parametrize("kind", ["noise", "black", "jitter"])
@pytest.mark.long
def test_nonsense_passes_no_rung(kind, monkeypatch):
    # Verdicts are allowed at 4 scenes a stratum here, to keep the test short.
    monkeypatch.setitem(vars(THRESHOLDS), "min_scenes", 4)
    options = {"suite": "quick-v1", "scenes": 4, "size": 64, "workers": 1, "progress": False, "observer": False}
    results = wmladder.evaluate(Nonsense(kind), rungs="1-6", **options)
    assert "pass" not in results.verdicts.values()
    assert list(results.verdicts.values()).count("fail") >= 4
