"""The one exception that users are meant to read."""


class SeccoError(ValueError):
    """Bad input. The message is one line: the file, the cause and the way out."""
