"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

Device = Annotated[Literal["cpu", "cuda"], Option(help="Where the network runs. 'cuda' needs onnxruntime-gpu.")]
InvertMask = Annotated[bool, Option("--invert-mask", help="Take black as the damage.")]
ResizeMask = Annotated[bool, Option("--resize-mask", help="Scale the mask to the picture's size.")]
Grow = Annotated[int, Option(min=0, max=1000, metavar="PX", help="Widen the damage by this many pixels.")]
Labels = Annotated[
    list[str] | None, Option("--label", metavar="NAME", help="Which of the mask's labels is damage. May be repeated.")
]
Mask = Annotated[
    Path | None,
    Option(help="White where paint is missing, or a LabelMe, COCO or GeoJSON file.", show_default="the transparency"),
]
