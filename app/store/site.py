"""Single facts about this installation."""

from sqlalchemy import Connection, select

from app.store.database import upsert
from app.store.schema.core import site


def get(connection: Connection, name: str) -> str | None:
    """The value stored under `name`."""
    value: str | None = connection.scalar(select(site.c.value).where(site.c.name == name))
    return value


def put(connection: Connection, name: str, value: str) -> None:
    """Store or replace a value."""
    insert = upsert(connection.dialect.name, site).values(name=name, value=value)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


def secret(connection: Connection) -> bytes:
    """The random key that the first migration made."""
    return bytes.fromhex(connection.execute(select(site.c.value).where(site.c.name == "secret")).scalar_one())
