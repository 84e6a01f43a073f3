"""Masks that are pictures."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.colours import Colours, white
from secco.errors import SeccoError
from secco.raster import Grid, filtered, gathered, strips
from secco.scan import png, read_samples
from secco.scan.formats import PNG, format_of

Level = Callable[[NDArray], NDArray]


def read_painted(path: Path, labels: Sequence[str], scratch: Path | None) -> tuple[Grid, str]:
    """The damage, and how it was read.

    White is damage: any pixel over half as bright as the brightest, so 0/1, soft and JPEG masks all serve.
    Strokes on a transparent layer are damage whatever their colour.
    """
    samples, colours = read_samples(path, scratch)
    if colours.model == "cmyk":
        raise SeccoError(f"{path}: a CMYK mask may mean ink or white as damage. Save it in grey, white on black.")
    if labels:
        return _labelled(path, samples, colours, labels, scratch), f"the label {' and '.join(labels)}"
    level, reading = _level(samples, colours)
    top = max(int(level(part).max()) for part in _parts(samples))

    def marked(part: NDArray) -> NDArray:
        levels = level(part)
        # Soft edges and JPEG ringing are slopes. Flat grey is a second label, or a picture given by mistake.
        grey = (levels > top // 8) & (levels <= top // 2)
        if grey.any():
            spread = cv2.morphologyEx(np.ascontiguousarray(levels), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
            grey &= spread <= top // 255
        return (levels > top // 2).view(np.uint8) + 2 * grey.view(np.uint8)

    def checked(marks: NDArray) -> NDArray:
        if marks.max() > 1:
            way = "Paint damage white on black, or name its value with --label."
            raise SeccoError(f"{path}: has grey areas, which may or may not be damage. {way}")
        return marks.view(bool)

    damage = gathered(samples.shape[:2], bool, map(checked, filtered(samples, marked, 2)), scratch)
    return damage, f"{reading} above {top // 2} of {white(samples.dtype)}"


def _parts(samples: Grid) -> Iterator[NDArray]:
    return (samples[box] for box in strips(samples.shape))


def _level(samples: Grid, colours: Colours) -> tuple[Level, str]:
    """What marks the damage: brightness or opacity."""

    def brightness(part: NDArray) -> NDArray:
        return reduce(np.maximum, np.moveaxis(part[..., : colours.count], 2, 0))

    band = colours.alpha
    if band is None or all(part[..., band].min() == white(samples.dtype) for part in _parts(samples)):
        return brightness, "brightness"
    half = max(part[..., band].max() for part in _parts(samples)) // 2
    black = lit = 0
    for part in _parts(samples):
        painted = brightness(part)[part[..., band] > half]
        black, lit = black + int(np.count_nonzero(painted == 0)), lit or painted.any()
    if lit and black > samples.shape[0] * samples.shape[1] / 2:  # white on black, with a clear margin
        return lambda part: brightness(part) * (part[..., band] > half), "brightness"
    return lambda part: part[..., band], "opacity"


def _labelled(path: Path, samples: Grid, colours: Colours, labels: Sequence[str], scratch: Path | None) -> Grid:
    values = [_value(path, label, samples.dtype, colours) for label in labels]
    found = [False] * len(labels)

    def marked(part: NDArray) -> NDArray:
        shown = True if colours.alpha is None else part[..., colours.alpha] > 0
        marks = [(part[..., : colours.count] == value).all(2) & shown for value in values]
        found[:] = (before or bool(each.any()) for before, each in zip(found, marks, strict=True))
        return reduce(np.logical_or, marks)

    damage = gathered(samples.shape[:2], bool, map(marked, _parts(samples)), scratch)
    if not any(found):
        raise SeccoError(f"{path}: no pixel has the label {' or '.join(labels)}. Check its value or colour.")
    return damage


def _value(path: Path, label: str, dtype: np.dtype, colours: Colours) -> NDArray:
    """A label is a colour, a palette's index or a grey value."""
    if re.fullmatch("#[0-9a-fA-F]{6}", label):
        return np.array(list(bytes.fromhex(label[1:]))) * (white(dtype) // 255)
    if not label.isdecimal():
        raise SeccoError(
            f"{path}: a picture's labels have no names. Give --label a number or a colour, like '#ff0000'."
        )
    palette = png.palette(path) if format_of(path) is PNG else ()
    if len(palette) > int(label):
        return palette[int(label)]
    return np.array([int(label)])
