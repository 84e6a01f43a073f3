"""Who fills: secco's models, classical baselines, and folders of another tool's results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.restoration import inpaint_biharmonic

from secco.bundle import GRAPH, Bundle
from secco.engine.arrays import restore
from secco.engine.method import Method as Filling
from secco.engine.method import Quality
from secco.errors import SeccoError
from secco.evaluation.cases import Case, Cases, by_name
from secco.runtime import Device
from secco.scan import read_rgb


@dataclass(frozen=True)
class Method:
    name: str
    fill: Callable[[Case], NDArray[np.uint8]]
    """It may look at `case.blanked()`, never at the truth."""
    source: str
    """What the record says of it."""
    timed: bool = True


def network(model: str, quality: Quality, seed: int, threads: int | None, device: Device = "cpu") -> Method:
    inpainter = Filling(model, quality, threads=threads, device=device).inpainter()  # the cache holds only a few
    fill = partial(restore, model=inpainter, quality=quality, seed=seed, threads=threads)
    Filling(inpainter, quality, threads=threads).warm_up()  # loading is no part of a picture's time
    return Method(
        f"{model} {quality}",
        lambda case: fill(case.blanked(), case.damage),
        f"graph with SHA-256 {Bundle.open(model).card.sha256[GRAPH]}",
    )


def baseline(name: str) -> Method:
    if name == "biharmonic":
        return Method(name, _biharmonic, "scikit-image")
    if name == "patchmatch":
        from patchmatch.patch_match import inpaint

        return Method(
            name,
            lambda case: inpaint(case.blanked(), case.damage.view(np.uint8), patch_size=3),
            "PyPatchMatch, patch size 3",
        )
    flag = {"telea": cv2.INPAINT_TELEA, "ns": cv2.INPAINT_NS}[name]
    return Method(name, lambda case: _opencv(case, flag), "OpenCV, radius 3")


def _biharmonic(case: Case) -> NDArray[np.uint8]:
    return np.rint(inpaint_biharmonic(case.blanked(), case.damage, channel_axis=2) * 255).astype(np.uint8)


def _opencv(case: Case, flag: int) -> NDArray:
    return cv2.inpaint(case.blanked(), case.damage.astype(np.uint8), 3, flag)


def stored(folder: Path, cases: Cases) -> Method:
    """Results named BAND/NAME, or just NAME if there is one band."""
    found, paths = by_name(folder), {}
    for band in cases.bands:
        for name in cases.pictures:
            path = found.get(f"{band}/{name}") or (found.get(name) if len(cases.bands) == 1 else None)
            if path is None:
                wanted = name if len(cases.bands) == 1 else f"{band}/{name}"
                raise SeccoError(f"{folder}: has no {wanted}.png. Write the tool's inputs with --prepare.")
            paths[band, name] = path

    def fill(case: Case) -> NDArray[np.uint8]:
        result = read_rgb(path := paths[case.band, case.name])
        if result.shape != case.truth.shape:
            height, width, _ = case.truth.shape
            raise SeccoError(f"{path}: is not {width}×{height}. Write the tool's inputs with --prepare.")
        return result

    return Method(str(folder), fill, "stored results", timed=False)
