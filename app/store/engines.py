"""Turns a database URL into an engine that is set up for this service."""

import math
import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from app.store.errors import UnusableDatabase

_POSTGRESQL = ("postgres", "postgresql", "postgresql+psycopg", "postgresql+psycopg2")


def make_engine(address: str, timeout: float) -> Engine:
    """An engine that waits at most `timeout` seconds for a lock or a connection."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.drivername in _POSTGRESQL:
        return _postgresql(url.set(drivername="postgresql+psycopg"), timeout)
    if url.drivername in ("sqlite", "sqlite+pysqlite") and url.database and url.database != ":memory:":
        # The path is taken as written: a folder's name may hold `?` or `%`.
        return _sqlite(Path(address.partition(":///")[2]), timeout)
    raise UnusableDatabase(
        "CLTRIAGE_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:///path/to/file.db."
    )


def _postgresql(url: URL, timeout: float) -> Engine:
    try:
        engine = create_engine(
            url,
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=10,
            pool_timeout=timeout,
            hide_parameters=True,
            connect_args={"connect_timeout": max(2, math.ceil(timeout)), "client_encoding": "utf8"},
        )
    except ImportError as error:
        raise UnusableDatabase("PostgreSQL needs an extra: pip install 'cltriage[postgres]'.") from error

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute(f"SET lock_timeout = {max(1, round(timeout * 1000))}")
        connection.commit()

    return engine


def _sqlite(path: Path, timeout: float) -> Engine:
    if sqlite3.sqlite_version_info < (3, 35):  # The first with RETURNING.
        raise UnusableDatabase(
            f"cltriage needs SQLite 3.35 or later, and this Python uses {sqlite3.sqlite_version}. Use a Python with a "
            "newer one, such as conda-forge's, or PostgreSQL through CLTRIAGE_DATABASE_URL."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # It holds private reports. SQLite gives its journal files the same mode.
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise UnusableDatabase(f"Cannot create the database {path}: {error.strerror}.") from error
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        pool_size=10,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
        # Without an isolation level, sqlite3 begins no transaction by itself; `Database` begins them.
        connect_args={"timeout": timeout, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        _use_wal(connection, time.monotonic() + timeout)
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON", "journal_size_limit = 8388608"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _use_wal(connection: sqlite3.Connection, deadline: float) -> None:
    """Changing the journal mode ignores the busy timeout, so processes that start together have to retry."""
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            return
