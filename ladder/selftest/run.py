"""`wmladder selftest`: run the built-in models on shared scenes, and count what their results show."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.core.table import Row
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.results.records import RungResult
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.loop import score_reference
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.selftest.claims import EXPECTATIONS, ORACLE, Claim, Expectation
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.workers import Workers, open_workers, worker_count

SEEDS = (1, 1000)


@dataclass(frozen=True)
class Tally:
    """On which seeds each claim about a model held."""

    model: str
    seeds: int
    must: dict[Claim, set[int]]
    must_not: dict[Claim, set[int]]

    @property
    def right(self) -> int:
        """Seeds on which the model showed all that it must, and nothing that it must not."""
        return len(set(range(self.seeds)).intersection(*self.must.values()).difference(*self.must_not.values()))


def score_models(models: Sequence[BuiltinModel], plan: Plan, rung: int, workers: Workers) -> list[RungResult]:
    """Each model's entry for one rung. Scenes and baselines are made once for all of them."""
    rows = zip(*workers.map(partial(_score_case, models, plan), plan.case_ids(rung)), strict=True)
    return [summarise(plan.ladder[rung], own, plan.setting(BuiltinModel.spec), plan.scenes) for own in rows]


def _score_case(models: Sequence[BuiltinModel], plan: Plan, case_id: CaseId) -> list[Row]:
    reference = plan.reference(case_id, BuiltinModel.spec)
    return [score_reference(model, plan, reference).row for model in models]


def selftest(
    seeds: int, pixel_seeds: int, rungs: str | Iterable[int] | None, workers: int | None, progress: bool = True
) -> list[Tally]:
    """Run the quick suite on seeds from 0. After the first `pixel_seeds`, positions stand in for pixels."""
    limits.whole_number("seeds", seeds, SEEDS)
    limits.whole_number("pixel-seeds", pixel_seeds, (0, SEEDS[1]))
    chosen = Plan.make(rungs=rungs).rungs
    tallies = [_blank(name, expected, seeds, chosen) for name, expected in EXPECTATIONS.items()]
    with (
        open_workers(worker_count(workers, 64)) as pool,
        progress_bars({"Seeds and rungs": seeds * len(chosen)}, show=progress) as advance,
    ):
        for seed in range(seeds):
            for rung in chosen:
                names = [name for name, expected in EXPECTATIONS.items() if rung in expected.rungs]
                models = [BuiltinModel(name, track=PIXELS if seed < pixel_seeds else POSITIONS) for name in names]
                entries = dict(zip(names, score_models(models, Plan.make(seed=seed), rung, pool), strict=True))
                for tally in tallies:
                    for claim, held in (*tally.must.items(), *tally.must_not.items()):
                        if claim.rung == rung and claim.holds(entries[tally.model], entries[ORACLE]):
                            held.add(seed)
                advance("Seeds and rungs", 1)
    return [tally for tally in tallies if tally.must or tally.must_not]


def _blank(name: str, expected: Expectation, seeds: int, rungs: Sequence[int]) -> Tally:
    must, must_not = ([claim for claim in claims if claim.rung in rungs] for claims in vars(expected).values())
    return Tally(name, seeds, {claim: set() for claim in must}, {claim: set() for claim in must_not})
