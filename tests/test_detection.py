import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import secco
from secco.damage.simulate import simulate
from secco.damage.wear import worn
from secco.demo import SAMPLE
from secco.progress import unwatched
from secco.scan import read_rgb
from secco.studio.project.library import Library


@pytest.fixture(scope="module")
def cracked():
    picture, damage = read_rgb(SAMPLE)[100:356, 200:520], simulate("cracks", (256, 320), 0.03, np.random.default_rng(1))
    return picture, np.where(damage[..., None], np.uint8(236), picture), damage


def test_it_leaves_brushwork(cracked):
    assert secco.detect(cracked[0]).mean() < 0.02


def test_it_finds_cracks_among_brushwork(cracked):
    assert secco.detect(cracked[1])[cracked[2]].mean() > 0.7


@pytest.mark.parametrize("level", [20, 236])
def test_it_finds_dark_and_light_cracks_in_calm_paint(level, cracked, painting):
    calm, damage = painting(256, 320) // 4 + np.uint8([130, 80, 50]), cracked[2]
    found = secco.detect(cv2.GaussianBlur(np.where(damage[..., None], np.uint8(level), calm), (0, 0), 0.6))
    assert found[damage].mean() > 0.7 and found.mean() < 3 * damage.mean()


def test_more_sensitivity_only_adds(cracked):
    low, high = (secco.detect(cracked[1], sensitivity=level) for level in (0.2, 0.8))
    assert (high >= low).all() and high.sum() > low.sum()
    with pytest.raises(secco.SeccoError, match="from 0 to 1"):
        secco.detect(cracked[1], sensitivity=50)


def test_depth_and_tiles_change_next_to_nothing(cracked, monkeypatch):
    whole = secco.detect(cracked[1])
    monkeypatch.setattr("secco.detection.TILE", 128)
    assert (secco.detect(cracked[1] * np.uint16(257)) != whole).mean() < 0.002
    assert secco.detect(cracked[1][:5, :3, 0]).shape == (5, 3)


def test_the_command_and_the_studio_propose_the_same_and_restore_nothing(cracked, cli, tmp_path):
    Image.fromarray(cracked[1]).save(tmp_path / "wall.png")
    assert cli("detect", tmp_path / "wall.png")[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["wall.png", "wall_mask.png"]
    assert np.array_equal(np.array(Image.open(tmp_path / "wall_mask.png")) > 0, secco.detect(cracked[1]))
    assert "already exists" in cli("detect", tmp_path / "wall.png")[1]
    project = Library(tmp_path).open("wall.png", unwatched)
    project.detect(1, unwatched)
    project.detect(0.5, unwatched)
    assert np.array_equal(project.layers.marks[:, :], secco.detect(cracked[1])) and not project.state()["filled"]


@given(st.integers(0, 2**32), st.sampled_from([64, 100]))
def test_wear_is_seeded(painting, seed, side):
    first, second = (worn(painting(side, side), np.random.default_rng(seed), [np.eye(50, dtype=bool)]) for _ in "ab")
    assert (first[0].shape, first[1].shape) == ((side, side, 3), (side, side))
    assert all(map(np.array_equal, first, second, strict=True))
