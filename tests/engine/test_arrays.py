"""The promises, on the shipped model."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import secco
from secco.damage.simulate import simulate

QUALITIES = ["fast", "best"]


@given(
    st.integers(2, 150),
    st.integers(2, 150),
    st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    st.sampled_from([np.uint8, np.uint16, np.float32, np.float64]),
    st.sampled_from(QUALITIES),
    st.integers(0, 2**32),
)
def test_intact_samples_stay_and_hidden_ones_have_no_influence(height, width, bands, dtype, quality, seed):
    rng = np.random.default_rng(seed)
    floats = np.dtype(dtype).kind == "f"
    image = (rng.random((height, width, *bands)) * (1 if floats else np.iinfo(dtype).max)).astype(dtype)
    damage = simulate("blobs", (height, width), rng.uniform(0.05, 0.7), rng)
    original, other = image.copy(), image.copy()
    other.reshape(height, width, -1)[damage, : 3 if bands > (2,) else 1] = np.nan if floats else 0

    filled = secco.restore(image, damage, quality=quality, seed=seed)

    assert (filled.shape, filled.dtype) == (image.shape, image.dtype)
    assert np.array_equal(image, original)
    assert np.array_equal(filled[~damage], image[~damage])
    assert np.array_equal(filled, secco.restore(other, damage, quality=quality, seed=seed))
    if bands in [(2,), (4,)]:
        assert np.array_equal(filled[..., -1], image[..., -1])


@pytest.mark.parametrize("shape", [(13, 9), (37, 51)])
def test_a_fill_repeats_to_the_last_bit_wherever_its_arrays_lie_in_memory(shape):
    rng = np.random.default_rng(953)
    image, damage = rng.random(shape, np.float32), simulate("blobs", shape, 0.6, rng)
    ballast, fills = [], set()
    for _ in range(12):
        ballast += [np.empty(size, np.float32) for size in (*rng.integers(1, 2000, 8), image.size, image.size)]
        fills.add(secco.restore(image, damage).tobytes())
    assert len(fills) == 1


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_line_is_carried_across_a_loss(quality):
    picture = np.full((192, 192, 3), (205, 180, 140), np.uint8)
    cv2.line(picture, (0, 50), (191, 140), (90, 40, 30), 9, cv2.LINE_AA)
    damage = np.zeros((192, 192), bool)
    damage[50:140, 82:110] = True
    ours = secco.restore(picture, damage, quality=quality)
    classical = cv2.inpaint(picture, damage.astype(np.uint8), 3, cv2.INPAINT_NS)
    assert cv2.PSNR(ours, picture) > cv2.PSNR(classical, picture) + 3


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_loss_wider_than_the_window_takes_its_surroundings_colour(quality):
    rows = np.linspace(90, 150, 1100)[:, None, None]
    picture = (np.zeros((1100, 1200, 3)) + rows + [60, 0, -40]).astype(np.uint8)
    damage = np.zeros((1100, 1200), bool)
    damage[150:950, 200:1000] = True
    filled = secco.restore(picture, damage, quality=quality).astype(int)
    assert np.abs(filled - picture)[damage].mean() < 8
    assert max(np.abs(np.diff(filled, axis=axis)).max() for axis in (0, 1)) <= 6


@pytest.mark.parametrize("quality", QUALITIES)
def test_threads_and_memory_order_do_not_change_the_result(painting, quality):
    picture, damage = painting(130, 170), simulate("brush", (130, 170), 0.3, np.random.default_rng(0))
    one = secco.restore(picture, damage, quality=quality, threads=1)
    assert np.array_equal(
        one, secco.restore(np.asfortranarray(picture), np.asfortranarray(damage), quality=quality, threads=2)
    )


def test_any_inpainter_fits_the_seam(painting):
    class Red:
        window, multiple = 256, 8

        def __call__(self, image, damage, seed):
            assert not image[damage].any()
            return np.full(image.shape, (1, 0, 0), np.float32)

    picture, damage = painting(600, 700), simulate("cracks", (600, 700), 0.02, np.random.default_rng(0))
    expected = np.where(damage[..., None], (255, 0, 0), picture)
    assert np.array_equal(secco.restore(picture, damage, model=Red(), quality="fast"), expected)


PICTURE, DAMAGE = np.zeros((8, 8, 3), np.uint8), np.eye(8, dtype=bool)


@pytest.mark.parametrize(
    ("image", "damage", "options", "cause"),
    [
        (PICTURE, DAMAGE * 255, {}, "boolean"),
        (PICTURE, DAMAGE[:4], {}, "shape"),
        (PICTURE, DAMAGE | True, {}, "everywhere"),
        (PICTURE.astype(int), DAMAGE, {}, "uint8"),
        (PICTURE + 255.0, DAMAGE, {}, "outside"),
        (PICTURE.transpose(2, 0, 1), DAMAGE, {}, "bands"),
        (PICTURE, DAMAGE, {"quality": "good"}, "quality"),
        (PICTURE, DAMAGE, {"model": "lama"}, "no such model.*hmat"),
        (PICTURE, DAMAGE, {"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_named(image, damage, options, cause):
    with pytest.raises(secco.SeccoError, match=cause):
        secco.restore(image, damage, **options)
