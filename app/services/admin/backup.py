"""Online backup and restore, for the operator."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from app.services.errors import Invalid, Unavailable
from app.services.settings import Settings
from app.store import backup
from app.store.backup import OnRows
from app.store.database import Database
from app.store.engines import make_engine
from app.store.errors import UnusableDatabase


def back_up(settings: Settings, path: Path, on_rows: OnRows = lambda _: None) -> int:
    """Write a backup that only its owner can read, and return its number of reports.

    The file appears only when it is whole, and never replaces another.
    """
    if path.exists():
        raise Invalid(f"{path} exists already. Name a new file.")
    file = settings.database.partition("sqlite:///")[2]
    if file and not Path(file).exists():
        raise Invalid(f"There is no database at {file}. Set CLTRIAGE_DATA_DIR or CLTRIAGE_DATABASE_URL.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".cltriage-") as folder, _opened(settings) as database:
            partial = Path(folder, "backup")
            partial.touch(mode=0o600)
            reports = backup.write(database, partial, on_rows)
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
            partial.rename(path)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from error
    return reports


def restore(settings: Settings, path: Path, on_rows: OnRows = lambda _: None) -> int:
    """Fill the configured database, which must be empty, and return its number of reports."""
    try:
        path.open("rb").close()
        with _opened(settings) as database:
            return backup.restore(database, path, on_rows)
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def _opened(settings: Settings) -> Iterator[Database]:
    """The database as it is, not migrated. Whatever goes wrong with it is told in one line."""
    try:
        database = Database(make_engine(settings.database, settings.database_timeout), settings.database_timeout)
        try:
            yield database
        finally:
            database.close()
    except UnusableDatabase as error:
        raise Invalid(str(error)) from error
    except (Unavailable, DBAPIError) as error:
        cause = error.__cause__ if isinstance(error, Unavailable) else error
        reason = str(getattr(cause, "orig", error)).partition("\n")[0]
        raise Invalid(f"Nothing was copied: {reason}") from error
