"""The latent track of rungs 1 to 5: predicted latents against the encoder's own latents of the true frames.

Distances have no unit, and depend on the encoder. So each figure sets the truth against a rival from the same encoder:
the last frame of the context, the other branch, or the true frame with some bodies taken out.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import LATENT, PROBE, Compared, Latents
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.truth import Truth
from wmladder.ladder.core.wording import group_words
from wmladder.ladder.rungs import latent_steps, sentences
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats.intervals import Estimate, mean, share, signed_ratio, skill
from wmladder.ladder.stats.significance import share_above

# These are apart from `Thresholds`, which are part of a run's fingerprint, because this track is never compared.
NEARER = 0.65  # share of the comparisons in which a prediction must be nearer the truth than the rival; chance is 1/2
STILL_ENCODER = 0.01  # of the distance between two scenes; a latent that moves less within a scene has collapsed
STILL_SCENES = 0.5  # share of scenes

HEADLINE = ("skill", "gain", "nearer_own", "nearer_future", "placed")


def measure(branches: Mapping[str, Latents]) -> Measures:
    """One scene's measures. Its first steps are the early ones."""
    each = list(branches.values())
    spread = each[0].spread or 1.0
    errors = np.array([_distances(own.predicted, own.true) for own in each]) / spread
    still = np.array([_distances(own.last, own.true) for own in each]) / spread
    measures: Measures = {"latent_error": float(errors.mean()), "latent_motion": float(still.mean())}
    parts = np.array_split(np.arange(errors.shape[1]), 2)
    for part, steps in zip(("early", "late"), parts, strict=True):
        if len(parts[1]):
            measures["latent_error", part] = float(errors[:, steps].mean())
            measures["latent_motion", part] = float(still[:, steps].mean())
    if still.any():
        nearer = np.array([_is_nearer(own.predicted, own.true, own.last) for own in each])
        measures["nearer_future"] = float(nearer[still > 0].mean())
    measures |= _measure_placing(each)
    if len(each) == 2:
        measures |= _measure_pair(*each)
    return measures


def _distances(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.linalg.norm(first - second, axis=-1))


def _is_nearer(predicted: Floats, true: Floats, rival: Floats) -> Floats:
    """A tie is a miss, so an encoder that cannot tell the two apart earns nothing."""
    return np.asarray(_distances(predicted, true) < _distances(predicted, rival), float)


def _measure_placing(branches: list[Latents]) -> Measures:
    """Bodies that are left out, or put a body's width astray, leave a prediction nearer the frame without them."""
    by_group: dict[str, list[float]] = {}
    for own in branches:
        for (group, step), rival in own.without.items():
            by_group.setdefault(group, []).append(float(_is_nearer(own.predicted[step], own.true[step], rival)))
    measures: Measures = {("placed", group): float(np.mean(hits)) for group, hits in by_group.items()}
    if by_group:
        measures["placed"] = float(np.concatenate(list(by_group.values())).mean())
    return measures


def _measure_pair(first: Latents, second: Latents) -> Measures:
    """The response counts only apart from how the contexts differ, which repeating each of them would get right."""
    real = (second.true - first.true).astype(float)
    differs = real.any(axis=-1)
    given = (second.last - first.last).astype(float)
    if given.any():
        real = real - np.outer(real @ given / (given @ given), given)
    measures: Measures = {
        "latent_along": float(((second.predicted - first.predicted) * real).sum()) / (first.spread or 1.0) ** 2,
        "latent_real": float((real**2).sum()) / (first.spread or 1.0) ** 2,
    }
    both = _is_nearer(first.predicted, first.true, second.true) * _is_nearer(second.predicted, second.true, first.true)
    measures["nearer_own"] = float(both[differs].mean()) if differs.any() else 0.0
    return measures


def _skill(scores: ScoreTable, part: str = "") -> Estimate:
    return skill(scores.values("latent_error", part), scores.values("latent_motion", part))


def _gain(scores: ScoreTable) -> Estimate:
    return signed_ratio(scores.values("latent_along"), scores.values("latent_real"))


def _share(scores: ScoreTable, metric: str, group: str = "") -> Estimate:
    """Its interval counts a scene as one trial, however many steps it has."""
    shares = scores.values(metric, group)
    return share(float(shares.sum()), len(shares))


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    return {
        "skill": _skill(scores),
        "early_skill": _skill(scores, "early"),
        "late_skill": _skill(scores, "late"),
        "gain": _gain(scores),
        **{metric: _share(scores, metric) for metric in ("nearer_own", "nearer_future", "placed")},
        **{f"{group}_placed": _share(scores, "placed", group) for group in scores.subjects_as_measured("placed")},
        "latent_motion": mean(scores.values("latent_motion")).within(0),
    }


def _nearer(
    scores: ScoreTable, setting: Setting, label: str, rival: str, metric: str, group: str = ""
) -> Iterator[Condition]:
    """A condition on all scenes that have a metric, and on each stratum of which at least half of the scenes do.

    `label` completes "share of steps ...", and `rival` "nearer the true latent than ...".
    """
    count = len(scores.values(metric, group))
    if count:
        estimate = _share(scores, metric, group)
        words = sentences.nearer(rival)
        yield Condition(f"share of steps {label}", estimate, above=NEARER, tried=len(scores), words=words)
    for name, scenes in scores.by_stratum().items():
        if (
            len(scenes) >= setting.thresholds.min_scenes
            and len(scenes) / 2 <= len(scenes.values(metric, group)) < count
        ):
            estimate = _share(scenes, metric, group)
            words = sentences.nearer(rival, name)
            full_name = f"share of steps {label} in {name} scenes"
            yield Condition(full_name, estimate, above=NEARER, tried=len(scenes), words=words)


