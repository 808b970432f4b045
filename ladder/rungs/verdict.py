"""From conditions and flag tests to a verdict. Every rung uses the same rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.wording import counted, format_numbers, with_unit
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.stats.significance import holm

PASS = "pass"
FAIL = "fail"
INCONCLUSIVE = "inconclusive"
NOT_APPLICABLE = "not_applicable"

FINDINGS = ("curve", "transfer", "more_search")  # the keys that `Judgement.findings` may have


@dataclass(frozen=True)
class Words:
    """A condition in plain words. `aim` and `fault` are clauses, which start in lower case."""

    aim: str  # what a pass needs
    fault: str  # what the model does wrong, if the condition fails
    figure: str  # completes "The ... is 0.3"
    scale: str = ""  # what 0 and 1 mean, for a figure without a unit
    unit: str = ""  # if the estimate has none
    scenes: str = ""  # the stratum, unless the condition is on all judged scenes

    def opening(self, *, on_readable_frames: bool) -> str:
        """The start of a sentence, which says where its clause holds."""
        if on_readable_frames and self.scenes:
            return f"On readable frames of {self.scenes} scenes, "
        if on_readable_frames:
            return "On readable frames, "
        if self.scenes:
            return f"In {self.scenes} scenes, "
        return ""


@dataclass(frozen=True)
class Condition:
    """A figure that must lie strictly between two bounds."""

    name: str  # by which results know it; it completes "The ... is 0.3"
    estimate: Estimate
    above: float = -math.inf
    below: float = math.inf
    tried: int = 0  # scenes, if some may have been too unreadable to count in the estimate
    words: Words | None = None  # without them, it is explained by its name

    @property
    def scenes(self) -> int:
        return max(self.tried, self.estimate.n)

    @property
    def verdict(self) -> str:
        """A pass if the whole interval is within the bounds, and a fail if all of it is outside them."""
        estimate = self.estimate
        if self.scenes < THRESHOLDS.min_scenes:
            return INCONCLUSIVE
        if estimate.low > self.above and estimate.high < self.below:
            return PASS
        if estimate.high <= self.above or estimate.low >= self.below:
            return FAIL
        return INCONCLUSIVE

    @property
    def bound(self) -> str:
        """The bounds in words, such as `above 0.5`."""
        if math.isinf(self.below):
            return f"above {self.above:g}"
        if math.isinf(self.above):
            return f"below {self.below:g}"
        return f"between {self.above:g} and {self.below:g}"

    @property
    def wording(self) -> Words:
        """Its words, or else some that are made of its name."""
        aim = f"the {self.name} is {self.bound}"
        return self.words or Words(aim, f"the {self.name} is not {self.bound}", figure=self.name)

    def figure_sentence(self) -> str:
        """Such as `The gain is 0.3 (0.2 to 0.4), and must be above 0.5.`"""
        words = self.wording
        unit = words.unit or self.estimate.unit
        value, interval = format_numbers(self.estimate)
        if interval:
            value = f"{with_unit(value, unit)} ({interval})"
        sentence = f"The {words.figure} is {value}, and must be {with_unit(self.bound, unit)}"
        if words.scale:
            return f"{sentence}, where {words.scale}."
        return f"{sentence}."

    def explain(self, *, on_readable_frames: bool = False) -> str:
        """Why the condition did not pass: in words, and then by its figure."""
        words = self.wording
        if self.scenes < THRESHOLDS.min_scenes:
            clause = f"only {counted(self.scenes, 'scene')} can show whether {words.aim}"
            evidence = f"A verdict needs {THRESHOLDS.min_scenes}, so ask for more."
        elif self.verdict == INCONCLUSIVE:
            clause = f"more scenes are needed to tell whether {words.aim}"
            evidence = self.figure_sentence()
        else:
            clause = words.fault
            evidence = self.figure_sentence()
        sentence = words.opening(on_readable_frames=on_readable_frames) + clause
        return f"{sentence[0].upper()}{sentence[1:]}. {evidence}"


@dataclass(frozen=True)
class FlagTest:
    """A test for a flag. A large p-value shows nothing: it does not clear the model."""

    name: str
    p: float  # for the claim that the effect exceeds its stated minimum
    text: str  # one sentence, for when the flag is raised
    subject: str = ""
    silenced_by: str = ""  # a flag that explains this one away
    against_model: bool = True


@dataclass(frozen=True)
class Flag:
    """A named fault that a test has shown."""

    name: str
    subject: str  # the body, change or task that it concerns; empty for the rung as a whole
    against_model: bool  # whether it fails the rung
    p: float  # after Holm's correction over the rung's tests
    text: str

    @property
    def label(self) -> str:
        """The name with any subject, such as `frozen_object (ball)`."""
        if self.subject:
            return f"{self.name} ({self.subject})"
        return self.name


@dataclass(frozen=True)
class Judgement:
    """What a rung makes of its rows."""

    conditions: Sequence[Condition]
    passed: str  # the reason to give for a pass
    flag_tests: Sequence[FlagTest] = ()
    notes: Sequence[str] = ()
    findings: Mapping[str, str] = field(default_factory=dict)  # further headline words, such as a curve's shape
    untestable: str = ""  # why the rung does not apply, if it does not
    doubt: str = ""  # why a failure could be the harness's
    unreadable: Flag | None = None  # if too many of the judged bodies cannot be read
    on_readable_frames: bool = True  # whether the conditions leave the other frames out
    untested: Sequence[str] = ()  # short names for what the model's inputs or the suite kept it from judging


@dataclass(frozen=True)
class Check:
    """The outcome of one condition."""

    name: str
    bound: str  # in words
    verdict: str
    estimate: Estimate


@dataclass(frozen=True)
class Decision:
    """A rung's verdict, with all that it rests on."""

    verdict: str
    reason: str
    findings: Mapping[str, str] = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    checks: tuple[Check, ...] = ()
    notes: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()  # what the verdict does not cover, such as `mass`


