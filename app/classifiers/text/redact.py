"""Take what is private out of a paste before anything else sees it.

Lines, versions, error codes, symbol names, source and build options survive, and redacting twice changes nothing more.
"""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from app.classifiers.text.addresses import find_addresses
from app.classifiers.text.credentials import find_secrets
from app.classifiers.text.names import find_at_signs, find_names

HIDDEN = "[redacted]"

# In an address these short keys announce a credential too.
_SECRET_PARAMETER = (
    r"(?i)(?<=[?&#;])(?:[\w-]*(?:token|secret|passw(?:or)?d|signature|credential|session(?:_?id)?)"
    r"|(?:[\w-]*[_-]|api|pass)?(?:key|sig|auth|code|jwt|sid|pass|pwd|ticket))=(?P<value>[^&#;]+)"
)


def redact(text: str) -> str:
    """The text without credentials, wallets, e-mail and public IP addresses, and the names of users and hosts."""
    text = _without_secrets(text)
    names = (name[:3] for name in find_names(text))
    return _edited(text, [*names, *((start, end, HIDDEN) for start, end in find_addresses(text))])


def redact_url(url: str) -> str:
    """A web address without a login, credentials or e-mail addresses. Its host and other names stay: it is a link."""
    parts = urlsplit(url)
    site = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
    rest = parts._replace(scheme="", netloc="").geturl()
    rest = _edited(rest, ((*found.span("value"), HIDDEN) for found in re.finditer(_SECRET_PARAMETER, rest)))
    return site + re.sub(r"[^/?&#=;]+", _redacted_part, rest)


def _redacted_part(part: re.Match[str]) -> str:
    """One segment, key or value. It is read without its percent signs, and keeps them if it hides nothing."""
    plain = unquote(part[0])
    hidden = _without_secrets(plain)
    hidden = _edited(hidden, (name[:3] for name in find_at_signs(hidden) if not name.is_account))
    if part.string[part.start() - 1] == "=":
        hidden = redact(hidden)
    return part[0] if hidden == plain else hidden if plain == part[0] else HIDDEN


def holds_secret(text: str) -> bool:
    """Whether a kernel, a header or build options, which are kept as given, hold a real credential."""
    return any(secret.certain for secret in find_secrets(text))


def _without_secrets(text: str) -> str:
    return _edited(text, ((secret.start, secret.end, HIDDEN) for secret in find_secrets(text)))


def _edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """The text with each span replaced. One that overlaps an earlier span extends it."""
    parts: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits):
        if start >= done:
            parts += text[done:start], replacement
        done = max(done, end)
    return "".join([*parts, text[done:]])
