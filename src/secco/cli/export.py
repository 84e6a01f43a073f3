"""`secco export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from secco.atomic import check_target
from secco.cli.console import say
from secco.errors import SeccoError, needing


def export(
    run: Annotated[Path, Argument(help="A training run's folder, finished or not.")],
    output: Annotated[Path, Option("--output", "-o", help="The bundle to write.")],
    terms: Annotated[Path | None, Option(help="A text file of the data's sources and terms, for the card.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing bundle.")] = False,
) -> None:
    """Write a run's averaged weights as a bundle that `--model` and `train --from` take."""
    with needing("train"):
        from secco.training.checkpoint import NAME
        from secco.training.export import export

    check_target(output, overwrite=overwrite, inputs=(run / NAME, terms))
    try:
        text = terms.read_text(encoding="utf-8-sig") if terms else ""
    except UnicodeError:
        raise SeccoError(f"{terms}: not UTF-8 text. Save it as UTF-8.") from None
    say(f"Wrote {export(run, output, terms=text).path}")
