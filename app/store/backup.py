"""Whole-database copies. A backup is one SQLite file, whichever database it came from or goes into."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, MetaData, NullPool, Table, create_engine, exc, func, inspect, literal, select

from app.store import migrate
from app.store.database import Database
from app.store.errors import UnusableDatabase

OnRows = Callable[[int], object]
"""Told how many more rows were copied."""

BATCH = 32
"""Rows held at a time. One may hold a paste of 10 MiB."""
_FILLED_BY_MIGRATIONS = "site"


def write(database: Database, path: Path, on_rows: OnRows) -> int:
    """Copy one moment of the database into an empty file, without holding up writers. Returns its number of reports.

    The database is not migrated, so a new version can back up an old one's data before it upgrades them.
    """
    with database.read() as source:
        migrate.is_current(source)
        if migrate.revision(source) is None:
            raise UnusableDatabase(f"{database.location} holds no cltriage database.")
    if database.dialect == "sqlite":
        with database.read() as source:
            source.exec_driver_sql("VACUUM INTO ?", (str(path),))
    else:
        with database.snapshot() as source, _file(path, "rw") as copy:
            migrate.upgrade(copy, str(migrate.revision(source)))
            _copy(source, copy, on_rows)
    with _file(path, "ro") as copy:
        return _count_reports(copy)


def restore(database: Database, path: Path, on_rows: OnRows) -> int:
    """Fill an empty database from a backup, wholly or not at all. Returns its number of reports."""
    with _current(path) as source, database.write() as target:
        if not migrate.is_current(target):
            migrate.upgrade(target)
        for table in _tables(target):
            if table.name != _FILLED_BY_MIGRATIONS and target.scalar(select(literal(1)).select_from(table).limit(1)):
                raise UnusableDatabase(
                    f"{database.location} is not empty: it holds {table.name}. Restore into a new database."
                )
        _copy(source, target, on_rows)
        return _count_reports(target)


@contextmanager
def _current(path: Path) -> Iterator[Connection]:
    """A checked backup with this version's schema. An older one is migrated in a temporary copy."""
    with _file(path, "ro") as backup:
        _check(backup)
        if migrate.is_current(backup):
            yield backup
            return
    with tempfile.TemporaryDirectory() as folder, _file(shutil.copyfile(path, Path(folder, "copy")), "rw") as copy:
        migrate.upgrade(copy)
        yield copy


def _check(backup: Connection) -> None:
    try:
        sound = backup.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
        ours = sound and migrate.revision(backup) is not None and inspect(backup).has_table("reports")
    except exc.DBAPIError:
        ours = False
    if not ours:
        raise UnusableDatabase(
            "The file is not a whole backup made by `cltriage backup`. (An export is loaded by `cltriage import`.)"
        )


@contextmanager
def _file(path: Path, mode: str) -> Iterator[Connection]:
    """One transaction on a SQLite file that no other process uses."""
    address = f"{path.resolve().as_uri()}?mode={mode}"
    engine = create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(address, uri=True), poolclass=NullPool, hide_parameters=True
    )
    with engine.begin() as connection:
        yield connection


def _copy(source: Connection, target: Connection, on_rows: OnRows) -> None:
    """Replace the rows of every table. Both sides have the same revision."""
    originals = {table.name: table for table in _tables(source)}
    for table in _tables(target):
        target.execute(table.delete())
        rows = source.execute(select(originals[table.name]).execution_options(yield_per=BATCH))
        for batch in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
            on_rows(len(batch))
        _continue_numbering(target, table)


def _tables(connection: Connection) -> list[Table]:
    """The tables that hold data, each after those it refers to. SQLite's full-text index is refilled by triggers."""
    derived: tuple[str, ...] = ("alembic_version",)
    if connection.dialect.name == "sqlite":
        virtual = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%'"
        derived += tuple(connection.exec_driver_sql(virtual).scalars())
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _: not name.startswith(derived))
    return metadata.sorted_tables


def _continue_numbering(connection: Connection, table: Table) -> None:
    """PostgreSQL's sequences do not notice rows that came with their ids."""
    column = table.autoincrement_column
    if connection.dialect.name == "postgresql" and column is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(sequence, func.max(column))))


def _count_reports(connection: Connection) -> int:
    return int(connection.exec_driver_sql("SELECT count(*) FROM reports").scalar_one())
