"""The whole store as JSON Lines, which either database restores.

A header comes first, then one line a row, then a line that counts them, so that a cut file is noticed.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection

from app.services import upgrade
from app.services.access import Caller, require_maintainer
from app.services.context import Context
from app.services.errors import Conflict, Invalid
from app.store import dump, migrate, site

MARK = "cltriage_export"
_FORMAT = 1
_RESTORED = "restored_export"
_BATCH_CHARACTERS = 1024 * 1024


def export(ctx: Context, caller: Caller) -> Iterator[str]:
    """Lines that hold one moment of the store, private reports and token hashes included."""
    require_maintainer(caller)
    return _lines(ctx)


def _lines(ctx: Context) -> Iterator[str]:
    with ctx.database.snapshot() as connection:
        yield _line({MARK: _FORMAT, "schema": migrate.revision(connection)})
        count = 0
        for table, row in dump.rows(connection):
            count += 1
            yield _line({"table": table, "row": row})
        yield _line({"rows": count})


def is_header(line: str) -> bool:
    """Whether this is an export's first line."""
    try:
        return MARK in _parse(line, 1)
    except Invalid:
        return False


def restore(ctx: Context, caller: Caller, lines: Iterable[str]) -> int | None:
    """Fill a store that has no reports, wholly or not at all. Returns the rows, or None if it was restored before."""
    require_maintainer(caller)
    content = hashlib.sha256()

    def numbered() -> Iterator[tuple[int, str]]:
        for number, line in enumerate(lines, 1):
            if line := line.strip():
                content.update(line.encode("utf-8", "replace"))
                yield number, line

    source = numbered()
    header = _parse(next(source, (1, "{}"))[1], 1)
    _check_header(header)
    with ctx.database.write() as connection:
        if not dump.is_empty(connection):
            for _ in source:
                pass
            if site.get(connection, _RESTORED) == content.hexdigest():
                return None
            raise Conflict("This database already has reports. Restore an export into an empty one.")
        count = _fill(connection, source)
        dump.advance_sequences(connection)
        site.put(connection, _RESTORED, content.hexdigest())
        if header["schema"] != migrate.revisions()[-1]:
            upgrade.start_again(connection)
    upgrade.upgrade_data(ctx.database)
    return count


def _check_header(header: dict[str, Any]) -> None:
    if MARK not in header:
        raise Invalid("This is not a cltriage export.")
    if header[MARK] != _FORMAT or header.get("schema") not in migrate.revisions():
        raise Invalid("This export was written by a newer cltriage. Upgrade cltriage.")


def _fill(connection: Connection, source: Iterator[tuple[int, str]]) -> int:
    table, size, count = "", 0, 0
    batch: list[dump.Row] = []
    for number, line in source:
        entry = _parse(line, number)
        if batch and (entry.get("table") != table or size > _BATCH_CHARACTERS):
            try:
                dump.insert(connection, table, batch)
            except dump.BadRow as error:
                raise Invalid(f"Before line {number}: {error}. Nothing was restored.") from None
            batch, size = [], 0
        if "rows" in entry:
            if entry["rows"] != count or next(source, None):
                break
            return count
        if not (isinstance(entry.get("table"), str) and isinstance(entry.get("row"), dict)):
            raise Invalid(f"Line {number} is not a row of an export. Nothing was restored.")
        table, size, count = entry["table"], size + len(line), count + 1
        batch.append(entry["row"])
    raise Invalid("The export is cut short, or has lines missing or added. Nothing was restored.")


def _line(entry: dict[str, Any]) -> str:
    return json.dumps(entry, separators=(",", ":")) + "\n"


def _parse(line: str, number: int) -> dict[str, Any]:
    try:
        entry = json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict):
        raise Invalid(f"Line {number} is not a JSON object, so the export is damaged. Nothing was restored.")
    return entry
