"""TIFF and BigTIFF. libvips decodes what it can, as it needs no further codecs. tifffile does the rest, and writes."""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyvips
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile, TiffPage

from secco.colours import CHANNELS, Colours, Extra
from secco.errors import SeccoError, needing
from secco.raster import STRIP, Grid, blank, strips
from secco.scan import tags
from secco.scan.metadata import Layout, Metadata
from secco.scan.outgoing import Outgoing
from secco.scan.stored import Part, Stored, through_vips, vips_image

MODELS = {0: "grey", 1: "grey", 2: "rgb", 3: "rgb", 5: "cmyk", 6: "rgb"}
PHOTOMETRICS = {"grey": "minisblack", "rgb": "rgb", "cmyk": "separated"}
EXTRAS: tuple[Extra, ...] = ("other", "premultiplied", "alpha")
JPEG, DEFLATE = (6, 7), (8, 32946)
VIPS_DECODES = {1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946}
CLASSIC_BYTES = 3.6e9
"""More than this may not fit in a TIFF that is not a BigTIFF."""
DESCRIPTION, SOFTWARE, XMP, IPTC = 270, 305, 700, 33723


def header(path: Path) -> Stored:
    with TiffFile(path) as tiff:
        page = tiff.pages.first
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max() > tiff.filehandle.size or not min(page.databytecounts):
            raise SeccoError(f"{path}: cut short. Copy or save it anew.")
        colours, orientation = _colours(path, page), int(page.tags.valueof(274, 1))
        # libvips passes over a damaged tile or JPEG strip unless it fails on warnings, and a careless tag is one too.
        fail_on = "warning" if page.is_tiled or page.compression in JPEG else "error"
        if _suits_vips(page, colours) and (fail_on == "error" or _draws_no_warning(path)):
            known = None if page.photometric == PHOTOMETRIC.PALETTE else colours  # a palette of greys gives one band
            return replace(through_vips(path, known, fail_on), orientation=orientation)
        if page.compression not in (COMPRESSION.NONE, COMPRESSION.PACKBITS, *DEFLATE):
            with needing("codecs", f"{path}: its compression, {getattr(page.compression, 'name', page.compression)},"):
                import imagecodecs  # noqa: F401
        shape = page.imagelength, page.imagewidth, colours.count + len(colours.extras)
        dtype = np.dtype(np.uint16 if page.bitspersample == 16 else np.uint8)
        return Stored(shape, dtype, colours, lambda: _parts(path), orientation)


def _colours(path: Path, page: TiffPage) -> Colours:
    known = page.photometric in MODELS and (page.photometric != PHOTOMETRIC.YCBCR or page.compression in JPEG)
    if not known or page.sampleformat != 1 or page.bitspersample not in (1, 2, 4, 8, 16):
        kind = f"{page.bitspersample}-bit {getattr(page.photometric, 'name', 'unknown')}"
        raise SeccoError(f"{path}: expected 8 or 16 unsigned bits of grey, RGB or CMYK, not {kind}. Convert it.")
    model = MODELS[page.photometric]
    count = page.samplesperpixel - (1 if page.photometric == PHOTOMETRIC.PALETTE else CHANNELS[model])
    stated = [EXTRAS[code] if code < len(EXTRAS) else "other" for code in page.extrasamples]
    unstated: list[Extra] = ["alpha"] if count == 1 else ["other"] * count  # OpenCV states none
    return Colours(model, tuple(stated if len(stated) == count else unstated))


def _suits_vips(page: TiffPage, colours: Colours) -> bool:
    # libtiff may stop short of deflate's checksum. tifffile does not, but holds a whole strip in memory.
    if page.compression in DEFLATE and page.bitspersample >= 8 and math.prod(page.chunks) <= 2**25:
        return False
    # libvips would divide by a premultiplied alpha, and guesses the number of colours from that of bands.
    plain = colours.extras in ((), ("alpha",), ("other",)) and not (page.planarconfig == 2 and page.is_tiled)
    return plain and page.compression in VIPS_DECODES


def _draws_no_warning(path: Path) -> bool:
    try:
        pyvips.Region.new(vips_image(path)).fetch(0, 0, 1, 1)
    except pyvips.Error:
        return False
    return True


