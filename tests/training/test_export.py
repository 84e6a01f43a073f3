from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save

import secco
from secco.bundle import Bundle
from secco.networks.families import build
from secco.networks.hmat import PRESETS, Hmat
from secco.training import export, graph
from secco.training.checkpoint import Checkpoint
from secco.training.config import RECIPES
from secco.training.job import Job, configure
from secco.training.weights import load_network, network_config

FORMATS = Path(__file__).parents[1] / "formats"
WITH_REFINER = replace(
    PRESETS["tiny"],
    prefill=False,
    standardise=False,
    normalise=False,
    hole_skips=False,
    subpixel=False,
    refiner_widths=(8, 8),
)


@pytest.fixture
def run(tmp_path):
    torch.manual_seed(0)
    job = Job(tmp_path, WITH_REFINER, RECIPES["hmat"]["tiny"], steps=1)
    Checkpoint(job, "", {}, "", [], {"average": Hmat(WITH_REFINER).state_dict()}, steps=1).save(tmp_path)
    return tmp_path


def test_a_network_of_fixed_size_restores_any_picture(run, painting):
    bundle = export.export(run, run / "model.secco")
    assert bundle.card.window == bundle.card.multiple == 64
    picture, damage = painting(45, 150), np.eye(45, 150, dtype=bool) | np.eye(45, 150, 90, dtype=bool)
    filled = secco.restore(picture, damage, model=bundle.path, quality="fast")
    assert np.array_equal((filled != picture).any(2), damage)


def test_a_graph_that_disagrees_with_torch_is_not_written(run, monkeypatch):
    monkeypatch.setattr(export, "traced", lambda network, card: graph.traced(Hmat(network.config).eval(), card))
    with pytest.raises(secco.SeccoError, match="differs from PyTorch"):
        export.export(run, run / "model.secco")
    assert not (run / "model.secco").exists()


def test_the_shipped_graph_and_weights_are_one_network():
    bundle = Bundle.open("hmat")
    network = load_network(bundle).eval()
    assert network.config == replace(PRESETS["compact"], dual=True)
    graph.check_agreement(network, bundle.read("model.onnx"), bundle.card)


def retrained(parent, tmp_path, **job):
    """A checkpoint of `parent`'s network, with every weight changed."""
    network, recipe = load_network(parent), RECIPES[parent.card.family]["sharp" if parent.card.sharp else "compact"]
    weights = {name: 0.9 * tensor for name, tensor in network.state_dict().items()}
    return Checkpoint(Job(tmp_path, network.config, recipe, steps=1, **job), "", {}, "", [], {"average": weights})


@pytest.mark.parametrize("model", ["hmat", "syformer"])
def test_a_network_of_a_shipped_shape_takes_that_graph_with_its_own_weights(model, tmp_path, monkeypatch):
    monkeypatch.delattr(export, "traced")
    parent = Bundle.open(model)
    bundle = export.write_bundle(retrained(parent, tmp_path, start_from="moved.secco"), tmp_path / "a.secco", terms="")
    with pytest.raises(secco.SeccoError, match="differs from PyTorch"):
        graph.check_agreement(load_network(parent).eval(), bundle.read("model.onnx"), bundle.card)


def test_a_graph_with_folded_weights_is_traced_anew_and_then_serves_its_heirs(tmp_path, monkeypatch):
    bundle = Bundle.open(FORMATS / "2" / "model.secco")
    assert graph.reweighted(bundle.read("model.onnx"), load_network(bundle)) is None
    child = export.write_bundle(
        retrained(bundle, tmp_path, start_from=str(bundle.path)), tmp_path / "a.secco", terms=""
    )
    monkeypatch.delattr(export, "traced")
    heir = export.write_bundle(retrained(child, tmp_path, start_from=str(child.path)), tmp_path / "b.secco", terms="")
    assert heir.card.sha256["model.onnx"] != child.card.sha256["model.onnx"]


def test_adding_a_sharp_mode_leaves_the_fill_as_it_was():
    parent = Bundle.open(FORMATS / "1" / "model.secco")
    config, _ = configure(None, "tiny", "sharp", str(parent.path), {})
    assert config.dual
    inputs = torch.rand(1, 3, 32, 32), torch.rand(1, 1, 32, 32).round(), torch.randn(1, 8)
    dual = load_network(parent, config).eval()(*inputs, torch.randn(1, 1, 32, 32))
    torch.testing.assert_close(dual, load_network(parent).eval()(*inputs))


def test_a_sharp_mode_that_the_last_run_did_not_train_is_not_offered(tmp_path, painting):
    checkpoint = Checkpoint.load(FORMATS / "2")
    checkpoint.job = replace(checkpoint.job, training=RECIPES["hmat"]["tiny"])
    bundle = export.write_bundle(checkpoint, tmp_path / "model.secco", terms="")
    assert not bundle.card.sharp
    assert secco.restore(painting(40, 40), np.eye(40, dtype=bool), model=bundle.path).shape == (40, 40, 3)


def test_a_damaged_or_hostile_checkpoint_is_refused(run):
    path = run / "checkpoint.pt"
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(secco.SeccoError, match="damaged"):
        Checkpoint.load(run)
    torch.save({"format": 1, "job": print}, path)
    with pytest.raises(secco.SeccoError, match="not a secco checkpoint"):
        Checkpoint.load(run)


def test_a_network_may_grow_but_its_own_bundle_must_be_whole(tmp_path):
    parent = Bundle.open(FORMATS / "2" / "model.secco")
    weights = load_network(parent).state_dict()
    grown = load_network(parent, replace(network_config(parent), depths=(2, 3, 1))).state_dict()
    assert grown.keys() > weights.keys()
    assert all(torch.equal(grown[name], tensor) for name, tensor in weights.items())
    del weights["chance.shift"]
    with pytest.raises(secco.SeccoError, match="do not fit"):
        load_network(Bundle.write(tmp_path / "cut.secco", parent.card, b"", save(weights)))


def test_syformer_with_its_published_norms_and_head_exports(tmp_path):
    published = {"prefill": "0", "batch_norm": "1", "deform": "1,1,1,1,1", "skip_blocks": "", "source_share": "1"}
    job = Job(tmp_path, *configure("syformer", "tiny", None, None, published), steps=1)
    torch.manual_seed(0)
    checkpoint = Checkpoint(job, "", {}, "", [], {"average": build(job.network).state_dict()}, steps=1)
    bundle = export.write_bundle(checkpoint, tmp_path / "model.secco", terms="")
    assert (bundle.card.family, bundle.card.latent, bundle.card.seeded) == ("syformer", 0, False)
    assert load_network(bundle).config == job.network
