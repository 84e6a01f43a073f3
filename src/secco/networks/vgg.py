"""VGG16, frozen, as the eye of the losses and of LPIPS."""

from pathlib import Path

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from secco.errors import SeccoError

VGG = "vgg16.tv_in1k"
CONV4_3, CONV5_3 = 21, 28
POOLS = (4, 9, 16)
BLOCK_ENDS = {2: 64, 7: 128, 14: 256, CONV4_3: 512, CONV5_3: 512}
"""The channels of conv1_2, conv2_2, conv3_3, conv4_3 and conv5_3, by layer."""


class Vgg(nn.Module):
    """Gives the outputs of the layers numbered `taps`.

    `weights` is a safetensors file with timm's key names; one that ends at conv4_3 gives no later tap.
    Without it, the weights come from the Hugging Face hub.
    """

    statistics: Tensor

    def __init__(self, taps: tuple[int, ...], weights: Path | None) -> None:
        super().__init__()
        features = _read(weights) if weights else timm.create_model(VGG, pretrained=True).get_submodule("features")
        self.layers = nn.Sequential(*list(features.children())[: max(taps) + 1])
        self.taps = tuple(tap for tap in taps if tap < len(self.layers))
        self.register_buffer(
            "statistics", torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[:, :, None, None]
        )
        for index, layer in enumerate(self.layers):
            if isinstance(layer, nn.ReLU):
                layer.inplace = index - 1 not in taps
        self.requires_grad_(False).eval()

    def forward(self, image: Tensor) -> list[Tensor]:
        mean, deviation = self.statistics
        x, outputs = (((image + 1) / 2 - mean) / deviation).contiguous(memory_format=torch.channels_last), []
        for index, layer in enumerate(self.layers):
            x = layer(x)
            if index in self.taps:
                outputs.append(x)
        return outputs


def _read(path: Path) -> nn.Sequential:
    with torch.device("meta"):
        features = timm.create_model(VGG).get_submodule("features")
    try:
        stored = load_file(path)
        layers = nn.Sequential(
            *list(features.children())[: 1 + (CONV5_3 if f"features.{CONV5_3}.bias" in stored else CONV4_3)]
        )
        layers.load_state_dict({key: stored[f"features.{key}"].float() for key in layers.state_dict()}, assign=True)
    except OSError, KeyError, RuntimeError, SafetensorError:
        raise SeccoError(f"{path}: not VGG16 weights. Use model.safetensors from huggingface.co/timm/{VGG}.") from None
    return layers
