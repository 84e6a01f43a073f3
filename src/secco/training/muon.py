"""Muon (Jordan et al. 2024) for a network of many small matrices."""

from collections import defaultdict
from typing import Any

import torch
from timm.optim.muon import get_lr_scale, zeropower_via_newtonschulz
from torch import Tensor, nn
from torch.optim import Optimizer

from secco.training.hardware import has_bfloat16

MOMENTUM = 0.95
QUINTIC = [
    (4.0848, -6.8946, 2.9270),
    (3.9505, -6.3029, 2.6377),
    (3.7418, -5.5913, 2.3037),
    (2.8769, -3.1427, 1.2046),
    (2.8366, -3.0525, 1.2012),
]


class Muon(Optimizer):
    """The update of timm's `Muon(nesterov=True)`, but matrices of one shape are orthogonalised in one batch."""

    def __init__(
        self, parameters: list[nn.Parameter], lr: float | Tensor, weight_decay: float, capturable: bool
    ) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "capturable": capturable})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        alike = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is not None:
                alike[parameter.shape].append(parameter)
                if not self.state[parameter]:
                    self.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        for shape, parameters in alike.items():
            gradients = [parameter.grad for parameter in parameters]
            momenta = [self.state[parameter]["momentum_buffer"] for parameter in parameters]
            torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
            ahead = torch.stack(torch._foreach_lerp(gradients, momenta, MOMENTUM)).flatten(2)
            dtype = torch.bfloat16 if has_bfloat16(ahead.device.type) else torch.float32
            turns = zeropower_via_newtonschulz(ahead, len(QUINTIC), QUINTIC, dtype=dtype).float()
            turns *= get_lr_scale(ahead.shape)
            updates = group["lr"] * (turns.reshape(-1, *shape) + group["weight_decay"] * torch.stack(parameters))
            torch._foreach_sub_(parameters, updates.unbind())
