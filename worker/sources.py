"""Find the kernel in what was pasted: inside a host program's string literal, or printed in a log."""

import re

_KERNEL = re.compile(r"\b(?:__)?kernel\b[^;{}]{0,300}?\bvoid\s+\w+\s*\(")
_LITERAL = re.compile(
    r"""
      (?P<skipped>/\*.*?(?:\*/|\Z)|//[^\n]*+|\#[^\n"']*+|'(?:\\.|[^'\\\n])')
    | (?:u8|[uUL])?R"(?P<mark>[^\s()\\"]{0,16})\((?P<raw>.*?)(?:\)(?P=mark)"|\Z)
    | (?P<prefix>[rRbBfF]{1,2}|u8|[uUL])?
      (?: (?P<triple>\"\"\"|''')(?P<long>.*?)(?:(?<!\\)(?P=triple)|\Z)
        | "(?P<double>(?:\\\r\n|\\.|[^"\\\n])*+)"?
        | '(?P<single>(?:\\.|[^'\\\n])*+)'? )
    | (?P<name>\w++)
    """,
    re.VERBOSE | re.DOTALL,
)
_BETWEEN_PIECES = re.compile(r"(?:[\s+,\\]|<<|/\*.*?\*/|//[^\n]*+|#[^\n]*+|;\s*+\w++\s*+(?:\+=|<<))*+", re.DOTALL)
_ESCAPE = re.compile(r"\\(\r?\n|x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "\n": "", "\r\n": "", "\\": "\\", '"': '"', "'": "'"}
_FENCED = re.compile(r"\A\s*+```[\w+ -]*+\r?\n(.*?)^```\s*+\Z", re.DOTALL | re.MULTILINE)
_STRINGIFIED = re.compile(r"\A[^(){}#]{0,300}?\b\w*STRINGI[FZ]\w*\s*\((.*)\)\s*+;?\s*+\Z", re.DOTALL)
_PRINTED = re.compile(r"(?im)^[^\w\n]{0,40}(?:(?:opencl|kernel|program) )?source(?: code)?(?: was| is)?[^\w\n]{0,40}\n")
_PRINTED_END = re.compile(r"(?im)^(?:[-=*#]{3,} ?(?:build log|end\b|log\b)|[-=]{3,}\s*$|(?:program )?build log\b|```)")
_NUMBERED = re.compile(r"(?m)^ {0,6}(\d{1,6})(?:[:|] ?|\t| |$)")


def unwrap(kernel: str) -> str:
    """The source inside a C, C++ or Python string literal or a Markdown fence. Plain source comes back as it is."""
    if fenced := _FENCED.match(kernel):
        kernel = fenced[1]
    if "kernel" not in kernel:
        return kernel
    if stringified := _STRINGIFIED.match(kernel):
        return stringified[1] if _KERNEL.search(stringified[1]) else kernel
    if '"' not in kernel and "'" not in kernel:
        return kernel
    outside, texts = _literals(kernel)
    sources = [text for text in texts if _KERNEL.search(text)]
    return "\n".join(sources) if sources and not _KERNEL.search(outside.lower()) else kernel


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


def _literals(text: str) -> tuple[str, list[str]]:
    """What stands outside literals and comments, and the literals' values with adjacent ones joined."""
    outside, runs = [], list[list[str]]()
    position, last_end = 0, 0
    for match in _LITERAL.finditer(text):
        if match["name"]:
            continue
        outside.append(text[position : match.start()])
        position = match.end()
        if match["skipped"] is None:
            gap = _BETWEEN_PIECES.fullmatch(text, last_end, match.start()) if runs else None
            if gap is None:
                runs.append([])
            elif "," in gap[0] and not runs[-1][-1].endswith("\n"):
                runs[-1].append("\n")
            runs[-1].append(_value(match))
            last_end = match.end()
    return " ".join([*outside, text[position:]]), ["".join(run) for run in runs]


def _value(match: re.Match[str]) -> str:
    if match["raw"] is not None:
        return match["raw"]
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
