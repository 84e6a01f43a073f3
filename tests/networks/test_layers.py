"""Each fast layer against a naive form of its equation."""

from itertools import product

import pytest
import torch
import torch.nn.functional as F

from secco.networks.hmat.attention import WindowAttention
from secco.networks.hmat.encoder import MaskAwareDynamicFilter
from secco.networks.layers.axial import AxialAttention
from secco.networks.layers.equalised import PartialConv
from secco.networks.layers.kernels import shuffled, unshuffled
from secco.networks.layers.modulated import ModulatedConv
from secco.networks.layers.resample import pyramid_fill


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_madf_equals_a_kernel_per_pixel():
    layer = MaskAwareDynamicFilter(3, 5, 4)
    layer.bases.bias.normal_()
    x, features = torch.randn(2, 3, 8, 6), torch.rand(2, 4, 4, 3)
    weight, bias = layer.bases.scaled()
    weight, bias, padded = weight.view(5, 5, 3, 3, 3), bias.view(5, 5), F.pad(x, (1, 1, 1, 1))
    expected = torch.empty(2, 5, 4, 3)
    for n, i, j in product(range(2), range(4), range(3)):
        mix = torch.cat([torch.ones(1), layer.strength * features[n, :, i, j]])
        kernel = torch.einsum("b,bochw->ochw", mix, weight)  # Eq. 3
        patch = padded[n, :, 2 * i : 2 * i + 3, 2 * j : 2 * j + 3]
        expected[n, :, i, j] = (kernel * patch).sum((1, 2, 3)) + mix @ bias  # Eq. 4
    torch.testing.assert_close(layer(x, features), F.leaky_relu(expected, 0.2))


@pytest.mark.parametrize("shift", [0, 2])
def test_attention_equals_equation_5_and_dilates_validity(shift):
    layer = WindowAttention(6, 2, 4, shift)
    x, valid = torch.randn(1, 8, 12, 6), (torch.rand(1, 8, 12, 1) < 0.2).float()
    valid[:, :6, :6] = 0
    attended, dilated = layer(x, valid, unit_keys=True)
    unit = F.normalize(x[0], dim=-1)
    query, key, value = (t.view(8, 12, 2, 3) for t in (layer.query(unit), layer.key(unit), layer.value(x[0])))
    rows, columns = torch.meshgrid(torch.arange(8), torch.arange(12), indexing="ij")
    for i, j in product(range(8), range(12)):
        window = ((rows - shift) // 4 == (i - shift) // 4) & ((columns - shift) // 4 == (j - shift) // 4)
        sources = window & (valid[0, ..., 0] == 1)
        assert dilated[0, i, j, 0] == sources.any()
        sources = sources if sources.any() else window
        weights = ((key[sources] * query[i, j]).sum(2) / 3**0.5).softmax(0)
        expected = layer.project((weights[..., None] * value[sources]).sum(0).flatten())
        torch.testing.assert_close(attended[0, i, j], expected)
    assert 0 < dilated.mean() < 1


@pytest.mark.parametrize("shift", [0, 2])
def test_invalid_tokens_are_never_sources(shift):
    layer = WindowAttention(6, 2, 4, shift)
    x, valid = torch.randn(2, 8, 8, 6), torch.rand(2, 8, 8, 1).round()
    before, _ = layer(x, valid)
    after, _ = layer(x + 30 * torch.randn_like(x) * (1 - valid), valid)
    assert torch.equal(before * valid, after * valid)


def test_scaling_activations_equals_modulating_weights():
    layer = ModulatedConv(4, 6, 5)
    x, style = torch.randn(2, 4, 7, 7), torch.randn(2, 5)
    for n, scales in enumerate(layer.affine(style)):
        weight = layer.conv.weight * scales[:, None, None]
        weight = weight / weight.square().sum((1, 2, 3), keepdim=True).sqrt()
        expected = 2**0.5 * F.leaky_relu(F.conv2d(x[n], weight, padding=1), 0.2)
        torch.testing.assert_close(layer(x, style)[n], expected)


def test_partial_convolution_rescales_by_the_known_count():
    layer = PartialConv(2, 3, stride=2, activate=False)
    layer.bias.normal_()
    x, known = torch.randn(1, 2, 8, 8), (torch.rand(1, 1, 8, 8) < 0.15).float()
    count = F.conv2d(known, torch.ones(1, 1, 3, 3), stride=2, padding=1)
    weight, bias = layer.scaled()
    expected = F.conv2d(x * known, weight, stride=2, padding=1) * 9 / count + bias[:, None, None]
    y, reached = layer.masked(x, known)
    torch.testing.assert_close(y, torch.where(count > 0, expected, 0))
    assert torch.equal(reached == 1, count > 0)


def test_pyramid_fill_spreads_one_known_pixel_everywhere():
    image, known = torch.rand(1, 3, 32, 64), torch.zeros(1, 1, 32, 64)
    known[..., 30, 2] = 1
    torch.testing.assert_close(pyramid_fill(image, known, 3), image[..., 30:31, 2:3].expand_as(image))


def test_axial_attention_equals_a_sum_over_each_row_and_column():
    layer = AxialAttention(6, 2)
    x, share = torch.randn(1, 3, 5, 6), torch.rand(1, 3, 5)
    query, key, value = layer.qkv(x)[0].view(3, 5, 3, 2, 3).unbind(2)
    expected = torch.empty(3, 5, 2, 2, 3)
    for i, j, axis, head in product(range(3), range(5), range(2), range(2)):
        line = (slice(None), j) if axis else (i, slice(None))
        distances = (torch.arange(len(share[0][line])) - (i if axis else j)).abs()
        weights = (key[line][:, head] @ query[i, j, head] / 3**0.5).exp()
        weights *= (share[0][line] + 0.02) / (1 + distances) ** (1 + head)
        expected[i, j, axis, head] = weights @ value[line][:, head] / weights.sum()
    torch.testing.assert_close(layer(x, share)[0], layer.project(expected.flatten(2)))


@pytest.mark.parametrize("factor", [1, 2, 4])
def test_a_graph_shuffles_pixels_as_pytorch_does(factor, monkeypatch):
    monkeypatch.setattr(torch.compiler, "is_exporting", lambda: True)
    x = torch.randn(2, 3 * factor**2, 5, 7)
    assert torch.equal(shuffled(x, factor), F.pixel_shuffle(x, factor))
    assert torch.equal(unshuffled(shuffled(x, factor), factor), x)
