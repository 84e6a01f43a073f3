"""Time `secco restore` and `secco verify` on made-up 16-bit scans of growing size, and note their peak memory.

Each scan is the sample, mirrored and with noise in its low bits. Half of its damage is cracks 1 to 6 pixels wide,
and half is losses 10 to 300 pixels wide. A gigapixel needs 20 GB of free disk. Run on an idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from secco.demo import SAMPLE
from secco.scan import read_rgb

BAND = 1024


def paint(side: int) -> Iterator[NDArray]:
    sample, rng = read_rgb(SAMPLE)[16:-20, 20:-20], np.random.default_rng(0)
    sample = np.pad(sample, [(0, len(sample)), (0, max(0, side - sample.shape[1])), (0, 0)], "symmetric")[:, :side]
    for row in range(side):
        yield sample[row % len(sample)].astype(np.uint16) << 8 | rng.integers(256, size=(side, 3), dtype=np.uint16)


def damage(side: int, share: float) -> Iterator[NDArray]:
    rng = np.random.default_rng(1)
    owed = 0.0
    for top in range(0, side, BAND):
        band = np.zeros((min(BAND, side - top), side), np.uint8)
        owed += share * band.size
        while owed > share * band.size / 2:
            owed -= _loss(band, rng)
        while owed > 0:
            owed -= _crack(band, rng)
        yield from band


def _loss(band: NDArray, rng: np.random.Generator) -> float:
    radii = 5 * 30 ** rng.random() ** 2 * rng.uniform(0.7, 1, 2)
    cv2.ellipse(band, (rng.uniform(0, band.shape[::-1]).tolist(), (2 * radii).tolist(), rng.uniform(0, 180)), 255, -1)
    return np.pi * radii.prod()


def _crack(band: NDArray, rng: np.random.Generator) -> int:
    angles = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.3, 40).cumsum()
    points = (rng.uniform(0, band.shape[::-1]) + 8 * np.c_[np.cos(angles), np.sin(angles)].cumsum(0)).astype(np.int32)
    near = band[:, max(points[:, 0].min() - 8, 0) : max(points[:, 0].max() + 8, 0)]
    before = np.count_nonzero(near)
    cv2.polylines(band, [points], False, 255, int(rng.integers(1, 6)))
    return np.count_nonzero(near) - before


def measure(*arguments: object) -> str:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "secco", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(1)
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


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
            tifffile.imwrite(mask, damage(side, options.share), shape=(side, side), dtype=np.uint8, **rows)
            restoring = measure("restore", scan, "--mask", mask, "-o", result, "--quality", options.quality)
            print(f"{megapixels:g} MP: restore {restoring}; verify {measure('verify', scan, result, '--mask', mask)}")


if __name__ == "__main__":
    main()
