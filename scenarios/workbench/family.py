"""The workbench's family. Importing it registers the workbench's scenarios."""

from collections.abc import Sequence
from typing import Self, cast

from wmladder.envs.core.discovery import import_all
from wmladder.envs.workbench.scene import EMPTY_BENCH, WorkbenchScene
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.family import Family, register_family
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.workbench import generators


@register_family
class WorkbenchFamily(Family[WorkbenchScene]):
    kind = WorkbenchScene.kind
    readout = "solids"

    @classmethod
    def of(cls, scene: WorkbenchScene) -> Self:
        return cls(EMPTY_BENCH)

    def practice(self, index: int) -> Branch:
        return make_case(CaseId("bench-mixed", index, split="train")).first


import_all(generators)
