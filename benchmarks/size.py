"""Time `secco restore` and `secco verify` on made-up 16-bit scans of growing size, and note their peak memory.

Each scan is the sample, mirrored and with noise in its low bits. Half of its damage is cracks 1 to 6 pixels wide,
and half is losses 10 to 300 pixels wide. A gigapixel needs 20 GB of free disk. Run on an idle machine.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from numpy.typing import NDArray
from processes import command
from scenes import scattered

from secco.demo import SAMPLE
from secco.scan import read_rgb


def paint(side: int) -> Iterator[NDArray]:
    sample, rng = read_rgb(SAMPLE)[16:-20, 20:-20], np.random.default_rng(0)
    sample = np.pad(sample, [(0, len(sample)), (0, max(0, side - sample.shape[1])), (0, 0)], "symmetric")[:, :side]
    for row in range(side):
        yield sample[row % len(sample)].astype(np.uint16) << 8 | rng.integers(256, size=(side, 3), dtype=np.uint16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megapixels", type=float, nargs="*", default=[10, 100, 1000])
    parser.add_argument("--share", type=float, default=0.01, help="of the picture that is damaged")
    parser.add_argument("--quality", default="best")
    parser.add_argument("--folder", type=Path, help="where the files lie meanwhile")
    options = parser.parse_args()
    for megapixels in options.megapixels:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            scan, mask, result = (Path(folder, name) for name in ("scan.tif", "mask.tif", "result.tif"))
            side = round(1000 * megapixels**0.5)
            rows = {"rowsperstrip": 16, "bigtiff": True}
            tifffile.imwrite(scan, paint(side), shape=(side, side, 3), dtype=np.uint16, **rows)
            tifffile.imwrite(
                mask, scattered((side, side), options.share, 0.5), shape=(side, side), dtype=np.uint8, **rows
            )
            restoring = command("restore", scan, "--mask", mask, "-o", result, "--quality", options.quality)
            print(f"{megapixels:g} MP: restore {restoring}; verify {command('verify', scan, result, '--mask', mask)}")


if __name__ == "__main__":
    main()
