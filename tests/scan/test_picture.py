"""Samples. Files are written and read back with Pillow, tifffile and imagecodecs, not with secco's own code."""

import sys
import zlib
from functools import partial

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from secco import SeccoError
from secco.scan import Scan, decode, lossless_suffix


@pytest.fixture
def image(painting):
    return Image.fromarray(painting(40, 60))


def noise(bands, dtype, size=(270, 300)):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (*size, bands), dtype, True).squeeze()


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".jp2", ".bmp"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("bands", [1, 2, 3, 4])
def test_samples_survive_even_under_transparency(bands, dtype, suffix, tmp_path):
    samples, source, target = noise(bands, dtype) & 0xF1, tmp_path / "壁 [1].png", tmp_path / f"壁 [2]{suffix}"
    source.write_bytes(imagecodecs.png_encode(samples))
    if bands not in {".webp": (3, 4), ".bmp": (1, 3)}.get(suffix, [bands]) or (dtype == np.uint16 and "b" in suffix):
        with pytest.raises(SeccoError, match=r"cannot hold.*Write a \.png"):
            Scan.open(source).save(target)
    else:
        Scan.open(source).save(target)
        assert np.array_equal(Image.open(target) if suffix == ".bmp" else imagecodecs.imread(target), samples)
        assert np.array_equal(Scan.open(target).pixels.squeeze(), samples)


TIFFS = {
    "plain": {},
    "big-endian": {"byteorder": ">", "bigtiff": True, "compression": "lzw", "predictor": True},
    "one strip": {"compression": "zlib", "rowsperstrip": 999},
    "planes": {"planarconfig": "separate", "compression": "packbits"},
    "tiled planes": {"planarconfig": "separate", "tile": (64, 64), "compression": "zlib"},
    "zstd": {"compression": "zstd", "tile": (64, 128)},
    "lzma": {"compression": "lzma"},
    "jpeg 2000": {"compression": "jpeg2000", "tile": (128, 128), "compressionargs": {"reversible": True}},
    "cmyk": {"photometric": "separated", "bands": 4},
    "cmyk and alpha": {"photometric": "separated", "extrasamples": [2], "bands": 5},
    "premultiplied": {"extrasamples": [1], "bands": 4},
    "extra band": {"extrasamples": [0], "bands": 4},
    "grey and two more": {"photometric": "minisblack", "planarconfig": "contig", "extrasamples": [2, 0]},
    "white zero": {"photometric": "miniswhite", "bands": 1},
    "white zero, zstd": {"photometric": "miniswhite", "bands": 1, "compression": "zstd"},
}


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("name", TIFFS)
def test_a_tiff_comes_back_with_its_samples_and_their_meaning(name, dtype, on_disk, tmp_path):
    options = {"photometric": "rgb"} | TIFFS[name]
    samples = noise(options.pop("bands", 3), dtype)
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(samples, 2, 0) if "planes" in name else samples, **options)
    Scan.open(tmp_path / "a.tif").save(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "a.tif") as source, tifffile.TiffFile(tmp_path / "b.tif") as result:
        assert np.array_equal(result.asarray(), samples)
        for field in ("photometric", "extrasamples"):
            assert getattr(result.pages.first, field) == getattr(source.pages.first, field)


@pytest.mark.parametrize("compression", ["group4", "jpeg", "tiff_lzw", "zstd"])
@pytest.mark.parametrize("mode", ["1", "P", "RGB"])
def test_bilevel_palette_and_jpeg_tiffs_read_as_they_display(image, mode, compression, tmp_path):
    if {"group4": "1", "jpeg": "RGB"}.get(compression, mode) == mode:
        image.convert(mode).save(tmp_path / "a.tif", compression=compression)
    else:
        image.convert(mode).save(tmp_path / "a.tif")
    assert np.array_equal(decode.read_rgb(tmp_path / "a.tif"), Image.open(tmp_path / "a.tif").convert("RGB"))


@pytest.mark.parametrize("nested", [False, True])
def test_pyramid_levels_are_made_anew(nested, on_disk, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for level in range(3):
            options = {"subfiletype": 1} if level else {"subifds": 2 * nested}
            writer.write(noise(3, np.uint16, (601 >> level, 530 >> level)), tile=(64, 64), metadata=None, **options)
    scan = Scan.open(tmp_path / "a.tif")
    scan.pixels[200:400, 100:300] = np.full((200, 200, 3), 5, np.uint16)
    scan.save(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as result:
        levels = [level.asarray() for level in result.series[0].levels]
    assert [level.shape[:2] for level in levels] == [(601, 530), (301, 265), (151, 133)]
    assert (levels[2][50:100, 25:75] == 5).all()


def test_a_ten_bit_avif_stays_deep(tmp_path):
    ramp = np.tile(np.arange(1024, dtype=np.uint16)[None, :, None], (16, 1, 3))
    (tmp_path / "a.avif").write_bytes(imagecodecs.avif_encode(ramp, 100, bitspersample=10))
    assert np.abs(Scan.open(tmp_path / "a.avif").pixels / 65535 - ramp / 1023).max() < 0.002


def test_the_default_format_loses_nothing(image, tmp_path):
    expected = {
        "a.JPG": ".png",
        "a.bmp": ".png",
        "a.avif": ".png",
        "a.TIFF": ".TIFF",
        "a.jp2": ".jp2",
        "cmyk.jpg": ".tif",
    }
    for name, suffix in expected.items():
        image.convert("CMYK" if "cmyk" in name else "RGB").save(tmp_path / name)
        assert lossless_suffix(tmp_path / name) == suffix


def cut_short(image, path):
    image.save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])


