"""Time secco beside Big-LaMa on one 512² picture, in turns, in one process.

Big-LaMa has random weights, which cost the same as trained ones. Run on an idle machine.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from spandrel.architectures.LaMa import LaMa

import secco
from secco.damage.simulate import simulate
from secco.demo import SAMPLE
from secco.scan import read_rgb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)

    picture = read_rgb(SAMPLE)[:512, :512]
    damage = simulate("brush", (512, 512), 0.4, np.random.default_rng(0))
    lama = LaMa(in_nc=4, out_nc=3).eval()
    inputs = (
        torch.from_numpy(picture).permute(2, 0, 1)[None].contiguous() / 255,
        torch.from_numpy(damage)[None, None].float(),
    )
    contenders: dict[str, Callable[[], object]] = {
        "Big-LaMa": torch.inference_mode()(lambda: lama(*inputs)),
        "secco fast": lambda: secco.restore(picture, damage, quality="fast", threads=options.threads),
        "secco best": lambda: secco.restore(picture, damage, quality="best", threads=options.threads),
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(1 + options.rounds):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"{name:12}{median:7.3f} s{medians['Big-LaMa'] / median:7.1f}×")


if __name__ == "__main__":
    main()
