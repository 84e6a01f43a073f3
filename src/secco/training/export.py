"""From a checkpoint to a bundle, by way of an ONNX graph that is checked against PyTorch."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import save

from secco.bundle import GRAPH, Bundle, Card
from secco.errors import SeccoError
from secco.networks.families import Network, build, family
from secco.training.checkpoint import BUNDLE_NAME, Checkpoint
from secco.training.graph import check_agreement, reweighted, rounded, traced
from secco.training.weights import network_config

WINDOW = 768


def export(run: Path, target: Path, *, terms: str = "") -> Bundle:
    checkpoint = Checkpoint.load(run)
    if not checkpoint.steps:
        raise SeccoError(f"{run}: has saved no training yet. Resume it first.")
    return write_bundle(checkpoint, target, terms=terms, kin=[run / BUNDLE_NAME])


def write_bundle(checkpoint: Checkpoint, target: Path, *, terms: str, kin: Sequence[Path] = ()) -> Bundle:
    """A graph is taken, if one will serve, from `kin`, `target`, the run's parent or the shipped model."""
    config = checkpoint.job.network
    weights = rounded(checkpoint.state["average"])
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
    models: list[str | Path] = [*kin, target, checkpoint.job.start_from or card.family, card.family]
    return Bundle.write(target, card, _graph(network, card, dict.fromkeys(models)), save(weights))


def _graph(network: Network, card: Card, models: Iterable[str | Path]) -> bytes:
    for model in models:
        with suppress(SeccoError):
            kin = Bundle.open(model, detector=None)
            alike = (network_config(kin), kin.card.sharp) == (network.config, card.sharp)
            if alike and (graph := reweighted(kin.read(GRAPH), network)):
                check_agreement(network, graph, card)
                return graph
    graph = traced(network, card)
    check_agreement(network, graph, card)
    return graph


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
        f"validation_{job.measure}": {name: round(score, 2) for name, score in checkpoint.scores.items()},
    }
