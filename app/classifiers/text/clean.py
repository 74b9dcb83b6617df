"""Undo what terminals, trackers and loggers do to a log, keeping each line's original number."""

import html
import re
from dataclasses import dataclass

from app.classifiers.text.rewrap import split_long, unwrap

# The escape character arrives as itself, spelled out, replaced by a symbol, or not at all.
_ANSI = re.compile(
    r"(?:\x1b|\^\[|\\x1[bB]|\\033|\\u001[bB]|\\e|[␛←\ufffd])\[[0-9;?]{0,24}[A-Za-z]"
    r"|\x1b\][^\x07\x1b\n]{0,200}(?:\x07|\x1b\\)|\x1b\(B|\[(?:[0-9]{1,2};){0,4}[0-9]{1,2}m(?![\]s])"
)
_LOOKALIKES = {
    **dict.fromkeys("‘’‚′", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad", ""),
    **dict.fromkeys("−–‑", "-"),
    "：": ":",
}
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
_ENTITY = re.compile(r"&(?:amp;)?(?:lt|gt|quot|apos|amp|nbsp|[lr][sd]quo|#(?!10;)\d{2,5}|#x[0-9a-fA-F]{2,4});")
_HTML_BREAK = re.compile(r"<br ?/?>|&#10;")
_HTML_TAG = re.compile(r"</?(?:pre|code|details|summary|blockquote|p|b|strong|span|div)(?: [^<>\n]{0,120})?>")
_MARKDOWN_ESCAPE = re.compile(r"\\([_*<>\[\]#`~|^]|(?<![\w.]\\)-|[()](?![\w.]+[)\\]))")
# What carries a log: a quoted reply, or a CI runner that stamps every line.
# `re` keeps some 200 bytes for each round of a group. `(?>(?:...){1,999})+` frees them as it goes.
_CARRIER = re.compile(
    r"^(?>(?:[ \t]{0,8}>[ ]?"
    r"|(?:[^\t\n]{1,80}\t[^\t\n]{1,80}\t)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z(?: |$)){1,999})+",
    re.MULTILINE,
)
_TIME = r"[0-2]?\d:[0-5]\d:[0-5]\d(?:[.,]\d{1,9})?(?:[ ]?[AP]M)?(?:Z|[ ]?[+-]\d\d:?\d\d)?"
_DATE = r"(?:\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d-\d\d|[A-Z][a-z]{2}[ ][ \d]\d)"
_LOGGER = re.compile(
    rf"""^(?:[ \t]{{0,4}}(?:
        [A-Z][a-z]{{2}}\ [ \d]\d\ {_TIME}\ [\w.-]{{1,64}}\ [\w.-]{{1,64}}(?:\[\d+\])?:      # syslog
      | \[(?:{_DATE}[T ])?{_TIME}\](?:\ ?:)?
      | (?![1-9]:[1-9]\d:[1-9]\d:\ )                                                      # Intel's `3:12:25: error`
        (?:{_DATE}[T ])?{_TIME}(?:\ ?:(?!\d))?(?![\d:])
      | \[\ {{0,8}}\d{{1,8}}\.\d{{3,6}}\]                                                 # dmesg
      | \d{{1,6}}[ -]{{1,4}}\d{{1,6}}(?:/[\w.]{{1,80}})?\ [VDIWEAF][ /][\w.-]{{1,40}}\ {{0,8}}: # logcat
      | \ {{0,8}}\d{{1,5}}[.,]\d{{4,6}}(?=\ [\[A-Za-z<])                                  # seconds since the start
      | \#\d{{1,3}}\ \d{{1,5}}\.\d{{1,3}}(?=\ |$)                                         # docker build
      | [a-z][\w.-]{{0,40}}[-_]\d{{1,2}}\ {{1,20}}\|                                      # compose
      | \d{{1,3}}>                                                                        # MSBuild
      | \d{{1,4}}:(?=\ |$)                                                                # ctest
      | E(?=\ {{3}})                                                                      # pytest
      | \#\#\[(?:error|warning|debug)\] | npm\ (?:ERR!|error) | cargo:warning=
      | \[(?i:info|debug|error|warn|warning|trace|stderr|stdout|build)\ ?\](?=\ |$)
    )[ ]?)+""",
    re.MULTILINE | re.VERBOSE,
)
_FENCE = re.compile(r"^[ \t]{0,8}(?:`{3,}|~~~(?=[a-z]))[\w+-]{0,20}[ \t]*$|`{3,}|\{(?:code(?::\w+)?|noformat)\}", re.M)
_FRAMED = re.compile(r"^(?:`(.+)`|\| (.*[^ \n]) +\|)$", re.MULTILINE)
"""A line between backticks, or in a box drawn around a message."""
# `\n` before a lower-case letter may be a Windows path, so it alone does not mark a string as escaped.
_ESCAPED_BREAK = re.compile(r"\\n(?:[^a-zV]|$|error|warning|fatal|input\.cl|program_source|ptxas)")
_LOG_WORD = re.compile(r"rror|ERROR|ailed|FAIL|arning|Platform|Device")
_ESCAPE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|[nrt"'\\/])""")
_ESCAPES = {"n": "\n", "r": "", "t": "\t"}


@dataclass(slots=True)
class Lines:
    """A paste as the program printed it. One submitted line can give several of these, or several give one."""

    texts: list[str]
    numbers: list[int]
    """The submitted line that each came from, counted from 1."""


def split_lines(text: str) -> list[str]:
    """The submitted lines, as evidence numbers them."""
    text = text.replace("\r\n", "\n")
    return text.split(line_end(text))


def line_end(text: str) -> str:
    """What ends a line in this text: a lone CR does only where there is no LF."""
    return "\n" if "\n" in text.rstrip("\n") else "\r"


def strip_colour(text: str) -> str:
    """Drop terminal colour codes."""
    return _ANSI.sub("", text) if "[" in text or "\x1b" in text else text


def clean(text: str) -> Lines:
    """Turn a paste back into the lines that the program printed."""
    submitted = _plain("\n".join(line.rstrip("\n\r") for line in split_lines(text))).split("\n")
    texts: list[str] = []
    numbers: list[int] = []
    for number, line in unwrap(submitted):
        for piece in _pieces(line):
            texts.append(piece)
            numbers.append(number)
    body = _FENCE.sub("", _LOGGER.sub("", "\n".join(texts)))
    return Lines(_FRAMED.sub(r"\1\2", body).split("\n"), numbers)


def _plain(text: str) -> str:
    """Remove colour, markup and quoting. The number of lines stays the same."""
    text = strip_colour(text)
    if "</" in text:
        text = _HTML_TAG.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(html.unescape(entity[0])).replace("\n", "\r"), text)
    if not text.isascii():
        text = _LOOKALIKE.sub(lambda found: _LOOKALIKES[found[0]], text)
    return _CARRIER.sub("", _MARKDOWN_ESCAPE.sub(r"\1", _HTML_BREAK.sub("\r", text)))


def _pieces(line: str) -> list[str]:
    """Split a line that holds several: escaped in a string, parted by CR, or flattened."""
    if len(line) < 100 and "\\" not in line and "\r" not in line and "^" not in line:
        return [line.rstrip()]
    if "\\n" in line and _ESCAPED_BREAK.search(line) and _LOG_WORD.search(line):
        line = _unescape(line)
    return [piece.rstrip() for part in line.replace("\r", "\n").split("\n") for piece in split_long(part)]


def _unescape(line: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[0][1:]
        if len(code) == 1:
            return _ESCAPES.get(code, code)
        point = int(code[1:], 16)
        return chr(point) if 0x20 <= point < 0xD800 else " "

    line = _ESCAPE.sub(character, line)
    if "\\n" in line and "\n" not in line:  # escaped twice, as a JSON log of an exception's repr is
        line = _ESCAPE.sub(character, line)
    return _LOOKALIKE.sub(lambda found: _LOOKALIKES[found[0]], line)
