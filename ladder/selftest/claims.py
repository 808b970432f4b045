"""What each built-in model's results must show, and must not."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from wmladder.ladder.core.table import OBSERVER
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.results.records import RungResult
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.verdict import FAIL, PASS

ORACLE = "oracle"


@dataclass(frozen=True)
class Claim:
    """A statement about one rung, tested on a model's result and the oracle's for the same scenes."""

    rung: int
    text: str
    holds: Callable[[RungResult, RungResult], bool]


@dataclass(frozen=True)
class Expectation:
    """The claims that must hold of a model, and those that must not."""

    must: tuple[Claim, ...]
    must_not: tuple[Claim, ...] = ()


def verdict(rung: int, wanted: str) -> Claim:
    """The rung has this verdict."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        return result.decision.verdict == wanted

    return Claim(rung, wanted, holds)


def keeps_pass(rung: int) -> Claim:
    """The rung is passed if the oracle passes it."""

    def holds(result: RungResult, oracle: RungResult) -> bool:
        return result.decision.verdict == PASS or oracle.decision.verdict != PASS

    return Claim(rung, "the oracle's pass", holds)


def fails_on(rung: int, word: str) -> Claim:
    """A check with this word in its name fails."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        return any(word in check.name and check.verdict == FAIL for check in result.decision.checks)

    return Claim(rung, f"fail on {word}", holds)


def flag(rung: int, name: str, subject: str = "") -> Claim:
    """This flag is raised: on the subject if one is given, and else on any."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        subjects = [raised.subject for raised in result.decision.flags if raised.name == name]
        if subject:
            return subject in subjects
        return len(subjects) > 0

    text = f"{name} ({subject})" if subject else name
    return Claim(rung, text, holds)


def any_flag(rung: int) -> Claim:
    """Some flag stands against the model."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        return any(raised.against_model for raised in result.decision.flags)

    return Claim(rung, "any flag", holds)


def flag_on_another_body(rung: int, body: str) -> Claim:
    """Some flag is raised that is not about this body."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        return any(raised.subject != body for raised in result.decision.flags)

    return Claim(rung, "a flag on another body", holds)


def curve(shape: str) -> Claim:
    """Rung 2's error curve has this shape."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        return result.decision.findings["curve"] == shape

    return Claim(2, f"a {shape} curve", holds)


def near(rung: int, metric: str, target: float, within: float) -> Claim:
    """A metric is close to a target."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        return abs(_value(result, metric) - target) <= within

    return Claim(rung, f"{metric} within {within:g} of {target:g}", holds)


def above_zero(rung: int, metric: str) -> Claim:
    """A metric's whole interval is above zero."""

    def holds(result: RungResult, _oracle: RungResult) -> bool:
        return result.metrics[metric].low > 0

    return Claim(rung, f"a {metric} above zero", holds)


def above_floor(rung: int, metric: str) -> Claim:
    """A metric's whole interval is above the oracle's."""

    def holds(result: RungResult, oracle: RungResult) -> bool:
        return result.metrics[metric].low > oracle.metrics[metric].high

    return Claim(rung, f"{metric} clearly above the oracle's", holds)


def worse(rung: int, metric: str, stratum: str = "") -> Claim:
    """An error is more than negligibly above the oracle's, overall or in one stratum."""

    def holds(result: RungResult, oracle: RungResult) -> bool:
        return _value(result, metric, stratum) > _value(oracle, metric, stratum) + THRESHOLDS.negligible_error

    text = f"{metric} above the oracle's"
    if stratum:
        text += f" in {stratum} scenes"
    return Claim(rung, text, holds)


def better(rung: int, metric: str) -> Claim:
    """An error is below the oracle's."""

    def holds(result: RungResult, oracle: RungResult) -> bool:
        return _value(result, metric) < _value(oracle, metric)

    return Claim(rung, f"{metric} below the oracle's", holds)


def _value(result: RungResult, metric: str, stratum: str = "") -> float:
    """A metric's value. An undefined one is an error, since it would quietly satisfy every `must_not`."""
    figures = result.main.strata[stratum] if stratum else result.main.overall
    value = float(figures.metrics[metric].value)
    if not math.isfinite(value):
        raise ValueError(f"The {metric} on the rung {result.title!r} is undefined.")
    return value


