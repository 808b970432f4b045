"""What showing a run needs of its family and its readout. A run still shows where neither is registered."""

from wmladder.ladder.readout.base import all_readouts
from wmladder.ladder.results.records import SharedConditions
from wmladder.ladder.rungs.catalog import rungs_for
from wmladder.ladder.rungs.rung import Rung
from wmladder.scenarios.core.family import all_families


def rungs_of(shared: SharedConditions) -> dict[int, Rung]:
    """All seven rungs by number, with the run's objective and its family's words."""
    family = all_families().get(shared.world)
    return rungs_for(shared.objective, family.about if family else {})


def floor_is_headline(shared: SharedConditions) -> bool:
    """Whether the terminal shows the readout's own error beside each rung's headline figures."""
    readout = all_readouts().get(shared.readout)
    return readout is not None and readout.learned


def rung_texts_describe_full_suite(shared: SharedConditions) -> bool:
    """Whether the rungs' texts describe scenarios that a user may have replaced, which a report must then say."""
    family = all_families().get(shared.world)
    return family is not None and family.about_one_suite
