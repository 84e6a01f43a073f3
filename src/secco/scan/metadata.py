"""What a result inherits from its source: profile, resolution and descriptions, but no small copy of the picture."""

import re
from pathlib import Path

import pyvips
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngImageFile

from secco.errors import SeccoError

KEPT = re.compile(r"icc-profile-data|resolution-unit|image-description|png-comment-.*|exif-ifd[0234]-.*")
DROPPED = re.compile(r"exif-ifd\d-MakerNote|png-comment-\d+-(Raw profile|XML:com|Thumb).*")
XMP_PICTURES = re.compile(
    rb"<((?:xmp|xap):Thumbnails|(?:xmpGImg|xapGImg):image|(?:GImage|GDepth):Data)\b[^>]*(?<!/)>.*?</\1\s*>"
    rb"|\s(?:(?:xmpGImg|xapGImg):image|(?:GImage|GDepth):Data)\s*=\s*(\"[^\"]*\"|'[^']*')",
    re.DOTALL,
)
# Artist, Copyright, Make, Model, DocumentName, IPTC, EXIF, GPS and GeoTIFF's keys.
UNCARRIED_TIFF_TAGS = {315, 33432, 271, 272, 269, 33723, 34665, 34853, 34735}
IPTC_CREDITS = re.compile(rb"\x1c\x02[\x50\x6e\x74\x78]")  # by-line, credit, copyright or caption
# libvips writes these into the EXIF of every file it saves; they say nothing that the file does not.
ROUTINE_EXIF = re.compile(
    r".*-(Orientation|.Resolution|ResolutionUnit|YCbCrPositioning|\w+Version|ComponentsConfiguration|Color[Ss]pace|Pixel.Dimension)"
)


def carry_over(source: pyvips.Image, result: pyvips.Image) -> pyvips.Image:
    """`result` with the metadata of `source`. On saving, libvips cuts from the EXIF block whatever has no field."""
    result = result.copy(xres=source.xres, yres=source.yres)
    for name in _kept(source):
        result.set_type(source.get_typeof(name), name, source.get(name))
    if has_exif(source):
        result.set_type(pyvips.GValue.blob_type, "exif-data", _without_previews(source.get("exif-data")))
    if source.get_typeof("xmp-data"):
        result.set_type(pyvips.GValue.blob_type, "xmp-data", XMP_PICTURES.sub(b"", source.get("xmp-data")))
    return result


def has_exif(source: pyvips.Image) -> bool:
    return any(name.startswith("exif-ifd") and not ROUTINE_EXIF.fullmatch(name) for name in _kept(source))


def check_carried(source: pyvips.Image, path: Path) -> None:
    """Refuse a file that holds something which libvips would drop without a word."""
    loader = source.get("vips-loader")
    try:
        if loader.startswith("tiff"):
            lost = _lost_from_tiff(path)
        elif loader.startswith("png"):
            lost = _lost_from_png(path)
        else:
            # Editors mirror IPTC in XMP, which carries over.
            unmirrored = source.get_typeof("iptc-data") and not source.get_typeof("xmp-data")
            lost = ["IPTC"] if unmirrored and IPTC_CREDITS.search(source.get("iptc-data")) else []
    except (SyntaxError, ValueError):
        raise SeccoError(f"{path}: its header is damaged. Save it anew.") from None
    if source.get_n_pages() > 1:
        lost.append("further pages")
    if lost:
        raise SeccoError(f"{path}: its {', '.join(lost)} cannot be carried over yet. Restore a plain PNG copy.")


def _lost_from_tiff(path: Path) -> list[str]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        lost = [tag.name for tag in page.tags if tag.code in UNCARRIED_TIFF_TAGS]
        return lost + ["extra or premultiplied band"] * (page.extrasamples not in ((), (2,)))


def _lost_from_png(path: Path) -> list[str]:
    with PngImageFile(path) as png:
        odd_gamma = "icc_profile" not in png.info and abs(png.info.get("gamma", 1 / 2.2) - 1 / 2.2) > 0.01
        return ["further frames"] * png.is_animated + ["gamma"] * odd_gamma


def _without_previews(block: bytes) -> bytes:
    """The block, upright. Pillow writes no thumbnail directory. A maker note is opaque, and often holds a preview."""
    exif = Image.Exif()
    exif.load(block)
    exif[ExifTags.Base.Orientation] = 1
    exif.get_ifd(ExifTags.IFD.Exif).pop(ExifTags.Base.MakerNote, None)
    return exif.tobytes()


def _kept(source: pyvips.Image) -> list[str]:
    return [name for name in source.get_fields() if KEPT.fullmatch(name) and not DROPPED.fullmatch(name)]
