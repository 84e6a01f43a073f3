"""The `secco` program."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from secco.cli.adapt import adapt
from secco.cli.console import say, warn
from secco.cli.demo import demo
from secco.cli.detect import detect
from secco.cli.evaluate import evaluate
from secco.cli.export import export
from secco.cli.restore import restore
from secco.cli.split import split
from secco.cli.structure import structure
from secco.cli.studio import studio
from secco.cli.train import train
from secco.cli.verify import verify
from secco.errors import SeccoError

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (demo, studio, detect, restore, verify, structure, adapt, train, export, evaluate, split):
    app.command()(command)


def show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"secco {version('secco')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=show_version, help="Show the version.")] = False,
) -> None:
    """Fill losses in murals, paintings and photographs, and leave every surviving pixel untouched."""


def _skip_last_sweep() -> None:
    """Sweeping numba's objects takes 0.2 s. PyTorch's must be swept, or Triton reports them as leaks."""
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    atexit.register(_skip_last_sweep)
    try:
        app(prog_name="secco")
    except (SeccoError, OSError) as error:
        warn(error)
        sys.exit(1)
