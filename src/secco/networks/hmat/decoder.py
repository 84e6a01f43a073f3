"""The teacher-forcing decoder (section 3.6)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from secco.networks.hmat.config import HmatConfig
from secco.networks.layers.equalised import residual_blocks
from secco.networks.layers.kernels import shuffled, weighted
from secco.networks.layers.modulated import ModulatedConv
from secco.networks.layers.resample import upsample


def teacher_force(decoded: Tensor, skip: Tensor, known: Tensor) -> Tensor:
    """Eq. 6: known positions take the encoder's features, so no gradient reaches the decoder there (Eq. 7)."""
    return weighted(decoded, 1 - known) + weighted(skip, known)


class DecoderLevel(nn.Module):
    """Doubles the size, joins the skip, and gives features and this level's share of the colour."""

    def __init__(self, config: HmatConfig, level: int) -> None:
        super().__init__()
        inputs, width = (*config.decoder_widths, config.dim)[level + 1], config.decoder_widths[level]
        self.config, self.stride = config, config.fold * 2**level
        if config.subpixel:
            self.up = ModulatedConv(inputs, 4 * width, config.style, 1)
        else:
            self.up = ModulatedConv(inputs, width, config.style)
        self.conv = ModulatedConv(width, width, config.style)
        self.blocks = residual_blocks(width, config.decoder_blocks[level])
        gain = 0.05 if config.prefill else 1.0
        self.head = ModulatedConv(width, 3 * config.fold**2, config.style, 1, head=True, gain=gain)

    def join(self, decoded: Tensor, skip: Tensor, known: Tensor) -> Tensor:
        if not self.config.teacher_forcing:
            return decoded + skip
        if self.config.hole_skips:
            # Eq. 6 with decoded + skip as the decoder's features, multiplied out.
            return skip + weighted(decoded, F.max_pool2d(1 - known, self.stride))
        return teacher_force(decoded, skip, known[:, :, :: self.stride, :: self.stride])

    def forward(self, x: Tensor, skip: Tensor, known: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        x = shuffled(self.up(x, style), 2) if self.config.subpixel else self.up(upsample(x), style)
        x = self.blocks(self.conv(self.join(x, skip, known), style))
        return x, shuffled(self.head(x, style).float(), self.config.fold)


class TeacherForcingDecoder(nn.Module):
    def __init__(self, config: HmatConfig) -> None:
        super().__init__()
        self.levels = nn.ModuleList(DecoderLevel(config, level) for level in range(len(config.decoder_widths)))

    def forward(self, x: Tensor, skips: list[Tensor], known: Tensor, style: Tensor) -> Tensor:
        colour = torch.empty(0)
        for index, (level, skip) in enumerate(zip(reversed(self.levels), reversed(skips), strict=True)):
            x, share = level(x, skip, known, style)
            colour = upsample(colour) + share if index else share
        return colour
