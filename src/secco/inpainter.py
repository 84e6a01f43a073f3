"""The Inpainter seam, and the ONNX network that fits it."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from secco.bundle import Bundle
from secco.runtime import Device, session_of


class Inpainter(Protocol):
    @property
    def window(self) -> int:
        """The longest side that it takes."""

    @property
    def multiple(self) -> int:
        """Sides that are multiples of this cost no padding."""

    def __call__(self, image: NDArray[np.float32], damage: NDArray[np.bool_], seed: int) -> NDArray[np.float32]:
        """Fill (H, W, 3) RGB in [0, 1] where `damage` is true. Only those pixels of the answer are used."""


class OnnxInpainter:
    def __init__(
        self, bundle: Bundle, threads: int, *, device: Device = "cpu", sharp: bool = False, output: str = "filled"
    ) -> None:
        """`sharp` asks for a crisp, likely fill in place of the one with the least error, if the model has both."""
        self.output = output
        self.takes_noise, self.sharp = bundle.card.sharp, sharp and bundle.card.sharp
        self.window, self.multiple, self.latent = bundle.card.window, bundle.card.multiple, bundle.card.latent
        self.session = session_of(bundle, threads, device)

    def __call__(self, image: NDArray[np.float32], damage: NDArray[np.bool_], seed: int) -> NDArray[np.float32]:
        # Noise alone changes little in a narrow loss, so the seed also mirrors what the network sees.
        axes = tuple(axis for axis, bit in ((1, 1), (0, 2)) if self.sharp and seed & bit)
        return np.flip(self._fill(np.flip(image, axes), np.flip(damage, axes), seed), axes)

    def _fill(self, image: NDArray[np.float32], damage: NDArray[np.bool_], seed: int) -> NDArray[np.float32]:
        height, width = damage.shape
        padding = ((0, 0), (0, -height % self.multiple), (0, -width % self.multiple))
        rng = np.random.default_rng(seed)
        inputs = {
            "image": np.pad(image.transpose(2, 0, 1), padding, "symmetric")[None] * 2 - 1,
            "known": np.pad(~damage[None], padding, "symmetric")[None].astype(np.float32),
        }
        if self.latent:
            inputs["z"] = rng.standard_normal((1, self.latent), np.float32)
        if self.takes_noise:
            shape = inputs["known"].shape
            inputs["noise"] = rng.standard_normal(shape, np.float32) if self.sharp else np.zeros(shape, np.float32)
        (filled,) = self.session.run([self.output], inputs)
        return (filled[0, :, :height, :width].transpose(1, 2, 0) + 1) / 2
