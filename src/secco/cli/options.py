"""Options that several commands share."""

from typing import Annotated

from typer import Option

InvertMask = Annotated[bool, Option("--invert-mask", help="Take black as the damage.")]
ResizeMask = Annotated[bool, Option("--resize-mask", help="Scale the mask to the picture's size.")]
Grow = Annotated[int, Option(min=0, metavar="PX", help="Widen the damage by this many pixels.")]
