"""Output shared by the commands. File names are printed as they are, never read as markup."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from secco.errors import SeccoError

if TYPE_CHECKING:
    from rich.progress import Progress


def say(message: object) -> None:
    typer.echo(message)


def warn(message: object) -> None:
    typer.echo(message, err=True)


def progress_bar() -> "Progress":
    """On a terminal, a bar that vanishes when done. Elsewhere, nothing."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=2)


@contextmanager
def needing(group: str) -> Iterator[None]:
    """Turn a failed import into the install line of `group`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SeccoError(
            f'This command needs {error.name}. In secco\'s source folder, run: pip install ".[{group}]"'
        ) from None
