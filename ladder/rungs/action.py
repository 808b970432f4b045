"""Rung 4: two futures from one state, under different actions."""

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs import response, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import FlagTest, Judgement
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.stats.significance import difference_above, mean_above
from wmladder.scenarios.core.case import BASE, CHANGED, Case

GROUPS = {"pusher": "pusher", "objects": "objects", "driven": "driven parts", "passive": "passive parts"}
WITHHELD = {branch: f"withheld-{branch}" for branch in (BASE, CHANGED)}

ABOUT = About(
    truth="Two branches from one restored state, under different actions: two that the training policy finds "
    "plausible, its own against one that contradicts a visible cue, and its own against none.",
    baselines="The same model with zeros in place of both branches' actions.",
    false_positive="A model can guess the action from the context and ignore the one it is given. It then follows "
    "plausible actions and not contradicting ones, which raises action_shortcut. No response raises action_blind.",
    meaning="A pass speaks for the tested actions only. The pusher and the pushed objects must each pass, since a "
    "model that moves only the pusher would pass on their sum.",
)


def requests(_case: Case, setting: Setting) -> list[Request]:
    withheld = [Request(name, branch, withheld=True) for branch, name in WITHHELD.items()]
    return response.paired_requests(setting) + withheld


def measure(trial: Trial) -> Measures:
    scene = trial.case.first.scene
    bodies, measures = list(range(len(scene.bodies))), tracking.basic_measures(trial)
    for group, members in {"": bodies, **scene.groups}.items():
        measures |= response.measure_response(trial, members, group)
    return measures | response.measure_coupling(trial, bodies)


def _groups(scores: ScoreTable) -> list[str]:
    return [group for group in GROUPS if len(scores.values("real", group))]


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    groups = (response.response_figures(scores, group) for group in ("", *_groups(scores)))
    return {
        **{name: estimate for group in groups for name, estimate in group.items()},
        **means(scores, error="m", unreadable="", coupled=""),
    }


def _scene_gains(scores: ScoreTable) -> Floats:
    along, real = scores.values("read_along", "pusher"), scores.values("read_real", "pusher")
    return along[real > 0] / real[real > 0]


def judge(scores: ScoreTable, _setting: Setting) -> Judgement:
    plausible, contradicting = (_scene_gains(scores.where(stratum)) for stratum in ("plausible", "contradicting"))
    withheld = scores.of("withheld")
    leak = withheld.values("read_along") - THRESHOLDS.blind_gain * withheld.values("read_real")
    return Judgement(
        conditions=[
            condition
            for stratum in scores.strata
            for group in _groups(scores)
            for condition in response.bounds(
                scores.where(stratum), f"of the {GROUPS[group]} in {stratum} scenes", group
            )
        ],
        passed="What actions move, directly and through other bodies, responds to them as it should.",
        flag_tests=[
            FlagTest(
                "action_blind",
                response.no_response(scores, THRESHOLDS.blind_gain),
                "Different actions lead to the same prediction.",
            ),
            FlagTest(
                "action_shortcut",
                difference_above(plausible, contradicting, THRESHOLDS.shortcut_gap),
                "The model follows plausible actions, and not those that contradict the cue.",
            ),
            FlagTest(
                "withheld_response",
                mean_above(leak, 0),
                "The branches differ rightly with their actions withheld, so the model carries state between rows.",
            ),
        ],
        notes=response.coupling_notes(scores),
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
    controls={"withheld": WITHHELD},
    needs_actions=True,
    max_floor=THRESHOLDS.coarse_floor,
)
