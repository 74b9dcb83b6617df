"""Turn the contents of a family file into a `Family`, with errors that name the file and the field."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from typing import Any, get_args

from app.classifiers.model import Audience, Confidence, Fault, Missing, Stage
from app.classifiers.rules.checks import CHECKS, DETECTORS, ENRICHERS
from app.classifiers.rules.family import SYSTEMS, Conditions, Context, Example, Family, RemedyTemplate, Rule, Subject
from app.classifiers.text.patterns import Pattern, PatternError
from app.classifiers.text.placeholders import fill
from app.classifiers.text.tables import REQUIRED, Table, read_data

_ID = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_ADDRESS = re.compile(r"https?://[^\s<>`]+")
_CONDITIONS = ("call", "unless_call", "echo", "token", "note", "file", "near", "also", "unless", "unless_paste")


class CatalogError(ValueError):
    """A family file cannot be used."""


def read_family(data: object, family_id: str | None, origin: str, *, trusted: bool = False) -> Family:
    """Check and convert one family. Its id is `family_id` unless the data gives one."""
    table = Table(data, origin, CatalogError)
    family_id = table.text("id", family_id or REQUIRED)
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
    family.rules = [rule for entry in table.tables("match") for rule in _rules(entry, family, trusted)]
    family.templates = [template for entry in table.tables("remedy") for template in read_remedies(entry, trusted)]
    table.close()
    if not family.summary or fill(family.summary[-1], {}) is None:
        table.fail("summary", "is required, and its last wording must need no facts")
    if not family.rules and not family.detect:
        table.fail("match", "is required: give at least one [[match]]")
    return family


def add_application_rules(families: dict[str, Family]) -> None:
    """Give the built-in families the wordings in families/applications.toml."""
    applications = Table(read_data("families/applications"), "applications.toml", CatalogError)
    for name in list(applications.data):
        for table in applications.tables(name):
            family = families[table.choice("family", families)]
            table.data = {"on": "line", "context": "no-rival", "check": "is_reported"} | table.data
            family.rules += _rules(table, family, trusted=True)


def _rules(table: Table, family: Family, trusted: bool) -> list[Rule]:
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
        "thin": table.take("thin", bool, None),
        "examples": table.several("examples"),
    }
    for name in _CONDITIONS:
        if source := table.take(name, str, None):
            shared[name] = _pattern(table, name, source, trusted, searched=name in ("also", "unless_paste"))
    patterns = [
        _pattern(table, "pattern", source, trusted, searched=on != "status") for source in table.several("pattern")
    ]
    table.close()
    if not (shared["codes"] if on == "status" else patterns):
        table.fail("codes" if on == "status" else "pattern", "is required")
    if len(patterns) < 2:
        return [Rule(family.id, on, next(iter(patterns), None), source=table.place, **shared)]
    return [Rule(family.id, on, p, source=f"{table.place}.pattern[{n}]", **shared) for n, p in enumerate(patterns, 1)]


def read_remedies(table: Table, trusted: bool) -> list[RemedyTemplate]:
    conditions, sources = read_conditions(table, trusted=trusted), table.several("sources")
    if not all(map(_ADDRESS.fullmatch, sources)):
        table.fail("sources", "each entry must be an http or https address")
    if "use" in table.data:
        templates = shared_remedies()[table.choice("use", shared_remedies())]
        table.close()
        return [_as_used(template, conditions, sources) for template in templates]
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
        conditions=conditions,
        sources=sources,
        listed=table.take("listed", bool, True),
    )
    table.close()
    return [template]


def _as_used(shared: RemedyTemplate, conditions: Conditions, sources: tuple[str, ...]) -> RemedyTemplate:
    """A shared remedy in one family. The family's page leaves out those that are for one driver."""
    both = shared.conditions + conditions
    listed = shared.listed and "driver" not in dict(both.when)
    return replace(shared, conditions=both, sources=shared.sources + sources, listed=listed)


def read_conditions(table: Table, *, trusted: bool) -> Conditions:
    """A table's `when` and `unless`."""

    def tests(name: str) -> tuple[tuple[str, Pattern], ...]:
        sources = table.strings(name).items()
        return tuple((fact, _pattern(table, f"{name}.{fact}", source, trusted)) for fact, source in sources)

    return Conditions(tests("when"), tests("unless"))


def _pattern(table: Table, name: str, source: str, trusted: bool, *, searched: bool = False) -> Pattern:
    pattern = Pattern(source)
    try:
        if not trusted:  # Tests compile the built-in patterns, so that start-up need not.
            pattern.check()
            _ = searched and pattern.literals
    except PatternError as error:
        table.fail(name, str(error))
    return pattern


def _example(parent: Table) -> Example | None:
    if "example" not in parent.data:
        return None
    table = parent.table("example")
    failing, options = table.take("failing", str), table.text("options", "")
    mended, mended_options = (
        table.take("mended", str, failing),
        table.text("mended_options", "" if "mended_options" in table.data else options),
    )
    example = Example(failing, mended, options, mended_options, table.several("targets"))
    table.close()
    return example


@cache
def shared_remedies() -> dict[str, list[RemedyTemplate]]:
    """The groups in remedies.toml, which a family takes in with `use`."""
    table = Table(read_data("advice/remedies"), "remedies.toml", CatalogError)
    return {name: [t for entry in table.tables(name) for t in read_remedies(entry, True)] for name in list(table.data)}
