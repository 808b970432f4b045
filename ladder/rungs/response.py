"""How the predicted difference between two branches, D, compares with the real one, R. Rungs 4 and 5 share this."""

import math
from collections.abc import Sequence

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Trial
from wmladder.ladder.core.wording import counted
from wmladder.ladder.rungs import readable, sentences
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.tracking import Sightings
from wmladder.ladder.rungs.unreadable import UNREAD
from wmladder.ladder.rungs.verdict import Condition
from wmladder.ladder.stats.intervals import Estimate, signed_ratio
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


def _repeat_gaps(trial: Trial) -> Floats:
    """How far the repeated query's positions are from the first's, [K, O, 3], with NaN where either is unreadable."""
    return np.asarray(np.abs(trial.readings[BASE].positions[0] - trial.readings[AGAIN].positions[0]))


def coupled(trial: Trial) -> bool:
    """Whether one seed gave one answer wherever both can be read, so that samples can be compared in pairs."""
    if AGAIN not in trial.readings:
        return True
    return not (_repeat_gaps(trial) > trial.thresholds.negligible_error).any()


def _mean_square(vectors: Floats, read: Bools, *, paired: bool) -> Floats:
    """The mean squared length of the samples [S, N, D] that are `read` [S, N], as [N], or 0 where none is.

    If they are not paired, it is the squared length of their expectation.
    """
    vectors = vectors * read[..., None]
    count = read.sum(axis=0)
    squares = (vectors**2).sum(axis=(0, -1))
    mean_square: Floats = squares / np.maximum(count, 1)
    if paired:
        return mean_square
    products = (vectors.sum(axis=0) ** 2).sum(axis=-1) - squares  # of different samples
    return np.where(count > 1, products / np.maximum(count * (count - 1), 1), mean_square)


def _limited(real: Floats, predicted: Floats, cap: float) -> Floats:
    """D [S, N, 3], no further from R [N, 3] than the cap or 2 |R|. A body that is not found has no response."""
    worst = np.maximum(cap, 2 * np.linalg.norm(real, axis=-1, keepdims=True))
    miss = np.nan_to_num(predicted) - real
    return np.asarray(real + miss * (worst / np.maximum(np.linalg.norm(miss, axis=-1, keepdims=True), worst)))


class Responses:
    """R and D in one scene, for the frames and bodies that both branches score."""

    def __init__(self, trial: Trial) -> None:
        self._thresholds = trial.thresholds
        self._paired = coupled(trial)
        self._scored = trial.scored(BASE) & trial.scored(CHANGED)
        self._real = trial.truth.branches[CHANGED].future - trial.truth.branches[BASE].future
        self._predicted = trial.readings[CHANGED].positions - trial.readings[BASE].positions
        self._unreadable = np.stack([Sightings.of(trial, branch).unreadable for branch in (BASE, CHANGED)])

    def _of(self, values: Array, bodies: Sequence[int]) -> Array:
        """From [..., K, O], the N scored sightings of some bodies, [..., N]."""
        return values[..., bodies][..., self._scored[:, bodies]]

    def _vectors_of(self, vectors: Floats, bodies: Sequence[int]) -> Floats:
        """The same for [..., K, O, 3], as [..., N, 3]."""
        return vectors[..., bodies, :][..., self._scored[:, bodies], :]

    def unread(self, bodies: Sequence[int], words: str) -> Measures:
        """The share of some bodies that cannot be read, by count and by R . R, since a few may hold all of that."""
        unreadable = self._of(self._unreadable, bodies).mean(axis=(0, 1))
        if not len(unreadable):
            return {}
        measures: Measures = {(UNREAD, f"sightings of the {words}"): float(unreadable.mean())}
        weights = (self._vectors_of(self._real, bodies) ** 2).sum(axis=-1)
        if weights.mean() > self._thresholds.negligible_error**2:
            measures[UNREAD, f"response of the {words}"] = float(np.average(unreadable, weights=weights))
        return measures

    def measure(self, bodies: Sequence[int], group: str) -> Measures:
        """Means of products of D and R, in square metres. Those named `read_` count only what can be read."""
        real = self._vectors_of(self._real, bodies)
        if not len(real):
            return {}
        predicted = self._vectors_of(self._predicted, bodies)
        response = _limited(real, predicted, self._thresholds.cap)
        real_square = (real**2).sum(axis=-1)
        along = (response * real).sum(axis=-1).mean()

        found = ~np.isnan(predicted[..., 0])
        found_share = found.mean(axis=0)
        found_miss = _mean_square(response - real, found, paired=self._paired)
        measures = {
            "along": along,
            "real": real_square.mean(),
            "miss": (found_share * found_miss + (1 - found_share) * real_square).mean(),
        }
        if measures["real"] > 0:
            measures["scene_response_error"] = _ranking_error(found_miss, found_share, real_square)
        read = np.asarray(~self._of(self._unreadable, bodies).any(axis=0))
        measures |= self._measure_readable(real, response, read)
        return {(name, group): float(value) for name, value in measures.items()}

    def _measure_readable(self, real: Floats, response: Floats, read: Bools) -> dict[str, float]:
        """The products of R [N, 3] and D [S, N, 3] where `read` [S, N]. They are NaN if too little of R is."""
        real_square = (real**2).sum(axis=-1)
        share = read.mean(axis=0)
        mean_response = response.sum(axis=0) / np.maximum(read.sum(axis=0), 1)[:, None]
        measures = {
            "read_along": (share * (mean_response * real).sum(axis=-1)).mean(),
            "read_real": (share * real_square).mean(),
            "read_size": (share * _mean_square(response, read, paired=self._paired)).mean(),
            "read_miss": (share * _mean_square(response - real, read, paired=self._paired)).mean(),
        }
        lengths = np.sqrt(measures["read_real"] * (share * (mean_response**2).sum(axis=-1)).mean())
        measures["cosine"] = measures["read_along"] / lengths if lengths > self._thresholds.negligible_error**2 else 0.0
        if not read.any() or measures["read_real"] < self._thresholds.readable_frames * real_square.mean():
            return dict.fromkeys(measures, math.nan)
        return measures


