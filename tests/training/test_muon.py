import copy

import timm.optim
import torch

from secco.training.muon import Muon


def test_it_steps_as_timm_does():
    torch.manual_seed(0)
    mine = [torch.nn.Parameter(torch.randn(shape)) for shape in [(16, 8, 3, 3), (32, 16), (16, 8, 3, 3), (32, 16)]]
    start, theirs = copy.deepcopy(mine), copy.deepcopy(mine)
    optimisers = Muon(mine, 0.1, 0.05, capturable=False), timm.optim.Muon(theirs, 0.1, 0.05, nesterov=True)
    for _ in range(4):
        for a, b in zip(mine, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    for a, b, old in zip(mine, theirs, start, strict=True):
        assert (a - b).norm() < 0.03 * (b - old).norm()
