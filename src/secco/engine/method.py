"""How a loss is filled: the model, and the passes that follow it."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from secco.bundle import Bundle
from secco.colours import Colours
from secco.engine.canvas import Canvas, Paint, Painter, Recall, View
from secco.engine.fill import fill
from secco.engine.plan import Survey, plan, plan_surfaces
from secco.engine.render import hatch, neutralise
from secco.errors import SeccoError
from secco.inpainter import Inpainter, OnnxInpainter
from secco.progress import Watch, unwatched
from secco.proof.record import described
from secco.runtime import Device, cores

Quality = Literal["fast", "best"]
Render = Literal["mimetic", "hatched", "neutral"]
Model = str | Path | Inpainter

LONG = 32
"""A job of this many windows is worth resuming."""


@dataclass(frozen=True)
class Method:
    """The arguments of `restore`."""

    model: Model = "hmat"
    quality: Quality = "best"
    seed: int = 0
    render: Render = "mimetic"
    threads: int | None = None
    device: Device = "cpu"

    def __post_init__(self) -> None:
        if self.quality not in get_args(Quality):
            raise SeccoError(f"quality is 'fast' or 'best', not {self.quality!r}.")
        if self.render not in get_args(Render):
            raise SeccoError(f"render is 'mimetic', 'hatched' or 'neutral', not {self.render!r}.")
        if self.device not in get_args(Device):
            raise SeccoError(f"device is 'cpu' or 'cuda', not {self.device!r}.")
        if self.seed < 0 or (self.threads is not None and self.threads < 1):
            raise SeccoError("seed cannot be negative, and threads must be at least 1.")

    @cached_property
    def bundle(self) -> Bundle | None:
        """None for an inpainter that is an object, of which nothing is known."""
        return Bundle.open(self.model) if isinstance(self.model, str | Path) else None

    def inpainter(self) -> Inpainter:
        if not isinstance(self.model, str | Path):
            return self.model
        assert self.bundle
        return OnnxInpainter(self.bundle, self.threads or cores(), device=self.device, sharp=self.quality == "best")

    def prepare(self) -> None:
        """Before any long work: refuse a GPU that cannot be used, and have the synthesis load meanwhile."""
        if self.device == "cuda":
            self.inpainter()
        if self.quality == "best" and self.render != "neutral":
            _preload()

    def warm_up(self) -> None:
        """Load the model and compile the synthesis, so that the first fill is as quick as the rest."""
        self.apply(Canvas(np.zeros((64, 64, 3), np.uint8), np.eye(64, dtype=bool), Colours.of(3)), unwatched)

    def described(self) -> dict[str, Any]:
        """Its part of a dossier's record."""
        model = dict(_described(self.bundle)) if self.bundle else {"name": type(self.model).__name__}
        options = {"quality": self.quality, "seed": int(self.seed), "render": self.render, "device": self.device}
        return {"model": model, "options": options}

    def apply(
        self,
        canvas: Canvas,
        watch: Watch,
        *,
        journal: Callable[[], Recall] | None = None,
        trace: Callable[[NDArray], None] | None = None,
    ) -> None:
        """`journal` is opened if the job is long. `trace` is given the matches of each stroke."""
        if self.render == "neutral":
            neutralise(canvas, watch)
            return
        inpainter = self.inpainter()
        with ThreadPoolExecutor(self.threads or cores()) as pool:
            filling: Painter = partial(fill, inpainter=inpainter, seed=self.seed)
            survey = Survey.of(canvas.damage)
            passes = [(plan(survey, inpainter.window, inpainter.multiple), filling)]
            if self.quality == "best":
                passes.append((plan_surfaces(survey), partial(_resurface, seed=self.seed, pool=pool)))
            total = sum(len(windows) for windows, _ in passes)
            recall = [journal()] if journal and total >= LONG else []
            strokes = (stroke for windows, painter in passes for stroke in canvas.paint(windows, painter, *recall))
            for done, stroke in enumerate(strokes, 1):
                if trace:
                    trace(stroke.matches)
                watch("filling", done, total)
        if self.render == "hatched":
            hatch(canvas, watch)


def _resurface(view: View, seed: int, pool: Executor) -> Paint:
    from secco.engine.resurface import resurface  # numba takes half a second to import and to load its cache

    return resurface(view, seed, pool)


@cache
def _preload() -> None:
    """Start numba in the background, by calling its smallest kernel."""

    def load() -> None:
        with suppress(Exception):  # the program may be ending; any other fault comes again where it matters
            from secco.synthesis.patchmatch import count_uses

            count_uses(np.zeros((1, 1), bool), np.zeros((1, 1, 2), np.int32), 1, 1)

    threading.Thread(target=load).start()


@lru_cache(maxsize=8)
def _described(bundle: Bundle) -> dict[str, str]:
    return described(bundle.path) | {"family": bundle.card.family}
