"""A run's cut or edited file is noticed, and one that was only saved again gives the same result."""

import csv
import importlib
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import wmladder
from wmladder import InputError
from wmladder.ladder.compare.gates import shortfalls
from wmladder.ladder.report import page as report_page
from wmladder.ladder.report import sections
from wmladder.ladder.report.page import write_report
from wmladder.ladder.report.plots.plot import Plot
from wmladder.ladder.results.public import read_results

pytestmark = pytest.mark.xdist_group("damaged runs")
ROOT = Path(__file__).parents[2]
RUN = {"suite": "smoke-v1", "scenarios": "one-step", "scenes": 3, "size": 32}
RUN |= {"observer": False, "workers": 1, "progress": False}
BOM = b"\xef\xbb\xbf"
MUTANTS = 3  # of each of the mutation study's targets


class Still:
    spec = {"inputs": ["positions"], "stochastic": False, "max_batch": 1}
    calls_left = float("inf")

    def predict(self, query):
        Still.calls_left -= 1
        if Still.calls_left < 0:
            raise RuntimeError("out of memory")
        return {"positions": query.positions[:, -1:]}


@pytest.fixture(scope="module", autouse=True)
def plots_are_not_drawn():
    """Drawing would take most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Plot, "files", lambda *_: {"svg": b"<svg/>"})
        patch.setattr(report_page, "overview_files", lambda _: {"svg": b"<svg/>"})
        patch.setattr(sections, "animation", lambda clip: clip["true_tracks"].tobytes())
        yield


@pytest.fixture(scope="module")
def intact(tmp_path_factory, plots_are_not_drawn):
    folder = tmp_path_factory.mktemp("intact")
    results = wmladder.evaluate(Still(), folder / "run", **RUN)
    assert results.to_dict() == json.loads((folder / "run/results.json").read_text())
    wmladder.evaluate(Still(), folder / "other seed", seed=1, **RUN)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(wmladder.ModelError):
        patch.setattr(Still, "calls_left", 2)
        wmladder.evaluate(Still(), folder / "unfinished", **RUN)
    return folder


@pytest.fixture
def run(intact, tmp_path):
    return shutil.copytree(intact / "run", tmp_path / "run")


@pytest.fixture
def unchecked(run):
    """The same run as release 0.1.0 stored it, without checksums."""
    data = json.loads((run / "results.json").read_text())
    del data["files"], data["checksum"], data["rungs"]["1"]["fingerprint"], data["rungs"]["1"]["compared_scenes"]
    (run / "results.json").write_text(json.dumps(data, indent=1))
    return run


@pytest.fixture
def unfinished(intact, tmp_path):
    return shutil.copytree(intact / "unfinished", tmp_path / "run")


def replace_once(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.DOTALL)
    assert count == 1
    path.write_text(text)


def edit_arrays(path, **changes):
    """Save an npz file again, so that its CRCs are right."""
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {name: change(arrays[name]) for name, change in changes.items()})


def assert_refused(damaged, other, cause):
    for use in (
        lambda: write_report(damaged),
        lambda: wmladder.compare([other, damaged]),
        lambda: shortfalls(other, require_pass=False, earlier=damaged),
    ):
        with pytest.raises(InputError, match=cause):
            use()


NOTICED_IN_ANY_RUN = [
    ("scenes.csv", r"1,held-out,one-step/1,.*", "", "1 of rung 1's 3 held-out scenes"),
    ("scenes.csv", r"1,held-out,one-step/2,positions,repeat.*", "", "2 values of the repeat's error"),
    ("scenes.csv", r"(1,held-out,one-step/2,positions,mod).*", r"\1", r"line \d+ has 5 of 9 cells"),
    ("scenes.csv", r"(model,error,,,)0\.0", r"\g<1>0.1", "values of the model's error have a mean"),
    ("scenes.csv", r"(\n1,[^\n]*)", r"\1\1", "in line 3, a value is given twice"),
    ("scenes.csv", r".+", "", "its first line"),
    ("results.json", r'"rungs": \{.*', "", "not valid JSON"),
    ("results.json", r'"track"', '"tracj"', "checksum|lacks 'track'"),
    ("results.json", r'("error": \{\s+"value": )0\.0', r"\g<1>0.1", "checksum|where the results have 0.1"),
    ("results.json", r'"n": 3', '"n": "3"', "checksum|its n is '3'"),
    ("results.json", r'"inconclusive"', '"passed"', "checksum|no verdict"),
]


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "cause"),
    [
        *NOTICED_IN_ANY_RUN,
        ("scenes.csv", r",[^,]*\n$", ",0.5", "checksum"),
        ("scenes.csv", r"[^\n]+\n$", "", "checksum"),
        ("results.json", r'"inconclusive"', '"pass"', "checksum"),
        ("results.json", r'"checksum"', '"checksun"', "lacks 'checksum'"),
    ],
)
def test_damage_is_refused_with_its_cause(name, pattern, replacement, cause, run, intact):
    replace_once(run / name, pattern, replacement)
    assert_refused(run, intact / "run", cause)


@pytest.mark.parametrize(("name", "pattern", "replacement", "cause"), NOTICED_IN_ANY_RUN)
def test_much_is_noticed_without_checksums(name, pattern, replacement, cause, unchecked, intact):
    replace_once(unchecked / name, pattern, replacement)
    assert_refused(unchecked, intact / "run", cause)


@pytest.mark.parametrize("name", ["scenes.csv", "clips/rung1-worst.npz"])
def test_another_runs_file_is_refused(name, run, intact):
    shutil.copy(intact / "other seed" / name, run / name)
    assert_refused(run, intact / "run", "does not match")


def test_an_edited_or_cut_clip_is_refused_and_only_the_report_needs_one(run, intact):
    clip = run / "clips/rung1-worst.npz"
    edit_arrays(clip, predicted_tracks=lambda tracks: tracks + np.float32(0.1))
    assert_refused(run, intact / "run", "checksum")
    clip.write_bytes(clip.read_bytes()[:500])
    assert_refused(run, intact / "run", "is damaged")
    clip.unlink()
    assert shortfalls(intact / "run", require_pass=False, earlier=run) == []
    with pytest.raises(InputError, match="is missing"):
        write_report(run)


@pytest.mark.parametrize("fixture", ["run", "unchecked"])
def test_files_that_were_only_saved_again_give_the_same_result(fixture, request):
    run = request.getfixturevalue(fixture)
    before = (write_report(run).read_text(), wmladder.compare({"a": run, "b": run}))

    text = json.dumps(json.loads((run / "results.json").read_text()), indent="\t")
    (run / "results.json").write_bytes(BOM + text.replace("\n", "\r\n").encode())
    lines = list(csv.reader((run / "scenes.csv").read_text().splitlines()))
    with (run / "scenes.csv").open("w", encoding="utf-8-sig", newline="") as file:
        respelled = [[*line[:-1], line[-1].removesuffix(".0")] for line in lines]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([*respelled, [""] * 9, []])
    edit_arrays(run / "clips/rung1-worst.npz")
    assert (write_report(run).read_text(), wmladder.compare({"a": run, "b": run})) == before


def test_overwriting_mends_a_damaged_run(run, intact):
    replace_once(run / "results.json", '"track"', '"tracj"')
    (run / "scenes.csv").write_text("")
    assert wmladder.evaluate(Still(), run, overwrite=True, **RUN) == read_results(intact / "run")
    assert shortfalls(run, require_pass=False, earlier=intact / "run") == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry.write_bytes(entry.read_bytes()[:700]),
        lambda entry: entry.write_bytes(b"no zip file"),
        lambda entry: edit_arrays(entry, values=lambda values: values / 2),
        lambda entry: shutil.copy(entry.with_name("one-step-0.npz"), entry),
    ],
    ids=["cut", "replaced", "edited", "another scene's"],
)
def test_a_damaged_journal_entry_is_made_again(damage, unfinished, intact):
    damage(unfinished / "unfinished/one-step-1.npz")
    assert wmladder.evaluate(Still(), unfinished, **RUN) == read_results(intact / "run")
    assert not (unfinished / "unfinished").exists()


@pytest.mark.parametrize(
    ("pattern", "replacement", "entries", "cause"),
    [
        (r".*", '{"form', False, "not valid JSON"),
        (r".*", "[]", True, "no format"),
        ('"seed"', '"sed"', True, "checksum"),
    ],
)
def test_a_damaged_journal_is_refused_until_it_is_overwritten(pattern, replacement, entries, cause, unfinished, intact):
    replace_once(unfinished / "unfinished/run.json", pattern, replacement)
    if not entries:
        for entry in unfinished.glob("unfinished/*.npz"):
            entry.unlink()
    with pytest.raises(InputError, match=f"--overwrite.*{cause}"):
        wmladder.evaluate(Still(), unfinished, **RUN)
    assert wmladder.evaluate(Still(), unfinished, overwrite=True, **RUN) == read_results(intact / "run")
    assert not (unfinished / "unfinished").exists()


def test_seeded_mutants_are_refused_or_harmless(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    engine = importlib.import_module("mutation_engine")
    outcomes = set()
    for target in importlib.import_module("mutation_runs").targets(tmp_path):
        intact = engine.intact_digests(target)
        for number in range(MUTANTS):
            mutant = engine.make_mutant(target, 0, number)
            trial = engine.try_mutant(target, mutant, intact)
            assert not target.is_fault(trial.outcome), (target.name, mutant.description, trial)
            outcomes.add(trial.outcome)
    assert {engine.REFUSED, engine.UNCHANGED} <= outcomes
