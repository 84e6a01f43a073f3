import zipfile
from dataclasses import replace

import pytest

from secco import SeccoError
from secco.bundle import CARD, GRAPH, WEIGHTS, Bundle, Card

EMPTY = Card("hmat", {}, 32, 768, 8, [])


def test_the_shipped_model_is_small_trained_and_accounted_for():
    bundle = Bundle.open("hmat")
    assert bundle.path.stat().st_size < 15e6
    assert sum(run["compute"]["minutes"] for run in bundle.card.training) >= 120
    assert all(run["data"] and run["terms"] != ["unstated"] for run in bundle.card.training)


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
