"""What an evaluation leaves in its folder: masks, scores and report, or the inputs for another tool."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from secco.atomic import replacing
from secco.evaluation import report
from secco.evaluation.cases import Case, Cases
from secco.evaluation.study import Study

SCORES, REPORT = "scores.json", "report.html"
SHOWN = 6


def _save(array: np.ndarray, folder: Path, case: Case) -> None:
    with replacing(folder / case.band / f"{case.name}.png") as draft:
        Image.fromarray(array).save(draft, "PNG", compress_level=3)


def prepare(cases: Cases, folder: Path, advance: Callable[[], None]) -> None:
    """Write each case's picture, with its hole blanked, and its mask."""
    for group in cases:
        for case in group:
            _save(case.blanked(), folder / "images", case)
            _save(case.damage.astype(np.uint8) * 255, folder / "masks", case)
        advance()


def conduct(study: Study, folder: Path, advance: Callable[[], None]) -> dict[str, Any]:
    """Score every case, and write the masks, the record and the report."""
    shown, strips = np.linspace(0, len(study.cases) - 1, SHOWN).round(), []
    for number, group in enumerate(study.cases):
        fills = study.add(group)
        for case in group:
            _save(case.damage.astype(np.uint8) * 255, folder / "masks", case)
            if number in shown:
                results = ((method.name, fills[case.band, method.name]) for method in study.methods)
                pictures = [("Damaged", case.blanked()), *results, ("Truth", case.truth)]
                title = f"{case.name}, {case.damage.mean():.0%} damaged"
                strips.append((title, [(caption, report.embedded(picture)) for caption, picture in pictures]))
        advance()
    record = study.record()
    for name, text in {SCORES: json.dumps(record, indent=1), REPORT: report.page(record, strips)}.items():
        with replacing(folder / name) as draft:
            draft.write_text(text, encoding="utf-8", errors="replace")
    return record
