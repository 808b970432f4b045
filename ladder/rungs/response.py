"""How the predicted difference between two branches, D, compares with the real one, R. Rungs 4 and 5 share this."""

from collections.abc import Iterator, Sequence

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.verdict import Condition
from wmladder.ladder.stats.intervals import Estimate, mean, signed_ratio
from wmladder.ladder.stats.scores import split_distances
from wmladder.ladder.stats.significance import mean_above, mean_below, permutation_p
from wmladder.scenarios.core.case import BASE, CHANGED

AGAIN = "again"  # the base's first query, asked a second time


def paired_requests(setting: Setting) -> list[Request]:
    pair = [Request(branch, branch, setting.paired_samples) for branch in (CHANGED, BASE)]
    return pair + [Request(AGAIN, BASE)] * (setting.paired_samples > 1)


def coupled(trial: Trial) -> bool:
    """Whether one seed gave one answer, so that the branches' samples can be compared in pairs."""
    if AGAIN not in trial.readings:
        return True
    first, second = (trial.readings[name].positions[0] for name in (BASE, AGAIN))
    return np.allclose(first, second, rtol=0, atol=trial.thresholds.negligible_error, equal_nan=True)


def _square(vectors: Floats, paired: bool) -> Floats:
    """The mean squared length of samples [S, N, D]; if they are not paired, that of their expectation."""
    count, squares = len(vectors), (vectors**2).sum(axis=(0, -1))
    if paired or count == 1:
        return np.asarray(squares / count)
    return np.asarray(((vectors.sum(axis=0) ** 2).sum(axis=-1) - squares) / (count * (count - 1)))


def measure_response(trial: Trial, bodies: Sequence[int], group: str) -> Measures:
    """Means of products over the frames in which both branches show the bodies, in square metres."""
    scored = (trial.scored(BASE) & trial.scored(CHANGED))[:, bodies]
    truth = [trial.case.branches[name].positions[0][:, bodies][scored] for name in (BASE, CHANGED)]
    answers = [trial.readings[name].positions[:, :, bodies][:, scored] for name in (BASE, CHANGED)]
    real, predicted, paired = truth[1] - truth[0], answers[1] - answers[0], coupled(trial)
    length = np.linalg.norm(real, axis=-1, keepdims=True)
    # No response can miss by more than this. A lost body misses by all of it, and the wrong way.
    worst, lost = np.maximum(trial.thresholds.cap, 2 * length), np.isnan(predicted[..., :1])
    heading = np.where(length > 0, real / np.maximum(length, 1e-12), np.eye(real.shape[-1])[0])
    miss = np.where(lost, -worst * heading, predicted - real)
    miss *= worst / np.maximum(np.linalg.norm(miss, axis=-1, keepdims=True), worst)
    read, response = ~lost[..., 0].any(axis=0), real + miss
    along, size = (response * real).sum(axis=-1).mean(axis=0), _square(response, paired)
    measures = {
        "along": along.mean(),
        "real": (length**2).mean(),
        "miss": np.where(read, _square(miss, paired), _square(miss, True)).mean(),
        "read_along": (along * read).mean(),
        "read_real": (length[:, 0] ** 2 * read).mean(),
        "read_size": (size * read).mean(),
    }
    scale = np.sqrt(measures["real"] * (response.mean(axis=0) ** 2).sum(axis=-1).mean())
    measures["cosine"] = measures["along"] / scale if scale > trial.thresholds.negligible_error**2 else 0.0
    if measures["real"] > 0:
        measures["scene_response_error"] = measures["miss"] / measures["real"]
    return {(name, group): float(value) for name, value in measures.items()}


def measure_coupling(trial: Trial, bodies: Sequence[int]) -> Measures:
    """Where seeds do not couple, the energy distance for each way to share the samples out between the branches."""
    if AGAIN not in trial.readings:
        return {}
    if coupled(trial):
        return {"coupled": 1.0}
    base, changed = (trial.readings[name].positions[:, :, bodies] for name in (BASE, CHANGED))
    paths = [x.reshape(len(x), -1, x.shape[-1]) for x in (base, changed)]
    return {"coupled": 0.0, "split_distances": split_distances(paths[0], paths[1], trial.thresholds.cap)}


def gain(scores: ScoreTable, group: str = "") -> Estimate:
    return signed_ratio(scores.values("along", group), scores.values("real", group))


def response_error(scores: ScoreTable, group: str = "") -> Estimate:
    return signed_ratio(scores.values("miss", group), scores.values("real", group))


def response_figures(scores: ScoreTable, group: str = "") -> dict[str, Estimate]:
    prefix = f"{group}_" * bool(group)
    return {
        f"{prefix}gain": gain(scores, group),
        f"{prefix}response_error": response_error(scores, group),
        f"{prefix}cosine": mean(scores.values("cosine", group)).within(-1, 1),
    }


def bounds(scores: ScoreTable, label: str, group: str = "") -> Iterator[Condition]:
    """What a pass needs. `label` completes "The gain ..."."""
    yield Condition(f"gain {label}", gain(scores, group), THRESHOLDS.least_gain, THRESHOLDS.most_gain)
    yield Condition(f"response error {label}", response_error(scores, group), below=THRESHOLDS.response_error)


def no_response(scores: ScoreTable, within: float) -> float:
    """The p-value for the claim that the gain, where bodies can be read, lies within a margin of zero."""
    along, real, size = (scores.values(f"read_{name}") for name in ("along", "real", "size"))
    # A response at right angles has no gain either, but it is a response.
    if mean_above(size - within * real, 0) < THRESHOLDS.flag_level:
        return 1.0
    return max(mean_below(along - within * real, 0), mean_above(along + within * real, 0))


def coupling_notes(scores: ScoreTable) -> list[str]:
    splits = scores.values("split_distances")
    if not len(splits):
        return []
    return [
        f"In {len(splits)} scenes the same seed gave different answers, so the branches were compared as "
        f"distributions. A permutation test that they are the same gives p = {permutation_p(splits):.3f}."
    ]
