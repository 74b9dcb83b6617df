"""Find the kernel in what was pasted: inside a host program's string literal, or printed in a log."""

import re

from worker.syntax.tokens import tokenize

_KERNEL = re.compile(r"\b(?:(?:__)?kernel\b[^;{}]{0,300}?\bvoid|void\s++(?:__)?kernel)\s+\w+\s*\(")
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
_ESCAPE = re.compile(r"\\(\r?\n|x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "\n": "", "\r\n": "", "\\": "\\", '"': '"', "'": "'"}
_FENCED = re.compile(r"\A\s*+```[\w+ -]*+\r?\n(.*?)^```\s*+\Z", re.DOTALL | re.MULTILINE)
_STRINGIFIED = re.compile(r"(?m)^[^(){}#\n]{0,300}?\b\w{0,40}STRINGI[FZ]\w*+\s*+\(")
_PRINTED = re.compile(r"(?im)^[^\w\n]{0,40}(?:(?:opencl|kernel|program) )?source(?: code)?(?: was| is)?[^\w\n]{0,40}\n")
_PRINTED_END = re.compile(r"(?im)^(?:[-=*#]{3,} ?(?:build log|end\b|log\b)|[-=]{3,}\s*$|(?:program )?build log\b|```)")
_NUMBERED = re.compile(r"(?m)^ {0,6}(\d{1,6})(?:[:|] ?|\t| |$)")


def unwrap(kernel: str) -> str:
    """The source inside a host program's string literal or a Markdown fence. Plain source comes back as it is."""
    if fenced := _FENCED.match(kernel):
        kernel = fenced[1]
    if "kernel" not in kernel:
        return kernel
    if "STRINGI" in kernel and (stringified := _stringified(kernel)):
        return stringified
    if '"' not in kernel and "'" not in kernel:
        return kernel
    outside, texts = _literals(kernel)
    if not any(map(_KERNEL.search, texts)) or _KERNEL.search(outside.lower()):
        return kernel
    return "\n".join(
        text for text in texts if _KERNEL.search(text) or (_HELPER.search(text) and not _SHADER.search(text))
    )


def extract(log: str) -> str | None:
    """The kernel that a log prints under a heading such as Boost.Compute's `--- source ---`, or None."""
    if "void" not in log:
        return None
    log = log.replace("\r\n", "\n")
    headings = [heading for _, heading in zip(range(20), _PRINTED.finditer(log), strict=False)]
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        text = log[heading.end() : following.start() if following else len(log)]
        if end := _PRINTED_END.search(text, len(text) - len(text.lstrip("-= \n"))):
            text = text[: end.start()]
        else:
            text = text[: text.rfind("}") + 1] + "\n"
        if _KERNEL.search(source := _without_line_numbers(text)):
            return source
    return None


def _stringified(text: str) -> str | None:
    """The argument of a `STRINGIFY(...)` call that holds a kernel, where no kernel stands before it."""
    if not (call := _STRINGIFIED.search(text)) or _KERNEL.search(text, 0, call.end()):
        return None
    depth, rest = 1, text[call.end() :]
    for token in tokenize(rest):
        depth += (token.text == "(") - (token.text == ")")
        if not depth:
            return rest[: token.start] if _KERNEL.search(rest, 0, token.start) else None
    return None


def _literals(text: str) -> tuple[str, list[str]]:
    """What stands outside literals and comments, and the literals' values with adjacent ones joined."""
    outside, runs = [], list[list[str]]()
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
                runs[-1] += re.findall(r"\w+", text[last_end : match.start()])[-1:]
            elif gap is None:
                runs.append([])
                depth = 0
            elif "," in gap[0] and not runs[-1][-1].endswith("\n"):
                runs[-1].append("\n")
            runs[-1].append(value := _value(match))
            depth += sum(map(value.count, "({")) - sum(map(value.count, ")}"))
            last_end = match.end()
    return " ".join([*outside, text[position:]]), ["".join(run) for run in runs]


def _value(match: re.Match[str]) -> str:
    if raw := match["raw"] or match["rust"]:
        return raw
    if match["verbatim"]:
        return match["verbatim"].replace('""', '"')
    prefix = (match["prefix"] or "").lower()
    body = match["long"] or match["double"] or match["single"] or ""
    body = body if "r" in prefix else _ESCAPE.sub(_unescaped, body)
    return body.replace("{{", "{").replace("}}", "}") if "f" in prefix else body


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if code[0] == "x" and len(code) > 1 else _ESCAPES.get(code, escape[0])


def _without_line_numbers(text: str) -> str:
    numbers = [int(number) for number in _NUMBERED.findall(text)]
    counts_lines = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return _NUMBERED.sub("", text) if counts_lines and len(numbers) >= len(text.strip().splitlines()) else text
