import cv2
import numpy as np
import pytest
from PIL import Image

from secco import SeccoError
from secco.damage.read import Marking, open_damaged, read_mask
from secco.scan import Header

HOLE = np.zeros((60, 80), bool)
HOLE[10:30, 20:50] = True
WHITE = HOLE.astype(np.uint8) * 255
BLACK = np.zeros_like(WHITE)


def palette():
    image = Image.fromarray(HOLE.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


SAVED_AS = {
    "white.png": Image.fromarray(WHITE),
    "zero-one.png": Image.fromarray(HOLE.astype(np.uint8)),
    "one-bit.png": Image.fromarray(HOLE),
    "one-bit.tif": Image.fromarray(HOLE),
    "sixteen-bit.png": Image.fromarray(HOLE.astype(np.uint16) * 65535),
    "ringing.jpg": Image.fromarray(WHITE),
    "palette.png": palette(),
    "opaque.png": Image.fromarray(WHITE).convert("RGBA"),
    "clear-margin.png": Image.fromarray(np.dstack([WHITE, ~BLACK * (np.arange(80) < 75)])),
    "black-strokes.png": Image.fromarray(np.dstack([BLACK, BLACK, BLACK, WHITE])),
    "faint-red-strokes.png": Image.fromarray(np.dstack([~BLACK, ~WHITE, ~WHITE, WHITE // 3])),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_masks_as_people_save_them_read_alike(name, tmp_path):
    SAVED_AS[name].save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name), HOLE)


def test_a_soft_edge_is_cut_at_half(tmp_path):
    soft = cv2.GaussianBlur(WHITE, (0, 0), 2)
    Image.fromarray(soft).save(tmp_path / "soft.png")
    assert np.array_equal(read_mask(tmp_path / "soft.png"), soft > 127)


@pytest.mark.parametrize("level", [1, 100])
def test_a_second_grey_label_is_not_guessed_at(level, tmp_path):
    labels = WHITE.copy()
    labels[45:55, 60:75] = level
    Image.fromarray(labels).save(tmp_path / "labels.png")
    with pytest.raises(SeccoError, match=r"labels\.png.*grey"):
        read_mask(tmp_path / "labels.png")


@pytest.fixture
def damage(tmp_path):
    def read(mask, invert=False, resize=False, grow=0, labels=()):
        Image.new("RGB", (80, 60)).save(tmp_path / "wall.png")
        (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(tmp_path / "mask.png")
        return open_damaged(
            Header.read(tmp_path / "wall.png"), tmp_path / "mask.png", Marking(invert, resize, grow, labels)
        )[1].marks

    return read


def test_a_mask_is_scaled_only_when_asked_and_never_stretched(damage):
    with pytest.raises(SeccoError, match=r"40×30.*80×60.*--resize-mask"):
        damage(WHITE[::2, ::2])
    assert np.array_equal(damage(WHITE[::2, ::2], resize=True), HOLE)
    with pytest.raises(SeccoError, match=r"80×30.*80×60"):
        damage(WHITE[::2], resize=True)


def test_a_hairline_survives_shrinking(damage):
    large = np.zeros((240, 320), np.uint8)
    large[101] = 255
    assert damage(large, resize=True)[25].all()


def test_invert_then_grow(damage):
    grown = damage(~WHITE, invert=True, grow=3)
    assert grown[7:33, 20:50].all()
    assert grown[:, 35].sum() == 26
    assert not grown[7, 17]


def test_a_full_mask_is_refused(damage):
    with pytest.raises(SeccoError, match=r"mask\.png.*--invert-mask"):
        damage(~BLACK)


def test_labels_of_a_picture_go_by_value_index_or_colour(damage):
    indices = HOLE.astype(np.uint8) * 2
    indices[45:55, 60:75] = 1
    indexed = Image.fromarray(indices)
    indexed.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    assert np.array_equal(damage(indices, labels=("2",)), HOLE)
    assert np.array_equal(damage(indexed, labels=("2",)), HOLE)
    assert np.array_equal(damage(indexed.convert("RGB"), labels=("#008000",)), HOLE)
    assert np.array_equal(damage(indexed, labels=("1", "2")), indices > 0)
    assert np.array_equal(damage(indexed), indices > 0)
    for label, cause in (("7", "no pixel"), ("loss", "no names")):
        with pytest.raises(SeccoError, match=cause):
            damage(indices, labels=(label,))


@pytest.mark.parametrize("scale", [1, 0.3, 1.7])
def test_strips_leave_no_trace(scale, on_disk, monkeypatch, tmp_path):
    marks = cv2.blur(np.random.default_rng(0).random((round(700 * scale), round(100 * scale))), (9, 9)) > 0.56
    Image.fromarray(marks).save(tmp_path / "mask.png")
    Image.new("L", (100, 700)).save(tmp_path / "wall.png")
    arguments = Header.read(tmp_path / "wall.png"), tmp_path / "mask.png", Marking(resize=True, grow=3)
    _, damage = open_damaged(*arguments)
    monkeypatch.setattr("secco.raster.STRIP", 2048)
    assert np.array_equal(damage.marks[:, :], open_damaged(*arguments)[1].marks[:, :])
    assert 0 < damage.pixels == damage.marks[:, :].sum()
