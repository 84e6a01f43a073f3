import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import secco


def test_a_result_passes_only_with_the_mask_that_made_it(cli, wall):
    image, mask = wall
    result = secco.restore_file(image, mask, quality="fast", grow=2).output
    status, said = cli("verify", image, result, "--mask", mask, "--grow", 2)
    assert (status, "unchanged" in said) == (0, True)
    assert cli("verify", image, result, "--mask", mask)[0] == 1


@pytest.mark.parametrize("band", range(4))
def test_one_level_in_one_sample_fails(band, on_disk, tmp_path):
    samples = np.full((300, 40, 4), 999, np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", samples)
    samples[290, 7, band] += 1
    tifffile.imwrite(tmp_path / "b.tif", samples)
    Image.fromarray(np.eye(300, 40, dtype=bool)).save(tmp_path / "mask.png")
    verdict = secco.verify(tmp_path / "a.tif", tmp_path / "b.tif", tmp_path / "mask.png")
    assert not verdict
    assert "1 pixel outside the mask changed, by up to 1. The first is at x=7, y=290" in verdict.message


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda image: image.crop((0, 0, 50, 50)), {}, "50×50"),
        (lambda image: image.convert("RGBA"), {}, "with alpha"),
        (
            Image.Image.copy,
            {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
            "profile",
        ),
    ],
)
def test_another_size_kind_or_profile_fails(cli, wall, change, options, cause, tmp_path):
    change(Image.open(wall[0])).save(tmp_path / "b.png", **options)
    status, said = cli("verify", wall[0], tmp_path / "b.png", "--mask", wall[1])
    assert (status, cause in said) == (1, True)
