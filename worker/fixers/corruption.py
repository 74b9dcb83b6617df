"""Text that was damaged on its way to the compiler. Comments and strings may hold anything, and are left alone."""

import html
import re
import unicodedata
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.syntax.edits import Edit
from worker.syntax.tokens import tokenize
from worker.syntax.words import File

_FAMILY = "source-corrupt"
_LOOKALIKES = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u00d7\u2217", "*"),
    "\u037e": ";",
    "\u2264": "<=",
    "\u2265": ">=",
    "\u2260": "!=",
}
_ODD = re.compile(r"\u00ef\u00bb\u00bf|\u00c2\u00a0|[^\t\n\r\f\v -~]")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|#\d{2,3});")
_FENCE = re.compile(r"(?m)^[ \t]*+(?:```|~~~)[\w+ -]*+(?:\r?\n|\Z)")
_MOST_GARBAGE = 4096


def damaged_text(case: Case) -> Iterator[Proposal]:
    """Undo what files, editors and web pages do to source code."""
    files = [case.tree.source, *case.tree.headers.values()]
    if case.first.file:
        files.sort(key=lambda file: file is not case.first.file)
    for title, find in (
        ("Remove the garbage after the end of the source", _trailing_garbage),
        ("Remove the Markdown fence", _fences),
        ("Remove or replace the characters that are not OpenCL C", _odd_characters),
        ("Turn HTML entities back into characters", _entities),
        ("Turn `\\n` back into line ends", _escapes),
        ("Close the comment at the end", _open_comment),
    ):
        if edits := [edit for file in files for edit in find(file)]:
            caveat = None
            if find is _trailing_garbage:
                caveat = "The host most likely passes a wrong length or a string with no final NUL: mend that too."
            if _precedes_the_error(case, edits):
                yield Proposal(_FAMILY, title, edits, caveat)


def _precedes_the_error(case: Case, edits: list[Edit]) -> bool:
    """Whether there is damage at or before the first error's line, or that error has no place."""
    file = case.first.file
    if file is None:
        return True
    end = file.line_range(case.first.line)[1]
    return any(edit.file == file.name and edit.start <= end for edit in edits) or "comment" in case.first.text


def _in_code(file: File, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """The pattern's matches outside comments and strings."""
    if pattern.search(file.text):
        start = 0
        for token in tokenize(file.text):
            if token.kind in ("comment", "string"):
                yield from pattern.finditer(file.text, start, token.start)
                start = token.start + len(token.text)
        yield from pattern.finditer(file.text, start)


def _odd_characters(file: File) -> Iterator[Edit]:
    if file.text[1:40:2].strip("\0") == "" and len(file.text) > 4:  # UTF-16 that was read as bytes
        yield Edit(file.name, 0, len(file.text), file.text.replace("\0", ""))
        return
    for match in _in_code(file, _ODD):
        if (plain := _plain(match[0])) is not None:
            yield Edit(file.name, match.start(), match.end(), plain)


def _plain(odd: str) -> str | None:
    """What a character stands for. Letters are left: they are legal in names."""
    if len(odd) > 1:
        return " " if len(odd) == 2 else ""
    category = unicodedata.category(odd)
    if category.startswith("Z"):
        return " "
    if category.startswith("C") or odd in "\ufffd\u2400":
        return ""
    return _LOOKALIKES.get(odd) or (unicodedata.normalize("NFKC", odd) if "\uff01" <= odd <= "\uff5e" else None)


def _trailing_garbage(file: File) -> Iterator[Edit]:
    """What follows the last function, if it holds bytes that no code has or is a fragment with no statement in it."""
    last = None
    for word in file.code:
        if word.text == "}" and word.partner and not word.parent and word.partner.prev.text == ")":
            last = word
        elif last and not word.parent and word.kind == "stray" and word.prev is last:
            break
    if last is None or not last.next or len(file.text) - last.end > _MOST_GARBAGE:
        return
    first = last.next.next if last.next.text == ";" else last.next
    tail = file.text[first.start :]
    is_binary = first.kind == "stray" or not first.text.isascii()
    is_scrap = not re.search(r"[;{}(=#]|\bkernel|__kernel", tail) and len(tail) < 80
    has_code = re.search(r"\)\s*\{|#\s*(?:endif|define|include)", tail) and "\0" not in tail[:2]
    if first and (is_binary or is_scrap) and not has_code and not tail.startswith(("```", "\\n")):
        yield Edit(file.name, first.start, len(file.text), "")


def _fences(file: File) -> Iterator[Edit]:
    return (Edit(file.name, match.start(), match.end(), "") for match in _in_code(file, _FENCE))


def _entities(file: File) -> Iterator[Edit]:
    # `x = a &lt;` is C as well, so this holds only where no bare `<` has survived. Some escapers leave `>`.
    signs = ("<", "<=", "<<", *((">", ">=", ">>", "->") if "&gt;" in file.text else ()))
    if not any(word.text in signs for word in file.words):
        for match in _ENTITY.finditer(file.text):
            yield Edit(file.name, match.start(), match.end(), html.unescape(match[0]))


def _escapes(file: File) -> Iterator[Edit]:
    """Line ends that were escaped once too often. A `//` comment has then swallowed some, but a string has not."""
    if any(word.text == "\\" and word.next.text[:1] in ("n", "r") for word in file.words) or (
        "\\n" in file.text and "\n" not in file.text.strip()
    ):
        for match in re.finditer(r'"(?:\\.|[^"\\\n]++)*"?|(\\r)?\\n|\\t', file.text):
            if match[0][0] != '"':
                yield Edit(file.name, match.start(), match.end(), "\t" if match[0] == "\\t" else file.newline)


def _open_comment(file: File) -> Iterator[Edit]:
    """Close a comment that is left open, unless it holds code, which would then stay hidden."""
    start = max([word.end for word in file.words[-1:]] + [each.end for each in file.directives[-1:]] + [0])
    for token in tokenize(file.text[start:]):
        is_open = token.text.startswith("/*") and not token.text[2:].endswith("*/")
        if is_open and not re.search(r"[;{}]", token.text):
            end = len(file.text.rstrip())
            yield Edit(file.name, end, end, "/" if token.text[2:].rstrip().endswith("*") else " */")
