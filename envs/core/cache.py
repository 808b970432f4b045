"""Where work that can be done again is kept between runs.

A cache's folder is named after the source that its work can run. That source is found by following imports, so an
upgrade or an edit never leaves a stale result in use.
"""

import ast
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = "wmladder"


def cache_folder(modules: Iterable[str], home: str | None = None) -> Path:
    """The folder for work that is done by these modules, which are loaded, and by all that they import."""
    home = home or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    expanded = os.path.expanduser(home)  # noqa: PTH111 (pathlib raises if there is no home)
    return Path(expanded, PACKAGE, _digest(frozenset(modules)))


@cache
def _digest(modules: frozenset[str]) -> str:
    digest = hashlib.sha256()
    for path in source_files(modules):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def source_files(modules: Iterable[str]) -> list[Path]:
    """The files of some modules, and of all that those import from wmladder or from their own packages.

    A package that is imported as a name, as in `from wmladder import assets`, stands for every file in it.
    """
    waiting = list(modules)
    followed = {PACKAGE, *(name.partition(".")[0] for name in waiting)}
    found: dict[str, Path] = {}
    while waiting:
        name = waiting.pop()
        # wmladder's own __init__ names the whole public surface, and does no work.
        if name in found or name == PACKAGE or name.partition(".")[0] not in followed:
            continue
        path = _file_of(name)
        if path is None:
            continue
        found[name] = path
        sources, imported = _imports(name, path)
        waiting += sources + imported
        for package in imported:
            waiting += _add_contents(package, found, followed)
    return [found[name] for name in sorted(found)]


def _add_contents(package: str, found: dict[str, Path], followed: set[str]) -> list[str]:
    """Add a package's data files to `found`, and return its modules."""
    init = _file_of(package) if package.partition(".")[0] in followed else None
    if init is None or init.stem != "__init__" or package == PACKAGE:
        return []
    modules = []
    for path in init.parent.rglob("*.*"):
        inside = path.relative_to(init.parent)
        if path.suffix == ".py":
            modules.append(".".join([package, *inside.with_suffix("").parts]).removesuffix(".__init__"))
        elif path.is_file() and "__pycache__" not in inside.parts:
            found[f"{package}/{inside.as_posix()}"] = path
    return modules


def _file_of(name: str) -> Path | None:
    """A module's source file, found without importing it. None if the name is no module."""
    top, *parts = name.split(".")
    top_file = Path(getattr(sys.modules.get(top), "__file__", None) or "")
    if not top_file.is_file():
        return None
    if not parts:
        return top_file
    stem = top_file.parent.joinpath(*parts)
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        if path.is_file():
            return path
    return None


@cache
def _imports(name: str, path: Path) -> tuple[list[str], list[str]]:
    """What a module imports from, and the dotted names that it imports, also inside its functions."""
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    sources = []
    imported = []
    for node in _statements(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            sources.append(source)
            imported += [f"{source}.{alias.name}" for alias in node.names]
    return sources, imported


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walk a tree without entering expressions, which are most of it and hold no import."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)
