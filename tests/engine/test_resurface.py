import cv2
import numpy as np

import secco
from secco.damage.cells import CELL
from secco.engine.plan import Survey, plan_surfaces


def test_no_seam_shows_where_windows_meet():
    clouds = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 1, (260, 2600, 3)), (0, 0), 5)
    picture = (0.5 + 0.12 * clouds / clouds.std()).clip(0, 1).astype(np.float32)
    damage = np.zeros((260, 2600), bool)
    damage[80:180, 40:2560] = True
    joins = [
        window.box[1].start + CELL * window.cells.any(0).argmax() for window in plan_surfaces(Survey.of(damage))[1:]
    ]
    steps = np.abs(np.diff(secco.restore(picture, damage)[100:160], axis=1)).mean((0, 2))
    assert len(joins) >= 4
    assert steps[np.subtract(joins, 1)].mean() < 1.3 * steps[40:2560].mean()


def test_16_bits_keep_a_grain_finer_than_an_8_bit_level():
    rng = np.random.default_rng(0)
    picture = (np.linspace(30000, 30500, 200) + rng.normal(0, 40, (200, 200))).astype(np.uint16)
    damage = np.zeros((200, 200), bool)
    damage[70:130, 70:130] = True
    filled = secco.restore(picture, damage).astype(int)
    assert len(np.unique(filled[damage])) > 100
    assert np.abs(filled - picture)[damage].mean() < 257
    assert 0.5 < np.diff(filled[75:125, 75:125]).std() / np.diff(picture[:50].astype(int)).std() < 1.5


def test_a_band_crosses_a_deep_loss_sharp():
    picture = np.random.default_rng(0).normal((190, 160, 110), 4, (600, 900, 3))
    picture[290:320] -= 100
    damage = np.zeros((600, 900), bool)
    damage[200:400, 350:550] = True
    filled = secco.restore(picture.astype(np.uint8), damage)
    assert np.abs(filled - picture)[280:330, 430:470].mean() < 12


def test_a_loss_that_is_matched_at_a_reduced_scale_keeps_the_full_grain(monkeypatch):
    monkeypatch.setattr("secco.engine.plan.WIDEST_MARGIN", 96)
    picture = np.random.default_rng(0).normal((190, 160, 110), 6, (403, 501, 3)).astype(np.uint8)
    damage = np.zeros((403, 501), bool)
    damage[100:300, 300:] = True
    assert [window.scale for window in plan_surfaces(Survey.of(damage))] == [4]
    filled = secco.restore(picture, damage).astype(int)
    assert np.abs(filled[damage].mean(0) - (190, 160, 110)).max() < 4
    assert 0.8 < np.diff(filled[110:290, 310:], axis=1).std() / np.diff(filled[:90], axis=1).std() < 1.2


def test_a_smooth_picture_gets_no_speckle_of_colour():
    clouds = cv2.GaussianBlur(np.random.default_rng(1).normal(0, 1, (260, 700, 3)), (0, 0), 5)
    picture = (0.5 + 0.12 * clouds / clouds.std()).clip(0, 1).astype(np.float32)
    damage = np.zeros((260, 700), bool)
    damage[80:180, 40:660] = True
    filled = secco.restore(picture, damage)[100:160, 40:660]
    assert np.abs(np.diff(filled, axis=1)).mean() < 1.3 * np.abs(np.diff(picture, axis=1)).mean()
