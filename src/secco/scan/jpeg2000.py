"""JPEG 2000. OpenJPEG codes the samples; the boxes around them are read and written here."""

import io
import math
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from secco.colours import Colours
from secco.errors import SeccoError, needing
from secco.scan import tags
from secco.scan.metadata import Metadata, per_metre
from secco.scan.outgoing import Outgoing
from secco.scan.stored import Part, Stored

SIGNATURE = b"\0\0\0\x0cjP  \r\n\x87\n"
XMP_BOX = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
IPTC_BOX = bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38")
EXIF_BOX = b"JpgTiffExif->JP2"
CMYK, SRGB, GREY = 12, 16, 17


def _boxes(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    """Each box's kind and content, with those of the header in its place. The codestream gives its extent."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    while (start := file.tell()) + 8 <= size:
        length, kind = struct.unpack(">I4s", file.read(8))
        end = start + (int.from_bytes(file.read(8)) if length == 1 else length or size - start)
        if not file.tell() <= end <= size:
            raise EOFError("a box runs past the end")
        if kind == b"jp2c":
            yield kind, struct.pack(">QQ", file.tell(), end)
        elif kind in (b"jp2h", b"res "):
            yield from _boxes(io.BytesIO(file.read(end - file.tell())))
        else:
            yield kind, file.read(end - file.tell())
        file.seek(end)


def header(path: Path) -> Stored:
    with needing("codecs", f"{path}: JPEG 2000"):
        import imagecodecs
    with path.open("rb") as file:
        boxes = dict(reversed(list(_boxes(file))))  # the first of a kind counts
    height, width, bands, depth = struct.unpack_from(">IIHB", boxes[b"ihdr"])
    if depth + 1 not in (8, 16) or bands > 4 or b"pclr" in boxes:
        raise SeccoError(f"{path}: expected 8 or 16 unsigned bits of grey, RGB or CMYK. Convert it to a TIFF.")
    profiled = boxes[b"colr"][0] > 1
    inks = boxes[b"colr"][19:23] == b"CMYK" if profiled else boxes[b"colr"][3:7] == CMYK.to_bytes(4)

    def parts() -> Iterator[Part]:
        data, (start, end) = path.read_bytes(), struct.unpack(">QQ", boxes[b"jp2c"])
        if b"\xff\xd9" not in data[end - 16 : end]:
            raise EOFError("the codestream has no end")
        # Given the boxes, OpenJPEG would convert such samples to sRGB.
        samples = imagecodecs.jpeg2k_decode(data[start:end] if profiled or inks else data, numthreads=0)
        yield 0, 0, 0, samples.reshape(height, width, bands)

    colours = Colours("cmyk") if inks else Colours.of(bands)
    return Stored((height, width, bands), np.dtype(f"u{(depth + 1) // 8}"), colours, parts, streams=False)


def describe(path: Path) -> Metadata:
    with path.open("rb") as file:
        boxes = list(_boxes(file))
    named, about = {data[:16]: data[16:] for kind, data in boxes if kind == b"uuid"}, Metadata()
    for kind, data in boxes:
        if kind == b"colr" and data[0] in (2, 3):
            about = replace(about, profile=data[3:])
        elif kind == b"resc" or (kind == b"resd" and not about.resolution):
            down, per_down, across, per_across, down_power, across_power = struct.unpack(">4H2b", data)
            densities = across / per_across * 10**across_power, down / per_down * 10**down_power
            about = replace(about, resolution=per_metre(*densities))
        elif kind == b"xml " and b"<x:xmpmeta" in data:
            named.setdefault(XMP_BOX, data)
        elif kind == b"xml ":
            about = replace(about, xml_boxes=(*about.xml_boxes, data))
    exif = tags.from_block(named.get(EXIF_BOX, b""))
    return replace(about, exif=exif, xmp=named.get(XMP_BOX, b""), iptc=named.get(IPTC_BOX, b""))


def write(file: BinaryIO, picture: Outgoing) -> None:
    shape, dtype, colours, about, parts, _ = picture
    with needing("codecs", "JPEG 2000"):
        import imagecodecs
    about = about.with_text_as_tags()
    space = {"grey": GREY, "rgb": SRGB, "cmyk": CMYK}[colours.model].to_bytes(4)
    head = _box(b"ihdr", struct.pack(">IIHBB2x", *shape, 8 * dtype.itemsize - 1, 7))
    head += _box(b"colr", b"\2\0\0" + about.profile if about.profile else b"\1\0\0" + space)
    if colours.extras:
        roles = [(band, 0, band + 1) for band in range(colours.count)] + [(colours.count, 1, 0)]
        head += _box(b"cdef", struct.pack(">H", len(roles)) + np.array(roles, ">u2").tobytes())
    if about.dpi:
        # A density is digits / 254 * 10 ** power per metre, which holds a round number per inch exactly.
        powers = [math.ceil(math.log10(dpi * 1e4 / 65535)) for dpi in about.dpi]
        across, down = (round(dpi * 10 ** (4 - power)) for dpi, power in zip(about.dpi, powers, strict=True))
        head += _box(b"res ", _box(b"resc", struct.pack(">4H2b", down, 254, across, 254, *powers[::-1])))
    file.write(SIGNATURE + _box(b"ftyp", b"jp2 \0\0\0\0jp2 ") + _box(b"jp2h", head))
    named = {XMP_BOX: about.xmp, IPTC_BOX: about.iptc, EXIF_BOX: about.exif_block() if about.has_exif else b""}
    file.writelines(_box(b"uuid", name + data) for name, data in named.items() if data)
    file.writelines(_box(b"xml ", data) for data in about.xml_boxes)
    samples = np.concatenate(list(parts))
    file.write(b"\0\0\0\0jp2c")  # a length of zero runs to the end
    file.write(imagecodecs.jpeg2k_encode(samples, codecformat="j2k", reversible=True, planar=False, numthreads=0))


def _box(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(data), kind) + data
