"""Files that ship with the package: the base MJCF, palettes, templates and baseline weights."""

from importlib.resources import files
from importlib.resources.abc import Traversable


def find(name: str) -> Traversable:
    return files(__name__).joinpath(name)


def read_text(name: str) -> str:
    return find(name).read_text(encoding="utf-8")
