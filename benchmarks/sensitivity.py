"""The smallest flaw that each rung detects on the quick suite, through pixels: `make sensitivity`."""

import argparse

from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.selftest.claims import curve, flag, verdict
from wmladder.ladder.selftest.run import judged_plan, score_models
from wmladder.scenarios.runtime.workers import open_workers, worker_count

# A model, what its strength means, the claim that detects it, and strengths from slight to gross.
SWEEPS = (
    ("memorizer", "share of each movement missed", flag(1, "seen_gap"), (0.1, 0.15, 0.2, 0.3)),
    ("slow-motion", "time scale", flag(2, "slow_motion"), (0.95, 0.9, 0.88, 0.85)),
    ("drift", "m/s", curve("growing"), (0.0003, 0.0005, 0.001, 0.002)),
    ("vanishing", "share of the clip", flag(2, "lost_object"), (0.05, 0.1, 0.15, 0.25)),
    ("forgetful", "share of scenes", flag(3, "forgets_hidden"), (0.25, 0.35, 0.45)),
    ("forgetful", "share of scenes", verdict(3, "fail"), (0.05, 0.1, 0.2)),
    ("weak-action", "action gain", verdict(4, "fail"), (0.8, 0.7, 0.6, 0.5)),
    ("action-shortcut", "share of the action taken from the cue", flag(4, "action_shortcut"), (0.2, 0.3, 0.4)),
    ("fixed-physics", "share of a change ignored", verdict(5, "fail"), (0.45, 0.55, 0.65)),
    ("color-physics", "slowing over the hue circle", flag(5, "spurious_response"), (0.1, 0.2, 0.3)),
    ("mean", "share of the true spread", flag(6, "under_dispersed"), (0.7, 0.6, 0.5)),
    ("hot", "m/s", flag(6, "over_dispersed"), (0.004, 0.006, 0.008)),
    ("wrong-odds", "probability moved", flag(6, "miscalibrated"), (0.1, 0.2, 0.3)),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = parser.parse_args().seeds
    with open_workers(worker_count(None, 64)) as workers:
        for rung in sorted({claim.rung for _, _, claim, _ in SWEEPS}):
            sweeps = [sweep for sweep in SWEEPS if sweep[2].rung == rung]
            models = [BuiltinModel(name, strength) for name, _, _, strengths in sweeps for strength in strengths]
            runs = [score_models(models, judged_plan(seed), rung, workers) for seed in range(seeds)]
            entries = dict(zip(models, zip(*runs, strict=True), strict=True))
            for name, meaning, claim, strengths in sweeps:
                hits = [sum(claim.holds(entry, None) for entry in entries[BuiltinModel(name, s)]) for s in strengths]
                counts = ", ".join(f"{s:g}: {hit}/{seeds}" for s, hit in zip(strengths, hits, strict=True))
                print(f"rung {rung} {claim.text}, {name} ({meaning}): {counts}", flush=True)


if __name__ == "__main__":
    main()
