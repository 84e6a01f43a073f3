"""`secco adapt`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from secco.atomic import check_target
from secco.cli.console import progress_bar, say
from secco.cli.options import Grow, InvertMask, Labels, Mask, ResizeMask
from secco.errors import needing


def adapt(
    image: Annotated[Path, Argument(help="The painting to learn from.")],
    *,
    mask: Mask = None,
    output: Annotated[Path, Option("--output", "-o", help="The bundle to write.")],
    model: Annotated[str, Option(help="The model to start from: 'hmat', 'syformer' or a bundle.")] = "hmat",
    minutes: Annotated[float | None, Option(help="How long to train.", show_default="5")] = None,
    steps: Annotated[int | None, Option(help="Step budget. Alone, it makes a run repeatable.")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
    invert_mask: InvertMask = False,
    resize_mask: ResizeMask = False,
    grow: Grow = 0,
    labels: Labels = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing bundle.")] = False,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> None:
    """Teach a model one painting, from its intact paint, and write it as a bundle for `restore --model`."""
    with needing("train"):
        from secco.training.adapt import adapt
        from secco.training.run import Machine
    from secco.bundle import Bundle
    from secco.damage.read import Marking, open_damaged
    from secco.raster import whole
    from secco.scan import Header

    parent = Bundle.open(model)
    check_target(output, overwrite=overwrite, inputs=(image, mask, parent.path))
    marking = Marking(invert_mask, resize_mask, grow, tuple(labels or ()))
    scan, damage = open_damaged(Header.read(image), mask, marking)
    with progress_bar() as bar:
        task = bar.add_task(image.name, total=1)
        result = adapt(
            scan.colours.to_bytes(whole(scan.pixels)),
            whole(damage.marks),
            image,
            parent,
            output,
            minutes=5 if minutes is None and steps is None else minutes,
            steps=steps,
            seed=seed,
            machine=Machine(device),
            report=lambda status: bar.update(task, completed=status.progress),
        )
    for name, before in result.before.items():
        say(f"{name.capitalize()} losses on held-back paint: {before:.2f} dB before, {result.after[name]:.2f} dB after")
    say(f"Wrote {output}" if result.blend else f"Wrote {output}, an unchanged copy of {model}: training did not help.")
