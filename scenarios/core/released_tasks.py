"""Rung 7's tasks in the v2 suites and training mix. Like the lists in `released.py`, these never change."""

from typing import Any

QUICK_TASKS_V2 = ("bank-v2", "carom-v2", "reach-v2")
TASKS_V2 = QUICK_TASKS_V2

# Each task's episodes in one round of the default training set.
TRAIN_TASKS_V2 = {"bank-v2": 3, "carom-v2": 3, "reach-v2": 2}

# The fields of the planner's `Budget` that differ from those of the v1 suite of the same name.
# With actions held for 2 frames, it finds plans that a small error in the model spoils less often.
QUICK_BUDGET_V2: dict[str, Any] = {"hold": 2}
STANDARD_BUDGET_V2: dict[str, Any] = {"hold": 2}
