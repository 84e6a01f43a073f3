"""The pictures that a studio may open, and where it keeps the work on them."""

import os
import re
import shutil
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import BinaryIO
from weakref import WeakValueDictionary

from pathvalidate import sanitize_filename

from secco.errors import SeccoError
from secco.progress import Watch
from secco.proof.record import checksum
from secco.scan import Header
from secco.scan.folders import SUFFIXES, visible_in
from secco.studio.project.project import Project

STORE = ".secco-studio"
UPLOADS = ".uploads"
"""Uploads go by paths under this name, which no listed folder can have."""
KEPT_OPEN = 3


class MissingError(SeccoError):
    pass


def save_upload(file: BinaryIO, name: str | None, folder: Path) -> Path:
    """Under as much of its own name as is safe."""
    safe = sanitize_filename(PurePosixPath((name or "").replace("\\", "/")).name, platform="auto").lstrip(". ")
    stem, suffix = PurePosixPath(safe).stem.encode()[:180].decode(errors="ignore"), PurePosixPath(safe).suffix[:10]
    path = folder / f"{stem or 'picture'}{suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as target:
        shutil.copyfileobj(file, target)
    return path


class Library:
    """Paths that it takes and gives are relative to its folder. Given one picture, it offers no other from there."""

    def __init__(self, given: Path, store: Path | None = None) -> None:
        if not given.exists():
            raise SeccoError(f"{given}: no such picture or folder.")
        self.only = given.resolve() if given.is_file() else None
        self.folder = self.only.parent if self.only else given.resolve()
        self.store = (store or self.folder / STORE).resolve()
        self.projects: WeakValueDictionary[str, Project] = WeakValueDictionary()
        self.recent: deque[Project] = deque(maxlen=KEPT_OPEN)
        self.opening = threading.Lock()
        self.checksums: dict[tuple[Path, int, int], str] = {}

    def listing(self, folder: str) -> dict[str, list[str]]:
        if self.only:
            found = [self.only]
        elif (place := self._inside(folder)) and place.is_dir():
            found = [path for path in visible_in(place, recursive=False) if self._inside(self._named(path))]
        else:
            raise MissingError(f"{folder}: no such folder in the studio's own.")
        found = [path for path in found if not re.search("[\ud800-\udfff]", path.name)]  # not text, so not JSON
        uploads = sorted(self.store.glob(f"{UPLOADS}/*/*"), key=lambda path: -path.stat().st_mtime)
        pictures = [path for path in found if path.is_file() and (self.only or path.suffix.lower() in SUFFIXES)]
        return {
            "folders": [self._named(path) for path in found if path.is_dir()],
            "pictures": [self._named(path) for path in pictures],
            "uploads": [path.relative_to(self.store).as_posix() for path in uploads],
        }

    def locate(self, name: str) -> Path:
        parts = PurePosixPath(name).parts
        if parts[:1] == (UPLOADS,):
            path = _resolved_in(self.store / UPLOADS, parts[1:])
        else:
            path = (self.only if name == self.only.name else None) if self.only else self._inside(name)
        if path is None or not path.is_file():
            raise MissingError(f"{name}: no such picture in the studio's folder.")
        return path

    def add(self, file: BinaryIO, name: str | None) -> str:
        """Keep a copy of an uploaded picture, and return its path."""
        with TemporaryDirectory(dir=self.scratch()) as scratch:
            draft = save_upload(file, name, Path(scratch))
            try:
                Header.read(draft)
            except SeccoError as error:
                raise SeccoError(str(error).replace(f"{scratch}{os.sep}", "")) from None
            target = self.store / UPLOADS / checksum(draft) / draft.name
            target.parent.mkdir(parents=True, exist_ok=True)
            return draft.replace(target).relative_to(self.store).as_posix()

    def remove(self, name: str) -> None:
        """Delete the copy of an upload. The work on it stays, and opens with the same picture."""
        if not (path := self.locate(name)).is_relative_to(self.store / UPLOADS):
            raise SeccoError(f"{name}: is not an upload, and the studio deletes nothing else.")
        path.unlink()

    def open(self, name: str, watch: Watch) -> Project:
        """Work goes by a picture's content, so it follows a file that is moved and never lands on one that changed."""
        path = self.locate(name)
        stamp = path, path.stat().st_mtime_ns, path.stat().st_size
        with self.opening:
            key = self.checksums[stamp] = self.checksums.get(stamp) or checksum(path)
            project = self.projects[key] = self.projects.get(key) or Project(path, self._writable() / key, watch)
            project.picture = path
            if project in self.recent:
                self.recent.remove(project)
            self.recent.append(project)
        return project

    def project(self, key: str) -> Project:
        if (project := self.projects.get(key)) is None:
            raise MissingError("That picture is not open. Open it again; its work is saved.")
        return project

    def scratch(self) -> Path:
        """For uploads and exports under way. What a killed studio left there goes after a day."""
        (folder := self._writable() / "scratch").mkdir(exist_ok=True)
        for left in folder.iterdir():
            with suppress(OSError):
                if time.time() - left.stat().st_mtime > 86400:
                    shutil.rmtree(left)
        return folder

    def _writable(self) -> Path:
        try:
            self.store.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            way = "Start the studio with --projects DIR to keep it elsewhere."
            raise SeccoError(f"{self.store}: work cannot be saved there ({error.strerror}). {way}") from None
        return self.store

    def _inside(self, name: str) -> Path | None:
        return _resolved_in(self.folder, PurePosixPath(name).parts)

    def _named(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _resolved_in(folder: Path, parts: tuple[str, ...]) -> Path | None:
    """None for whatever is hidden, or leads out of `folder` by `..` or by a link."""
    try:
        path = folder.joinpath(*parts).resolve()
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        return None if hidden or not path.exists() else path
    except ValueError, OSError, RuntimeError:  # outside it, too long a name, or a loop of links
        return None
