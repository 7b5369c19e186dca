"""Turns a TOML table into a typed value, or says in one line what is wrong with it."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args, get_origin

import msgspec

from ..errors import ConfigError
from .base import Table

T = TypeVar("T", bound=Table)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that says what to write in place of a name that is not among `known`."""
    from difflib import get_close_matches

    names = sorted(known)
    nearest = get_close_matches(word.lower(), names, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(names)}." if names else "None is defined."


def read_table(table: Mapping[str, Any], shape: type[T], where: str = "", also: Iterable[str] = ()) -> T:
    """Converts a table to `shape`, or raises ConfigError.

    `where` is the table's dotted name. `also` holds keys that are read elsewhere, and that may be suggested for a typo.
    """
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        mistake = _find_mistake(table, shape, where, also)
        raise ConfigError(mistake or f"[{where}]: {error}. Correct the table.") from error


def _dotted(table: str, key: str) -> str:
    return f"{table}.{key}".lstrip(".")


def _find_mistake(value: Any, shape: Any, where: str, also: Iterable[str] = ()) -> str | None:
    """Describes the innermost wrong key. msgspec's own message leaves out the names of a dict's keys."""
    if isinstance(value, dict) and get_origin(shape) is dict:
        shapes = {key: get_args(shape)[1] for key in value}
    elif isinstance(value, dict) and isinstance(shape, type) and issubclass(shape, Table):
        fields = msgspec.structs.fields(shape)
        shapes = {field.name: field.type for field in fields}
        place = f"[{where}]" if where else "the top level"
        for key in value.keys() - shapes.keys():
            homes = [name for name, table in shapes.items() if key in getattr(table, "__struct_fields__", ())]
            advice = f"It belongs under [{_dotted(where, homes[0])}]." if homes else suggestion(key, [*shapes, *also])
            return f"Unknown key {key!r} in {place}. {advice}"
        for field in fields:
            if field.required and field.name not in value:
                return f"{place} has no {field.name!r}. Add it."
    else:
        try:
            msgspec.convert(value, shape)
        except msgspec.ValidationError as error:
            choices = [choice for choice in get_args(shape) if isinstance(choice, str)]
            return f"{where}: {error}. {suggestion(str(value), choices) if choices else 'Correct its value.'}"
        return None
    mistakes = (_find_mistake(item, shapes[key], _dotted(where, key)) for key, item in value.items())
    return next(filter(None, mistakes), None)
