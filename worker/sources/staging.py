"""Builds a program away from its files: each `#include` is pointed at the header's copy in the sandbox."""

import posixpath
import re
from collections import Counter
from dataclasses import replace

from worker.model import Compiler, Outcome, Program
from worker.sources.includes import directives
from worker.sources.model import SOURCE, Layout
from worker.syntax.edits import Edit, edited

_FOLDER = "files"
_PLAIN = re.compile(r"[\w./+-]+", re.ASCII)  # Drivers disagree about any other character in an option.
_LINE_MARK = re.compile(r"""(?m)^[ \t]*+#[ \t]*+(?:line\b[ \t]*+\w++|\d++)(?:[ \t]++"[^"\n]*+"[ \t\d]*+)?""")


def staged(program: Program, layout: Layout) -> Program:
    """The program in a form that needs only its own headers, in the working folder. Every line keeps its number."""
    source = _pointed(program.source, layout, SOURCE)
    if len(layout.parts) > 1 or any(part.wrapped for part in layout.parts):
        source = without_line_marks(source)
    if not layout.headers:
        return replace(program, source=source)
    headers = {_path(layout, name): _pointed(text, layout, name) for name, text in program.headers.items()}
    folders = [f"{_FOLDER}/{folder}".removesuffix("/.") for folder in layout.folders if _PLAIN.fullmatch(folder)]
    # A folder exists only if a file is in it, and `../` cannot pass through one that does not.
    headers |= {f"{folder}/.folder": "" for folder in folders}
    return Program(source, " ".join([*(f"-I {folder}" for folder in folders), program.options]).strip(), headers)


def without_line_marks(text: str) -> str:
    """The text with blanks for its `#line` directives, so that a compiler reports true lines."""
    return _LINE_MARK.sub(lambda match: " " * len(match[0]), text)


class StagedCompiler:
    """A `Compiler` for programs of one layout. Its logs call the headers by their names in the program."""

    def __init__(self, compiler: Compiler, layout: Layout) -> None:
        self._compiler, self._layout = compiler, layout
        self._names = {_path(layout, name): name for name in layout.headers}

    def build(self, program: Program) -> Outcome:
        """Build the staged program."""
        outcome = self._compiler.build(staged(program, self._layout))
        if not self._names or f"{_FOLDER}/" not in outcome.log:
            return outcome
        paths = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        place = re.compile(rf"(?<![\w./-])(?:\./+)*({paths})(?=[:'\"\s]|$)")
        return replace(outcome, log=place.sub(lambda match: self._names[match[1]], _normalized(outcome.log)))


def _normalized(log: str) -> str:
    """A compiler prints a header's path as it was reached, with any `../` in it."""
    reached = re.compile(rf"\b{_FOLDER}/[^\s:]{{0,400}}?\./[^\s:]{{1,400}}")
    return reached.sub(lambda match: posixpath.normpath(match[0]), log)


def _path(layout: Layout, name: str) -> str:
    return f"{_FOLDER}/{layout.header(name).path}"


def _pointed(text: str, layout: Layout, name: str) -> str:
    if not (meant := layout.includes.get(name)):
        return text
    edits, seen = [], Counter[str]()
    for keyword, operand, start in directives(text):
        if keyword == "include" and (names := meant.get(operand)):
            header = names[min(seen[operand], len(names) - 1)]
            seen[operand] += 1
            if header:
                continued = "\\\n" * operand.count("\n")
                edits.append(Edit(name, start, start + len(operand), f'{continued}"{_path(layout, header)}"'))
    return edited(text, edits)
