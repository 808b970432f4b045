"""Rung 2's skill against the best simple baseline: for driven and passive bodies apart, early and late."""

import math
from itertools import product

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.table import FLOOR, Measures, ScoreTable
from wmladder.ladder.core.thresholds import Thresholds
from wmladder.ladder.core.truth import Trial
from wmladder.ladder.core.wording import group_words
from wmladder.ladder.rungs import readable, sentences
from wmladder.ladder.rungs.quarters import EARLY, LATE, level, quarter, readable_level
from wmladder.ladder.rungs.tracking import Sightings
from wmladder.ladder.rungs.verdict import Condition
from wmladder.ladder.stats.intervals import Estimate, skill
from wmladder.scenarios.core.ids import MAIN

SIMPLE_BASELINES = {"repeat": "repeating the last frame", "constant_velocity": "constant velocity", "coast": "coasting"}
PHASES = {"early": EARLY, "late": LATE}


def measure(trial: Trial, sightings: Sightings) -> Measures:
    """Each group's error in each phase, and how much of a still image's error lies in the readable sightings."""
    cap = trial.thresholds.cap
    still = sightings.of_a_still_image(trial, MAIN)
    frames = np.arange(trial.truth.horizon)
    measures: Measures = {}
    for (group, bodies), (phase, number) in product(trial.truth.groups.items(), PHASES.items()):
        part = np.s_[:, quarter(frames, number)[:, None], bodies]
        if bodies and sightings[part].scored.any():
            measures[f"readable_{phase}_error", group] = readable_level(sightings[part], cap)
            ratio = readable.motion_ratio(readable_level(still[part], cap), level(still[part], cap))
            measures[f"{phase}_motion_ratio", group] = ratio
    return measures


def _groups(scores: ScoreTable) -> list[str]:
    return scores.subjects_as_measured("readable_late_error")


def _errors(scores: ScoreTable, group: str, phase: str) -> Floats:
    """One value for every scene, with NaN where there is none."""
    return scores.by_scene(f"readable_{phase}_error", group)


def _mean_error(scores: ScoreTable, group: str, phase: str) -> float:
    errors = _errors(scores, group, phase)
    return float(np.nanmean(errors)) if np.isfinite(errors).any() else math.inf


def _best_baseline(scores: ScoreTable, group: str, phase: str) -> str:
    """Of those that agree to a nanometre it is the simplest, so that no processor's rounding chooses."""
    return min(SIMPLE_BASELINES, key=lambda name: round(_mean_error(scores.of(name), group, phase), 9))


def _skill(scores: ScoreTable, baseline: str, group: str, phase: str) -> Estimate:
    """The baseline's error is scaled to the readable sightings, so that erasing the fastest body earns nothing."""
    ratios = scores.by_scene(f"{phase}_motion_ratio", group)
    theirs = _errors(scores.of(baseline), group, phase) * ratios
    return readable.estimate(skill, _errors(scores, group, phase), theirs)


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    found = {}
    for group, phase in product(_groups(scores), PHASES):
        found[f"{group}_{phase}_skill"] = _skill(scores, _best_baseline(scores, group, phase), group, phase)
    return found


def conditions(scores: ScoreTable, thresholds: Thresholds) -> dict[str, list[Condition]]:
    """For each group, a condition on each stratum and phase in which the simple baselines leave room to do better."""
    found: dict[str, list[Condition]] = {group: [] for group in _groups(scores)}
    for (stratum, scenes), group, phase in product(scores.by_stratum().items(), found, PHASES):
        best = _best_baseline(scenes, group, phase)
        floor = _mean_error(scenes.of(FLOOR), group, phase)
        least_error = thresholds.exact_baseline + (2 * floor if math.isfinite(floor) else 0)
        if least_error < _mean_error(scenes.of(best), group, phase) < math.inf:
            name = f"{phase} skill of {group_words(group)} against {SIMPLE_BASELINES[best]} in {stratum} scenes"
            lead = _skill(scenes, best, group, phase)
            what = f"{group_words(group)} {phase} in a rollout"
            words = sentences.skill(lead, what, SIMPLE_BASELINES[best], stratum)
            found[group].append(Condition(name, lead, above=thresholds.rollout_skill, tried=len(scenes), words=words))
    return found
