from dataclasses import replace

import pytest
import torch

from secco.networks.syformer import PRESETS, SyFormer

TINY = PRESETS["tiny"]
PUBLISHED = replace(
    TINY, prefill=False, standardise=False, batch_norm=True, source_share=1, deform=(True,) * 5, skip_blocks=()
)
VARIANTS = {
    "tiny": TINY,
    "compact": PRESETS["compact"],
    "published": PUBLISHED,
    **{f"w/o {name}": replace(PUBLISHED, **{name: False}) for name in ("scp", "drf", "fda")},
}


@pytest.fixture(params=VARIANTS)
def case(request):
    """A network whose attention gains have left zero, a picture and its `known`."""
    torch.manual_seed(0)
    network, known = SyFormer(VARIANTS[request.param]).eval(), torch.ones(2, 1, 128, 128)
    for name, parameter in network.named_parameters():
        if ".gain" in name:
            torch.nn.init.constant_(parameter, 0.5)
    known[0, :, 10:70, 70:120] = known[1, :, 90:, :40] = 0
    return network, torch.rand(2, 3, 128, 128) * 2 - 1, known


def test_hidden_pixels_reach_neither_the_fill_nor_the_structure_and_known_ones_stay(case):
    network, image, known = case
    output, other = network(image, known), network(torch.where(known > 0, image, torch.randn_like(image)), known)
    assert torch.equal(output.stages[-1], other.stages[-1])
    assert torch.equal(output.structure, other.structure)
    assert torch.equal(output.stages[-1] * known, image * known)


@pytest.mark.parametrize("level", [0, 1])
def test_empty_and_full_masks_stay_finite(case, level):
    network, image, known = case
    assert network.train()(image, torch.full_like(known, level)).generated.isfinite().all()


def test_every_weight_takes_part(case):
    network, image, known = case
    network(image, known).stages[-1].square().mean().backward()
    assert [
        name for name, each in network.named_parameters() if each.grad is None or not each.grad.isfinite().all()
    ] == []


def test_pictures_of_a_batch_do_not_mix(case):
    network, image, known = case
    torch.testing.assert_close(
        network(image, known).generated[1:], network(image[1:], known[1:]).generated, atol=1e-4, rtol=0
    )
