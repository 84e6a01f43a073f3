from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from secco.synthesis import grain
from secco.synthesis.field import Field
from secco.synthesis.guided import synthesise
from secco.synthesis.level import Level

HOLE = np.zeros((120, 150), bool)
HOLE[40:84, 50:100] = True
HEART = np.s_[52:72, 62:88]


@pytest.fixture(scope="module")
def pool():
    with ThreadPoolExecutor(2) as executor:
        yield executor


def smudged(picture):
    return np.where(HOLE[..., None], cv2.GaussianBlur(picture, (0, 0), 8), picture)


def test_a_repeating_ornament_is_carried_through_a_smudge(pool):
    motif = cv2.GaussianBlur(np.random.default_rng(0).random((13, 11, 3), np.float32), (0, 0), 1)
    picture = np.tile(motif, (10, 14, 1))[:120, :150]
    guide = smudged(picture)
    filled = synthesise(guide, HOLE, ~HOLE, 0, pool, settled=~HOLE).image
    assert np.abs(filled - picture)[HEART].mean() < np.abs(guide - picture)[HEART].mean() / 4


def test_what_a_crisp_guide_draws_deep_in_a_hole_gives_way_to_real_paint(pool, monkeypatch):
    picture = np.random.default_rng(0).normal(0.5, 0.05, (120, 150, 3)).astype(np.float32)
    depth = cv2.distanceTransform(HOLE.view(np.uint8), cv2.DIST_L2, 5)
    busyness = grain.measure(picture, ~HOLE)
    assert [grain.crispness(guide, busyness, HOLE, depth) for guide in (smudged(picture), picture)] == [0, 1]
    crisp = synthesise(picture, HOLE, ~HOLE, 0, pool, settled=~HOLE).image
    monkeypatch.setattr(grain, "crispness", lambda *_: 0)
    smooth = synthesise(picture, HOLE, ~HOLE, 0, pool, settled=~HOLE).image
    assert np.abs(crisp - picture)[HEART].mean() > 2 * np.abs(smooth - picture)[HEART].mean()


def test_the_guide_sets_the_tone_and_the_paint_the_grain(pool):
    picture = np.random.default_rng(0).normal(0.5, 0.03, (120, 150, 1)).astype(np.float32).repeat(3, 2)
    picture += np.linspace(-0.2, 0.2, 150, dtype=np.float32)[:, None]
    filled, other = (synthesise(smudged(picture), HOLE, ~HOLE, seed, pool, settled=~HOLE).image for seed in (0, 1))
    assert filled[HEART].mean() == pytest.approx(picture[HEART].mean(), abs=0.01)
    assert np.diff(filled[HEART], axis=0).std() > 0.6 * np.diff(picture[HEART], axis=0).std()
    assert not np.array_equal(filled, other)


@pytest.mark.parametrize("cracked", [0, 0.3])
def test_only_intact_pixels_are_copied(pool, cracked):
    rng = np.random.default_rng(0)
    intact = ~HOLE & (rng.random(HOLE.shape) >= cracked)
    source = np.where(intact[..., None], 0, np.ones((120, 150, 4), np.float32))
    level = Level(source, HOLE.astype(np.float32), intact.astype(np.float32), HOLE.astype(np.float32))
    field, target = Field(level, None), source.copy()
    field.search(target, 150, rng, pool)
    field.vote(target, 4, pool)
    assert set(np.unique(target)) <= {0, 1}  # a pixel with no intact source is left alone, never mixed
    assert target[HOLE].mean() <= cracked
    assert np.array_equal(target[~HOLE], source[~HOLE])
