"""Rung 4: two futures from one state, under different actions."""

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Outline, Trial, Truth
from wmladder.ladder.core.wording import GROUP_WORDS, group_words, length_text
from wmladder.ladder.rungs import readable, response, sentences, snapping, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, errors, means, shares
from wmladder.ladder.rungs.unreadable import unreadable_flag
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.stats.significance import difference_above, mean_above, share_above
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.tags import CONTRADICTING, MISS, PLAUSIBLE

WITHHELD = {branch: f"withheld-{branch}" for branch in (BASE, CHANGED)}

ABOUT = About(
    truth="Two futures, called branches, that start from one state and get different actions.",
    baselines="The same model with its actions withheld: both branches get the action that does nothing.",
    false_positive="A model can guess the action from the context and ignore the one it is given. It then follows "
    "likely actions but not surprising ones, which raises the flag action_shortcut. Ignoring all actions raises "
    "action_blind. Moving an object that the actions only come close to raises invented_contact. Losing over a tenth "
    "of either group of bodies raises unreadable.",
    meaning="A pass holds for the tested actions only. The bodies that actions drive and the bodies that those push "
    "must each pass.",
)


def requests(_outline: Outline, setting: Setting) -> list[Request]:
    withheld = [Request(name, branch, withheld=True) for branch, name in WITHHELD.items()]
    return response.paired_requests(setting) + withheld


def facts(truth: Truth, _setting: Setting) -> Measures:
    return snapping.facts(truth)


def measure(trial: Trial) -> Measures:
    bodies = list(range(len(trial.truth.names)))
    responses = response.Responses(trial)
    measures = tracking.basic_measures(tracking.Sightings.of_all_branches(trial), trial.thresholds.cap)
    measures |= responses.measure(bodies, "")
    for group, members in trial.truth.groups.items():
        measures |= responses.measure(members, group)
        measures |= responses.unread(members, GROUP_WORDS.get(group, group))
    return measures | _invented_response(trial, responses) | response.measure_coupling(trial, bodies)


def _invented_response(trial: Trial, responses: response.Responses) -> Measures:
    """Metres by which the actions move the most affected object, in a scene where they truly move none."""
    _, *passive = trial.truth.groups.values()
    products = [responses.measure([body], "") for members in passive for body in members]
    products = [own for own in products if own]
    if not products or any(own["real", ""] > 0 for own in products):
        return {}
    squares = np.array([own["read_size", ""] for own in products])
    return {"invented_response": float(np.sqrt(np.maximum(squares, 0)).max())}


def _groups(scores: ScoreTable) -> list[str]:
    """The groups of bodies, the driven one first."""
    return scores.subjects_as_measured("real")


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    found = response.response_figures(scores)
    for group in _groups(scores):
        found |= response.response_figures(scores, group)
    found |= means(scores.with_role(MISS), invented_response="m")
    return found | errors(scores, "error") | shares(scores, *tracking.STATUSES, "coupled")


def _action_blind(scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    """A weak response of the driven bodies is a response, however much larger the objects' real one is."""
    p = max(response.no_response(scores, thresholds.blind_gain, group) for group in ("", _groups(scores)[0]))
    return FlagTest("action_blind", p, "The model ignores its actions: different ones lead to the same prediction.")


def _action_shortcut(scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    driven = _groups(scores)[0]

    def scene_gains(role: str) -> Floats:
        along, real = response.readable_products(scores.with_role(role), "along", "real", group=driven)
        return along[real > 0] / real[real > 0]

    p = difference_above(scene_gains(PLAUSIBLE), scene_gains(CONTRADICTING), thresholds.shortcut_gap)
    text = "The model guesses actions from the scene: it follows likely ones, and ignores surprising ones."
    return FlagTest("action_shortcut", p, text)


def _withheld_response(scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    along, real = response.readable_products(scores.of("withheld"), "along", "real")
    leak = along - thresholds.blind_gain * real
    text = "The model tells the branches apart even without their actions, so it carries state between queries."
    return FlagTest("withheld_response", mean_above(leak, 0), text)


def _invented_contact(stratum: str, scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    """A mean hides a large push in a few scenes, so those are counted too. Each of the tests gets half the level."""
    moved = readable.values(scores, "invented_response")
    pushed = (moved > thresholds.invented_push).astype(float)
    p = 2 * min(mean_above(moved, thresholds.invented_response), share_above(pushed, thresholds.invented_scenes))
    text = (
        f"In {stratum} scenes, the model moves an object that nothing touches: by "
        f"{length_text(readable.mean(moved).value)} on average, and by over {length_text(thresholds.invented_push)} "
        f"in {pushed.sum():.0f} of {len(pushed)} scenes."
    )
    return FlagTest("invented_contact", min(p, 1.0), text, stratum)


def _conditions(scores: ScoreTable, thresholds: Thresholds) -> list[Condition]:
    """Each group must respond as it should. Where the actions miss, that is the driven group alone."""
    driven, *_ = groups = _groups(scores)
    conditions = []
    for stratum, scenes in scores.by_stratum().items():
        misses = len(scenes.with_role(MISS)) > 0
        for group in [driven] if misses else groups:
            label = f"of {group_words(group)} in {stratum} scenes"
            effect = f"the actions' effect on {group_words(group)}"
            conditions += response.bounds(scenes, thresholds, label, effect, group)
        if misses:
            moved = readable.mean(scenes.values("invented_response"), "m")
            name = f"movement of untouched objects in {stratum} scenes"
            words = sentences.untouched(moved, stratum)
            most = thresholds.invented_response
            conditions.append(Condition(name, moved, below=most, tried=len(scenes), words=words))
    return conditions


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    thresholds = setting.thresholds
    misses = scores.with_role(MISS).by_stratum()
    if len(misses) == len(scores.strata):
        return Judgement([], "", untestable="In these scenes the actions touch no object. Add some in which they do.")
    if not _groups(scores):
        return Judgement([], "", untestable="In none of these scenes does a body show in both branches.")
    notes = response.coupling_notes(scores)
    notes += snapping.notes(
        scores, "They are judged on the response that is left, and a miss that now hits is not one."
    )
    if not misses:
        notes.append("These scenes hold no near misses, so a model that invents contacts is not noticed.")
    return Judgement(
        conditions=_conditions(scores, thresholds),
        passed="The model predicts the actions' effect, on the bodies that they drive and on those that get pushed.",
        flag_tests=[
            _action_blind(scores, thresholds),
            _action_shortcut(scores, thresholds),
            _withheld_response(scores, thresholds),
            *(_invented_contact(stratum, scenes, thresholds) for stratum, scenes in misses.items()),
        ],
        notes=notes,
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
    facts=facts,
    needs_actions=True,
    max_floor=THRESHOLDS.coarse_floor,
)
