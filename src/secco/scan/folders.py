"""Which files of a folder are pictures."""

from pathlib import Path

from secco.errors import SeccoError
from secco.scan.formats import BY_SUFFIX, NAMES

# Wider than what can be opened, so that such a file is refused by name and not passed over.
SUFFIXES = {*BY_SUFFIX, ".jpf", ".jpx", ".gif", ".heic", ".psd"}


def visible_in(folder: Path, *, recursive: bool) -> list[Path]:
    """Sorted, without hidden files and folders."""
    if not folder.is_dir():
        raise SeccoError(f"{folder}: no such folder.")
    paths = folder.glob("**/*" if recursive else "*")
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def pictures_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    """There is at least one."""
    paths = visible_in(folder, recursive=recursive)
    if not (paths := [path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file()]):
        raise SeccoError(f"{folder}: holds no pictures. secco reads {NAMES}.")
    return paths
