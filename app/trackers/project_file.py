"""Parses cltriage.yml. Whoever can push to a served repository writes it, so everything in it is bounded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from app.classifiers import Catalog, CatalogError, InputError, decode
from app.classifiers.text.patterns import Pattern, PatternError
from app.classifiers.text.tables import Table
from app.trackers.model import IssueRef, Tracker
from app.trackers.project import MAX_FILE_BYTES, MAX_LOCAL_FILE_BYTES, PROJECT_FILES, Answer, Project, ProjectError
from app.trackers.project_programs import MAX_PROGRAMS, parse_program

SITUATIONS = ("diagnosed", "needs-info", "duplicate")
_MAX_TEXT = 900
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


def load_project(path: Path | None, catalog: Catalog) -> Project:
    """Read this cltriage.yml or, given None, that of the checkout which holds the working folder."""
    path = path or find_project_file(Path.cwd())
    if path is None:
        return Project()
    try:
        with path.open("rb") as file:
            data = file.read(MAX_LOCAL_FILE_BYTES + 1)
    except OSError as error:
        raise ProjectError(f"{path}: {error.strerror}") from None
    return parse_project(data, str(path), catalog, MAX_LOCAL_FILE_BYTES)


def find_project_file(folder: Path) -> Path | None:
    """The cltriage.yml of the checkout that holds this folder."""
    for place in (folder, *folder.parents):
        for name in PROJECT_FILES:
            try:
                if (place / name).is_file():
                    return place / name
            except PermissionError:
                return None
        if (place / ".git").exists():
            break
    return None


def parse_project(data: bytes, origin: str, catalog: Catalog, limit: int = MAX_FILE_BYTES) -> Project:
    """Check and convert a file's contents. `origin` names it in errors."""
    top = Table(_document(data, origin, limit), origin, ProjectError)
    families = [_family(entry) for entry in top.tables("patterns", _MAX_PATTERNS)]
    try:
        known = set(catalog.extended(families, f"{origin}: patterns").families)
    except CatalogError as error:
        raise ProjectError(str(error)) from None
    project = Project(
        answers=[_answer(entry, known) for entry in top.tables("answers", _MAX_ANSWERS)],
        families=families,
        get_log=top.text("get-log", None, limit=_MAX_TEXT),
        labels=_labels(top.table("labels"), known),
        programs=[parse_program(entry) for entry in top.tables("programs", MAX_PROGRAMS)],
    )
    top.close()
    return project


def _document(data: bytes, origin: str, limit: int) -> object:
    import yaml  # It takes as long to import as a diagnosis takes, and most checkouts have no such file.

    if len(data) > limit:
        raise ProjectError(f"{origin}: is larger than {limit >> 10:,} KiB")
    try:
        # BaseLoader makes only strings, lists and tables: `no` stays a word, and a tag builds nothing.
        loader = yaml.BaseLoader(decode(data, limit=limit) if data.strip() else "")
        if (root := loader.get_single_node()) is None:
            return None
        if repeated := next(_repeated_in_programs(root), None):
            line = repeated.start_mark.line + 1
            raise ProjectError(f"{origin}: line {line}: `{repeated.value}` is given twice. Is a `-` missing?")
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ProjectError(f"{origin}: {line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, InputError, RecursionError):
        raise ProjectError(f"{origin}: is not YAML text") from None


def _repeated_in_programs(root: Any) -> Iterator[Any]:
    """The second of two equal keys. YAML's readers keep only that one, so a program would silently not be built."""
    lists = [(key, value) for key, value in _pairs(root) if key.value == "programs"]
    yield from (key for key, _ in lists[1:])
    for entry in dict.fromkeys(entry for _, value in lists if value.id == "sequence" for entry in value.value):
        seen = set()
        for key, _ in _pairs(entry):
            if key.value in seen:
                yield key
            seen.add(key.value)


def _pairs(node: Any) -> list[tuple[Any, Any]]:
    return [(key, value) for key, value in node.value if key.id == "scalar"] if node.id == "mapping" else []


def _answer(entry: Table, families: set[str]) -> Answer:
    answer = Answer(
        title=entry.text("title", limit=150),
        detail=entry.text("detail", "", limit=_MAX_TEXT),
        command=entry.text("command", None, limit=_MAX_TEXT),
        link=entry.text("link", None, limit=300),
        family=entry.text("family", None, limit=64),
        fingerprint=entry.text("fingerprint", None, limit=100),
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


def _family(entry: Table) -> dict[str, object]:
    source, cause = entry.text("match", limit=_MAX_PATTERN_LENGTH), entry.text("cause", limit=500)
    in_general = re.sub(r"`?\{(\w+)\}`?", r"\1", cause)  # For a match in which a group is empty.
    title = entry.text("title", None, limit=150)
    family = {
        "id": entry.text("id", limit=64),
        "title": title or in_general,
        "headline": title or cause,
        "stage": entry.text("stage", "runtime", limit=20),
        "fault": entry.text("fault", "unknown", limit=20),
        "summary": [cause, in_general],
        "identity": _groups(entry, source),
        "match": [{"on": "line", "pattern": source, "context": "none", "weight": 9}],
    }
    entry.close()
    return dict(family)


def _groups(entry: Table, source: str) -> list[str]:
    """A pattern's named groups, which tell its bugs apart."""
    pattern = Pattern(source)
    try:
        pattern.check()
        _ = pattern.literals
    except PatternError as error:
        entry.fail("match", str(error))
    if pattern.size > _MAX_PATTERN_PROGRAM:  # `(...){1000}` makes a long program of a short pattern.
        entry.fail("match", "is too complex; use + or * in place of counted repeats")
    return pattern.facts


def _labels(table: Table, families: set[str]) -> dict[str, str]:
    labels = {}
    for name in list(table.data):
        if name not in SITUATIONS and name not in families:
            table.fail(name, f"must be {', '.join(SITUATIONS)} or a family")
        labels[name] = table.text(name, limit=50)
        if "," in labels[name] or not labels[name].strip("."):
            table.fail(name, "must be one label, without commas")
    return labels
