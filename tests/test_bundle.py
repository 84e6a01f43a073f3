import zipfile
from dataclasses import replace

import numpy as np
import pytest

import secco
from secco import SeccoError
from secco.bundle import CARD, GRAPH, WEIGHTS, Bundle, Card, shipped
from secco.inpainter import OnnxInpainter

EMPTY = Card("hmat", {}, 32, 768, 8, [])


def test_the_shipped_model_is_small_trained_and_accounted_for():
    bundle = Bundle.open("hmat")
    assert bundle.path.stat().st_size < 15e6
    assert sum(run["compute"]["minutes"] for run in bundle.card.training) >= 120
    assert all(run["data"] and run["terms"] != ["unstated"] for run in bundle.card.training)


def test_the_shipped_model_draws_grain_in_its_sharp_mode_alone():
    wall = np.random.default_rng(0).normal(0.5, 0.05, (128, 128, 1)).astype(np.float32).repeat(3, 2)
    damage = np.zeros((128, 128), bool)
    damage[52:76, 30:100] = True
    mean, sharp = (OnnxInpainter(Bundle.open("hmat"), 1, sharp=mode)(wall, damage, 0) for mode in (False, True))
    assert mean[damage].std() < 0.015 < 0.025 < sharp[damage].std() < 0.07


def test_a_changed_member_fails_its_checksum(tmp_path):
    Bundle.write(tmp_path / "a.secco", EMPTY, b"graph", b"weights")
    with zipfile.ZipFile(tmp_path / "a.secco") as old, zipfile.ZipFile(tmp_path / "b.secco", "w") as new:
        for name, data in {CARD: old.read(CARD), GRAPH: b"other", WEIGHTS: old.read(WEIGHTS)}.items():
            new.writestr(name, data)
    bundle = Bundle.open(tmp_path / "b.secco")
    assert bundle.read(WEIGHTS) == b"weights"
    with pytest.raises(SeccoError, match="checksum"):
        bundle.read(GRAPH)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    Bundle.write(tmp_path / "a.secco", replace(EMPTY, format=99), b"", b"")
    with pytest.raises(SeccoError, match="Upgrade secco"):
        Bundle.open(tmp_path / "a.secco")


def test_another_file_is_not_taken_for_a_bundle(wall):
    with pytest.raises(SeccoError, match="not a secco bundle"):
        Bundle.open(wall[0])


def test_the_shipped_syformer_is_accounted_for_and_fills(painting):
    runs = Bundle.open("syformer").card.training
    assert all(run["data"] and run["terms"] != ["unstated"] for run in runs)
    assert sum(run["compute"]["minutes"] for run in runs) >= 240
    picture, damage = painting(128, 128), np.zeros((128, 128), bool)
    damage[:, 60:68] = True  # in the middle of one column of patches
    filled = secco.restore(picture, damage, model="syformer", quality="fast")
    assert np.abs(filled.astype(int) - picture)[damage].mean() < 15
    assert secco.structure_map(picture, damage).shape == picture.shape


def test_the_shipped_detector_is_accounted_for_and_not_offered_for_filling():
    assert all(
        run["data"] and run["terms"] != ["unstated"] for run in Bundle.open("detector", detector=True).card.training
    )
    assert list(shipped()) == ["hmat", "syformer"]
