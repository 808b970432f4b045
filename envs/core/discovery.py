"""Import the modules that register things, so that no list of them is kept by hand."""

import importlib
import pkgutil
from pathlib import Path
from types import ModuleType


def import_all(package: ModuleType) -> None:
    """Import every module of a package."""
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")


def import_from_each_folder(package: ModuleType, name: str) -> None:
    """Import the module of this name from each subpackage that has one."""
    for folder in package.__path__:
        for path in sorted(Path(folder).glob(f"*/{name}.py")):
            importlib.import_module(f"{package.__name__}.{path.parent.name}.{name}")
