"""How the predicted difference between two branches, D, compares with the real one, R. Rungs 4 and 5 share this."""

from collections.abc import Sequence

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Trial
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.verdict import Condition
from wmladder.ladder.stats.intervals import Estimate, mean, signed_ratio
from wmladder.ladder.stats.scores import split_distances
from wmladder.ladder.stats.significance import mean_above, mean_below, permutation_p
from wmladder.scenarios.core.ids import BASE, CHANGED

AGAIN = "again"  # the base's first query, asked a second time


def paired_requests(setting: Setting) -> list[Request]:
    """Samples of both branches, and for a sampler one query again, which shows whether its seeds decide."""
    requests = [Request(branch, branch, setting.paired_samples) for branch in (CHANGED, BASE)]
    if setting.paired_samples > 1:
        requests.append(Request(AGAIN, BASE))
    return requests


def coupled(trial: Trial) -> bool:
    """Whether one seed gave one answer, so that the branches' samples can be compared in pairs."""
    if AGAIN not in trial.readings:
        return True
    first = trial.readings[BASE].positions[0]
    second = trial.readings[AGAIN].positions[0]
    return np.allclose(first, second, rtol=0, atol=trial.thresholds.negligible_error, equal_nan=True)


def _mean_square(vectors: Floats, *, paired: bool) -> Floats:
    """The mean squared length of samples [S, N, D], as [N]; if they are not paired, that of their expectation."""
    count = len(vectors)
    squares = (vectors**2).sum(axis=(0, -1))
    if paired or count == 1:
        return np.asarray(squares / count)
    products = (vectors.sum(axis=0) ** 2).sum(axis=-1) - squares  # of different samples
    return np.asarray(products / (count * (count - 1)))


def _differences(trial: Trial, bodies: Sequence[int]) -> tuple[Floats, Floats]:
    """R [N, 3] and D [S, N, 3], over the N sightings of the bodies that both branches score."""
    scored = (trial.scored(BASE) & trial.scored(CHANGED))[:, bodies]
    real = trial.truth.branches[CHANGED].future - trial.truth.branches[BASE].future
    predicted = trial.readings[CHANGED].positions - trial.readings[BASE].positions
    return real[:, bodies][scored], predicted[:, :, bodies][:, scored]


def _capped_miss(real: Floats, predicted: Floats, cap: float) -> Floats:
    """D - R, [S, N, 3], no longer than the cap or 2 |R|. A lost body misses by all of that, and the wrong way."""
    length = np.linalg.norm(real, axis=-1, keepdims=True)
    worst = np.maximum(cap, 2 * length)
    any_direction = np.eye(real.shape[-1])[0]
    heading = np.where(length > 0, real / np.maximum(length, 1e-12), any_direction)
    miss = np.where(np.isnan(predicted[..., :1]), -worst * heading, predicted - real)
    return np.asarray(miss * (worst / np.maximum(np.linalg.norm(miss, axis=-1, keepdims=True), worst)))


def measure_response(trial: Trial, bodies: Sequence[int], group: str) -> Measures:
    """Means of products of D and R, in square metres. Those named `read_` count only bodies that were read."""
    real, predicted = _differences(trial, bodies)
    paired = coupled(trial)
    miss = _capped_miss(real, predicted, trial.thresholds.cap)
    response = real + miss
    read = ~np.isnan(predicted[..., 0]).any(axis=0)
    along = (response * real).sum(axis=-1).mean(axis=0)
    real_square = np.linalg.norm(real, axis=-1) ** 2
    measures = {
        "along": along.mean(),
        "real": real_square.mean(),
        "miss": np.where(read, _mean_square(miss, paired=paired), _mean_square(miss, paired=True)).mean(),
        "read_along": (along * read).mean(),
        "read_real": (real_square * read).mean(),
        "read_size": (_mean_square(response, paired=paired) * read).mean(),
    }
    lengths = np.sqrt(measures["real"] * (response.mean(axis=0) ** 2).sum(axis=-1).mean())
    measures["cosine"] = measures["along"] / lengths if lengths > trial.thresholds.negligible_error**2 else 0.0
    if measures["real"] > 0:
        measures["scene_response_error"] = measures["miss"] / measures["real"]
    return {(name, group): float(value) for name, value in measures.items()}


def measure_coupling(trial: Trial, bodies: Sequence[int]) -> Measures:
    """Whether seeds couple; if not, the energy distance for each way to share the samples between the branches."""
    if AGAIN not in trial.readings:
        return {}
    if coupled(trial):
        return {"coupled": 1.0}

    def paths(branch: str) -> Floats:
        positions = trial.readings[branch].positions[:, :, bodies]
        return positions.reshape(len(positions), -1, 3)

    return {"coupled": 0.0, "split_distances": split_distances(paths(BASE), paths(CHANGED), trial.thresholds.cap)}


def gain(scores: ScoreTable, group: str = "") -> Estimate:
    """The sum of D . R over that of R . R: 1 is perfect, and 0 no response."""
    return signed_ratio(scores.values("along", group), scores.values("real", group))


def response_error(scores: ScoreTable, group: str = "") -> Estimate:
    """The sum of |D - R|^2 over that of |R|^2: 0 is perfect, and 1 no response."""
    return signed_ratio(scores.values("miss", group), scores.values("real", group))


def response_figures(scores: ScoreTable, group: str = "") -> dict[str, Estimate]:
    prefix = f"{group}_" if group else ""
    return {
        f"{prefix}gain": gain(scores, group),
        f"{prefix}response_error": response_error(scores, group),
        f"{prefix}cosine": mean(scores.values("cosine", group)).within(-1, 1),
    }


def bounds(scores: ScoreTable, thresholds: Thresholds, label: str, group: str = "") -> list[Condition]:
    """What a pass needs. `label` completes "The gain ..."."""
    return [
        Condition(f"gain {label}", gain(scores, group), thresholds.least_gain, thresholds.most_gain),
        Condition(f"response error {label}", response_error(scores, group), below=thresholds.response_error),
    ]


def no_response(scores: ScoreTable, within: float) -> float:
    """The p-value for the claim that the gain, where bodies can be read, lies within a margin of zero."""
    along = scores.values("read_along")
    margin = within * scores.values("read_real")
    # A response at right angles has no gain either, but it is a response.
    if mean_above(scores.values("read_size") - margin, 0) < THRESHOLDS.flag_level:
        return 1.0
    return max(mean_below(along - margin, 0), mean_above(along + margin, 0))


def coupling_notes(scores: ScoreTable) -> list[str]:
    splits = scores.values("split_distances")
    if not len(splits):
        return []
    return [
        f"In {len(splits)} scenes the same seed gave different answers, so the branches were compared as "
        f"distributions. A permutation test that they are the same gives p = {permutation_p(splits):.3f}."
    ]
