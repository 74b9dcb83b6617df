"""Reads a frozen dataclass of settings from `CLTRIAGE_*` variables, one variable a field."""

import dataclasses
import math
import os
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
_SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


class SettingsError(ValueError):
    """A setting has a value that cannot be used. The message names the variable."""


def variable(field: str) -> str:
    """The environment variable that sets a field."""
    return f"CLTRIAGE_{field.upper()}"


def from_env(kind: type[T], environ: Mapping[str, str] = os.environ) -> T:
    """Build `kind` from the environment. An unset or empty variable leaves its field's default."""
    values = {}
    for field, hint in typing.get_type_hints(kind).items():
        if raw := environ.get(variable(field), "").strip():
            values[field] = _convert(variable(field), raw, hint)
    return kind(**values)


def variables(kind: Any) -> list[str]:
    """Every variable that a settings class reads."""
    return [variable(field.name) for field in dataclasses.fields(kind)]


def _convert(name: str, raw: str, hint: Any) -> object:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _convert(name, raw, arguments[0])
    if origin is tuple:
        return tuple(_convert(name, item.strip(), arguments[0]) for item in raw.split(",") if item.strip())
    if hint is bool:
        if raw.lower() not in _SWITCH:
            raise SettingsError(f"{name} must be on or off, not {raw!r}.")
        return _SWITCH[raw.lower()]
    if hint in (int, float):
        return _number(name, raw, hint)
    return Path(raw).expanduser() if hint is Path else raw


def _number(name: str, raw: str, kind: type[int] | type[float]) -> float:
    try:
        number = kind(raw)
    except ValueError:
        number = -1
    if not 0 <= number < math.inf:
        raise SettingsError(f"{name} must be a {'whole ' if kind is int else ''}number, 0 or more, not {raw!r}.")
    return number
