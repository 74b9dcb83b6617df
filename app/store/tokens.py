"""Queries on access tokens and browser sessions. Only hashes of their secrets are stored."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from app.store.records import columns, values
from app.store.schema.core import sessions, tokens
from app.store.types import now


@dataclass(slots=True)
class TokenRecord:
    """A token, without its secret."""

    id: str
    name: str
    role: str
    created_at: datetime
    revoked_at: datetime | None = None


_SELECT = select(*columns(tokens, TokenRecord))
_VALID = _SELECT.where(tokens.c.revoked_at.is_(None))
_BY_HASH = _VALID.where(tokens.c.secret_hash == bindparam("hash"))
_BY_SESSION = _VALID.join(sessions).where(
    sessions.c.secret_hash == bindparam("hash"), sessions.c.expires_at > bindparam("now")
)


def add(connection: Connection, token: TokenRecord, secret_hash: str) -> None:
    """Store a token."""
    connection.execute(tokens.insert(), values(token) | {"secret_hash": secret_hash})


def every(connection: Connection) -> list[TokenRecord]:
    """All tokens, revoked ones too, oldest first."""
    return [TokenRecord(*row) for row in connection.execute(_SELECT.order_by(tokens.c.created_at))]


def by_hash(connection: Connection, secret_hash: str) -> TokenRecord | None:
    """The valid token with this secret."""
    row = connection.execute(_BY_HASH, {"hash": secret_hash}).first()
    return TokenRecord(*row) if row else None


def revoke(connection: Connection, token_id: str, time: datetime) -> None:
    """End a token, and with it its sessions."""
    connection.execute(tokens.update().where(tokens.c.id == token_id).values(revoked_at=time))


def add_session(connection: Connection, secret_hash: str, token_id: str, expires_at: datetime) -> None:
    """Store a session, and forget those that have expired."""
    connection.execute(sessions.delete().where(sessions.c.expires_at <= now()))
    connection.execute(sessions.insert(), {"secret_hash": secret_hash, "token_id": token_id, "expires_at": expires_at})


def by_session(connection: Connection, secret_hash: str) -> TokenRecord | None:
    """The valid token behind a session that has not expired."""
    row = connection.execute(_BY_SESSION, {"hash": secret_hash, "now": now()}).first()
    return TokenRecord(*row) if row else None


def drop_session(connection: Connection, secret_hash: str) -> None:
    """End a session."""
    connection.execute(sessions.delete().where(sessions.c.secret_hash == secret_hash))
