"""Imports a backlog of logs. A report is known by its source and content, so a second run adds nothing."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from app.classifiers import MAX_TEXT_BYTES, InputError, decode
from app.services.access import Caller, digest, require_maintainer
from app.services.context import Context
from app.services.errors import Invalid
from app.services.reports import inputs, privacy, submit
from app.services.reports.inputs import Submission

_FIELDS = {"text": str, "kernel": str, "options": str, "title": str, "url": str, "project": str, "private": bool}
_KINDS = {str: "a string", bool: "true or false"}
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


def add(ctx: Context, caller: Caller, submission: Submission, name: str = "") -> bool:
    """Store a report unless an earlier import did, and say whether it is new. `name` tells equal logs apart."""
    require_maintainer(caller)
    # Neither a file's date nor the command's flags make it another report.
    same = (name, submission.url, submission.title, submission.text, submission.kernel, submission.options)
    content = digest(json.dumps(same))
    key = submit.IdempotencyKey(f"import:{content}", content)
    with ctx.database.read() as connection:
        if submit.already_stored(connection, key):
            return False
    draft = submit.prepare(ctx, caller, submission)
    with ctx.database.write() as connection:
        if submit.already_stored(connection, key):
            return False
        submit.store(ctx, connection, draft, key)
    return True


def log_files(folder: Path) -> list[Path]:
    """The files in and below a folder, but for hidden ones."""
    paths = (path for path in folder.rglob("*") if not any(part[0] == "." for part in path.relative_to(folder).parts))
    return sorted(path for path in paths if path.is_file())


def from_file(path: Path) -> Submission:
    """A log file, named and dated as the file is."""
    try:
        with path.open("rb") as file:
            text = decode(file.read(MAX_TEXT_BYTES + 1))
        changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except OSError as error:
        raise Invalid(f"It cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise inputs.refusal(error, "text") from None
    if privacy.in_json(text) or _holds_reports(text):
        raise Invalid("It is JSON of reports, not a log. Write one report a line, as `jq -c '.[]'` does with a list.")
    return Submission(text=text, title=path.name, created_at=changed if changed > _EARLIEST else None)


def from_json(line: str, *, private: bool = False) -> Submission:
    """A line with the fields of the API's submission, and `created_at`. `repo` serves as `project`.

    Other fields are passed over, unless one asks for privacy and the report would be public.
    """
    entry = _parsed(line)
    if not isinstance(entry, dict):
        raise Invalid('It is not a JSON object such as {"text": "..."}.')
    if not private and entry.get("private") is not True and (name := privacy.other_field(entry)):
        raise Invalid(f'`{name[:40]}` seems to ask for privacy. Write `"private": true`, or import with --private.')
    entry["project"] = entry.get("project") or entry.get("repo")
    return Submission(
        **dict(_typed(entry)), headers=_headers(entry.get("headers")), created_at=_time(entry.get("created_at"))
    )


def name_of(submission: Submission) -> str:
    """What tells a line from others with the same log, as its name does a file. A URL does that by itself."""
    own = (submission.project, submission.created_at, submission.headers)
    return json.dumps(own, default=str, sort_keys=True) if any(own) and not submission.url else ""


def is_report(line: str) -> bool:
    """Whether a file that starts with this line is JSON Lines of reports, not a log."""
    return _is_report(_parsed(line))


def _holds_reports(text: str) -> bool:
    """Whether the text is a JSON list of reports, or one report over several lines."""
    value = _parsed(text)
    return any(map(_is_report, value if isinstance(value, list) else [value]))


def _is_report(value: object) -> bool:
    return isinstance(value, dict) and bool(value.keys() & {"text", "kernel"})


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _typed(entry: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, kind in _FIELDS.items():
        if not isinstance(entry.get(name), kind | None):
            raise Invalid(f"`{name}` must be {_KINDS[kind]}.", name)
        yield name, entry.get(name)


def _headers(value: object) -> dict[str, str] | None:
    if value is None or (isinstance(value, dict) and all(isinstance(text, str) for text in value.values())):
        return value
    raise Invalid("`headers` must map file names to their text.", "headers")


def _time(value: object) -> datetime | None:
    if value is None:
        return None
    try:
        time = datetime.fromisoformat(str(value).strip())
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        time = None
    if time is None or time < _EARLIEST:
        raise Invalid("`created_at` must be a time from 2000 on, such as 2024-05-01T12:00:00Z.", "created_at")
    return time