EXPECTATIONS = {
    ORACLE: Expectation(
        must=(*(verdict(rung, PASS) for rung in RUNGS), flag(7, "task_too_easy", "reach")),
        must_not=tuple(any_flag(rung) for rung in RUNGS),
    ),
    OBSERVER: Expectation(
        must=tuple(verdict(rung, PASS) for rung in RUNGS),
        must_not=tuple(any_flag(rung) for rung in RUNGS),
    ),
    "persistence": Expectation(
        must=(verdict(1, FAIL), flag(2, "frozen_object"), verdict(3, FAIL)),
        must_not=(flag(2, "lost_object"), flag(2, "slow_motion")),
    ),
    "memorizer": Expectation(
        must=(flag(1, "seen_gap"),),
        must_not=(worse(1, "error", "seen"),),
    ),
    "slow-motion": Expectation(
        must=(flag(2, "slow_motion"), near(2, "time_scale", 0.7, 0.05)),
        must_not=(flag(2, "frozen_object"),),
    ),
    "drift": Expectation(
        must=(curve("growing"),),
        must_not=(curve("level"),),
    ),
    "offset": Expectation(
        must=(curve("level"),),
        must_not=(curve("growing"),),
    ),
    "frozen-object": Expectation(
        must=(flag(2, "frozen_object", "ball"),),
        must_not=(flag_on_another_body(2, "ball"),),
    ),
    "vanishing": Expectation(
        must=(flag(2, "lost_object"),),
        must_not=(better(2, "error"),),
    ),
    "doubling": Expectation(
        must=(flag(2, "lost_object"),),
        must_not=(better(2, "error"),),
    ),
    "forgetful": Expectation(
        must=(flag(3, "forgets_hidden"),),
        must_not=(verdict(2, FAIL),),
    ),
    "extrapolating": Expectation(
        must=(fails_on(3, "rebound"),),
        must_not=(worse(3, "reappearance_error", "constant-long"),),
    ),
    "action-blind": Expectation(
        must=(flag(4, "action_blind"), verdict(7, FAIL)),
        must_not=(worse(2, "error", "passive"),),
    ),
    "weak-action": Expectation(
        must=(verdict(4, FAIL), near(4, "pusher_gain", 0.3, 0.1)),
        must_not=(flag(4, "action_blind"),),
    ),
    "no-contact": Expectation(
        must=(fails_on(4, "objects"),),
        must_not=(fails_on(4, "pusher"),),
    ),
    "action-shortcut": Expectation(
        must=(flag(4, "action_shortcut"),),
        must_not=(verdict(1, FAIL), verdict(2, FAIL)),
    ),
    "fixed-physics": Expectation(
        must=(
            flag(5, "ignores_intervention", "mass"),
            flag(5, "ignores_intervention", "friction"),
            flag(5, "ignores_intervention", "contact-shape"),
            flag(5, "ignores_intervention", "container"),
        ),
        must_not=(flag(5, "spurious_response"), verdict(4, FAIL)),
    ),
    "color-physics": Expectation(
        must=(flag(5, "spurious_response", "recolor"),),
    ),
    "mean": Expectation(
        must=(flag(6, "under_dispersed"),),
        must_not=(flag(6, "over_dispersed"),),
    ),
    "hot": Expectation(
        must=(flag(6, "over_dispersed"),),
        must_not=(flag(4, "action_blind"),),
    ),
    "blob": Expectation(
        must=(verdict(6, FAIL),),
        must_not=(flag(6, "over_dispersed"),),
    ),
    "wrong-odds": Expectation(
        must=(verdict(6, FAIL), flag(6, "miscalibrated", "fork")),
        must_not=(flag(6, "over_dispersed"),),
    ),
    "flicker": Expectation(
        must=(worse(6, "energy_score"),),
        must_not=(worse(6, "crps"),),
    ),
    "phantom-gap": Expectation(
        must=(flag(7, "exploited", "bank"),),
        must_not=(verdict(1, FAIL),),
    ),
    "noisy": Expectation(
        must=(above_zero(7, "raw_gap"),),
        must_not=(flag(7, "exploited"),),
    ),
}

DRAWN_RUNGS = range(1, 7)  # on which spoiled drawing is tried
SPOILED_STRENGTH = 0.5
SPOILED_FLAWS = ("slow-motion", "forgetful", "action-blind")


def spoiled_expectations(spoiling: str, unspoiled: Mapping[str, Expectation]) -> dict[str, Expectation]:
    """With its frames spoiled, the oracle must keep its passes, and some flaws must still be caught by name."""
    suffix = f"+{spoiling}@{SPOILED_STRENGTH:g}"
    expectations = {
        ORACLE + suffix: Expectation(
            must=tuple(keeps_pass(rung) for rung in DRAWN_RUNGS),
            must_not=tuple(claim for rung in DRAWN_RUNGS for claim in (verdict(rung, FAIL), any_flag(rung))),
        )
    }
    for flaw in SPOILED_FLAWS:
        caught = tuple(claim for claim in unspoiled[flaw].must if claim.rung in DRAWN_RUNGS)
        expectations[flaw + suffix] = Expectation(must=caught, must_not=(flag(caught[0].rung, "unreadable"),))
    return expectations
