"""From conditions and flag tests to a verdict. Every rung uses the same rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.wording import counted, format_numbers
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.stats.significance import holm

PASS = "pass"
FAIL = "fail"
INCONCLUSIVE = "inconclusive"
NOT_APPLICABLE = "not_applicable"

FINDINGS = ("curve", "transfer", "more_search")  # the keys that `Judgement.findings` may have


@dataclass(frozen=True)
class Condition:
    """A figure that must lie strictly between two bounds."""

    name: str  # completes "The ... is 0.3"
    estimate: Estimate
    above: float = -math.inf
    below: float = math.inf

    @property
    def verdict(self) -> str:
        """A pass if the whole interval is within the bounds, and a fail if all of it is outside them."""
        estimate = self.estimate
        if estimate.n < THRESHOLDS.min_scenes:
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

    def explain(self) -> str:
        """A sentence that says why the condition did not pass."""
        if self.estimate.n < THRESHOLDS.min_scenes:
            scenes = counted(self.estimate.n, "scene")
            return f"The {self.name} rests on {scenes}, and a verdict needs {THRESHOLDS.min_scenes}. Ask for more."
        value, interval = format_numbers(self.estimate)
        figure = f"The {self.name} is {value}"
        if interval:
            figure += f" ({interval})"
        if self.verdict == INCONCLUSIVE:
            return f"{figure}, so more scenes are needed to tell whether it is {self.bound}."
        return f"{figure}, and must be {self.bound}."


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
class Judgement:
    """What a rung makes of its rows."""

    conditions: Sequence[Condition]
    passed: str  # the reason to give for a pass
    flag_tests: Sequence[FlagTest] = ()
    notes: Sequence[str] = ()
    findings: Mapping[str, str] = field(default_factory=dict)  # further headline words, such as a curve's shape
    untestable: str = ""  # why the rung does not apply, if it does not
    doubt: str = ""  # why a failure could be the harness's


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


def combine(conditions: Sequence[Condition]) -> str:
    """The worst of the conditions' verdicts. With no conditions, the rung does not apply."""
    verdicts = {condition.verdict for condition in conditions}
    for verdict in (FAIL, INCONCLUSIVE, PASS):
        if verdict in verdicts:
            return verdict
    return NOT_APPLICABLE


def raised_flags(flag_tests: Sequence[FlagTest]) -> list[Flag]:
    """The flags whose tests survive Holm's correction, less those that another one explains away."""
    adjusted = holm([test.p for test in flag_tests])
    significant = [(test, p) for test, p in zip(flag_tests, adjusted, strict=True) if p < THRESHOLDS.flag_level]
    names = {test.name for test, _ in significant}
    return [
        Flag(name=test.name, subject=test.subject, against_model=test.against_model, p=p, text=test.text)
        for test, p in significant
        if test.silenced_by not in names
    ]


def decide(judgement: Judgement, scenes: int, doubt: str = "") -> Decision:
    """Give the verdict, its reason and the flags, for a run with `scenes` in each stratum.

    A `doubt` says why a failure could be the readout's. Nothing then counts against the model.
    """
    doubt = doubt or judgement.doubt
    flags = []
    if scenes >= THRESHOLDS.min_scenes:
        flags = raised_flags(judgement.flag_tests)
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
    return Decision(verdict, reason, findings, tuple(flags), checks, tuple(judgement.notes))


def _verdict_and_reason(judgement: Judgement, flags: Sequence[Flag], scenes: int, doubt: str) -> tuple[str, str]:
    if judgement.untestable:
        return NOT_APPLICABLE, judgement.untestable
    if scenes < THRESHOLDS.min_scenes:
        reason = f"Verdicts and flags need {THRESHOLDS.min_scenes} scenes a stratum, and this run has {scenes}."
        return INCONCLUSIVE, reason

    verdict = combine(judgement.conditions)
    against_model = [flag for flag in flags if flag.against_model]
    if doubt and (against_model or verdict != PASS):
        return INCONCLUSIVE, doubt
    if against_model and verdict != FAIL:
        return FAIL, against_model[0].text
    if verdict == PASS:
        return PASS, judgement.passed
    deciding = next(condition for condition in judgement.conditions if condition.verdict == verdict)
    return verdict, deciding.explain()
