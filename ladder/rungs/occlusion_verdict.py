"""How rung 3's rows are judged."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from wmladder.ladder.core.table import FLOOR, SCENE, ScoreTable
from wmladder.ladder.core.thresholds import Thresholds
from wmladder.ladder.core.wording import counted
from wmladder.ladder.rungs import readable, sentences, snapping
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.unreadable import UNREADABLE, unreadable_flag
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats.significance import share_above

ERROR = "passage_error"  # from the entry until after the return
EARLY_ENTRIES = "early entries"  # as untested: bodies that hide before the model's context shows them twice
UNFAIR_SHARE = 0.25  # of the moving scenes, above which those are untested; half of the scenes have such an entry


def moving(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    """The scenes whose subject moves while hidden, in a way that the model could know."""
    return scores.given("moving").given("fair")


def _by_group(scores: ScoreTable) -> dict[str, ScoreTable]:
    """The moving scenes of each group of strata."""
    strata = defaultdict(list)
    for stratum in scores.given("moving").strata:
        strata[scores.group_of(stratum)].append(stratum)
    return {group: scores.where(*names).given("moving") for group, names in strata.items()}


def _testable(scores: ScoreTable, thresholds: Thresholds) -> dict[str, ScoreTable]:
    """The fair scenes of each group that has enough of them, or could have with further draws."""
    found = {}
    for group, scenes in _by_group(scores).items():
        fair = scenes.given("fair")
        if len(fair) >= min(thresholds.identifiable_share * len(scenes), thresholds.min_scenes):
            found[group] = fair
    return found


def shortfall(scores: ScoreTable, setting: Setting) -> dict[str, int]:
    """How many more fair scenes each judged group needs, as a count for its first stratum."""
    least = setting.thresholds.min_scenes
    groups = _testable(scores, setting.thresholds).values()
    return {fair.strata[0]: least - len(fair) for fair in groups if len(fair) < least}


def _judged_apart(groups: dict[str, ScoreTable], thresholds: Thresholds) -> Iterator[tuple[str, ScoreTable]]:
    """Each stratum, or its whole group where too few of its scenes suit the model's context."""
    for group, pooled in groups.items():
        each = pooled.by_stratum()
        if all(len(scenes) >= thresholds.min_scenes for scenes in each.values()):
            yield from each.items()
        else:
            yield group, pooled


def _conditions(name: str, scores: ScoreTable, thresholds: Thresholds) -> Iterator[Condition]:
    least = thresholds.occlusion_skill
    tried = len(scores.values(ERROR))
    lead = readable.skill(scores, "freeze", ERROR)
    words = sentences.skill(lead, "a hidden body's path", "leaving it where it disappeared", name)
    yield Condition(f"skill against freezing in {name} scenes", lead, above=least, tried=tried, words=words)

    extrapolation_is_exact = len(scores.given("steady")) >= thresholds.steady_scenes * len(scores)
    if extrapolation_is_exact:  # skill against the perfect means nothing
        model, line = scores.against("extrapolate", f"readable_{ERROR}")
        excess = readable.mean(model - line, "m")
        words = sentences.beyond_extrapolation(excess, name)
        yield Condition(
            f"error beyond extrapolation's in {name} scenes",
            excess,
            below=thresholds.no_worse,
            tried=tried,
            words=words,
        )
    else:
        lead = readable.skill(scores, "extrapolate", ERROR)
        words = sentences.skill(lead, "a hidden body's path", "straight-line extrapolation", name)
        yield Condition(f"skill against extrapolation in {name} scenes", lead, above=least, tried=tried, words=words)

    errors, floors = (table.by_scene(f"readable_{ERROR}") for table in (scores, scores.of(FLOOR)))
    in_radii = (errors - np.nan_to_num(floors)) / scores.of(SCENE).values("radius")
    radii = readable.mean(np.minimum(in_radii, thresholds.most_radii))
    words = sentences.hidden_in_radii(name)
    yield Condition(f"error in radii in {name} scenes", radii, below=thresholds.passage_radii, tried=tried, words=words)


def _forgets_hidden(scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    """A model that loses bodies in plain sight may have failed to draw a returning one, and not forgotten it."""
    forgot = readable.values(scores, "forgot")
    text = f"A body that moves out of sight never comes back in {forgot.mean():.0%} of scenes." if len(forgot) else ""
    return FlagTest("forgets_hidden", share_above(forgot, thresholds.forgot_scenes), text, silenced_by=UNREADABLE)


def _false_reappearance(name: str, scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    wrong = (readable.values(scores, "false_reappearance") > thresholds.early_frames).astype(float)
    text = (
        f"The model shows a body that should be hidden or absent in {wrong.mean():.0%} of {name} scenes."
        if len(wrong)
        else ""
    )
    p = share_above(wrong, thresholds.early_scenes)
    return FlagTest("false_reappearance", p, text, name, silenced_by=UNREADABLE)


def _has_subject(scores: ScoreTable) -> bool:
    return any(len(scores.given(fact)) for fact in ("radius", "moving", snapping.ALTERED))


def _flag_tests(scores: ScoreTable, judged: dict[str, ScoreTable], setting: Setting) -> Iterator[FlagTest]:
    yield _forgets_hidden(moving(scores, setting), setting.thresholds)
    nothing_hides = {name: scenes for name, scenes in scores.by_stratum().items() if not _has_subject(scenes)}
    for name, scenes in (judged | nothing_hides).items():
        yield _false_reappearance(name, scenes, setting.thresholds)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    thresholds = setting.thresholds
    notes = snapping.notes(scores, "They are not judged.")
    if not len(scores.given("moving")):
        return Judgement([], "", notes=notes, untestable="In none of these scenes does a body move while it is hidden.")
    groups = _testable(scores, thresholds)
    untested = [group for group in _by_group(scores) if group not in groups]
    if not groups:
        reason = "The model's context seldom or never shows a moving body twice before it hides."
        return Judgement([], "", notes=notes, untestable=reason, untested=untested)

    judged = dict(_judged_apart(groups, thresholds))
    conditions: list[Condition] = []
    for name, scenes in judged.items():
        conditions += _conditions(name, scenes, thresholds)
    unfair = len(scores.given("moving")) - len(moving(scores, setting))
    if unfair:
        notes.append(
            f"In {counted(unfair, 'scene')}, a context of {counted(setting.context, 'frame')} does not show the body "
            "moving before it hides, or the model's steps skip its return. Such scenes are scored, and not judged."
        )
    if unfair > UNFAIR_SHARE * len(scores.given("moving")):
        untested.insert(0, EARLY_ENTRIES)
    return Judgement(
        conditions=conditions,
        passed="The model tracks hidden bodies to within two radii, and better than any baseline that is wrong.",
        flag_tests=list(_flag_tests(scores, judged, setting)),
        notes=notes,
        unreadable=unreadable_flag(judged),
        untested=untested,
    )
