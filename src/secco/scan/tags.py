"""TIFF directories, which EXIF is made of. Values stay raw: Pillow and libvips would rewrite text that is not ASCII."""

import io
import struct
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAIN, EXIF, GPS, INTEROP = 0, 34665, 34853, 40965
ORIENTATION, USER_COMMENT, UNICODE = 274, 37510, b"UNICODE\0"
TEXT, SHORT, LONG, RATIONAL, SIGNED_RATIONAL, LONG8 = 2, 3, 4, 5, 10, 16
TYPES = dict(enumerate(["u1", "u1", "u2", "u4", "u4", "i1", "u1", "i2", "i4", "i4", "f4", "f8", "u4"], 1))
TYPES |= {LONG8: "u8", 18: "u8"}
LONGEST = 2**20
"""More bytes than this make a picture or a table of offsets, not a description."""


class Tag(NamedTuple):
    kind: int
    values: NDArray
    """A rational takes two."""

    @classmethod
    def of(cls, kind: int, *values: int) -> Tag:
        return cls(kind, np.array(values, TYPES[kind]))

    @classmethod
    def text(cls, text: str) -> Tag:
        return cls.of(TEXT, *text.encode(), 0)

    @property
    def length(self) -> int:
        return len(self.values) // _parts(self.kind)

    def packed(self) -> bytes:
        return self.values.astype("<" + TYPES[self.kind]).tobytes()


Directory = dict[int, Tag]
Exif = dict[int, Directory]
"""By `MAIN`, `EXIF`, `GPS` and `INTEROP`, by which alone cameras may say Adobe RGB."""


def _parts(kind: int) -> int:
    return 2 if kind in (RATIONAL, SIGNED_RATIONAL) else 1


def read(file: BinaryIO) -> Exif:
    """The first picture's directories. Later ones, which hold thumbnails, are never visited."""
    file.seek(0)
    head = file.read(16)
    order = "<" if head.startswith(b"II") else ">"
    big = struct.unpack_from(order + "H", head, 2) == (43,)
    counter, pointer = (struct.Struct(order + code) for code in ("QQ" if big else "HI"))
    entry = struct.Struct(order + ("HHQ8s" if big else "HHI4s"))

    def directory(offset: int) -> Directory:
        file.seek(offset)
        count = min(int.from_bytes(file.read(counter.size), "little" if order == "<" else "big"), 4096)
        entries, found = file.read(count * entry.size), {}
        for code, kind, length, data in entry.iter_unpack(entries[: len(entries) - len(entries) % entry.size]):
            dtype = np.dtype(order + TYPES.get(kind, "u1"))
            size = length * _parts(kind) * dtype.itemsize
            if len(data) < size <= LONGEST:
                file.seek(*pointer.unpack(data))
                data = file.read(size)
            if code == USER_COMMENT and order == ">" and data.startswith(UNICODE):
                data = UNICODE + data[8:].decode("utf-16-be", "replace").encode("utf-16-le")
            if kind in TYPES and 0 < size <= len(data):
                found[code] = Tag(kind, np.frombuffer(data[:size], dtype))
        return found

    main = directory(*pointer.unpack_from(head, pointer.size))
    exif = {MAIN: main}
    for parent, code in ((MAIN, EXIF), (MAIN, GPS), (EXIF, INTEROP)):
        if link := exif.get(parent, {}).pop(code, None):
            exif[code] = directory(int(link.values[0]))
    return exif


def from_block(block: bytes) -> Exif:
    block = block.removeprefix(b"Exif\0\0")
    return read(io.BytesIO(block)) if len(block) >= 16 and block[:2] in (b"II", b"MM") else {}


def to_block(exif: Exif) -> bytes:
    links = {code: Tag.of(LONG, 0) for code in (EXIF, GPS) if exif.get(code)}
    start, linked = 8 + len(packed(exif[MAIN] | links, 8)), b""
    for code in links:
        links[code] = Tag.of(LONG, start + len(linked))
        linked += branch(exif, code, start + len(linked))
    return b"II*\0" + struct.pack("<I", 8) + packed(exif[MAIN] | links, 8) + linked


def branch(exif: Exif, code: int, offset: int, *, big: bool = False) -> bytes:
    """The directory `EXIF` or `GPS`, packed with what hangs from it."""
    if code == GPS or not exif.get(INTEROP):
        return packed(exif[code], offset, big=big)
    kind = LONG8 if big else LONG
    end = offset + len(packed(exif[EXIF] | {INTEROP: Tag.of(kind, 0)}, offset, big=big))
    return packed(exif[EXIF] | {INTEROP: Tag.of(kind, end)}, offset, big=big) + packed(exif[INTEROP], end, big=big)


def packed(directory: Directory, offset: int, *, big: bool = False) -> bytes:
    """A little-endian directory that is to lie at `offset`, followed by its long values."""
    counter, entry, room = (8, "<HHQ8s", 8) if big else (2, "<HHI4s", 4)
    start = offset + counter + len(directory) * struct.calcsize(entry) + room
    entries, values = len(directory).to_bytes(counter, "little"), b""
    for code, tag in sorted(directory.items()):
        data = tag.packed()
        if len(data) > room:
            data, values = (start + len(values)).to_bytes(room, "little"), values + data + bytes(len(data) % 2)
        entries += struct.pack(entry, code, tag.kind, tag.length, data)
    return entries + bytes(room) + values
