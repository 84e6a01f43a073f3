import numpy as np
import pytest

import secco

DAMAGE = np.zeros((560, 200), bool)
DAMAGE[440:540, 40:160] = True
HEART = np.s_[450:530, 52:148]


def wall(colour):
    return np.random.default_rng(0).normal(colour, 2, (560, 200, 3)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("colour", [(190, 120, 70), (30, 40, 90), (235, 230, 215)])
def test_hatching_shows_up_close_and_keeps_the_colour_from_afar(colour):
    hatched = secco.restore(wall(colour), DAMAGE, quality="fast", render="hatched")[HEART].astype(float)
    across, down = (np.abs(np.diff(hatched, axis=axis)).mean() for axis in (1, 0))
    assert across > max(8, 5 * down)
    assert np.abs((hatched**2.2).mean((0, 1)) ** (1 / 2.2) - colour).max() < 3


def test_each_loss_gets_one_muted_tone_from_its_own_surroundings():
    picture, damage = wall((190, 120, 70)), DAMAGE.copy()
    picture[:200], damage[50:90, 50:90] = (30, 40, 90), True
    neutral = secco.restore(picture, damage, render="neutral").astype(int)
    (warm,), (dark,) = (np.unique(neutral[box].reshape(-1, 3), axis=0) for box in (HEART, np.s_[50:90, 50:90]))
    assert 30 < warm[0] - warm[2] < 100
    assert dark.max() == dark[2] < 90


@pytest.mark.parametrize("render", ["hatched", "neutral"])
def test_the_promises_hold(render):
    picture = wall((190, 120, 70))
    result = secco.restore(picture, DAMAGE, quality="fast", render=render)
    assert np.array_equal(result[~DAMAGE], picture[~DAMAGE])
    assert np.array_equal(result, secco.restore(picture * ~DAMAGE[..., None], DAMAGE, quality="fast", render=render))
