"""What each golden file holds. A function's name is its file's.

Each runs in an empty working folder that `record.py` has given the released examples and `user_scenarios.py`. They use
the public interface alone, and store no pixel that OpenGL drew.
"""

from pathlib import Path

import gymnasium
import interface
import numpy as np
import stored
import user_models

import wmladder

GOLDENS = {}
LONG = ("quick_suite",)  # recorded only when named, to compare two checkouts
QUIET = {"workers": 1, "progress": False}
SCENARIOS = {
    1: ["one-step", "one-step-seen"],
    2: ["passive", "pushing"],
    3: [
        "hidden-constant-long",
        "hidden-constant-short",
        "hidden-empty",
        "hidden-rebound-long",
        "hidden-rebound-short",
        "hidden-slowing-long",
        "hidden-slowing-short",
        "hidden-stationary-long",
        "hidden-stationary-short",
        "hidden-twins",
    ],
    4: ["branch-contradicting", "branch-idle", "branch-plausible"],
    5: [
        "contact-shape",
        "contact-shape-beyond",
        "container",
        "container-beyond",
        "friction",
        "friction-beyond",
        "mass",
        "mass-beyond",
        "null-distractor",
        "null-recolor",
        "rare-action",
        "rare-action-beyond",
    ],
    6: ["fork", "fork-twin", "gusts", "gusts-twin", "pegs", "pegs-twin"],
    7: ["detour", "intercept", "reach", "strike"],
}
EVERY_SCENARIO = [name for names in SCENARIOS.values() for name in names]
SCENARIO_FOR_MODEL = {  # one on which the model's flaw shows
    "oracle": "gusts",
    "persistence": "one-step",
    "memorizer": "one-step",
    "slow-motion": "passive",
    "drift": "passive",
    "offset": "one-step",
    "frozen-object": "passive",
    "vanishing": "passive",
    "doubling": "passive",
    "forgetful": "hidden-constant-long",
    "extrapolating": "hidden-rebound-long",
    "action-blind": "branch-idle",
    "weak-action": "branch-idle",
    "no-contact": "branch-plausible",
    "action-shortcut": "branch-contradicting",
    "fixed-physics": "friction",
    "color-physics": "passive",
    "mean": "gusts",
    "blob": "gusts",
    "wrong-odds": "fork",
    "flicker": "gusts",
    "phantom-gap": "detour",
    "noisy": "strike",
    "latent": "branch-idle",
}


def golden(function):
    GOLDENS[function.__name__] = function
    return function


def evaluate(model, scenarios=None, out=None, **options):
    """One scene a stratum of the smoke suite at 48 px, unless the options say otherwise."""
    settings = {"suite": "smoke-v1", "scenes": 1, "size": 48, "observer": False} | options
    return wmladder.evaluate(model, out, scenarios=scenarios, **settings, **QUIET)


def run(model, scenarios=None, **options):
    """A run's results and rows. It draws the report too, which takes most of the time."""
    evaluate(model, scenarios, "run", overwrite=True, **options)
    return stored.read_run(Path("run"))


def headline(model, scenarios=None, **options):
    """A run's fingerprint and the model's figures."""
    results = evaluate(model, scenarios, **options)
    conditions = {name: results.conditions[name] for name in ("fingerprint", "adapted", "probe")}
    return conditions | {"verdicts": results.verdicts, "flat": results.flat()}


def freeze(suite, out, **options):
    return wmladder.generate(suite, out, scenes=1, size=32, **options, **QUIET)


@golden
def public_interface():
    dataset = wmladder.load(wmladder.generate("train", "data", episodes=1, size=32, **QUIET))
    return {
        "names": interface.describe_names(),
        "Dataset": interface.describe_members(type(dataset)),
        "Episode": interface.describe_members(type(dataset[0])),
        "command_line": interface.describe_command_line(),
    }


@golden
def suites():
    """Each suite's settings and scenarios in order, and a case of every scenario."""
    manifests = {}
    for name in ("smoke-v1", "quick-v1", "standard-v1"):
        manifests[name] = stored.read_manifest(freeze(name, name))
    cases = stored.read_cases(Path("standard-v1"))
    return {"manifests": manifests, "cases": {name: cases[name] for name in EVERY_SCENARIO}}


