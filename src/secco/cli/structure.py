"""`secco structure`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from secco.cli.console import say
from secco.cli.options import Grow, InvertMask, Labels, Mask, ResizeMask


def structure(
    image: Annotated[Path, Argument(help="A picture.")],
    mask: Mask = None,
    model: Annotated[str, Option(help="'syformer', or the path of a SyFormer bundle.")] = "syformer",
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .png, .tif or .webp.", show_default="NAME-structure.png")
    ] = None,
    invert_mask: InvertMask = False,
    resize_mask: ResizeMask = False,
    grow: Grow = 0,
    labels: Labels = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing map, but never an input.")] = False,
) -> None:
    """Save SyFormer's structure map: the picture's shapes without its texture, completed across the damage."""
    from secco.atomic import check_target
    from secco.damage.read import Marking, open_damaged
    from secco.engine.structure import structure_map
    from secco.raster import whole
    from secco.scan import Header

    output = output or image.with_name(f"{image.stem}-structure.png")
    check_target(output, overwrite=overwrite, inputs=(image, mask))
    marking = Marking(invert_mask, resize_mask, grow, tuple(labels or ()))
    scan, damage = open_damaged(Header.read(image), mask, marking)
    pixels = scan.colours.to_bytes(whole(scan.pixels))[..., : min(scan.colours.count, 3)]
    scan.showing(structure_map(pixels, whole(damage.marks), model=model)).save(output)
    say(f"Wrote {output}")
