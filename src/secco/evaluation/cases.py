"""What is filled: each picture of a folder, with one mask for each band of coverage."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from secco.damage.read import read_mask
from secco.damage.simulate import simulate
from secco.engine.folders import MASK_SUFFIX
from secco.errors import SeccoError
from secco.scan import pictures_in, read_rgb

SUPPLIED = "supplied"
SMALLEST, MOST_PIXELS = 32, 4096**2


@dataclass(frozen=True)
class Protocol:
    size: int | None
    """Pictures are cut to their middle square and scaled to this side. None leaves them as they are."""
    bands: tuple[tuple[int, int], ...]
    """Ranges of the percentage that is damaged."""
    damage: str = "brush"


PROTOCOLS = {
    "hmat": Protocol(256, ((20, 30), (40, 50))),
    "syformer": Protocol(512, ((30, 40), (40, 50), (50, 60))),
}


@dataclass(frozen=True)
class Case:
    name: str
    band: str
    truth: NDArray[np.uint8]
    damage: NDArray[np.bool_]

    def blanked(self) -> NDArray[np.uint8]:
        return np.where(self.damage[..., None], np.uint8(255), self.truth)


def by_name(folder: Path, *, ending: str = "") -> dict[str, Path]:
    """The pictures under `folder`, by their relative path without its suffix and `ending`."""
    found: dict[str, Path] = {}
    for path in pictures_in(folder, recursive=True):
        name = path.relative_to(folder).with_suffix("").as_posix().removesuffix(ending)
        if found.setdefault(name, path) != path:
            raise SeccoError(f"{path}: has the same name as {found[name].name}. Rename or remove one.")
    return found


class Cases:
    """Masks come from `masks` by name, or from `pool` by coverage, or else are simulated.

    A drawn mask depends only on the seed, the picture's name and the band, so it outlasts changes to the folder.
    """

    def __init__(
        self,
        data: Path,
        protocol: Protocol,
        *,
        masks: Path | None = None,
        pool: Path | None = None,
        seed: int = 0,
        limit: int | None = None,
    ) -> None:
        if masks and pool:
            raise SeccoError("Give --masks, paired by name, or --mask-pool, drawn at random, but not both.")
        if masks and masks.resolve().is_relative_to(data.resolve()):
            raise SeccoError(f"{masks}: lies within the pictures' folder. Give a folder that holds pictures alone.")
        self.data, self.protocol, self.seed, self.source = data, protocol, seed, masks or pool
        pictures = by_name(data)
        chosen = sorted(pictures, key=lambda name: self._rng(name).random())[:limit]
        self.pictures = {name: pictures[name] for name in sorted(chosen)}
        self.bands = {SUPPLIED: (0, 100)} if masks else {f"{low}-{high}": (low, high) for low, high in protocol.bands}
        self.masks = by_name(masks, ending=MASK_SUFFIX) if masks else {}
        if masks and (lacking := sorted(self.pictures.keys() - self.masks.keys())):
            raise SeccoError(f"{self.pictures[lacking[0]]}: has no mask in {masks}. Add {lacking[0]}.png there.")
        self.pool = self._sorted_into_bands(pool) if pool else {}

    def __len__(self) -> int:
        return len(self.pictures)

    def __iter__(self) -> Iterator[list[Case]]:
        """The cases of one picture at a time, so that memory does not grow with the folder."""
        for name, path in self.pictures.items():
            original = read_rgb(path)
            truth = self._fitted(original, Image.Resampling.LANCZOS)
            if min(truth.shape[:2]) < SMALLEST or truth[..., 0].size > MOST_PIXELS:
                raise SeccoError(f"{path}: is under {SMALLEST} pixels a side or over 16 megapixels. Add --size.")
            if not self.masks:
                yield [Case(name, band, truth, self._drawn(name, band, truth.shape[:2])) for band in self.bands]
                continue
            damage = read_mask(self.masks[name])
            if damage.shape not in (original.shape[:2], truth.shape[:2]):
                raise SeccoError(f"{self.masks[name]}: is not the size of {path.name}. Draw it over the whole picture.")
            damage = self._fitted(damage, Image.Resampling.NEAREST)
            if damage.all() or not damage.any():
                raise SeccoError(f"{self.masks[name]}: marks all or nothing as damage, so there is nothing to score.")
            yield [Case(name, SUPPLIED, truth, damage)]

    def _rng(self, *words: str) -> np.random.Generator:
        digest = hashlib.sha256("\n".join(words).encode(errors="surrogateescape")).digest()
        return np.random.default_rng([self.seed, *digest])

    def _fitted(self, array: NDArray, method: Image.Resampling) -> NDArray:
        size = self.protocol.size
        return array if size is None else np.array(ImageOps.fit(Image.fromarray(array), (size, size), method))

    def _drawn(self, name: str, band: str, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        rng, (height, width) = self._rng(name, band), shape
        if self.pool:
            mask = Image.fromarray(read_mask(self.pool[band][rng.integers(len(self.pool[band]))]))
            return np.array(mask.resize((width, height), Image.Resampling.NEAREST))
        low, high = np.divide(self.bands[band], 100)
        slack = min(1 / min(shape), (high - low) / 2)  # the simulation may overshoot by a row
        return simulate(self.protocol.damage, (height, width), rng.uniform(low, high - slack), rng)

    def _sorted_into_bands(self, pool: Path) -> dict[str, list[Path]]:
        shares = {path: 100 * read_mask(path).mean() for path in pictures_in(pool, recursive=True)}
        bands = {}
        for band, (low, high) in self.bands.items():
            bands[band] = [path for path, share in shares.items() if low <= share <= high]
            if not bands[band]:
                raise SeccoError(f"{pool}: no mask is white on {band}% of its area. Change --coverage.")
        return bands