@golden
def version_2():
    """The v2 suites' settings, a case of each of their scenarios, and the order of the v2 training mix."""
    manifest = stored.read_manifest(freeze("standard-v2", "suite"))
    data = wmladder.generate("train-v2", "data", episodes=16, size=32, **QUIET)
    return {
        "manifest": manifest,
        "cases": stored.read_cases(Path("suite")),
        "training_manifest": stored.read_manifest(data),
        "scenario_order": [episode.scenario for episode in wmladder.load(data)],
    }


@golden
def workbench():
    """A case of each of its scenarios, the order of its training mix, and figures through its readout."""
    freeze("standard-v2", "suite", world="workbench")
    data = wmladder.generate("train-v2", "data", world="workbench", episodes=16, size=32, **QUIET)
    return {
        "manifest": stored.read_manifest(Path("suite")),
        "cases": stored.read_cases(Path("suite")),
        "scenario_order": [episode.scenario for episode in wmladder.load(data)],
        "sure-grasp": headline("sure-grasp", ["bench-place", "bench-near-miss"], suite="smoke-v2", size=64),
    }


@golden
def pixels():
    """Every scenario, through pixels."""
    return run("hot", EVERY_SCENARIO)


@golden
def positions():
    """The smoke suite, for a model of positions with a stride and a short context."""
    return stored.without_versions(evaluate(user_models.StridedGlide()).to_dict())


@golden
def verdicts():
    """Enough scenes for verdicts, flags and reasons."""
    later = ["hidden-constant-short", "hidden-rebound-long", "branch-idle", "container", "gusts", "gusts-twin"]
    quick = {"suite": "quick-v1", "scenes": None, "size": 32}
    return {
        "rungs 1 and 2": stored.without_versions(evaluate(user_models.Glide(), rungs=[1, 2], **quick).to_dict()),
        "rungs 3 to 6": stored.without_versions(evaluate(user_models.Glide(), later, **quick).to_dict()),
    }


@golden
def quick_suite():
    """The whole default suite, with every verdict and row. It takes minutes, and is too large to keep in data/."""
    return run("hot", suite="quick-v1", scenes=None, size=None)


@golden
def builtin_models():
    return {model: headline(model, scenario) for model, scenario in SCENARIO_FOR_MODEL.items()}


@golden
def model_kinds():
    """The other ways in which a model is asked, and the released examples of models and of a suite file."""
    return {
        "block": headline(user_models.ChainedGlide(), "pushing"),
        "no actions": headline(user_models.PassiveGlide(), ["passive", "pushing", "branch-idle", "reach"]),
        "action set": headline(user_models.DiscreteGlide(), ["branch-plausible", "strike"]),
        "cost": headline(user_models.GlideWithCost(), "strike"),
        "log_prob": headline(user_models.GlideWithLikelihood(), "gusts"),
        "probe": headline(user_models.Thumbnails(), "one-step"),
        "mppi": headline(user_models.Glide(), "strike", planner="mppi"),
        "shooting": headline(user_models.Glide(), "strike", planner="shooting"),
        "ranking only": headline(user_models.Glide(), "strike", scenes=2, episodes=1),
        "another seed": headline(user_models.Glide(), rungs=[1], seed=3),
        "repeat.py": headline("examples/repeat.py:Repeat", "one-step"),
        "block_generator.py": headline("examples/block_generator.py:Adapter", "branch-idle"),
        "torch_one_step.py": headline("examples/torch_one_step.py:load", "one-step"),
        "suite.toml": headline(user_models.Glide(), suite="examples/suite.toml"),
    }


@golden
def own_scenarios():
    names = ["breeze", "gate", "girth", "repaint", "tunnel"]
    scenarios = ["examples/billiards.py:carom", *(f"user_scenarios.py:{name}" for name in names)]
    cases = stored.read_cases(freeze("smoke-v1", "suite", scenarios=scenarios))
    return {"cases": cases, **run("hot", scenarios)}


