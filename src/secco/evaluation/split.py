"""A paper's split of its data: a folder of pictures, or one large painting cut into patches."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from secco.errors import SeccoError
from secco.scan import pictures_in, read_rgb


def split(source: Path, target: Path, parts: Mapping[str, int], *, patch: int, seed: int) -> None:
    """Give each of `parts` a folder in `target`, with that many of `source`'s pictures (as links) or patches."""
    if target.exists() and any(target.iterdir()):
        raise SeccoError(f"{target}: is not empty, and two splits must not mix. Choose another folder.")
    if source.is_dir():
        if target.resolve().is_relative_to(source.resolve()):
            raise SeccoError(f"{target}: lies within {source}. Choose a folder outside it.")
        paths = pictures_in(source, recursive=True)
        for part, index in _dealt(source, len(paths), "pictures", parts, seed):
            link = target / part / paths[index].relative_to(source)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(paths[index].resolve())
        return
    picture = read_rgb(source)
    corners = list(product(*(range(0, side - patch + 1, patch) for side in picture.shape[:2])))
    for part, index in _dealt(source, len(corners), f"patches of {patch}×{patch}", parts, seed):
        top, left = corners[index]
        (target / part).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture[top : top + patch, left : left + patch]).save(target / part / f"y{top}-x{left}.png")


def _dealt(source: Path, count: int, what: str, parts: Mapping[str, int], seed: int) -> Iterator[tuple[str, int]]:
    if sum(parts.values()) > count:
        raise SeccoError(f"{source}: has {count} {what}, but the parts add up to {sum(parts.values())}. Lower them.")
    names = [name for name, size in parts.items() for _ in range(size)]
    return zip(names, np.random.default_rng(seed).permutation(count).tolist(), strict=False)
