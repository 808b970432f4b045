"""What a planted flaw is, and their registry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from wmladder.envs.core.discovery import import_all
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.models import flaws
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.flaws.drawing import SPOILINGS, Spoiling

# From access to the simulator, and the flaw's strength, to paths [S, K]. A position of NaN leaves a body out, and
# bodies past the scene's own are copies of the subject.
Paths = Callable[[SimulatorAccess, float], Trajectory]


@dataclass(frozen=True)
class Flaw:
    paths: Paths
    strength: float
    made_for: tuple[str, ...]  # the only kinds of world in which it has a meaning, unless it has in all

    @property
    def summary(self) -> str:
        return (self.paths.__doc__ or "").format(self.strength)


_FLAWS: dict[str, Flaw] = {}
_OWN_FORMS: dict[tuple[str, str], Paths] = {}  # by a flaw's name and a kind of world


def flaw(strength: float = 1.0, *, made_for: tuple[str, ...] = ()) -> Callable[[Paths], Paths]:
    """Register a function as the built-in model of its name. Its docstring is formatted with the strength."""

    def register(paths: Paths) -> Paths:
        _FLAWS[paths.__name__.replace("_", "-")] = Flaw(paths, strength, made_for)
        return paths

    return register


def own_form(kind: str) -> Callable[[Paths], Paths]:
    """Register a function as the way in which the flaw of its name is planted in one kind of world."""

    def register(paths: Paths) -> Paths:
        _OWN_FORMS[paths.__name__.replace("_", "-"), kind] = paths
        return paths

    return register


def flawed_paths(name: str, access: SimulatorAccess, strength: float | None = None) -> Trajectory:
    """What a built-in model imagines, by default at its own strength."""
    found = all_flaws()[name]
    paths = _OWN_FORMS.get((name, access.scene.kind), found.paths)
    return paths(access, found.strength if strength is None else strength)


@cache
def all_flaws() -> dict[str, Flaw]:
    import_all(flaws)
    return _FLAWS


@cache
def all_spoilings() -> dict[str, Spoiling]:
    import_all(flaws)
    return SPOILINGS
