"""What callers send, and the checks that make it fit to store."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from app.classifiers import MAX_TEXT_BYTES, InputError, check_text, redact
from app.classifiers.text.printable import printable
from app.classifiers.text.redact import redact_url
from app.parts import Parts
from app.services.errors import Invalid, TooLarge
from app.store.types import storable
from worker.sources.model import SOURCE, GivenFile
from worker.sources.uploads import check_headers

MAX_TITLE = 300
MAX_PROJECT = 200
MAX_URL = 2000
MAX_OPTIONS = 32_000
MAX_NOTE = 10_000


@dataclass(frozen=True, slots=True)
class Patterns:
    """A project's own families, as `Catalog.extended` takes them."""

    families: list[dict[str, Any]]
    origin: str


@dataclass(frozen=True, slots=True)
class Submission(Parts):
    """A new report. `text` or `kernel` suffices."""

    title: str | None = None
    url: str | None = None
    project: str | None = None
    private: bool | None = None
    """None: as the site's settings say."""
    # The rest is for the bot and for imports. No public entry point passes it on.
    private_repository: bool = False
    """Private, and a duplicate of the same repository's other reports."""
    created_at: datetime | None = None
    patterns: Patterns | None = None
    reproduce: bool = True


@dataclass(frozen=True, slots=True)
class Amendment(Parts):
    """A change to a report. None leaves a part as it is; an empty value removes it."""

    add_text: str | None = None
    """Goes after the text, such as the clinfo that was asked for."""
    title: str | None = None
    url: str | None = None
    project: str | None = None
    private: bool | None = None
    # For the bot, as in `Submission`.
    private_repository: bool | None = None
    patterns: Patterns | None = None
    reproduce: bool = True


def refusal(error: InputError, field: str) -> Invalid:
    """The classifiers' refusal as a service's."""
    return (TooLarge if error.kind == "too-large" else Invalid)(str(error), field)


def paste(text: str | None) -> str:
    """The paste, or "" if it is blank. Only its size is checked here, so that an oversized one never queues."""
    if text and len(text) > MAX_TEXT_BYTES:
        _checked(text, "paste", "text")
    return text if text and not text.isspace() else ""


def kernel(text: str | None) -> str | None:
    """The kernel, or None if it is blank."""
    return _checked(text, "kernel", "kernel") if text and not text.isspace() else None


def _checked(text: str, what: str, field: str) -> str:
    try:
        return check_text(text, what=what)
    except InputError as error:
        raise refusal(error, field) from None


def headers(files: Mapping[str, str] | None) -> dict[str, str] | None:
    """A kernel's headers by name, or None if there are none."""
    try:
        return {storable(name): storable(text) for name, text in check_headers(files).items()} if files else None
    except InputError as error:
        raise refusal(error, "headers") from None


def files(given: Parts) -> dict[str, dict[str, Any]] | None:
    """How the sources were saved, where that matters to a diff. A source given as text may begin with a BOM."""
    sources = {SOURCE: given.kernel or "", **(given.headers or {})}
    marked = {key: GivenFile(bom=True).to_dict() for key, text in sources.items() if text.startswith("\ufeff")}
    return (marked | (given.files or {})) or None


def options(text: str | None) -> str | None:
    """Build options. They are compiled, so they are kept as given, as a kernel is."""
    return _limited(text, MAX_OPTIONS, "options").lstrip("\ufeff").strip() or None


def patterns(given: Patterns | None) -> dict[str, Any] | None:
    """A project's families as they are stored."""
    return asdict(given) if given and given.families else None


def line(text: str | None, field: str, limit: int) -> str | None:
    """One printable line, or None if it is blank."""
    return " ".join(printable(_limited(text, limit, field), " ").split()) or None


def redacted_line(text: str | None, field: str, limit: int) -> str | None:
    """`line`, for what a reporter wrote."""
    text = line(text, field, limit)
    return redact(text) if text else None


def prose(text: str | None, field: str) -> str | None:
    """Printable paragraphs, or None if they are blank."""
    return printable(_limited(text, MAX_NOTE, field)).strip() or None


def url(text: str | None, field: str = "url") -> str | None:
    """A web address that is safe to link, without any password, token or e-mail address in it."""
    text = (text or "").strip()
    if not text:
        return None
    if len(storable(text).encode()) > MAX_URL:
        raise Invalid(f"The URL is longer than the limit of {MAX_URL:,} bytes.", field)
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and text.isprintable() and " " not in text
    except ValueError:
        usable = False
    if not usable:
        raise Invalid("The URL must be a whole http:// or https:// address, without spaces.", field)
    return redact_url(text)


def required_url(text: str | None) -> str:
    """`url`, where a report is named by it."""
    checked = url(text)
    if checked is None:
        raise Invalid("Give the URL at which the failure was reported.", "url")
    return checked


def _limited(text: str | None, limit: int, field: str) -> str:
    if text and len(text) > limit:
        raise Invalid(f"The {field.replace('_', ' ')} may have at most {limit:,} characters.", field)
    return storable(text or "")
