"""Whatever a user gives as an option or in a suite file, its parser either succeeds or raises `InputError`."""

import json
import operator
from contextlib import suppress
from dataclasses import fields
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import wmladder
from wmladder import InputError, ModelSpec
from wmladder.ladder.run.parsing import parse_rungs, parse_scenarios
from wmladder.scenarios.core import limits, registry
from wmladder.scenarios.loading.suite_file import read_suite
from wmladder.scenarios.tasks.names import parse_task

QUICK = settings(derandomize=True, database=None, deadline=None, max_examples=150)

RUNG_NUMBERS = set(range(1, 8))
TASK_OPTIONS = ["action_repeat", "camera", "quality", "only"]
SUITE_NUMBERS = ["scenes", "horizon", "samples", "paired_samples"]
PLANNER_NUMBERS = ["candidates", "elites", "first_rounds", "blind_rounds", "rounds", "hold", "replan"]
BUILT_IN_SCENARIOS = [entry.name for entry in registry.all_scenarios() if entry.built_in]
TOO_MANY_DIGITS = "9" * 5000  # int() refuses more than 4,300

short_text = st.text(max_size=12)
small_integers = st.integers(-1, 40)
numpy_values = st.sampled_from(
    [
        np.int64(3),
        np.float32(3),
        np.True_,
        np.array(3),
        np.array(3.0),
        np.array([]),
        np.array([3]),
        np.array([1, 2]),
        np.zeros((2, 2)),
        np.array(["pushing", "goal"]),
    ]
)
hashable_values = st.none() | st.booleans() | small_integers | st.integers() | st.floats() | short_text | st.binary()
python_values = st.recursive(
    hashable_values | numpy_values,
    lambda values: st.one_of(
        st.lists(values, max_size=3),
        st.tuples(values, values),
        st.sets(hashable_values, max_size=3),
        st.dictionaries(hashable_values, values, max_size=3),
    ),
    max_leaves=4,
)
toml_values = st.recursive(
    st.booleans() | small_integers | st.integers() | st.floats() | short_text | st.dates() | st.times(),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(short_text, values, max_size=3),
    max_leaves=3,
)


