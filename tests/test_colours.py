import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile

import secco
from secco.scan import Header

DAMAGE = np.zeros((96, 96), bool)
DAMAGE[30:60, 30:66] = True


@pytest.fixture
def restored(tmp_path):
    def run(samples, **options):
        tifffile.imwrite(tmp_path / "a.tif", np.where(DAMAGE[..., None], 0, samples), **options)
        cv2.imwrite(tmp_path / "mask.png", DAMAGE * np.uint8(255))
        result = tifffile.imread(secco.restore_file(tmp_path / "a.tif", tmp_path / "mask.png").output)
        assert np.array_equal(result[~DAMAGE], samples[~DAMAGE])
        return result.astype(int)

    return run


@pytest.mark.parametrize("gamma", [1.0, 1.8])
def test_a_colour_outside_srgb_is_kept(restored, gamma, tmp_path):
    primaries = [0.7347, 0.2653, 1, 0.1596, 0.8404, 1, 0.0366, 0.0001, 1]  # ProPhoto's
    profile = imagecodecs.cms_profile("rgb", whitepoint=[0.3457, 0.3585, 1], primaries=primaries, gamma=gamma)
    green = np.random.default_rng(0).normal((3000, 40000, 2000), 150, (96, 96, 3)).astype(np.uint16)
    result = restored(green, iccprofile=profile)
    assert np.abs(result[DAMAGE].mean(0) - (3000, 40000, 2000)).max() < 300
    assert Header.read(tmp_path / "a.tif").colours.exponent == pytest.approx(gamma / 2.2, abs=0.03)


@pytest.mark.parametrize("inks", [(200, 120, 60, 0), (140, 60, 0, 70), (150, 100, 100, 250)])
def test_cmyk_is_filled_with_the_same_mix_of_inks(restored, inks):
    flat = np.random.default_rng(0).normal(inks, 1, (96, 96, 4)).clip(0, 255).astype(np.uint8)
    assert np.abs(restored(flat, photometric="separated")[DAMAGE].mean(0) - inks).max() < 8


def test_an_extra_band_does_not_keep_what_was_removed(restored, painting):
    samples = np.dstack([painting(96, 96), np.full((96, 96), 77, np.uint8)])
    assert (restored(samples, photometric="rgb", extrasamples=[0])[..., 3] == 77).all()
