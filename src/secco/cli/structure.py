"""`secco structure`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from secco.cli.console import say
from secco.cli.options import Grow, InvertMask, ResizeMask


def structure(
    image: Annotated[Path, Argument(help="A picture.")],
    mask: Annotated[Path | None, Option(help="White where paint is missing.", show_default="the transparency")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .png, .tif or .webp.", show_default="NAME-structure.png")
    ] = None,
    model: Annotated[str, Option(help="'syformer', or the path of a SyFormer bundle.")] = "syformer",
    invert_mask: InvertMask = False,
    resize_mask: ResizeMask = False,
    grow: Grow = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing map, but never an input.")] = False,
) -> None:
    """Save SyFormer's structure map: the picture's shapes without its texture, completed across the damage."""
    from dataclasses import replace

    from secco.atomic import check_target
    from secco.damage.read import damage_for
    from secco.engine.structure import structure_map
    from secco.scan import Scan

    output = output or image.with_name(f"{image.stem}-structure.png")
    check_target(output, overwrite=overwrite, inputs=(image, mask))
    scan = Scan.open(image)
    damage = damage_for(scan, mask, invert=invert_mask, resize=resize_mask, grow=grow)
    pixels = structure_map(scan.pixels, damage, model=model)
    replace(scan, pixels=pixels).save(output)
    say(f"Wrote {output}")
