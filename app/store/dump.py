"""Every durable row as plain JSON values, and back, on either database."""

import base64
import importlib
import pkgutil
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Column, Connection, LargeBinary, Table, exc, func, select

import app.store.schema
from app.store.database import upsert
from app.store.schema.core import issues, metadata, reports
from app.store.types import Timestamp

Row = dict[str, Any]


class BadRow(ValueError):
    """Rows that do not fit the schema."""


@cache
def tables() -> dict[str, Table]:
    """The tables that a dump holds, each after those that it refers to."""
    # A table joins the metadata when its module is imported.
    for module in pkgutil.iter_modules(app.store.schema.__path__, "app.store.schema."):
        importlib.import_module(module.name)
    return {table.name: table for table in metadata.sorted_tables if not table.info.get("transient")}


def rows(connection: Connection) -> Iterator[tuple[str, Row]]:
    """Each row with its table's name. Few are held at once, since one may be megabytes long."""
    for name, table in tables().items():
        writers = _converters(table, datetime.isoformat, lambda data: base64.b64encode(data).decode())
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=20)
        for row in connection.execute(query).mappings():
            yield name, _converted(dict(row), writers)


def is_empty(connection: Connection) -> bool:
    """Whether there is no report and no issue."""
    return not any(connection.execute(select(table.c.id).limit(1)).first() for table in (reports, issues))


def insert(connection: Connection, name: str, batch: list[Row]) -> None:
    """Store dumped rows. One that is there already, as a token may be, stays."""
    table = tables().get(name)
    if table is None:
        raise BadRow(f"there is no table {name!r}")
    if unknown := {column for row in batch for column in row} - set(table.c.keys()):
        raise BadRow(f"{name} has no column {min(unknown)!r}")
    readers = _converters(table, datetime.fromisoformat, base64.b64decode)
    statement = upsert(connection.dialect.name, table).on_conflict_do_nothing(index_elements=list(table.primary_key))
    try:
        connection.execute(statement, [_converted(row, readers) for row in batch])
    except exc.OperationalError:
        raise
    except (exc.StatementError, ValueError, TypeError, OverflowError) as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0]
        raise BadRow(f"a row of {name} does not fit: {reason}") from error


def advance_sequences(connection: Connection) -> None:
    """Have PostgreSQL number new rows after the restored ones. SQLite does so by itself."""
    if connection.dialect.name != "postgresql":
        return
    for table in tables().values():
        if (column := table.autoincrement_column) is not None:
            following = select(func.coalesce(func.max(column), 0) + 1).scalar_subquery()
            connection.execute(
                select(func.setval(func.pg_get_serial_sequence(table.name, column.name), following, False))
            )


def _converters(table: Table, for_time: Callable[[Any], Any], for_bytes: Callable[[Any], Any]) -> dict[str, Any]:
    def converter(column: Column[Any]) -> Callable[[Any], Any] | None:
        if isinstance(column.type, Timestamp):
            return for_time
        return for_bytes if isinstance(column.type, LargeBinary) else None

    return {column.name: convert for column in table.c if (convert := converter(column))}


def _converted(row: Row, converters: dict[str, Any]) -> Row:
    return row | {name: convert(row[name]) for name, convert in converters.items() if row.get(name) is not None}
