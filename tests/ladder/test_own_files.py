"""`--overwrite` and `report` remove or replace only what a run wrote. Whatever else is in the way is kept."""

import json
import os
import shutil
from pathlib import Path

import pytest

import wmladder
from wmladder import InputError
from wmladder.ladder.compare import page as comparison_page
from wmladder.ladder.report import page as report_page
from wmladder.ladder.report import sections
from wmladder.ladder.report.page import write_report
from wmladder.ladder.report.plots.plot import Plot
from wmladder.ladder.results.public import read_results
from wmladder.ladder.results.written import OutputFolder

pytestmark = pytest.mark.xdist_group("own files")
RELEASED = Path(__file__).parents[1] / "formats/results-1"
RUN = {"suite": "smoke-v1", "scenes": 1, "size": 32, "observer": False, "workers": 1, "progress": False}
PLOT = {"svg": b"<svg>Matplotlib</svg>", "pdf": b"%PDF Matplotlib"}
OVERVIEW_FILES = {"figures/overview.svg", "figures/overview.pdf"}
REPORT_FILES = {"results.json", "scenes.csv", "report.html", "summary.md", "summary.tex"} | OVERVIEW_FILES
RUNG_1_FILES = REPORT_FILES | {"clips/rung1-worst.npz", "figures/rung1-scenes.svg", "figures/rung1-scenes.pdf"}


class Still:
    spec = {"inputs": ["positions"], "stochastic": False, "max_batch": 1}
    calls_left = float("inf")

    def predict(self, query):
        Still.calls_left -= 1
        if Still.calls_left < 0:
            raise RuntimeError("out of memory")
        return {"positions": query.positions[:, -1:].repeat(query.horizon, axis=1)}


@pytest.fixture(autouse=True)
def plots_are_not_drawn(monkeypatch):
    """Drawing would take most of the time, and only the files' names matter here."""
    monkeypatch.setattr(Plot, "files", lambda *_: PLOT)
    monkeypatch.setattr(report_page, "overview_files", lambda _: PLOT)
    monkeypatch.setattr(sections, "animation", lambda _: b"")
    monkeypatch.setattr(comparison_page, "plot_differences", lambda _: PLOT)


def evaluate(folder, **options):
    return wmladder.evaluate(Still(), folder, **{"scenarios": "one-step", **RUN, **options})


def interrupt(folder, monkeypatch, **options):
    with monkeypatch.context() as patch, pytest.raises(wmladder.ModelError):
        patch.setattr(Still, "calls_left", 1)
        evaluate(folder, scenes=2, **options)


def visible_files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if not path.is_dir()}


