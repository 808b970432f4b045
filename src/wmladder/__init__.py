"""Find out what a video world model can and cannot do.

The names in `__all__` are the public API. Everything else may change between releases.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from wmladder.envs.core.errors import InputError
    from wmladder.envs.replay.definition import task
    from wmladder.ladder.compare.runs import compare
    from wmladder.ladder.data.generate import generate
    from wmladder.ladder.models.interface import ModelError, ModelSpec, Query
    from wmladder.ladder.models.torch_model import TorchModel
    from wmladder.ladder.results.public import Results
    from wmladder.ladder.run.evaluate import evaluate
    from wmladder.ladder.sweep.run import sweep
    from wmladder.scenarios.core.authoring import branch_pair, intervention, many_runs, rollout, scenario
    from wmladder.scenarios.core.case import require
    from wmladder.scenarios.store.dataset import load
    from wmladder.scenarios.tabletop.builder import Tabletop
    from wmladder.scenarios.tasks.mjcf import mjcf
    from wmladder.scenarios.workbench.builder import Workbench

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "ModelError",
    "ModelSpec",
    "Query",
    "Results",
    "Tabletop",
    "TorchModel",
    "Workbench",
    "branch_pair",
    "compare",
    "evaluate",
    "generate",
    "intervention",
    "load",
    "many_runs",
    "mjcf",
    "require",
    "rollout",
    "scenario",
    "sweep",
    "task",
]

# Each name is imported when first used, so that `import wmladder` loads neither MuJoCo nor Numba.
_HOMES = {
    "InputError": "envs.core.errors",
    "ModelError": "ladder.models.interface",
    "ModelSpec": "ladder.models.interface",
    "Query": "ladder.models.interface",
    "Results": "ladder.results.public",
    "TorchModel": "ladder.models.torch_model",
    "Tabletop": "scenarios.tabletop.builder",
    "Workbench": "scenarios.workbench.builder",
    "branch_pair": "scenarios.core.authoring",
    "intervention": "scenarios.core.authoring",
    "many_runs": "scenarios.core.authoring",
    "mjcf": "scenarios.tasks.mjcf",
    "require": "scenarios.core.case",
    "rollout": "scenarios.core.authoring",
    "scenario": "scenarios.core.authoring",
    "task": "envs.replay.definition",
    "compare": "ladder.compare.runs",
    "evaluate": "ladder.run.evaluate",
    "generate": "ladder.data.generate",
    "sweep": "ladder.sweep.run",
    "load": "scenarios.store.dataset",
}
_NEED_MUJOCO = ("Tabletop", "Workbench", "evaluate", "generate", "mjcf", "sweep")

# Gymnasium would call Reach-v1 out of date if a Reach-v2 were registered.
_ENVIRONMENTS = {
    "reach": "wmladder/Reach-v1",
    "strike": "wmladder/Strike-v1",
    "detour": "wmladder/Detour-v1",
    "intercept": "wmladder/Intercept-v1",
    "reach-v2": "wmladder/ReachMark-v1",
    "bank-v2": "wmladder/Bank-v1",
    "carom-v2": "wmladder/Carom-v1",
}

for _task, _id in _ENVIRONMENTS.items():
    gymnasium.register(_id, "wmladder.scenarios.tabletop.environments:make_env", kwargs={"task": _task})
for _task, _id in {"bench-ramp-shot": "wmladder/RampShot-v1", "bench-tower": "wmladder/Tower-v1"}.items():
    gymnasium.register(_id, "wmladder.scenarios.workbench.environments:make_env", kwargs={"task": _task})


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wmladder' has no attribute {name!r}")
    if name in _NEED_MUJOCO:
        import_module("wmladder.envs.core.gl_backend").require_known_backend()
    return getattr(import_module(f"wmladder.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
