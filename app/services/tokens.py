"""Access tokens, and the browser sessions that stand in for them."""

import re
import secrets
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import cast

from app.services.access import Caller, Role, digest, require_maintainer
from app.services.context import Context
from app.services.errors import Conflict, Invalid, NotFound, Unauthenticated
from app.store import tokens
from app.store.tokens import TokenRecord
from app.store.types import now

ROLES = ("submit", "maintain")
_NAME = re.compile(r"\w[\w .@+-]{0,63}")
_REFUSED = "This token is not valid. It may be mistyped or revoked."


@dataclass(frozen=True, slots=True)
class TokenView:
    """A token. `secret` is set only in the reply that creates it."""

    id: str
    name: str
    role: str
    created_at: datetime
    revoked_at: datetime | None
    secret: str | None = field(default=None, repr=False)


def create(ctx: Context, caller: Caller, name: str, role: str) -> TokenView:
    """Make a token. Its secret is in the result and can never be shown again."""
    require_maintainer(caller)
    name = name.strip()
    if not _NAME.fullmatch(name):
        raise Invalid("A token's name is 1 to 64 letters, digits, spaces and . _ @ + -", "name")
    if role not in ROLES:
        raise Invalid(f"The role must be {' or '.join(ROLES)}.", "role")
    secret = f"clt_{secrets.token_hex(24)}"
    token = TokenRecord(secrets.token_hex(6), name, role, now())
    with ctx.database.write() as connection:
        if any(other.name == name and not other.revoked_at for other in tokens.every(connection)):
            raise Conflict(f"There is already a token named {name!r}. Revoke it first, or choose another name.")
        tokens.add(connection, token, digest(secret))
    return TokenView(**asdict(token), secret=secret)


def list_tokens(ctx: Context, caller: Caller) -> list[TokenView]:
    """All tokens, revoked ones too."""
    require_maintainer(caller)
    with ctx.database.read() as connection:
        return [TokenView(**asdict(token)) for token in tokens.every(connection)]


def revoke(ctx: Context, caller: Caller, name_or_id: str) -> TokenView:
    """End a token and sign its browsers out."""
    require_maintainer(caller)
    with ctx.database.write() as connection:
        for token in tokens.every(connection):
            if name_or_id.strip() in (token.id, token.name) and not token.revoked_at:
                token.revoked_at = now()
                tokens.revoke(connection, token.id, token.revoked_at)
                return TokenView(**asdict(token))
    raise NotFound(f"No valid token has the name or id {name_or_id!r}.")


def authenticate(ctx: Context, secret: str, client: str | None = None) -> Caller:
    """The caller that a token stands for. A bad token is an error, never a silent fall back to anonymous."""
    with ctx.database.read() as connection:
        token = tokens.by_hash(connection, digest(secret.strip()))
    if token is None:
        raise Unauthenticated(_REFUSED)
    return _caller(token, client)


def open_session(ctx: Context, token_secret: str) -> str:
    """Sign a browser in. The result goes in its cookie, which so never holds the token."""
    with ctx.database.read() as connection:
        token = tokens.by_hash(connection, digest(token_secret.strip()))
    if token is None:
        raise Unauthenticated(_REFUSED)
    secret = secrets.token_urlsafe(32)
    with ctx.database.write(use_reserve=True) as connection:
        tokens.add_session(connection, digest(secret), token.id, now() + timedelta(days=ctx.settings.session_days))
    return secret


def session_caller(ctx: Context, secret: str, client: str | None = None) -> Caller | None:
    """The caller behind a cookie, or None if its session has ended."""
    with ctx.database.read() as connection:
        token = tokens.by_session(connection, digest(secret))
    return _caller(token, client) if token else None


def close_session(ctx: Context, secret: str) -> None:
    """Sign a browser out."""
    with ctx.database.write(use_reserve=True) as connection:
        tokens.drop_session(connection, digest(secret))


def _caller(token: TokenRecord, client: str | None) -> Caller:
    return Caller(cast(Role, token.role), token.name, "token", client)
