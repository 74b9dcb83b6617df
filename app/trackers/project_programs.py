"""The `programs` of a cltriage.yml, which `cltriage check` builds."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from app.classifiers.text.tables import Table

MAX_PROGRAMS = 5000
MAX_VARIANTS = 1024
_MAX_ITEMS = 500
_NAME = re.compile(r"[A-Za-z_]\w{0,200}", re.ASCII)


@dataclass(frozen=True)
class ProgramSpec:
    """One entry of `programs`. With `each`, it stands for a program a file."""

    name: str | None
    sources: tuple[str, ...]
    each: tuple[str, ...]
    prelude: str
    include: tuple[str, ...]
    options: str
    variants: Mapping[str, tuple[str, ...]]
    requires: tuple[str, ...]


def parse_program(entry: Table) -> ProgramSpec:
    """Check one entry. Whether its files exist is not looked at, since the bot has none of them."""
    spec = ProgramSpec(
        name=entry.text("name", None, limit=200),
        sources=_list(entry, "sources"),
        each=_list(entry, "each"),
        prelude=entry.take("prelude", str, ""),
        include=_list(entry, "include"),
        options=" ".join(_list(entry, "options")).replace("\n", " "),
        variants=_variants(entry.table("variants")),
        requires=_list(entry, "requires"),
    )
    entry.close()
    if not spec.sources and not spec.each:
        entry.fail("", "needs `sources` or `each`")
    if not all(map(_NAME.fullmatch, spec.requires)):
        entry.fail("requires", "each entry must be the name of an extension or a feature, such as cl_khr_fp16")
    return spec


def _list(entry: Table, name: str) -> tuple[str, ...]:
    values = entry.several(name)
    if len(values) > _MAX_ITEMS:
        entry.fail(name, f"must have at most {_MAX_ITEMS} entries")
    return tuple(filter(None, values))


def _variants(table: Table) -> dict[str, tuple[str, ...]]:
    variants = {macro: table.several(macro) for macro in list(table.data)}
    for macro, values in variants.items():
        if not _NAME.fullmatch(macro):
            table.fail(macro, "is not a macro's name")
        if not values:
            table.fail(macro, "needs at least one value")
    if math.prod(map(len, variants.values())) > MAX_VARIANTS:
        table.fail("", f"must give at most {MAX_VARIANTS:,} combinations")
    return variants
