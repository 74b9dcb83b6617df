"""Remembers the reply to a form, so that any process can give it again when the same form is sent twice.

A form is known by a secret: the hash of all that it sent, which includes a random id. A reply may hold an edit token
or a session's cookie, so it is stored encrypted with that secret, and the secret is not stored.
"""

import base64
import hashlib
from datetime import timedelta

from cryptography.fernet import Fernet

from app.services.context import Context
from app.store import form_replies
from app.store.types import now

KEPT = timedelta(minutes=10)


def claim(ctx: Context, secret: bytes) -> bool:
    """Whether the caller is the one to act on this form. It must then call `remember` or `release`."""
    with ctx.database.read() as connection:
        if form_replies.get(connection, _key(secret)):
            return False
    with ctx.database.write() as connection:
        if form_replies.get(connection, _key(secret)):
            return False
        form_replies.add(connection, _key(secret), now() + KEPT)
    return True


def remember(ctx: Context, secret: bytes, reply: bytes) -> None:
    """Store the reply to a claimed form."""
    with ctx.database.write() as connection:
        form_replies.set_reply(connection, _key(secret), _cipher(secret).encrypt(reply).decode())


def release(ctx: Context, secret: bytes) -> None:
    """Give up the claim on a form that changed nothing, so that it can be sent again."""
    with ctx.database.write() as connection:
        form_replies.remove(connection, _key(secret))


def recall(ctx: Context, secret: bytes) -> bytes | None:
    """The reply to a form, or None if it has none yet."""
    with ctx.database.read() as connection:
        entry = form_replies.get(connection, _key(secret))
    return _cipher(secret).decrypt(entry.reply) if entry and entry.reply else None


def _key(secret: bytes) -> str:
    return hashlib.sha256(secret).hexdigest()


def _cipher(secret: bytes) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(secret))
