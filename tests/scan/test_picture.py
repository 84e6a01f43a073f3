"""Files are written and read back with Pillow and tifffile, not with libvips."""

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from secco import SeccoError
from secco.scan import Scan, picture

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description GImage:Data="SECRET"><dc:title>Cave 257</dc:title>'
    b"<xmp:Thumbnails><rdf:li><xmpGImg:image>SECRET</xmpGImg:image></rdf:li></xmp:Thumbnails>"
    b"</rdf:Description></rdf:RDF></x:xmpmeta>"
)
IPTC_CAPTION = b"\xff\xed\0\x24Photoshop 3.0\x008BIM\4\4\0\0\0\0\0\x08\x1c\2\x78\0\3Cat"
ARTIST, ORIENTATION, EXIF, MAKER_NOTE, TAKEN = 315, 274, 0x8769, 0x927C, 0x9003


@pytest.fixture
def image(painting):
    return Image.fromarray(painting(40, 60))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA"])
def test_samples_survive_even_under_transparency(mode, suffix, tmp_path):
    samples = np.random.default_rng(0).integers(0, 3, (20, 30, len(mode)), np.uint8).squeeze() * 100
    source, target = tmp_path / "壁 [1].png", tmp_path / f"壁 [2]{suffix}"
    Image.fromarray(samples).save(source)
    if suffix == ".webp" and "L" in mode:
        with pytest.raises(SeccoError, match="grey"):
            Scan.open(source).save(target)
    else:
        Scan.open(source).save(target)
        assert np.array_equal(Image.open(target), samples)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_profile_resolution_and_xmp_carry_over_without_thumbnails(image, suffix, tmp_path):
    image.save(tmp_path / "a.jpg", icc_profile=PROFILE, dpi=(600, 600), xmp=XMP)
    Scan.open(tmp_path / "a.jpg").save(tmp_path / f"b{suffix}")
    info = Image.open(tmp_path / f"b{suffix}").info
    assert info["icc_profile"] == PROFILE
    assert float(info["dpi"][0]) == pytest.approx(600, abs=0.1)
    xmp = info.get("xmp") or info["XML:com.adobe.xmp"].encode()
    assert b"Cave 257" in xmp
    assert b"SECRET" not in xmp


def test_exif_carries_over_upright_and_without_previews(image, tmp_path):
    exif = Image.Exif()
    exif[ARTIST], exif[ORIENTATION] = "Studio (east wing)", 6
    exif.get_ifd(EXIF).update({MAKER_NOTE: b"SECRET preview", TAKEN: "2020:01:02 03:04:05"})
    image.save(tmp_path / "plain.jpg", exif=exif)
    marked = pyvips.Image.new_from_file(str(tmp_path / "plain.jpg")).copy()
    marked.set_type(pyvips.GValue.blob_type, "jpeg-thumbnail-data", b"\xff\xd8SECRET thumbnail\xff\xd9")
    marked.jpegsave(str(tmp_path / "a.jpg"))
    assert b"SECRET thumbnail" in (tmp_path / "a.jpg").read_bytes()

    scan = Scan.open(tmp_path / "a.jpg")
    scan.save(tmp_path / "b.png")

    result = Image.open(tmp_path / "b.png")
    assert np.array_equal(ImageOps.exif_transpose(result), scan.pixels)
    assert np.abs(scan.pixels.astype(int) - ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg"))).max() <= 2
    assert result.getexif()[ARTIST] == "Studio (east wing)"
    assert result.getexif().get_ifd(EXIF)[TAKEN] == "2020:01:02 03:04:05"
    assert b"SECRET" not in result.info["exif"]
    with pytest.raises(SeccoError, match="EXIF"):
        scan.save(tmp_path / "b.tif")


def chunk(kind, data):
    info = PngImagePlugin.PngInfo()
    info.add(kind, data)
    return info


def cut_short(image, path):
    image.save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])


UNSUPPORTED = {
    "deep.png": (lambda image, path: Image.fromarray(np.ones((9, 9), np.uint16)).save(path), "16-bit"),
    "print.jpg": (lambda image, path: image.convert("CMYK").save(path), "CMYK"),
    "pages.tif": (lambda image, path: image.save(path, save_all=True, append_images=[image]), "pages"),
    "frames.png": (lambda image, path: image.save(path, save_all=True, append_images=[image.rotate(9)]), "frames"),
    "credited.tif": (lambda image, path: image.save(path, tiffinfo={ARTIST: "Studio"}), "Artist"),
    "infrared.tif": (
        lambda image, path: tifffile.imwrite(path, np.ones((9, 9, 4), np.uint8), photometric="rgb", extrasamples=[0]),
        "extra",
    ),
    "linear.png": (lambda image, path: image.save(path, pnginfo=chunk(b"gAMA", (100000).to_bytes(4))), "gamma"),
    "captioned.jpg": (lambda image, path: image.save(path, extra=IPTC_CAPTION), "IPTC"),
    "moving.gif": (lambda image, path: image.save(path), "not a readable"),
    "short.png": (cut_short, "cut short"),
    "short.jpg": (cut_short, "cut short"),
    "text.png": (lambda image, path: path.write_text("wall"), "not a readable"),
    "absent.png": (lambda image, path: None, "no such file"),
}


@pytest.mark.parametrize("name", UNSUPPORTED)
def test_what_would_be_degraded_is_refused(image, name, tmp_path):
    write, cause = UNSUPPORTED[name]
    write(image, tmp_path / name)
    with pytest.raises(SeccoError, match=f"{name}: .*{cause}"):
        Scan.open(tmp_path / name)


def test_an_unknown_tiff_tag_is_harmless(image, tmp_path):
    image.save(tmp_path / "a.tif", tiffinfo={65000: "scanner note"})
    assert np.array_equal(Scan.open(tmp_path / "a.tif").pixels, image)


def test_a_png_that_libpng_only_warns_about_is_read(image, tmp_path):
    image.save(tmp_path / "a.png", pnginfo=chunk(b"sBIT", b"\0"))
    assert np.array_equal(Scan.open(tmp_path / "a.png").pixels, image)


def test_a_picture_past_the_limit_is_refused(wall, monkeypatch):
    monkeypatch.setattr(picture, "MAX_PIXELS", 1000)
    with pytest.raises(SeccoError, match="90×70 is over the limit"):
        Scan.open(wall[0])


def test_a_rewritten_file_is_read_afresh(tmp_path):
    for level in (1, 2):
        Image.new("L", (4, 4), level).save(tmp_path / "a.png")
        assert (Scan.open(tmp_path / "a.png").pixels == level).all()
