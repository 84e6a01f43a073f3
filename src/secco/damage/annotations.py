"""LabelMe, COCO and GeoJSON files as labelled shapes, in pixels with y pointing down."""

import base64
import io
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pyjson5
import shapely
from PIL import Image
from pycocotools import mask as coco

from secco.damage.shapes import Shape, Stencil
from secco.errors import SeccoError

REACH = 5
"""Lines and points mark this many pixels around them, as in LabelMe."""
LABEL_KEYS = ("label", "classification", "class", "category", "name")
FILE_NAMES = re.compile(r"""((?:imagePath|file_name)["']?\s*:\s*["'])([^"\n]*)""")
SEPARATORS = re.compile(r"\\\\|\\(?!u[0-9a-fA-F]{4}|x[89a-f][0-9a-f]|/)")
"""Backslashes in a path, doubled or not."""
WINDOWS_SIGNS = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}

Entry = tuple[str, Callable[[], Shape]]
"""A label, and how to build its shape. One that is not chosen may be faulty."""


@dataclass(frozen=True)
class Annotations:
    kind: str
    shapes: Sequence[Entry]
    size: tuple[int, int] | None = None
    """The height and width of the picture that they were drawn on, if stated."""

    def chosen(self, path: Path, labels: Sequence[str]) -> tuple[list[Shape], str]:
        """The shapes that are damage, and how that was decided. A shape may as well outline what must stay."""
        present = {_plain(label): label.translate(WINDOWS_SIGNS).strip() or "(none)" for label, _ in self.shapes}
        wanted, names = {_plain(label) for label in labels} or set(present), ", ".join(sorted(present.values()))
        if not labels and len(present) > 1:
            raise SeccoError(f"{path}: has the labels {names}. Say which are damage with --label.")
        if present and not wanted & present.keys():
            raise SeccoError(f"{path}: has no label {' or '.join(labels)}. Its labels are {names}.")
        shapes = []
        for number, (label, build) in enumerate(self.shapes, 1):
            with _understanding(path, f"its shape {number}"):
                shapes += [build()] if _plain(label) in wanted else []
        absent = "".join(f"; none is labelled {label}" for label in labels if _plain(label) not in present)
        used = " and ".join(name for key, name in present.items() if key in wanted and key != "(none)")
        return shapes, f"{len(shapes)} {self.kind} shape{'s' * (len(shapes) != 1)}" + f" labelled {used}" * bool(
            used
        ) + absent


def _plain(label: str) -> str:
    return unicodedata.normalize("NFC", label.translate(WINDOWS_SIGNS)).strip().casefold() or "(none)"


def read_annotations(path: Path, image: Path) -> Annotations:
    """`image` picks among the pictures of a COCO file. JSON5 forgives comments and trailing commas."""
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), "backslashreplace")
    try:
        stored = pyjson5.decode(FILE_NAMES.sub(lambda named: named[1] + SEPARATORS.sub("/", named[2]), text))
    except pyjson5.Json5Exception as error:
        raise SeccoError(f"{path}: not valid JSON ({error.message}). Mend or export it again.") from None
    with _understanding(path, "its content"):
        if isinstance(stored, list) or ("type" in stored and not stored.keys() & {"shapes", "annotations"}):
            return Annotations("GeoJSON", list(_features(stored)))
        if "shapes" in stored:
            shapes = [(str(each.get("label") or ""), partial(_labelme, each)) for each in stored["shapes"]]
            return Annotations("LabelMe", shapes, _size(stored.get("imageHeight"), stored.get("imageWidth")))
        if "annotations" in stored:
            return _coco(stored, path, image)
    raise SeccoError(f"{path}: not LabelMe, COCO or GeoJSON. Export the annotations as one of those.")


@contextmanager
def _understanding(path: Path, part: str) -> Iterator[None]:
    try:
        yield
    except SeccoError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OSError, shapely.errors.ShapelyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
        raise SeccoError(f"{path}: {part} cannot be read ({cause}). Mend or export it again.") from None


def _size(height: Any, width: Any) -> tuple[int, int] | None:
    return (int(height), int(width)) if height and width else None


