"""Train each paper's ablations of the `compact` networks for the same number of steps, and print their scores.

A stopped run of this carries on where it was. The full models are also trained from a second seed, which shows how
large a gap chance alone makes.
"""

import argparse
import multiprocessing
from functools import partial
from pathlib import Path

import torch

from secco.networks.families import build
from secco.training import run
from secco.training.checkpoint import NAME
from secco.training.job import Job, configure

ROWS = {
    "syformer": {
        "Full": "",
        "w/o SCP": "scp=false",
        "w/o DRF": "drf=false",
        "w/o FDA": "fda=false",
    },
    "hmat": {
        "Full": "",
        "w/o MADF": "madf=false,false",
        "w/o Teacher-Forcing": "teacher_forcing=false",
        "w/o Mask-Guided Style": "mask_style=0",
        # Table 1's proportions, at the widths of `compact`.
        "Equal Capacity": "semantic_style=32 mask_style=32",
        "Heavy Semantic Bias": "latent_style=12 mask_style=4",
    },
}


def trained(options: argparse.Namespace, row: tuple[str, str, int]) -> str:
    model, name, seed = row
    torch.set_num_threads(1)
    changes = ROWS[model][name].split()
    settings = dict(change.split("=") for change in [f"batch={options.batch}", *changes])
    network, training = configure(model, "compact", None, None, settings)
    job = Job(
        options.data, network, training, None, options.steps, seed, masks=tuple(options.masks), groups=options.groups
    )
    folder = options.output / "-".join([model, *changes, str(seed)])
    status = (
        run.resume(folder, run.Machine(), expected=job)
        if (folder / NAME).exists()
        else run.start(folder, job, run.Machine())
    )
    millions = sum(parameter.numel() for parameter in build(network).parameters()) / 1e6
    return f"| {model} | {name} | {seed} | {millions:.2f} | {status.scores['wide']:.2f} | {status.scores['fine']:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", "-o", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--groups", type=Path)
    parser.add_argument("--masks", type=Path, action="append", default=[], help="real damage masks")
    options = parser.parse_args()
    rows = [(model, name, seed) for model in ROWS for name in ROWS[model] for seed in range(1 + (name == "Full"))]
    print("| Model | Row | Seed | Parameters (M) | Wide | Fine |\n|---|---|---|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(options.processes) as pool:
        for line in pool.imap(partial(trained, options), rows):
            print(line, flush=True)


if __name__ == "__main__":
    main()
