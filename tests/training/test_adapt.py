from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import secco
from secco.bundle import GRAPH, WEIGHTS, Bundle
from secco.damage.simulate import simulate
from secco.training import adapt
from secco.training.batches import Examples
from secco.training.config import ADAPT
from secco.training.painting import PaintingBatches, hold_back
from secco.training.weights import load_network

TINY = Path(__file__).parents[1] / "formats" / "1" / "model.secco"
HASTY = replace(ADAPT, rate=0.02, muon_rate=0.2)  # the tiny models have barely begun
DAMAGE = simulate("blobs", (200, 260), 0.2, np.random.default_rng(0))
STRIPES = np.where(np.arange(200)[:, None, None] % 8 < 4, (200, 170, 90), (90, 40, 30)).repeat(260, 1).astype(np.uint8)


def test_neither_damage_nor_held_back_paint_reaches_a_batch():
    sets, held = hold_back(STRIPES, DAMAGE, 64, np.random.default_rng(0))
    assert sets.keys() == {"wide", "fine"}
    assert 0.03 < held.mean() < 0.1
    assert not (held & DAMAGE).any()
    hidden = DAMAGE | held
    white = np.where(hidden[..., None], np.uint8([255, 0, 0]), np.uint8(255))
    batches = PaintingBatches(white, hidden, replace(ADAPT, crops=(32, 64)), 0)
    for number in range(20):
        pixels, damage, lost, _ = batches[number]
        assert (pixels[~lost] >= 254).all()
        assert (pixels[..., 0] == pixels[..., 1]).all()
        assert damage[lost].all()


def test_lost_pixels_give_no_error_and_no_gradient():
    image, filled = torch.rand(1, 3, 8, 8), torch.rand(1, 3, 8, 8, requires_grad=True)
    lost = torch.rand(1, 1, 8, 8) < 0.5
    (judged,), known = Examples(image, torch.zeros(1, 1, 8, 8), lost).judged([filled])
    (judged - image).abs().sum().backward()
    assert torch.equal(known, lost.float())
    assert torch.equal(filled.grad != 0, ~lost.expand_as(image))


def test_adapting_helps_on_the_real_damage_and_reports_held_back_scores(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(adapt, "ADAPT", HASTY)
    Image.fromarray(STRIPES * ~DAMAGE[..., None]).save(tmp_path / "wall.png")
    Image.fromarray(DAMAGE).save(tmp_path / "mask.png")
    command = "adapt", tmp_path / "wall.png", "--mask", tmp_path / "mask.png", "--model", TINY, "--steps", 100
    status, said = cli(*command, "-o", tmp_path / "wall.secco")
    assert status == 0
    assert "Wide losses on held-back paint" in said
    before, after = (
        np.abs(secco.restore(STRIPES, DAMAGE, model=model, quality="fast") - STRIPES.astype(int)).mean()
        for model in (TINY, tmp_path / "wall.secco")
    )
    assert after < 0.95 * before
    assert [record["data"] for record in Bundle.open(tmp_path / "wall.secco").card.training][1:] == [{"wall.png": 1}]
    assert "already exists" in cli(*command, "-o", tmp_path / "wall.secco")[1]


def test_training_that_harms_leaves_the_model_as_it_was(monkeypatch, tmp_path):
    monkeypatch.setattr(adapt, "ADAPT", replace(ADAPT, rate=30, muon_rate=30))
    parent = Bundle.open(TINY)
    result = adapt.adapt(STRIPES, DAMAGE, Path("wall.png"), parent, tmp_path / "wall.secco", steps=2)
    assert (result.blend, result.after) == (0, result.before)
    assert all(Bundle.open(tmp_path / "wall.secco").read(name) == parent.read(name) for name in (GRAPH, WEIGHTS))


def test_a_sharp_mode_is_trained_too_and_kept(monkeypatch, tmp_path):
    monkeypatch.setattr(adapt, "ADAPT", HASTY)
    parent = Bundle.open(TINY.parents[1] / "2" / "model.secco")
    assert adapt.adapt(STRIPES, DAMAGE, Path("wall.png"), parent, tmp_path / "wall.secco", steps=100).blend
    bundle = Bundle.open(tmp_path / "wall.secco")
    assert bundle.card.sharp
    assert not torch.equal(*(load_network(each).chance.shift for each in (parent, bundle)))


def test_too_little_paint_is_refused(tmp_path):
    with pytest.raises(secco.SeccoError, match=r"wall\.png: too little intact paint"):
        adapt.adapt(STRIPES[:50], DAMAGE[:50], Path("wall.png"), Bundle.open(TINY), tmp_path / "a.secco", steps=1)
