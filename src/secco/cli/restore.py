"""`secco restore`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from secco.cli.console import progress_bar, say, warn
from secco.cli.options import Grow, InvertMask, ResizeMask
from secco.errors import SeccoError


def restore(
    image: Annotated[Path, Argument(help="A picture, or a folder of them.")],
    mask: Annotated[
        Path | None,
        Option(help="A mask, white where paint is missing, or a folder of masks.", show_default="the transparency"),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .png, .tif or .webp, or a folder.", show_default="NAME-restored")
    ] = None,
    model: Annotated[str, Option(help="'hmat', 'syformer', or the path of a bundle.")] = "hmat",
    quality: Annotated[
        Literal["fast", "best"], Option(help="'fast' is the network alone; 'best' adds the picture's own texture.")
    ] = "best",
    seed: Annotated[int, Option(min=0, help="The same seed gives the same fill.")] = 0,
    variants: Annotated[
        int, Option(min=1, max=100, help="Write this many fills, NAME-1, NAME-2 and so on, with successive seeds.")
    ] = 1,
    invert_mask: InvertMask = False,
    resize_mask: ResizeMask = False,
    grow: Grow = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing results, but never an input.")] = False,
    threads: Annotated[int | None, Option(min=1, help="Cores to use.", show_default="all")] = None,
) -> None:
    """Fill the damage in a picture, or in each picture of a folder."""
    from secco.bundle import Bundle
    from secco.engine.arrays import load_model
    from secco.engine.files import restore_file
    from secco.engine.folders import Task, pair, single

    tasks = pair(image, mask, output) if image.is_dir() else [single(image, mask, output)]
    inpainter = load_model(model, quality, threads)
    if variants > 1 and quality == "fast" and not Bundle.open(model).card.seeded:
        raise SeccoError(f"At --quality fast, {model} gives one fill whatever the seed. Drop it to get variants.")

    def run(task: Task, seed: int) -> None:
        with progress_bar() as bar:
            shown = bar.add_task(task.image.name)
            result = restore_file(
                task.image,
                task.mask,
                task.output,
                model=inpainter,
                quality=quality,
                seed=seed,
                invert_mask=invert_mask,
                resize_mask=resize_mask,
                grow=grow,
                overwrite=overwrite,
                threads=threads,
                progress=lambda done, total: bar.update(shown, completed=done, total=total),
            )
        if result.coverage:
            say(f"{result.output}: filled {result.coverage * 100:.3g}% of the picture")
        else:
            say(f"{result.output}: unchanged, since {task.mask} marks no damage")
        if result.coverage > 0.75 and task.mask and not invert_mask:
            warn(f"{task.mask}: marks {result.coverage:.0%} as damage. If black is the damage, add --invert-mask.")

    failures = 0
    for task in tasks:
        try:
            if isinstance(task, SeccoError):
                raise task
            for number, variant in enumerate(task.variants(variants)):
                run(variant, seed + number)
        except (SeccoError, OSError) as error:
            failures += 1
            warn(error)
    if failures and len(tasks) > 1:
        warn(f"{failures} of {len(tasks)} pictures were not restored.")
    raise typer.Exit(1 if failures else 0)
