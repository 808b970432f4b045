"""Causes for a model without a decoder, which show in the probe or in latent space."""

from wmladder.ladder.core.exchange import PROBE
from wmladder.ladder.core.wording import length_text
from wmladder.ladder.diagnosis.evidence import DYNAMICS, EVERY_RUNG, Evidence, Suspect
from wmladder.ladder.diagnosis.wiring import MISTAKES
from wmladder.ladder.results.headlines import latent_track
from wmladder.ladder.results.records import TrackResult
from wmladder.ladder.rungs.verdict import FAIL, INCONCLUSIVE

NO_SKILL = 0.1  # against repeating the last latent


def _tracks(evidence: Evidence) -> dict[int, TrackResult]:
    return {rung: track for rung, result in evidence.results.items() if (track := latent_track(result))}


def _probe_is_blind(evidence: Evidence) -> bool:
    return evidence.probe is not None and evidence.probe.floor.value > evidence.thresholds.coarse_floor


def collapsed_encoder(evidence: Evidence) -> Suspect | None:
    """The latent hardly changes while bodies move."""
    texts = {
        rung: flag.text
        for rung, track in _tracks(evidence).items()
        for flag in track.decision.flags
        if flag.name == "collapsed"
    }
    if not texts:
        return None
    return Suspect(
        cause="collapsed_encoder",
        kind=DYNAMICS,
        title="The encoder does not see motion",
        text=texts[min(texts)],
        next="Apply the loss that prevents collapse across the frames of a clip, and not only across clips.",
        seen_on=list(texts),
        explains=EVERY_RUNG,
        shown=evidence.shown(min(texts), "error"),
    )


def positions_not_in_latents(evidence: Evidence) -> Suspect | None:
    """The probe cannot find the bodies even in true frames' latents."""
    probed = [rung for rung, result in evidence.results.items() if result.track == PROBE]
    if evidence.probe is None or not probed or not _probe_is_blind(evidence):
        return None
    floor = length_text(evidence.probe.floor.value)
    control = length_text(evidence.probe.random_encoder.value)
    return Suspect(
        cause="positions_not_in_latents",
        kind=DYNAMICS,
        title="Positions cannot be read from the latents",
        text=f"A probe on the latents of true frames misses bodies by {floor}, and on a random encoder by {control}. "
        "That is consistent with an encoder that drops small bodies. Only the results in latent space say anything of "
        "the dynamics.",
        next="Return a grid of patch tokens from encode, in place of one pooled vector, or train the encoder longer.",
        seen_on=[rung for rung in probed if evidence.results[rung].decision.verdict == INCONCLUSIVE],
        shown=evidence.shown(2 if 2 in probed else probed[0]),
    )


def wrong_latent_dynamics(evidence: Evidence) -> Suspect | None:
    """Where the probe says nothing, the lowest rung that fails in latent space."""
    failing = {rung: track for rung, track in _tracks(evidence).items() if track.decision.verdict == FAIL}
    if not failing or not _probe_is_blind(evidence):
        return None
    rung = min(failing)
    metrics = failing[rung].overall.metrics
    if rung <= 2 and metrics["skill"].value < NO_SKILL:
        cause = "static_latents"
        title = "Predicted latents are no better than the last one"
        fix = "Train the predictor longer, and over several steps in a row."
    elif rung == 4 and abs(metrics["gain"].value) < evidence.thresholds.blind_gain:
        cause, title, _, fix, _ = MISTAKES["ignored"]
    else:
        cause = "wrong_latent_dynamics"
        title = "Predicted latents stray from the true ones"
        fix = "Train the predictor over several steps in a row, on clips in which objects are moved."
    return Suspect(
        cause=cause,
        kind=DYNAMICS,
        title=title,
        text=f"On rung {rung}, in latent space: {failing[rung].decision.reason}",
        next=fix,
        seen_on=list(failing),
        shown=evidence.shown(rung),
    )
