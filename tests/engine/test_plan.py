import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from secco.engine.plan import Survey, plan, plan_surfaces


@st.composite
def damages(draw):
    height, width = draw(st.integers(2, 2500)), draw(st.integers(2, 2500))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    damage = np.zeros((height, width), bool)
    for _ in range(draw(st.integers(1, 8))):
        (top, left), (rows, columns) = rng.integers(damage.shape), rng.choice([1, 5, 90, 700, 2500], 2)
        damage[top : top + rows, left : left + columns] = True
    damage[rng.integers(height), rng.integers(width)] = False
    return damage


def filled_by(window, damage):
    """Rows and columns in its box."""
    return window.locate(*np.nonzero(window.owned() & window.view(damage[window.box])))


@given(damages(), st.sampled_from([(768, 128), (256, 256), (768, 32), (64, 64)]))
def test_every_damaged_pixel_is_filled_once_by_a_window_that_sees_paint(damage, limits):
    missing, filled = damage.copy(), 0
    for window in plan(Survey.of(damage), *limits):
        hole, mine = missing[window.box], filled_by(window, damage)
        assert max(window.view(hole).shape) <= limits[0] * window.scale
        assert hole[mine].all()
        assert not window.view(hole).all()
        hole[mine], filled = False, filled + len(mine[0])
    assert not missing.any()
    assert filled == damage.sum()


@given(damages())
def test_every_damaged_pixel_is_resurfaced_once_by_a_window_that_sees_intact_paint(damage):
    visits = np.zeros(damage.shape, np.uint8)
    for window in plan_surfaces(Survey.of(damage)):
        assert not window.view(damage[window.box]).all()
        np.add.at(visits[window.box], filled_by(window, damage), 1)
    assert np.array_equal(visits, damage)


def test_intact_areas_cost_nothing():
    damage = np.zeros((8000, 8000), bool)
    damage[100:200, 100:200] = damage[7000:7100, 5000:5100] = True
    assert [damage[window.box].shape for window in plan(Survey.of(damage), 768, 128)] == [(256, 256)] * 2


def test_scattered_specks_are_packed_onto_sheets():
    damage = np.zeros((3001, 3003), bool)
    for top, left in np.random.default_rng(0).integers(0, 2950, (300, 2)):
        damage[top : top + (4, 30)[top % 2], left : left + (9, 30)[top % 2]] = True
    windows = plan(Survey.of(damage), 768, 128)
    assert sum(window.owned().size for window in windows) < damage.size / 2
    assert sum(len(filled_by(window, damage)[0]) for window in windows) == damage.sum()


def test_cracks_stay_at_full_scale_and_wide_losses_start_small():
    damage = np.zeros((3000, 3000), bool)
    damage[:, 100:103] = True
    assert {window.scale for window in plan(Survey.of(damage), 768, 128)} == {1}
    damage[1000:1900, 1000:1900] = True
    scales = [window.scale for window in plan(Survey.of(damage), 768, 128) if window.tiles is None]
    assert scales == sorted(scales, reverse=True)
    assert set(scales) == {8, 4, 2, 1}


@given(st.integers(0, 2**32), st.sampled_from([3, 30, 300]))
def test_windows_for_cracks_stay_narrow_however_many_there_are(seed, count):
    rng, damage = np.random.default_rng(seed), np.zeros((1500, 1700), bool)
    for top, left in rng.integers(0, 1490, (count, 2)):
        damage[top // 16 * 16 :, left:][:5, :900] = True
    for windows in (plan(Survey.of(damage), 768, 128), plan_surfaces(Survey.of(damage))):
        assert max(max(window.owned().shape) for window in windows) <= 384
        assert sum(len(filled_by(window, damage)[0]) for window in windows) == damage.sum()
