"""From a checkpoint to a bundle, by way of an ONNX graph that is checked against PyTorch."""

import logging
import warnings
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from safetensors.torch import save
from torch import Tensor, nn

from secco.bundle import Bundle, Card
from secco.damage.simulate import simulate
from secco.errors import SeccoError
from secco.networks.families import Network, build, family
from secco.training.checkpoint import Checkpoint

WINDOW = 768
TOLERANCE = 2e-3  # a quarter of an 8-bit level


class Graph(nn.Module):
    """A network as its graph sees it: inputs by `names`, and the fill out, followed by the structure map if any."""

    def __init__(self, network: Network, names: Iterable[str]) -> None:
        super().__init__()
        self.network, self.names = network, list(names)

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        output = self.network(**dict(zip(self.names, inputs, strict=True)))
        return [each for each in (output.stages[-1], output.structure) if each is not None]


def export(run: Path, target: Path, *, terms: str = "") -> Bundle:
    checkpoint = Checkpoint.load(run)
    if not checkpoint.steps:
        raise SeccoError(f"{run}: has saved no training yet. Resume it first.")
    return write_bundle(checkpoint, target, terms=terms)


def write_bundle(checkpoint: Checkpoint, target: Path, *, terms: str) -> Bundle:
    config = checkpoint.job.network
    # Half precision halves the file. The graph is built from the rounded weights, so both sides agree.
    weights = {name: _rounded(tensor) for name, tensor in checkpoint.state["average"].items()}
    network = build(config).eval()
    network.load_state_dict(weights)
    fixed = config.fixed_size
    card = Card(
        family=family(config),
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


def _rounded(tensor: Tensor) -> Tensor:
    return (tensor.half() if tensor.is_floating_point() else tensor).contiguous()


def _record(checkpoint: Checkpoint, terms: str) -> dict[str, Any]:
    job = checkpoint.job
    return {
        "data": checkpoint.folders,
        "weights": job.weights,
        "masks": sorted({folder.name for folder in job.masks}),
        "terms": terms.strip().splitlines() or ["unstated"],
        "recipe": asdict(job.training),
        "teacher": job.teacher and Path(job.teacher).name,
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


def _example(rows: int, columns: int, card: Card) -> dict[str, Tensor]:
    """The graph's inputs, for a picture of that many times `card.multiple`."""
    rng, shape = np.random.default_rng(0), (rows * card.multiple, columns * card.multiple)
    image = nn.functional.interpolate(torch.from_numpy(rng.uniform(-1, 1, (1, 3, 24, 24))), shape)
    known = torch.from_numpy(~simulate("blobs", shape, 0.5, rng))[None, None]
    inputs = {"image": image.float(), "known": known.float()}
    if card.latent:
        inputs["z"] = torch.from_numpy(rng.standard_normal((1, card.latent), np.float32))
    if card.sharp:
        inputs["noise"] = torch.from_numpy(rng.standard_normal(known.shape, np.float32))
    return inputs


def to_onnx(network: Network, card: Card) -> bytes:
    shapes, example = None, _example(1, 1, card)
    if card.window > card.multiple:
        sides = {2: card.multiple * torch.export.Dim("rows"), 3: card.multiple * torch.export.Dim("columns")}
        shapes, example = ([None if name == "z" else sides for name in example],), _example(2, 3, card)
    outputs = ["filled", "structure"] if card.family == "syformer" else ["filled"]
    graph = Graph(network, example).eval()
    return traced(graph, (list(example.values()),), list(example), outputs, shapes).SerializeToString()


def traced(network: nn.Module, example: tuple, inputs: list[str], outputs: list[str], shapes: Any) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            example,
            input_names=inputs,
            output_names=outputs,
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
    return model


@torch.no_grad()
def check_agreement(network: Network, graph: bytes, card: Card) -> None:
    """Compare at the smallest size and, if sizes are free, at one that the export never saw."""
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    for rows, columns in {(1, 1), (min(3, card.window // card.multiple), 1)}:
        example = _example(rows, columns, card)
        mine = session.run(None, {name: tensor.numpy() for name, tensor in example.items()})
        gap = np.abs(np.stack(mine) - torch.stack(Graph(network, example)(list(example.values()))).numpy()).max()
        if not gap <= TOLERANCE:
            raise SeccoError(f"The ONNX graph differs from PyTorch by {gap:.2g}, so no bundle was written.")
