"""Every public argument is described in a docstring, and the manual's reference shows every public name."""

import inspect
import re
from pathlib import Path

import pytest

import wmladder
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.store.dataset import Dataset
from wmladder.scenarios.workbench.expert import Script

REFERENCE = Path(__file__).parent.parent / "docs/api.md"
EXPORTED = [getattr(wmladder, name) for name in wmladder.__all__]
RETURNED = [Dataset, Lane, Script]  # users get these from public functions, and call only their methods


def public_callables():
    """Each exported function and class, and the public methods of the classes that users get."""
    found = [each for each in EXPORTED if not (inspect.isclass(each) and issubclass(each, Exception))]
    for cls in filter(inspect.isclass, EXPORTED + RETURNED):
        members = [getattr(cls, name) for name in vars(cls) if not name.startswith("_")]
        found += filter(inspect.isroutine, members)
    return found


def described_names(docstring):
    """The names that have a description under `Args:` or `Attributes:`."""
    sections = re.findall(r"^(?:Args|Attributes):\n((?: {4}.*\n?)+)", docstring, re.M)
    return set(re.findall(r"^ {4}\*{0,2}(\w+): \S", "".join(sections), re.M))


@pytest.mark.parametrize("function", public_callables(), ids=lambda function: function.__qualname__)
def test_every_argument_is_described(function):
    docstring = inspect.getdoc(function)
    assert docstring
    arguments = set(inspect.signature(function).parameters) - {"self"}
    assert arguments - described_names(docstring) == set()


def test_the_reference_shows_every_public_name():
    shown = set(re.findall(r"^::: (\S+)", REFERENCE.read_text(encoding="utf-8"), re.M))
    exported = {f"wmladder.{name}" for name in wmladder.__all__}
    returned = {f"{cls.__module__}.{cls.__name__}" for cls in RETURNED}
    assert (exported | returned) - shown == set()
