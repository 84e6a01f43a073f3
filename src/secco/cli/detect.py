"""`secco detect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from secco.cli.console import say, stages
from secco.errors import SeccoError


def detect(
    image: Annotated[Path, Argument(help="A picture.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .png or .tif.", show_default="NAME_mask.png")
    ] = None,
    sensitivity: Annotated[
        float, Option(min=0, max=1, help="Higher finds fainter damage, and marks more sound paint.")
    ] = 0.5,
    model: Annotated[str, Option(help="A bundle from `secco train --model detector`.")] = "detector",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing mask, but never an input.")] = False,
) -> None:
    """Propose a mask of cracks, scratches and flaked paint. Nothing is restored."""
    from secco.atomic import check_target, replacing
    from secco.bundle import Bundle
    from secco.damage.write import write_mask
    from secco.detection import proposal, survey
    from secco.raster import strips
    from secco.scan import Header
    from secco.scan.formats import BY_SUFFIX, PNG, TIFF

    picture, output = Header.read(image), output or image.with_name(f"{image.stem}_mask.png")
    if (kind := BY_SUFFIX.get(output.suffix.lower())) not in (PNG, TIFF):
        raise SeccoError(f"{output}: a mask is written as a .png or a .tif. Choose one of those.")
    detector = Bundle.open(model, detector=True)
    check_target(output, overwrite=overwrite, inputs=(image, detector.path))
    with stages(image.name) as watch, replacing(output) as draft:
        scan = picture.load(output.parent, watch)
        proposed = proposal(survey(detector, scan.pixels, scan.colours, output.parent, watch), sensitivity)
        pixels = write_mask(draft, picture, map(proposed, strips(scan.shape)), kind)
    share = pixels / (scan.shape[0] * scan.shape[1])
    say(f"{output}: proposes {share * 100:.3g}% of the picture as damage. Look it over before you restore.")
