"""The families that a diagnosis can name: the built-in ones, and a site's or a project's own."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

import tomli

from app.classifiers.rules.family import Family, Rule
from app.classifiers.rules.loader import CatalogError, add_application_rules, read_family
from app.classifiers.text.decode import InputError, decode
from app.classifiers.text.patterns import Sieve
from app.classifiers.text.tables import PACKAGE


class Catalog:
    """Families by id. Where two rules of equal weight match one line, the earlier family wins."""

    def __init__(self, families: Iterable[Family]) -> None:
        self.families = {family.id: family for family in families}

    def extended(self, families: list[dict[str, object]], origin: str) -> Catalog:
        """This catalog plus families given as data, each with an `id`. `origin` names their source in errors."""
        return self._with([(read_family(data, None, origin), origin) for data in families])

    def _with(self, added: list[tuple[Family, str]]) -> Catalog:
        taken = set(self.families)
        for family, origin in added:
            if family.id in taken:
                raise CatalogError(f"{origin}: id: {family.id!r} is already a family; choose another name")
            taken.add(family.id)
        return Catalog([*(family for family, _ in added), *self.families.values()])

    @cached_property
    def text_rules(self) -> Sieve[Rule]:
        """The rules that start from a pattern."""
        return Sieve((rule.pattern, rule) for rule in self._rules() if rule.pattern and rule.on != "status")

    @cached_property
    def status_rules(self) -> dict[int, list[Rule]]:
        """The rules that start from a status code."""
        by_code: dict[int, list[Rule]] = {}
        for rule in self._rules():
            for code in rule.codes if rule.on == "status" else ():
                by_code.setdefault(code, []).append(rule)
        return by_code

    @cached_property
    def detectors(self) -> list[str]:
        """The names of the families' `detect` functions."""
        return list(dict.fromkeys(family.detect for family in self.families.values() if family.detect))

    def _rules(self) -> list[Rule]:
        return [rule for family in self.families.values() for rule in family.rules]


def load_catalog(folder: Path | None = None) -> Catalog:
    """The built-in families, plus those in a folder of family files."""
    return _built_in() if folder is None else _with_folder(folder)


@cache
def _built_in() -> Catalog:
    paths = sorted((PACKAGE / "families").glob("*/*.toml"), key=lambda path: path.name)
    catalog = Catalog(read_family(tomli.loads(p.read_text("utf-8")), p.stem, p.name, trusted=True) for p in paths)
    add_application_rules(catalog.families)
    return catalog


@cache
def _with_folder(folder: Path) -> Catalog:
    if not folder.is_dir():
        raise CatalogError(f"{folder}: no such folder of family files")
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".toml" and path.name[0] != ".")
    return _built_in()._with([(_read(path), str(path)) for path in paths])


def _read(path: Path) -> Family:
    try:
        data = tomli.loads(decode(path.read_bytes(), what="file"))
    except (OSError, InputError, tomli.TOMLDecodeError) as error:
        raise CatalogError(f"{path}: {error}") from None
    return read_family(data, path.stem, str(path))
