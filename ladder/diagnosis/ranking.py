"""Apply the rules in order, and keep each suspect that no earlier one explains."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from wmladder.ladder.core.table import Row
from wmladder.ladder.diagnosis import actions, drawing, inference, latents, motion, planning, sampling, wiring
from wmladder.ladder.diagnosis.evidence import DRAWING, UNKNOWN, Evidence, Suspect
from wmladder.ladder.results.records import Cause, RunResult

MOST_CAUSES = 3

# A fault comes before those that it would bring with it, and a specific test before a general one.
RULES: tuple[Callable[[Evidence], Suspect | None], ...] = (
    wiring.wrong_frames,
    latents.collapsed_encoder,
    latents.positions_not_in_latents,
    latents.wrong_latent_dynamics,
    drawing.nothing_to_read,
    motion.only_memorization,
    actions.leaking_state,
    motion.clock_follows_looks,
    wiring.wrong_actions_or_clock,
    drawing.lost_bodies,
    actions.action_shortcut,
    motion.wrong_clock,
    actions.wrong_driven_response,
    motion.frozen_object,
    motion.misplaced_bodies,
    actions.no_contact,
    sampling.noise_is_the_error,
    motion.no_gravity,
    motion.wrong_rollout,
    actions.invented_contact,
    actions.wrong_contact,
    motion.wrong_first_step,
    motion.memorization,
    inference.forgets_hidden,
    inference.wrong_hidden_path,
    inference.ignores_physics,
    motion.looks_change_motion,
    sampling.one_sample,
    sampling.over_dispersed,
    sampling.under_dispersed,
    sampling.wrong_odds,
    sampling.wrong_paths,
    sampling.dependent_samples,
    planning.exploited,
    planning.misranked_plans,
)


def diagnose_run(run: RunResult, rows: Mapping[int, Sequence[Row]]) -> tuple[Cause, ...]:
    """The causes of a run's results, the likeliest first."""
    suspects = diagnose(Evidence(run.rungs, rows, run.conditions.setting, run.conditions.probe))
    return tuple(map(_as_cause, suspects))


def _as_cause(suspect: Suspect) -> Cause:
    shown = suspect.shown
    return Cause(
        cause=suspect.cause,
        kind=suspect.kind,
        title=suspect.title,
        rungs=tuple(suspect.seen_on),
        text=suspect.text,
        next=suspect.next,
        scene=str(shown.scene) if shown else None,
        scene_rung=shown.rung if shown else None,
    )


def diagnose(evidence: Evidence) -> list[Suspect]:
    """At most three suspects. Each one's `seen_on` is then every rung that it accounts for."""
    kept: list[Suspect] = []
    explained: set[int] = set()
    for rule in RULES:
        suspect = rule(evidence)
        if suspect is None or any(suspect.cause == other.cause for other in kept):
            continue
        if suspect.stands_alone or not explained.issuperset(suspect.seen_on):
            consequences = set(suspect.explains).intersection(evidence.failing) - explained
            kept.append(replace(suspect, seen_on=sorted({*suspect.seen_on, *consequences})))
            explained.update(suspect.explains)

    accounted_for = {rung for suspect in kept for rung in suspect.seen_on}
    if left := [rung for rung in evidence.failing if rung not in accounted_for]:
        kept.append(_unexplained(evidence, left))
    blemish = drawing.blemished_frames(evidence)
    frames_are_accounted_for = wiring.wrong_frames(evidence) or any(suspect.kind == DRAWING for suspect in kept)
    if blemish and not frames_are_accounted_for:
        kept.append(blemish)
    return kept[:MOST_CAUSES]


def _unexplained(evidence: Evidence, rungs: Sequence[int]) -> Suspect:
    rung = rungs[0]
    return Suspect(
        cause="unexplained",
        kind=UNKNOWN,
        title="A failure with no explanation",
        text=f"No known cause fits the failure on rung {rung}. {evidence.results[rung].decision.reason}",
        next=f"Watch the clips of rung {rung}, and look at its figures by stratum.",
        seen_on=rungs,
        shown=evidence.shown(rung),
    )
