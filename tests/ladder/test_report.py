"""The report, the comparison, and what training loops and pipelines use."""

import csv
import html
import io
import json
import re
import shlex
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import wmladder
from wmladder import InputError
from wmladder.ladder.core.wording import with_interval
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.report import tables
from wmladder.ladder.report.glossary.metrics import UNKNOWN
from wmladder.ladder.results.public import read_results
from wmladder.ladder.stats.intervals import crossed_difference

pytestmark = pytest.mark.xdist_group("report")
NAMES = ("<script>alert(1)</script>", "=1+1", "_a & $b$")
SMALL = {"suite": "smoke", "size": 64, "workers": 1, "progress": False}
RUNG_1 = SMALL | {"suite": "smoke-v1", "rungs": 1, "scenes": 8, "observer": False}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    wmladder.evaluate("hot", folder, scenes=1, name=NAMES[0], **SMALL)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for index, (name, length) in enumerate(zip(NAMES, (0.0, 0.02, 0.03), strict=True)):
        wmladder.evaluate(BuiltinModel("offset", length), folder / str(index), name=name, **RUNG_1)
    return [folder / str(index) for index in range(3)]


def test_the_page_works_offline_in_a_browser_and_its_clips_play(whole):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser:
        pytest.skip("Chromium is not installed, so the report was not opened in a browser.")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(viewport={"width": 390, "height": 800})
        trouble, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda message: trouble.append(message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((whole / "report.html").as_uri())
        assert page.inner_text("h1") == NAMES[0] and page.locator(".ladder .verdict").count() == 7
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        for number in range(1, 8):
            assert page.locator(f"#clip-rung{number}-worst").is_visible()
        assert page.locator("details[open]").count() == 0
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert UNKNOWN.text not in page.content()
        clip, seen = page.locator("#clip-rung2-worst img"), set()
        for _ in range(40):
            seen.add(clip.screenshot())
            if len(seen) > 2:
                break
            page.wait_for_timeout(150)
        assert len(seen) > 2 and not trouble
        assert [url for url in requests if not url.startswith("data:")] == [(whole / "report.html").as_uri()]


def test_report_rebuilds_every_file(whole, cli, tmp_path):
    made = {path.relative_to(whole): path.read_bytes() for path in whole.rglob("*.*")}
    plotted = {path.stem.partition("-")[0] for path in made if path.suffix == ".pdf"}
    assert plotted == {"overview", *(f"rung{n}" for n in range(1, 8))}
    shutil.copytree(whole, tmp_path / "run", ignore=shutil.ignore_patterns("figures", "report.html", "summary.*"))
    assert cli("report", "run").returncode == 0
    assert {name: (tmp_path / "run" / name).read_bytes() for name in made} == made


@pytest.mark.long
def test_a_clips_command_scores_that_scene_again(whole, cli, tmp_path):
    command = html.unescape(
        re.findall(r"<code>(wmladder eval [^<]*pushing-v2/0[^<]*)</code>", (whole / "report.html").read_text())[0]
    )
    assert cli(*shlex.split(command)[1:]).returncode == 0
    ours, again = (
        [line for line in (run / "scenes.csv").open() if ",pushing-v2/0," in line]
        for run in (whole, tmp_path / "pushing-v2-0")
    )
    assert ours == again != []


def test_differences_are_paired_and_names_stay_text(runs, cli, tmp_path):
    assert cli("compare", *runs, "--out", "out").returncode == 0
    files = {path.suffix: path.read_bytes() for path in (tmp_path / "out").glob("[!.]*")}
    models = json.loads(files[".json"])["rungs"]["1"]["models"]
    errors = [read_results(run).rungs["1"]["metrics"]["error"]["value"] for run in runs]
    assert models["=1+1"]["differences"]["error"]["value"] == pytest.approx(errors[1] - errors[0])
    assert b"<script>" not in files[".html"] + files[".md"] + files[".tex"] + files[".svg"]
    assert {row["model"] for row in csv.DictReader(io.StringIO(files[".csv"].decode()))} == {
        NAMES[0],
        "'=1+1",
        NAMES[2],
    }
    assert rb"\_a \& \$b\$" in files[".tex"] and rb"\_a \& \$b\$" in files[".md"]
    assert {"=1+1", "_a & $b$"} <= set(ElementTree.fromstring(files[".svg"]).itertext())
    assert "--overwrite" in cli("compare", *runs, "--out", "out").stderr


def test_training_seeds_are_grouped_and_widen_the_interval(runs):
    model = wmladder.compare({"exact": runs[0], "mine": runs[1:]})["rungs"]["1"]["models"]["mine"]
    difference = model["differences"]["error"]
    assert len(model["runs"]) == 2 and difference["value"] == pytest.approx(0.024, abs=0.002) and difference["low"] < 0


def test_intervals_over_seeds_and_scenes_cover():
    rng = np.random.default_rng(0)
    groups = rng.normal(size=(600, 2, 3, 1)) * 0.3 + rng.normal(size=(600, 2, 1, 32)) + rng.normal(size=(600, 2, 3, 32))
    assert np.mean([(found := crossed_difference(a, b)).low < 0 < found.high for a, b in groups]) >= 0.94


def test_other_conditions_are_refused_by_name_and_other_tracks_are_not_ranked(runs, tmp_path):
    wmladder.evaluate("oracle", tmp_path / "seed", seed=1, **RUNG_1)
    with pytest.raises(InputError, match="seed 0 and 1"):
        wmladder.compare([runs[0], tmp_path / "seed"])
    wmladder.evaluate(BuiltinModel("oracle", track="positions"), tmp_path / "state", **RUNG_1)
    model = wmladder.compare([runs[0], tmp_path / "state"])["rungs"]["1"]["models"]["oracle"]
    assert not model["differences"] and "different tracks" in model["note"]


@pytest.mark.long
def test_gates_are_opt_in(runs, cli):
    same = ("--suite", "smoke-v1", "--no-observer", "--rungs", 1, "--size", 64, "--overwrite", "--out", "run")
    worse = cli("eval", "offset", *same, "--scenes", 8, "--no-worse-than", runs[0])
    assert worse.returncode == 3 and "error is higher" in worse.stderr
    assert cli("eval", "offset", *same, "--scenes", 8, "--no-worse-than", runs[2], "--require-pass").returncode == 0
    assert cli("eval", "persistence", *same, "--scenes", 32, "--require-pass").returncode == 3


def test_results_suit_a_logger_and_a_notebook(runs):
    results = read_results(runs[0])
    assert results.flat()["rung1/error"] == results.rungs["1"]["metrics"]["error"]["value"]
    assert results.flat()["rung1/passed"] == 0 and all(type(value) is float for value in results.flat().values())
    assert NAMES[0] in ElementTree.fromstring(results._repr_html_()).itertext()


def test_negative_numbers_stay_numbers_in_csv():
    assert tables.spreadsheet([["-1.5e-03", "-1+1", " @x"]]) == "-1.5e-03,'-1+1,' @x\n"


def test_an_unfinished_run_is_called_so(tmp_path):
    (tmp_path / "unfinished").mkdir()
    with pytest.raises(InputError, match="is unfinished"):
        wmladder.compare([tmp_path, tmp_path])


@pytest.mark.parametrize(
    ("numbers", "shown"),
    [
        ((0.01234, 0.0101, 0.0156), ("0.0123", "0.0101 to 0.0156")),
        ((1e-16, -2e-17, 3e-16), ("0", "0 to 0")),
        ((1.0, None, 1.0), ("1.00", "at most 1.00")),
        ((1.0, 0.5, None), ("1.00", "at least 0.50")),
    ],
)
def test_figures_read_plainly(numbers, shown):
    assert with_interval(*numbers) == shown
