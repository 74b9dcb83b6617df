"""Checks build options before a compiler sees them.

An option passes if it defines a macro, names an include folder, or is a plain word that is not on the list below. So a
misspelt or foreign option reaches the compiler and is rejected as it was for the reporter. Drivers disagree about
quotes, so each word of a quoted option is checked as if it stood alone.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_QUOTING = str.maketrans("", "", "\"'\\")

_TAKES_A_VALUE = (
    r"X[\w-]*|mllvm|load|(?:add-)?plugin[\w-]*|include[\w-]*|i(?:macros|system|quote|dirafter|sysroot|prefix)[\w-]*"
    r"|i(?:with|vfs|framework|gc_opts)[\w-]*|[osxBFL]|M[FJQT]|output|language|config[\w-]*|specs|sysroot|target|prefix"
    r"|(?:resource|working|gcc|ccc|dependency|serialize|mlink)-[\w-]+"
)
_FORBIDDEN = re.compile(
    rf"--?(?:(?P<valued>{_TAKES_A_VALUE})|(?:{_TAKES_A_VALUE})=.*"
    # Other programs, plug-ins and pass-through.
    r"|[XB].*|W[alp],.*|cc1.*|driver-mode.*|f(?:pass-)?plugin.*|fuse-ld.*|ld-path.*|(?:include|imacros).*"
    # Files read or written.
    r"|o.*\..*|M[A-Z]*|save-.*|dump.*|f(?:module|implicit-module|profile|crash|time-trace|save-|proc-stat|embed).*"
    r"|f[\w-]*(?:list|file|path|dir)=.*|gen-.*"
    # Anything but compiling, which would pass for a build.
    r"|[ESv]|###|help.*|version|print-.*|emit-.*|ast-.*|preprocess|autocomplete.*|fdriver-only|verify.*)"
)
_ONLY_WRITES = re.compile(r"--?(?:o|output|M[A-Z]*|save-[\w-]*|dump[\w-]*|v|ftime-trace|s)(?:[ =].*)?")
_NUL = re.compile("[\0\u2400]")
_PLAIN = re.compile(r"-[^/]*")
_FOLDER_HERE = re.compile(r"(?!/)(?!.*\.\.)[\w./+][\w./+-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class Checked:
    """Options as the compiler gets them, and those that it does not."""

    passed: str
    withheld: list[str]

    @property
    def may_change_verdict(self) -> bool:
        """Whether a withheld option could decide if the program builds. Those that only write files cannot."""
        return not all(map(_ONLY_WRITES.fullmatch, self.withheld))


def check(options: str, *, headers: bool = False) -> Checked:
    """Keep all that is harmless, as it was written.

    An include folder on the reporter's machine becomes `.`, where submitted headers lie; with `headers`, that
    folder is searched in any case.
    """
    passed: list[str] = []
    withheld: list[str] = []
    for option in _options(options):
        flag = option[0].translate(_QUOTING)
        if flag.startswith("-I") and (flag != "-I" or len(option) > 1):
            folder = option[-1] if len(option) > 1 else option[0][2:]
            passed.append(" ".join(option) if _FOLDER_HERE.fullmatch(folder) and option[0][0] == "-" else "-I .")
        elif _harmless(option):
            passed.append(" ".join(option))
        else:
            withheld.append(" ".join(option))
    if headers and "-I ." not in passed:
        passed.insert(0, "-I .")
    return Checked(" ".join(passed), withheld)


def split(options: str) -> list[str]:
    """Checked options as the arguments of a program, without the quotes that only hold words together."""
    return [_unquote(token) for token in _TOKEN.findall(options)]


def _unquote(token: str) -> str:
    return re.sub(r"""(?<!\\)"([^"]*\s[^"]*)"|^"([^"]*)"$""", lambda match: match[1] or match[2] or "", token)


def _options(options: str) -> Iterator[list[str]]:
    """Each option, with its value if that is a word of its own."""
    tokens = _TOKEN.findall(options)[::-1]
    while tokens:
        option = [tokens.pop()]
        flag = option[0].translate(_QUOTING)
        forbidden = _FORBIDDEN.fullmatch(flag)
        passes_on = flag.startswith("-X") or flag == "-mllvm"
        valued = flag in ("-D", "-U", "-I") or (forbidden and forbidden["valued"])
        if tokens and valued and (passes_on or not tokens[-1].startswith("-")):
            option.append(tokens.pop())
        yield option


def _harmless(option: list[str]) -> bool:
    words = " ".join(option).translate(_QUOTING).split()
    if any(_NUL.search(word) or word.startswith("@") or _FORBIDDEN.fullmatch(word) for word in words):
        return False
    defines = bool(words) and words[0].startswith(("-D", "-U"))
    return all(_plain(word, in_macro=defines) for word in words[defines:])


def _plain(word: str, *, in_macro: bool) -> bool:
    """Whether a word names nothing outside the scratch folder, even if it is taken for an option or a file."""
    if word.startswith("-"):
        return bool(_PLAIN.fullmatch(word)) or (in_macro and word[1] in "0123456789.(")
    return not re.match(r"/+[A-Za-z_.]", word) and ".." not in word.split("/")
