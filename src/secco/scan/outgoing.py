"""What every format's writer takes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from secco.colours import Colours
from secco.scan.metadata import Metadata


class Outgoing(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype
    colours: Colours
    about: Metadata
    parts: Iterable[NDArray]
    """The samples of its `strips`, which can be read once."""
    scratch: Path | None = None
    """Where large arrays may lie meanwhile."""
