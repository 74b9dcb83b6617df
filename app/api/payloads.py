"""Turns a request's body into the JSON value that a route's model checks, however the client sent it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from app.classifiers import MAX_TEXT_BYTES, decode
from app.http import sources
from app.http.bodies import MIB, read_body
from app.http.forms import MAX_REPORT_BYTES, SIZE_ADVICE, Form, parse_form
from app.http.problems import Problem
from app.services.reports import privacy
from worker.sources.model import SOURCE

MAX_JSON_BYTES = MIB
MAX_JSON_VALUES = 20_000
_QUICK_BYTES = 32 * 1024
_SLICE = 128 * 1024
# A first key of ours. `clinfo --json` and a JSON log begin with other keys, and are pastes.
_OUR_JSON = re.compile(r'\s*\{\s*"(?:text|kernel|options|headers|title|url|project|private)"\s*:')
_OUR_FORM = re.compile(rb"(?:text|kernel|options|title|url|project|private)=\S*+\Z")
# Clients announce UTF-8 or Latin-1 whatever they send, so only another charset is taken at its word.
_CODE_PAGE = re.compile(r'(?i)charset="?((?:cp|ibm|windows|iso(?!-?8859-?1\b)|koi|gb|big5|euc|shift|mac)[\w-]{0,20})')
_FORM_TYPE = "application/x-www-form-urlencoded"
_NOT_A_FIELD = (
    "The body is read as one log, so the `private` in it would be published with the rest. Nothing was stored. "
    "Take it out and add `?private=true` to the address, or send a form (`curl -F text=@build.log -F private=true`), "
    "or one JSON object with `Content-Type: application/json`."
)


async def read_json(request: Request) -> Any:
    """The body as JSON whatever its Content-Type says, or None when there is none."""
    body = await read_body(request, MAX_JSON_BYTES)
    return _parse_json(decode(body)) if body else None


async def read_report(request: Request) -> Any:
    """The fields of a report, from JSON, a form or a bare paste. Query parameters add to them."""
    content_type = request.headers.get("content-type", "")
    kind = content_type.partition(";")[0].strip().lower()
    limit = MAX_TEXT_BYTES if kind.startswith("text/") else MAX_REPORT_BYTES
    body = await read_body(request, limit, advice=SIZE_ADVICE)
    if kind == "multipart/form-data" or (kind == _FORM_TYPE and _OUR_FORM.match(body)):
        form = await parse_form(body, request.headers, as_files=("text", "kernel"))
        fields, request.state.files = await run_in_threadpool(_form_fields, form)
        return fields
    if len(body) <= _QUICK_BYTES and not body.startswith(b"\x1f\x8b"):
        return _fields(body, kind, content_type)
    return await run_in_threadpool(_fields, body, kind, content_type)


def saved_as(request: Request) -> dict[str, dict[str, Any]] | None:
    """How the kernel and the headers that `read_report` has read were saved, if they came as files."""
    return getattr(request.state, "files", None) or None


def _fields(body: bytes, kind: str, content_type: str) -> Any:
    is_json = kind == "application/json" or kind.endswith("+json")
    if not is_json and privacy.joined_to_log(body):
        raise Problem(422, _NOT_A_FIELD)
    if named := _CODE_PAGE.search(content_type):
        with suppress(LookupError, UnicodeError):
            body = body.decode(named[1]).encode()
    text = decode(body, limit=MAX_REPORT_BYTES)
    if is_json:
        return _parse_json(text) if body else None
    if _OUR_JSON.match(text) and (not kind.startswith("text/") or _is_report(text)):
        return _parse_json(text)
    if privacy.in_json(text):
        raise Problem(422, _NOT_A_FIELD)
    return {"text": text}


def _is_report(text: str) -> bool:
    try:
        return not {"text", "kernel"}.isdisjoint(_parse_json(text))
    except Problem:
        return False


def _form_fields(form: Form) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """As `curl -F text=@build.log -F kernel=@a.cl -F headers=@a.h` sends them. Also how the sources were saved."""
    files = sources.decoded(form.uploads)
    fields: dict[str, Any] = {}
    for name in {*form.fields, *files}:
        values = [*form.all(name), *(file.text for file in files.get(name, []))]
        if name == "text" or len(values) == 1:
            fields[name] = "\n".join(values)
        elif name != "headers" or form.all(name):
            raise Problem(422, "Of a form's fields, only `text` and files under `headers` may come more than once.")
    headers = sources.by_name(files.get("headers", []), (fields.get(name, "") for name in ("kernel", "text")))
    if headers:
        fields["headers"] = {name: file.text for name, file in headers.items()}
    saved = headers | ({SOURCE: files["kernel"][0]} if "kernel" in files else {})
    return fields, {key: file.saved.to_dict() for key, file in saved.items()}


def _parse_json(text: str) -> Any:
    # A list of empty objects takes thirty times its own size to parse.
    if len(text) > _QUICK_BYTES and any(count > MAX_JSON_VALUES for count in _values_so_far(text)):
        raise Problem(413, f"The JSON holds more than {MAX_JSON_VALUES:,} values.")
    try:
        return json.loads(text, strict=False)  # Not strict: a shell script leaves a log's tabs and newlines unescaped.
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except (ValueError, RecursionError):
        cause = "it is nested too deeply or holds a number that is too long"
    raise Problem(400, f"The body is not valid JSON: {cause}. To send a log as it is, use `Content-Type: text/plain`.")


def _values_so_far(text: str) -> Iterator[int]:
    """A running count of strings, brackets and commas. One pass over a large paste would stall other requests."""
    quotes, signs, escape = 0, 0, ""
    for start in range(0, len(text), _SLICE):
        piece = (escape + text[start : start + _SLICE]).replace("\\\\", "").replace('\\"', "")
        escape = "\\" if piece.endswith("\\") else ""
        parts = piece.split('"')
        signs += sum(map("".join(parts[quotes % 2 :: 2]).count, "[{,"))
        quotes += len(parts) - 1
        yield quotes // 2 + signs
