"""A dossier's machine-readable part."""

import hashlib
import json
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from secco.errors import SeccoError

FORMAT = 1
RECORD = "record.json"

Claim = Literal["hypothesis", "evidence-based"]


@dataclass(frozen=True)
class Statement:
    """What only a person can say of a restoration (London Charter, 4.4 to 4.7)."""

    claim: Claim = "hypothesis"
    author: str = ""
    sources: tuple[str, ...] = ()
    reasoning: str = ""

    def __post_init__(self) -> None:
        if self.claim not in get_args(Claim):
            raise SeccoError(f"claim is 'hypothesis' or 'evidence-based', not {self.claim!r}.")
        if self.claim == "evidence-based" and not any(source.strip() for source in self.sources):
            raise SeccoError("An evidence-based claim needs its evidence. Name it with --source.")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def described(path: Path) -> dict[str, str]:
    return {"name": path.name, "sha256": checksum(path)}


def origins(picture: dict[str, str], mask: Path | None, how: dict[str, Any]) -> dict[str, Any]:
    """The part of a record that says what a result was made of, and `how`."""
    return {"secco": version("secco"), "picture": picture, "mask": mask and described(mask), **how}


def read_dossier(folder: str | PathLike[str]) -> dict[str, Any]:
    """The record of a dossier, after checking its mask and infill against their checksums."""
    path = Path(folder, RECORD)
    try:
        record = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise SeccoError(
                f"{path}: dossier format {record['format']} is newer than this secco reads. Upgrade secco."
            )
        for name, expected in record["files"].items():
            if checksum(member := path.with_name(name)) != expected:
                raise SeccoError(f"{member}: does not match its checksum in {RECORD}. Restore it from a copy.")
    except SeccoError:
        raise
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        raise SeccoError(f"{folder}: not a whole secco dossier. Restore it from a copy.") from None
    return record
