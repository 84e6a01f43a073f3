"""Each module beside its equations, written out as loops."""

from dataclasses import replace
from itertools import product

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from secco.networks.syformer import PRESETS
from secco.networks.syformer.alignment import ChannelAttention, FeatureDecodingAlignment
from secco.networks.syformer.contextual import contextual_attention
from secco.networks.syformer.encoder import ImageDownsample, RegionNorm, Warp
from secco.networks.syformer.perception import CompactPerception, MultiLevelPooling
from secco.networks.syformer.routing import DualRoutingFilter
from secco.networks.syformer.structure import sketch
from secco.networks.syformer.synergism import SynergismBlock

PAPER = PRESETS["paper"]


@pytest.fixture(autouse=True)
def _seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_the_sketch_is_a_weighted_mean_of_known_pixels():
    image, known = torch.rand(1, 3, 9, 9), (torch.rand(1, 1, 9, 9) > 0.4).float()
    rows, columns = torch.meshgrid(torch.arange(9), torch.arange(9), indexing="ij")
    blurred = sketch(image, known, 4)
    for y, x in product(range(9), repeat=2):
        weights = (-((rows - y) ** 2 + (columns - x) ** 2) / 32).exp() * known[0, 0]
        assert_close(blurred[0, :, y, x], (image[0] * weights).sum((1, 2)) / weights.sum() * known[0, 0, y, x])


def test_contextual_attention_follows_eqs_1_to_3():
    matched, copied, known = torch.randn(1, 4, 6, 7), torch.randn(1, 2, 6, 7), torch.ones(1, 1, 6, 7)
    known[..., 3:, 4:] = 0
    places = list(product(range(6), range(7)))

    def patch(x, place):
        return F.pad(x[0], (1, 1, 1, 1))[:, place[0] : place[0] + 3, place[1] : place[1] + 3]

    sources, canvas = [place for place in places if patch(known, place).all()], torch.zeros(2, 8, 9)
    for y, x in places:
        cosines = [
            F.cosine_similarity(patch(matched, (y, x)).flatten(), patch(matched, s).flatten(), 0) for s in sources
        ]
        for score, source in zip((10 * torch.stack(cosines)).softmax(0), sources, strict=True):
            canvas[:, y : y + 3, x : x + 3] += score * patch(copied, source) / 9
    assert_close(contextual_attention(matched, copied, known, 1)[0], canvas[:, 1:-1, 1:-1])
    assert not contextual_attention(matched, copied, 0 * known, 1).any()


def test_the_warp_samples_each_channel_bilinearly_at_its_own_offset():
    warp, x = Warp(2), torch.randn(2, 2, 5, 6)
    warp.offsets.weight *= 10
    offsets, warped = warp.offsets(x), warp(x)
    assert offsets.abs().max() > 1
    for b, c, y, column in product(range(2), range(2), range(5), range(6)):
        across = (1 - (torch.arange(6) - (column + offsets[b, 2 * c, y, column]).clamp(0, 5)).abs()).relu()
        down = (1 - (torch.arange(5) - (y + offsets[b, 2 * c + 1, y, column]).clamp(0, 4)).abs()).relu()
        assert_close(warped[b, c, y, column], down @ x[b, c] @ across)


def test_region_norm_blends_three_statistics_of_the_valid_positions():
    norm, x, valid = RegionNorm(3), torch.randn(2, 3, 4, 4) * 2 + 1, (torch.rand(2, 1, 4, 4) > 0.3).float()
    norm.blend.normal_()
    normed, inside, shares = norm(x, valid), valid.bool().expand_as(x), norm.blend.softmax(1)
    for b, c in product(range(2), range(3)):
        groups = x[b, c][inside[b, c]], x[b][inside[b]], x[:, c][inside[:, c]]
        mean = shares[0] @ torch.stack([group.mean() for group in groups])
        variance = shares[1] @ torch.stack([group.var(correction=0) for group in groups])
        assert_close(normed[b, c], torch.where(inside[b, c], (x[b, c] - mean) / (variance + 1e-5).sqrt(), x[b, c]))


def test_the_image_downsample_warps_only_the_hole_and_blanks_what_it_has_not_reached():
    level, known = ImageDownsample(PAPER, 0), torch.ones(2, 1, 32, 32)
    known[..., 4:28, 4:28] = 0
    image = torch.randn(2, 3, 32, 32) * known
    features, valid = level(image, known, known)
    x = torch.cat([image, known], dim=1)
    reached = (F.conv2d(known, torch.ones(1, 1, 7, 7), stride=2, padding=3) > 0).float()
    assert_close(valid, reached)
    assert_close(features, level.norm(level.conv(torch.where(known > 0, x, level.warp(x))) * reached, reached).relu())
    assert not features[..., 6:10, 6:10].any()


