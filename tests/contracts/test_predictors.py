"""What every kind of predictor must do. A new kind is tested by its built-in names, or by a line in `example_of`."""

import ast
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import wmladder
from wmladder.ladder.models.predictions.folder import PredictionFolder
from wmladder.ladder.models.queries import make_probe_clips
from wmladder.ladder.models.registry import all_predictors, open_predictor
from wmladder.ladder.models.user_model import RemoteUserModel, UserModel
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.loop import ask_and_score
from wmladder.ladder.run.preparing import prepare, target_for

SCENES = {"suite": "smoke", "rungs": 2, "scenes": 1, "size": 64}
REPEATING = """
import numpy as np

class Repeating:
    def predict(self, query):
        return {"frames": np.repeat(query.frames[:, -1:], query.horizon, axis=1)}
"""


def example_of(kind, folder):
    """What a user would give to open a predictor of this class."""
    source = folder / "repeating.py"
    source.write_text(REPEATING)
    if kind is PredictionFolder:
        wmladder.evaluate("drift", save_predictions=folder / "saved", workers=1, progress=False, **SCENES)
        return folder / "saved", {}
    if kind is RemoteUserModel:
        return f"{source}:Repeating", {"python": sys.executable}
    if kind is UserModel:
        return f"{source}:Repeating", {}
    assert kind.built_in_names(), f"{kind.__name__} has no built-in name. Add an example of it here."
    return next(iter(kind.built_in_names())), {}


def assert_same(first, second):
    assert first.outputs.keys() == second.outputs.keys()
    for name, array in first.outputs.items():
        np.testing.assert_allclose(array, second.outputs[name], atol=1 if name == "frames" else 1e-5)


@pytest.mark.parametrize("kind", all_predictors(), ids=lambda kind: kind.__name__)
def test_a_predictor_keeps_the_contract(kind, tmp_path):
    model, options = example_of(kind, tmp_path)
    plan = make_plan(**SCENES)
    with open_predictor(target_for(model, plan, **options)) as predictor:
        assert type(predictor) is kind
        assert predictor.name
        identity = predictor.identity
        if predictor.wants_probe:
            clips = [make_probe_clips(plan.family, plan.size, plan.seed, predictor.spec, index) for index in range(4)]
            predictor.fit_probe(lambda: clips, len(clips))
        prepared = prepare(plan, predictor.spec, plan.case_ids(2)[0])
        question = prepared.questions[0]
        branch = question.branch
        truth = branch.clip.map(np.copy)

        [answer] = predictor.answer([question])
        assert answer.tracks and not answer.problems
        for track in answer.tracks:
            assert answer.on(track).shape[:2] == (question.request.samples, branch.horizon)

        # An answer depends neither on earlier questions, nor on its batch, nor on its process.
        for again in predictor.answer([question, question]):
            assert_same(again, answer)
        if predictor.runs_in_workers:
            assert_same(pickle.loads(pickle.dumps(predictor)).answer([question])[0], answer)

        assert branch.clip.same_as(truth)
        assert ask_and_score(predictor, plan, prepared).row.values
    with open_predictor(target_for(model, plan, **options)) as reopened:
        assert reopened.identity == identity


def test_one_module_alone_makes_what_a_users_model_is_given():
    ladder = Path(wmladder.__file__).parent / "ladder"
    makers = set()
    for path in ladder.resolve().rglob("*.py"):
        calls = [node.func for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call)]
        if any(isinstance(called, ast.Name) and called.id in ("Query", "Prompt") for called in calls):
            makers.add(path.name)
    assert makers == {"queries.py"}
