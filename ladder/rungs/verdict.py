"""From conditions and flag tests to a verdict. Every rung uses the same rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.wording import counted, with_interval
from wmladder.ladder.stats.intervals import Estimate
from wmladder.ladder.stats.significance import holm

PASS, FAIL, INCONCLUSIVE, NOT_APPLICABLE = "pass", "fail", "inconclusive", "not_applicable"


@dataclass(frozen=True)
class Condition:
    """A figure that must lie strictly between two bounds."""

    name: str  # completes "The ... is 0.3"
    estimate: Estimate
    above: float = -math.inf
    below: float = math.inf

    @property
    def verdict(self) -> str:
        if self.estimate.n < THRESHOLDS.min_scenes:
            return INCONCLUSIVE
        if self.estimate.low > self.above and self.estimate.high < self.below:
            return PASS
        return FAIL if self.estimate.high <= self.above or self.estimate.low >= self.below else INCONCLUSIVE

    @property
    def bound(self) -> str:
        if math.isinf(self.below):
            return f"above {self.above:g}"
        return f"below {self.below:g}" if math.isinf(self.above) else f"between {self.above:g} and {self.below:g}"

    def explain(self) -> str:
        record: dict[str, Any] = self.estimate.to_dict()
        if self.estimate.n < THRESHOLDS.min_scenes:
            scenes = counted(self.estimate.n, "scene")
            return f"The {self.name} rests on {scenes}, and a verdict needs {THRESHOLDS.min_scenes}. Ask for more."
        figure = f"The {self.name} is undefined"
        if record["value"] is not None:
            value, interval = with_interval(record["value"], record["low"], record["high"])
            figure = f"The {self.name} is {value} ({interval})"
        if self.verdict == INCONCLUSIVE:
            return f"{figure}, so more scenes are needed to tell whether it is {self.bound}."
        return f"{figure}, and must be {self.bound}."

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "bound": self.bound, "verdict": self.verdict, **self.estimate.to_dict()}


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


def combine(conditions: Sequence[Condition]) -> str:
    verdicts = {condition.verdict for condition in conditions}
    return next((v for v in (FAIL, INCONCLUSIVE, PASS) if v in verdicts), NOT_APPLICABLE)


def raised_flags(flag_tests: Sequence[FlagTest]) -> list[dict[str, Any]]:
    adjusted = zip(flag_tests, holm([test.p for test in flag_tests]), strict=True)
    raised = [(flag, p) for flag, p in adjusted if p < THRESHOLDS.flag_level]
    names = {flag.name for flag, _ in raised}
    return [
        {
            "name": flag.name,
            "subject": flag.subject or None,
            "against_model": flag.against_model,
            "p": p,
            "text": flag.text,
        }
        for flag, p in raised
        if flag.silenced_by not in names
    ]


def decide(judgement: Judgement, scenes: int, doubt: str = "") -> dict[str, Any]:
    """Give the verdict, its reason and the flags, for a run with `scenes` in each stratum.

    A `doubt` says why a failure could be the readout's. Nothing then counts against the model.
    """
    doubt = doubt or judgement.doubt
    enough = scenes >= THRESHOLDS.min_scenes
    flags = raised_flags(judgement.flag_tests) if enough else []
    against = [flag["text"] for flag in flags if flag["against_model"]]
    flags = [flag | {"against_model": False} for flag in flags] if doubt else flags
    verdict = combine(judgement.conditions)
    if judgement.untestable:
        verdict, reason = NOT_APPLICABLE, judgement.untestable
    elif not enough:
        verdict = INCONCLUSIVE
        reason = f"Verdicts and flags need {THRESHOLDS.min_scenes} scenes a stratum, and this run has {scenes}."
    elif doubt and (against or verdict != PASS):
        verdict, reason = INCONCLUSIVE, doubt
    elif against and verdict != FAIL:
        verdict, reason = FAIL, against[0]
    elif verdict == PASS:
        reason = judgement.passed
    else:
        reason = next(condition for condition in judgement.conditions if condition.verdict == verdict).explain()
    return {
        "verdict": verdict,
        "reason": reason,
        **{key: INCONCLUSIVE if doubt and word == FAIL else word for key, word in judgement.findings.items()},
        "flags": flags,
        "checks": [condition.to_dict() for condition in judgement.conditions],
        "notes": list(judgement.notes),
    }
