"""The choices in showing a run that depend on its kind of world."""

from wmladder.ladder.results.records import TABLETOP, TASK, SharedConditions
from wmladder.ladder.rungs.catalog import rungs_for
from wmladder.ladder.rungs.rung import Rung


def rungs_of(shared: SharedConditions) -> dict[int, Rung]:
    """All seven rungs by number, with the texts and the rung 7 of the run's world."""
    return rungs_for(shared.world == TASK)


def floor_is_headline(shared: SharedConditions) -> bool:
    """Whether the terminal shows the readout's own error beside each rung's headline figures."""
    return shared.world == TASK


def rung_texts_describe_full_suite(shared: SharedConditions) -> bool:
    """Whether the rungs' texts describe scenarios that a user may have replaced, which a report must then say."""
    return shared.world == TABLETOP