@pytest.mark.parametrize("shape", [(8, 8), (16, 7), (2, 4)])
def test_multi_level_pooling_equals_adaptive_pooling(shape):
    pool, x = MultiLevelPooling(4, replace(PAPER, batch_norm=False)), torch.randn(2, 4, *shape)
    grids = (F.adaptive_avg_pool2d(x, count).flatten(2).transpose(1, 2) for count in (1, 2, 3, 6))
    naive = torch.cat([level(grid) for level, grid in zip(pool.levels, grids, strict=True)], dim=1)
    assert naive.shape == (2, 50, 4)
    assert_close(pool(x.permute(0, 2, 3, 1)), naive)


def test_compact_perception_follows_eqs_5_and_6_with_one_affinity_for_both_streams():
    module, maps = CompactPerception(8, 2, PAPER).eval(), torch.randn(2, 1, 8, 6, 6)
    assert_close(torch.stack(module(*maps)), maps)
    module.gains.copy_(torch.tensor([0.5, -2]))
    outputs, cells = module(*maps), [pool(x.permute(0, 2, 3, 1))[0] for pool, x in zip(module.pools, maps, strict=True)]
    for stream, y, x in product(range(2), range(6), range(6)):
        scores = (module.key(cells[0]) @ module.query(maps[0, 0, :, y, x])).abs().softmax(0)
        gathered = scores @ module.value(cells[stream])
        assert_close(outputs[stream][0, :, y, x], maps[stream, 0, :, y, x] + module.gains[stream] * gathered)


def test_dual_routing_follows_eqs_7_to_9_and_draws_on_valid_tokens_alone():
    module, x, valid = DualRoutingFilter(6, 2, 3), torch.randn(2, 6, 4, 6), (torch.rand(2, 1, 4, 6) > 0.3).float()
    valid[..., :2, :2] = 0
    output = module(x, valid)
    regions = [list(product(range(y, y + 2), range(c, c + 2))) for y, c in product((0, 2), (0, 2, 4))]
    for b in range(2):
        intact = [[place for place in region if valid[b, 0, *place]] for region in regions]

        def tokens(places, b=b):
            return torch.stack([x[b, :, *place] for place in places])

        for region, own in zip(regions, intact, strict=True):
            query = module.query(tokens(own or region)).mean(0)
            ranked = sorted(filter(None, intact), key=lambda other: -query @ module.key(tokens(other)).mean(0))
            chosen = tokens([place for other in ranked[:3] for place in other])
            for place in region:
                scores = (module.key(chosen) @ module.query(x[b, :, *place]) / 6**0.5).softmax(0)
                assert_close(output[b, :, *place], x[b, :, *place] - scores @ module.value(chosen))
    assert_close(module(x, 0 * valid), x)


def test_the_synergism_block_fuses_its_three_outputs_as_eq_10():
    block, valid = SynergismBlock(PAPER, 2).eval(), (torch.rand(1, 1, 32, 32) > 0.5).float()
    block.perception.gains.fill_(1)
    structure, image = torch.randn(2, 1, 64, 32, 32)
    second = block.context(block.partial.masked(block.image(image), valid)[0])
    outputs = *block.perception(block.structure(structure), second), block.routing(second, valid)
    assert_close(block(structure, image, valid), (block.fuse(torch.cat(outputs, 1)), (outputs[0] + outputs[1]).abs()))


def test_channel_attention_weighs_its_maps_by_negated_dot_products():
    module, x = ChannelAttention(48, PAPER).eval(), torch.randn(1, 48, 3, 4)
    module.gain.fill_(0.7)
    maps, output = module.maps(x)[0], module(x)
    assert len(maps) == 3
    for channel in range(48):
        scores = (-(maps * x[0, channel]).sum((1, 2))).softmax(0)
        assert_close(output[0, channel], x[0, channel] + 0.7 * (scores[:, None, None] * maps).sum(0))


def test_alignment_starts_as_its_ablation_and_attends_once_its_gains_grow():
    full, plain = (FeatureDecodingAlignment(16, 8, 32, replace(PAPER, fda=fda)).eval() for fda in (True, False))
    plain.load_state_dict(full.state_dict(), strict=False)
    deep, skip = torch.randn(1, 16, 4, 4), torch.randn(1, 8, 8, 8)
    assert_close(full(deep, skip), plain(deep, skip))
    full.channels.gain.fill_(1)
    full.space.gains.fill_(1)
    joined = full.join(torch.cat([F.interpolate(full.halve(deep), (8, 8), mode="bilinear"), skip], dim=1))
    assert_close(full(deep, skip), full.space(full.conv(full.channels(joined)))[0])
    assert not torch.allclose(full(deep, skip), plain(deep, skip), atol=0.01)
