"""Restoring a folder: which mask and which output go with each picture."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, field, replace
from pathlib import Path

from secco.damage.read import ANNOTATIONS
from secco.engine.archive import RECEIPTS
from secco.engine.order import Order
from secco.errors import SeccoError
from secco.proof.record import RECORD
from secco.scan import lossless_suffix
from secco.scan.folders import SUFFIXES, visible_in
from secco.scan.formats import NAMES

MASK_SUFFIX = "_mask"


@dataclass
class Pairing:
    orders: list[Order] = field(default_factory=list)
    refused: list[SeccoError] = field(default_factory=list)
    """Why each of the other pictures cannot be restored."""
    unused: list[Path] = field(default_factory=list)
    """Masks without a picture."""
    passed_over: list[Path] = field(default_factory=list)
    """Files that are neither, links that are broken or lead to folders, and folders of earlier results."""


def result_in(folder: Path, image: Path) -> Path:
    return folder / image.with_suffix(lossless_suffix(image)).name


def default_folder(images: Path) -> Path:
    return images.resolve().with_name(f"{images.resolve().name}-restored")


def pair(whole: Order) -> Pairing:
    """An order for each picture under the folder `whole.image`. Results and dossiers mirror its subfolders.

    The mask is one file for all, or a folder with NAME or NAME_mask for each picture. Without it, NAME_mask or
    NAME.json is sought beside the picture, and failing that the picture's transparency is the damage.
    """
    images, masks = whole.image, whole.mask
    _check(images, masks, whole.output)
    shared = masks if masks and masks.is_file() else None
    beside = masks is None or masks.samefile(images)
    listed, earlier = _searched(images, whole)
    found = [path for path in listed if _is(path, SUFFIXES) and not _same(path, shared)]
    if not (pictures := [path for path in found if not _named_as_mask(path)]):
        raise SeccoError(f"{images}: holds {'only masks' if found else 'no pictures'}. secco reads {NAMES}.")
    candidates = {} if shared else _masks(masks or images, whole, beside)
    possible = [path for paths in candidates.values() for path in paths]

    targets = {path: result_in(whole.output / path.parent.relative_to(images), path) for path in pictures}
    uses, stems = Counter(_plain(str(target)) for target in targets.values()), Counter(_plain(p.stem) for p in pictures)
    inputs, pairing, taken = {path.resolve() for path in found + possible}, Pairing(), set()
    for path, target in targets.items():
        key = _key(path, images)
        if key not in candidates and not beside and stems[_plain(path.stem)] == 1:
            key = _plain(path.stem)  # a flat folder of masks serves where no name is repeated
        taken.add(key)
        own = [shared] if shared else candidates.get(key, [])
        if uses[_plain(str(target))] > 1:
            pairing.refused.append(SeccoError(f"{path}: another picture would also become {target}. Rename one."))
        elif target.resolve() in inputs:
            pairing.refused.append(SeccoError(f"{path}: would replace the input {target}. Choose another output."))
        elif len(own) > 1:
            pairing.refused.append(SeccoError(f"{path}: both {own[0]} and {own[1]} could be its mask. Remove one."))
        elif masks and not own:
            wanted = masks / path.relative_to(images).with_name(f"{path.stem}{MASK_SUFFIX}.png")
            pairing.refused.append(SeccoError(f"{path}: has no mask in {masks}. Add {wanted}."))
        else:
            dossier = whole.dossier and whole.dossier / target.relative_to(whole.output)
            mask = own[0] if own else None
            pairing.orders.append(replace(whole, image=path, mask=mask, output=target, dossier=dossier))
    pairing.unused = [path for key, paths in candidates.items() if key not in taken for path in paths]
    pairing.unused += [path for path in found if _named_as_mask(path) and (shared or not beside)]
    matched = {*found, *possible}
    pairing.passed_over = earlier + [path for path in listed if path not in matched and not _same(path, masks)]
    return pairing


def _searched(root: Path, whole: Order) -> tuple[list[Path], list[Path]]:
    """The files and links under `root`, and the folders left out for holding an earlier run's work.

    This run's results, dossiers and masks may lie within it too.
    """
    own = [each.resolve() for each in (whole.output, whole.dossier, whole.mask) if each]
    own = [each for each in own if root.resolve() in each.parents]
    paths = [path for path in visible_in(root, recursive=True) if path.is_symlink() or path.is_file()]
    parents = sorted({path.parent for path in paths} - {root})
    parents = [each for each in parents if not any(map(each.resolve().is_relative_to, own))]
    earlier = [each for each in parents if _written_by_secco(each)]
    kept = {root, *parents} - set(earlier)
    return [path for path in paths if path.parent in kept], earlier


def _masks(root: Path, whole: Order, beside: bool) -> dict[str, list[Path]]:
    """By the key of their picture. Beside pictures, a JSON file may be a catalogue entry, so NAME_mask prevails."""
    named: dict[str, list[Path]] = defaultdict(list)
    plain: dict[str, list[Path]] = defaultdict(list)
    for path in _searched(root, whole)[0]:
        if _is(path, ANNOTATIONS) or (_is(path, SUFFIXES) and (_named_as_mask(path) or not beside)):
            (named if beside and _named_as_mask(path) else plain)[_key(path, root).removesuffix(MASK_SUFFIX)].append(
                path
            )
    return plain | named


def _is(path: Path, suffixes: Container[str]) -> bool:
    return path.suffix.lower() in suffixes and path.is_file()


def _same(path: Path, other: Path | None) -> bool:
    return other is not None and path.resolve() == other.resolve()


def _written_by_secco(folder: Path) -> bool:
    return (folder / RECEIPTS).is_dir() or all((folder / name).is_file() for name in (RECORD, "mask.png"))


def _check(images: Path, masks: Path | None, outputs: Path) -> None:
    if masks is not None and not masks.exists():
        raise SeccoError(f"{masks}: no such file or folder.")
    if outputs.is_file():
        raise SeccoError(f"{outputs}: is a file, but a folder's results need a folder.")
    if outputs.exists() and any(folder and outputs.samefile(folder) for folder in (images, masks)):
        raise SeccoError(f"{outputs}: holds inputs, and inputs are never overwritten. Choose another output folder.")


def _named_as_mask(path: Path) -> bool:
    return path.stem.casefold().endswith(MASK_SUFFIX)


def _key(path: Path, root: Path) -> str:
    return _plain(path.relative_to(root).with_suffix("").as_posix())


def _plain(name: str) -> str:
    """As names compare on macOS and Windows."""
    return unicodedata.normalize("NFC", name).casefold()
