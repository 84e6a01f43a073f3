"""Outputs that appear whole or not at all, and never in place of an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from secco.errors import SeccoError


def check_target(target: Path, *, overwrite: bool, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse to replace an input at all, and any other file unasked."""
    if not target.exists():
        return
    if any(path and path.exists() and target.samefile(path) for path in inputs):
        raise SeccoError(f"{target}: is an input, and inputs are never overwritten. Choose another output.")
    if not overwrite:
        raise SeccoError(f"{target}: already exists. Add --overwrite to replace it.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `target` if the block ends without an error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".secco-") as scratch:
        draft = Path(scratch, target.name)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
