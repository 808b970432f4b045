"""`wmladder selftest`: run the built-in models on shared scenes, and count what their results show."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from wmladder.envs.core.errors import require_known
from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.core.table import Row
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws.registry import all_spoilings
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.models.spoiled import SpoiledModel
from wmladder.ladder.results.records import RungResult
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.loop import ask_and_score
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.selftest.claims import EXPECTATIONS, ORACLE, Claim, Expectation, spoiled_expectations
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.workers import Workers, open_workers, worker_count

SEEDS = (1, 1000)
ESTIMATED_SECONDS = 64  # at the least
LABEL = "Seeds and rungs"
ALL, NONE = "all", "none"


@dataclass(frozen=True)
class Tally:
    """On which seeds each claim about a model held."""

    model: str
    seeds: int
    must: dict[Claim, set[int]]
    must_not: dict[Claim, set[int]]

    @property
    def rungs(self) -> set[int]:
        """The rungs that the model must be run on."""
        return {claim.rung for claim in (*self.must, *self.must_not)}

    @property
    def right(self) -> int:
        """Seeds on which the model showed all that it must, and nothing that it must not."""
        showed_all = set(range(self.seeds)).intersection(*self.must.values())
        return len(showed_all.difference(*self.must_not.values()))

    def count(self, seed: int, rung: int, results: Mapping[str, RungResult]) -> None:
        """Note which claims about one rung hold on one seed, given each model's result."""
        for claim, held in (*self.must.items(), *self.must_not.items()):
            if claim.rung == rung and claim.holds(results[self.model], results[ORACLE]):
                held.add(seed)


def score_models(models: Sequence[Predictor], plan: Plan, rung: int, workers: Workers) -> list[RungResult]:
    """Each model's result on one rung. Scenes and baselines are prepared once for all of them."""
    by_case = workers.map(partial(_score_case, models, plan), plan.case_ids(rung))
    setting = plan.setting(plan.default_spec)
    return [summarise(plan.ladder[rung], rows, setting, plan.scenes) for rows in zip(*by_case, strict=True)]


def _score_case(models: Sequence[Predictor], plan: Plan, case_id: CaseId) -> list[Row]:
    prepared = prepare(plan, plan.default_spec, case_id)
    return [ask_and_score(model, plan, prepared).row for model in models]


def selftest(
    seeds: int,
    pixel_seeds: int,
    rungs: str | Iterable[int] | None,
    workers: int | None,
    progress: bool = True,
    spoilings: str = ALL,
) -> list[Tally]:
    """Run the quick suite on seeds from 0. After the first `pixel_seeds`, positions stand in for pixels.

    If the first seed goes through pixels, it is also run under `spoilings`: all, none, or names joined by commas.
    """
    limits.whole_number("seeds", seeds, SEEDS)
    limits.whole_number("pixel-seeds", pixel_seeds, (0, SEEDS[1]))
    chosen = make_plan(rungs=rungs).rungs
    spoiled: dict[str, Expectation] = {}
    for spoiling in _parse_spoilings(spoilings):
        spoiled |= spoiled_expectations(spoiling)
    tallies = [_blank_tally(name, expected, seeds, chosen) for name, expected in EXPECTATIONS.items()]
    if pixel_seeds:
        tallies += [_blank_tally(name, expected, 1, chosen) for name, expected in spoiled.items()]
    with (
        open_workers(worker_count(workers, ESTIMATED_SECONDS)) as pool,
        progress_bars({LABEL: seeds * len(chosen)}, show=progress) as advance,
    ):
        for seed in range(seeds):
            plan = make_plan(seed=seed)
            track = PIXELS if seed < pixel_seeds else POSITIONS
            for rung in chosen:
                running = [tally for tally in tallies if seed < tally.seeds and rung in tally.rungs]
                names = [tally.model for tally in running]
                models = [SpoiledModel(name) if name in spoiled else BuiltinModel(name, track=track) for name in names]
                results = dict(zip(names, score_models(models, plan, rung, pool), strict=True))
                for tally in running:
                    tally.count(seed, rung, results)
                advance(LABEL, 1)
    return [tally for tally in tallies if tally.rungs]


def _parse_spoilings(text: str) -> list[str]:
    if text == NONE:
        return []
    if text == ALL:
        return list(all_spoilings())
    names = [name.strip() for name in text.split(",")]
    require_known("way to spoil frames,", names, all_spoilings())
    return names


def _blank_tally(name: str, expected: Expectation, seeds: int, rungs: Sequence[int]) -> Tally:
    def blank(claims: Sequence[Claim]) -> dict[Claim, set[int]]:
        return {claim: set() for claim in claims if claim.rung in rungs}

    return Tally(name, seeds, blank(expected.must), blank(expected.must_not))
