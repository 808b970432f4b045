"""What software made a result. Simulation repeats bit for bit only where all of it is the same."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("wmladder", "mujoco", "numpy", "numba", "scipy", "pillow")}
    return {
        **libraries,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
