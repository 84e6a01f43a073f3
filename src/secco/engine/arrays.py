"""Restoring an array."""

import os
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from secco.bands import colour_bands
from secco.bundle import Bundle, locate
from secco.engine.fill import fill
from secco.engine.plan import plan, plan_surfaces
from secco.errors import SeccoError
from secco.inpainter import Inpainter, OnnxInpainter

Quality = Literal["fast", "best"]
Progress = Callable[[int, int], None]
Model = str | Path | Inpainter


def restore(
    image: ArrayLike,
    damage: ArrayLike,
    *,
    model: Model = "hmat",
    quality: Quality = "best",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> NDArray:
    """Return a copy of `image`, of the same shape and dtype, with its damage filled.

    Args:
        image: (H, W) or (H, W, bands) of grey, grey and alpha, RGB or RGBA. uint8, uint16, or floats
            in [0, 1]. Alpha is returned as it is.
        damage: (H, W) booleans, true where paint is missing. What `image` holds there is never read.
        model: A shipped model's name, a bundle's path, or an `Inpainter`.
        quality: "fast" is the network alone, which has the lowest error but is smooth. "best" takes the
            network's sharp fill, and gives it a surface copied from the picture's intact paint.
        seed: The same input, model and seed give the same result.
        threads: How many cores to use. By default, all that the process may.
        progress: Called with the number of windows done and their total.

    Raises:
        SeccoError: For bad input, with the cause and the way out.

    >>> wall = np.full((64, 96, 3), (190, 120, 70), np.uint8)
    >>> damage = np.zeros((64, 96), bool)
    >>> damage[20:30, 40:60] = True
    >>> filled = restore(wall, damage, quality="fast")
    >>> bool((filled[~damage] == wall[~damage]).all())
    True
    """
    result = np.array(image, order="C")
    restore_in_place(result, np.asarray(damage), model, quality, seed, threads, progress)
    return result


def restore_in_place(
    image: NDArray,
    damage: NDArray,
    model: Model,
    quality: Quality,
    seed: int,
    threads: int | None,
    progress: Progress | None,
) -> None:
    if quality not in get_args(Quality):
        raise SeccoError(f"quality is 'fast' or 'best', not {quality!r}.")
    if seed < 0 or (threads is not None and threads < 1):
        raise SeccoError("seed cannot be negative, and threads must be at least 1.")
    pixels = checked(image, damage)
    threads = threads or cores()
    inpainter = load_model(model, quality, threads)
    damage = np.ascontiguousarray(damage)
    windows = plan(damage, inpainter.window, inpainter.multiple)
    work, total = fill(pixels, damage, windows, inpainter, seed), len(windows)
    if quality == "best":
        from secco.engine.resurface import resurface  # numba takes a while to import

        windows = plan_surfaces(damage)
        work, total = chain(work, resurface(pixels, damage, windows, seed, threads)), total + len(windows)
    for done, _ in enumerate(work, 1):
        if progress:
            progress(done, total)


def load_model(model: Model, quality: Quality, threads: int | None) -> Inpainter:
    if not isinstance(model, str | Path):
        return model
    path = locate(model).resolve()
    return _session(path, path.stat().st_mtime_ns, quality, threads or cores())


@lru_cache(maxsize=4)
def _session(path: Path, modified: int, quality: Quality, threads: int) -> Inpainter:
    return OnnxInpainter(Bundle.open(path), threads, sharp=quality == "best")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checked(image: NDArray, damage: NDArray) -> NDArray:
    """A (H, W, bands) view of `image`."""
    if image.ndim not in (2, 3) or not image.size or (image.ndim == 3 and image.shape[2] > 4):
        raise SeccoError(f"image must be (height, width) or (height, width, 1 to 4 bands), not {image.shape}.")
    if image.dtype.name not in ("uint8", "uint16", "float16", "float32", "float64"):
        raise SeccoError(f"image must be uint8, uint16 or floats in [0, 1], not {image.dtype}.")
    if damage.dtype != np.bool_:
        raise SeccoError(f"damage must be boolean, true where paint is missing, not {damage.dtype}. Try mask > 127.")
    if damage.shape != image.shape[:2]:
        raise SeccoError(f"damage has shape {damage.shape}, but image needs {image.shape[:2]}.")
    if damage.all():
        raise SeccoError("damage is true everywhere, which leaves no paint to go by. Is it inverted?")
    pixels = image.reshape(*damage.shape, -1)
    if image.dtype.kind == "f":
        colours = colour_bands(pixels)
        if not (((colours >= -0.01) & (colours <= 1.01)) | damage[..., None]).all():
            raise SeccoError("image has floats outside [0, 1], or NaN, outside the damage. Scale it first.")
    return pixels
