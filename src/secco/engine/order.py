"""One picture's restoration, stated in full. It can be fingerprinted, and sent to another machine."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from secco.damage.read import Marking
from secco.engine.method import Method
from secco.proof.record import Statement, described, origins


@dataclass(frozen=True)
class Order:
    image: Path
    mask: Path | None
    output: Path
    dossier: Path | None = None
    method: Method = field(default_factory=Method)
    marking: Marking = field(default_factory=Marking)
    statement: Statement = field(default_factory=Statement)
    overwrite: bool = False

    def variants(self, count: int) -> list[Order]:
        """With successive seeds, and names numbered from 1. A single one keeps its name."""
        return [self._variant(number) for number in range(1, count + 1)] if count > 1 else [self]

    def _variant(self, number: int) -> Order:
        return replace(
            self,
            output=self.output.with_stem(f"{self.output.stem}-{number}"),
            dossier=self.dossier and self.dossier / str(number),
            method=replace(self.method, seed=self.method.seed + number - 1),
        )

    def overwriting(self) -> Order:
        """Keeps the checksums, which take seconds for a large scan."""
        order = replace(self, overwrite=True)
        vars(order)["provenance"] = self.provenance
        return order

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """All that decides the result. Files go by name and content, never by their folders."""
        how = self.method.described()
        return origins(described(self.image), self.mask, how | {"options": how["options"] | asdict(self.marking)})

    def fingerprint(self, *more: object) -> str:
        return hashlib.sha256(json.dumps([self.provenance, *more]).encode()).hexdigest()
