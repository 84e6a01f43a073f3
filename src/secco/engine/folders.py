"""Restoring a folder: which mask and which output go with each picture."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from secco.engine.files import default_output
from secco.errors import SeccoError
from secco.scan import lossless_suffix, pictures_in

MASK_SUFFIX = "_mask"


@dataclass(frozen=True)
class Task:
    image: Path
    mask: Path | None
    output: Path

    def variants(self, count: int) -> list["Task"]:
        """The same task `count` times, with outputs numbered from 1. A single one keeps its name."""
        names = (self.output.with_stem(f"{self.output.stem}-{number}") for number in range(1, count + 1))
        return [replace(self, output=name) for name in names] if count > 1 else [self]


def single(image: Path, mask: Path | None, output: Path | None) -> Task:
    """The task for one picture, whose `output` may be a folder."""
    if output is not None and (output.is_dir() or not output.suffix):
        output = _result_in(output, image)
    return Task(image, mask, output or default_output(image))


def _result_in(folder: Path, image: Path) -> Path:
    return folder / image.with_suffix(lossless_suffix(image)).name


def pair(images: Path, masks: Path | None, outputs: Path | None) -> list[Task | SeccoError]:
    """A task for each picture directly in `images`, or the reason why it cannot have one.

    `masks` is one file for all, or a folder with NAME or NAME_mask for each picture. Without it, NAME_mask
    is sought beside the picture, and failing that the picture's transparency is the damage.
    """
    if outputs is None:
        outputs = images.resolve().with_name(f"{images.resolve().name}-restored")
    if masks is not None and not masks.exists():
        raise SeccoError(f"{masks}: no such file or folder.")
    if outputs.is_file():
        raise SeccoError(f"{outputs}: is a file, but a folder's results need a folder.")
    if outputs.exists() and any(folder and outputs.samefile(folder) for folder in (images, masks)):
        raise SeccoError(f"{outputs}: holds inputs, and inputs are never overwritten. Choose another output folder.")

    pictures, shared = pictures_in(images), masks if masks and masks.is_file() else None
    beside = masks is None or masks.samefile(images)
    candidates = defaultdict(list)
    for path in () if shared else pictures_in(masks or images):
        stem = path.stem.casefold()
        if stem.endswith(MASK_SUFFIX) or not beside:
            candidates[stem.removesuffix(MASK_SUFFIX)].append(path)
    pictures = [
        path
        for path in pictures
        if not (shared and path.samefile(shared)) and not path.stem.casefold().endswith(MASK_SUFFIX)
    ]
    if not pictures:
        raise SeccoError(f"{images}: holds only masks. Give the folder of pictures.")

    targets = {path: _result_in(outputs, path) for path in pictures}
    uses = Counter(target.name.casefold() for target in targets.values())
    tasks: list[Task | SeccoError] = []
    for path, target in targets.items():
        found = [shared] if shared else candidates[path.stem.casefold()]
        if uses[target.name.casefold()] > 1:
            tasks.append(SeccoError(f"{path}: another picture would also become {target}. Rename one."))
        elif len(found) > 1:
            tasks.append(SeccoError(f"{path}: both {found[0]} and {found[1]} could be its mask. Remove one."))
        elif masks and not found:
            tasks.append(SeccoError(f"{path}: has no mask in {masks}. Add {path.stem}{MASK_SUFFIX}.png there."))
        else:
            tasks.append(Task(path, found[0] if found else None, target))
    return tasks
