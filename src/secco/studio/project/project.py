"""The work on one picture. Each change is a step, which is saved as it is made and can be undone."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from secco.bundle import DETECTOR, Bundle
from secco.damage.read import Marking, read_damage
from secco.detection import proposal, survey
from secco.engine.method import Method
from secco.errors import SeccoError
from secco.progress import Watch, past_cancelling, unwatched
from secco.raster import Grid
from secco.scan import Header
from secco.studio.project.history import History, Tile, bounds, tiles_in
from secco.studio.project.layers import Layers
from secco.studio.project.tools import Area, Point, wand
from secco.studio.project.views import Views

FILE = "project.sqlite"
PATIENCE = 2
"""Seconds that a change waits for the one before it."""


class BusyError(SeccoError):
    pass


class Project:
    def __init__(self, picture: Path, folder: Path, watch: Watch) -> None:
        """`folder` is named after the picture's checksum."""
        header = Header.read(picture)
        folder.mkdir(parents=True, exist_ok=True)
        self.picture, self.folder, self.history = picture, folder, History(folder / FILE)
        self.scan = header.load(folder, watch)
        self.views = Views(self.layers, folder, watch)
        self.surveyed: Grid | None = None
        self.lock = threading.Lock()
        self.opening, self.revision = secrets.token_hex(4), 0
        """Together they name what the views show."""
        self.changed: set[Tile] = set()
        """By the latest revision."""

    @property
    def layers(self) -> Layers:
        return Layers(self.scan, self.history, self.history.cursor)

    def state(self) -> dict[str, Any]:
        height, width, _ = self.scan.shape
        layers, history = self.layers, self.history
        changed = self.changed and [[side.start, side.stop] for side in bounds(self.changed, self.scan.shape)]
        return {
            "id": self.folder.name,
            "name": self.picture.name,
            "width": width,
            "height": height,
            "bits": 8 * self.scan.dtype.itemsize,
            "colours": self.scan.colours.model,
            "alpha": self.scan.colours.alpha is not None,
            "levels": len(self.views.shapes),
            "opening": self.opening,
            "revision": self.revision,
            "changed": changed or None,
            "marked": sum(layers.marks.counts().values()),
            "filled": sum(layers.filled.counts().values()),
            "last": history.about(history.cursor),
            "next": history.about(history.cursor + 1),
            "statement": history.note("statement", {}),
        }

    def draw(self, area: Area, watch: Watch, *, erase: bool) -> None:
        with self._step("erase" if erase else "mark", watch) as draft:
            (draft.erase if erase else draft.mark)(*area, watch)

    def choose(self, point: Point, tolerance: float, watch: Watch, *, erase: bool, again: bool = False) -> None:
        """With the wand. `again` replaces the choice that was the last step."""
        with self._step("wand", watch, again=again) as draft:
            (draft.erase if erase else draft.mark)(*wand(draft, self.views.shown, point, tolerance), watch)

    def grow(self, pixels: int, watch: Watch) -> None:
        with self._step("grow" if pixels > 0 else "shrink", watch) as draft:
            draft.grow(self.layers, pixels, watch)

    def clear(self, watch: Watch) -> None:
        with self._step("clear", watch) as draft:
            draft.clear(watch)

    def mark_fills(self, watch: Watch) -> None:
        with self._step("mark", watch) as draft:
            draft.mark(draft.filled.counts(), draft.filled.__getitem__, watch)

    def mark_transparency(self, watch: Watch) -> None:
        if self.scan.colours.alpha is None:
            raise SeccoError(f"{self.picture.name}: has no transparency.")
        with self._step("mark", watch) as draft:
            draft.mark(self._tiles(), lambda box: self.scan.colours.clear(draft[box]), watch)

    def import_mask(self, mask: Path, marking: Marking, watch: Watch) -> str:
        """Returns how it was read."""
        damage = read_damage(self.scan, mask, marking, self.folder)
        with self._step("import", watch) as draft:
            draft.mark(self._tiles(), damage.marks.__getitem__, watch)
        return f"{mask.name} read as {damage.reading}: {damage.share * 100:.3g}% of the picture."

    def detect(self, sensitivity: float, watch: Watch) -> None:
        """Mark what looks damaged and is not yet filled. Straight after another proposal, it takes that one's place."""
        with self._step("detect", watch, again=True) as draft:
            if self.surveyed is None:
                detector = Bundle.open(DETECTOR, detector=True)
                self.surveyed = survey(detector, self.scan.pixels, self.scan.colours, self.folder, watch)
            proposed = proposal(self.surveyed, sensitivity)
            draft.mark(self._tiles(), lambda box: proposed(box) & (draft.filled[box] == 0), watch)

    def restore(self, method: Method, watch: Watch, *, again: bool = False, opaque: bool = False) -> None:
        """`again` replaces the restoration that was the last step. A fill keeps its alpha unless it is `opaque`."""
        with self._step("restore", watch, again=again) as draft:
            draft.restore(method, watch, opaque=opaque)

    def undo(self, watch: Watch = unwatched) -> None:
        with self.alone():
            if step := self.history.cursor:
                self.history.move_to(step - 1)
                self._show(self.history.changed_by(step), watch)

    def redo(self, watch: Watch = unwatched) -> None:
        with self.alone():
            if self.history.about(step := self.history.cursor + 1):
                self.history.move_to(step)
                self._show(self.history.changed_by(step), watch)

    @contextmanager
    def alone(self) -> Iterator[None]:
        if not self.lock.acquire(timeout=PATIENCE):
            raise BusyError(f"{self.picture.name}: is still being worked on. Wait for that, or cancel it.")
        try:
            yield
        finally:
            self.lock.release()

    @contextmanager
    def _step(self, kind: str, watch: Watch, *, again: bool = False) -> Iterator[Layers]:
        with self.alone():
            history = self.history
            cursor, last = history.cursor, history.about(history.cursor) or {}
            replacing = again and last.get("kind") == kind
            replaced = history.changed_by(cursor) if replacing else set()
            draft = Layers(self.scan, history, cursor - replacing, draft=True)
            draft.about["kind"] = kind
            with history.adding(draft.step + 1, draft.about, draft.matches):
                yield draft
            if history.cursor > draft.step:
                self._show(replaced | history.changed_by(history.cursor), watch)

    def _tiles(self) -> Iterator[Tile]:
        return tiles_in((slice(0, self.scan.shape[0]), slice(0, self.scan.shape[1])))

    def _show(self, tiles: set[Tile], watch: Watch) -> None:
        self.views.refresh(self.layers, tiles, past_cancelling(watch))
        self.changed, self.revision = tiles, self.revision + 1
