"""Connections and transactions."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, Table, exc
from sqlalchemy.dialects import postgresql, sqlite

from app.store import migrate
from app.store.engines import make_engine
from app.store.errors import Unavailable, UnusableDatabase
from app.store.reserve import Reserve

_LOCKED = "The database is locked by other work. Try again in a moment."
_FULL = "The database cannot write: its disk is full or failing. Nothing was stored."
_READ_ONLY = "The database is read-only. Nothing was stored."
_UNREACHABLE = "The database cannot be reached. Try again in a moment."
_DAMAGED = "The database file is damaged, or is not a database."
# By the start of SQLite's error name or PostgreSQL's SQLSTATE.
_OUTAGES = {
    ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL", "55P03", "40", "57014"): _LOCKED,
    ("SQLITE_FULL", "SQLITE_IOERR", "53100", "58"): _FULL,
    ("SQLITE_READONLY", "25006"): _READ_ONLY,
    ("SQLITE_CANTOPEN", "08", "25P03", "53", "57"): _UNREACHABLE,
    ("SQLITE_NOTADB", "SQLITE_CORRUPT"): _DAMAGED,
}
_BEGIN_WRITE = {
    "sqlite": "BEGIN IMMEDIATE",
    # A machine that froze or vanished while it had the lock would otherwise keep every other from writing.
    "postgresql": "SELECT set_config('idle_in_transaction_session_timeout', '2min', true), "
    "pg_advisory_xact_lock(7164229136231917413)",
}
_BEGIN_SNAPSHOT = {"sqlite": "BEGIN", "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}


class Database:
    """A database in which writers take turns, across all processes and on PostgreSQL too.

    So whatever a write transaction has read stays true until it commits: it needs no row locks and no
    retries, and it cannot deadlock. In return it must be short. Readers never wait.
    """

    def __init__(self, engine: Engine, timeout: float) -> None:
        self.engine = engine
        self.dialect = engine.dialect.name
        self._timeout = timeout
        self._reserve = Reserve(Path(self.location)) if self.dialect == "sqlite" else None
        # Threads queue here, since SQLite's own waiting polls with growing sleeps.
        self._write_lock = threading.Lock()

    @classmethod
    def open(cls, url: str, *, timeout: float = 10) -> "Database":
        """Connect, and create or migrate the schema. Several processes may do so at once."""
        database = cls(make_engine(url, timeout), timeout)
        try:
            database._migrate()
        except (Unavailable, exc.DBAPIError) as error:
            database.close()
            cause = error.__cause__ if isinstance(error, Unavailable) else error
            reason = str(getattr(cause, "orig", error)).partition("\n")[0]
            raise UnusableDatabase(f"Cannot open the database {database.location}: {reason}") from error
        except UnusableDatabase:
            database.close()
            raise
        return database

    @property
    def location(self) -> str:
        """The file's path, or the server's URL without its password."""
        url = self.engine.url
        return str(url.database) if self.dialect == "sqlite" else str(url.set(drivername="postgresql", query={}))

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement sees what is committed at that moment."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.TimeoutError as error:
            raise Unavailable(_LOCKED) from error
        except exc.DBAPIError as error:
            if message := _outage(error):
                raise Unavailable(message) from error
            raise

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection on which all statements see the same moment."""
        with self.read() as connection:
            connection.exec_driver_sql(_BEGIN_SNAPSHOT[self.dialect])
            yield connection

    @contextmanager
    def write(self, *, use_reserve: bool = False) -> Iterator[Connection]:
        """A transaction that holds the write lock from its start and commits unless its body raises. Never nest it.

        With `use_reserve`, it works on a full disk too. That is for deleting, and for signing in to delete.
        """
        callbacks: list[Callable[[], object]] = []
        if not self._write_lock.acquire(timeout=self._timeout):
            raise Unavailable(_LOCKED)
        try:
            with self.read() as connection:
                connection.info["after_commit"] = callbacks
                connection.exec_driver_sql(_BEGIN_WRITE[self.dialect])
                if self._reserve and use_reserve:
                    self._reserve.release_if_needed()
                yield connection
                if self._reserve and not use_reserve and not self._reserve.keep(connection):
                    raise Unavailable(_FULL)
                connection.commit()
        finally:
            self._write_lock.release()
        for callback in dict.fromkeys(callbacks):
            callback()

    def erase_deleted(self) -> None:
        """Remove the copies of deleted text that SQLite keeps in its full-text indexes and its write-ahead log.

        If the disk is full or a reader is using the log, the next call does it.
        """
        if self.dialect != "sqlite":
            return
        with suppress(Unavailable):
            with self.write(use_reserve=True) as connection:
                for index in ("issue_search", "issue_search_lines"):
                    connection.exec_driver_sql(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 100")  # Writers wait while a checkpoint does.
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(self._timeout * 1000)}")
            with self.write():
                pass  # Sets aside again what the deletion took from the reserve.

    def ping(self) -> None:
        """Raise `Unavailable` unless the database answers."""
        with self.read() as connection:
            migrate.revision(connection)

    def close(self) -> None:
        """Close every idle connection."""
        self.engine.dispose()

    def _migrate(self) -> None:
        with self.read() as connection:
            if migrate.is_current(connection):
                return
        with self.write() as connection:
            migrate.upgrade(connection)


def after_commit(connection: Connection, callback: Callable[[], object]) -> None:
    """Call `callback` once this write transaction has committed, for instance to wake a thread. Equal ones run once."""
    connection.info["after_commit"].append(callback)


def upsert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def _outage(error: exc.DBAPIError) -> str | None:
    """What to tell the user, if the error is the database's state rather than a fault in the statement."""
    code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None)
    if code is None:
        return _UNREACHABLE if error.connection_invalidated or isinstance(error, exc.OperationalError) else None
    return next((message for codes, message in _OUTAGES.items() if code.startswith(codes)), None)
