"""Find a working OpenGL back end for MuJoCo."""

import importlib
import os
import sys
from typing import Any

import mujoco

from wmladder.envs.core.errors import InputError


def open_context(width: int, height: int) -> Any:
    """Open a context on the back end in MUJOCO_GL, or on the first of the platform's that works."""
    # MuJoCo reads MUJOCO_GL once, at import. Loading back ends directly works whenever that was.
    chosen = os.environ.get("MUJOCO_GL", "").strip()
    failures = []
    for name in [chosen] if chosen else _candidates():
        try:
            module = mujoco if chosen else importlib.import_module(f"mujoco.{name}")
            context = module.GLContext(width, height)
            context.make_current()
        except Exception as error:  # each driver fails in a way of its own
            failures.append(f"{name}: {error}")
        else:
            return context
    raise InputError(
        f"No OpenGL back end works here ({'; '.join(failures)}). Use the default renderer, which needs none, "
        "or install a driver (on Debian: apt install libegl1 libgl1-mesa-dri) and check MUJOCO_GL."
    )


def _candidates() -> list[str]:
    platform: str = sys.platform
    if platform == "linux":
        display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        return ["egl", "glfw"] if display else ["egl"]
    return ["cgl"] if platform == "darwin" else ["glfw"]
