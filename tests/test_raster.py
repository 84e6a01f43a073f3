import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from secco.raster import Raster, upright


@given(st.sampled_from([(30, 20), (9, 40, 3)]), st.sampled_from([bool, np.uint8, np.uint16]), st.data())
def test_a_raster_behaves_as_an_array(shape, dtype, data):
    raster, array = Raster(shape, dtype, None), np.zeros(shape, dtype)
    for seed in range(4):
        starts = [data.draw(st.integers(0, side - 1)) for side in shape[:2]]
        box = tuple(slice(start, start + data.draw(st.integers(1, 50))) for start in starts)
        assert np.array_equal(raster[box], array[box])
        raster[box] = array[box] = np.random.default_rng(seed).integers(0, 999, array[box].shape).astype(dtype)
    assert np.array_equal(raster[:, :], array)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation, on_disk):
    stored = np.random.default_rng(0).integers(0, 255, (300, 520, 3), np.uint8)
    image = Image.fromarray(stored)
    image.getexif()[274] = orientation
    assert np.array_equal(upright(stored, orientation, None)[:, :], ImageOps.exif_transpose(image))
