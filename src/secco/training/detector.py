"""Train the network behind `secco detect`: `python -m secco.training.detector --help`."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import torch.nn.functional as F
import typer
from torch import Tensor

from secco.atomic import replacing
from secco.damage.read import read_mask
from secco.damage.wear import worn
from secco.detection import MULTIPLE
from secco.networks.detector import Detector
from secco.scan import pictures_in
from secco.training import corpus
from secco.training.batches import Batches
from secco.training.config import COMPACT
from secco.training.export import traced
from secco.training.recipe import optimisers

CONFIG = replace(COMPACT, batch=12, zoom=0.3, recolour=0.2, muon_rate=0.03, rate=0.006, warmup=0.02)
SIDE = 128
WEIGHTS = {"paintings": 4, "murals": 0.4, "faces": 0.3}
"""Real walls have damage of their own, which would be learnt as sound paint."""


def examples(batches: Batches, step: int) -> tuple[Tensor, Tensor]:
    rng = np.random.default_rng([0, step])
    crops = (batches.crop(batches.picture(index), SIDE, rng) for index in batches.drawn(CONFIG.batch, rng))
    images, damages = zip(*(worn(crop, rng, batches.real_masks) for crop in crops), strict=True)
    image = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 127.5 - 1
    return image, torch.from_numpy(np.stack(damages))[:, None].float()


def main(
    data: Path,
    output: Annotated[Path, typer.Option("--output", "-o", help="An .onnx file.")],
    steps: int = 4000,
    masks: Annotated[list[Path] | None, typer.Option(help="A folder of real damage masks.")] = None,
    groups: Path | None = None,
) -> None:
    """The pictures that `secco train` holds back are held back here too."""
    pictures, _ = corpus.split(corpus.survey(data, groups), 0.05)
    weights = {name: weight for name, weight in WEIGHTS.items() if (data / name).is_dir()}
    real = [read_mask(path) for folder in masks or () for path in pictures_in(folder, recursive=True)]
    paths, chances = [picture.path for picture in pictures], corpus.chances(pictures, weights)
    batches = Batches(paths, chances, CONFIG, real_masks=real, cache_bytes=2**32)
    torch.manual_seed(0)
    network, start, losses = Detector().to(memory_format=torch.channels_last), time.process_time(), []
    rates = {optimiser: optimiser.param_groups[0]["lr"] for optimiser in optimisers(network, CONFIG)}
    for step in range(steps):
        image, damage = examples(batches, step)
        loss = F.binary_cross_entropy_with_logits(network(image), damage)
        loss.backward()
        for optimiser, rate in rates.items():
            optimiser.param_groups[0]["lr"] = rate * CONFIG.rate_factor(step / steps)
            optimiser.step()
        network.zero_grad()
        losses.append(loss.item())
        if len(losses) % 200 == 0:
            typer.echo(f"step {len(losses)}, loss {np.mean(losses[-200:]):.4f}")

    sides = {2: MULTIPLE * torch.export.Dim("rows"), 3: MULTIPLE * torch.export.Dim("columns")}
    model = traced(network.eval(), (torch.zeros(1, 3, 64, 96),), ["image"], ["odds"], (sides,))
    minutes = round((time.process_time() - start) / 60, 1)
    model.doc_string = json.dumps({"pictures": len(paths), "weights": weights, "steps": steps, "core_minutes": minutes})
    with replacing(output) as draft:
        draft.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    typer.run(main)
