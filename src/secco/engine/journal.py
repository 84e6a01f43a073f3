"""What a long job has painted so far, so that it resumes after a kill. It holds no pixel of the original."""

import io
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import platformdirs

from secco.engine.canvas import Recall, Stroke

KEPT_DAYS = 14


class Journal:
    """It lies in the user's cache. If that cannot be written or read, the job goes on without it."""

    def __init__(self, key: Callable[[], str]) -> None:
        """`key` gives a digest of all that decides the strokes."""
        self.key, self.step = key, 0
        self.folder = platformdirs.user_cache_path("secco") / "jobs"
        self.book: sqlite3.Connection | None = None

    def open(self) -> Recall:
        with suppress(OSError, sqlite3.Error):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            for old in self.folder.iterdir():
                if time.time() - old.stat().st_mtime > KEPT_DAYS * 86400:
                    old.unlink()
            self.book = sqlite3.connect(self.folder / self.key(), isolation_level=None)
            self.book.execute("CREATE TABLE IF NOT EXISTS strokes (step INTEGER PRIMARY KEY, stroke BLOB)")
        return self._recall

    def _recall(self, make: Callable[[], Stroke]) -> Stroke:
        self.step += 1
        if known := self._ask("SELECT stroke FROM strokes WHERE step = ?", self.step):
            return Stroke(**np.load(io.BytesIO(known[0])))
        stroke = make()
        np.savez(packed := io.BytesIO(), **stroke._asdict())
        self._ask("INSERT INTO strokes VALUES (?, ?)", self.step, packed.getvalue())
        return stroke

    def _ask(self, query: str, *values: object) -> tuple[bytes] | None:
        with suppress(sqlite3.Error):
            return self.book.execute(query, values).fetchone() if self.book else None
        return None

    def close(self) -> None:
        if self.book:
            self.book.close()

    def discard(self) -> None:
        if self.book:
            self.book.close()
            with suppress(OSError):
                (self.folder / self.key()).unlink()
