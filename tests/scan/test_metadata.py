"""Results are read back with Pillow and tifffile."""

from xml.etree import ElementTree

import imagecodecs
import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from secco import SeccoError
from secco.scan import Scan, tags, xmp

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:dc="dc" xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" GImage:Data="SECRET"'
    b' tiff:Orientation="6" e:DigitalSourceType="digitalCapture"><dc:title>Cave 257</dc:title>'
    b"<xmp:Thumbnails><rdf:li><xmpGImg:image>SECRET</xmpGImg:image></rdf:li></xmp:Thumbnails>"
    b"</rdf:Description></rdf:RDF></x:xmpmeta>"
)
CAPTION = b"\x1c\2\x78\0\3Cat"
ARTIST, ORIENTATION, EXIF, GPS, MAKER_NOTE, TAKEN = 315, 274, 0x8769, 0x8825, 0x927C, 0x9003
INTEROP = 0xA005
NAME = "敦煌 studio, façade".encode()


@pytest.fixture
def image(painting):
    return Image.fromarray(painting(40, 60))


@pytest.fixture
def photo(image, tmp_path):
    exif = Image.Exif()
    exif[ARTIST], exif[ORIENTATION] = NAME, 6
    exif.get_ifd(EXIF).update({MAKER_NOTE: b"SECRET preview", TAKEN: "2020:01:02 03:04:05", INTEROP: {1: "R03"}})
    exif.get_ifd(GPS).update({1: "N", 2: (40.0, 2.0, 14.5)})
    block = b"Photoshop 3.0\x008BIM\4\4\0\0\0\0\0\x14" + CAPTION + b"\x1c\2\xca\0\7SECRET.8BIM\4\x0c\0\0\0\0\0\6SECRET"
    extra = b"\xff\xed" + (2 + len(block)).to_bytes(2) + block
    image.save(tmp_path / "a.jpg", exif=exif, icc_profile=PROFILE, dpi=(600, 300), xmp=XMP, extra=extra)
    return tmp_path / "a.jpg"


