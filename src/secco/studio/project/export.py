"""A project's result, mask and dossier, written as `secco restore` writes them."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from secco.damage.read import Damage
from secco.damage.write import write_mask
from secco.engine.files import default_output, format_notices
from secco.errors import SeccoError
from secco.progress import Watch, watched
from secco.proof.dossier import Dossier, zip_dossier
from secco.proof.record import Statement, origins
from secco.raster import gathered, strips
from secco.studio.project.history import box_of
from secco.studio.project.project import Project


def export(project: Project, folder: Path, suffix: str, statement: Statement | None, watch: Watch) -> list[str]:
    """Write the result and its mask into `folder`, and a zipped dossier if there is a `statement`. Returns notices."""
    scan, stem = project.scan, project.picture.stem
    output = folder / default_output(project.picture, suffix or scan.lossless_suffix(project.picture.suffix)).name
    mask = folder / f"{stem}-mask.png"
    kind = scan.format_for(output)
    with project.alone():
        layers, boxes = project.layers, strips(scan.shape)
        if not (pixels := sum(layers.filled.counts().values())):
            raise SeccoError("Nothing is restored yet. Mark the damage and restore it first.")
        if pixels == scan.shape[0] * scan.shape[1]:
            raise SeccoError("Nothing of the original is left. Bring some back with the eraser.")
        parts = (layers.filled[box] > 0 for box in watched(boxes, "marking", watch))
        damage = Damage(gathered(scan.shape[:2], bool, parts, scan.scratch), pixels, "what was filled in the studio")
        write_mask(mask, scan, (damage.marks[box] for box in boxes))
        (result := replace(scan, pixels=layers)).labelled().write(output, kind, watch)
        if statement:
            dossier = Dossier(folder / f"{stem}-dossier", scan, damage)
            for step in range(1, layers.step + 1):
                matches = project.history.matches(step)
                dossier.trace(matches[layers.filled.at(*matches[:, 0].T) == step])  # the rest were erased or redone
            dossier.write(result, _provenance(project, mask), statement, output.name, output, watch)
            zip_dossier(dossier.folder)
    return format_notices(output, scan, kind)


def _provenance(project: Project, mask: Path) -> dict[str, Any]:
    """`fills` lists each way of filling that was used. The commonest is also the record's `model` and `options`."""
    layers, by_step = project.layers, Counter[int]()
    for tile in layers.filled.counts():
        steps = layers.filled[box_of(tile, layers.shape)]
        by_step.update(dict(zip(*(each.tolist() for each in np.unique_counts(steps[steps > 0])), strict=True)))
    ways = Counter[str]()
    for step, pixels in sorted(by_step.items()):
        about = project.history.about(step) or {}
        ways[json.dumps({key: about[key] for key in ("model", "options")})] += pixels
    fills = [json.loads(way) | {"pixels": pixels} for way, pixels in ways.most_common()]
    how = {"model": fills[0]["model"], "options": fills[0]["options"], "fills": fills}
    return origins({"name": project.picture.name, "sha256": project.folder.name}, mask, how)


def export_mask(project: Project, folder: Path, watch: Watch) -> None:
    """All that is marked or filled."""
    with project.alone():
        layers = project.layers
        parts = (
            layers.marks[box] | (layers.filled[box] > 0) for box in watched(strips(layers.shape), "writing", watch)
        )
        write_mask(folder / f"{project.picture.stem}-mask.png", project.scan, parts)
