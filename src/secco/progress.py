"""How long work reports on itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Watch = Callable[[str, int, int], None]
"""Called with a stage, such as "reading", the steps of it that are done, and their total."""

Step = TypeVar("Step")


def unwatched(stage: str, done: int, total: int) -> None:
    pass


def watched(steps: Sequence[Step], stage: str, watch: Watch) -> Iterator[Step]:
    for done, step in enumerate(steps, 1):
        yield step
        watch(stage, done, len(steps))
