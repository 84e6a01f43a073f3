"""`secco verify`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from secco.cli.console import say, stages
from secco.cli.options import Grow, InvertMask, Labels, Mask, ResizeMask


def verify(
    original: Annotated[Path, Argument(help="The picture as it was.")],
    result: Annotated[Path, Argument(help="Its restoration, by any tool.")],
    mask: Mask = None,
    invert_mask: InvertMask = False,
    resize_mask: ResizeMask = False,
    grow: Grow = 0,
    labels: Labels = None,
) -> None:
    """Exit with 0 only if nothing outside the mask changed."""
    from secco.proof.verify import verify

    with stages(result.name) as watch:
        verdict = verify(
            original,
            result,
            mask,
            invert_mask=invert_mask,
            resize_mask=resize_mask,
            grow=grow,
            label=labels or (),
            watch=watch,
        )
    say(verdict.message)
    raise typer.Exit(0 if verdict else 1)
