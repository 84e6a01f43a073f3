"""Damage as a mask file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from secco.colours import Colours
from secco.scan import Header
from secco.scan.formats import PNG, Format
from secco.scan.metadata import Metadata
from secco.scan.outgoing import Outgoing


def write_mask(draft: Path, picture: Header, parts: Iterable[NDArray], kind: Format = PNG) -> int:
    """White on black, for `picture`. `parts` are the strips of its damage. Returns how many pixels that has."""
    counts = []

    def levels(part: NDArray) -> NDArray:
        counts.append(int(np.count_nonzero(part)))
        return (part != 0)[..., None] * np.uint8(255)

    shape, about = (*picture.shape[:2], 1), Metadata(resolution=picture.about.resolution)
    kind.write(draft, Outgoing(shape, np.dtype(np.uint8), Colours("grey"), about, map(levels, parts)))
    return sum(counts)
