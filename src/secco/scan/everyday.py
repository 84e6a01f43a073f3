"""JPEG, WebP, AVIF and BMP. Pillow reads their metadata and writes them, as it leaves each block as it is given."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.WebPImagePlugin import WebPImageFile

from secco.colours import Colours
from secco.errors import SeccoError
from secco.scan import tags, xmp
from secco.scan.metadata import CENTIMETRE, INCH, Metadata, per_metre
from secco.scan.outgoing import Outgoing
from secco.scan.stored import Part, Stored, vips_image

READERS: dict[str, Any] = {"JPEG": JpegImageFile, "WEBP": WebPImageFile, "AVIF": AvifImageFile, "BMP": BmpImageFile}
OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True, "method": 1, "quality": 20},
    "AVIF": {"quality": 90, "subsampling": "4:4:4", "speed": 8},
}
IPTC_RESOURCE = 0x0404
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"


def bmp_header(path: Path) -> Stored:
    """libvips has no reader for it."""
    with BmpImageFile(path) as image:
        (width, height), mode = image.size, {"1": "L", "P": "RGB"}.get(image.mode, image.mode)

    def parts() -> Iterator[Part]:
        with BmpImageFile(path) as image:
            yield 0, 0, 0, np.atleast_3d(np.asarray(image.convert(mode)))

    return Stored((height, width, len(mode)), np.dtype(np.uint8), Colours.of(len(mode)), parts, streams=False)


def describe(kind: str, path: Path) -> Metadata:
    with READERS[kind](path) as image:
        info, segments = image.info, [data for _, data in getattr(image, "applist", ())]
        if getattr(image, "n_frames", 1) > 1:
            raise SeccoError(f"{path}: has several frames. Save the one to restore by itself.")
    resolution, colour_chunks, profile = None, {}, info.get("icc_profile") or b""
    if info.get("jfif_unit") in (1, 2) and all(info["jfif_density"]):
        resolution = info["jfif_density"] + (INCH if info["jfif_unit"] == 1 else CENTIMETRE,)
    elif kind == "BMP":
        resolution, profile = per_metre(*(dpi / 0.0254 for dpi in info.get("dpi", (0, 0)))), _bmp_profile(path)
    elif kind == "AVIF":
        # Pillow rewrites the EXIF of a turned picture.
        image = vips_image(path)
        info["exif"] = image.get("exif-data") if image.get_typeof("exif-data") else b""
        colour_chunks = {} if profile else _avif_colour(path)
    return Metadata(
        profile=profile,
        resolution=resolution,
        exif=tags.from_block(info.get("exif", b"")),
        xmp=xmp.joined(info.get("xmp", b""), _extended_xmp(segments)),
        iptc=info.get("photoshop", {}).get(IPTC_RESOURCE, b""),
        text={"Comment": info["comment"].rstrip(b"\0").decode(errors="replace")} if info.get("comment") else {},
        colour_chunks=colour_chunks,
    )


def _extended_xmp(segments: list[bytes]) -> bytes:
    """What did not fit a JPEG's one segment. Each piece starts with a digest, the whole length and its own offset."""
    pieces = sorted(data.removeprefix(EXTENDED_XMP) for data in segments if data.startswith(EXTENDED_XMP))
    return b"".join(piece[40:] for piece in pieces)


def _avif_colour(path: Path) -> dict[bytes, bytes]:
    """Its codes for primaries and tone curve, as PNG holds them, unless they mean sRGB."""
    with path.open("rb") as file:
        stated = re.search(rb"colrnclx\0(.)\0(.)", file.read(2**16), re.DOTALL)
    chunks = {b"cICP": stated[1] + stated[2] + b"\0\1"} if stated else {}
    return chunks if Metadata(colour_chunks=chunks).needs_colour_chunks else {}


def _bmp_profile(path: Path) -> bytes:
    """Only the fifth version of the header can embed one."""
    with path.open("rb") as file:
        head = file.read(138)[14:]
        if head[0] != 124 or head[56:60] != b"DEBM":
            return b""
        file.seek(14 + int.from_bytes(head[112:116], "little"))
        return file.read(int.from_bytes(head[116:120], "little"))


def write(kind: str, file: BinaryIO, picture: Outgoing) -> None:
    shape, dtype, colours, about, parts, _ = picture
    about = about.with_text_as_tags()
    samples = np.concatenate([part if dtype == np.uint8 else np.rint(part / 257).astype(np.uint8) for part in parts])
    mode = "CMYK" if colours.model == "cmyk" else ("L", "LA", "RGB", "RGBA")[shape[2] - 1]
    options = {"icc_profile": about.profile, "xmp": about.xmp, "dpi": about.dpi}
    if about.has_exif or about.resolution:
        options["exif"] = b"Exif\0\0" + about.exif_block()
    if about.iptc and kind == "JPEG":
        resource = (
            b"Photoshop 3.0\x008BIM\4\4\0\0" + len(about.iptc).to_bytes(4) + about.iptc + bytes(len(about.iptc) % 2)
        )
        options["extra"] = b"\xff\xed" + (2 + len(resource)).to_bytes(2) + resource
    image = Image.frombuffer(mode, (shape[1], shape[0]), samples, "raw", mode, 0, 1)
    image.save(file, kind, **OPTIONS.get(kind, {}), **{name: value for name, value in options.items() if value})
