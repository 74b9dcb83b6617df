"""Finds OpenCL C inside a host program's string literals, a `STRINGIFY(...)` call or a Markdown fence."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from worker.syntax.tokens import LAYOUT, tokenize

KERNEL = re.compile(r"\b(?:(?:__)?kernel\b[^;{}]{0,300}?\bvoid|void\s++(?:__)?kernel)\s+\w+\s*\(")
_HELPER = re.compile(
    r"\w\s++\**+\w++\s*+\([^;{}]{0,300}\)\s*+\{|^[ \t]*+#(?:define|pragma OPENCL)\b|\btypedef\s[^;]{1,300};", re.M
)
_SHADER = re.compile(r"#version\b|\bmain\s*+\(")
_SPLICED = re.compile(r"[^;{}=\"']{1,200}")
_LITERAL = re.compile(
    r"""
      (?P<skipped>/\*.*?(?:\*/|\Z)|//[^\n]*+|\#[^\n"']*+|'(?:\\.|[^'\\\n])')
    | (?:u8|[uUL])?R"(?P<mark>[^\s()\\"]{0,16})\((?P<raw>.*?)(?:\)(?P=mark)"|\Z)
    | r(?P<hashes>\#{1,8})"(?P<rust>.*?)(?:"(?P=hashes)|\Z)
    | @"(?P<verbatim>(?>(?:[^"]++|""){1,999})*)"?
    | (?P<prefix>[rRbBfF]{1,2}|u8|[uUL])?
      (?: (?P<triple>\"\"\"|''')(?P<long>.*?)(?:(?<!\\)(?P=triple)|\Z)
        | "(?P<double>(?>(?:\\\r\n|\\.|[^"\\\n]++){1,999})*)"?
        | '(?P<single>(?>(?:\\.|[^'\\\n]++){1,999})*)'? )
    | (?P<name>\w++)
    """,
    re.VERBOSE | re.DOTALL,
)
_BETWEEN_PIECES = re.compile(r"(?>(?:[\s+,\\]++|<<|/\*.*?\*/|//[^\n]*+|#[^\n]*+|;\s*+\w++\s*+(?:\+=|<<))*)", re.DOTALL)
_ESCAPE = r"\\(?:\r?\n|x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "\n": "", "\r\n": "", "\\": "\\", '"': '"', "'": "'"}
_FENCED = re.compile(r"\A\s*+```[\w+ -]*+\r?\n(.*?)^```\s*+\Z", re.DOTALL | re.MULTILINE)
_STRINGIFIED = re.compile(r"(?m)^[^(){}#\n]{0,300}?\b\w{0,40}(?:STRINGI[FZ]\w*+|_QUOTE)\s*+\(")
_BODIES = ("raw", "rust", "verbatim", "long", "double", "single")

Quoting = Literal["none", "macro", "raw", "verbatim", "long", "short", "added"]
"""How text is written in its file: as it is, as a macro's argument, in a raw literal, in C#'s `@"..."`, with escapes
in a literal of several lines or of one; or not at all, like the line end that is put between two literals."""


class Chunk(NamedTuple):
    """A piece of the source, and the range of the file that it was read from."""

    text: str
    start: int
    end: int
    quoting: Quoting = "none"
    doubles_braces: bool = False
    """As in Python's f-strings."""


def unwrap(text: str) -> str:
    """The source in a file's text. Plain source comes back as it is."""
    return "".join(chunk.text for chunk in chunks(text))


def chunks(text: str) -> list[Chunk]:
    """The pieces of the source, in order."""
    start, end = fenced.span(1) if (fenced := _FENCED.match(text)) else (0, len(text))
    inner = text[start:end]
    found = _stringified(inner) or _in_literals(inner) or [Chunk(inner, 0, len(inner))]
    return [chunk._replace(start=chunk.start + start, end=chunk.end + start) for chunk in found] if start else found


def escapes(chunk: Chunk, text: str) -> Iterator[tuple[re.Match[str], str]]:
    """What a chunk of the file `text` writes otherwise than it reads, each with its value."""
    if pattern := _escape_pattern(chunk.quoting, chunk.doubles_braces):
        yield from ((match, _unescaped(match)) for match in pattern.finditer(text, chunk.start, chunk.end))


