"""Families, and their registry. A family is all that scenarios and the ladder need to know of a kind of world."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from wmladder import scenarios
from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.codec import SceneT
from wmladder.envs.core.discovery import import_from_each_folder
from wmladder.envs.core.episode import LiveEpisode, Policy
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.tags import GOAL

SEEN_PIXELS = 3  # that must plainly differ for a change to show
PRACTICE_EPISODES = 8  # whose actions stand for those of training
READ_NOISE = 0.05  # px; about twice a readout's median error


@dataclass(frozen=True)
class ModelView:
    """What one model gets of a case's context. The functions of a branch's name give positions [C, O, 3]."""

    context: int  # latest frames that it takes
    uses_actions: bool
    exact_actions: bool  # it takes any action, and not just those of a set
    pixel: float  # m across one pixel of its frames
    changed_pixels: Callable[[], int]  # that plainly differ between the two branches' last frames
    read_positions: Callable[[str], Floats]  # as read from its frames
    known_positions: Callable[[str], Floats]  # the same if it draws frames, and else exact where they show


@dataclass(frozen=True)
class Family(ABC, Generic[SceneT]):
    """One world's practice scenes, rules and defaults. A subclass needs `kind`, `readout`, `of` and `practice`."""

    kind: ClassVar[str]  # the name of its `WorldKind`
    readout: ClassVar[str]  # the name of the `Readout` for its frames
    default_size: ClassVar[int] = 128  # px a side
    learned_baselines: ClassVar[tuple[str, ...]] = ()  # the names of those that were trained in this world
    takes_action_sets: ClassVar[bool] = False  # whether a model's spec may have an `action_set`
    takes_other_frame_rates: ClassVar[bool] = True  # if not, a folder's frames are always taken one for one
    intervention_refusal: ClassVar[str] = ""  # why `wmladder.intervention` does not take its scenes
    episode_extra: ClassVar[str] = "rewards"  # the field of an episode that a dataset's card shows as its own
    about: ClassVar[Mapping[int, Mapping[str, str]]] = {}  # by rung, texts in place of the fields of its `About`
    about_one_suite: ClassVar[bool] = False  # whether `about` describes the named suites' scenes, and no others

    world: SceneT  # a scene with the frame rate, scale and actions that all of a run's scenes share

    @classmethod
    @abstractmethod
    def of(cls, scene: SceneT) -> Self:
        """The family that a scene belongs to. It is equal for all scenes that one model can act in."""

    @abstractmethod
    def practice(self, index: int) -> Branch:
        """A scene like those of training, for a readout or a baseline to learn from. No held-out suite holds it."""

    @property
    def label(self) -> str:
        """The world, as a message names it."""
        return f"the {self.kind}"

    @property
    def objective(self) -> str:
        """That of rung 7."""
        return GOAL

    @property
    def modules(self) -> list[str]:
        """The modules that define the family and its kind, on which cached work depends."""
        return [type(self).__module__, type(kind_of(self.world)).__module__]

    @property
    def libraries(self) -> tuple[str, ...]:
        """The packages that simulate the world, by their names in `provenance.versions`."""
        return ("mujoco",)

    def conditions(self) -> dict[str, object]:
        """What results record of the world. Runs that differ in these are not compared."""
        return {"world": self.kind, "scale": self.world.scale}

    def run_note(self) -> str:
        """What the reader of a run's results must know of the world, if anything."""
        return ""

    def dataset_note(self) -> str:
        """What a training set's card says of its scenes."""
        return f"They show {self.label}. No scene is shared with wmladder's held-out suites."

    def rollout_practice(self, index: int) -> Branch:
        """A scene like those that rung 2 judges, for a baseline to be fitted on. No held-out suite holds it."""
        return self.practice(index)

    def probe_case(self, seed: int, index: int) -> Case:
        """A scene for a probe to learn from. No training split and no suite holds it."""
        return Case({MAIN: self.practice(derive("probe", seed, index))})

    def validate(self, case: Case, branch: Branch, rung: int) -> None:
        """Refuse or reject a branch by the family's own rules, beside those of its rung."""

    def skip_reason(self, entry: Scenario) -> str:
        """Why a scenario has no scenes in this world, if it has none."""
        return ""

    def layout(self, scene: SceneT) -> str:
        """A text that is equal for scenes which pose the same problem, however they look."""
        return repr(scene)

    def check_physics(self, branches: Sequence[Branch]) -> Finding:
        """Whether some of a scenario's branches stay within what the simulator does well."""
        return Finding(True, "physics", "The simulator gave no warning.")

    def identifiable(self, case: Case, view: ModelView) -> bool:
        """Whether what a model gets reveals the case's change."""
        assert case.change is not None
        if case.change.evidence == "sight":
            return view.changed_pixels() >= SEEN_PIXELS
        if case.change.evidence == "action":
            return view.uses_actions and view.exact_actions
        raise unknown(f"evidence for a change in {self.label},", case.change.evidence, ["sight", "action"])

    def measure_space(
        self, branch: Branch, positions: Floats, orientations: Floats, counted: Bools
    ) -> dict[str, float]:
        """What only three dimensions can show of one predicted future [K, O, 3], by the names in `results/space.py`.

        It is NaN where a body is not found, or an orientation not given. `counted` [K, O] are the scored bodies.
        """
        return {}

    def begin_episode(self, case: Case) -> LiveEpisode:
        """An episode of rung 7, from the end of the case's context."""
        branch = case.first
        return LiveEpisode(branch.scene, branch.horizon, branch.past, branch.past_actions, branch.snapshot)

    def solves(self, case: Case, frame: Trajectory) -> bool:
        """Whether a frame passes the task's own test for the case's goal. Only GOAL_IMAGE asks."""
        raise NotImplementedError

    def in_image(self, scene: SceneT, clip: Trajectory, positions: Floats) -> Floats:
        """Where positions [..., O, 3] lie in a clip's frames, as shares of their sides [..., O, 2]."""
        return clip.project(positions)

    def scripted_policy(self, case: Case) -> Policy | None:
        """A hand-written player of rung 7, if there is one."""
        return None

    def trained_policy(self, case: Case) -> tuple[Policy, Floats] | None:
        """A model-free player of rung 7, if there is one, and its curve [points, (training steps, share solved)]."""
        return None

    def training_actions(self, scenario: str) -> Floats:
        """Actions [N, A] like those that training shows for a scenario of rung 7."""
        return np.concatenate([self.practice(index).future_actions for index in range(PRACTICE_EPISODES)])

    def scenery(self, scene: SceneT) -> tuple[Floats, Floats]:
        """Still points [N, 3] that a reward may depend on: in a frame that all scenes share, and as positions."""
        return np.zeros((0, 3)), np.zeros((0, 3))


_FAMILIES: dict[str, type[Family[Any]]] = {}
FamilyT = TypeVar("FamilyT", bound=type[Family[Any]])


def register_family(family: FamilyT) -> FamilyT:
    """Register a subclass for its kind of world. It can be used as a decorator."""
    _FAMILIES[family.kind] = family
    return family


@cache
def import_built_in_families() -> None:
    """Import `family.py` from each folder of `scenarios`, which registers the family and its scenarios."""
    import_from_each_folder(scenarios, "family")


def all_families() -> dict[str, type[Family[Any]]]:
    """The registered families, by the name of their kind."""
    import_built_in_families()
    return _FAMILIES


def family_of(scene: Scene) -> Family[Any]:
    families = all_families()
    if scene.kind not in families:
        raise InputError(f"No family is registered for {scene.kind} scenes. Import the module that registers it first.")
    return families[scene.kind].of(scene)
