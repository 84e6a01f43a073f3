from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from secco.evaluation import metrics
from secco.evaluation.learned import Lpips


def test_a_constant_error_in_a_quarter_of_the_picture(painting):
    truth, damage = painting(40, 40) // 2, np.zeros((40, 40), bool)
    damage[:10] = True
    scores = metrics.pixel_scores(truth, truth + 51 * damage[..., None].astype(np.uint8), damage)
    assert scores["hole_psnr"] == pytest.approx(20 * np.log10(5))
    assert scores["psnr"] == pytest.approx(20 * np.log10(10))
    assert scores["l1"] == pytest.approx(0.05)
    assert metrics.pixel_scores(truth, truth, damage) == {
        "psnr": 100,
        "hole_psnr": 100,
        "ssim": 1,
        "l1": 0,
        "detail": 1,
    }


def test_a_mean_has_students_interval_and_one_sample_has_none():
    samples = [1, 2, 4, 8]
    value, margin = metrics.mean(samples)
    assert (value - margin, value + margin) == pytest.approx(tuple(stats.ttest_1samp(samples, 0).confidence_interval()))
    assert metrics.mean([3]) == (3, None)


@pytest.mark.filterwarnings("ignore:Matrix is (singular|ill)")
@given(st.integers(0, 999), st.integers(2, 30))
def test_the_frechet_distance_matches_its_textbook_form(seed, count):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(count, 6)), rng.normal(1, 1, (count, 6)) @ rng.normal(size=(6, 6))
    a, b = np.cov(first.T), np.cov(second.T)
    root = np.sqrt(linalg.eigvals(a @ b)).real.sum()
    textbook = np.square(first.mean(0) - second.mean(0)).sum() + np.trace(a + b) - 2 * root
    assert metrics.frechet_distance(first, second) == pytest.approx(textbook, abs=1e-3)
    assert metrics.frechet_distance(first, first) == pytest.approx(0, abs=1e-9)


def test_lpips_matches_torchmetrics_on_the_same_trunk(vgg, painting, monkeypatch):
    from torchmetrics.functional.image.lpips import _LPIPS

    monkeypatch.setattr(torch, "load", partial(torch.load, weights_only=False))  # TorchMetrics' own file is too old
    mine, theirs = Lpips(vgg, torch.device("cpu")), _LPIPS(net="vgg", pnet_rand=True).eval()
    for target, source in zip(theirs.net.parameters(), mine.vgg.parameters(), strict=True):
        target.data = source.data
    a, b = painting(48, 64, 1), painting(48, 64, 2)
    expected = theirs(*(torch.from_numpy(each)[None].permute(0, 3, 1, 2) / 127.5 - 1 for each in (a, b))).item()
    assert expected > 0.001
    assert mine.distance(mine.features(a), b) == pytest.approx(expected, rel=0.01)
