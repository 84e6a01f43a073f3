"""Scores of one 8-bit RGB picture against its truth, and what can be said of their means."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, stats
from skimage.metrics import structural_similarity

LABELS = {
    "psnr": "PSNR ↑",
    "hole_psnr": "Hole PSNR ↑",
    "ssim": "SSIM ↑",
    "l1": "L1 ↓",
    "detail": "Detail (1 is right)",
    "lpips": "LPIPS ↓",
    "fid": "FID ↓",
}
RESAMPLES = 20


class Estimate(NamedTuple):
    value: float
    margin: float | None
    """Half the width of the 95% confidence interval. One sample has none."""


def pixel_scores(truth: NDArray[np.uint8], result: NDArray[np.uint8], damage: NDArray[np.bool_]) -> dict[str, float]:
    """All but `hole_psnr` and `detail` are over the whole picture. A perfect fill gets 100 dB."""
    error = (result.astype(np.float64) - truth) / 255
    mine, true = (np.hypot(*np.gradient(each.mean(2)))[damage].mean() + 1e-6 for each in (result, truth))
    scores = {
        "psnr": -10 * np.log10(max(np.square(error).mean(), 1e-10)),
        "hole_psnr": -10 * np.log10(max(np.square(error[damage]).mean(), 1e-10)),
        "ssim": structural_similarity(
            truth, result, channel_axis=2, data_range=255, gaussian_weights=True, use_sample_covariance=False
        ),
        "l1": np.abs(error).mean(),
        "detail": mine / true,
    }
    return {name: float(score) for name, score in scores.items()}


def mean(samples: ArrayLike) -> Estimate:
    """With Student's interval."""
    values = np.asarray(samples)
    margin = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)) if len(values) > 1 else None
    return Estimate(float(values.mean()), margin)


def frechet_distance(first: NDArray, second: NDArray) -> float:
    """Between Gaussians fitted to two sets of rows.

    With covariances A'A and B'B, the trace of the root of their product is the sum of the singular values
    of AB'. That is exact and quick even with fewer rows than features, where a matrix root is neither.
    """
    a, b = (linalg.qr((x - x.mean(0)) / np.sqrt(len(x) - 1), mode="r")[0][: x.shape[1]] for x in (first, second))
    shift = np.square(first.mean(0) - second.mean(0)).sum()
    return float(shift + np.square(a).sum() + np.square(b).sum() - 2 * linalg.svdvals(a @ b.T).sum())


def fid(real: NDArray, filled: NDArray) -> Estimate:
    """The interval is the spread over resampled pairs. It leaves out FID's bias, which is large for few pictures."""
    real, filled = real.astype(np.float64), filled.astype(np.float64)
    draws = np.random.default_rng(0).integers(len(real), size=(RESAMPLES, len(real)))
    spread = np.std([frechet_distance(real[drawn], filled[drawn]) for drawn in draws], ddof=1)
    return Estimate(frechet_distance(real, filled), float(1.96 * spread))
