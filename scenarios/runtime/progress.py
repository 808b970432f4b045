"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress_bars(totals: dict[str, int], *, show: bool) -> Iterator[Callable[[str, int], None]]:
    """Show a bar for each label, and yield a function that advances one."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    hidden = not (show and (console.is_terminal or console.is_jupyter))
    with Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False) as bars:
        tasks = {label: bars.add_task(label, total=total) for label, total in totals.items()}
        done = dict.fromkeys(totals, 0)

        def advance(label: str, steps: int) -> None:
            bars.advance(tasks[label], steps)
            done[label] += steps
            if show and hidden and done[label] == totals[label]:  # a log file gets a line a bar
                console.print(f"{label}: {done[label]} done", markup=False, highlight=False)

        yield advance
