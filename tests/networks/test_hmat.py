from dataclasses import replace

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from secco.networks.hmat import PRESETS, Hmat
from secco.networks.hmat.decoder import DecoderLevel, teacher_force

TINY = PRESETS["tiny"]
AS_PUBLISHED = replace(
    TINY, prefill=False, standardise=False, normalise=False, hole_skips=False, subpixel=False, refiner_widths=(8, 8, 16)
)
VARIANTS = {
    "tiny": TINY,
    "compact": PRESETS["compact"],
    "as published": AS_PUBLISHED,
    "equal capacity": replace(AS_PUBLISHED, semantic_style=180, latent_style=180, mask_style=180),
    "heavy semantic bias": replace(AS_PUBLISHED, semantic_style=360, latent_style=64, mask_style=16),
    "without MADF": replace(AS_PUBLISHED, madf=(False, False)),
    "without teacher forcing": replace(AS_PUBLISHED, teacher_forcing=False),
    "without mask style": replace(AS_PUBLISHED, mask_style=0),
}
every_variant = pytest.mark.parametrize("config", VARIANTS.values(), ids=VARIANTS)


def case(config):
    torch.manual_seed(0)
    side = config.tile
    known = torch.ones(2, 1, side, side)
    known[:, :, 5 : side // 2 + 9, 3 : side - 20] = 0
    return Hmat(config).eval(), torch.rand(2, 3, side, side) * 2 - 1, known, torch.randn(2, config.latent)


@every_variant
@torch.no_grad()
def test_known_pixels_are_kept_and_hidden_ones_unseen(config):
    network, image, known, z = case(config)
    other = torch.where(known == 1, image, -image)
    for filled, refilled in zip(network(image, known, z).stages, network(other, known, z).stages, strict=True):
        assert torch.equal(filled * known, image * known)
        assert torch.equal(filled, refilled)


@every_variant
@torch.no_grad()
def test_z_changes_the_fill(config):
    network, image, known, z = case(config)
    assert (network(image, known, z).stages[-1] - network(image, known, -z).stages[-1]).abs().max() > 1e-3


@every_variant
@pytest.mark.parametrize("level", [0, 1])
@torch.no_grad()
def test_full_and_empty_masks_stay_finite(config, level):
    network, image, known, z = case(config)
    assert network(image, torch.full_like(known, level), z).stages[-1].isfinite().all()


@every_variant
def test_every_parameter_learns(config):
    network, image, known, z = case(config)
    sum(stage.square().mean() for stage in network(image, known, z).stages).backward()
    assert [name for name, parameter in network.named_parameters() if not parameter.grad.any()] == []


@torch.no_grad()
def test_pictures_of_a_batch_do_not_mix():
    network, image, known, z = case(TINY)
    known[1] = known[1].flip(2)
    torch.testing.assert_close(network(image, known, z).stages[0][1:], network(image[1:], known[1:], z[1:]).stages[0])


@pytest.mark.parametrize("hole_skips", [False, True])
def test_equation_7_no_gradient_reaches_the_decoder_from_known_positions(hole_skips):
    level = DecoderLevel(replace(TINY, hole_skips=hole_skips), 1)
    decoded, skip = torch.randn(1, 4, 8, 8, requires_grad=True), torch.randn(1, 4, 8, 8)
    cells = torch.rand(1, 1, 8, 8).round()
    fused = level.join(decoded, skip, cells.repeat_interleave(2, 2).repeat_interleave(2, 3))
    fused.sum().backward()
    assert torch.equal(fused * cells, skip * cells)
    assert torch.equal(decoded.grad, (1 - cells).expand_as(decoded))
    torch.testing.assert_close(fused, teacher_force(decoded + hole_skips * skip, skip, cells))


def test_compact_stays_near_12_gmac():
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        Hmat(PRESETS["compact"])(torch.empty(1, 3, 512, 512), torch.empty(1, 1, 512, 512), torch.empty(1, 32))
    assert 11e9 < counter.get_total_flops() / 2 < 13.5e9
