import copy

import timm.optim
import torch

from secco.training.muon import Muon


def test_it_steps_as_timm_does(monkeypatch):
    monkeypatch.setattr("secco.training.muon.has_bfloat16", lambda device: True)  # timm always uses it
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


def test_float32_steps_as_bfloat16_does(monkeypatch):
    steps = []
    for native in (True, False):
        monkeypatch.setattr("secco.training.muon.has_bfloat16", lambda device, native=native: native)
        torch.manual_seed(0)
        weight = torch.nn.Parameter(torch.zeros(16, 72))
        weight.grad = torch.randn_like(weight)
        Muon([weight], 0.1, 0, capturable=False).step()
        steps.append(weight.detach())
    assert 0 < (steps[0] - steps[1]).norm() < 0.1 * steps[0].norm()
