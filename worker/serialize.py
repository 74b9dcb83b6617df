"""Turns the worker's dataclasses into plain JSON values and back, guided by their annotations."""

import dataclasses
import functools
import types
import typing
from typing import Any, Self


class Record:
    """A dataclass that travels as JSON. Stored ones come back through `from_dict`, so a new field needs a default."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """This record as plain JSON values."""
        return typing.cast(dict[str, Any], dump(self))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Fields that a newer version added are left out."""
        return typing.cast(Self, load(cls, data))


def dump(value: Any) -> Any:
    """Any nesting of dataclasses, lists and mappings as plain JSON values."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [dump(item) for item in value]
    if dataclasses.is_dataclass(value):
        return {field.name: dump(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return {key: dump(item) for key, item in value.items()}


def load(kind: Any, value: Any) -> Any:
    """The inverse of `dump`, for a value of the type `kind`."""
    if not isinstance(value, list | dict):
        return value
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return load(arguments[0], value)
    if isinstance(value, list):
        return origin(load(arguments[0], item) for item in value)
    if origin:
        return {key: load(arguments[1], item) for key, item in value.items()}
    return kind(**{name: load(hint, value[name]) for name, hint in _hints(kind).items() if name in value})


@functools.cache
def _hints(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)