def _ranking_error(found_miss: Floats, found_share: Floats, real_square: Floats) -> float:
    """A scene's response error, at most 1, in which a lost body is no better than a wrong one. All arrays are [N].

    A lost sighting costs what no response would, or the scene's mean R . R if that is more. None that is found costs
    more than that, so erasing one never lowers the figure.
    """
    worst = np.maximum(real_square, real_square.mean())
    costs = found_share * np.minimum(found_miss, worst) + (1 - found_share) * worst
    return min(float(costs.sum() / real_square.sum()), 1.0)


def measure_coupling(trial: Trial, bodies: Sequence[int]) -> Measures:
    """Whether seeds couple; if not, the energy distance for each way to share the samples between the branches."""
    if AGAIN not in trial.readings:
        return {}
    if coupled(trial):
        compared = ~np.isnan(_repeat_gaps(trial)[..., 0])
        return {"coupled": 1.0 if readable.enough(compared[trial.scored(BASE)]) else math.nan}
    scored = (trial.scored(BASE) & trial.scored(CHANGED))[:, bodies]
    base, changed = (trial.readings[branch].positions[:, :, bodies][:, scored] for branch in (BASE, CHANGED))
    splits = split_distances(base, changed, trial.thresholds.cap)
    if np.isnan(splits).any():
        return {"coupled": 0.0}
    return {"coupled": 0.0, "split_distances": splits}


def readable_products(scores: ScoreTable, *names: str, group: str = "") -> list[Floats]:
    """Some of the `read_` measures, such as `along`, in the scenes that give them."""
    return readable.scenes(*(scores.values(f"read_{name}", group) for name in names))


def gain(scores: ScoreTable, group: str = "") -> Estimate:
    """On readable frames, the sum of D . R over that of R . R: 1 is perfect, and 0 no response."""
    return readable.estimate(signed_ratio, scores.values("read_along", group), scores.values("read_real", group))


def response_error(scores: ScoreTable, group: str = "") -> Estimate:
    """The sum of |D - R|^2 over that of |R|^2: 0 is perfect, and 1 no response."""
    return signed_ratio(scores.values("miss", group), scores.values("real", group))


def readable_response_error(scores: ScoreTable, group: str = "") -> Estimate:
    """The response error on readable frames."""
    return readable.estimate(signed_ratio, scores.values("read_miss", group), scores.values("read_real", group))


def response_figures(scores: ScoreTable, group: str = "") -> dict[str, Estimate]:
    prefix = f"{group}_" if group else ""
    found = {
        f"{prefix}gain": gain(scores, group),
        f"{prefix}response_error": response_error(scores, group),
        f"readable_{prefix}response_error": readable_response_error(scores, group),
        f"{prefix}cosine": readable.mean(scores.values("cosine", group)).within(-1, 1),
    }
    if not group:
        found["scene_response_error"] = readable.mean(scores.values("scene_response_error"))
    return found


def bounds(scores: ScoreTable, thresholds: Thresholds, label: str, effect: str, group: str = "") -> list[Condition]:
    """What a pass needs in one stratum. `label` completes "The gain ...", and `effect` "The model predicts ..."."""
    tried = len(scores.values("real", group))
    error = readable_response_error(scores, group)
    found = gain(scores, group)
    (stratum,) = scores.strata
    gain_words = sentences.gain(found, thresholds.most_gain, effect, stratum)
    error_words = sentences.response_error(effect, stratum)
    return [
        Condition(f"gain {label}", found, thresholds.least_gain, thresholds.most_gain, tried, gain_words),
        Condition(f"response error {label}", error, below=thresholds.response_error, tried=tried, words=error_words),
    ]


def no_response(scores: ScoreTable, within: float, group: str = "") -> float:
    """The p-value for the claim that the gain, where bodies can be read, lies within a margin of zero."""
    along, real, size = readable_products(scores, "along", "real", "size", group=group)
    margin = within * real
    # A response at right angles has no gain either, but it is a response.
    if mean_above(size - margin, 0) < THRESHOLDS.flag_level:
        return 1.0
    return max(mean_below(along - margin, 0), mean_above(along + margin, 0))


def coupling_notes(scores: ScoreTable) -> list[str]:
    splits = scores.values("split_distances")
    if not len(splits):
        return []
    return [
        f"In {counted(len(splits), 'scene')} the same seed gave different answers, so the branches were compared as "
        f"distributions. A permutation test that they are the same gives p = {permutation_p(splits):.3f}."
    ]
