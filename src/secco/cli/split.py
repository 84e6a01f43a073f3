"""`secco split`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from secco.cli.console import say


def split(
    source: Annotated[Path, Argument(help="A folder of pictures, or one large picture to cut into patches.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder, which gets one for each part.")],
    train: Annotated[int, Option(min=0, help="How many pictures or patches go to OUTPUT/train.")],
    test: Annotated[int, Option(min=1, help="How many go to OUTPUT/test.")],
    validation: Annotated[int, Option(min=0, help="How many go to OUTPUT/validation.")] = 0,
    patch: Annotated[int, Option(min=32, help="The side of a patch. Patches do not overlap.")] = 256,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Deal a dataset at random into parts for training and testing."""
    from secco.evaluation.split import split

    parts = {"test": test, "validation": validation, "train": train}
    split(source, output, parts, patch=patch, seed=seed)
    say(f"{output}: " + ", ".join(f"{count} in {name}" for name, count in parts.items() if count))