@pytest.mark.parametrize("by_way_of", [None, ".png", ".tif", ".webp", ".jp2", ".jpg", ".avif"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_metadata_carries_over_upright_and_without_previews(photo, by_way_of, suffix, tmp_path):
    if by_way_of:
        Scan.open(photo).labelled().save(photo := tmp_path / f"between{by_way_of}")
    Scan.open(photo).labelled().save(target := tmp_path / f"b{suffix}")

    result = Image.open(target)
    exif, packet = result.getexif(), result.info["xmp"]
    assert result.size == (40, 60)
    assert exif.get(ORIENTATION, 1) == 1
    assert result.info["icc_profile"] == PROFILE
    assert np.array(result.info["dpi"], float) == pytest.approx((300, 600), abs=0.02)
    assert exif[ARTIST].encode("latin-1") == NAME
    assert exif.get_ifd(EXIF)[TAKEN] == "2020:01:02 03:04:05"
    assert exif.get_ifd(INTEROP)[1] == "R03"
    assert exif.get_ifd(GPS)[2] == (40, 2, 14.5)
    assert (b"Cave 257" in packet, b"Orientation" in packet, b"digitalCapture" in packet) == (True, False, False)
    (label,) = ElementTree.fromstring(packet).iter("{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}DigitalSourceType")
    assert label.text.endswith("/compositeWithTrainedAlgorithmicMedia")
    assert b"SECRET" not in target.read_bytes()
    assert by_way_of in (".webp", ".avif") or Scan.open(target).about.iptc == CAPTION
    if by_way_of not in (".jpg", ".avif"):
        assert np.abs(np.int16(result) - ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg"))).max() <= 2


def test_an_exif_thumbnail_is_dropped(photo, tmp_path):
    marked = pyvips.Image.new_from_file(str(photo)).copy()
    marked.set_type(pyvips.GValue.blob_type, "jpeg-thumbnail-data", b"\xff\xd8THUMBNAIL\xff\xd9")
    marked.jpegsave(str(tmp_path / "b.jpg"))
    Scan.open(tmp_path / "b.jpg").save(tmp_path / "c.png")
    assert [b"THUMBNAIL" in (tmp_path / name).read_bytes() for name in ("b.jpg", "c.png")] == [True, False]


@pytest.mark.parametrize("order", "<>")
def test_a_tiff_keeps_its_tags_but_not_photoshops_copies(image, order, tmp_path):
    kept = [
        (ARTIST, 2, None, NAME),
        (318, 5, 2, (31, 100, 33, 100)),
        (33550, 12, 3, (0.5, 0.5, 0)),
        (65000, 2, None, "scanner note"),
    ]
    copies = [(34377, 1, 6, b"SECRET"), (37724, 7, 6, b"SECRET")]
    options = {"resolution": (100, 200), "resolutionunit": "centimeter", "description": NAME, "software": "Scan 1"}
    tifffile.imwrite(
        tmp_path / "a.tif", np.array(image), byteorder=order, extratags=kept + copies, metadata=None, **options
    )
    Scan.open(tmp_path / "a.tif").save(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "a.tif") as source, tifffile.TiffFile(tmp_path / "b.tif") as result:
        for code in (ARTIST, 318, 33550, 65000, 270, 305, 282, 283, 296):
            assert result.pages.first.tags[code].value == source.pages.first.tags[code].value
    assert b"SECRET" not in (tmp_path / "b.tif").read_bytes()
    with pytest.raises(SeccoError, match=r"GeoTIFF.*\.tif"):
        Scan.open(tmp_path / "a.tif").save(tmp_path / "b.png")


def test_a_bigtiff_takes_exif(photo, monkeypatch, tmp_path):
    monkeypatch.setattr("secco.scan.tiff.CLASSIC_BYTES", 0)
    Scan.open(photo).save(tmp_path / "b.tif")
    with tifffile.TiffFile(tmp_path / "b.tif") as result:
        assert result.is_bigtiff
        assert result.pages.first.tags["ExifTag"].value["DateTimeOriginal"] == "2020:01:02 03:04:05"
    assert TAKEN in Scan.open(tmp_path / "b.tif").about.exif[tags.EXIF]


def test_a_png_keeps_its_text_and_gamma(image, tmp_path):
    info = PngImagePlugin.PngInfo()
    info.add(b"gAMA", (100000).to_bytes(4))
    info.add_text("Author", "敦煌", zip=True)
    info.add_text("Wall", "façade", zip=True)
    image.save(tmp_path / "a.png", pnginfo=info)
    Scan.open(tmp_path / "a.png").save(tmp_path / "b.png")
    assert Image.open(tmp_path / "b.png").info == {"gamma": 1, "Author": "敦煌", "Wall": "façade"}
    with pytest.raises(SeccoError, match="colour codes"):
        Scan.open(tmp_path / "a.png").save(tmp_path / "b.tif")


def test_a_pngs_blocks_are_found_after_its_samples_and_in_text(image, tmp_path):
    (exif := Image.Exif())[ORIENTATION] = 6
    info = PngImagePlugin.PngInfo()
    info.add_text("Raw profile type iptc", f"\nIPTC profile\n       8\n{CAPTION.hex()}\n")
    image.save(tmp_path / "a.png", pnginfo=info)
    with (tmp_path / "a.png").open("r+b") as file:
        file.seek(-12, 2)
        PngImagePlugin.putchunk(file, b"eXIf", exif.tobytes()[6:])
        PngImagePlugin.putchunk(file, b"IEND")
    scan = Scan.open(tmp_path / "a.png")
    assert scan.about.iptc == CAPTION
    assert np.array_equal(scan.pixels, np.rot90(image, -1))


def test_extended_xmp_is_kept_without_its_pictures(image, tmp_path):
    more = b'<rdf:RDF><rdf:Description a:Note="' + b"n" * 70000 + b'" a:Any="/9j/' + b"SECRET" * 20 + b'"/></rdf:RDF>'
    head = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + len(more).to_bytes(4)
    pieces = [head + start.to_bytes(4) + more[start : start + 60000] for start in (60000, 0)]
    extra = b"".join(b"\xff\xe1" + (2 + len(piece)).to_bytes(2) + piece for piece in pieces)
    image.save(tmp_path / "a.jpg", xmp=XMP, extra=extra)
    scan = Scan.open(tmp_path / "a.jpg")
    assert (b"n" * 70000 in scan.about.xmp, b"SECRET" in scan.about.xmp) == (True, False)
    with pytest.raises(SeccoError, match="long XMP"):
        scan.save(tmp_path / "b.jpg")


def test_a_jpeg_2000_profile_is_carried_and_not_applied(image, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array(image), iccprofile=imagecodecs.cms_profile("adobergb"))
    Scan.open(tmp_path / "a.tif").save(tmp_path / "b.jp2")
    assert np.array_equal(Scan.open(tmp_path / "b.jp2").pixels, image)


@pytest.mark.parametrize("packet", [b"", b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>', xmp.labelled(b"")])
def test_any_packet_takes_one_label(packet):
    assert ElementTree.tostring(ElementTree.fromstring(xmp.labelled(packet))).count(xmp.SOURCE_TYPE) == 1
