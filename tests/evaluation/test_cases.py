import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from secco import SeccoError
from secco.evaluation.cases import PROTOCOLS, Cases, Protocol
from secco.evaluation.split import split
from secco.scan import read_rgb


@settings(max_examples=10)
@given(st.sampled_from(list(PROTOCOLS.values())), st.integers(0, 999))
def test_a_protocols_masks_fall_in_their_bands(pictures, protocol, seed):
    (group,) = Cases(pictures, protocol, seed=seed, limit=1)
    for case, (low, high) in zip(group, protocol.bands, strict=True):
        assert case.truth.shape == (protocol.size, protocol.size, 3)
        assert low <= 100 * case.damage.mean() <= high


def test_a_mask_follows_the_seed_and_the_name_alone(pictures, tmp_path):
    def masks(folder, seed):
        return {group[0].name: group[0].damage for group in Cases(folder, PROTOCOLS["hmat"], seed=seed)}

    shutil.copy(pictures / "5.png", tmp_path)
    everything = masks(pictures, 0)
    assert np.array_equal(masks(tmp_path, 0)["5"], everything["5"])
    assert not np.array_equal(masks(tmp_path, 1)["5"], everything["5"])
    assert not np.array_equal(everything["4"], everything["5"])


def test_a_pool_is_sorted_into_bands_and_scaled(pictures, tmp_path):
    for rows in (25, 45):
        Image.fromarray(np.arange(100)[:, None].repeat(100, 1) < rows).save(tmp_path / f"{rows}.png")
    (group,) = Cases(pictures, PROTOCOLS["hmat"], pool=tmp_path, limit=1)
    assert [case.damage.mean() for case in group] == pytest.approx([0.25, 0.45], abs=0.005)
    with pytest.raises(SeccoError, match="no mask is white on 30-40%"):
        Cases(pictures, PROTOCOLS["syformer"], pool=tmp_path)


def test_a_supplied_mask_is_cut_as_its_picture_is(tmp_path):
    marked = np.zeros((80, 160), bool)
    marked[20:40, 50:70] = True
    for folder, name in (("data", "a"), ("masks", "a_mask")):
        (tmp_path / folder).mkdir()
        Image.fromarray(marked).save(tmp_path / folder / f"{name}.png")
    ((case,),) = Cases(tmp_path / "data", Protocol(40, ()), masks=tmp_path / "masks")
    assert np.array_equal(case.truth[..., 0] > 127, case.damage)


def test_a_painting_is_cut_into_patches_that_do_not_overlap(painting, tmp_path):
    picture = painting(100, 140)
    Image.fromarray(picture).save(tmp_path / "wall.png")
    split(tmp_path / "wall.png", tmp_path / "parts", {"test": 3, "train": 9}, patch=32, seed=0)
    assert len(list(tmp_path.glob("parts/test/*"))) == 3
    patches = {path.stem: read_rgb(path) for path in tmp_path.glob("parts/*/*")}
    assert len(patches) == 12
    assert np.array_equal(patches["y32-x96"], picture[32:64, 96:128])
    with pytest.raises(SeccoError, match="has 12 patches"):
        split(tmp_path / "wall.png", tmp_path / "more", {"test": 13}, patch=32, seed=0)


def test_a_folder_is_dealt_into_parts_that_share_nothing(cli, pictures, tmp_path):
    assert cli("split", pictures, "-o", tmp_path, "--train", 5, "--validation", 1, "--test", 2)[0] == 0
    assert sorted(path.resolve() for path in tmp_path.glob("*/*")) == sorted(pictures.resolve().iterdir())
    assert "is not empty" in cli("split", pictures, "-o", tmp_path, "--train", 5, "--test", 2, "--seed", 1)[1]
