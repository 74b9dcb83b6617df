"""Parse every compiler's dialect into one `Message` type."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "note"]
Origin = Literal["kernel", "host", "foreign", "unknown"]

MAX_MESSAGES = 5000
"""Of each severity. A cause is never further down than this, and the rest would only cost time."""

_HEAD = re.compile(
    r"(?<![\w/])(?P<severity>(?:fatal |catastrophic |internal )?error|warning|note|remark|fatal|Error|ERROR|Warning)"
    r"(?: ?#?[A-Z]{0,3}\d{1,5}(?:-D)?)? {0,4}:(?!:) *"
)
_MAY_HAVE_HEAD = re.compile(r"rror|RROR|arning|note:|remark:|fatal")
# Matched against the reversed text before the severity: that anchors each search, whatever prefix the line has.
_PLACES_REVERSED = (
    re.compile(r" *:(?:\}[\d:{}-]+\{:)?(?P<column>\d{1,7}):(?P<line>\d{1,7}):"),  # clang, gcc; Adreno adds ranges
    re.compile(r" *:(?P<line>\d{1,7}) enil ,\"(?P<file>[^\"]*)"),  # EDG
    re.compile(r" *: ?\)(?:(?P<column>\d{1,7})[,:])?(?P<line>\d{1,7})\("),  # MSVC, NVRTC, Vivante
    re.compile(r" *:(?P<line>\d{1,7}):(?=[\w>])(?!\d\d:)"),
)
_FILE_REVERSED = re.compile(r">[\w -]{1,24}<|[^\s:\"'\[\]()=|`]*(?::[A-Za-z]\b)?")
_PLACE_FIRST = re.compile(  # PoCL and Oclgrind put the place after the severity
    r"(?P<file><[\w -]+>|(?:[A-Za-z]:)?[^:'\"]*):(?P<line>\d{1,7}):(?P<column>\d{1,7})"
    r"(?: <Spelling=(?P<spelling><[\w -]+>|[^>]*?):(?P<spelled_line>\d{1,7}):(?P<spelled_column>\d{1,7})>)?: "
)
_ENDS_WITH_A_PLACE = re.compile(r":\d+:\d+:$")
_INCLUDED_FROM = re.compile(r"(?:In file included from|^\s+from) (?P<file>.{0,300}?):\d+[:,]")
_CARET = re.compile(r"[\s~]*\^[\s~^]*$")
_GUTTER = re.compile(r"\s{0,8}\d{0,7} \|(?: |$)")
_WORD = re.compile(r"\w+|\S")
_SEVERITIES: dict[str, Severity] = {"warning": "warning", "note": "note", "remark": "note"}


@dataclass(slots=True)
class Message:
    """One diagnostic of a compiler or linker."""

    severity: Severity
    text: str
    index: int
    """Its place among the cleaned lines."""
    at: int = 0
    """Its line in the log as submitted, from 1."""
    file: str | None = None
    line: int | None = None
    column: int | None = None
    echo: str | None = None
    """The source line that the compiler showed."""
    caret: int | None = None
    """Where in `echo` the compiler pointed."""
    notes: list[Message] = field(default_factory=list)
    included_from: list[str] = field(default_factory=list)
    prefix: str = ""
    """What precedes it on its line: a tool's name or a logger's words."""
    origin: Origin = "unknown"
    last: int = 0
    """The last cleaned line that belongs to it: continuation, echo or caret."""

    @property
    def is_kernel_error(self) -> bool:
        """Whether this is an error of the driver's compiler that names a place in the source."""
        return self.severity == "error" and self.origin == "kernel" and self.line is not None

    @property
    def token(self) -> str | None:
        """The word or sign that the compiler pointed at."""
        if self.echo is None or self.caret is None:
            return None
        return next((word[0] for word in _WORD.finditer(self.echo) if word.end() > self.caret), None)


def parse_messages(lines: list[str], numbers: list[int]) -> list[Message]:
    """Every error and warning, in order, each with its notes."""
    heads = _heads(lines)
    messages: list[Message] = []
    for index, message in heads.items():
        message.at, message.last = numbers[index], index
        _read_body(message, lines, heads)
        message.text = " ".join(message.text.split())
        if message.severity != "note":
            message.included_from = _include_chain(lines, index)
            messages.append(message)
        elif messages and len(messages[-1].notes) < 40:
            messages[-1].notes.append(message)
    return messages


