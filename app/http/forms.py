"""Reads HTML forms. The limit is well past a report's, so that a page can give back a paste that is too large."""

import re
from collections.abc import AsyncGenerator, Container
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from app.classifiers import MAX_KERNEL_BYTES, MAX_TEXT_BYTES
from app.http.bodies import MIB, read_body
from app.http.problems import Problem

MAX_REPORT_BYTES = 32 * MIB
"""A paste, a kernel and its headers at their limits, with room for escapes."""
MAX_FIELDS = 1000
SIZE_ADVICE = f"A paste may have {MAX_TEXT_BYTES // MIB} MiB and a kernel {MAX_KERNEL_BYTES // MIB} MiB."
_SLICE = re.compile(rb".{1,65536}[^%]*", re.DOTALL)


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

    def get(self, name: str) -> str:
        """A field's first value, or "" when it is absent."""
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        """Every value of a field."""
        return self.fields.get(name, [])

    def files(self, name: str) -> list[Upload]:
        """The files chosen in a file input."""
        return self.uploads.get(name, [])


async def read_form(request: Request) -> Form:
    """The request's form."""
    return await parse_form(await read_body(request, MAX_REPORT_BYTES, advice=SIZE_ADVICE), request.headers)


async def parse_form(body: bytes, headers: Headers, as_files: Container[str] = ()) -> Form:
    """The fields and files of a multipart or urlencoded body.

    Fields are UTF-8. Those named in `as_files` may hold a file's bytes in any encoding, and become nameless files.
    """
    if headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await _multipart(body, headers, as_files)
    return await run_in_threadpool(_urlencoded, body, as_files)


async def _multipart(body: bytes, headers: Headers, as_files: Container[str]) -> Form:
    form = Form()

    class Parser(MultiPartParser):
        def on_part_end(self) -> None:
            part = self._current_part
            if part.file is None and part.field_name in as_files:
                form.uploads.setdefault(part.field_name, []).append(Upload("", bytes(part.data)))
            else:
                super().on_part_end()

    async def pieces() -> AsyncGenerator[bytes, None]:
        for start in range(0, len(body), MIB):
            yield body[start : start + MIB]

    # Starlette takes a form that lacks its last boundary, and so would lose the fields after the cut.
    if not body[-100:].rstrip().endswith(b"--"):
        raise Problem(400, "The form's data is damaged or cut short. Send it again.")
    parser = Parser(headers, pieces(), max_fields=MAX_FIELDS, max_part_size=MAX_REPORT_BYTES)
    parser.spool_max_size = MAX_REPORT_BYTES  # Nothing is written to disk before it is redacted.
    try:
        parts = await parser.parse()
    except MultiPartException as error:
        raise Problem(400, f"The form cannot be read. {error.message}") from None
    for name, value in parts.multi_items():
        if isinstance(value, str):
            form.fields.setdefault(name, []).append(value)
        elif value.filename or value.size:
            form.uploads.setdefault(name, []).append(Upload(value.filename or "", await value.read()))
    await parts.close()
    return form


def _urlencoded(body: bytes, as_files: Container[str]) -> Form:
    """Starlette unescapes a field in one call, which takes up to 80 times its size in memory. This works in slices."""
    if body.count(b"&") >= MAX_FIELDS:
        raise Problem(413, f"The form has more than {MAX_FIELDS} fields.")
    form = Form()
    for pair in filter(None, body.replace(b"+", b" ").split(b"&")):
        name, _, value = (b"".join(map(unquote_to_bytes, _SLICE.findall(part))) for part in pair.partition(b"="))
        if (key := name.decode(errors="replace")) in as_files:
            form.uploads.setdefault(key, []).append(Upload("", value))
        else:
            form.fields.setdefault(key, []).append(value.decode(errors="replace"))
    return form
