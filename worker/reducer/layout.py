"""Make one readable file of a reduced program."""

import posixpath
import re
from bisect import bisect_left
from dataclasses import replace

from worker.model import Program
from worker.syntax.declarations import is_record
from worker.syntax.language import ASSIGNMENTS, STATEMENTS
from worker.syntax.words import File, Word

_INCLUDE = re.compile(r"""(?m)^[ \t]*+#[ \t]*+include[ \t]*+["<]([^">\n]{1,200})[">]""")
_ONCE = re.compile(r"(?m)^[ \t]*+#[ \t]*+pragma[ \t]++once\b")


def inline_headers(program: Program) -> Program:
    """The program with each header's text where it is first included."""
    waiting = dict(program.headers)

    def inlined(text: str, folder: str, depth: int) -> str:
        def include(match: re.Match[str]) -> str:
            paths = [posixpath.normpath(posixpath.join(start, match[1])) for start in (folder, "")]
            paths += [name for name in program.headers if name.endswith("/" + match[1])]
            name = next((path for path in paths if path in program.headers), None)
            if name is None or depth > 32:
                return match[0]
            header = _ONCE.sub("", waiting.pop(name, "").lstrip("\ufeff"))
            return inlined(header, posixpath.dirname(name), depth + 1) + "\n"

        return _INCLUDE.sub(include, text)

    return Program(inlined(program.source, "", 0), program.options)


def laid_out(program: Program) -> Program:
    """The source with a statement a line, without the blanks that the cuts left."""
    file = File.parse("", program.source)
    lines = [
        (each.start, re.sub(r"(?:\\\r?\n|\s)+", " ", file.text[each.start : each.end])) for each in file.directives
    ]
    starts = {following.start for start, _ in lines if (following := _code_after(file, start))}
    words: list[str] = []
    first = None
    for word in file.code:
        first = first or word
        words.append(_gap(word) * bool(words) + word.text)
        if _ends_line(word) or word.next.start in starts:
            lines.append((first.start, "  " * sum(1 for _ in first.ancestors()) + "".join(words)))
            words, first = [], None
    return replace(program, source="".join(f"{text}\n" for _, text in sorted(lines)))


def _code_after(file: File, offset: int) -> Word | None:
    index = bisect_left(file.code, offset, key=lambda word: word.start)
    return file.code[index] if index < len(file.code) else None


def _ends_line(word: Word) -> bool:
    following = word.next
    if word.text == "{":
        return word.prev.text != "=" and following.text != "}"
    if word.text == "}":
        return (following.text not in (";", ",", ")", "else") and not is_record(word.partner)) or not following
    return not following or (word.text == ";" and word.parent.text != "(")


def _gap(word: Word) -> str:
    previous = word.prev
    if word.text in (";", ",", ")", "]") or previous.text in ("(", "[") or (previous.text, word.text) == ("{", "}"):
        return " " * (word.text == "," and previous.kind == "number" and previous.end < word.start)
    is_spaced = word.text in ("{", *ASSIGNMENTS) or previous.text in ASSIGNMENTS or previous.text in STATEMENTS
    return " " if is_spaced or previous.end < word.start else ""
