"""A project's result, mask and dossier, written as `secco restore` writes them."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from secco.damage.write import write_mask
from secco.engine.canvas import Canvas, Recall
from secco.engine.files import carry_out, default_output
from secco.engine.method import Method
from secco.engine.order import Order
from secco.errors import SeccoError
from secco.progress import Watch, watched
from secco.proof.dossier import zip_dossier
from secco.proof.record import Statement, checksum
from secco.raster import strips
from secco.studio.project.history import box_of
from secco.studio.project.project import Project


@dataclass(frozen=True)
class Replay(Method):
    """Lays down the fills that a project holds, in place of making new ones."""

    project: Project = field(kw_only=True)
    bundle = None

    def described(self) -> dict[str, Any]:
        """`fills` lists each way of filling that was used. The commonest is also the record's `model` and `options`."""
        layers, by_step = self.project.layers, Counter[int]()
        for tile in layers.filled.counts():
            steps = layers.filled[box_of(tile, layers.shape)]
            by_step.update(dict(zip(*(each.tolist() for each in np.unique_counts(steps[steps > 0])), strict=True)))
        ways = Counter[str]()
        for step, pixels in sorted(by_step.items()):
            about = self.project.history.about(step) or {}
            ways[json.dumps({key: about[key] for key in ("model", "options")})] += pixels
        fills = [json.loads(way) | {"pixels": pixels} for way, pixels in ways.most_common()]
        return {"model": fills[0]["model"], "options": fills[0]["options"], "fills": fills}

    def apply(
        self,
        canvas: Canvas,
        watch: Watch,
        *,
        journal: Callable[[], Recall] | None = None,
        trace: Callable[[NDArray], None] | None = None,
    ) -> None:
        layers = self.project.layers
        for tile in watched(sorted(layers.filled.counts()), "filling", watch):
            places = np.argwhere(layers.filled[box := box_of(tile, layers.shape)]).T
            canvas.composite(box, canvas.pixels[box], places, layers.paint[box][*places])
        if trace:
            for step in range(1, layers.step + 1):
                matches = self.project.history.matches(step)
                trace(matches[layers.filled.at(*matches[:, 0].T) == step])  # the rest were erased or filled anew


def export(project: Project, folder: Path, suffix: str, statement: Statement | None, watch: Watch) -> tuple[str, ...]:
    """Write the result and its mask into `folder`, and a zipped dossier if there is a `statement`. Returns notices."""
    picture = project.picture
    output = folder / default_output(picture).name
    output, mask = output.with_suffix(suffix or output.suffix), folder / f"{picture.stem}-mask.png"
    dossier = folder / f"{picture.stem}-dossier" if statement else None
    project.scan.format_for(output)
    with project.alone():
        filled = project.layers.filled
        if not (pixels := sum(filled.counts().values())):
            raise SeccoError("Nothing is restored yet. Mark the damage and restore it first.")
        if pixels == filled.shape[0] * filled.shape[1]:
            raise SeccoError("Nothing of the original is left. Bring some back with the eraser.")
        if not picture.is_file() or checksum(picture) != project.folder.name:
            raise SeccoError(f"{picture.name}: has moved or changed since it was opened. Open it again.")
        write_mask(mask, project.scan, (filled[box] for box in watched(strips(filled.shape), "marking", watch)))
        order = Order(picture, mask, output, dossier, Replay(project=project), statement=statement or Statement())
        notices = tuple(each for each in carry_out(order, watch).notices if not each.startswith(str(mask)))
    if dossier:
        zip_dossier(dossier)
    return notices


def export_mask(project: Project, folder: Path, watch: Watch) -> None:
    """All that is marked or filled."""
    with project.alone():
        layers = project.layers
        parts = (
            layers.marks[box] | (layers.filled[box] > 0) for box in watched(strips(layers.shape), "writing", watch)
        )
        write_mask(folder / f"{project.picture.stem}-mask.png", project.scan, parts)
