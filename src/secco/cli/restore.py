"""`secco restore`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from secco.cli.console import progress_bar, say, stages, warn
from secco.cli.options import Device, Grow, InvertMask, Labels, ResizeMask
from secco.errors import SeccoError, needing

if TYPE_CHECKING:
    from secco.engine.archive import Outcome
    from secco.engine.order import Order


def restore(
    image: Annotated[Path, Argument(help="A picture, or a folder of them.")],
    mask: Annotated[
        Path | None,
        Option(
            help="White where paint is missing; a LabelMe, COCO or GeoJSON file; or a folder of masks.",
            show_default="the transparency",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="A file, lossless unless .jpg or .avif, or a folder.", show_default="NAME-restored"
        ),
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
    labels: Labels = None,
    render: Annotated[
        Literal["mimetic", "hatched", "neutral"], Option(help="Blend in, or stay distinguishable from the original.")
    ] = "mimetic",
    dossier: Annotated[Path | None, Option(help="A folder for the exact mask, infill, record and report.")] = None,
    author: Annotated[str, Option(help="For the dossier: who answers for the restoration.", show_default=False)] = "",
    sources: Annotated[list[str] | None, Option("--source", help="For the dossier: evidence. May be repeated.")] = None,
    reasoning: Annotated[str, Option(help="For the dossier: why it was done so.", show_default=False)] = "",
    claim: Annotated[Literal["hypothesis", "evidence-based"], Option(help="For the dossier.")] = "hypothesis",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace existing results, but never an input.")] = False,
    threads: Annotated[int | None, Option(min=1, help="Cores to use.", show_default="all")] = None,
    device: Device = "cpu",
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Spread the pictures over a Dask cluster.")] = None,
) -> None:
    """Fill the damage in a picture, or in each picture under a folder."""
    from secco.bundle import Bundle
    from secco.damage.read import Marking
    from secco.engine.files import default_output
    from secco.engine.folders import Pairing, default_folder, pair, result_in
    from secco.engine.method import Method
    from secco.engine.order import Order
    from secco.proof.record import Statement

    seeded = Bundle.open(model).card.seeded
    if variants > 1 and render == "neutral":
        raise SeccoError("A neutral infill has one tone whatever the seed. Drop --variants.")
    if variants > 1 and quality == "fast" and not seeded:
        raise SeccoError(f"At --quality fast, {model} gives one fill whatever the seed. Drop it to get variants.")
    if output is None:
        output = default_folder(image) if image.is_dir() else default_output(image)
    elif not image.is_dir() and (output.is_dir() or not output.suffix):
        output = result_in(output, image)
    method = Method(model, quality, seed, render, threads, device)
    if device == "cuda" and not cluster:
        method.inpainter()  # refused once, and not for each picture
    marking = Marking(invert_mask, resize_mask, grow, tuple(labels or ()))
    statement = Statement(claim, author, tuple(sources or ()), reasoning)
    whole = Order(image, mask, output, dossier, method, marking, statement, overwrite)

    pairing = pair(whole) if image.is_dir() else Pairing([whole])
    for path in pairing.unused:
        warn(f"{path}: is taken for a mask, and no picture uses it.")
    if others := [str(path.relative_to(image)) for path in pairing.passed_over]:
        more = f" and {len(others) - 5} more" * (len(others) > 5)
        warn(f"{image}: passed over {', '.join(others[:5])}{more}. They are not pictures to restore.")
    for refusal in pairing.refused:
        warn(refusal)
    orders = [variant for order in pairing.orders for variant in order.variants(variants)]
    outcomes = _on_cluster(orders, cluster) if cluster else _here(orders, receipts=image.is_dir())
    failures = len(pairing.refused) + len({order.image for order, outcome in outcomes if not _told(order, outcome)})
    if failures and (total := len(pairing.orders) + len(pairing.refused)) > 1:
        warn(f"{failures} of {total} pictures were not restored.")
    raise typer.Exit(1 if failures else 0)


def _here(orders: list[Order], *, receipts: bool) -> Iterator[tuple[Order, Outcome]]:
    from secco.engine.archive import attempt

    for number, order in enumerate(orders, 1):
        with stages(order.image.name + f" ({number} of {len(orders)})" * (len(orders) > 1)) as watch:
            outcome = attempt(order, watch, receipts=receipts)
        yield order, outcome


def _on_cluster(orders: list[Order], address: str) -> Iterator[tuple[Order, Outcome]]:
    with needing("cluster"):
        from secco.engine.cluster import spread

    with progress_bar() as bar:
        yield from bar.track(spread(orders, address, warn), len(orders), description=address)


def _told(order: Order, outcome: Outcome) -> bool:
    """Print the outcome, and return whether it is a success."""
    from secco.engine.archive import Skipped

    if isinstance(outcome, SeccoError):
        warn(outcome)
        return False
    if isinstance(outcome, Skipped):
        say(f"{order.output}: up to date, skipped")
        return True
    if outcome.coverage:
        reading = f"{(order.mask or order.image).name} read as {outcome.reading}"
        say(f"{order.output}: filled {outcome.coverage * 100:.3g}% of the picture ({reading})")
    else:
        say(f"{order.output}: unchanged, since {order.mask} marks no damage")
    for notice in outcome.notices:
        warn(notice)
    return True
