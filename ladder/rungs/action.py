"""Rung 4: two futures from one state, under different actions."""

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Outline, Trial
from wmladder.ladder.rungs import response, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, errors, means
from wmladder.ladder.rungs.unreadable import unreadable_flag
from wmladder.ladder.rungs.verdict import FlagTest, Judgement
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.stats.significance import difference_above, mean_above
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.tags import CONTRADICTING, PLAUSIBLE

GROUP_WORDS = {"driven": "driven parts", "passive": "passive parts"}  # any other group goes by its name
WITHHELD = {branch: f"withheld-{branch}" for branch in (BASE, CHANGED)}

ABOUT = About(
    truth="Two branches from one restored state, under different actions.",
    baselines="The same model with zeros in place of both branches' actions.",
    false_positive="A model can guess the action from the context and ignore the one it is given. It then follows "
    "plausible actions and not contradicting ones, which raises action_shortcut. No response raises action_blind. "
    "Gains come from readable frames, and losing over a tenth of either group of bodies raises unreadable.",
    meaning="A pass speaks for the tested actions only. Driven and passive bodies must each pass.",
)


def requests(_outline: Outline, setting: Setting) -> list[Request]:
    withheld = [Request(name, branch, withheld=True) for branch, name in WITHHELD.items()]
    return response.paired_requests(setting) + withheld


def measure(trial: Trial) -> Measures:
    bodies = list(range(len(trial.truth.names)))
    responses = response.Responses(trial)
    measures = tracking.basic_measures(tracking.Sightings.of_all_branches(trial), trial.thresholds.cap)
    measures |= responses.measure(bodies, "")
    for group, members in trial.truth.groups.items():
        measures |= responses.measure(members, group)
        measures |= responses.unread(members, GROUP_WORDS.get(group, group))
    return measures | response.measure_coupling(trial, bodies)


def _groups(scores: ScoreTable) -> list[str]:
    """The groups of bodies, the driven one first."""
    return scores.subjects_as_measured("real")


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    found = response.response_figures(scores)
    for group in _groups(scores):
        found |= response.response_figures(scores, group)
    return found | errors(scores, "error") | means(scores, **tracking.STATUS_UNITS, coupled="")


def _action_blind(scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    p = response.no_response(scores, thresholds.blind_gain)
    return FlagTest("action_blind", p, "Different actions lead to the same prediction.")


def _action_shortcut(scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    driven = _groups(scores)[0]

    def scene_gains(role: str) -> Floats:
        along, real = response.readable_products(scores.with_role(role), "along", "real", group=driven)
        return along[real > 0] / real[real > 0]

    p = difference_above(scene_gains(PLAUSIBLE), scene_gains(CONTRADICTING), thresholds.shortcut_gap)
    return FlagTest("action_shortcut", p, "The model follows plausible actions, and not those that contradict the cue.")


def _withheld_response(scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    along, real = response.readable_products(scores.of("withheld"), "along", "real")
    leak = along - thresholds.blind_gain * real
    text = "The branches differ rightly with their actions withheld, so the model carries state between rows."
    return FlagTest("withheld_response", mean_above(leak, 0), text)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    thresholds = setting.thresholds
    groups = _groups(scores)
    conditions = []
    for stratum, scenes in scores.by_stratum().items():
        for group in groups:
            label = f"of the {GROUP_WORDS.get(group, group)} in {stratum} scenes"
            conditions += response.bounds(scenes, thresholds, label, group)
    return Judgement(
        conditions=conditions,
        passed="What actions move, directly and through other bodies, responds to them as it should.",
        flag_tests=[
            _action_blind(scores, thresholds),
            _action_shortcut(scores, thresholds),
            _withheld_response(scores, thresholds),
        ],
        notes=response.coupling_notes(scores),
        unreadable=unreadable_flag(scores.by_stratum()),
    )


RUNG = Rung(
    number=4,
    title="Action response",
    about=ABOUT,
    requests=requests,
    measure=measure,
    figures=figures,
    judge=judge,
    headline=("pusher_gain", "objects_gain", "driven_gain", "passive_gain", "response_error"),
    rank_by="scene_response_error",
    rank_unit="",
    also_shown=("readable_response_error", "error", "readable_error", "unreadable"),
    controls={"withheld": WITHHELD},
    needs_actions=True,
    max_floor=THRESHOLDS.coarse_floor,
)
