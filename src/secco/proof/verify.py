"""Whether a result differs from its original anywhere but under the mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from secco.damage.read import Marking, open_damaged, several
from secco.progress import Watch, unwatched, watched
from secco.raster import strips
from secco.scan import Header


@dataclass(frozen=True)
class Verdict:
    """True if nothing outside the mask changed."""

    holds: bool
    message: str

    def __bool__(self) -> bool:
        return self.holds


def verify(
    original: str | PathLike[str],
    result: str | PathLike[str],
    mask: str | PathLike[str] | None = None,
    *,
    invert_mask: bool = False,
    resize_mask: bool = False,
    grow: int = 0,
    label: str | Sequence[str] = (),
    watch: Watch = unwatched,
) -> Verdict:
    """Compare every sample outside the mask, and the colour profile. The mask is read as `restore_file` reads it."""
    marking = Marking(invert_mask, resize_mask, grow, several(label))
    original, result = Path(original), Path(result)
    first, second = Header.read(original), Header.read(result)
    if _kind(first) != _kind(second):
        return Verdict(False, f"{result}: is {_kind(second)}, but {original.name} is {_kind(first)}.")
    if (first.about.profile, first.colours) != (second.about.profile, second.colours):
        return Verdict(False, f"{result}: its colour profile differs from that of {original.name}.")
    before, damage = open_damaged(first, None if mask is None else Path(mask), marking, None, watch)
    after = second.load(None, watch)

    inside = outside = largest = 0
    where = ""
    for box in watched(strips(before.shape), "comparing", watch):
        old, new = before.pixels[box], after.pixels[box]
        changed = _changed(old, new)
        stray = changed & ~damage.marks[box]
        inside += int(np.count_nonzero(changed))
        if stray.any():
            row, column = np.unravel_index(stray.argmax(), stray.shape)
            where = where or f"x={column}, y={row + box[0].start}"
            outside += int(np.count_nonzero(stray))
            largest = max(largest, int(np.abs(old[stray].astype(np.int32) - new[stray]).max()))
    if outside:
        pixels = f"{outside:,} pixel{'s' * (outside > 1)}"
        return Verdict(
            False, f"{result}: {pixels} outside the mask changed, by up to {largest}. The first is at {where}."
        )
    intact = before.shape[0] * before.shape[1] - damage.pixels
    return Verdict(
        True,
        f"{result}: all {intact:,} pixels outside the mask are unchanged. {inside:,} of {damage.pixels:,} under it"
        f" changed. The damage is {damage.reading}: {damage.share * 100:.3g}% of the picture.",
    )


def _changed(old: NDArray, new: NDArray) -> NDArray[np.bool_]:
    return np.logical_or.reduce(list(np.moveaxis(old != new, 2, 0)))


def _kind(picture: Header) -> str:
    height, width, _ = picture.shape
    extras = "".join(f" with {'an extra band' if each == 'other' else each}" for each in picture.colours.extras)
    model = picture.colours.model if picture.colours.model == "grey" else picture.colours.model.upper()
    return f"{width}×{height}, {8 * picture.dtype.itemsize}-bit {model}{extras}"
