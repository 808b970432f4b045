"""`wmladder selftest`: run the built-in models on shared scenes, and count what their results show."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from wmladder.envs.core.errors import require_known
from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.core.table import OBSERVER, Row
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws.registry import all_flaws, all_spoilings
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.models.spoiled import SpoiledModel
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.results.records import RungResult
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.further_scenes import further_cases
from wmladder.ladder.run.loop import ask_and_score
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.selftest.claims import EXPECTATIONS, ORACLE, Claim, Expectation, spoiled_expectations
from wmladder.ladder.selftest.shortcut_claims import SHORTCUTS, Entry
from wmladder.ladder.selftest.workbench_claims import WORKBENCH_EXPECTATIONS, WORKBENCH_SHORTCUTS
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.suites import TABLETOP, WORKBENCH
from wmladder.scenarios.core.tags import BEYOND, SHIFTED
from wmladder.scenarios.runtime.memo import remembered
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.workers import Workers, open_workers, worker_count

SEEDS = (1, 1000)
FEWER_SEEDS = 10  # at most, for the observer and the shortcuts, which cost more than the planted flaws
ESTIMATED_SECONDS = 64  # at the least
LABEL = "Seeds and rungs"
ALL, NONE = "all", "none"


class WorldClaims(NamedTuple):
    """What the self-test expects in one world, by model."""

    models: Mapping[str, Expectation]
    shortcuts: Mapping[str, Entry]


CLAIMS = {
    TABLETOP: WorldClaims(EXPECTATIONS, SHORTCUTS),
    WORKBENCH: WorldClaims(WORKBENCH_EXPECTATIONS, WORKBENCH_SHORTCUTS),
}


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

    def count(self, seed: int, rung: int, held: Collection[str]) -> None:
        """Note the texts of the claims about one rung that hold on one seed."""
        for claim, seeds in (*self.must.items(), *self.must_not.items()):
            if claim.rung == rung and claim.text in held:
                seeds.add(seed)

    def held(self, rung: int, results: Mapping[str, RungResult]) -> list[str]:
        """The texts of the claims about one rung that hold, given each model's result."""
        claims = [claim for claim in (*self.must, *self.must_not) if claim.rung == rung]
        return [claim.text for claim in claims if claim.holds(results[self.model], results[ORACLE])]


def score_models(models: Sequence[Predictor], plan: Plan, rung: int, workers: Workers) -> list[RungResult]:
    """Each model's result on one rung."""
    setting = plan.setting(plan.default_spec)
    by_model = rows_of_models(models, plan, rung, workers)
    return [summarise(plan.ladder[rung], rows, setting, plan.scenes) for rows in by_model]


def rows_of_models(models: Sequence[Predictor], plan: Plan, rung: int, workers: Workers) -> list[Sequence[Row]]:
    """Each model's rows on one rung. Scenes and baselines are prepared once for all of them."""
    setting = plan.setting(plan.default_spec)
    by_case: list[list[Row]] = []
    ids = plan.case_ids(rung)
    while ids:
        by_case += workers.map(partial(_score_case, models, plan), ids)
        ids = further_cases(plan, rung, [rows[0] for rows in by_case], setting)
    return list(zip(*by_case, strict=True))


def _score_case(models: Sequence[Predictor], plan: Plan, case_id: CaseId) -> list[Row]:
    prepared = prepare(plan, plan.default_spec, case_id)
    return [ask_and_score(model, plan, prepared).row for model in models]


def judged_plan(seed: int, world: str = TABLETOP) -> Plan:
    """The quick suite without what no verdict rests on: shifted scenes, changes beyond training, and the ceiling."""
    plan = make_plan(seed=seed, world=world)
    judged = [own for own in plan.strata if get_scenario(own.scenario).tags.role not in (SHIFTED, BEYOND)]
    return replace(plan, strata=tuple(judged), observer=False)