def put(folder, *names):
    """Make files of the user's, each of which holds its own name."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_overwriting_removes_the_earlier_runs_files_and_no_others(tmp_path, capsys):
    evaluate(tmp_path, scenarios=["one-step", "passive"])
    own = ["figures/rung1-mine.png", "figures/rung2-horizon.png", "clips/rung1-mine.npz", "clips/rung3-best.npz"]
    own += ["figures/rung3-scenes.svg", "unfinished/draft-1.npz", ".partial-draft", "other/.partial-0123abcd-a.csv"]
    put(tmp_path, *own)
    evaluate(tmp_path, overwrite=True)
    assert [(tmp_path / name).read_text() for name in own] == own
    assert visible_files(tmp_path) - set(own) == RUNG_1_FILES
    assert capsys.readouterr().err == ""


def test_files_that_have_a_runs_names_are_kept_with_a_warning(tmp_path, capsys):
    own = [*RUNG_1_FILES, "unfinished/run.json", "unfinished/one-step-0.npz"]
    put(tmp_path, *own)
    with pytest.raises(InputError, match="--overwrite"):
        evaluate(tmp_path)
    results = evaluate(tmp_path, overwrite=True)
    warnings = capsys.readouterr().err
    for name in own:
        kept = tmp_path / name.replace(".", ".kept-1.")
        assert kept.read_text() == name
        assert kept.name in warnings
    assert read_results(tmp_path) == results


def test_links_and_folders_in_the_way_are_kept_and_nothing_is_written_through_a_link(tmp_path):
    run = tmp_path / "run"
    put(tmp_path, "paper/table.tex", "run/report.html/index.html", "run/clips", "run/unfinished")
    (run / "summary.tex").symlink_to("../paper/table.tex")
    (run / "summary.md").symlink_to("nowhere")
    (run / "figures").symlink_to("../paper")
    evaluate(run, overwrite=True)
    evaluate(run, overwrite=True)
    assert (run / "summary.kept-1.tex").read_text() == "paper/table.tex"
    assert os.fspath((run / "summary.kept-1.md").readlink()) == "nowhere"
    assert (run / "report.kept-1.html/index.html").exists()
    assert [(run / f"{name}.kept-1").read_text() for name in ("clips", "unfinished")] == ["run/clips", "run/unfinished"]
    figures = {"overview.svg", "overview.pdf", "rung1-scenes.svg", "rung1-scenes.pdf"}
    assert visible_files(tmp_path / "paper") == {"table.tex", *figures}


def test_a_link_to_nothing_counts_as_a_file(tmp_path):
    (tmp_path / "results.json").symlink_to("nowhere")
    with pytest.raises(InputError, match="already holds results"):
        evaluate(tmp_path)


def test_report_keeps_an_edited_table_and_replaces_one_that_was_only_saved_again(tmp_path):
    evaluate(tmp_path)
    table = (tmp_path / "summary.md").read_bytes()
    (tmp_path / "summary.md").write_bytes(b"\xef\xbb\xbf" + table.replace(b"\n", b"\r\n"))
    for edit in ("first edit", "second edit"):
        (tmp_path / "summary.tex").write_text(edit)
        write_report(tmp_path)
    assert visible_files(tmp_path) - RUNG_1_FILES == {"summary.kept-1.tex", "summary.kept-2.tex"}
    assert (tmp_path / "summary.kept-1.tex").read_text() == "first edit"
    assert (tmp_path / "summary.md").read_bytes() == table


def test_a_run_without_a_list_is_overwritten_but_for_what_wmladder_cannot_have_written(tmp_path):
    run = shutil.copytree(RELEASED, tmp_path / "run")
    write_report(run)
    (run / ".wmladder-run.json").unlink()
    put(
        run,
        "summary.tex",
        "report.html",
        "figures/rung1-scenes.pdf",
        "figures/rung1-mine.svg",
        "figures/rung2-scenes.pdf",
    )
    evaluate(run, scenarios="passive", overwrite=True)
    rung_2 = {f"figures/rung2-{plot}.{ending}" for plot in ("scenes", "horizon") for ending in PLOT}
    own = {"summary.kept-1.tex", "figures/rung1-mine.svg", "figures/rung2-scenes.kept-1.pdf"}
    own |= {"report.kept-1.html", "figures/rung1-scenes.pdf"}
    assert visible_files(run) == REPORT_FILES | rung_2 | own | {"clips/rung2-worst.npz"}


def test_a_list_cannot_reach_outside_its_folder(tmp_path):
    put(tmp_path, "precious", "run/notes")
    OutputFolder(tmp_path / "run", ".list", lambda _: ["../precious"]).write_text("table.md", "text")
    assert "../precious" in json.loads((tmp_path / "run/.list").read_text())["files"]
    OutputFolder(tmp_path / "run", ".list", lambda _: []).clear()
    assert visible_files(tmp_path) == {"precious", "run/notes"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_own_files_among_a_journals_stay(overwrite, tmp_path, monkeypatch):
    interrupt(tmp_path, monkeypatch)
    own = {"unfinished/notes.txt", "unfinished/one-step-7.npz", "unfinished/more/one-step-0.npz"}
    put(tmp_path, *own)
    evaluate(tmp_path, scenes=2, overwrite=overwrite)
    assert {name for name in visible_files(tmp_path) if name.startswith("unfinished")} == own


def test_another_models_unfinished_run_is_no_leave_to_overwrite(tmp_path, monkeypatch):
    run = tmp_path / "run"
    finished = evaluate(run, name="precious", save_predictions=tmp_path / "predictions")
    interrupt(run, monkeypatch, overwrite=True)
    with pytest.raises(InputError, match="--overwrite"):
        wmladder.evaluate(tmp_path / "predictions", run, name="other", scenarios="one-step", **RUN)
    assert read_results(run) == finished


@pytest.mark.parametrize("listed", [True, False])
def test_a_comparison_replaces_only_its_own_files(listed, tmp_path):
    runs = {"a": RELEASED, "b": RELEASED}
    put(tmp_path, "comparison-notes.txt")
    wmladder.compare(runs, tmp_path)
    written = visible_files(tmp_path)
    if not listed:
        (tmp_path / ".wmladder-comparison.json").unlink()
    put(tmp_path, "comparison-rung2.svg", "comparison.tex")
    wmladder.compare(runs, tmp_path, overwrite=True)
    assert visible_files(tmp_path) == written | {"comparison-rung2.svg", "comparison.kept-1.tex"}
    assert (tmp_path / "comparison.kept-1.tex").read_text() == "comparison.tex"