@golden
def training_set():
    folder = wmladder.generate("train-v1", "data", episodes=100, size=32, **QUIET)
    small = wmladder.generate("train-v1", "small", episodes=2, size=32, seed=1, masks=True, depth=True, **QUIET)
    dataset = wmladder.load(folder)
    episodes = dataset[:]
    return {
        "manifest": stored.read_manifest(folder),
        "scenario_order": [episode.scenario for episode in episodes],
        "lengths": dataset.lengths.tolist(),
        "pose_sums": [stored.summarise(episode.poses)["weighted_sum"] for episode in episodes],
        "episodes": [stored.describe_episode(episode) for episode in episodes[:8]],
        "validation": [stored.describe_episode(episode) for episode in wmladder.load(folder, "validation")[:2]],
        "seed 1, with masks and depth": [stored.describe_episode(episode) for episode in wmladder.load(small)],
        "clip": {name: stored.summarise(array) for name, array in dataset.clips(length=4, stride=5)[50].items()},
    }


def first_queries(scenario, *, pixels=True, **spec):
    model = user_models.Listener(**spec)
    evaluate(model, scenario, size=32)
    return [stored.describe_query(query, pixels=pixels) for query in model.queries[:2]]


@golden
def queries():
    """What a model is given."""
    names = ("one-step", "pushing", "hidden-constant-long", "branch-plausible", "mass", "gusts", "strike")
    found = {name: first_queries(name) for name in names}
    found["pushing, adapted"] = first_queries("pushing", size=(40, 56), stride=3, context=4, max_batch=2)
    return found


def play(name, **options):
    """The first steps of an episode, and the reward of all of it."""
    env = gymnasium.make(name, **options)
    observation, _ = env.reset(seed=0)
    observations = [observation]
    rewards = []
    rng = np.random.default_rng(0)
    terminated = truncated = False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(rng.uniform(-1, 1, 2).astype(np.float32))
        observations.append(observation)
        rewards.append(reward)
    return {
        "action_space": str(env.action_space),
        "observations": {key: stored.summarise([step[key] for step in observations[:4]]) for key in observation},
        "rewards": rewards,
        "end": {"terminated": terminated, "truncated": truncated, "info": info},
    }


@golden
def environments():
    found = {}
    for name in ("wmladder/Reach-v1", "wmladder/Strike-v1", "wmladder/Detour-v1", "wmladder/Intercept-v1"):
        found[name] = {
            "defaults": play(name),
            "pixels": play(name, obs_type="pixels", size=32, split="train"),
            "positions": play(name, obs_type="positions", split="test"),
        }
    return found


def outside_task(task, only=()):
    """A task's scenarios for a model of states, with their cases, two training episodes and a query."""
    scenarios = [f"{task},only={name}" for name in only] or task
    suite = freeze("smoke-v1", "suite", scenarios=scenarios)
    data = wmladder.generate("train", "data", scenarios=scenarios, episodes=2, size=32, **QUIET)
    return {
        "suite_manifest": stored.read_manifest(suite),
        "cases": stored.read_cases(suite, pixels=False),
        "training_manifest": stored.read_manifest(data),
        "episodes": [stored.describe_episode(episode, pixels=False) for episode in wmladder.load(data)],
        "queries": first_queries(f"{task},only=screen-short", pixels=False),
        "qpos": headline(user_models.Joints(), f"{task},only=rollout", size=32),
        **run(user_models.Glide(), scenarios, size=32),
    }


@golden
def dm_control_task():
    return outside_task("dmc:reacher-easy,quality=draft")


@golden
def gymnasium_task():
    """Four scenarios do not suit this task, which takes long to find out. `idle` stands for them."""
    only = ["held-out", "seen", "rollout", "passive", "screen-short", "screen-long"]
    only += ["plausible", "idle", "mass", "noise-twin", "reward"]
    return outside_task("gym:InvertedPendulum-v5,quality=draft", only)


@golden
def mjcf_task():
    found = outside_task("mjcf:examples/crane/crane.xml,quality=draft")
    return found | {"crane.py": headline(user_models.Glide(), "examples/crane/crane.py:swing", size=32)}
