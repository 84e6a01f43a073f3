"""How long work reports on itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

Watch = Callable[[str, int, int], None]
"""Called with a stage, such as "reading", the steps of it that are done, and their total."""


class CancelledError(BaseException):
    """Raised by a watch. It is not an `Exception`, so that no reader or writer takes it for a broken file."""


def unwatched(stage: str, done: int, total: int) -> None:
    pass


def watched[Step](steps: Sequence[Step], stage: str, watch: Watch) -> Iterator[Step]:
    for done, step in enumerate(steps, 1):
        yield step
        watch(stage, done, len(steps))


def past_cancelling(watch: Watch) -> Watch:
    """For work that must be finished once it is begun."""

    def patient(stage: str, done: int, total: int) -> None:
        with suppress(CancelledError):
            watch(stage, done, total)

    return patient