def _parts(path: Path) -> Iterator[Part]:
    with TiffFile(path) as tiff:
        page = tiff.pages.first
        for segment, (plane, _, top, left, _), _ in page.segments(buffersize=2**24):
            assert segment is not None
            samples = segment[0, : page.imagelength - top, : page.imagewidth - left]
            if page.photometric == PHOTOMETRIC.PALETTE:
                assert page.colormap is not None
                shift = 8 * (page.colormap.max() > 255 and page.bitspersample < 16)  # some writers store 8 bits
                samples = np.dstack([(page.colormap.T >> shift)[samples[..., 0].astype(np.intp)], samples[..., 1:]])
            elif page.bitspersample in (1, 2, 4):
                samples = samples.astype(np.uint8) * (255 // (2**page.bitspersample - 1))
            if page.photometric == PHOTOMETRIC.MINISWHITE and not plane:
                samples = _inverted(samples)
            yield top, left, plane, samples


def _inverted(samples: NDArray) -> NDArray:
    return np.dstack([~samples[..., :1], samples[..., 1:]])


def describe(path: Path) -> Metadata:
    with TiffFile(path) as tiff, path.open("rb") as file:
        page = tiff.pages.first
        others = [each.aspage() for each in [*tiff.pages[1:], *(page.pages or ())]]
        if not all(_is_copy(other, page) for other in others):
            raise SeccoError(f"{path}: has several pages. Save the one to restore by itself.")
        smallest = min((other.imagewidth for other in others if other.is_tiled or page.is_tiled), default=None)
        layout = Layout(
            compressed=page.compression != COMPRESSION.NONE,
            tiled=page.is_tiled,
            levels=round(math.log2(page.imagewidth / smallest)) if smallest else 0,
            levels_nested=bool(page.subifds),
            zero_is_white=page.photometric == PHOTOMETRIC.MINISWHITE,
        )

        def raw(code: int) -> bytes:
            tag = page.tags.get(code)
            file.seek(tag.valueoffset if tag else 0)
            return file.read(tag.valuebytecount if tag else 0)

        return Metadata(page.iccprofile or b"", exif=tags.read(file), xmp=raw(XMP), iptc=raw(IPTC), layout=layout)


def _is_copy(other: TiffPage, page: TiffPage) -> bool:
    """A pyramid level or a thumbnail. Not every writer of tiles flags them."""
    scale = other.imagewidth / page.imagewidth
    return other.is_reduced or (
        page.is_tiled and scale < 0.75 and abs(other.imagelength - scale * page.imagelength) < 2
    )


def write(file: BinaryIO, picture: Outgoing) -> None:
    shape, dtype, colours, about, parts, scratch = picture
    about, layout = about.with_text_as_tags(), about.layout
    big = math.prod(shape) * dtype.itemsize * (1.4 if layout.levels else 1) > CLASSIC_BYTES
    tiled = layout.tiled or layout.compressed or bool(layout.levels)  # tifffile compresses a stream by tiles only
    options: dict[str, Any] = {
        "photometric": "miniswhite" if layout.zero_is_white else PHOTOMETRICS[colours.model],
        "extrasamples": [EXTRAS.index(extra) for extra in colours.extras],
        "planarconfig": "contig" if shape[2] > 1 else None,
        "tile": (STRIP, STRIP) if tiled else None,
        "rowsperstrip": None if tiled else 16,
        "iccprofile": about.profile or None,
        "metadata": None,
        "software": False,
        "dtype": dtype,
    }
    if layout.compressed:
        options |= {"compression": "zlib", "compressionargs": {"level": 1}, "predictor": True}
        options |= {"maxworkers": tifffile.TIFF.MAXWORKERS + 1, "buffersize": 2**25}
    own: dict[str, Any] = _own_tags(about, big) | {"subifds": layout.levels * layout.levels_nested or None}
    parts = map(_inverted, parts) if layout.zero_is_white else parts
    with tifffile.TiffWriter(file, bigtiff=big, byteorder="<") as writer:
        for level in range(layout.levels + 1):
            halved = (-(-shape[0] // 2), -(-shape[1] // 2), shape[2])
            smaller = blank(halved, dtype, scratch) if level < layout.levels else None
            pieces = _pieces(parts, _halving_into(smaller), tiled)
            writer.write(pieces, shape=shape[: 2 + (shape[2] > 1)], **options | own)
            if smaller is not None:
                shape, parts, own = halved, map(smaller.__getitem__, strips(halved)), {"subfiletype": 1}
    _append_exif(file, about.exif, big)


def _pieces(parts: Iterable[NDArray], note: Callable[[int, NDArray], None], tiled: bool) -> Iterator[NDArray]:
    for number, part in enumerate(parts):
        note(number * STRIP, part)
        yield from (part[:, left : left + STRIP] for left in range(0, part.shape[1], STRIP)) if tiled else part


def _halving_into(smaller: Grid | None) -> Callable[[int, NDArray], None]:
    def note(top: int, part: NDArray) -> None:
        if smaller is not None:
            even = np.pad(part, [(0, len(part) % 2), (0, part.shape[1] % 2), (0, 0)], "edge")
            rows = np.add(even[::2], even[1::2], dtype=np.uint32)
            smaller[top // 2 : top // 2 + len(rows), :] = (rows[:, ::2] + rows[:, 1::2] + 2) >> 2

    return note


def _own_tags(about: Metadata, big: bool) -> dict[str, Any]:
    main = dict(about.exif[tags.MAIN])
    texts = {"description": main.pop(DESCRIPTION, None), "software": main.pop(SOFTWARE, None)}
    extra = [
        (code, tag.kind, tag.length, tag.packed() if tag.kind == tags.TEXT else tag.values.tolist(), True)
        for code, tag in main.items()
    ]
    if about.xmp:
        extra.append((XMP, 1, len(about.xmp), about.xmp, True))
    if about.iptc:
        extra.append((IPTC, 7, len(about.iptc), about.iptc, True))
    pointer = (tags.LONG8, 1, bytes(8)) if big else (tags.LONG, 1, bytes(4))
    extra += [(code - 1, *pointer, True) for code in (tags.EXIF, tags.GPS) if about.exif.get(code)]
    own: dict[str, Any] = {name: tag.packed().rstrip(b"\0") for name, tag in texts.items() if tag}
    if about.resolution:
        own |= {"resolution": about.resolution[:2], "resolutionunit": about.resolution[2]}
    return own | {"extratags": extra}


def _append_exif(file: BinaryIO, exif: tags.Exif, big: bool) -> None:
    """tifffile writes no EXIF directories. So they go last, and a stand-in tag one code lower becomes their pointer."""
    for code in (tags.EXIF, tags.GPS):
        if exif.get(code):
            file.seek(0)
            with TiffFile(file, name="draft.tif") as tiff:
                stand_in = tiff.pages.first.tags[code - 1]
            file.write(bytes(file.seek(0, 2) % 2))
            file.write(tags.branch(exif, code, end := file.tell(), big=big))
            file.seek(stand_in.offset)
            file.write(struct.pack("<HHQQ" if big else "<HHII", code, stand_in.dtype, 1, end))
