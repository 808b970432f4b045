"""How well a probe reads positions from a model's latents, and the stored form of that."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.estimates import decode_estimate, encode_estimate
from wmladder.ladder.stats.intervals import Estimate


@dataclass(frozen=True)
class ProbeReport:
    """A fitted probe's own error, beside that of a control.

    Attributes:
        head: The kind of probe: `grid` or `vector`.
        scenes: How many scenes were used to fit, choose and test it.
        floor: Its error in metres on the latents of true frames, in held-out scenes.
        random_encoder: The error in metres of the same fit on an encoder with random weights.
    """

    head: str
    scenes: int
    floor: Estimate
    random_encoder: Estimate


def encode_probe_report(report: ProbeReport | None) -> dict[str, Any] | None:
    """The value of `probe` in results.json and in a folder of predictions. It is null for a model without one."""
    if report is None:
        return None
    return {
        "head": report.head,
        "scenes": report.scenes,
        "floor": encode_estimate(report.floor),
        "random_encoder": encode_estimate(report.random_encoder),
    }


def decode_probe_report(data: Mapping[str, Any] | None) -> ProbeReport | None:
    """Undo `encode_probe_report`."""
    if not data:
        return None
    try:
        return ProbeReport(
            head=data["head"],
            scenes=data["scenes"],
            floor=decode_estimate(data["floor"]),
            random_encoder=decode_estimate(data["random_encoder"]),
        )
    except (KeyError, TypeError):
        raise InputError(f"The stored probe {data!r} is not one that wmladder wrote. Set it to null.") from None
