"""Fine-tune a model on one painting's intact paint: the paper's Nine-Colored Deer setting."""

import copy
import shutil
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.typing import NDArray

from secco.atomic import replacing
from secco.bundle import Bundle
from secco.errors import SeccoError
from secco.networks.families import Network
from secco.training.checkpoint import Checkpoint
from secco.training.config import ADAPT
from secco.training.export import write_bundle
from secco.training.job import Job
from secco.training.loop import fit
from secco.training.monitor import Monitor
from secco.training.painting import PaintingBatches, hold_back
from secco.training.recipe import Recipe
from secco.training.run import Machine, Report, describe
from secco.training.weights import load_network

BLENDS = (1.0, 0.75, 0.5, 0.25, 0.1)
"""Shares of the way from the old weights to the new. A small picture is soon overlearnt, and then less is better."""


@dataclass(frozen=True)
class Adapted:
    before: dict[str, float]
    after: dict[str, float]
    """PSNR inside wide and fine losses made on held-back paint."""
    blend: float
    """How much of the training was kept. At 0 the bundle is a copy of the model."""


def adapt(
    picture: NDArray[np.uint8],
    damage: NDArray[np.bool_],
    source: Path,
    parent: Bundle,
    target: Path,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    machine: Machine | None = None,
    report: Report = lambda status: None,
) -> Adapted:
    """Write `parent`, tuned to the RGB `picture` from the file `source`, as `target`. No held-back score falls."""
    original, accelerator = load_network(parent), (machine or Machine()).accelerator()
    tile, multiple = original.config.tile, parent.card.multiple
    if min(damage.shape) < tile or np.count_nonzero(~damage) < tile**2:
        raise SeccoError(f"{source}: too little intact paint to learn from. It takes {tile}×{tile} pixels or more.")
    half = max(tile // 2 // multiple * multiple, multiple)
    config = replace(ADAPT, crops=(half, tile), sharp=ADAPT.sharp * parent.card.sharp)
    job = Job(source, original.config, config, minutes, steps, seed, start_from=str(parent.path))
    sets, held = hold_back(picture, damage, tile, np.random.default_rng(seed))
    batches = PaintingBatches(picture, damage | held, job.training, seed)
    recipe = Recipe(copy.deepcopy(original), job.training, accelerator)
    checkpoint = Checkpoint(job, "", {source.name: 1}, describe(accelerator), parent.card.training, state={})

    with TemporaryDirectory(prefix="secco-") as scratch, closing(Monitor(Path(scratch), {}, checkpoint)) as monitor:
        status = fit(recipe, batches, checkpoint, monitor, Path(scratch), workers=0, save_seconds=np.inf, report=report)
        if status.progress < 1:
            raise SeccoError(f"{target}: not written, since adapting was stopped.")
        monitor.sets = sets
        original.to(accelerator.device).eval()
        networks = {blend: _blended(original, recipe.average, blend) for blend in (0.0, *BLENDS)}
        scores = {blend: monitor.validate(network, status.steps) for blend, network in networks.items()}

    no_worse = [blend for blend in scores if all(scores[blend][name] >= scores[0][name] for name in sets)]
    blend = max(no_worse, key=lambda blend: sum(scores[blend].values()))
    if blend:
        checkpoint.state, checkpoint.scores = {"average": networks[blend].cpu().state_dict()}, scores[blend]
        write_bundle(checkpoint, target, terms="Those of the picture that it was adapted to.")
    else:
        with replacing(target) as draft:
            shutil.copyfile(parent.path, draft)
    return Adapted(scores[0], scores[blend], blend)


@torch.no_grad()
def _blended(old: Network, new: Network, blend: float) -> Network:
    """Rounded as a bundle stores it, so that what is scored is what is written."""
    network = copy.deepcopy(old)
    for mine, theirs in zip(network.state_dict().values(), new.state_dict().values(), strict=True):
        if mine.is_floating_point():
            mine.copy_(mine.lerp(theirs, blend).half())
    return network
