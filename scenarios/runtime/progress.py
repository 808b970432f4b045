"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress_bars(totals: dict[str, int], *, show: bool) -> Iterator[Callable[[str, int], None]]:
    """Show a bar for each label in `totals`, and yield a function `advance(label, steps)`.

    Where standard error is a log file, a line is printed as each bar completes.
    """
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    is_interactive = console.is_terminal or console.is_jupyter
    draw_bars = show and is_interactive
    print_lines = show and not is_interactive
    with Progress(*columns, console=console, transient=True, disable=not draw_bars, redirect_stdout=False) as bars:
        tasks = {label: bars.add_task(label, total=total) for label, total in totals.items()}
        done = dict.fromkeys(totals, 0)

        def advance(label: str, steps: int) -> None:
            bars.advance(tasks[label], steps)
            done[label] += steps
            if print_lines and done[label] == totals[label]:
                console.print(f"{label}: {done[label]} done", markup=False, highlight=False)

        yield advance
