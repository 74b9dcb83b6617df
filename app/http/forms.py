"""Reads HTML forms. A field that is too large is cut, not refused, so that the page can give back what was typed."""

from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from python_multipart import MultipartParser, QuerystringParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.requests import Request

from app.classifiers import MAX_KERNEL_BYTES, MAX_TEXT_BYTES
from app.http.bodies import MIB, stream
from app.http.problems import Problem

MAX_FIELD_BYTES = 2 * MAX_TEXT_BYTES + MIB
"""Well past the limit of a paste, so that one that is somewhat too large can be given back whole."""
MAX_KEPT_BYTES = 32 * MIB
MAX_SENT_BYTES = 64 * MIB
MAX_FIELDS = 1000
SIZE_ADVICE = f"A paste may have {MAX_TEXT_BYTES // MIB} MiB and a kernel {MAX_KERNEL_BYTES // MIB} MiB."
_ALWAYS_KEPT = 4096


@dataclass(frozen=True)
class Upload:
    """A file sent with a form."""

    name: str
    data: bytes


@dataclass
class Form:
    """What a form sent."""

    fields: dict[str, list[str]] = field(default_factory=dict)
    uploads: dict[str, list[Upload]] = field(default_factory=dict)
    cut: set[str] = field(default_factory=set)
    """The fields of which only the start was kept."""

    def get(self, name: str) -> str:
        """A field's first value, or "" when it is absent."""
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        """Every value of a field."""
        return self.fields.get(name, [])

    def files(self, name: str) -> list[Upload]:
        """The files chosen in a file input."""
        return self.uploads.get(name, [])

    def check(self) -> None:
        """Refuse a form that was not kept whole."""
        if self.cut:
            raise Problem(413, f"What was sent as {' and '.join(sorted(self.cut))} is too large. {SIZE_ADVICE}")


async def read_form(request: Request) -> Form:
    """The request's form. Reading stops after MAX_SENT_BYTES, with the fields that came until then."""
    reader = FormReader(request.headers.get("content-type", ""))
    async for piece, size in stream(request):
        if size > MAX_SENT_BYTES:
            return reader.abandon()
        reader.feed(piece)
    return reader.finish()


class FormReader:
    """Builds a Form from the pieces of a multipart or urlencoded body."""

    def __init__(self, content_type: str) -> None:
        self._parts = _Parts()
        kind, parameters = parse_options_header(content_type)
        try:
            self._parser: MultipartParser | QuerystringParser = (
                _Multipart(self._parts).parser(parameters.get(b"boundary", b""))
                if kind.lower() == b"multipart/form-data"
                else _Urlencoded(self._parts).parser()
            )
        except FormParserError:
            raise _damaged() from None

    def feed(self, piece: bytes) -> None:
        """Take the next piece of the body."""
        try:
            self._parser.write(piece)
        except FormParserError:
            raise _damaged() from None

    def finish(self) -> Form:
        """The form, once the whole body has been fed."""
        try:
            self._parser.finalize()
        except FormParserError:
            raise _damaged() from None
        if self._parts.more_expected:
            raise _damaged()
        return self._parts.form

    def abandon(self) -> Form:
        """The form so far, with the field in progress marked as cut."""
        self._parts.form.cut.add(self._parts.name or "the form")
        if self._parts.open:
            self._parts.end()
        return self._parts.form


def _damaged() -> Problem:
    return Problem(400, "The form's data is damaged or cut short. Send it again.")


class _Parts:
    """Collects fields and files under the size limits."""

    def __init__(self) -> None:
        self.form = Form()
        self.open = self.more_expected = False
        self.name = ""
        self._filename: str | None = None
        self._data = bytearray()
        self._room = self._kept = self._count = 0

    def begin(self, name: bytes, filename: bytes | None = None) -> None:
        self._count += 1
        if self._count > MAX_FIELDS:
            raise Problem(413, f"The form has more than {MAX_FIELDS} fields.")
        self.open, self.name = True, name.decode(errors="replace")
        self._filename = None if filename is None else filename.decode(errors="replace")
        self._room = max(_ALWAYS_KEPT, min(MAX_FIELD_BYTES, MAX_KEPT_BYTES - self._kept))

    def add(self, data: bytes) -> None:
        room = self._room - len(self._data)
        if len(data) > room:
            self.form.cut.add(self.name)
        self._data += data[:room]

    def end(self) -> None:
        data, self._data, self.open = self._data, bytearray(), False
        self._kept += len(data)
        if self._filename is None:
            self.form.fields.setdefault(self.name, []).append(data.decode(errors="replace"))
        elif self._filename or data:
            self.form.uploads.setdefault(self.name, []).append(Upload(self._filename, bytes(data)))


class _Multipart:
    def __init__(self, parts: _Parts) -> None:
        self._parts = parts
        self._header = self._value = self._disposition = b""
        parts.more_expected = True

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header_field,
                "on_header_value": self._on_header_value,
                "on_header_end": self._on_header_end,
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": lambda data, start, end: self._parts.add(data[start:end]),
                "on_part_end": self._parts.end,
                "on_end": self._on_end,
            },
        )

    def _on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = self._value
        self._header = self._value = b""

    def _on_headers_finished(self) -> None:
        _, parameters = parse_options_header(self._disposition)
        self._disposition = b""
        self._parts.begin(parameters.get(b"name", b""), parameters.get(b"filename"))

    def _on_end(self) -> None:
        self._parts.more_expected = False


class _Urlencoded:
    def __init__(self, parts: _Parts) -> None:
        self._parts = parts
        self._name = self._pending = b""

    def parser(self) -> QuerystringParser:
        return QuerystringParser(
            {"on_field_name": self._on_name, "on_field_data": self._on_data, "on_field_end": self._on_end}
        )

    def _on_name(self, data: bytes, start: int, end: int) -> None:
        self._name = (self._name + data[start:end])[:200]

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        self._begin()
        data = self._pending + data[start:end]
        split = data.find(b"%", max(0, len(data) - 2))  # An escape may straddle two pieces.
        whole, self._pending = (data, b"") if split < 0 else (data[:split], data[split:])
        self._parts.add(_unquote(whole))

    def _on_end(self) -> None:
        self._begin()
        self._parts.add(self._pending)
        self._parts.end()
        self._name = self._pending = b""

    def _begin(self) -> None:
        if not self._parts.open:
            self._parts.begin(_unquote(self._name))


def _unquote(data: bytes) -> bytes:
    return unquote_to_bytes(data.replace(b"+", b" "))
