from pathlib import Path

import numpy as np
import pytest

import secco
from secco.damage.read import read_mask
from secco.scan import read_rgb

TINY = Path(__file__).parents[1] / "formats" / "3" / "model.secco"


def test_the_command_saves_the_map_that_python_gives(cli, wall):
    image, mask = wall
    assert cli("structure", image, "--mask", mask, "--model", TINY)[0] == 0
    expected = secco.structure_map(read_rgb(image), read_mask(mask), model=TINY)
    assert np.array_equal(read_rgb(image.with_name("wall-structure.png")), expected)
    assert "already exists" in cli("structure", image, "--mask", mask, "--model", TINY)[1]
    assert "draws no structure map" in cli("structure", image, "--mask", mask, "--model", "hmat", "--overwrite")[1]


@pytest.mark.parametrize(("shape", "bands"), [((70, 90), 3), ((40, 900), 1)])
def test_the_map_is_smooth_has_the_pictures_size_and_ignores_what_lay_in_the_hole(painting, shape, bands):
    picture, damage = painting(*shape)[..., :bands], np.zeros(shape, bool)
    damage[10:30, 21:50] = True
    drawn = secco.structure_map(picture, damage, model=TINY)
    assert drawn.shape == picture.shape
    assert np.array_equal(drawn, secco.structure_map(picture * ~damage[..., None], damage, model=TINY))
    assert np.corrcoef(drawn.ravel(), picture.ravel())[0, 1] > 0.7
    assert (
        np.square(np.diff(drawn.astype(int), axis=1)).mean()
        < np.square(np.diff(picture.astype(int), axis=1)).mean() / 2
    )
