"""The Bundle seam: the one file that passes from training to restoring.

A bundle is a zip archive of `card.json`, `model.onnx` and `weights.safetensors`. None holds code.
"""

import hashlib
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from secco.atomic import replacing
from secco.errors import SeccoError

FORMAT = 3
SHIPPED = Path(__file__).parent / "weights"
DETECTOR = "detector"
"""The family that finds damage, and the name of its shipped model."""
CARD, GRAPH, WEIGHTS = "card.json", "model.onnx", "weights.safetensors"


@dataclass(frozen=True)
class Card:
    family: str
    network: dict[str, Any]
    """The family's settings, from which training rebuilds the network."""
    multiple: int
    """The graph takes sides that are multiples of this…"""
    window: int
    """…and no longer than this."""
    latent: int
    """The length of the graph's input `z`, or 0 if it has none."""
    training: list[dict[str, Any]]
    """Each run that shaped the weights, oldest first: data, terms, recipe and compute."""
    sha256: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT
    sharp: bool = False
    """The graph takes `noise`: zeros for the mean fill, or unit-normal for a sharp one."""

    @property
    def seeded(self) -> bool:
        """Whether the fill follows `z`. Only a critic teaches a network to heed it."""
        return self.latent > 0 and any(run["recipe"]["adversarial"] for run in self.training)


@dataclass(frozen=True)
class Bundle:
    path: Path
    card: Card

    def __hash__(self) -> int:
        """Cards hold checksums, so a file that is replaced makes another bundle."""
        return hash((self.path, *self.card.sha256.values()))

    @classmethod
    def open(cls, model: str | Path, *, detector: bool | None = False) -> Bundle:
        """`model` is the name of a shipped model or the path of a bundle.

        It must be a `detector`, or else fill damage. With None, either will do.
        """
        path = locate(model)
        try:
            stored = json.loads(_member(path, CARD))
            if stored["format"] > FORMAT:
                raise SeccoError(
                    f"{path}: bundle format {stored['format']} is newer than this secco reads. Upgrade secco."
                )
            card = Card(**stored)
        except json.JSONDecodeError, UnicodeError, KeyError, TypeError:
            raise SeccoError(f"{path}: its card is not valid. Export or download the bundle again.") from None
        if detector and card.family != DETECTOR:
            raise SeccoError(f"{model}: fills damage, and cannot find it. Name a detector.")
        if card.family == DETECTOR and detector is False:
            raise SeccoError(f"{model}: finds damage, and cannot fill it. It is for `secco detect`.")
        return cls(path, card)

    @classmethod
    def write(cls, path: Path, card: Card, graph: bytes, weights: bytes) -> Bundle:
        members = {GRAPH: graph, WEIGHTS: weights}
        card = replace(card, sha256={name: hashlib.sha256(data).hexdigest() for name, data in members.items()})
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, data in {CARD: json.dumps(asdict(card), indent=2).encode(), **members}.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return cls(path, card)

    def read(self, name: str) -> bytes:
        """`GRAPH` or `WEIGHTS`, checked against the card."""
        data = _member(self.path, name)
        if hashlib.sha256(data).hexdigest() != self.card.sha256.get(name):
            raise SeccoError(f"{self.path}: {name} does not match its checksum. Export or download the bundle again.")
        return data


def shipped() -> dict[str, Path]:
    """The models that fill."""
    return {path.stem: path for path in sorted(SHIPPED.glob("*.secco")) if path.stem != DETECTOR}


def locate(model: str | Path) -> Path:
    path = SHIPPED / f"{model}.secco" if model in (*shipped(), DETECTOR) else Path(model)
    if not path.is_file():
        raise SeccoError(f"{model}: no such model. Use {', '.join(shipped())} or the path of a .secco bundle.")
    return path


def _member(path: Path, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(name)
    except zipfile.BadZipFile, zlib.error, KeyError:
        raise SeccoError(f"{path}: damaged, or not a secco bundle. `secco export` makes one from a run.") from None
