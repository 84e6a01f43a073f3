"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class SeccoError(ValueError):
    """Bad input. The message is one line: the file, the cause and the way out."""


def briefly(error: Exception) -> str:
    """An unforeseen error, for part of such a line."""
    return f"{type(error).__name__}: {error}".partition("\n")[0]


@contextmanager
def needing(group: str, subject: str = "This command") -> Iterator[None]:
    """Turn a failed import into the install line of `group`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SeccoError(
            f'{subject} needs {error.name}. In secco\'s source folder, run: pip install ".[{group}]"'
        ) from None
