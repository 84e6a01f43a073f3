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
from secco.raster import Box, Grid, filtered, gathered, strips
from secco.scan import read_indices, read_samples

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
        return _labelled(path, samples, colours, labels, scratch)
    level, reading = _level(samples, colours)
    top = max(int(level(part).max()) for part in _parts(samples))
    seen: set[str] = set()

    def marked(part: NDArray) -> NDArray:
        levels = np.ascontiguousarray(level(part))
        seen.update(_shades(levels, top))
        return levels > top // 2

    damage = gathered(samples.shape[:2], bool, filtered(samples, marked, 2), scratch)
    # Soft edges and JPEG ringing are slopes. Flat grey is a second label, or a picture given by mistake.
    # So is a flat, faint level between black and white with nothing else, as where 255 outlines an area of 1.
    if "flat grey" in seen or seen == {"black", "flat faint"}:
        way = "Paint damage white on black, or name its value with --label."
        raise SeccoError(f"{path}: has grey areas, which may or may not be damage. {way}")
    return damage, f"{reading} above {top // 2} of {white(samples.dtype)}"


def _shades(levels: NDArray, top: int) -> Iterator[str]:
    if not levels.all():
        yield "black"
    if ((levels > 0) & (levels < top)).any():
        spread = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        faint, flat = levels <= top // 8, spread <= top // 255
        flat[:2] = flat[-2:] = False  # rows that are seen whole from the next strip
        found = {
            "between": ~faint & (levels < top),
            "flat grey": flat & ~faint & (levels <= top // 2),
            "flat faint": flat & faint & (levels > 0),
        }
        yield from (name for name, where in found.items() if where.any())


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


def _labelled(
    path: Path, samples: Grid, colours: Colours, labels: Sequence[str], scratch: Path | None
) -> tuple[Grid, str]:
    """A label is a colour, a palette's index or a grey value."""
    values = {label: _value(path, label, samples.dtype) for label in labels}
    indices, found = read_indices(path) if any(map(str.isdecimal, labels)) else None, set()

    def marked(box: Box) -> NDArray:
        part, marks = samples[box], np.zeros((box[0].stop - box[0].start, samples.shape[1]), bool)
        for label, value in values.items():
            if indices is not None and label.isdecimal():
                equal = indices[box] == value
            else:
                equal = (part[..., : colours.count] == value).all(2)
                equal &= True if colours.alpha is None else part[..., colours.alpha] > 0
            found.update([label] if equal.any() else [])
            marks |= equal
        return marks

    damage = gathered(samples.shape[:2], bool, map(marked, strips(samples.shape)), scratch)
    if not found:
        raise SeccoError(f"{path}: no pixel has the label {' or '.join(labels)}. Check its value or colour.")
    absent = "".join(f"; no pixel has {label}" for label in values if label not in found)
    return damage, f"the label {' and '.join(sorted(found))}{absent}"


def _value(path: Path, label: str, dtype: np.dtype) -> NDArray:
    if re.fullmatch("#[0-9a-fA-F]{6}", label):
        return np.array(list(bytes.fromhex(label[1:]))) * (white(dtype) // 255)
    if not label.isdecimal():
        raise SeccoError(f"{path}: a picture's labels have no names. Give --label a number, or a colour as '#ff0000'.")
    return np.array([int(label)])
