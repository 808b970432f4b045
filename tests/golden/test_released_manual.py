"""What the manual of release 0.1.0 showed still works. manual/ holds its code blocks and examples; never edit them.

The examples are run by the golden tests.
"""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from wmladder.ladder.cli.commands import app

ROOT = Path(__file__).parents[2]
MANUAL = Path(__file__).parent / "manual"
PAGES = sorted(MANUAL.glob("pages/*.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def command_lines():
    texts = [block for page in PAGES for block in blocks(page, "sh")]
    texts += [path.read_text(encoding="utf-8") for path in sorted(MANUAL.rglob("*.py.txt"))]
    return [line for text in texts for line in re.findall(r"^ *(wmladder .*)", text, re.M)]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_samples_run(page, tmp_path):
    samples = blocks(page, "python")
    current = [blocks(path, "python") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))]
    if samples in current:
        return  # tests/test_docs.py runs this very text
    (tmp_path / "samples.py").write_text("\n".join(samples), encoding="utf-8")
    subprocess.run([sys.executable, "samples.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("line", command_lines())
def test_command_parses(line):
    program, *words = shlex.split(line, comments=True)
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    assert command.make_context(program, words).params


def test_the_suite_file_is_the_example_that_the_golden_tests_run():
    assert (MANUAL / "examples/suite.toml").read_text() in blocks(MANUAL / "pages/scenarios.md", "toml")


def test_the_entry_point_ships_a_scenario(tmp_path):
    project = tomllib.loads(blocks(MANUAL / "pages/scenarios.md", "toml")[0])["project"]
    [(group, entries)] = project["entry-points"].items()
    files = {
        "my_package/__init__.py": "",
        "my_package/billiards.py": (MANUAL / "examples/billiards.py.txt").read_text(),
        "my_package-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: my-package\nVersion: 1\n",
        "my_package-1.dist-info/entry_points.txt": f"[{group}]\nbilliards = {entries['billiards']}\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    paths = filter(None, (str(tmp_path), os.environ.get("PYTHONPATH")))
    command = [sys.executable, "-m", "wmladder", "preview", "carom", "--scenes", "1", "--out", "carom.png"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)}, check=True)
    assert (tmp_path / "carom.png").exists()
