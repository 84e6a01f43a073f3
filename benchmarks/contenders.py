"""secco and its peers, as functions of a picture and its damage. Run as a program, it times one of them on files.

Big-LaMa has random weights, which cost the same as trained ones. In a large picture it and PyPatchMatch see a crop
around each group of losses, much as in IOPaint.
"""

import re
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from processes import timed

import secco

PEERS = "Big-LaMa", "PyPatchMatch", "OpenCV"
OURS = "hmat fast", "hmat best", "syformer fast", "syformer best"
MARGIN, LONGEST = 128, 1024

Fill = Callable[[NDArray, NDArray], object]


def contender(name: str) -> Fill:
    if name == "Big-LaMa":
        return partial(_by_crops, _lama())
    if name == "PyPatchMatch":
        from patchmatch import patch_match

        return partial(
            _by_crops, lambda picture, damage: patch_match.inpaint(picture, damage.view(np.uint8), patch_size=3)
        )
    if name == "OpenCV":
        return lambda picture, damage: cv2.inpaint(picture, damage.view(np.uint8), 3, cv2.INPAINT_TELEA)
    model, quality = name.split()
    return partial(secco.restore, model=model, quality=quality)


def _lama() -> Fill:
    import torch
    from spandrel.architectures.LaMa import LaMa

    network = LaMa(in_nc=4, out_nc=3).eval()

    @torch.inference_mode()
    def fill(picture: NDArray, damage: NDArray) -> object:
        picture, damage = (each[: len(each) // 8 * 8, : each.shape[1] // 8 * 8] for each in (picture, damage))
        image = torch.from_numpy(picture).permute(2, 0, 1)[None].contiguous() / 255
        return network(image, torch.from_numpy(damage)[None, None].float())

    return fill


def _by_crops(fill: Fill, picture: NDArray, damage: NDArray) -> None:
    """Crops are cut to `LONGEST` without overlap, which favours the peers."""
    if max(damage.shape) <= LONGEST:
        fill(picture, damage)
        return
    near = cv2.dilate(damage.view(np.uint8), np.ones((2 * MARGIN + 1,) * 2, np.uint8))
    for x, y, width, height in map(
        cv2.boundingRect, cv2.findContours(near, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ):
        for rows in np.array_split(np.arange(y, y + height), -(-height // LONGEST)):
            for columns in np.array_split(np.arange(x, x + width), -(-width // LONGEST)):
                if damage[box := np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]].any():
                    fill(picture[box].copy(), damage[box].copy())


def main(name: str, image: str, mask: str, limit: str) -> None:
    """Print the seconds, the best of three if they are few, and the peak megabytes. An alarm ends it at `limit`."""
    fill = contender(name)
    fill(np.zeros((64, 64, 3), np.uint8), np.eye(64, dtype=bool))
    picture, damage = cv2.imread(image, cv2.IMREAD_COLOR_RGB), cv2.imread(mask, cv2.IMREAD_GRAYSCALE) > 0
    signal.setitimer(signal.ITIMER_REAL, float(limit))
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 1:
        seconds.append(timed(partial(fill, picture, damage)))
    print(min(seconds), int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024)


if __name__ == "__main__":
    main(*sys.argv[1:])
