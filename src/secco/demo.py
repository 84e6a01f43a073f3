"""A before-and-after picture from the bundled sample."""

from pathlib import Path

import numpy as np

from secco.atomic import check_target
from secco.damage.simulate import simulate
from secco.engine.arrays import restore
from secco.scan import Scan

SAMPLE = Path(__file__).parent / "samples" / "starry-night.jpg"
PLASTER = (232, 222, 200)


def write_demo(target: Path, *, overwrite: bool = False) -> None:
    """Crack and flake the sample, restore it, and save the two side by side."""
    check_target(target, overwrite=overwrite)
    scan, rng = Scan.open(SAMPLE), np.random.default_rng(2)
    picture = scan.pixels[16:-20, 20:-20].copy()  # without the frame
    shape = picture.shape[0], picture.shape[1]
    damage = (
        simulate("cracks", shape, 0.03, rng)
        | simulate("flaking", shape, 0.04, rng)
        | simulate("blobs", shape, 0.05, rng)
    )
    picture[damage] = PLASTER
    scan.showing(np.hstack([picture, restore(picture, damage)])).save(target)
