"""What every service works with."""

import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from app.classifiers import Catalog, CatalogError, load_catalog
from app.services.settings import Settings
from app.services.upgrade import upgrade_data
from app.settings import SettingsError, from_env
from app.store import site
from app.store.database import Database
from app.store.errors import Unavailable, UnusableDatabase

T = TypeVar("T")
log = logging.getLogger(__name__)


@dataclass(eq=False)
class Context:
    """One installation, as one process sees it. It is safe to share between threads."""

    settings: Settings
    database: Database
    environ: Mapping[str, str]
    _shared: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def catalog(self) -> Catalog:
        """The built-in families and this site's own."""
        try:
            return load_catalog(self.settings.families_dir)
        except CatalogError as error:
            raise SettingsError(f"CLTRIAGE_FAMILIES_DIR: {error}") from error

    @cached_property
    def secret(self) -> bytes:
        """A random key that all processes of this installation share, for signing and for salting."""
        with self.database.read() as connection:
            return site.secret(connection)

    def configured(self, kind: type[T]) -> T:
        """Another area's settings class, read once from this context's environment."""
        if kind not in self._shared:
            self._shared[kind] = from_env(kind, self.environ)
        return cast(T, self._shared[kind])

    def shared(self, make: Callable[["Context"], T]) -> T:
        """The one result of `make(self)` that this context keeps, such as a queue or an event."""
        if make not in self._shared:
            self._shared.setdefault(make, make(self))
        return cast(T, self._shared[make])

    def close(self) -> None:
        """Close the database's connections."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_context(environ: Mapping[str, str] | None = None, *, create: bool = True) -> Context:
    """Read the settings and open the database, creating and migrating it as needed.

    Whatever keeps the service from starting is a `SettingsError`, which the CLI prints without a traceback.
    """
    environ = dict(os.environ if environ is None else environ)
    settings = from_env(Settings, environ)
    file = settings.database.removeprefix("sqlite:///")
    if file != settings.database and not Path(file).exists():
        if not create:
            raise SettingsError(f"There is no database at {file}. Set CLTRIAGE_DATA_DIR or CLTRIAGE_DATABASE_URL.")
        if not (settings.database_url or environ.get("CLTRIAGE_DATA_DIR")):
            log.warning("Making a new database at %s. If you have one elsewhere, set CLTRIAGE_DATA_DIR.", file)
    try:
        database = Database.open(settings.database, timeout=settings.database_timeout)
        upgrade_data(database)
    except (UnusableDatabase, Unavailable) as error:
        raise SettingsError(str(error)) from error
    return Context(settings, database, environ)