def _heads(lines: list[str]) -> dict[int, Message]:
    heads: dict[int, Message] = {}
    counts = {"error": 0, "warning": 0, "note": 0}
    for index, line in enumerate(lines):
        if _MAY_HAVE_HEAD.search(line) and (message := _parse_head(_with_its_place(lines, index), index)):
            counts[message.severity] += 1
            follows_error = message.severity == "note" and counts["error"] and counts["note"] < 4 * MAX_MESSAGES
            if counts[message.severity] <= MAX_MESSAGES or follows_error:
                heads[index] = message
    return heads


def _with_its_place(lines: list[str], index: int) -> str:
    """Where text is wrapped between words, a long path is left alone on the line above its message."""
    broken = index and _HEAD.match(lines[index]) and _ENDS_WITH_A_PLACE.search(lines[index - 1][-20:])
    return f"{lines[index - 1]} {lines[index]}" if broken else lines[index]


def _parse_head(line: str, index: int) -> Message | None:
    """The first severity on the line that has a place, else the last that a compiler would print."""
    placeless = None
    for count, head in enumerate(_HEAD.finditer(line)):
        word = head["severity"]
        message = Message(_SEVERITIES.get(word.lower(), "error"), line[head.end() :], index)
        message.prefix = line[: head.start()]
        if (word[0].islower() or word == "Error") and (_place_before(message) or _place_after(message)):
            return message
        if word[0].islower() or placeless is None:
            placeless = message
        if count > 8:
            break
    return placeless


def _place_before(message: Message) -> bool:
    backwards = message.prefix[::-1]
    for dialect in _PLACES_REVERSED:
        if place := dialect.match(backwards):
            fields = {name: value[::-1] for name, value in place.groupdict().items() if value is not None}
            end = place.end()
            if "file" not in fields and (file := _FILE_REVERSED.match(backwards, end)):
                fields["file"], end = file[0][::-1], file.end()
            if fields.get("file", "").lower() == "error":  # `ERROR(11): error: ...` gives a code, not a line.
                return False
            message.file, message.line = fields.get("file"), int(fields["line"])
            message.column = int(fields["column"]) if "column" in fields else None
            message.prefix = backwards[end:][::-1]
            return True
    return False


def _place_after(message: Message) -> bool:
    place = _PLACE_FIRST.match(message.text)
    if place is None or _HEAD.match(message.text, place.end()):
        return False
    message.file, message.line, message.column = place["file"], int(place["line"]), int(place["column"])
    message.text = message.text[place.end() :]
    if place["spelling"] is not None:
        spelled = (place["spelling"], int(place["spelled_line"]), int(place["spelled_column"]))
        message.notes.append(Message("note", "expanded from here", message.index, 0, *spelled))
    return True


def _read_body(message: Message, lines: list[str], heads: dict[int, Message]) -> None:
    """Take in the lines after the head: the rest of a wrapped text, the echoed source and the caret."""
    if message.line is None:
        return
    body: list[str] = []
    for index in range(message.index + 1, min(message.index + 8, len(lines))):
        line = lines[index]
        if index in heads and not _is_echo(lines, index):
            break
        if body and _CARET.match(bare := _GUTTER.sub("", line, count=1) if "|" in line else line):
            echo = body.pop()
            message.echo = _GUTTER.sub("", echo, count=1) if bare != line else echo
            message.caret, message.last = bare.index("^"), index
            message.text = " ".join([message.text, *(part.strip() for part in body)]).strip()
            return
        if line.strip():
            body.append(line)
        elif len(body) > 1:
            break
    _read_body_without_caret(message, body)


def _is_echo(lines: list[str], index: int) -> bool:
    """Whether a line that looks like a message is source code, as in `#error fatal: ...`."""
    return "#" in lines[index][:12] and index + 1 < len(lines) and _CARET.match(lines[index + 1]) is not None


def _read_body_without_caret(message: Message, body: list[str]) -> None:
    if not body:
        return
    first = body[0]
    if message.column is None and first.startswith(" " * 10) and not first.rstrip().endswith((";", "{")):
        message.text = f"{message.text} {first.strip()}".strip()  # EDG indents the rest of its text by ten
    elif first.rstrip().endswith((";", "{", ",", ")")) or first.lstrip().startswith("#"):
        message.echo = _GUTTER.sub("", first, count=1)
        if message.column and message.column <= len(message.echo) and "\t" not in first:
            message.caret = message.column - 1


def _include_chain(lines: list[str], index: int) -> list[str]:
    """The files that led to a message's file, outermost first."""
    chain: list[str] = []
    for line in reversed(lines[max(index - 12, 0) : index]):
        if step := _INCLUDED_FROM.search(line):
            chain.append(step["file"])
        elif ": In " not in line:
            break
    return chain[::-1]
