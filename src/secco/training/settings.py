"""Frozen dataclasses from plain values and from `name=value` text. Unknown names are errors."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_origin

from pydantic import TypeAdapter, ValidationError

from secco.errors import SeccoError


def names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


def build[Config](kind: type[Config], values: Mapping[str, Any]) -> Config:
    """Check `values` against the dataclass `kind`. Text such as "1,2,3" serves for a tuple."""
    if unknown := sorted(values.keys() - names(kind)):
        raise SeccoError(f"Unknown setting {unknown[0]!r}. Choose from: {', '.join(names(kind))}.")
    tuples = {field.name for field in fields(kind) if get_origin(field.type) is tuple}  # type: ignore[arg-type]
    values = {
        name: value.replace(",", " ").split() if name in tuples and isinstance(value, str) else value
        for name, value in values.items()
    }
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f" {name}" for name in first["loc"][:1])
        raise SeccoError(f"Bad setting{where}: {first['msg'].removeprefix('Value error, ')}.") from None
