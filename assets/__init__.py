"""Files that ship with the package: the base MJCF, palettes and report templates."""

from importlib.resources import files


def read_text(name: str) -> str:
    """Return the content of the asset called `name`."""
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
