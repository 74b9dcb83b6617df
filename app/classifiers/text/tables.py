"""Read the tables of TOML and YAML files, with errors that name the file and the field."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

import tomli

PACKAGE = Path(__file__).parents[1]
REQUIRED: Any = object()
_KINDS = {str: "a string", bool: "true or false", int: "a whole number", list: "a list", dict: "a table"}


def read_data(name: str) -> dict[str, Any]:
    """The contents of the package's own `name`.toml."""
    return tomli.loads((PACKAGE / f"{name}.toml").read_text(encoding="utf-8"))


class Table:
    """One table of a file. Fields are taken out one by one, so whatever remains is a typo."""

    def __init__(self, data: object, origin: str, error: type[Exception], path: str = "") -> None:
        self.origin, self._error, self._path = origin, error, path
        if data and not isinstance(data, dict):
            self.fail("", "must be a table")
        self.data: dict[str, Any] = dict(data) if isinstance(data, dict) else {}

    @property
    def place(self) -> str:
        """The file and the table, as errors name them."""
        return f"{self.origin}: {self._path.rstrip('.')}"

    def fail(self, name: str, problem: str) -> NoReturn:
        raise self._error(": ".join(filter(None, [self.origin, (self._path + name[:60]).rstrip("."), problem])))

    def take(self, name: str, kind: type, default: Any = REQUIRED) -> Any:
        """A value of one type. An empty text counts as absent, since that is how YAML gives a field left blank."""
        value = self.data.pop(name, "")
        if value == "":
            return self.fail(name, "is required") if default is REQUIRED else default
        return value if type(value) is kind else self.fail(name, f"must be {_KINDS[kind]}")

    def text(self, name: str, default: Any = REQUIRED, *, limit: int | None = None) -> Any:
        value = self.take(name, str, "").strip()
        if limit and len(value) > limit:
            self.fail(name, f"must have at most {limit} characters")
        return value or (self.fail(name, "is required") if default is REQUIRED else default)

    def choice(self, name: str, choices: Collection[str], default: Any = REQUIRED) -> Any:
        value = self.take(name, str, default)
        if value != default and value not in choices:
            self.fail(name, f"must be one of {', '.join(choices)}, not {value!r}")
        return value

    def several(self, name: str, kind: type = str, choices: Collection[str] = ()) -> tuple[Any, ...]:
        """A list, or one value in its place."""
        value = self.data.pop(name, [])
        values = value if isinstance(value, list) else [value]
        for item in values:
            if type(item) is not kind or (choices and item not in choices):
                self.fail(name, f"each entry must be {'one of ' + ', '.join(choices) if choices else _KINDS[kind]}")
        return tuple(item.strip() if isinstance(item, str) else item for item in values)

    def strings(self, name: str) -> dict[str, str]:
        values: dict[str, str] = self.take(name, dict, {})
        for key, value in values.items():
            if not isinstance(key, str) or not isinstance(value, str):
                self.fail(f"{name}.{key}", "must be a string")
        return values

    def table(self, name: str) -> Table:
        return Table(self.data.pop(name, None), self.origin, self._error, f"{self._path}{name}.")

    def tables(self, name: str, limit: int | None = None) -> list[Table]:
        entries = self.take(name, list, [])
        if limit and len(entries) > limit:
            self.fail(name, f"must have at most {limit} entries")
        path = self._path + name
        return [Table(entry, self.origin, self._error, f"{path}[{n}].") for n, entry in enumerate(entries, 1)]

    def close(self) -> None:
        for name in self.data:
            self.fail(str(name), "is not a known field")
