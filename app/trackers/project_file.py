"""Parses cltriage.yml. Whoever can push to a served repository writes it, so everything in it is bounded."""

from __future__ import annotations

import re
from typing import Any, NoReturn

import re2
import yaml

from app.classifiers import Catalog, CatalogError, InputError, decode
from app.classifiers.text.patterns import Pattern, PatternError
from app.trackers.model import IssueRef, Tracker
from app.trackers.project import MAX_FILE_BYTES, Answer, Project, ProjectError

SITUATIONS = ("diagnosed", "needs-info", "duplicate")
_MAX_ANSWERS = 200
_MAX_PATTERNS = 50
_MAX_PATTERN_LENGTH = 300
_MAX_PATTERN_PROGRAM = 2000
_FINGERPRINT = re.compile(r"\d+:[0-9a-f]+")


def fetch_project(tracker: Tracker, ref: IssueRef, catalog: Catalog) -> Project:
    """A repository's cltriage.yml. A faulty one must not silence the bot: it is ignored, and the comment says why."""
    data = tracker.project_file(ref)
    try:
        return Project() if data is None else parse_project(data, "cltriage.yml", catalog)
    except ProjectError as error:
        return Project(problem=str(error))


def parse_project(data: bytes, origin: str, catalog: Catalog) -> Project:
    """Check and convert a file's contents. `origin` names it in errors."""
    top = _Table(_document(data, origin), origin, "")
    families = [_family(entry) for entry in top.tables("patterns", _MAX_PATTERNS)]
    try:
        known = set(catalog.extended(families, f"{origin}: patterns").families)
    except CatalogError as error:
        raise ProjectError(str(error)) from None
    project = Project(
        answers=[_answer(entry, known) for entry in top.tables("answers", _MAX_ANSWERS)],
        families=families,
        get_log=top.text("get-log"),
        labels=_labels(top.table("labels"), known),
    )
    top.close()
    return project


def _document(data: bytes, origin: str) -> object:
    if len(data) > MAX_FILE_BYTES:
        raise ProjectError(f"{origin}: is larger than {MAX_FILE_BYTES >> 10} KiB")
    try:
        # BaseLoader makes only strings, lists and tables: `no` stays a word, and a tag builds nothing.
        return yaml.load(decode(data, limit=MAX_FILE_BYTES), yaml.BaseLoader) if data.strip() else None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ProjectError(f"{origin}: {line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, InputError, RecursionError):
        raise ProjectError(f"{origin}: is not YAML text") from None


class _Table:
    """One table of the file. Fields are taken out one by one, so whatever remains is a typo."""

    def __init__(self, data: object, origin: str, path: str) -> None:
        self._origin, self._path = origin, path
        if data and not isinstance(data, dict):
            self.fail("", "must be a table of `name: value` lines")
        self.data: dict[str, Any] = dict(data) if isinstance(data, dict) else {}

    def fail(self, name: str, problem: str) -> NoReturn:
        raise ProjectError(": ".join(filter(None, [self._origin, (self._path + name[:60]).rstrip("."), problem])))

    def text(self, name: str, limit: int = 900) -> str | None:
        value = self.data.pop(name, "")
        if not isinstance(value, str) or len(value) > limit:
            self.fail(name, f"must be a text of at most {limit} characters")
        return value.strip() or None

    def required(self, name: str, limit: int) -> str:
        return self.text(name, limit) or self.fail(name, "is required")

    def table(self, name: str) -> _Table:
        return _Table(self.data.pop(name, None), self._origin, f"{name}.")

    def tables(self, name: str, limit: int) -> list[_Table]:
        entries = self.data.pop(name, None) or []
        if not isinstance(entries, list) or len(entries) > limit:
            self.fail(name, f"must be a list of at most {limit} entries")
        return [_Table(entry, self._origin, f"{name}[{number}].") for number, entry in enumerate(entries, 1)]

    def close(self) -> None:
        for name in self.data:
            self.fail(name, "is not a known field")


def _answer(entry: _Table, families: set[str]) -> Answer:
    answer = Answer(
        title=entry.required("title", 150),
        detail=entry.text("detail") or "",
        command=entry.text("command"),
        link=entry.text("link", 300),
        family=entry.text("family", 64),
        fingerprint=entry.text("fingerprint", 100),
    )
    entry.close()
    if bool(answer.family) == bool(answer.fingerprint):
        entry.fail("", "needs either a family or a fingerprint")
    if answer.family and answer.family not in families:
        entry.fail("family", f"{answer.family!r} is neither a family nor one of the patterns")
    if answer.fingerprint and not _FINGERPRINT.fullmatch(answer.fingerprint):
        entry.fail("fingerprint", "must be a whole fingerprint, as the bot's comment ends with")
    if answer.link and not answer.link.startswith(("https://", "http://")):
        entry.fail("link", "must begin with https://")
    return answer


def _family(entry: _Table) -> dict[str, object]:
    source, cause = entry.required("match", _MAX_PATTERN_LENGTH), entry.required("cause", 500)
    in_general = re.sub(r"`?\{(\w+)\}`?", r"\1", cause)  # For a match in which a group is empty.
    title = entry.text("title", 150)
    family = {
        "id": entry.required("id", 64),
        "title": title or in_general,
        "headline": title or cause,
        "stage": entry.text("stage", 20) or "runtime",
        "fault": entry.text("fault", 20) or "unknown",
        "summary": [cause, in_general],
        "identity": _groups(entry, source),
        "match": [{"on": "line", "pattern": source, "context": "none", "weight": 9}],
    }
    entry.close()
    return dict(family)


def _groups(entry: _Table, source: str) -> list[str]:
    """A pattern's named groups, which tell its bugs apart."""
    pattern = Pattern(source)
    try:
        pattern.check()
        _ = pattern.literals
    except PatternError as error:
        entry.fail("match", str(error))
    # RE2's time is the text's length times the program's, and `(...){1000}` makes a long program of a short pattern.
    compiled = re2.compile(source)
    if compiled.programsize > _MAX_PATTERN_PROGRAM:
        entry.fail("match", "is too complex; use + or * in place of counted repeats")
    return sorted(compiled.groupindex)


def _labels(table: _Table, families: set[str]) -> dict[str, str]:
    labels = {}
    for name in list(table.data):
        if name not in SITUATIONS and name not in families:
            table.fail(name, f"must be {', '.join(SITUATIONS)} or a family")
        labels[name] = table.required(name, 50)
        if "," in labels[name] or not labels[name].strip("."):
            table.fail(name, "must be one label, without commas")
    return labels
