"""Follows a program's `#include`s to the files that a compiler would read.

`#if` is not evaluated, so the files of every branch are taken, and one that is missing is left for the compiler to
miss.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol

from worker.sources.macros import Macros
from worker.sources.model import SOURCE
from worker.syntax.options import split_options, unquoted

_DIRECTIVE = re.compile(
    r"#[ \t]*+(?P<keyword>include|define|undef|if|elif)\b[ \t]*+(?P<rest>(?>(?:[^\\\r\n]++|\\\r?\n|\\){1,999})*)"
)
_LITERAL = re.compile(r'"[^"]+"|<[^>]+>')
_BEFORE_COMMENT = re.compile(r"(?:(?!\s/[/*]|(?<=\))/[/*]).){0,1000}", re.DOTALL)
_HAS_INCLUDE = re.compile(r'__has_include\s*+\(\s*+("[^"]{1,300}"|<[^>]{1,300}>)')
_MOST_INCLUDES = 50_000
_MOST_ROUNDS = 20


class Directive(NamedTuple):
    """An `include`, a `define`, an `undef` or a `has_include`, and what follows the keyword."""

    keyword: str
    operand: str
    start: int
    """The operand's offset."""


class Found(NamedTuple):
    """The file that an `#include` means."""

    name: str
    path: str
    """The path by which it was reached, whose folder is searched first for its own includes."""
    text: str


class Finder(Protocol):
    """Where files come from."""

    def find(self, written: str, folders: Sequence[str]) -> tuple[Found, str] | None:
        """The file of this name in the first of the folders that has it, and that folder."""
        ...


@dataclass(slots=True)
class Resolved:
    """What a program includes. `includes` and `folders` are as in a `Layout`."""

    headers: dict[str, Found] = field(default_factory=dict)
    includes: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    folders: dict[str, None] = field(default_factory=dict)


def directives(text: str) -> Iterator[Directive]:
    """A file's directives that bear on what it includes."""
    for match in _DIRECTIVE.finditer(text):
        line_start = max(match.start() - 200, 0)
        if text[line_start : match.start()].replace("\r", "\n").rpartition("\n")[2].strip(" \t\f\ufeff"):
            continue
        keyword, rest, start = match["keyword"], match["rest"], match.start("rest")
        if keyword in ("if", "elif"):
            yield from (Directive("has_include", asked[1], start) for asked in _HAS_INCLUDE.finditer(rest))
        elif keyword != "include":
            yield Directive(keyword, rest, start)
        elif (operand := _LITERAL.match(rest) or _BEFORE_COMMENT.match(rest)) and operand[0].strip():
            yield Directive(keyword, operand[0].rstrip(), start)


def include_folders(options: str) -> list[str]:
    """The folders that `-I` names."""
    folders = [option.text[2:].strip() for option in split_options(options) if option.text.startswith("-I")]
    return [unquoted(folder) for folder in folders if folder]


def resolve(sources: Sequence[tuple[str, str]], macros: Macros, search: Sequence[str], finder: Finder) -> Resolved:
    """`sources` are the texts that make the source, each after its folder. `search` is the include path."""
    resolved = Resolved()
    includes = [(SOURCE, folder, each) for folder, text in sources for each in _includes(text, macros)]
    meanings: dict[tuple[str, str], list[tuple[Found, str] | None]] = {}
    # A macro that an `#include` uses may be defined in a file that is read later, so those are looked at again.
    for _ in range(_MOST_ROUNDS):
        count, seen = len(resolved.headers), set()
        for _, folder, (_, operand, _) in islice(includes, _MOST_INCLUDES):  # The list grows meanwhile.
            if (key := (folder, operand)) in seen or (key in meanings and operand[0] in '"<'):
                continue
            seen.add(key)
            meanings[key] = [
                finder.find(name[1:-1].replace("\\", "/"), [folder, *search] if name[0] == '"' else search)
                for name in macros.names(operand)
            ]
            for found, _ in filter(None, meanings[key]):
                if found.name not in resolved.headers:
                    resolved.headers[found.name] = found
                    beside = posixpath.dirname(found.path)
                    includes += [(found.name, beside, each) for each in _includes(found.text, macros)]
        if len(resolved.headers) == count:
            break
    found_somewhere = {operand for (_, operand), each in meanings.items() if any(each)}
    for name, folder, directive in includes[:_MOST_INCLUDES]:
        if directive.operand in found_somewhere:
            _record(resolved, name, directive, meanings[folder, directive.operand])
    return resolved


def _includes(text: str, macros: Macros) -> Iterator[Directive]:
    """A file's includes. Its macros are added to `macros` on the way."""
    for directive in directives(text):
        if directive.keyword == "define":
            macros.define(directive.operand)
        elif directive.keyword == "undef":
            macros.undefine("".join(directive.operand.split()[:1]))
        else:
            yield directive


def _record(resolved: Resolved, name: str, directive: Directive, meanings: list[tuple[Found, str] | None]) -> None:
    """An `#include` with one meaning is given its file. For any other, the compiler gets the folders to search."""
    names = {each[0].name if each else "" for each in meanings}
    if directive.keyword == "include":
        only = names.pop() if len(names) == 1 else ""
        resolved.includes.setdefault(name, {}).setdefault(directive.operand, []).append(only)
        if only:
            return
    resolved.folders |= {folder: None for _, folder in filter(None, meanings)}
