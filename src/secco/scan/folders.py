"""Which files of a folder are pictures."""

from pathlib import Path

from secco.errors import SeccoError

# Wider than what can be opened, so that such a file is refused by name and not passed over.
SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".avif", ".bmp", ".gif", ".heic", ".jp2", ".psd"}


def pictures_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    """The pictures in `folder`, sorted, without hidden files and folders. There is at least one."""
    if not folder.is_dir():
        raise SeccoError(f"{folder}: no such folder.")
    paths = sorted(
        path
        for path in folder.glob("**/*" if recursive else "*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    if not paths:
        raise SeccoError(f"{folder}: holds no pictures. secco reads PNG, JPEG, WebP and TIFF.")
    return paths
