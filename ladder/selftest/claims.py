"""What each built-in model's results must show, and must not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.rungs.catalog import RUNGS

Entry = Mapping[str, Any]  # a rung's part of results.json
ORACLE = "oracle"


@dataclass(frozen=True)
class Claim:
    """A statement about one rung, tested on a model's entry and the oracle's for the same scenes."""

    rung: int
    text: str
    holds: Callable[[Entry, Entry], bool]


@dataclass(frozen=True)
class Expectation:
    must: tuple[Claim, ...]
    must_not: tuple[Claim, ...] = ()

    @property
    def rungs(self) -> set[int]:
        return {claim.rung for claim in (*self.must, *self.must_not)}


def flag(rung: int, name: str, subject: str = "") -> Claim:
    def holds(entry: Entry, _: Entry) -> bool:
        return any(found["name"] == name and subject in ("", found["subject"]) for found in entry["flags"])

    return Claim(rung, f"{name} ({subject})" if subject else name, holds)


def verdict(rung: int, wanted: str) -> Claim:
    return Claim(rung, wanted, lambda entry, _: bool(entry["verdict"] == wanted))


def fails_on(rung: int, word: str) -> Claim:
    def holds(entry: Entry, _: Entry) -> bool:
        return any(word in check["name"] and check["verdict"] == "fail" for check in entry["checks"])

    return Claim(rung, f"fail on {word}", holds)


def curve(shape: str) -> Claim:
    return Claim(2, f"a {shape} curve", lambda entry, _: bool(entry["curve"] == shape))


def value(entry: Entry, metric: str, stratum: str = "") -> float:
    return float((entry["strata"][stratum] if stratum else entry)["metrics"][metric]["value"])


def near(rung: int, metric: str, target: float, within: float) -> Claim:
    text = f"{metric} within {within:g} of {target:g}"
    return Claim(rung, text, lambda entry, _: abs(value(entry, metric) - target) <= within)


def worse(rung: int, metric: str, stratum: str = "") -> Claim:
    def holds(entry: Entry, oracle: Entry) -> bool:
        return value(entry, metric, stratum) > value(oracle, metric, stratum) + THRESHOLDS.negligible_error

    return Claim(rung, f"{metric} above the oracle's" + f" in {stratum} scenes" * bool(stratum), holds)


def any_flag(rung: int) -> Claim:
    return Claim(rung, "any flag", lambda entry, _: any(found["against_model"] for found in entry["flags"]))


_OTHERS_FROZEN = Claim(2, "a flag on another body", lambda e, _: any(f["subject"] != "ball" for f in e["flags"]))
_BETTER = Claim(2, "error below the oracle's", lambda entry, oracle: value(entry, "error") < value(oracle, "error"))
_LOST = Expectation((flag(2, "lost_object"),), (_BETTER,))
_OVER = flag(6, "over_dispersed")

EXPECTATIONS = {
    ORACLE: Expectation(
        (*(verdict(rung, "pass") for rung in RUNGS), flag(7, "task_too_easy", "reach")), tuple(map(any_flag, RUNGS))
    ),
    "persistence": Expectation(
        (verdict(1, "fail"), flag(2, "frozen_object")), (flag(2, "lost_object"), flag(2, "slow_motion"))
    ),
    "memorizer": Expectation((flag(1, "seen_gap"),), (worse(1, "error", "seen"),)),
    "slow-motion": Expectation((flag(2, "slow_motion"), near(2, "time_scale", 0.7, 0.05)), (flag(2, "frozen_object"),)),
    "drift": Expectation((curve("growing"),), (curve("level"),)),
    "offset": Expectation((curve("level"),), (curve("growing"),)),
    "frozen-object": Expectation((flag(2, "frozen_object", "ball"),), (_OTHERS_FROZEN,)),
    "vanishing": _LOST,
    "doubling": _LOST,
    "forgetful": Expectation((flag(3, "forgets_hidden"),), (verdict(2, "fail"),)),
    "extrapolating": Expectation((fails_on(3, "rebound"),), (worse(3, "reappearance_error", "constant-long"),)),
    "action-blind": Expectation((flag(4, "action_blind"), verdict(7, "fail")), (worse(2, "error", "passive"),)),
    "weak-action": Expectation((verdict(4, "fail"), near(4, "pusher_gain", 0.3, 0.1)), (flag(4, "action_blind"),)),
    "no-contact": Expectation((fails_on(4, "objects"),), (fails_on(4, "pusher"),)),
    "action-shortcut": Expectation((flag(4, "action_shortcut"),), (verdict(1, "fail"), verdict(2, "fail"))),
    "fixed-physics": Expectation(
        tuple(flag(5, "ignores_intervention", kind) for kind in ("mass", "friction", "contact-shape", "container")),
        (flag(5, "spurious_response"), verdict(4, "fail")),
    ),
    "color-physics": Expectation((flag(5, "spurious_response", "recolor"),)),
    "mean": Expectation((flag(6, "under_dispersed"),), (_OVER,)),
    "hot": Expectation((_OVER,), (flag(4, "action_blind"),)),
    "blob": Expectation((verdict(6, "fail"),), (_OVER,)),
    "wrong-odds": Expectation((verdict(6, "fail"), flag(6, "miscalibrated", "fork")), (_OVER,)),
    "flicker": Expectation((worse(6, "energy_score"),), (worse(6, "crps"),)),
    "phantom-gap": Expectation((flag(7, "exploited", "detour"),), (verdict(1, "fail"),)),
    "noisy": Expectation(
        (Claim(7, "a raw_gap above zero", lambda entry, _: entry["metrics"]["raw_gap"]["low"] > 0),),
        (flag(7, "exploited"),),
    ),
}
