"""Per-scene measurements, and picking columns out of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.tags import Tags

MODEL, FLOOR = "model", "floor"  # sources, beside each baseline's name
OBSERVER = "observer"  # the source that is the fair ceiling
SCENE = "scene"  # the source of facts about the case itself

Value = float | Floats  # a number, or a curve
Measures = dict[str | tuple[str, str], Value]  # by metric, or by metric and subject


class Column(NamedTuple):
    track: str
    source: str
    metric: str
    subject: str = ""  # a body, or a group of bodies


def as_columns(track: str, source: str, measures: Measures) -> dict[Column, Value]:
    """One source's measures, under their full names."""
    columns = {}
    for key, value in measures.items():
        metric, subject = (key, "") if isinstance(key, str) else key
        columns[Column(track, source, metric, subject)] = value
    return columns


@dataclass(frozen=True)
class Row:
    """All that was measured on one scene."""

    id: CaseId
    stratum: str
    values: Mapping[Column, Value]
    rejected: tuple[str, ...]  # why earlier draws were invalid
    digest: str  # of the truth
    tags: Tags = Tags()  # of the stratum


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
        """The strata's names, in order."""
        return list(dict.fromkeys(row.stratum for row in self.rows))

    def by_stratum(self) -> dict[str, Self]:
        return {name: self.where(name) for name in self.strata}

    def group_of(self, stratum: str) -> str:
        """What a stratum is a form of, or else its own name."""
        return self.where(stratum).rows[0].tags.group or stratum

    def of(self, source: str) -> Self:
        """The same scenes, seen from another source."""
        return replace(self, source=source)

    def where(self, *strata: str) -> Self:
        """The scenes of some strata."""
        return self._keep(lambda row: row.stratum in strata)

    def with_role(self, role: str) -> Self:
        return self._keep(lambda row: row.tags.role == role)

    def without_role(self, role: str) -> Self:
        return self._keep(lambda row: row.tags.role != role)

    def given(self, fact: str) -> Self:
        """The scenes of which a fact is true."""
        column = Column(self.track, SCENE, fact)
        return self._keep(lambda row: bool(row.values.get(column)))

    def shared_with(self, baseline: str, metric: str) -> Self:
        """The scenes in which both this source and a baseline have a metric."""
        own = Column(self.track, self.source, metric)
        theirs = Column(self.track, baseline, metric)
        return self._keep(lambda row: own in row.values and theirs in row.values)

    def values(self, metric: str, subject: str = "") -> Floats:
        """One value or curve for each scene that has the metric."""
        column = Column(self.track, self.source, metric, subject)
        return np.array([row.values[column] for row in self.rows if column in row.values], dtype=float)

    def table(self, metric: str, subjects: Sequence[str]) -> Floats:
        """A metric for several subjects, [scenes, subjects], with NaN where a scene lacks one."""
        columns = [Column(self.track, self.source, metric, subject) for subject in subjects]
        cells = [[row.values.get(column, np.nan) for column in columns] for row in self.rows]
        return np.array(cells, dtype=float).reshape(len(self.rows), len(subjects))

    def by_scene(self, metric: str, subject: str = "") -> Floats:
        """A metric in every scene, [scenes], with NaN where a scene lacks it."""
        return self.table(metric, [subject])[:, 0]

    def against(self, baseline: str, metric: str) -> tuple[Floats, Floats]:
        """This source's values and a baseline's, on the scenes that both have."""
        both = self.shared_with(baseline, metric)
        return both.values(metric), both.of(baseline).values(metric)

    def subjects(self, metric: str) -> list[str]:
        """The subjects that have a metric, sorted."""
        return sorted(self.subjects_as_measured(metric))

    def subjects_as_measured(self, metric: str) -> list[str]:
        """The subjects that have a metric, in the order of the rows."""
        wanted = (self.track, self.source, metric)
        columns = (column for row in self.rows for column in row.values)
        return list(dict.fromkeys(column.subject for column in columns if column.subject and column[:3] == wanted))

    def _keep(self, wanted: Callable[[Row], bool]) -> Self:
        return replace(self, rows=[row for row in self.rows if wanted(row)])
