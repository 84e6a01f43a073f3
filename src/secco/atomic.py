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
    """Yield a scratch path that becomes `target` if the block ends without an error.

    On Linux the draft has no name until it is whole, so that not even a kill leaves it behind.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        nameless = os.open(target.parent, os.O_TMPFILE | os.O_RDWR, 0o666)
    except AttributeError, OSError:
        with _named_draft(target) as draft:
            yield draft
        return
    try:
        yield (unnamed := Path(f"/proc/self/fd/{nameless}"))
        os.fsync(nameless)
        with _named_draft(target) as draft:
            os.link(unnamed, draft, src_dir_fd=nameless)  # with a descriptor, Python follows the link
    finally:
        os.close(nameless)


@contextmanager
def _named_draft(target: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=target.parent, prefix=".secco-") as scratch:
        draft = Path(scratch, target.name)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
