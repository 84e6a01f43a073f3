"""A study's record as rows of text, and as one HTML file that needs no other."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from secco.evaluation.metrics import LABELS

DECIMALS = {"psnr": 2, "hole_psnr": 2, "ssim": 3, "l1": 4, "detail": 2, "lpips": 3, "fid": 1}
SHOWN_SIDE = 512

Record = Mapping[str, Any]


def table(record: Record, kind: str = "means") -> list[list[str]]:
    """A heading, then a row for each band and method. `kind` may also be "minus_first"."""
    names = list(record["rows"][0][kind])
    rows = [["Damage, %", "Method", "n", *(LABELS[name] for name in names)]]
    for row in record["rows"]:
        if kind == "means" or row["method"] != record["rows"][0]["method"]:
            cells = (_cell(**row[kind][name], decimals=DECIMALS[name], signed=kind != "means") for name in names)
            rows.append([row["band"], row["method"], str(row["count"]), *cells])
    return rows


def _cell(value: float, margin: float | None, decimals: int, signed: bool) -> str:
    return f"{value:{'+' * signed}.{decimals}f}" + ("" if margin is None else f" ±{margin:.{decimals}f}")


def notes(record: Record) -> list[str]:
    return [
        "± is the 95% confidence interval over pictures.",
        *(f"{name.upper()}: {label}." for name, label in record["networks"].items()),
        *(
            f"{row['method']} ({row['band']}): {row['altered']} of {row['count']} results differ outside the mask, and "
            "were scored with those pixels put back. Check that they were made from these masks."
            for row in record["rows"]
            if row["altered"]
        ),
    ]


def _address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def embedded(picture: NDArray) -> str:
    image, file = Image.fromarray(picture), io.BytesIO()
    image.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    image.save(file, "webp", quality=92)
    return _address(file.getvalue(), "webp")


def plot(record: Record, name: str) -> str:
    """Each method's mean and interval, band by band."""
    figure, file = Figure((5, 0.9 + 0.24 * len(record["rows"])), layout="constrained"), io.BytesIO()
    axes, methods = figure.subplots(), list(record["methods"])
    for place, row in enumerate(record["rows"]):
        estimate = row["means"][name]
        axes.errorbar(estimate["value"], place, xerr=estimate["margin"], fmt=f"oC{methods.index(row['method']) % 10}")
    labels = [f"{row['method'][-28:]}, {row['band']}" for row in record["rows"]]
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(title=LABELS[name], ylim=(len(labels) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    figure.savefig(file, format="svg")
    return _address(file.getvalue(), "svg+xml")


def page(record: Record, strips: Sequence[tuple[str, list[tuple[str, str]]]]) -> str:
    """Each of `strips` is a title, and captions with `embedded` pictures."""
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    return pages.get_template("report.html").render(
        record=record,
        means=table(record),
        gaps=table(record, "minus_first"),
        notes=notes(record),
        plots={LABELS[name]: plot(record, name) for name in record["rows"][0]["means"]},
        strips=strips,
    )
