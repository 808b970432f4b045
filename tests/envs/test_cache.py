"""A cache's folder follows the source that its work can run."""

import sys
from types import ModuleType

import pytest

from wmladder.envs.core import cache
from wmladder.envs.core.cache import cache_folder, source_files

FILES = {
    "__init__.py": "",
    "work.py": "import json\nfrom cached import data\nfrom cached.direct import step\n",
    "direct.py": "from .indirect import step\n\ndef later():\n    import cached.late\n",
    "indirect.py": "import cached.direct\n\nstep = 1\n",
    "late.py": "",
    "data/__init__.py": "",
    "data/weights.txt": "1",
    "unrelated.py": "import cached.work\n",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The folder of a package called `cached`, which counts as loaded. None of its code is run."""
    folder = tmp_path / "cached"
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    module = ModuleType("cached")
    module.__file__ = str(folder / "__init__.py")
    monkeypatch.setitem(sys.modules, "cached", module)
    return folder


def folder_in_a_new_run():
    """A process reads each source once, so make it forget them."""
    cache._digest.cache_clear()
    cache._imports.cache_clear()
    return cache_folder(["cached.work"])


def edit(path):
    path.write_text(path.read_text() + "# edited\n")


@pytest.mark.parametrize("name", ["work.py", "direct.py", "indirect.py", "late.py", "data/weights.txt"])
def test_the_folder_changes_with_any_file_that_the_work_reaches(package, name):
    before = folder_in_a_new_run()
    edit(package / name)
    assert folder_in_a_new_run() != before


def test_the_folder_stays_when_an_unrelated_module_changes(package):
    before = folder_in_a_new_run()
    edit(package / "unrelated.py")
    assert folder_in_a_new_run() == before


def test_the_folder_lies_in_the_users_cache(package, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    assert folder_in_a_new_run().parent == tmp_path / "home/wmladder"


def test_the_ray_caster_depends_on_its_shapes_and_on_no_kind_of_world():
    files = source_files(["wmladder.envs.render.raycast"])
    names = {f"{path.parent.name}/{path.name}" for path in files}
    assert {"render/raycast.py", "render/trace.py", "render/shapes.py", "core/camera.py"} <= names
    assert not {"tabletop", "tasks"} & {path.parent.name for path in files}
