"""A project's file: layers of tiles, with every step that changed them.

A step stores only the tiles that it changes, so a layer is each tile's latest version up to some step, and undoing
moves a cursor. A step is one SQLite transaction, so a kill loses at most the step under way.
"""

import json
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from secco.errors import SeccoError
from secco.raster import Box

FORMAT = 1
TILE = 256
DRAFT = 2**62
"""The number of a step until it is finished."""
SCHEMA = f"""
    PRAGMA locking_mode = EXCLUSIVE;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE IF NOT EXISTS steps (step INTEGER PRIMARY KEY, about TEXT, matches BLOB);
    CREATE TABLE IF NOT EXISTS tiles (
        layer TEXT, y INTEGER, x INTEGER, step INTEGER, count INTEGER, data BLOB, PRIMARY KEY (layer, y, x, step)
    );
    CREATE INDEX IF NOT EXISTS tiles_by_step ON tiles (step);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""

Tile = tuple[int, int]


def tiles_in(box: Box) -> Iterator[Tile]:
    rows, columns = (range(side.start // TILE, -(-side.stop // TILE)) for side in box)
    return product(rows, columns)


def box_of(tile: Tile, shape: tuple[int, ...]) -> Box:
    top, left = (TILE * index for index in tile)
    return np.s_[top : min(top + TILE, shape[0]), left : min(left + TILE, shape[1])]


def bounds(tiles: set[Tile], shape: tuple[int, ...]) -> Box:
    rows, columns = zip(*tiles, strict=True)
    first, last = box_of((min(rows), min(columns)), shape), box_of((max(rows), max(columns)), shape)
    return np.s_[first[0].start : last[0].stop, first[1].start : last[1].stop]


class History:
    def __init__(self, path: Path) -> None:
        self.book = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        self.close, self.lock = weakref.finalize(self, self.book.close), threading.Lock()
        try:
            if (version := self.ask("PRAGMA user_version")[0][0]) > FORMAT:
                raise SeccoError(f"{path}: project format {version} is newer than this secco reads. Upgrade secco.")
            self.book.executescript(SCHEMA)
        except sqlite3.DatabaseError as error:
            self.close()
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise SeccoError(f"{path}: this picture is open in another studio. Stop that one first.") from None
            raise SeccoError(f"{path}: cannot be opened ({error}). Restore it from a copy, or move it away.") from None
        self.cursor: int = self.note("cursor", 0)

    def ask(self, query: str, *values: object) -> list[Any]:
        with self.lock:
            return self.book.execute(query, values).fetchall()

    def note(self, name: str, default: Any) -> Any:
        found = self.ask("SELECT value FROM notes WHERE name = ?", name)
        return json.loads(found[0][0]) if found else default

    def set_note(self, name: str, value: object) -> None:
        self.ask("REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))

    def about(self, step: int) -> dict[str, Any] | None:
        found = self.ask("SELECT about FROM steps WHERE step = ?", step)
        return json.loads(found[0][0]) if found else None

    def matches(self, step: int) -> NDArray:
        ((data,),) = self.ask("SELECT matches FROM steps WHERE step = ?", step)
        return np.frombuffer(zlib.decompress(data), "<i4").reshape(-1, 2, 2)

    def changed_by(self, step: int) -> set[Tile]:
        return set(self.ask("SELECT y, x FROM tiles WHERE step = ?", step))

    def move_to(self, step: int) -> None:
        self.set_note("cursor", step)
        self.cursor = step

    @contextmanager
    def adding(self, step: int, about: dict[str, Any], matches: list[NDArray]) -> Iterator[None]:
        """The block drafts tiles, and may add to `about` and `matches`. They replace `step` and all after it.

        A block that fails leaves no trace, nor does one that would add an empty step.
        """
        self.ask("BEGIN")
        try:
            yield
            if step <= self.cursor or self.changed_by(DRAFT):
                traced = np.concatenate([np.zeros((0, 2, 2)), *matches]).astype("<i4")
                self.ask("DELETE FROM steps WHERE step >= ?", step)
                self.ask("INSERT INTO steps VALUES (?, ?, ?)", step, json.dumps(about), zlib.compress(traced.data, 1))
                self.ask("DELETE FROM tiles WHERE step >= ? AND step < ?", step, DRAFT)
                self.ask("UPDATE tiles SET step = ? WHERE step = ?", step, DRAFT)
                self.set_note("cursor", step)
                self.ask("COMMIT")
                self.cursor = step
        finally:
            with self.lock:
                self.book.rollback()


class Layer:
    """A grid as it stood after `step`, and zero where it was never written. Only a `draft` is written."""

    def __init__(
        self, history: History, name: str, shape: tuple[int, ...], dtype: DTypeLike, step: int, *, draft: bool
    ) -> None:
        self.history, self.name, self.shape, self.dtype = history, name, shape, np.dtype(dtype)
        self.stored, self.draft = self.dtype.newbyteorder("<"), draft
        self.visible = f"layer = '{name}' AND (step <= {step} OR step = {DRAFT if draft else 0})"

    def counts(self) -> dict[Tile, int]:
        """How many values are not zero, in each tile that has any."""
        found = self.history.ask(f"SELECT y, x, count, max(step) FROM tiles WHERE {self.visible} GROUP BY y, x")
        return {(y, x): count for y, x, count, _ in found if count}

    def __getitem__(self, box: Box) -> NDArray:
        box = self._within(box)
        area = np.zeros((*(side.stop - side.start for side in box), *self.shape[2:]), self.dtype)
        found = self.history.ask(
            f"SELECT y, x, data, max(step) FROM tiles WHERE {self.visible}"
            " AND y BETWEEN ? AND ? AND x BETWEEN ? AND ? GROUP BY y, x",
            *(int(end) // TILE for side in box for end in (side.start, side.stop - 1)),
        )
        for y, x, data, _ in found:
            if data:
                in_area, in_tile = self._shared(box, (y, x))
                values = np.frombuffer(zlib.decompress(data), self.stored)
                area[in_area] = values.reshape(TILE, TILE, *self.shape[2:])[in_tile]
        return area

    def at(self, rows: NDArray, columns: NDArray) -> NDArray:
        """The values at these pixels."""
        values, keys = np.zeros(len(rows), self.dtype), rows // TILE * self.shape[1] + columns // TILE
        order = np.argsort(keys)
        unique, starts = np.unique(keys[order], return_index=True)
        for key, some in zip(unique.tolist(), np.split(order, starts[1:]), strict=False):
            tile = self[box_of(divmod(key, self.shape[1]), self.shape)]
            values[some] = tile[rows[some] % TILE, columns[some] % TILE]
        return values

    def __setitem__(self, box: Box, area: NDArray) -> None:
        assert self.draft
        box = self._within(box)
        for tile in tiles_in(box):
            (in_area, in_tile), old = self._shared(box, tile), self[box_of(tile, self.shape)]
            if not np.array_equal(old[in_tile], area[in_area]):
                new = np.zeros((TILE, TILE, *self.shape[2:]), self.stored)
                new[: old.shape[0], : old.shape[1]] = old
                new[in_tile] = area[in_area]
                count = int(np.count_nonzero(new))
                data = zlib.compress(new.data, 1) if count else None
                self.history.ask("REPLACE INTO tiles VALUES (?, ?, ?, ?, ?, ?)", self.name, *tile, DRAFT, count, data)

    def _within(self, box: Box) -> Box:
        rows, columns = (slice(*side.indices(end)[:2]) for side, end in zip(box, self.shape, strict=False))
        return rows, columns

    def _shared(self, box: Box, tile: Tile) -> tuple[Box, Box]:
        """Where their overlap lies in each."""
        own = box_of(tile, self.shape)
        (top, bottom), (left, right) = (
            (max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(box, own, strict=True)
        )
        first, second = (
            np.s_[top - rows.start : bottom - rows.start, left - columns.start : right - columns.start]
            for rows, columns in (box, own)
        )
        return first, second