def to_toml(value):
    """Write a value as TOML, with inline tables."""
    if isinstance(value, dict):
        return "{" + ", ".join(toml_pairs(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(to_toml(item) for item in value) + "]"
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    return str(value)


def toml_pairs(table):
    return [f"{to_toml(key)} = {to_toml(value)}" for key, value in table.items()]


def tables(values_by_key):
    """Tables with a few of the right keys, whose values are either plausible or of any type.

    A parser stops at its first complaint, so a table with many keys would rarely reach the later checks.
    """
    pairs = [st.tuples(st.just(key), plausible | toml_values) for key, plausible in values_by_key.items()]
    return st.lists(st.one_of(pairs), max_size=3).map(dict)


planner_tables = tables({"planner": st.just("cem"), **dict.fromkeys(PLANNER_NUMBERS, small_integers)})
scenario_targets = st.one_of(
    st.sampled_from(BUILT_IN_SCENARIOS),
    st.builds("{}{}{}".format, st.sampled_from(["", "~", "dmc:", "mjcf:"]), short_text, st.sampled_from(["", ".py:a"])),
)
scenario_tables = tables({"use": scenario_targets, "name": short_text, "parameters": st.just({})})
suite_tables = tables(
    {
        "base": st.sampled_from(["smoke", "quick"]),
        "planner": planner_tables,
        "scenarios": st.lists(scenario_targets | scenario_tables | toml_values, max_size=2),
        **dict.fromkeys(SUITE_NUMBERS, small_integers),
    }
)
variant_tables = st.fixed_dictionaries(
    {"use": st.sampled_from(BUILT_IN_SCENARIOS), "name": st.just("mine") | toml_values},
    optional={"parameters": st.dictionaries(st.sampled_from(["shape", "rng"]) | short_text, toml_values, max_size=2)},
)


@pytest.fixture(scope="module")
def suite_path(tmp_path_factory):
    return tmp_path_factory.mktemp("suites") / "suite.toml"


def read_and_load(path, table):
    """Write a suite file, read it, and load those of its scenarios that are built in."""
    path.write_text("\n".join(toml_pairs(table)), encoding="utf-8")
    # Loading registers variants, which the next example must not see.
    with patch.dict(registry._SCENARIOS):
        try:
            _, choices = read_suite(path)
            for choice in choices:
                if choice.target in BUILT_IN_SCENARIOS:
                    choice.load()
        except InputError as error:
            assert "not valid TOML" not in str(error)


@QUICK
@given(st.text("0123456789,- ", max_size=8) | python_values)
@example(np.array(3))
def test_rungs(rungs):
    with suppress(InputError):
        chosen = parse_rungs(rungs)
        assert chosen and set(chosen) <= RUNG_NUMBERS
        assert list(chosen) == sorted(set(chosen))


@QUICK
@given(st.text("ab/019", max_size=12) | st.lists(st.text("a/1", max_size=4), max_size=3) | python_values)
@example(3)
@example([None])
@example(np.array(["pushing", "goal"]))
def test_scenarios(scenarios):
    with suppress(InputError):
        targets, index = parse_scenarios(scenarios)
        assert all(isinstance(target, str) for target in targets)
        assert index is None or len(targets) == 1


@QUICK
@given(
    task=st.sampled_from(["dmc:cheetah-run", "gym:Hopper-v5", "dmc:", "gym:"]),
    options=st.lists(st.tuples(st.sampled_from(TASK_OPTIONS), short_text | small_integers), max_size=3),
    rest=st.just("") | st.text(",= ab1", max_size=8) | short_text,
)
@example(task="dmc:cheetah-run", options=[("action_repeat", TOO_MANY_DIGITS)], rest="")
def test_task_options(task, options, rest):
    pairs = [f"{key}={value}" for key, value in options]
    with suppress(InputError):
        parse_task(",".join([task, *pairs]) + rest)


@QUICK
@given(st.binary() | st.builds(str.encode, st.text(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
@example(f"scenes = {TOO_MANY_DIGITS}".encode())
@example(b"scenes = " + b"[" * 5000)
@example(f"scenes = 0x{TOO_MANY_DIGITS}".encode())
@example(b"scenes" + b".a" * 2000 + b" = 1")
def test_suite_files_of_any_bytes(suite_path, content):
    suite_path.write_bytes(content)
    with suppress(InputError):
        read_suite(suite_path)


@QUICK
@given(suite_tables)
@example({"scenarios": ["~.py:a"]})
def test_suite_files_with_values_of_any_type(suite_path, table):
    read_and_load(suite_path, table)


@QUICK
@given(scenario_targets)
@example("~no-such-user/mine.py:a")
@example("mjcf:~no-such-user/mine.xml")
@example("mine\0.py:a")
def test_suite_files_that_name_any_scenario(suite_path, target):
    read_and_load(suite_path, {"scenarios": [target]})


@QUICK
@given(variant_tables)
def test_suite_files_with_variants_of_built_in_scenarios(suite_path, variant):
    read_and_load(suite_path, {"scenarios": [variant]})


@pytest.mark.parametrize("key", [field.name for field in fields(ModelSpec)])
@settings(QUICK, max_examples=40)
@given(value=python_values)
@example(value=np.array(3))
@example(value=[np.array([1, 2])])
@example(value=[[0, 0], [10**400, 0]])
def test_values_in_a_model_spec(key, value):
    with suppress(InputError):
        ModelSpec.of_dict({key: value})


@QUICK
@given(python_values)
def test_anything_as_a_model_spec(spec):
    with suppress(InputError):
        ModelSpec.of_dict(spec)


@QUICK
@given(python_values)
@example(np.array(3.0))
@example(np.array([1, 2]))
def test_whole_numbers(value):
    with suppress(InputError):
        number = limits.whole_number("count", value, (1, 10))
        assert type(number) is int and 1 <= number <= 10
        assert number == operator.index(value)


@pytest.mark.parametrize(
    "call",
    [
        lambda path: wmladder.load(path),
        lambda path: wmladder.mjcf(path),
        lambda path: wmladder.compare([path, path]),
        lambda path: wmladder.generate("train", path, episodes=1),
        lambda path: wmladder.evaluate("oracle", path, suite="smoke"),
        lambda path: wmladder.evaluate("oracle", suite=path),
        lambda path: wmladder.evaluate("oracle", suite="smoke", train_data=path),
        lambda path: wmladder.evaluate("oracle", suite="smoke", save_predictions=path),
        lambda path: wmladder.evaluate(f"{path}.py:Model", suite="smoke", workers=1),
        lambda path: wmladder.evaluate("model.py:Model", suite="smoke", python=path, workers=1),
    ],
)
def test_a_home_folder_that_does_not_exist_is_named(call):
    with pytest.raises(InputError, match="home folder that does not exist"):
        call("~no-such-user/runs")
