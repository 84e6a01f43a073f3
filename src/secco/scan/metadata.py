"""What a result inherits from its source: profile, resolution and descriptions, but no small copy of the picture."""

import io
import math
import struct
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from PIL import Image, ImageCms

from secco.scan import tags, xmp
from secco.scan.tags import EXIF, MAIN, UNICODE, USER_COMMENT, Tag

INCH, CENTIMETRE = 2, 3
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 282, 283, 296
GEOTIFF = {33550, 33922, 34264, 34735, 34736, 34737}
KEPT_NUMBERS = GEOTIFF | {301, 318, 319, 18246, 18249, *range(40091, 40096)}
"""Beside all text: colorimetry, ratings, and the descriptions that Windows writes."""
DROPPED = {700, 33723, 37500, 40962, 40963, 59932}
"""XMP and IPTC, which travel apart; the maker note, which often holds a preview; stale sizes and padding."""
IPTC_PREVIEW = (200, 201, 202)
WINDOWS_COMMENT = 40092
TEXT_TAGS = {"Title": 269, "Description": 270, "Software": 305, "Author": 315, "Copyright": 33432}
"""PNG's keywords as TIFF tags."""


@dataclass(frozen=True)
class Layout:
    """How a TIFF stores its samples."""

    compressed: bool = True
    tiled: bool = False
    levels: int = 0
    """Halved copies, which are made anew from the result."""
    levels_nested: bool = False
    zero_is_white: bool = False


@dataclass(frozen=True)
class Metadata:
    profile: bytes = b""
    resolution: tuple[float, float, int] | None = None
    """Pixels per `INCH` or `CENTIMETRE`, across and down."""
    exif: tags.Exif = field(default_factory=dict)
    xmp: bytes = b""
    iptc: bytes = b""
    text: dict[str, str] = field(default_factory=dict)
    colour_chunks: dict[bytes, bytes] = field(default_factory=dict)
    """PNG's ways to describe colour without a profile."""
    xml_boxes: tuple[bytes, ...] = ()
    """JPEG 2000's."""
    layout: Layout = Layout()

    def cleaned(self, orientation: int) -> Metadata:
        """As read from a file, made fit for a result that has been turned upright."""
        main, resolution = self.exif.get(MAIN, {}), self.resolution or _resolution_in(self.exif.get(MAIN, {}))
        if resolution and orientation > 4:
            resolution = resolution[1], resolution[0], resolution[2]
        described = {code: tag for code, tag in main.items() if tag.kind == tags.TEXT or code in KEPT_NUMBERS}
        exif = self.exif | {MAIN: described}
        exif = {name: {code: tag for code, tag in each.items() if code not in DROPPED} for name, each in exif.items()}
        return replace(
            self, resolution=resolution, exif=exif, xmp=xmp.cleaned(self.xmp), iptc=_without_preview(self.iptc)
        )

    @property
    def dpi(self) -> tuple[float, float] | None:
        if self.resolution is None:
            return None
        across, down, unit = self.resolution
        return (across, down) if unit == INCH else (across * 2.54, down * 2.54)

    @property
    def has_exif(self) -> bool:
        return any(self.exif.values())

    def with_text_as_tags(self) -> Metadata:
        """For formats without text of their own."""
        named = {code: Tag.text(self.text[key]) for key, code in TEXT_TAGS.items() if key in self.text}
        others = {key: text for key, text in self.text.items() if key not in TEXT_TAGS}
        notes = "\n".join(text if key == "Comment" else f"{key}: {text}" for key, text in others.items())
        exif = self.exif | {MAIN: named | self.exif.get(MAIN, {}), EXIF: dict(self.exif.get(EXIF, {}))}
        if notes and USER_COMMENT in exif[EXIF]:
            exif[MAIN].setdefault(WINDOWS_COMMENT, Tag.of(1, *f"{notes}\0".encode("utf-16-le")))
        elif notes:
            exif[EXIF][USER_COMMENT] = Tag.of(7, *UNICODE, *notes.encode("utf-16-le"))
        return replace(self, exif=exif, text={})

    def exif_block(self) -> bytes:
        main = dict(self.exif.get(MAIN, {}))
        if self.resolution:
            for code, density in zip((X_RESOLUTION, Y_RESOLUTION), self.resolution, strict=False):
                main[code] = Tag.of(tags.RATIONAL, *Fraction(density).limit_denominator(1000).as_integer_ratio())
            main[RESOLUTION_UNIT] = Tag.of(tags.SHORT, self.resolution[2])
        return tags.to_block(self.exif | {MAIN: main})

    @property
    def gamma(self) -> float | None:
        """The exponent from light to samples, if it is stated without a profile."""
        stated = int.from_bytes(self.colour_chunks.get(b"gAMA", b"")) / 100_000
        return stated if stated and not self.profile and b"sRGB" not in self.colour_chunks else None

    @property
    def needs_colour_chunks(self) -> bool:
        """Whether the colours would be taken for sRGB's without them."""
        primaries, curve = self.colour_chunks.get(b"cICP", b"\1\1")[:2]
        unusual = primaries not in (1, 2) or curve not in (1, 2, 6, 13) or abs((self.gamma or 0.45) - 0.45) > 0.01
        return unusual and not self.profile

    def exponent(self, model: str) -> float:
        """See `Colours`. It is taken from where mid-grey falls in sRGB, and curves near that one are left alone."""
        exponent = 1 / 2.2 / self.gamma if self.gamma else 1.0
        if self.profile and model != "cmyk":
            with suppress(ImageCms.PyCMSError):  # viewers, too, ignore a profile that does not fit
                grey = Image.new("L", (1, 1), 128).convert("RGB" if model == "rgb" else "L")
                shown = ImageCms.profileToProfile(grey, io.BytesIO(self.profile), SRGB, outputMode="RGB")
                level = shown.convert("L").tobytes()[0]  # type: ignore[union-attr]
                exponent = math.log(min(max(level, 16), 240) / 255) / math.log(128 / 255)
        return 1.0 if abs(exponent - 1) < 0.1 else exponent


SRGB = ImageCms.createProfile("sRGB")


def per_metre(across: float, down: float) -> tuple[float, float, int] | None:
    """A resolution that was most likely a round number per inch before it was stored."""
    across, down = (round(dpi) if abs(dpi - round(dpi)) < 0.02 else dpi for dpi in (across * 0.0254, down * 0.0254))
    return (across, down, INCH) if across and down else None


def _without_preview(iptc: bytes) -> bytes:
    """A dataset is a marker, two numbers and a length, whose top bit means that the true length follows."""
    kept, start = b"", 0
    while iptc[start : start + 1] == b"\x1c" and len(iptc) >= start + 5:
        record, number, length = struct.unpack_from(">BBH", iptc, start + 1)
        end = start + 5 + (length & 0x7FFF)
        end += int.from_bytes(iptc[start + 5 : end]) if length & 0x8000 else 0
        kept += iptc[start:end] if record == 1 or (record == 2 and number not in IPTC_PREVIEW) else b""
        start = end
    return kept


def _resolution_in(main: tags.Directory) -> tuple[float, float, int] | None:
    unit = int(main[RESOLUTION_UNIT].values[0]) if RESOLUTION_UNIT in main else INCH
    ratios = [main[code].values.tolist() for code in (X_RESOLUTION, Y_RESOLUTION) if code in main]
    if unit not in (INCH, CENTIMETRE) or len(ratios) < 2 or not all(len(each) == 2 and all(each) for each in ratios):
        return None
    return ratios[0][0] / ratios[0][1], ratios[1][0] / ratios[1][1], unit
