"""The manual's samples run, its commands parse, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from wmladder.ladder.cli.commands import app

ROOT = Path(__file__).parent.parent
every_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in every_page.args[1] if blocks(page, "python")], ids=lambda p: p.name)
def test_python_samples_run(page, tmp_path):
    (tmp_path / "samples.py").write_text("\n".join(blocks(page, "python")))
    subprocess.run([sys.executable, "samples.py"], cwd=tmp_path, check=True)


@every_page
def test_commands_parse_and_links_resolve(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "wmladder":
            command = typer.main.get_command(app)
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            assert command.make_context(program, words).params
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize(
    ("page", "example"),
    [
        ("own-task.md", "pusht/pusht.py"),
        ("scenarios.md", "billiards.py"),
        ("scenarios.md", "crane/crane.py"),
        ("scenarios.md", "ledge.py"),
        ("scenarios.md", "suite.toml"),
        ("torch.md", "torch_one_step.py"),
    ],
)
def test_the_manual_shows_the_examples_as_they_are(page, example):
    source = (ROOT / "examples" / example).read_text()
    shown = blocks(ROOT / "docs" / page, "python" if example.endswith(".py") else "toml")
    assert any(block in source for block in shown)
