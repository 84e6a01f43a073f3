"""The networks behind LPIPS and FID. Their weights come from the Hugging Face hub, or from a file."""

from importlib.metadata import distribution
from pathlib import Path

import timm
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from secco.errors import SeccoError
from secco.networks.vgg import BLOCK_ENDS, VGG, Vgg

INCEPTION = "inception_v3.tv_in1k"


def _tensor(picture: NDArray, device: torch.device) -> Tensor:
    return torch.from_numpy(picture).to(device)[None].permute(0, 3, 1, 2) / 127.5 - 1


class Lpips:
    """Zhang et al. 2018, version 0.1: TorchMetrics' copy of its heads, on VGG16."""

    def __init__(self, weights: Path | None, device: torch.device) -> None:
        self.label = f"VGG16 ({weights.name if weights else f'timm/{VGG}'}) with the v0.1 heads"
        self.device, self.vgg = device, Vgg(tuple(BLOCK_ENDS), weights).to(device).to(memory_format=torch.channels_last)
        if len(self.vgg.taps) < len(BLOCK_ENDS):
            raise SeccoError(f"{weights}: ends before conv5_3, which LPIPS needs. Use the whole of timm/{VGG}.")
        path = distribution("torchmetrics").locate_file("torchmetrics/functional/image/lpips_models/vgg.pth")
        heads = torch.load(str(path), device, weights_only=False)  # too old a format, but as trusted as its package
        self.heads = [heads[f"lin{index}.model.1.weight"] for index in range(len(BLOCK_ENDS))]

    @torch.inference_mode()
    def features(self, picture: NDArray) -> list[Tensor]:
        return [F.normalize(x.relu_(), dim=1, eps=1e-10) for x in self.vgg(_tensor(picture, self.device))]

    @torch.inference_mode()
    def distance(self, truth: list[Tensor], result: NDArray) -> float:
        triples = zip(self.features(result), truth, self.heads, strict=True)
        return sum(float((a.sub_(b).square_().mean((2, 3), keepdim=True) * head).sum()) for a, b, head in triples)


class Inception:
    """torchvision's Inception v3. Published FIDs use TensorFlow's 2015 weights, so they do not compare with these."""

    def __init__(self, weights: Path | None, device: torch.device) -> None:
        source = weights.name if weights else f"timm/{INCEPTION}"
        self.label = f"Inception v3 with torchvision's weights ({source}); not comparable with published FID"
        self.device, self.network = device, timm.create_model(INCEPTION, pretrained=weights is None, num_classes=0)
        if weights:
            try:
                stored = load_file(weights)
                self.network.load_state_dict({name: stored[name] for name in self.network.state_dict()})
            except OSError, KeyError, RuntimeError, SafetensorError:
                raise SeccoError(f"{weights}: not the model.safetensors of huggingface.co/timm/{INCEPTION}.") from None
        self.network.eval().to(device)

    @torch.inference_mode()
    def features(self, picture: NDArray) -> NDArray:
        x = F.interpolate(_tensor(picture, self.device), (299, 299), mode="bicubic", antialias=True)
        return self.network(x)[0].cpu().numpy()
