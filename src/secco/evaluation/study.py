"""Run every method on every case, and gather the record that the table, the JSON and the report all show."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from secco.errors import SeccoError
from secco.evaluation import metrics
from secco.evaluation.cases import Case, Cases
from secco.evaluation.learned import Inception, Lpips
from secco.evaluation.methods import Method


@dataclass
class Tally:
    """One method in one band. Lists follow the order of the pictures."""

    scores: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    features: list[NDArray] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    altered: int = 0


class Study:
    def __init__(
        self, cases: Cases, methods: Sequence[Method], lpips: Lpips | None, inception: Inception | None
    ) -> None:
        if len({method.name for method in methods}) < len(methods):
            raise SeccoError("A model, baseline or folder of results is named twice.")
        self.cases, self.methods, self.lpips, self.inception = cases, methods, lpips, inception
        self.tallies = {(band, method.name): Tally() for band in cases.bands for method in methods}
        self.coverage: dict[str, list[float]] = defaultdict(list)
        self.real: list[NDArray] = []

    def add(self, cases: list[Case]) -> dict[tuple[str, str], NDArray[np.uint8]]:
        """Score the cases of one picture. Returns the fills, by band and method."""
        truth, fills = cases[0].truth, {}
        seen = self.lpips.features(truth) if self.lpips else []
        if self.inception:
            self.real.append(self.inception.features(truth))
        for case in cases:
            self.coverage[case.band].append(float(case.damage.mean()))
            for method in self.methods:
                tally, start = self.tallies[case.band, method.name], time.perf_counter()
                given = method.fill(case)
                tally.seconds.append(time.perf_counter() - start)
                result = fills[case.band, method.name] = np.where(case.damage[..., None], given, truth)
                tally.altered += not np.array_equal(result, given)
                for name, score in metrics.pixel_scores(truth, result, case.damage).items():
                    tally.scores[name].append(score)
                if self.lpips:
                    tally.scores["lpips"].append(self.lpips.distance(seen, result))
                if self.inception:
                    tally.features.append(self.inception.features(result))
        return fills

    def record(self) -> dict[str, Any]:
        cases = self.cases
        learned = {"lpips": self.lpips, "fid": self.inception}
        return {
            "secco": version("secco"),
            "data": str(cases.data),
            "seed": cases.seed,
            "size": cases.protocol.size,
            "masks": str(cases.source) if cases.source else f"simulated {cases.protocol.damage}",
            "networks": {name: network.label for name, network in learned.items() if network},
            "methods": {method.name: method.source for method in self.methods},
            "rows": [self._row(band, method) for band in cases.bands for method in self.methods],
            "pictures": list(cases.pictures),
            "coverage": dict(self.coverage),
        }

    def _row(self, band: str, method: Method) -> dict[str, Any]:
        tally, first = self.tallies[band, method.name], self.tallies[band, self.methods[0].name]
        means = {name: metrics.mean(scores) for name, scores in tally.scores.items()}
        if len(self.real) > 1:
            means["fid"] = metrics.fid(np.stack(self.real), np.stack(tally.features))
        gaps = {name: metrics.mean(np.subtract(scores, first.scores[name])) for name, scores in tally.scores.items()}
        return {
            "band": band,
            "method": method.name,
            "count": len(tally.seconds),
            "altered": tally.altered,
            "seconds": float(np.median(tally.seconds)) if method.timed else None,
            "means": {name: estimate._asdict() for name, estimate in means.items()},
            "minus_first": {name: estimate._asdict() for name, estimate in gaps.items()},
            "scores": dict(tally.scores),
        }
