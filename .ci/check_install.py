"""Install wmladder as a user would, and run it from a project that has its own envs/ and scenarios/.

With no argument this installs a wheel built from the sdist; otherwise the given requirement, such as a git URL.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(*command, cwd):
    subprocess.run([str(word) for word in command], cwd=cwd, check=True)


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if len(sys.argv) > 1:
            requirement = sys.argv[1]
        else:
            run(sys.executable, "-m", "build", "--quiet", "--outdir", scratch / "dist", cwd=ROOT)
            (requirement,) = (scratch / "dist").glob("*.whl")
        run(sys.executable, "-m", "venv", "venv", cwd=scratch)
        run("venv/bin/pip", "install", "-q", "--no-compile", "-c", ROOT / "constraints.txt", requirement, cwd=scratch)

        project = scratch / "project"
        for package in ("envs", "scenarios"):
            (project / package).mkdir(parents=True)
            (project / package / "__init__.py").write_text("MINE = True\n")
        shutil.copy(ROOT / "examples/repeat.py", project / "my_model.py")
        with (project / "my_model.py").open("a") as file:
            file.write("import envs, scenarios\nassert envs.MINE and scenarios.MINE\n")
        scenes = ("--scenario", "one-step-v2", "--scenario", "passive-v2")
        run(scratch / "venv/bin/wmladder", "eval", "my_model.py:Repeat", *scenes, "--out", "run", cwd=project)

        rungs = json.loads((project / "run/results.json").read_text())["rungs"]
        assert [rung["verdict"] for rung in rungs.values()] == ["fail", "fail"]
        assert {flag["name"] for flag in rungs["2"]["flags"]} == {"frozen_object"}
        assert (project / "run/report.html").stat().st_size > 0
    print("The installed package works.")


if __name__ == "__main__":
    main()