def open_model(name: str, track: str) -> Predictor:
    """A model that the self-test has claims about. Those that can choose their output give it on `track`."""
    for claims in CLAIMS.values():
        if name in claims.shortcuts:
            return UserModel(claims.shortcuts[name].model(), name, identity=name)
    if name == OBSERVER:
        return Observer(track=track)
    if name in all_flaws():
        return BuiltinModel(name, track=track)
    return SpoiledModel(name)


def selftest(
    seeds: int,
    pixel_seeds: int,
    rungs: str | Iterable[int] | None,
    workers: int | None,
    progress: bool = True,
    spoilings: str = ALL,
    first_seed: int = 0,
    resume: bool = False,
    world: str = TABLETOP,
) -> list[Tally]:
    """Run the quick suite on seeds from `first_seed`. After the first `pixel_seeds`, positions stand in for pixels.

    If the first seed goes through pixels, it is also run under `spoilings`: all, none, or names joined by commas.
    With `resume`, each seed's outcome on each rung is kept in the cache, and not worked out again by the same code.
    """
    limits.whole_number("seeds", seeds, SEEDS)
    limits.whole_number("pixel-seeds", pixel_seeds, (0, SEEDS[1]))
    limits.whole_number("first-seed", first_seed, limits.SEED)
    chosen = make_plan(rungs=rungs, world=world).rungs
    claims = CLAIMS[world]
    spoiled: dict[str, Expectation] = {}
    for spoiling in _parse_spoilings(spoilings, world):
        spoiled |= spoiled_expectations(spoiling, claims.models)
    fewer = min(seeds, FEWER_SEEDS)
    tallies = [
        _blank_tally(name, expected, fewer if name == OBSERVER else seeds, chosen)
        for name, expected in claims.models.items()
    ]
    tallies += [_blank_tally(name, shortcut.expected, fewer, chosen) for name, shortcut in claims.shortcuts.items()]
    if pixel_seeds:
        tallies += [_blank_tally(name, expected, 1, chosen) for name, expected in spoiled.items()]
    with (
        open_workers(worker_count(workers, ESTIMATED_SECONDS)) as pool,
        progress_bars({LABEL: seeds * len(chosen)}, show=progress) as advance,
    ):
        for seed in range(seeds):
            plan = judged_plan(first_seed + seed, world)
            track = PIXELS if seed < pixel_seeds else POSITIONS
            for rung in chosen:
                running = [tally for tally in tallies if seed < tally.seeds and rung in tally.rungs]
                work = partial(_held_claims, running, plan, rung, track, pool)
                key = (world, plan.seed, rung, track, [tally.model for tally in running])
                modules = [__name__, type(plan.readout).__module__, *plan.family.modules]
                held = remembered("selftest", key, modules, work) if resume else work()
                for tally in running:
                    tally.count(seed, rung, held[tally.model])
                advance(LABEL, 1)
    return [tally for tally in tallies if tally.rungs]


def _held_claims(tallies: Sequence[Tally], plan: Plan, rung: int, track: str, pool: Workers) -> dict[str, list[str]]:
    """For each tally's model, the claims that hold on one rung of a plan."""
    names = [tally.model for tally in tallies]
    models = [open_model(name, track) for name in names]
    results = dict(zip(names, score_models(models, plan, rung, pool), strict=True))
    return {tally.model: tally.held(rung, results) for tally in tallies}


def _parse_spoilings(text: str, world: str) -> list[str]:
    known = [name for name, spoiling in all_spoilings().items() if world in (spoiling.made_for or [world])]
    if text == NONE:
        return []
    if text == ALL:
        return known
    names = [name.strip() for name in text.split(",")]
    require_known("way to spoil frames,", names, known)
    return names


def _blank_tally(name: str, expected: Expectation, seeds: int, rungs: Sequence[int]) -> Tally:
    def blank(claims: Sequence[Claim]) -> dict[Claim, set[int]]:
        return {claim: set() for claim in claims if claim.rung in rungs}

    return Tally(name, seeds, blank(expected.must), blank(expected.must_not))
