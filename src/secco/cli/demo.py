"""`secco demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from secco.cli.console import say


def demo(
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")] = Path("secco-demo.png"),
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing picture.")] = False,
) -> None:
    """Damage a bundled painting, restore it, and write the two side by side."""
    from secco.demo import write_demo

    write_demo(output, overwrite=overwrite)
    say(f"Wrote {output}: damaged on the left, restored on the right.")
    say("For your own picture: secco restore wall.png --mask losses.png")
