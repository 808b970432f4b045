from dataclasses import replace

import pytest

from wmladder.ladder.rungs import catalog


@pytest.fixture
def change_rung_1(monkeypatch):
    """Replace some of rung 1's fields, for runs in this process."""

    def change(**fields):
        first, *others = catalog.OPEN_LOOP
        monkeypatch.setattr(catalog, "OPEN_LOOP", (replace(first, **fields), *others))

    return change
