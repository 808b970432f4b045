"""`wmladder check predictions`."""

from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.models.predictions.folder import PredictionFolder
from wmladder.ladder.models.predictor import FolderOptions
from wmladder.ladder.run.plan import SECONDS_A_SCENE, Plan
from wmladder.ladder.run.preparing import target_for
from wmladder.ladder.run.stored_answers import check_answers
from wmladder.scenarios.loading.plugins import workers_for
from wmladder.scenarios.runtime.workers import worker_count


def check_folder(folder: Path, plan: Plan, options: FolderOptions, workers: int | None) -> list[str]:
    """Say what would be adapted in a folder of predictions, or raise `InputError` with every problem."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Check the path.")
    seconds = int(len(plan.all_case_ids()) * SECONDS_A_SCENE)
    with workers_for(plan.choices, worker_count(workers, seconds)) as pool:
        lines = check_answers(PredictionFolder(target_for(folder, plan, options=options)), plan, pool)
    return [*plan.notes, *lines]
