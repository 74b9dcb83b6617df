"""Turn the contents of a family file into a `Family`, with errors that name the file and the field."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from typing import Any, NoReturn, get_args

from app.classifiers.advice.templates import SYSTEMS, fill
from app.classifiers.data import read_data
from app.classifiers.model import Audience, Confidence, Fault, Missing, Stage
from app.classifiers.rules.checks import CHECKS, DETECTORS, ENRICHERS
from app.classifiers.rules.family import Context, Example, Family, RemedyTemplate, Rule, Subject
from app.classifiers.text.patterns import Pattern, PatternError

_ID = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_CONDITIONS = ("call", "unless_call", "echo", "token", "note", "file", "near", "also", "unless", "unless_paste")
_KINDS = {str: "a string", bool: "true or false", int: "a whole number", list: "a list", dict: "a table"}
_REQUIRED: Any = object()


class CatalogError(ValueError):
    """A family file cannot be used."""


class _Table:
    """One table of a file. Fields are taken out one by one, so whatever remains is a typo."""

    def __init__(self, data: object, origin: str, path: str, *, trusted: bool) -> None:
        self.origin, self.path, self.trusted = origin, path, trusted
        if not isinstance(data, dict):
            self.fail("", "must be a table")
        self.data = dict(data)

    def fail(self, name: str, problem: str) -> NoReturn:
        raise CatalogError(f"{self.origin}: {(self.path + name).rstrip('.') or 'the family'}: {problem}")

    def take(self, name: str, kind: type, default: Any = _REQUIRED) -> Any:
        if name not in self.data:
            return self.fail(name, "is required") if default is _REQUIRED else default
        value = self.data.pop(name)
        if type(value) is not kind:
            self.fail(name, f"must be {_KINDS[kind]}")
        return value

    def text(self, name: str, default: Any = _REQUIRED) -> Any:
        value = self.take(name, str, default)
        return value.strip() if value else value

    def choice(self, name: str, choices: Collection[str], default: Any = _REQUIRED) -> Any:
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

    def pattern(self, name: str, source: str, *, searched: bool = False) -> Pattern:
        pattern = Pattern(source)
        try:
            if not self.trusted:  # tests compile the built-in patterns, so that start-up need not
                pattern.check()
            if searched:
                _ = pattern.literals
        except PatternError as error:
            self.fail(name, str(error))
        return pattern

    def tables(self, name: str) -> list[_Table]:
        entries = enumerate(self.take(name, list, []), 1)
        return [_Table(entry, self.origin, f"{self.path}{name}[{n}].", trusted=self.trusted) for n, entry in entries]

    def close(self) -> None:
        for name in self.data:
            self.fail(str(name), "is not a field that a family file has here")


def read_family(data: object, family_id: str | None, origin: str, *, trusted: bool = False) -> Family:
    """Check and convert one family. Its id is `family_id` unless the data gives one."""
    table = _Table(data, origin, "", trusted=trusted)
    family_id = table.text("id", family_id or _REQUIRED)
    if not _ID.fullmatch(family_id) or len(family_id) > 64:
        table.fail("id", f"must be lower-case words joined by hyphens, not {family_id!r}")
    family = Family(
        id=family_id,
        title=table.text("title"),
        stage=table.choice("stage", get_args(Stage)),
        fault=table.choice("fault", get_args(Fault), "unknown"),
        explanation=table.text("explanation", ""),
        summary=table.several("summary"),
        headline=table.several("headline"),
        blame=table.several("blame"),
        identity=table.several("identity"),
        thin=table.take("thin", bool, False),
        general=table.take("general", bool, False),
        follows=table.several("follows"),
        wants=table.several("wants", choices=get_args(Missing)),
        detect=table.choice("detect", DETECTORS, None),
        enrich=table.choice("enrich", ENRICHERS, None),
        sample=table.text("sample", ""),
        example=_example(table),
    )
    family.rules = [rule for entry in table.tables("match") for rule in _rules(entry, family)]
    family.templates = [template for entry in table.tables("remedy") for template in _remedies(entry)]
    table.close()
    if not family.summary or fill(family.summary[-1], {}) is None:
        table.fail("summary", "is required, and its last wording must need no facts")
    if not family.rules and not family.detect:
        table.fail("match", "is required: give at least one [[match]]")
    return family


def _rules(table: _Table, family: Family) -> list[Rule]:
    on = table.choice("on", get_args(Subject), "error")
    shared: dict[str, Any] = {
        "context": table.choice("context", get_args(Context), "no-rival" if on == "status" else "likely"),
        "confidence": table.choice("confidence", get_args(Confidence), "high"),
        "weight": table.take("weight", int, 1 if family.general else 2),
        "codes": table.several("codes", int),
        "check": table.choice("check", CHECKS, None),
        "facts": table.strings("facts"),
        "summary": table.several("summary"),
        "fault": table.choice("fault", get_args(Fault), None),
    }
    for name in _CONDITIONS:
        if source := table.take(name, str, None):
            shared[name] = table.pattern(name, source, searched=name in ("also", "unless_paste"))
    patterns = [table.pattern("pattern", source, searched=on != "status") for source in table.several("pattern")]
    table.close()
    if not (shared["codes"] if on == "status" else patterns):
        table.fail("codes" if on == "status" else "pattern", "is required")
    return [Rule(family.id, on, pattern, **shared) for pattern in patterns] or [Rule(family.id, on, **shared)]


def _remedies(table: _Table) -> list[RemedyTemplate]:
    if "use" in table.data:
        templates = shared_remedies()[table.choice("use", shared_remedies())]
        when, unless = _conditions(table, "when"), _conditions(table, "unless")
        table.close()
        return [
            RemedyTemplate(t.title, t.detail, t.audience, t.command, t.when | when, t.unless | unless, shared=True)
            for t in templates
        ]
    if isinstance(table.data.get("command"), str):
        table.data["command"] = {"any": table.data["command"]}
    commands = {system: command.strip() for system, command in table.strings("command").items()}
    for system in commands.keys() - {"any", *SYSTEMS}:
        table.fail(f"command.{system}", f"must be any, {', '.join(SYSTEMS)}")
    template = RemedyTemplate(
        title=table.text("title"),
        detail=table.text("detail", ""),
        audience=table.choice("for", get_args(Audience), "user"),
        command=commands,
        when=_conditions(table, "when"),
        unless=_conditions(table, "unless"),
    )
    table.close()
    return [template]


def _conditions(table: _Table, name: str) -> dict[str, Pattern]:
    return {fact: table.pattern(f"{name}.{fact}", source) for fact, source in table.strings(name).items()}


def _example(parent: _Table) -> Example | None:
    if "example" not in parent.data:
        return None
    table = _Table(parent.take("example", dict), parent.origin, "example.", trusted=parent.trusted)
    failing, options = table.take("failing", str), table.text("options", "")
    mended, mended_options = table.take("mended", str, failing), table.text("mended_options", options)
    example = Example(failing, mended, options, mended_options, table.several("targets"))
    table.close()
    return example


@cache
def shared_remedies() -> dict[str, list[RemedyTemplate]]:
    """The groups in remedies.toml, which a family takes in with `use`."""
    table = _Table(read_data("advice/remedies"), "remedies.toml", "", trusted=True)
    return {name: [t for entry in table.tables(name) for t in _remedies(entry)] for name in list(table.data)}
