"""A network as an ONNX graph. Tracing takes a minute, so weights stay apart, by name, and a graph can take others."""

import logging
import warnings
from collections.abc import Mapping

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from secco.bundle import DETECTOR, Card
from secco.damage.simulate import simulate
from secco.errors import SeccoError
from secco.networks.families import Network
from secco.runtime import cores, open_session

TOLERANCE = 2e-3  # a quarter of an 8-bit level
OUTPUTS = {"hmat": ["filled"], "syformer": ["filled", "structure"], DETECTOR: ["odds"]}

Tensors = Mapping[str, Tensor]


def rounded(weights: Tensors) -> dict[str, Tensor]:
    """As a bundle stores them. Half precision halves the file."""
    return {name: (each.half() if each.is_floating_point() else each).contiguous() for name, each in weights.items()}


class _Function(nn.Module):
    """From a network's inputs and its rounded weights to its `OUTPUTS`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: dict[str, Tensor], weights: dict[str, Tensor]) -> list[Tensor]:
        single = {name: tensor.float() for name, tensor in weights.items()}
        output = torch.func.functional_call(self.network, single, (), inputs)
        if isinstance(output, Tensor):
            return [output]
        return [each for each in (output.stages[-1], output.structure) if each is not None]


def _example(rows: int, columns: int, card: Card) -> dict[str, Tensor]:
    """The graph's inputs, for a picture of that many times `card.multiple`."""
    rng, shape = np.random.default_rng(0), (rows * card.multiple, columns * card.multiple)
    inputs = {"image": nn.functional.interpolate(torch.from_numpy(rng.uniform(-1, 1, (1, 3, 24, 24))), shape).float()}
    if card.family != DETECTOR:
        inputs["known"] = torch.from_numpy(~simulate("blobs", shape, 0.5, rng))[None, None].float()
    if card.latent:
        inputs["z"] = torch.from_numpy(rng.standard_normal((1, card.latent), np.float32))
    if card.sharp:
        inputs["noise"] = torch.from_numpy(rng.standard_normal((1, 1, *shape), np.float32))
    return inputs


def _floats(network: Network) -> dict[str, Tensor]:
    return {name: each for name, each in rounded(network.state_dict()).items() if each.is_floating_point()}


def traced(network: Network, card: Card) -> bytes:
    shapes, example, weights = None, _example(1, 1, card), _floats(network)
    if card.window > card.multiple:
        sides = {2: card.multiple * torch.export.Dim("rows"), 3: card.multiple * torch.export.Dim("columns")}
        example = _example(2, 3, card)
        shapes = {name: None if name == "z" else sides for name in example}, dict.fromkeys(weights)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Function(network).eval(),
            kwargs={"inputs": example, "weights": weights},
            input_names=[*example, *weights],
            output_names=OUTPUTS[card.family],
            dynamic_shapes=shapes,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter notes the source file of every node, which would publish the trainer's paths.
    for parts in ([model], [graph], graph.node, graph.value_info, graph.input, graph.output):
        for part in parts:
            part.ClearField("metadata_props")
    del graph.input[len(example) :]
    used = {name for node in graph.node for name in node.input}
    graph.initializer.extend(
        onnx.numpy_helper.from_array(weights[name].numpy(), name) for name in weights if name in used
    )
    return model.SerializeToString()


def reweighted(graph: bytes, network: Network) -> bytes | None:
    """The `graph` of a network of the same shape, with `network`'s weights. None if its own were folded into it."""
    model, weights = onnx.load_from_string(graph), _floats(network)
    named = [each for each in model.graph.initializer if each.name in weights]
    for each in named:
        each.CopyFrom(onnx.numpy_helper.from_array(weights[each.name].numpy(), each.name))
    return model.SerializeToString() if named else None


@torch.no_grad()
def check_agreement(network: Network, graph: bytes, card: Card) -> None:
    """Compare at the smallest size and, if sizes are free, at one that tracing never saw."""
    session = open_session(graph, cores())
    for rows, columns in {(1, 1), (min(3, card.window // card.multiple), 1)}:
        example = _example(rows, columns, card)
        mine = session.run(None, {name: tensor.numpy() for name, tensor in example.items()})
        gap = np.abs(np.stack(mine) - torch.stack(_Function(network)(example, _floats(network))).numpy()).max()
        if not gap <= TOLERANCE:
            raise SeccoError(f"The ONNX graph differs from PyTorch by {gap:.2g}, so no bundle was written.")
