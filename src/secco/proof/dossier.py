"""A restoration's documents: the exact mask, the infill as a layer, a record and a report."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from secco.atomic import replacing
from secco.colours import Colours, white
from secco.damage.cells import Losses
from secco.damage.read import Damage
from secco.damage.write import write_mask
from secco.progress import Watch, watched
from secco.proof import previews
from secco.proof.record import FORMAT, RECORD, Statement, checksum
from secco.raster import Box, strips, widened
from secco.scan import Header, Scan, xmp
from secco.scan.formats import BY_SUFFIX, Format
from secco.scan.metadata import Metadata
from secco.scan.outgoing import Outgoing

LARGEST = 6
OVERVIEW, CLOSE_UP = 1600, 640
LOSS, SOURCE = (213, 62, 0), (0, 94, 200)


def dossier_files(folder: Path, picture: Header) -> list[Path]:
    infill = "infill.tif" if picture.colours.model == "cmyk" else "infill.png"
    return [folder / name for name in ("mask.png", infill, "report.html", RECORD)]


def zip_dossier(folder: Path) -> None:
    """Replace it by FOLDER.zip."""
    shutil.make_archive(str(folder), "zip", folder)
    shutil.rmtree(folder)


class Dossier:
    """Made before the picture is painted, so that it can show what was there."""

    def __init__(self, folder: Path, scan: Scan, damage: Damage) -> None:
        self.folder, self.shape, self.damage, self.losses = folder, scan.shape, damage, Losses.of(damage.marks)
        self.largest = (np.argsort(-self.losses.pixels[1:], kind="stable")[:LARGEST] + 1).tolist()
        self.everything = np.s_[0 : scan.shape[0], 0 : scan.shape[1]]
        self.before = {label: previews.shown(scan, self._around(label), CLOSE_UP) for label in self.largest}
        self.overview = previews.shown(scan, self.everything, OVERVIEW)
        self.matches = [np.zeros((0, 2, 2), np.int32)]

    def trace(self, matches: NDArray) -> None:
        self.matches.append(matches[np.isin(self.losses.at(*matches[:, 0].T), self.largest)])

    def write(
        self, painted: Scan, provenance: dict[str, Any], statement: Statement, name: str, result: Path, watch: Watch
    ) -> None:
        """`result` is the file of `painted`, and will be called `name`. The files appear together, the record last."""
        paths = dossier_files(self.folder, painted)
        with ExitStack() as pending:
            stored, report, infill, mask = (pending.enter_context(replacing(path)) for path in reversed(paths))
            write_mask(mask, painted, (self.damage.marks[box] for box in strips(self.shape)))
            self._write_infill(painted, infill, BY_SUFFIX[paths[1].suffix], watch)
            matches = np.concatenate(self.matches)
            traced = {label: matches[self.losses.at(*matches[:, 0].T) == label] for label in self.largest}
            record = self._record(painted, provenance, statement, traced)
            record["result"] = {"name": name, "sha256": checksum(result)}
            record["files"] = {paths[0].name: checksum(mask), paths[1].name: checksum(infill)}
            report.write_text(self._page(painted, record, traced), encoding="utf-8", errors="replace")
            stored.write_text(json.dumps(record, indent=1, ensure_ascii=False), encoding="utf-8", errors="replace")

    def _record(
        self, painted: Scan, provenance: dict[str, Any], statement: Statement, traced: dict[int, NDArray]
    ) -> dict[str, Any]:
        height, width, bands = self.shape
        return {
            "format": FORMAT,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            **provenance,
            "size": {"width": width, "height": height, "bands": bands, "bits": 8 * painted.dtype.itemsize},
            "damage": {
                "reading": self.damage.reading,
                "pixels": self.damage.pixels,
                "share": self.damage.share,
                "losses": len(self.losses.pixels) - 1,
            },
            "largest_losses": [self._entry(label, traced[label]) for label in self.largest],
            "statement": asdict(statement),
        }

    def _write_infill(self, scan: Scan, draft: Path, kind: Format, watch: Watch) -> None:
        count = scan.colours.count
        shape = (*scan.shape[:2], count + 1)

        def parts() -> Iterator[NDArray]:
            for box in watched(strips(shape), "documenting", watch):
                damage = self.damage.marks[box]
                layer = np.zeros((*damage.shape, count + 1), scan.dtype)
                samples = scan.pixels[box][damage][:, :count]
                layer[damage] = np.pad(samples, [(0, 0), (0, 1)], constant_values=white(scan.dtype))
                yield layer

        about = Metadata(scan.about.profile, scan.about.resolution, xmp=xmp.labelled(b""))
        about = replace(about, colour_chunks=scan.about.colour_chunks)
        kind.write(draft, Outgoing(shape, scan.dtype, Colours(scan.colours.model, ("alpha",)), about, parts()))

    def _around(self, label: int) -> Box:
        box = self.losses.box(label, self.shape)
        return widened(box, 32 + max(side.stop - side.start for side in box) // 4, self.shape)[0]

    def _entry(self, label: int, matches: NDArray) -> dict[str, Any]:
        entry = {"pixels": int(self.losses.pixels[label]), "box": _xywh(self.losses.box(label, self.shape))}
        if not len(matches):
            return entry | {"paint_from": None}
        distance = round(float(np.median(np.hypot(*(matches[:, 1] - matches[:, 0]).T))))
        return entry | {"paint_from": {"box": _xywh(_bounds(matches[:, 1])), "median_distance": distance}}

    def _page(self, painted: Scan, record: dict[str, Any], traced: dict[int, NDArray]) -> str:
        import jinja2

        after = previews.shown(painted, self.everything, OVERVIEW)
        filled = previews.tinted(after, (previews.marked(self.damage.marks, self.everything, OVERVIEW), LOSS))
        pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
        pages.filters["embedded"] = previews.embedded
        return pages.get_template("report.html").render(
            record=record,
            overview={"Before": self.overview, "After": after, "What was filled": filled},
            close_ups=[self._close_ups(painted, label, traced[label]) for label in self.largest],
        )

    def _close_ups(self, painted: Scan, label: int, matches: NDArray) -> dict[str, NDArray]:
        views = {"Before": self.before[label], "After": previews.shown(painted, self._around(label), CLOSE_UP)}
        if not len(matches):
            return views
        box = widened(_bounds(matches.reshape(-1, 2)), 24, self.shape)[0]
        view, step = previews.shown(painted, box, CLOSE_UP), previews.factor(box, CLOSE_UP)
        uses = np.zeros(view.shape[:2], np.float32)
        np.add.at(uses, tuple(((matches[:, 1] - [side.start for side in box]) // step).T), 1)
        spread = cv2.GaussianBlur(uses, (0, 0), max(3 / step, 1))
        share = np.sqrt(spread / np.quantile(spread[uses > 0], 0.8)).clip(0, 1)
        loss = previews.marked(self.damage.marks, box, CLOSE_UP)
        return views | {"Its paint came from the blue places": previews.tinted(view, (share, SOURCE), (loss, LOSS))}


def _bounds(points: NDArray) -> Box:
    (top, left), (bottom, right) = points.min(0).tolist(), points.max(0).tolist()
    return np.s_[top : bottom + 1, left : right + 1]


def _xywh(box: Box) -> dict[str, int]:
    rows, columns = box
    return {
        "x": columns.start,
        "y": rows.start,
        "width": columns.stop - columns.start,
        "height": rows.stop - rows.start,
    }
