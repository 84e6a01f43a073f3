"""The damage of a picture, from a mask, an annotation file or its own transparency."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.damage.painted import read_painted
from secco.errors import SeccoError
from secco.progress import Watch, unwatched
from secco.raster import Grid, filtered, gathered, strips, whole
from secco.scan import Header, Scan

ANNOTATIONS = (".json", ".geojson")
MOST_GROWTH = 1000


@dataclass(frozen=True)
class Marking:
    """How to take a mask."""

    invert: bool = False
    resize: bool = False
    grow: int = 0
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.grow <= MOST_GROWTH:
            raise SeccoError(f"--grow cannot be negative, or over {MOST_GROWTH}.")


def several(texts: str | Sequence[str] | None) -> tuple[str, ...]:
    """For arguments that take one text or many."""
    return (texts,) if isinstance(texts, str) else tuple(texts or ())


@dataclass(frozen=True)
class Damage:
    marks: Grid
    """True where paint is missing."""
    pixels: int
    reading: str
    """How the mask was understood, in words."""

    @property
    def share(self) -> float:
        return self.pixels / (self.marks.shape[0] * self.marks.shape[1])


def open_damaged(
    picture: Header, mask: Path | None, marking: Marking, scratch: Path | None = None, watch: Watch = unwatched
) -> tuple[Scan, Damage]:
    """Without a `mask`, whatever is not opaque is the damage. A bad mask is refused before the picture is decoded."""
    if mask is not None:
        damage = read_damage(picture, mask, marking, scratch)
        return picture.load(scratch, watch), damage
    no_mask = SeccoError(f"{picture.path}: has no transparency to mark its damage. Give a mask with --mask.")
    if marking.labels or picture.colours.alpha is None:
        raise no_mask
    scan = picture.load(scratch, watch)
    clear = (scan.colours.clear(scan.pixels[box]) for box in strips(scan.shape))
    if not _count(marks := gathered(scan.shape[:2], bool, clear, scratch)):
        raise no_mask
    return scan, _adjusted(marks, "whatever is not opaque", picture.path, marking, scratch)


def read_mask(path: Path) -> NDArray[np.bool_]:
    return whole(read_painted(path, (), None)[0])


def read_damage(picture: Header, mask: Path, marking: Marking, scratch: Path | None) -> Damage:
    if mask.suffix.lower() in ANNOTATIONS:
        marks, reading = _annotated(picture, mask, marking, scratch)
    else:
        marks, reading = read_painted(mask, marking.labels, scratch)
        _check_size(marks.shape, picture, mask, marking)
    if marks.shape != (size := picture.shape[:2]):
        reading += f", scaled from {marks.shape[1]}×{marks.shape[0]}"
        marks = gathered(size, bool, (_scaled(marks, rows, size) for rows, _ in strips(size)), scratch)
    return _adjusted(marks, reading, mask, marking, scratch)


def _annotated(picture: Header, mask: Path, marking: Marking, scratch: Path | None) -> tuple[Grid, str]:
    from secco.damage.annotations import read_annotations
    from secco.damage.shapes import drawn

    if not mask.is_file():
        raise SeccoError(f"{mask}: no such file.")
    annotations = read_annotations(mask, picture.path)
    shapes, reading = annotations.chosen(mask, marking.labels)
    _check_size(size := annotations.size or picture.shape[:2], picture, mask, marking)
    marks = drawn(shapes, size, scratch)
    if shapes and not _count(marks):
        way = "Give coordinates in pixels from the top left, with y pointing down."
        raise SeccoError(f"{mask}: its shapes cover no pixel of the {size[1]}×{size[0]} picture. {way}")
    return marks, reading


def _check_size(size: tuple[int, ...], picture: Header, mask: Path, marking: Marking) -> None:
    height, width = picture.shape[:2]
    if size != (height, width):
        sizes = f"{mask}: is {size[1]}×{size[0]}, but {picture.path.name} is {width}×{height}."
        # Rounding either size to whole pixels may leave the proportions a pixel apart.
        if abs(size[0] * width - size[1] * height) > max(height, width, *size):
            raise SeccoError(f"{sizes} Draw the mask over the whole, upright picture.")
        if not marking.resize:
            raise SeccoError(f"{sizes} Add --resize-mask to scale it.")


def _scaled(marks: Grid, rows: slice, size: tuple[int, ...]) -> NDArray:
    """Some rows of `marks` at `size`."""
    height, ratio = marks.shape[0], marks.shape[0] / size[0]
    if ratio > 1:  # a hairline must not vanish
        starts = np.arange(rows.start, rows.stop + 1) * height // size[0]
        part = np.logical_or.reduceat(marks[starts[0] : starts[-1], :], starts[:-1] - starts[0])
        return np.logical_or.reduceat(part, np.arange(size[1]) * marks.shape[1] // size[1], axis=1)
    places = ((np.arange(rows.start, rows.stop) + 0.5) * ratio - 0.5).clip(0, height - 1)
    above = places.astype(int)
    part, share = marks[above[0] : above[-1] + 2, :], (places - above)[:, None].astype(np.float32)
    levels = part[above - above[0]] * (1 - share) + part.take(above - above[0] + 1, 0, mode="clip") * share
    return cv2.resize(levels, (size[1], len(levels))) > 0.5


def _adjusted(marks: Grid, reading: str, source: Path, marking: Marking, scratch: Path | None) -> Damage:
    if marking.invert:
        marks, reading = gathered(marks.shape, bool, filtered(marks, np.invert, 0), scratch), f"{reading}, inverted"
    if marking.grow:
        wider = filtered(marks, partial(grown, reach=marking.grow), marking.grow)
        marks, reading = gathered(marks.shape, bool, wider, scratch), f"{reading}, grown by {marking.grow} pixels"
    damage = Damage(marks, _count(marks), reading)
    if damage.share == 1:
        raise SeccoError(f"{source}: marks the whole picture as damage. If black is the damage, use --invert-mask.")
    return damage


def grown(marks: NDArray, reach: int) -> NDArray:
    if not marks.any():
        return marks
    return cv2.distanceTransform((~marks).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= reach


def _count(marks: Grid) -> int:
    return sum(int(np.count_nonzero(marks[box])) for box in strips(marks.shape))