def _placing(scores: ScoreTable, setting: Setting) -> Iterator[Condition]:
    for group in scores.subjects_as_measured("placed"):
        rival = f"that of the same frame without {group_words(group)}"
        yield from _nearer(scores, setting, f"with {group_words(group)} in place", rival, "placed", group)


def _one_step(scores: ScoreTable, setting: Setting) -> Iterator[Condition]:
    lead = _skill(scores)
    words = sentences.skill(lead, "the next latent", "repeating the last one")
    yield Condition("skill against the last latent", lead, above=0, words=words)
    yield from _nearer(scores, setting, "nearer the future than the last latent", "the last one", "nearer_future")


def _rollout(scores: ScoreTable, setting: Setting) -> Iterator[Condition]:
    for part in ("early", "late"):
        name = f"{part} skill against the last latent"
        lead = _skill(scores, part)
        words = sentences.skill(lead, f"latents {part} in a rollout", "repeating the last one")
        yield Condition(name, lead, above=setting.thresholds.rollout_skill, words=words)
    yield from _placing(scores, setting)


def _occlusion(scores: ScoreTable, setting: Setting) -> Iterator[Condition]:
    if len(scores.values("placed")):
        yield from _placing(scores, setting)
        yield from _nearer(scores, setting, "nearer their own truth than the twin's", "the twin's", "nearer_own")


def _response(scores: ScoreTable, setting: Setting) -> Iterator[Condition]:
    thresholds = setting.thresholds
    for name, scenes in scores.by_stratum().items():
        gain = _gain(scenes)
        words = sentences.gain(gain, thresholds.most_gain, "the difference between the two branches' latents", name)
        yield Condition(f"gain in {name} scenes", gain, thresholds.least_gain, thresholds.most_gain, words=words)
    rival = "the other branch's"
    yield from _nearer(scores, setting, f"nearer their own truth than {rival}", rival, "nearer_own")
    yield from _placing(scores, setting)


@dataclass(frozen=True)
class LatentRung:
    compared: Callable[[Truth], dict[str, Compared]]  # for each branch
    conditions: Callable[[ScoreTable, Setting], Iterator[Condition]]
    passed: str
    places_bodies: bool = True


LATENT_RUNGS = {
    1: LatentRung(
        latent_steps.next_step,
        _one_step,
        "The next latent is nearer the truth than the last one is.",
        places_bodies=False,
    ),
    2: LatentRung(latent_steps.early_and_late, _rollout, "Predicted latents follow the true ones, early and late."),
    3: LatentRung(latent_steps.after_the_return, _occlusion, "Predicted latents have hidden bodies back in place."),
    4: LatentRung(latent_steps.once_apart, _response, "Predicted latents respond to actions as the true ones do."),
    5: LatentRung(latent_steps.once_apart, _response, "Predicted latents respond to changes as the true ones do."),
}


def _collapsed(scores: ScoreTable) -> FlagTest:
    motion = scores.values("latent_motion")
    text = (
        f"The encoder has collapsed: while bodies move, its latent changes by {np.median(motion):.1%} of the distance "
        "between two scenes."
    )
    return FlagTest("collapsed", share_above((motion < STILL_ENCODER).astype(float), STILL_SCENES), text)


def _judged(rung: Rung, scores: ScoreTable, setting: Setting) -> ScoreTable:
    """The scenes that the rung judges through the probe."""
    return replace(rung.overall(replace(scores, track=PROBE), setting), track=LATENT)


def _judge(rung: Rung, scores: ScoreTable, setting: Setting) -> Judgement:
    through_probe = rung.judge(replace(scores, track=PROBE), setting)
    judged = _judged(rung, scores, setting)
    if through_probe.untestable or not len(judged):
        return Judgement([], "", untestable=through_probe.untestable or "None of these scenes can be judged.")
    own = LATENT_RUNGS[rung.number]
    conditions = list(own.conditions(judged, setting))
    if not conditions:
        return Judgement([], "", untestable="These scenes cannot be drawn without the body that hides.")
    untested = list(through_probe.untested)
    if own.places_bodies and not len(judged.values("placed")):
        untested.append("bodies apart")
    return Judgement(conditions, own.passed, [_collapsed(judged)], untested=untested)


def on_track(rung: Rung, track: str) -> Rung:
    """A rung as it judges one track. Only on the latent track of rungs 1 to 5 is that another."""
    if track != LATENT or rung.number not in LATENT_RUNGS:
        return rung
    return replace(
        rung,
        figures=figures,
        judge=partial(_judge, rung),
        overall=partial(_judged, rung),
        headline=HEADLINE if rung.number > 2 else ("skill", "nearer_future", "placed"),
        also_shown=("latent_motion",),
        baselines=(),
        controls={},
    )
