"""The ladder on outside tasks: `make outside`.

Without a task, it lists the scenarios that each task of dm_control's benchmarking set and of Gymnasium supports. With
some, it runs the oracle and two flawed models on the quick suite, and prints each verdict and the floor.
"""

import argparse
import time

import gymnasium
import numpy as np
from dm_control import suite

from wmladder.envs.core.kinds import shared_renderer
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.selftest.run import score_models
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.loading.plugins import workers_for
from wmladder.scenarios.runtime.workers import worker_count
from wmladder.scenarios.tasks.generating import practice_branch

SIZE = 64
MODELS = {
    1: ("oracle", "persistence"),
    2: ("oracle", "persistence", "action-blind"),
    3: ("oracle", "persistence"),
    4: ("oracle", "persistence", "action-blind"),
    5: ("oracle", "fixed-physics"),
    6: ("oracle", "mean"),
    7: ("oracle", "action-blind"),
}


def survey():
    """A domain's tasks share their bodies, so its first stands for all."""
    domains = dict(reversed(suite.BENCHMARKING))
    gym = [name for name, spec in gymnasium.registry.items() if "mujoco" in str(spec.entry_point) and "-v5" in name]
    tasks = [*(f"dmc:{domain}-{task}" for domain, task in sorted(domains.items())), *(f"gym:{name}" for name in gym)]
    for task in tasks:
        missing = [get_scenario(x.scenario).stratum for x in make_plan(scenarios=task).strata if x.skip_reason]
        print(f"{task}: left out: {', '.join(missing) or 'nothing'}", flush=True)


def readout(task):
    """On scenes that the readout has not learned from, as they are and with one part erased."""
    plan = make_plan(scenarios=f"{task},only=rollout")
    errors = []
    noticed = []
    for index in range(5000, 5100):
        branch = practice_branch(plan.world, index)
        scene = branch.scene
        clip = branch.clip[::8]
        shown = scene.sight(clip).visible > 0
        part = index % len(scene.bodies)
        erased = np.zeros(shown.shape, bool)
        erased[0, part] = True
        frames = shared_renderer(scene, (SIZE, SIZE)).frames(clip.without(erased))
        found = plan.readout.read(scene, frames).positions
        errors += np.linalg.norm(found - clip.positions, axis=-1)[1:][shown[1:]].tolist()
        if shown[0, part]:
            noticed.append(np.isnan(found[0, part, 0]))
    pixels = np.array(errors) * SIZE / scene.camera.width
    read_share = np.isfinite(errors).mean()
    print(f"{task}: median {np.nanmedian(pixels):.2f} px, {read_share:.2%} found, {np.mean(noticed):.0%} of erasures")


def verdicts(task, rungs):
    plan = make_plan(rungs=rungs, scenarios=task)
    with workers_for(plan.choices, worker_count(None, 64)) as workers:
        for rung in (number for number in plan.rungs if plan.case_ids(number)):
            start, models = time.monotonic(), [BuiltinModel(name) for name in MODELS[rung]]
            entries = score_models(models, plan, rung, workers)
            print(f"{task}, rung {rung}, scale {plan.world.scale}, {time.monotonic() - start:.0f} s")
            for model, entry in zip(models, entries, strict=True):
                names = (*plan.ladder[rung].headline, "floor")
                figures = {name: entry.metrics[name].value for name in names if name in entry.metrics}
                listed = ", ".join(f"{name} {value:.3g}" for name, value in figures.items() if np.isfinite(value))
                decision = entry.decision
                flags = [flag.name for flag in decision.flags]
                print(f"  {model.name}: {decision.verdict} {flags} {listed}\n    {decision.reason}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--rungs", default="1,2,4")
    parser.add_argument("--readout", action="store_true", help="measure the readout too")
    arguments = parser.parse_args()
    for task in arguments.tasks:
        if arguments.readout:
            readout(task)
        verdicts(task, arguments.rungs)
    if not arguments.tasks:
        survey()


if __name__ == "__main__":
    main()