def with_untested(verdict: str, untested: Sequence[str]) -> str:
    """A verdict as it is shown, such as `pass (mass, friction untested)`."""
    if not untested:
        return verdict
    return f"{verdict} ({', '.join(untested)} untested)"


def combine(conditions: Sequence[Condition]) -> str:
    """The worst of the conditions' verdicts. With no conditions, the rung does not apply."""
    verdicts = {condition.verdict for condition in conditions}
    for verdict in (FAIL, INCONCLUSIVE, PASS):
        if verdict in verdicts:
            return verdict
    return NOT_APPLICABLE


def raised_flags(flag_tests: Sequence[FlagTest], certain: Sequence[Flag] = ()) -> list[Flag]:
    """The `certain` flags, and those whose tests survive Holm's correction and that no other one explains away."""
    adjusted = holm([test.p for test in flag_tests])
    significant = [(test, p) for test, p in zip(flag_tests, adjusted, strict=True) if p < THRESHOLDS.flag_level]
    names = {test.name for test, _ in significant} | {flag.name for flag in certain}
    tested = [
        Flag(name=test.name, subject=test.subject, against_model=test.against_model, p=p, text=test.text)
        for test, p in significant
        if test.silenced_by not in names
    ]
    return [*certain, *tested]


def decide(judgement: Judgement, scenes: int, doubt: str = "") -> Decision:
    """Give the verdict, its reason and the flags, for a run with `scenes` in each stratum.

    A `doubt` says why a failure could be the readout's. Nothing then counts against the model.
    """
    doubt = doubt or judgement.doubt
    unreadable = judgement.unreadable
    flags = []
    if scenes >= THRESHOLDS.min_scenes:
        flags = raised_flags(judgement.flag_tests, [unreadable] if unreadable else [])
        if unreadable and not unreadable.against_model:
            doubt = doubt or unreadable.text
    verdict, reason = _verdict_and_reason(judgement, flags, scenes, doubt)

    findings = dict(judgement.findings)
    if doubt:
        flags = [replace(flag, against_model=False) for flag in flags]
        for name, finding in judgement.findings.items():
            if finding == FAIL:
                findings[name] = INCONCLUSIVE

    checks = tuple(
        Check(condition.name, condition.bound, condition.verdict, condition.estimate)
        for condition in judgement.conditions
    )
    return Decision(verdict, reason, findings, tuple(flags), checks, tuple(judgement.notes), tuple(judgement.untested))


def _verdict_and_reason(judgement: Judgement, flags: Sequence[Flag], scenes: int, doubt: str) -> tuple[str, str]:
    if judgement.untestable:
        return NOT_APPLICABLE, judgement.untestable
    if scenes < THRESHOLDS.min_scenes:
        reason = f"A verdict needs {THRESHOLDS.min_scenes} scenes of each kind, and this run has {scenes}."
        return INCONCLUSIVE, reason

    verdict = combine(judgement.conditions)
    against_model = [flag for flag in flags if flag.against_model]
    if doubt and (against_model or judgement.unreadable or verdict != PASS):
        return INCONCLUSIVE, doubt
    if judgement.unreadable:
        return FAIL, f"{judgement.unreadable.text} {_what_the_rest_shows(judgement)}"
    if against_model and verdict != FAIL:
        return FAIL, against_model[0].text
    if verdict == PASS:
        return PASS, judgement.passed
    deciding = next(condition for condition in judgement.conditions if condition.verdict == verdict)
    return verdict, deciding.explain()


def _what_the_rest_shows(judgement: Judgement) -> str:
    """To follow the flag `unreadable`, what the worst condition that has a figure shows."""
    conditions = judgement.conditions
    defined = [condition for condition in conditions if not math.isnan(condition.estimate.value)]
    if not defined and not judgement.on_readable_frames:
        return "Nothing else could be measured."
    if not defined:
        return "Too few frames are readable to show anything of the dynamics."
    verdict = combine(defined)
    deciding = next(condition for condition in defined if condition.verdict == verdict)
    if verdict != PASS:
        return deciding.explain(on_readable_frames=judgement.on_readable_frames)
    opening = "On readable frames" if judgement.on_readable_frames else "With those included"
    if len(defined) < len(conditions):
        return f"{opening}, some conditions are met, and too little is left to judge the others."
    return f"{opening}, every condition is met."
