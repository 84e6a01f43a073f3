"""Fill losses in murals, paintings and photographs, and leave every surviving pixel untouched."""

from importlib import import_module
from typing import TYPE_CHECKING

from secco.errors import SeccoError

if TYPE_CHECKING:
    from secco.engine.arrays import restore
    from secco.engine.files import restore_file
    from secco.engine.structure import structure_map

__all__ = ["SeccoError", "restore", "restore_file", "structure_map"]

_HOMES = {
    "restore": "secco.engine.arrays",
    "restore_file": "secco.engine.files",
    "structure_map": "secco.engine.structure",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `secco --help` loads no numerical library."""
    if name not in _HOMES:
        raise AttributeError(f"module 'secco' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