def unknown_codec(image, path):
    tifffile.imwrite(path, np.array(image))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["Compression"].overwrite(40000)


def spoilt(image, path, **layout):
    tifffile.imwrite(path, np.array(image), compression="zlib", **layout)
    data = path.read_bytes()
    path.write_bytes(data[:-900] + bytes(600) + data[-300:])


UNSUPPORTED = {
    "floats.tif": (lambda image, path: tifffile.imwrite(path, np.ones((9, 9), np.float32)), "32-bit"),
    "chroma.tif": (lambda image, path: image.convert("YCbCr").save(path), "YCBCR"),
    "detail.tif": (lambda image, path: image.save(path, save_all=True, append_images=[image.reduce(2)]), "pages"),
    "lab.tif": (lambda image, path: image.convert("LAB").save(path), "CIELAB"),
    "pages.tif": (lambda image, path: image.save(path, save_all=True, append_images=[image]), "pages"),
    "frames.png": (lambda image, path: image.save(path, save_all=True, append_images=[image.rotate(9)]), "frames"),
    "frames.webp": (lambda image, path: image.save(path, save_all=True, append_images=[image.rotate(9)]), "frames"),
    "codec.tif": (unknown_codec, "codec"),
    "spoilt tiles.tif": (partial(spoilt, tile=(16, 16)), "damaged"),
    "spoilt strips.tif": (partial(spoilt, rowsperstrip=8), "damaged"),
    "moving.gif": (lambda image, path: image.save(path), "not a readable"),
    "text.png": (lambda image, path: path.write_text("wall"), "not a readable"),
    "absent.png": (lambda image, path: None, "no such file"),
    **{f"short.{suffix}": (cut_short, "cut short") for suffix in ("png", "jpg", "tif", "webp", "avif", "bmp", "jp2")},
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_would_be_degraded_is_refused(image, name, large, request, tmp_path):
    if large:
        request.getfixturevalue("on_disk")
    write, cause = UNSUPPORTED[name]
    write(image, tmp_path / name)
    with pytest.raises(SeccoError, match=f"{name}: .*{cause}"):
        Scan.open(tmp_path / name)


@pytest.mark.parametrize(("name", "options"), [("a.jp2", {}), ("a.tif", {"compression": "zstd"})])
def test_a_missing_codec_names_its_install_line(image, name, options, monkeypatch, tmp_path):
    image.save(tmp_path / name, **options)
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    with pytest.raises(SeccoError, match=r"pip install .*codecs"):
        Scan.open(tmp_path / name)


@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_unknown_and_careless_tiff_tags_are_harmless(image, tile, tmp_path):
    careless = [(65000, 2, None, "scanner note"), (33723, 12, 1, 1.0), (315, 3, 1, 5)]
    tifffile.imwrite(tmp_path / "a.tif", np.array(image), tile=tile, compression="lzw", extratags=careless)
    assert np.array_equal(Scan.open(tmp_path / "a.tif").pixels, image)


def test_a_palette_of_greys_and_opencvs_unlabelled_alpha_are_read(image, tmp_path):
    image.convert("L").convert("P").save(tmp_path / "grey.tif")
    assert np.array_equal(decode.read_rgb(tmp_path / "grey.tif"), image.convert("L").convert("RGB"))
    cv2.imwrite(tmp_path / "clear.tif", samples := noise(4, np.uint8))
    scan = Scan.open(tmp_path / "clear.tif")
    assert scan.colours.alpha == 3
    assert np.array_equal(scan.pixels, samples[..., [2, 1, 0, 3]])


def test_a_png_that_libpng_only_warns_about_is_read(image, tmp_path):
    (info := PngImagePlugin.PngInfo()).add(b"sBIT", b"\0")
    image.save(tmp_path / "a.png", pnginfo=info)
    assert np.array_equal(Scan.open(tmp_path / "a.png").pixels, image)


def test_a_picture_past_the_limit_is_refused(wall, monkeypatch):
    monkeypatch.setattr(decode, "MAX_PIXELS", 1000)
    with pytest.raises(SeccoError, match="90×70 is over the limit"):
        Scan.open(wall[0])


def test_a_rewritten_file_is_read_afresh(tmp_path):
    for level in (1, 2):
        Image.new("L", (4, 4), level).save(tmp_path / "a.png")
        assert (Scan.open(tmp_path / "a.png").pixels == level).all()


@pytest.mark.parametrize("height", [1, 256, 1300])
def test_the_strips_of_a_png_make_one_valid_stream(height, painting, wall, tmp_path):
    Scan.open(wall[0]).showing(picture := painting(height, 40)).save(tmp_path / "tall.png")
    data, stream = (tmp_path / "tall.png").read_bytes()[8:], b""
    while data:
        length = int.from_bytes(data[:4])
        stream, data = stream + data[8 : 8 + length] * (data[4:8] == b"IDAT"), data[12 + length :]
    assert len(zlib.decompress(stream)) == height * (1 + 40 * 3)  # this checks the stream's end and its checksum
    assert np.array_equal(Image.open(tmp_path / "tall.png"), picture)