def _stringified(text: str) -> list[Chunk]:
    """The arguments of the `STRINGIFY(...)` calls, if one holds a kernel and no kernel stands before the first."""
    found: list[Chunk] = []
    call = _STRINGIFIED.search(text) if "STRINGI" in text or "_QUOTE" in text else None
    if call and KERNEL.search(text, 0, call.end()):
        return []
    while call and (end := _closing(text, call.end())):
        found += [Chunk("\n", found[-1].end, found[-1].end, "added")] if found else []
        found.append(Chunk(text[call.end() : end], call.end(), end, "macro"))
        call = _STRINGIFIED.search(text, end)
    return found if any(KERNEL.search(chunk.text) for chunk in found) else []


def _closing(text: str, start: int) -> int | None:
    """The offset of the parenthesis that closes the one just before `start`."""
    depth = 1
    for token in tokenize(text, start):
        depth += (token.text == "(") - (token.text == ")")
        if not depth:
            return token.start
    return None


def _in_literals(text: str) -> list[Chunk]:
    """The literals that hold kernels and their helpers. A fragment with no kernel counts if it can be nothing else."""
    first = next((token for token in tokenize(text) if token.kind not in LAYOUT), None)
    begins_with_one = first is not None and text.startswith(('"', 'R"'), first.start)
    if not (begins_with_one or 'R"' in text or ("kernel" in text and ('"' in text or "'" in text))):
        return []
    outside, runs = _literals(text)
    texts = ["".join(chunk.text for chunk in run) for run in runs]
    if begins_with_one and not outside.strip(" \t\r\n;"):
        wanted = runs
    elif KERNEL.search(outside.lower()):
        return []
    else:
        has_kernel = any(map(KERNEL.search, texts))
        wanted = [
            run
            for run, value in zip(runs, texts, strict=True)
            if has_kernel or run[0].quoting == "raw"
            if KERNEL.search(value) or (_HELPER.search(value) and not _SHADER.search(value))
        ]
    return [chunk for run in wanted for chunk in (*run, Chunk("\n", run[-1].end, run[-1].end, "added"))][:-1]


def _literals(text: str) -> tuple[str, list[list[Chunk]]]:
    """What stands outside literals, comments and directives; and the runs of literals that the host joins."""
    outside, runs = [], list[list[Chunk]]()
    position, last_end, depth = 0, 0, 0
    for match in _LITERAL.finditer(text):
        if match["name"]:
            continue
        outside.append(text[position : match.start()])
        position = match.end()
        if match["skipped"] is None:
            gap = _BETWEEN_PIECES.fullmatch(text, last_end, match.start()) if runs else None
            if gap is None and depth > 0 and _SPLICED.fullmatch(text, last_end, match.start()):
                # What the host fills in keeps its name, so that the compiler misses that and not the rest.
                names = re.findall(r"\w+", text[last_end : match.start()])[-1:]
                runs[-1] += [Chunk(name, last_end, last_end, "added") for name in names]
            elif gap is None:
                runs.append([])
                depth = 0
            elif "," in gap[0] and not runs[-1][-1].text.endswith("\n"):
                runs[-1].append(Chunk("\n", last_end, last_end, "added"))
            runs[-1].append(chunk := _chunk(match))
            depth += sum(map(chunk.text.count, "({")) - sum(map(chunk.text.count, ")}"))
            last_end = match.end()
    return " ".join([*outside, text[position:]]), runs


def _chunk(match: re.Match[str]) -> Chunk:
    body = next(name for name in _BODIES if match[name] is not None)
    prefix = (match["prefix"] or "").lower()
    quoting: Quoting = "verbatim" if body == "verbatim" else "long" if body == "long" else "short"
    if body in ("raw", "rust") or "r" in prefix:
        quoting = "raw"
    pattern = _escape_pattern(quoting, "f" in prefix)
    value = pattern.sub(_unescaped, match[body]) if pattern else match[body]
    return Chunk(value, *match.span(body), quoting, "f" in prefix)


def _escape_pattern(quoting: Quoting, doubles_braces: bool) -> re.Pattern[str] | None:
    forms = [_ESCAPE] * (quoting in ("long", "short")) + ['""'] * (quoting == "verbatim")
    forms += [r"\{\{|\}\}"] * doubles_braces
    return re.compile("|".join(forms), re.DOTALL) if forms else None


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    if escape[0][0] != "\\":
        return code
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if code[0] == "x" and len(code) > 1 else _ESCAPES.get(code, escape[0])
