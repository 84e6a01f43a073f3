"""From a checkpoint to a bundle, by way of an ONNX graph that is checked against PyTorch."""

import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from safetensors.torch import save
from torch import Tensor, nn

from secco.bundle import Bundle, Card
from secco.damage.simulate import simulate
from secco.errors import SeccoError
from secco.networks.hmat import Hmat
from secco.training.checkpoint import Checkpoint

INPUTS = ("image", "known", "z", "noise")
WINDOW = 768
TOLERANCE = 2e-3  # a quarter of an 8-bit level


class FinalStage(nn.Module):
    def __init__(self, network: Hmat) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, known: Tensor, z: Tensor, noise: Tensor | None = None) -> Tensor:
        return self.network(image, known, z, noise)[-1]


def export(run: Path, target: Path, *, terms: str = "") -> Bundle:
    checkpoint = Checkpoint.load(run)
    if not checkpoint.steps:
        raise SeccoError(f"{run}: has saved no training yet. Resume it first.")
    return write_bundle(checkpoint, target, terms=terms)


def write_bundle(checkpoint: Checkpoint, target: Path, *, terms: str) -> Bundle:
    config = checkpoint.job.network
    # Half precision halves the file. The graph is built from the rounded weights, so both sides agree.
    weights = {name: tensor.half().contiguous() for name, tensor in checkpoint.state["average"].items()}
    network = Hmat(config).eval()
    network.load_state_dict(weights)
    fixed = bool(config.refiner_widths)
    card = Card(
        family="hmat",
        network=asdict(config),
        multiple=config.tile if fixed else config.multiple,
        window=config.tile if fixed else max(WINDOW // config.multiple, 1) * config.multiple,
        latent=config.latent,
        training=[*checkpoint.earlier, _record(checkpoint, terms)],
        sharp=checkpoint.job.training.sharp > 0,  # a run that leaves the mode untrained also spoils it
    )
    graph = to_onnx(network, card)
    check_agreement(network, graph, card)
    return Bundle.write(target, card, graph, save(weights))


def _record(checkpoint: Checkpoint, terms: str) -> dict[str, Any]:
    job = checkpoint.job
    return {
        "data": checkpoint.folders,
        "weights": job.weights,
        "masks": sorted({folder.name for folder in job.masks}),
        "terms": terms.strip().splitlines() or ["unstated"],
        "recipe": asdict(job.training),
        "seed": job.seed,
        "compute": {
            "hardware": checkpoint.hardware,
            "minutes": round(checkpoint.seconds / 60, 1),
            "steps": checkpoint.steps,
            "crops": checkpoint.crops,
            "annealed": job.progress(checkpoint.steps, checkpoint.seconds) == 1,
        },
        "validation_hole_psnr": {name: round(score, 2) for name, score in checkpoint.scores.items()},
    }


def _example(rows: int, columns: int, card: Card) -> tuple[Tensor, ...]:
    """The graph's inputs, for a picture of that many times `card.multiple`."""
    rng, shape = np.random.default_rng(0), (rows * card.multiple, columns * card.multiple)
    image = nn.functional.interpolate(torch.from_numpy(rng.uniform(-1, 1, (1, 3, 24, 24))), shape)
    known = torch.from_numpy(~simulate("blobs", shape, 0.5, rng))[None, None]
    random = [(1, card.latent), (1, 1, *shape)][: 1 + card.sharp]
    return image.float(), known.float(), *(torch.from_numpy(rng.standard_normal(size, np.float32)) for size in random)


def to_onnx(network: Hmat, card: Card) -> bytes:
    shapes, example = None, _example(1, 1, card)
    if card.window > card.multiple:
        sides = {2: card.multiple * torch.export.Dim("rows"), 3: card.multiple * torch.export.Dim("columns")}
        shapes, example = (sides, sides, None, sides)[: len(example)], _example(2, 3, card)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            FinalStage(network).eval(),
            example,
            input_names=INPUTS[: len(example)],
            output_names=["filled"],
            dynamic_shapes=shapes,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes the source file of every node, which would publish the trainer's paths.
    graph = model.graph
    for parts in ([model], [graph], graph.node, graph.value_info, graph.input, graph.output):
        for part in parts:
            part.ClearField("metadata_props")
    return model.SerializeToString()


@torch.no_grad()
def check_agreement(network: Hmat, graph: bytes, card: Card) -> None:
    """Compare at the smallest size and, if sizes are free, at one that the export never saw."""
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    for rows, columns in {(1, 1), (min(3, card.window // card.multiple), 1)}:
        example = _example(rows, columns, card)
        (filled,) = session.run(None, {name: tensor.numpy() for name, tensor in zip(INPUTS, example, strict=False)})
        gap = np.abs(filled - network(*example)[-1].numpy()).max()
        if not gap <= TOLERANCE:
            raise SeccoError(f"The ONNX graph differs from PyTorch by {gap:.2g}, so no bundle was written.")
