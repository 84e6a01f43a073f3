"""Restoring an array."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from secco.colours import Colours
from secco.engine.canvas import Canvas
from secco.engine.method import Method, Model, Quality, Render
from secco.errors import SeccoError
from secco.progress import Watch, unwatched
from secco.runtime import Device

Progress = Callable[[int, int], None]


def restore(
    image: ArrayLike,
    damage: ArrayLike,
    *,
    model: Model = "hmat",
    quality: Quality = "best",
    seed: int = 0,
    render: Render = "mimetic",
    threads: int | None = None,
    device: Device = "cpu",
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
        render: "mimetic" blends in. "hatched" and "neutral" stay distinguishable from the original paint.
        threads: How many cores to use. By default, all that the process may.
        device: "cuda" runs the network on an NVIDIA GPU, and needs onnxruntime-gpu.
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
    method = Method(model, quality, seed, render, threads, device)
    result, damage = np.array(image, order="C"), np.asarray(damage)
    pixels = checked(result, damage)
    method.prepare()
    method.apply(Canvas(pixels, np.ascontiguousarray(damage), Colours.of(pixels.shape[2])), reporting(progress))
    return result


def reporting(progress: Progress | None) -> Watch:
    if progress is None:
        return unwatched
    return lambda stage, done, total: progress(done, total) if stage == "filling" else None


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
        colours = pixels[..., : Colours.of(pixels.shape[2]).count]
        if not (((colours >= -0.01) & (colours <= 1.01)) | damage[..., None]).all():
            raise SeccoError("image has floats outside [0, 1], or NaN, outside the damage. Scale it first.")
    return pixels
