"""Restoring a file."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from secco.atomic import check_target, replacing
from secco.damage.read import Damage, Marking, open_damaged, several
from secco.engine.arrays import Progress, reporting
from secco.engine.canvas import Canvas
from secco.engine.journal import Journal
from secco.engine.method import Method, Model, Quality, Render
from secco.engine.order import Order
from secco.errors import SeccoError
from secco.progress import Watch, unwatched
from secco.proof.dossier import Dossier, dossier_files
from secco.proof.record import Claim, Statement
from secco.raster import strips
from secco.runtime import Device
from secco.scan import Header, lossless_suffix
from secco.scan.formats import Format

MOSTLY = 0.75

Location = str | PathLike[str]


@dataclass(frozen=True)
class Restored:
    output: Path
    coverage: float
    """The share of the picture that was filled."""
    reading: str
    """What was taken as the damage, in words."""
    notices: tuple[str, ...]
    """What the user should know."""


def default_output(image: Path, suffix: str = "") -> Path:
    return image.with_name(f"{image.stem}-restored{suffix or lossless_suffix(image)}")


def restore_file(
    image: Location,
    mask: Location | None = None,
    output: Location | None = None,
    *,
    model: Model = "hmat",
    quality: Quality = "best",
    seed: int = 0,
    render: Render = "mimetic",
    invert_mask: bool = False,
    resize_mask: bool = False,
    grow: int = 0,
    label: str | Sequence[str] = (),
    dossier: Location | None = None,
    author: str = "",
    sources: str | Sequence[str] = (),
    reasoning: str = "",
    claim: Claim = "hypothesis",
    overwrite: bool = False,
    threads: int | None = None,
    device: Device = "cpu",
    progress: Progress | None = None,
) -> Restored:
    """Fill the damage of the file `image`, and write the result.

    Args:
        mask: A picture of the same size, white where paint is missing, or a LabelMe, COCO or GeoJSON file.
            Without one, the picture's own transparency is the damage, and the result is opaque there.
        output: By default NAME-restored, beside the picture and lossless.
        invert_mask: Take black as the damage.
        resize_mask: Scale a mask of the same proportions to the picture's size.
        grow: Widen the damage by this many pixels.
        label: Which of the mask's labels are damage.
        dossier: A folder for the exact mask, the infill, a record and a report.
        author, sources, reasoning, claim: What the dossier says in a person's words.
        overwrite: Replace an existing output. The picture and the mask are never replaced.

    The other arguments are those of `restore`.
    """
    order = Order(
        Path(image),
        None if mask is None else Path(mask),
        default_output(Path(image)) if output is None else Path(output),
        None if dossier is None else Path(dossier),
        Method(model, quality, seed, render, threads, device),
        Marking(invert_mask, resize_mask, grow, several(label)),
        Statement(claim, author, several(sources), reasoning),
        overwrite,
    )
    return carry_out(order, reporting(progress))


def carry_out(order: Order, watch: Watch = unwatched, sign: Callable[[Path], None] = lambda draft: None) -> Restored:
    """`sign` sees the finished result before it takes its place."""
    picture = _checked(order)
    kind = picture.format_for(order.output)
    order.method.prepare()
    with closing(Journal(order.fingerprint)) as journal:
        try:
            scratch = next(folder for folder in order.output.absolute().parents if folder.exists())
            scan, damage = open_damaged(picture, order.mask, order.marking, scratch, watch)
            dossier = Dossier(order.dossier, scan, damage) if order.dossier else None
            canvas = Canvas(scan.pixels, damage.marks, scan.colours)
            if order.mask is None:
                canvas.make_opaque(strips(scan.shape))
            resumed = journal.open if order.method.bundle else None
            order.method.apply(canvas, watch, journal=resumed, trace=dossier.trace if dossier else None)
            with replacing(order.output) as draft:
                (scan.labelled() if damage.pixels else scan).write(draft, kind, watch)
                sign(draft)
                if dossier:
                    dossier.write(scan, order.provenance, order.statement, order.output.name, draft, watch)
        except OSError as error:
            if order.mask and error.filename == str(order.mask):
                raise
            cause = error.strerror or error
            raise SeccoError(f"{order.output}: cannot be written ({cause}). Make room, or write elsewhere.") from None
        journal.discard()
    notices = *_mask_notices(order, damage), *format_notices(order.output, scan, kind)
    return Restored(order.output, damage.share, damage.reading, notices)


def _checked(order: Order) -> Header:
    """Refuse at once what would fail after the work."""
    if order.statement != Statement() and not order.dossier:
        raise SeccoError("An author, sources, reasoning and a claim go into a dossier. Add --dossier DIR.")
    bundle = order.method.bundle
    inputs = order.image, order.mask, bundle.path if bundle else None
    check_target(order.output, overwrite=order.overwrite, inputs=inputs)
    picture = Header.read(order.image)
    for path in dossier_files(order.dossier, picture) if order.dossier else ():
        check_target(path, overwrite=order.overwrite, inputs=inputs)
        if path.resolve() == order.output.resolve():
            raise SeccoError(f"{path}: is a file of the dossier. Choose another output.")
    return picture


def _mask_notices(order: Order, damage: Damage) -> list[str]:
    if damage.share > MOSTLY and order.mask and not order.marking.invert:
        return [f"{order.mask}: marks {damage.share:.0%} as damage. If black is the damage, add --invert-mask."]
    return []


def format_notices(output: Path, scan: Header, kind: Format) -> list[str]:
    notices = []
    if not kind.lossless:
        depth = " at 8 bits" * (scan.dtype.itemsize > 1)
        notices.append(
            f"{output}: {kind.name} is lossy and re-encodes every pixel{depth}, intact ones too."
            f" A {scan.roomy_suffix()} keeps them exact."
        )
    if "EXIF" not in kind.holds:
        notices.append(f"{output}: {kind.name} cannot hold the label that marks a picture as inpainted.")
    return notices
