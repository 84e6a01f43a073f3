"""Output shared by the commands. File names are printed as they are, never read as markup."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from secco.progress import Watch

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: object) -> None:
    typer.echo(message)


def warn(message: object) -> None:
    typer.echo(message, err=True)


def progress_bar() -> Progress:
    """On a terminal, a bar that vanishes when done. Elsewhere, nothing."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=2)


@contextmanager
def stages(name: str) -> Iterator[Watch]:
    """A bar that starts anew, with its own estimate, at each stage of the work on one file."""
    with progress_bar() as bar:
        task, current = bar.add_task(name, total=None), ""

        def watch(stage: str, done: int, total: int) -> None:
            nonlocal current
            if stage != current or done < bar.tasks[0].completed:
                current = stage
                bar.reset(task, description=f"{stage} {name}")
            bar.update(task, completed=done, total=total)

        yield watch
