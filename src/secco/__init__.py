"""Fill losses in murals, paintings and photographs, and leave every surviving pixel untouched."""

from importlib import import_module
from typing import TYPE_CHECKING

from secco.errors import SeccoError

if TYPE_CHECKING:
    from secco.detection import detect
    from secco.engine.arrays import restore
    from secco.engine.files import restore_file
    from secco.engine.structure import structure_map
    from secco.proof.record import read_dossier
    from secco.proof.verify import verify

__all__ = ["SeccoError", "detect", "read_dossier", "restore", "restore_file", "structure_map", "verify"]

_HOMES = {
    "detect": "secco.detection",
    "read_dossier": "secco.proof.record",
    "verify": "secco.proof.verify",
    "restore": "secco.engine.arrays",
    "restore_file": "secco.engine.files",
    "structure_map": "secco.engine.structure",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `secco --help` loads no numerical library."""
    if name not in _HOMES:
        raise AttributeError(f"module 'secco' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
