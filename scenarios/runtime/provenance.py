"""The versions of the software that made a result. Simulation repeats bit for bit only where all are the same."""

import platform
from functools import cache
from importlib.metadata import version

PACKAGES = ("wmladder", "mujoco", "numpy", "numba", "scipy", "pillow")


@cache
def versions() -> dict[str, str]:
    """Return the versions of Python and of the packages that affect results, and the platform."""
    packages = {name: version(name) for name in PACKAGES}
    return {
        **packages,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
