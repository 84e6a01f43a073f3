"""The resumable state of a run: one versioned file, replaced atomically and loaded without running pickled code."""

import json
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter

from secco.atomic import replacing
from secco.errors import SeccoError
from secco.networks.families import family
from secco.training.job import Job
from secco.training.weights import network_settings

FORMAT = 3
NAME, BUNDLE_NAME = "checkpoint.pt", "model.secco"
"""The files of a run's folder."""


@dataclass
class Checkpoint:
    job: Job
    pictures: str
    """A digest of the training pictures' names, by which a changed folder is noticed."""
    folders: dict[str, int]
    """How many of them each folder holds."""
    hardware: str
    earlier: list[dict[str, Any]]
    """The training record of the bundle that the run started from."""
    state: dict[str, Any]
    """The recipe's networks and optimisers."""
    steps: int = 0
    crops: int = 0
    seconds: float = 0.0
    scores: dict[str, float] = field(default_factory=dict)
    """The latest validation."""

    def save(self, run: Path) -> None:
        job = TypeAdapter(Job).dump_json(self.job).decode()
        stored = vars(self) | {"format": FORMAT, "family": family(self.job.network), "job": job}
        with replacing(run / NAME) as draft:
            torch.save(stored, draft)

    @classmethod
    def load(cls, run: Path) -> Checkpoint:
        path = run / NAME
        if not path.is_file():
            raise SeccoError(f"{path}: no such checkpoint. Check the folder, or start a new run without --resume.")
        try:
            stored = torch.load(path, map_location="cpu", weights_only=True)
            version = stored.pop("format")
        except RuntimeError, OSError, EOFError, KeyError, pickle.UnpicklingError:
            raise SeccoError(f"{path}: damaged, or not a secco checkpoint. Restore it from a copy.") from None
        if version > FORMAT:
            raise SeccoError(f"{path}: checkpoint format {version} is newer than this secco reads. Upgrade secco.")
        job = json.loads(stored.pop("job"))
        network = network_settings(stored.pop("family", "hmat"), job["network"])
        return cls(TypeAdapter(Job).validate_python(job | {"network": network}), **stored)
