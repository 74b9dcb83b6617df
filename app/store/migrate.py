"""Brings a database's schema up to this version's."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from app.store.errors import UnusableDatabase

# Found by path: another `migrations` package may come first on sys.path.
FOLDER = Path(__file__).resolve().parents[2] / "migrations"


def revisions() -> list[str]:
    """The revisions that this version knows, oldest first. A migration's file name starts with its revision."""
    return sorted(path.name.partition("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def revision(connection: Connection) -> str | None:
    """The database's revision, or None while it is empty."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def is_current(connection: Connection) -> bool:
    """Whether there is nothing to migrate. A schema from a later version is refused."""
    found, known = revision(connection), revisions()
    if found is not None and found not in known:
        raise UnusableDatabase(
            f"The database was written by a newer cltriage (its schema is {found}; this version knows up to "
            f"{known[-1]}). Upgrade cltriage."
        )
    return found == known[-1]


def upgrade(connection: Connection, target: str = "head") -> None:
    """Run the missing migrations inside the caller's write transaction."""
    # Alembic is slow to import and large, and most starts do not need it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, target)
