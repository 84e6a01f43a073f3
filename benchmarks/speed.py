"""Time secco beside Big-LaMa and PyPatchMatch, in turns, in one process.

Big-LaMa has random weights, which cost the same as trained ones. Run on an idle machine.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from patchmatch import patch_match
from spandrel.architectures.LaMa import LaMa

import secco
from secco.damage.read import read_mask
from secco.damage.simulate import simulate
from secco.demo import SAMPLE
from secco.scan import pictures_in, read_rgb

Case = tuple[NDArray[np.uint8], NDArray[np.bool_]]


def contenders(threads: int) -> dict[str, Callable[[NDArray, NDArray], object]]:
    torch.set_num_threads(threads)
    network = LaMa(in_nc=4, out_nc=3).eval()

    @torch.inference_mode()
    def lama(picture: NDArray, damage: NDArray) -> object:
        image = torch.from_numpy(picture).permute(2, 0, 1)[None].contiguous() / 255
        return network(image, torch.from_numpy(damage)[None, None].float())

    return {
        "Big-LaMa": lama,
        "PyPatchMatch": lambda picture, damage: patch_match.inpaint(picture, damage.astype(np.uint8), patch_size=3),
    } | {
        f"{model} {quality}": partial(secco.restore, model=model, quality=quality, threads=threads)
        for model, quality in product(("hmat", "syformer"), ("fast", "best"))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7, help="turns on the 512² sample")
    parser.add_argument("--folders", type=Path, nargs=2, metavar=("IMAGES", "MASKS"), help="a turn on each of these")
    options = parser.parse_args()

    sample = read_rgb(SAMPLE)[:512, :512].copy(), simulate("brush", (512, 512), 0.4, np.random.default_rng(0))
    cases: list[Case] = [sample] * options.rounds
    if options.folders:
        images, masks = options.folders
        cases = [(read_rgb(path), read_mask(masks / path.name)) for path in pictures_in(images)]

    runs = contenders(options.threads)
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for case in [sample, *cases]:  # the first turn warms up
        for name, run in runs.items():
            start = time.perf_counter()
            run(*case)
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    peers = list(runs)[:2]
    print(f"{'':14}{'seconds':>8}", *(f"{peer:>13}" for peer in peers))
    for name, median in medians.items():
        print(f"{name:14}{median:8.3f}", *(f"{medians[peer] / median:12.1f}×" for peer in peers))


if __name__ == "__main__":
    main()
