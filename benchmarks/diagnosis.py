"""How often a diagnosis names a planted fault first, and whether the oracle and the observer get none.

Faults of motion run on rungs 1 to 6 as positions, and faults of drawing on rungs 1 and 2 as frames. The rules were
written on seed 0. The same command resumes.
"""

import argparse
from dataclasses import replace
from functools import partial

from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.diagnosis.evidence import Evidence
from wmladder.ladder.diagnosis.ranking import diagnose
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.selftest import true_causes
from wmladder.ladder.selftest.miswired import MISTAKES, MiswiredModel
from wmladder.ladder.selftest.run import judged_plan, open_model, rows_of_models
from wmladder.scenarios.runtime.memo import remembered
from wmladder.scenarios.runtime.workers import open_workers

FAULTLESS = ("oracle", "observer")
GROUPS = {
    POSITIONS: (range(1, 7), true_causes.OF_FLAWS | true_causes.OF_MISTAKES_IN_MOTION),
    PIXELS: ((1, 2), true_causes.OF_MISTAKES_IN_FRAMES | true_causes.OF_DRAWINGS),
}


def causes(names, plan, track, world, workers):
    """The causes that are found for each model that has a meaning in the world."""
    opened = {
        name: MiswiredModel(mistake=name, track=track) if name in MISTAKES else open_model(name, track)
        for name in names
    }
    models = {name: model for name, model in opened.items() if world in (model.made_for or [world])}
    setting = plan.setting(plan.default_spec)
    rows = {rung: rows_of_models(list(models.values()), plan, rung, workers) for rung in GROUPS[track][0]}
    found = {}
    for index, name in enumerate(models):
        own = {rung: each[index] for rung, each in rows.items()}
        results = {rung: summarise(plan.ladder[rung], own[rung], setting, plan.scenes) for rung in own}
        found[name] = [suspect.cause for suspect in diagnose(Evidence(results, own, setting))]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--world", default="tabletop")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--tracks", nargs="+", choices=list(GROUPS), default=list(GROUPS))
    parser.add_argument("--faultless", nargs="+", choices=FAULTLESS, default=FAULTLESS)
    parser.add_argument("--scenes", type=int, default=32, help="of each stratum; with fewer, no flag is raised")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    world = arguments.world

    right = single = total = false_alarms = 0
    with open_workers(arguments.workers) as workers:
        for seed in arguments.seeds:
            plan = replace(judged_plan(seed, world), scenes=arguments.scenes)
            for track in arguments.tracks:
                expected = GROUPS[track][1]
                names = [*expected, *arguments.faultless]
                work = partial(causes, names, plan, track, world, workers)
                modules = [diagnose.__module__, judged_plan.__module__, MiswiredModel.__module__, *plan.family.modules]
                found = remembered("diagnosis", (world, seed, track, plan.scenes, names), modules, work)
                for name, own in found.items():
                    wanted = [expected[name]] if name in expected else []
                    if own != wanted:
                        print(f"Seed {seed}, {track}: {name} got {own}, and should get {wanted}.", flush=True)
                    if wanted:
                        total += 1
                        right += own[:1] == wanted
                        single += own == wanted
                    else:
                        false_alarms += bool(own)
    print(f"The first cause is the true one for {right} of {total} faults, and the only one for {single}.")
    print(f"Runs of {' or '.join(arguments.faultless)} that got a cause: {false_alarms}.")


if __name__ == "__main__":
    main()
