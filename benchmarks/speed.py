"""Time secco through each of its interfaces and beside its peers, and print Markdown tables. Run on an idle machine."""

import argparse
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import httpx
import numpy as np
from contenders import OURS, PEERS, contender
from processes import Cost, command, studio, timed
from scenes import SIZES, Scene, photographs

from secco.damage.read import read_mask
from secco.damage.simulate import simulate
from secco.scan import pictures_in, read_rgb
from secco.training.checkpoint import Checkpoint

Table = Iterator[list[object]]
"""A heading, then rows."""
FOLDER = 8


def turns(folder: Path, options: argparse.Namespace) -> Table:
    """512² with 30–60% holes, in turns in one process."""
    rng = np.random.default_rng(0)
    shares = np.linspace(0.3, 0.6, 8)
    cases = [
        (photo, simulate("brush", (512, 512), share, rng))
        for photo, share in zip(photographs() * 2, shares, strict=True)
    ]
    if options.folders:
        images, masks = options.folders
        cases = [(read_rgb(path), read_mask(masks / path.name)) for path in pictures_in(images)]
    fills = {name: contender(name) for name in (*PEERS, *OURS)}
    rounds = [[timed(partial(fill, *case)) for fill in fills.values()] for case in [cases[0], *cases]]
    medians = dict(zip(fills, np.median(rounds[1:], axis=0), strict=True))  # the first turn warms up
    yield ["Method", "Seconds", *(f"Times as fast as {peer}" for peer in PEERS)]
    for name, median in medians.items():
        yield [name, f"{median:.3g}", *(f"{medians[peer] / median:.2f}" for peer in PEERS)]


def arrays(folder: Path, options: argparse.Namespace) -> Table:
    """From Python, each in a process of its own."""
    yield ["Picture", *OURS, *PEERS]
    for scene in _scenes(folder, options):
        limits = dict.fromkeys(OURS) | dict.fromkeys(PEERS, options.patience)
        yield [scene, *(_filled(name, scene, limit) for name, limit in limits.items())]


def doors(folder: Path, options: argparse.Namespace) -> Table:
    """PNG to PNG. A folder's time is for each of its pictures."""
    yield ["Picture", "Method", "A cold command", f"A folder of {FOLDER}", "HTTP"]
    with studio(folder) as (address, _), httpx.Client(base_url=address, timeout=None, trust_env=False) as client:
        _posted(client, Scene(folder, "256²"), {})
        for scene in _scenes(folder, options):
            small = max(SIZES[scene.size]) <= 512
            for name in OURS if scene.size == "512²" else ["hmat best"]:
                chosen = dict(zip(("model", "quality"), name.split(), strict=True))
                flags = "--mask", scene.mask, "--overwrite", *(f"--{key}={value}" for key, value in chosen.items())
                runs = 3 if small else 1
                cold = command("restore", scene.image, "-o", folder / "result.png", *flags, runs=runs)
                many = f"{command('restore', _copies(scene), *flags).seconds / FOLDER:.3g} s" if small else ""
                posted = statistics.median(timed(partial(_posted, client, scene, chosen)) for _ in range(runs))
                yield [scene, name, cold, many, f"{posted:.3g} s"]


def scaling(folder: Path, options: argparse.Namespace) -> Table:
    """Ten times the damage, from Python."""
    yield ["Picture", "hmat fast", "hmat best"]
    for scene in (Scene(folder, "12 MP", share) for share in (0.001, 0.01, 0.1)):
        yield [scene, *(_filled(name, scene, None) for name in ("hmat fast", "hmat best"))]


def commands(folder: Path, options: argparse.Namespace) -> Table:
    """The other commands, whole."""
    small, large, result = Scene(folder, "512²"), Scene(folder, "12 MP"), folder / "result.png"
    yield ["Command", "512²", "12 MP"]
    yield ["--help", command("--help", runs=5), ""]
    rows: dict[str, list[Cost]] = {}
    for scene in (small, large):
        restoring = "restore", scene.image, "--mask", scene.mask, "-o", result, "--overwrite"
        for name, line in {
            "restore": restoring,
            "restore --dossier": (*restoring, "--dossier", folder / "dossier"),
            "verify": ("verify", scene.image, result, "--mask", scene.mask),
            "detect": ("detect", scene.image, "-o", folder / "found.png", "--overwrite"),
        }.items():
            rows.setdefault(name, []).append(command(*line))
    yield from ([name, *costs] for name, costs in rows.items())


def learning(folder: Path, options: argparse.Namespace) -> Table:
    """The commands that need PyTorch, whole."""
    (pictures := folder / "photographs").mkdir()
    for number, photo in enumerate(photographs()):
        cv2.imwrite(pictures / f"{number}.png", photo[..., ::-1])
    scene = Scene(folder, "12 MP")
    yield ["Command", "Whole", "Steps a second"]
    yield ["evaluate, 8 cases at both qualities", command("evaluate", pictures, "-o", folder / "report"), ""]
    cost = command("adapt", scene.image, "--mask", scene.mask, "-o", folder / "a.secco", "--steps", 20)
    yield ["adapt --steps 20, 12 MP", cost, ""]
    for model in ("hmat", "syformer"):
        cost = command("train", pictures, "-o", folder / model, "--model", model, "--steps", 20)
        yield [f"train --model {model} --steps 20", cost, f"{20 / Checkpoint.load(folder / model).seconds:.2g}"]


def _scenes(folder: Path, options: argparse.Namespace) -> list[Scene]:
    return [Scene(folder, size, cracks) for size in list(SIZES)[: options.sizes] for cracks in (0.01, 0)]


def _filled(name: str, scene: Scene, limit: float | None) -> object:
    line = [sys.executable, Path(__file__).with_name("contenders.py"), name, scene.image, scene.mask, str(limit or 0)]
    done = subprocess.run(line, stdout=subprocess.PIPE, check=not limit)
    if done.returncode:
        return f"over {limit:g} s" if done.returncode == -signal.SIGALRM else "failed"
    return Cost(*map(float, done.stdout.split()))


def _copies(scene: Scene) -> Path:
    (copies := scene.folder / f"copies-{scene.size}").mkdir(exist_ok=True)
    for number in range(FOLDER):
        shutil.copy(scene.image, copies / f"{number}.png")
    return copies


def _posted(client: httpx.Client, scene: Scene, fields: dict[str, str]) -> None:
    files = {"image": ("a.png", scene.image.read_bytes()), "mask": ("m.png", scene.mask.read_bytes())}
    client.post("api/restore", data=fields, files=files).raise_for_status()


def main() -> None:
    parts = {part.__name__: part for part in (turns, arrays, doors, scaling, commands, learning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts, help="by default, all")
    parser.add_argument("--sizes", type=int, default=len(SIZES), help=f"how many of {', '.join(SIZES)}")
    parser.add_argument("--patience", type=float, default=30, help="seconds after which a peer is stopped")
    parser.add_argument("--folders", type=Path, nargs=2, metavar=("IMAGES", "MASKS"), help="pictures for the turns")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.part or parts:
            print(f"\n{parts[name].__doc__}\n")
            for number, row in enumerate(parts[name](Path(folder), options)):
                print("|", " | ".join(map(str, row)), "|" + f"\n{'|---' * len(row)}|" * (not number), flush=True)


if __name__ == "__main__":
    main()
