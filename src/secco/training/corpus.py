"""A folder of pictures: what is in it, how it splits, and how often each is drawn."""

import csv
import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from secco.errors import SeccoError
from secco.scan import pictures_in


@dataclass(frozen=True)
class Picture:
    path: Path
    folder: str
    """The top-level folder under the data folder, or "." for a picture outside any."""
    group: str
    """Pictures of one group may overlap, so they stay on one side of the split."""


def survey(data: Path, groups: Path | None = None) -> list[Picture]:
    """Every picture under `data`. One that the table `groups` does not list is a group by itself."""
    paths = pictures_in(data, recursive=True)
    listed = _read_groups(groups) if groups else {}
    if groups and not any(path.resolve() in listed for path in paths):
        raise SeccoError(f"{groups}: lists no picture under {data}. Its paths must be relative to the table's folder.")
    names = [path.relative_to(data) for path in paths]
    return [
        Picture(path, name.parts[0] if name.parts[1:] else ".", listed.get(path.resolve()) or name.as_posix())
        for path, name in zip(paths, names, strict=True)
    ]


def _read_groups(table: Path) -> dict[Path, str]:
    try:
        with table.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t", restval="")
            return {
                (table.parent / row["file"].strip().replace("\\", "/")).resolve(): row["group"].strip() for row in rows
            }
    except KeyError, UnicodeError:
        raise SeccoError(f"{table}: expected tab-separated UTF-8 text with the columns 'file' and 'group'.") from None


def split(pictures: Sequence[Picture], share: float) -> tuple[list[Picture], list[Picture]]:
    """Training and validation pictures: about `share` of each folder's groups are held back, whatever the seed."""
    groups = defaultdict(set)
    for picture in pictures:
        groups[picture.folder].add(picture.group)
    if min(map(len, groups.values())) == max(map(len, groups.values())) == 1:
        groups = defaultdict(set, {".": set().union(*groups.values())})  # a folder for each work
    held: set[str] = set()
    for members in groups.values():
        count = min(max(1, round(share * len(members))), len(members) - 1) if share else 0
        held.update(sorted(members, key=lambda group: hashlib.sha256(group.encode()).digest())[:count])
    return [p for p in pictures if p.group not in held], [p for p in pictures if p.group in held]


def digest(pictures: Sequence[Picture], data: Path) -> str:
    """Changes when a picture is added, removed or renamed."""
    names = "\n".join(picture.path.relative_to(data).as_posix() for picture in pictures)
    return hashlib.sha256(names.encode(errors="surrogateescape")).hexdigest()


def chances(pictures: Sequence[Picture], weights: Mapping[str, float]) -> NDArray[np.float64]:
    """Each picture's chance of being drawn. A folder's weight multiplies that of its pictures."""
    folders = Counter(picture.folder for picture in pictures)
    if unknown := sorted(weights.keys() - folders.keys()):
        raise SeccoError(f"--weight names {unknown[0]!r}, but the top-level folders are: {', '.join(sorted(folders))}.")
    each = np.array([weights.get(picture.folder, 1.0) for picture in pictures])
    if not (each.min() >= 0 and 0 < each.sum() < np.inf):
        raise SeccoError("--weight takes finite numbers that are not negative and not all zero.")
    return each / each.sum()
