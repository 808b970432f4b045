"""What the registry holds of a scenario."""

from dataclasses import dataclass
from functools import partial

from wmladder.envs.core.scene import Scene
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.tags import Tags


@dataclass(frozen=True)
class Scenario:
    """A generator of cases for one stratum of one rung."""

    name: str
    rung: int
    stratum: str
    tags: Tags
    summary: str
    generate: "partial[Case]"  # of a `Draw`
    weight: int  # its share of a training set that names it, or its task
    scenes_of: str  # the scenario whose random stream it draws from; usually itself
    split: Split  # what a suite takes its scenes from
    built_in: bool = False  # it checks its own cases, and no other scenario may take its name
    world: Scene | None = None  # its family's, if that is known without making a case
    template: bool = False  # it needs a task's `world` as an argument before it can make cases
