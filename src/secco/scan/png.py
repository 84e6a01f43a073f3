"""PNG. Its chunks are read and written here, since libvips drops some and rewrites others."""

import io
import re
import struct
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import putchunk

from secco.errors import SeccoError
from secco.scan import tags
from secco.scan.metadata import Metadata, per_metre
from secco.scan.outgoing import Outgoing

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
XMP_KEY, RAW = "XML:com.adobe.xmp", "Raw profile type "
ZLIB_HEADER, LAST_BLOCK = b"\x78\x01", b"\x03\x00"
DEFLATERS = 2
"""Strips that are compressed at once. At a gigapixel each holds 100 MB."""
LONGEST_TEXT = 2**26
PHOTOSHOP_IPTC = re.compile(rb"8BIM\x04\x04\0\0(.{4})", re.DOTALL)


def describe(path: Path) -> Metadata:
    chunks: dict[bytes, bytes] = {}
    text: dict[str, str] = {}
    for kind, data in _chunks(path):
        chunks[kind] = data
        if kind in TEXT_CHUNKS:
            text.update([_text(kind, data)])
    if b"acTL" in chunks:
        raise SeccoError(f"{path}: has several frames. Save the one to restore by itself.")
    # GIMP and ImageMagick keep other formats' blocks as text: lines of a name, a length and hexadecimal.
    raw = {
        key.removeprefix(RAW).lower(): bytes.fromhex(text.pop(key).split("\n", 3)[3])
        for key in list(text)
        if key.startswith(RAW)
    }
    iptc = raw.get("iptc") or raw.get("8bim", b"")
    if not iptc.startswith(b"\x1c"):
        found = PHOTOSHOP_IPTC.search(iptc)
        iptc = iptc[found.end() :][: int.from_bytes(found[1])] if found else b""
    across, down, metres = struct.unpack(">IIB", chunks.get(b"pHYs", bytes(9)))
    return Metadata(
        profile=_inflated(chunks[b"iCCP"].partition(b"\0")[2][1:]) if b"iCCP" in chunks else raw.get("icc", b""),
        resolution=per_metre(across, down) if metres else None,
        exif=tags.from_block(chunks.get(b"eXIf") or raw.get("exif") or raw.get("app1", b"")),
        xmp=text.pop(XMP_KEY, "").encode() or raw.get("xmp", b""),
        iptc=iptc,
        text={key: value for key, value in text.items() if not re.match("exif:(thumbnail|maker|orient)", key.lower())},
        colour_chunks={kind: chunks[kind] for kind in COLOUR_CHUNKS if kind in chunks},
    )


def _chunks(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """All but the pixels."""
    with path.open("rb") as file:
        file.seek(len(SIGNATURE))
        while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
            length, kind = struct.unpack(">I4s", head)
            if kind != b"IDAT":
                yield kind, file.read(length)
            file.seek(4 + length * (kind == b"IDAT"), io.SEEK_CUR)


def _text(kind: bytes, data: bytes) -> tuple[str, str]:
    key, _, value = data.partition(b"\0")
    if kind != b"iTXt":
        return key.decode("latin-1"), (value if kind == b"tEXt" else _inflated(value[1:])).decode("latin-1")
    words = value[2:].split(b"\0", 2)[2]
    return key.decode("latin-1"), (_inflated(words) if value[0] else words).decode(errors="replace")


def _inflated(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, LONGEST_TEXT)


def write(file: BinaryIO, picture: Outgoing) -> None:
    (height, width, bands), dtype, _, about, parts, _ = picture
    file.write(SIGNATURE)
    putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, 8 * dtype.itemsize, (0, 4, 2, 6)[bands - 1]))
    for kind, data in _descriptions(about):
        putchunk(file, kind, data)
    putchunk(file, b"IDAT", ZLIB_HEADER)
    checksum, waiting = zlib.adler32(b""), deque[Future[bytes]]()
    with ThreadPoolExecutor(DEFLATERS) as pool:
        for lines in _filtered(parts, width * bands * dtype.itemsize, dtype):
            waiting.append(pool.submit(_deflated, lines))
            checksum = zlib.adler32(lines.data, checksum)
            if len(waiting) > DEFLATERS:
                putchunk(file, b"IDAT", waiting.popleft().result())
        for block in waiting:
            putchunk(file, b"IDAT", block.result())
    putchunk(file, b"IDAT", LAST_BLOCK + checksum.to_bytes(4))
    putchunk(file, b"IEND")


def _filtered(parts: Iterable[NDArray], length: int, dtype: np.dtype) -> Iterator[NDArray]:
    """Each row as its difference from the one above."""
    above = np.zeros(length, np.uint8)
    for part in parts:
        rows = np.ascontiguousarray(part, dtype.newbyteorder(">")).reshape(len(part), -1).view(np.uint8)
        lines = np.full((len(rows), 1 + length), 2, np.uint8)
        np.subtract(rows[0], above, out=lines[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
        above = rows[-1]
        yield lines


def _deflated(lines: NDArray) -> bytes:
    """Blocks that others can follow. What is left of paint is noise, so runs are all to seek."""
    deflate = zlib.compressobj(wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    return deflate.compress(lines.data) + deflate.flush(zlib.Z_SYNC_FLUSH)


def _descriptions(about: Metadata) -> Iterator[tuple[bytes, bytes]]:
    if about.profile:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(about.profile)
    yield from ((kind, data) for kind, data in about.colour_chunks.items() if not (about.profile and kind == b"sRGB"))
    if about.dpi:
        yield b"pHYs", struct.pack(">IIB", *(min(round(dpi / 0.0254), 2**31 - 1) for dpi in about.dpi), 1)
    if about.has_exif:
        yield b"eXIf", about.exif_block()
    if about.xmp:
        yield b"iTXt", XMP_KEY.encode() + bytes(5) + about.xmp
    if about.iptc:
        yield b"tEXt", f"{RAW}iptc\0\niptc\n{len(about.iptc):8}\n{about.iptc.hex()}\n".encode()
    for key, value in about.text.items():
        kind, gap = (b"tEXt", 1) if value.isascii() else (b"iTXt", 5)
        yield kind, key.encode("latin-1") + bytes(gap) + value.encode()
