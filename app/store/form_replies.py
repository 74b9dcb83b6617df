"""The replies to recent forms. A row without a reply stands for a form that is still being handled."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from app.store.schema.core import form_replies
from app.store.types import now


class Entry(NamedTuple):
    """A form that has been received."""

    reply: str | None


def get(connection: Connection, key: str) -> Entry | None:
    """The entry under a key, unless it has expired."""
    query = select(form_replies.c.reply).where(form_replies.c.key == key, form_replies.c.expires_at > now())
    row = connection.execute(query).first()
    return Entry(*row) if row else None


def add(connection: Connection, key: str, expires_at: datetime) -> None:
    """Store an entry without a reply, and forget those that have expired."""
    connection.execute(form_replies.delete().where(form_replies.c.expires_at <= now()))
    connection.execute(form_replies.insert(), {"key": key, "expires_at": expires_at})


def set_reply(connection: Connection, key: str, reply: str) -> None:
    """Store an entry's reply."""
    connection.execute(form_replies.update().where(form_replies.c.key == key), {"reply": reply})


def remove(connection: Connection, key: str) -> None:
    """Forget an entry."""
    connection.execute(form_replies.delete().where(form_replies.c.key == key))
