"""Per-scene measurements, and picking columns out of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.scenarios.core.case import CaseId

MODEL, FLOOR = "model", "floor"  # sources, beside each baseline's name
SCENE = "scene"  # the source of facts about the case itself

Value = float | Floats  # a number, or a curve
Measures = dict[str | tuple[str, str], Value]  # by metric, or by metric and subject


class Column(NamedTuple):
    track: str
    source: str
    metric: str
    subject: str = ""  # a body, or a group of bodies


@dataclass(frozen=True)
class Row:
    """All that was measured on one scene."""

    id: CaseId
    stratum: str
    values: Mapping[Column, Value]
    rejected: tuple[str, ...]
    digest: str  # of the truth


@dataclass(frozen=True)
class ScoreTable:
    """Some of a rung's scenes, seen from one source on one track."""

    rows: Sequence[Row]
    track: str
    source: str = MODEL

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def strata(self) -> list[str]:
        return list(dict.fromkeys(row.stratum for row in self.rows))

    def of(self, source: str) -> Self:
        return replace(self, source=source)

    def where(self, *strata: str) -> Self:
        return self._keep(lambda row: row.stratum in strata)

    def given(self, fact: str) -> Self:
        """The scenes of which a fact is true."""
        return self._keep(lambda row: bool(row.values.get(Column(self.track, SCENE, fact))))

    def values(self, metric: str, subject: str = "") -> Floats:
        """One value or curve for each scene that has the metric."""
        column = Column(self.track, self.source, metric, subject)
        return np.array([row.values[column] for row in self.rows if column in row.values], dtype=float)

    def table(self, metric: str, subjects: Sequence[str]) -> Floats:
        """[scenes, subjects], with NaN where a scene lacks one."""
        columns = [Column(self.track, self.source, metric, subject) for subject in subjects]
        cells = [[row.values.get(column, np.nan) for column in columns] for row in self.rows]
        return np.array(cells, dtype=float).reshape(len(self.rows), len(subjects))

    def against(self, baseline: str, metric: str) -> tuple[Floats, Floats]:
        """This source's values and a baseline's, on the scenes that both have."""
        columns = [Column(self.track, source, metric) for source in (self.source, baseline)]
        both = self._keep(lambda row: all(column in row.values for column in columns))
        return both.values(metric), both.of(baseline).values(metric)

    def subjects(self, metric: str) -> list[str]:
        wanted = (self.track, self.source, metric)
        return sorted({c.subject for row in self.rows for c in row.values if c.subject and c[:3] == wanted})

    def _keep(self, wanted: Callable[[Row], bool]) -> Self:
        return replace(self, rows=[row for row in self.rows if wanted(row)])