def _features(stored: Any, label: str = "") -> Iterator[Entry]:
    if isinstance(stored, list) or stored["type"] == "FeatureCollection":
        for feature in stored if isinstance(stored, list) else stored["features"]:
            yield from _features(feature)
    elif stored["type"] == "Feature":
        properties = {key.casefold(): value for key, value in (stored.get("properties") or {}).items()}
        found = next((properties[key] for key in LABEL_KEYS if properties.get(key) is not None), "")
        if stored["geometry"]:
            yield from _features(stored["geometry"], str(found["name"] if isinstance(found, dict) else found))
    else:
        yield label, lambda: _area(shapely.geometry.shape(stored))


def _area(geometry: shapely.Geometry) -> shapely.Geometry:
    """Outlines that cross themselves are mended, and lines and points are given a width."""
    if not np.isfinite(shapely.get_coordinates(geometry)).all():
        raise ValueError("a coordinate is not a number")
    if geometry.geom_type == "GeometryCollection":
        return shapely.union_all([_area(part) for part in shapely.get_parts(geometry)])
    if shapely.get_dimensions(geometry) < 2:
        return geometry.buffer(REACH)
    return shapely.make_valid(geometry, method="structure", keep_collapsed=False)


def _labelme(shape: dict[str, Any]) -> Shape:
    points, kind = np.array(shape["points"], float), _plain(shape.get("shape_type") or "polygon")
    if kind == "mask":
        left, top = points.min(0).astype(int).tolist()
        marks = np.array(Image.open(io.BytesIO(base64.b64decode(shape["mask"]))).convert("L")) > 0
        return Stencil(top, left, marks)
    if kind == "circle":
        return _area(shapely.Point(points[0]).buffer(float(np.hypot(*points[1] - points[0])), 64))
    builders = {
        "polygon": shapely.Polygon,
        "oriented_rectangle": shapely.Polygon,
        "rectangle": lambda points: shapely.box(*points.min(0), *points.max(0)),
        "line": shapely.LineString,
        "linestrip": shapely.LineString,
        "point": shapely.MultiPoint,
        "points": shapely.MultiPoint,
    }
    if kind not in builders:
        raise ValueError(f"unknown type {kind!r}")
    return _area(builders[kind](points))


def _coco(stored: dict[str, Any], path: Path, image: Path) -> Annotations:
    entry = _entry(stored["images"], path, image)
    size = _size(entry.get("height"), entry.get("width"))
    names = {str(category["id"]): str(category["name"]) for category in stored.get("categories", ())}
    shapes = [
        (names.get(category := str(each.get("category_id", "")), category), partial(_segment, each, size))
        for each in stored["annotations"]
        if str(each["image_id"]) == str(entry["id"])
    ]
    return Annotations("COCO", shapes, size)


def _entry(images: list[dict[str, Any]], path: Path, image: Path) -> dict[str, Any]:
    """The one whose name, and then whose folders, match the most."""

    def agreement(entry: dict[str, Any]) -> tuple[int, bool]:
        named = PureWindowsPath(entry["file_name"])  # which takes either slash
        pairs = zip(named.with_suffix("").parts[::-1], image.absolute().with_suffix("").parts[::-1], strict=False)
        return [*(_plain(a) == _plain(b) for a, b in pairs), False].index(False), named.name == image.name

    scores = [agreement(entry) for entry in images]
    best = max(scores, default=(0, False))
    if not best[0]:
        raise SeccoError(f"{path}: lists no picture named {image.name}. Correct its file_name, or rename the picture.")
    if scores.count(best) > 1:
        raise SeccoError(f"{path}: lists several pictures named {image.name}. Keep one, or use their folders.")
    return images[scores.index(best)]


def _segment(annotation: dict[str, Any], size: tuple[int, int] | None) -> Shape:
    outline = annotation.get("segmentation")
    if not outline:
        left, top, width, height = map(float, annotation["bbox"])
        return _area(shapely.box(left, top, left + width, top + height))
    if isinstance(outline, list):
        rings = outline if isinstance(outline[0], list) else [outline]
        return shapely.union_all([_area(shapely.Polygon(np.array(ring, float).reshape(-1, 2))) for ring in rings])
    stated, counts = tuple(outline["size"]), outline["counts"]
    if size not in (None, stated) or (isinstance(counts, list) and sum(counts) != math.prod(stated)):
        raise ValueError("its run lengths do not cover the picture")
    runs = coco.frPyObjects(outline, *stated) if isinstance(counts, list) else outline
    left, top, width, height = coco.toBbox(runs).astype(int).tolist()
    return Stencil(top, left, coco.decode(runs)[top : top + height, left : left + width] > 0)
