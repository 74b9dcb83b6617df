"""Warnings that `-Werror` made fatal: silence the harmless ones in the source, or let them be warnings again."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.syntax.edits import Edit, after, before, wrap
from worker.syntax.language import ASSIGNMENTS
from worker.syntax.options import replace_option, split_options
from worker.syntax.words import Span, Word

_FAMILY = "warnings-as-errors"
_UNUSED = re.compile(r"^(?:unused (?:variable|parameter|function) '\w+'|(?:variable|parameter) '\w+' set but not used)")
_REDEFINED = re.compile(r"^'(\w+)' macro redefined")
_NO_CONST = re.compile(r"^initializing .* discards qualifiers")
_CONDITION = re.compile(r"^using the result of an assignment as a condition without parentheses")


def warning_as_error(case: Case) -> Iterator[Proposal]:
    """The option is left out only if that makes the first error go, which shows that it was a warning."""
    options = case.program.options
    fatal = [option for option in split_options(options) if option.text.startswith(("-Werror", "-pedantic-errors"))]
    if not fatal:
        return
    yield from _in_the_source(case)
    for option in reversed(fatal):
        options = replace_option(options, option.start, option.end, "")
    caveat = (
        "The warning stays, and may point at a real fault: " + case.first.text[:200].replace("`", "'").rstrip(".") + "."
    )
    yield Proposal(_FAMILY, f"Leave out {listed(option.text for option in fatal)}", [], caveat, options)


def _in_the_source(case: Case) -> Iterator[Proposal]:
    tree = case.tree
    if unused := {each.first: each for word, _ in case.matching(_UNUSED) if (each := tree.declaration(word))}:
        edits = [before(first, "__attribute__((unused)) ") for first in unused]
        yield Proposal(_FAMILY, f"Mark {listed(each.name.text for each in unused.values())} as unused", edits)
    if macros := {word: word.directive for word, _ in case.matching(_REDEFINED) if word.directive}:
        edits = [
            Edit(
                word.file.name, each.start, each.start, f"#undef {word.text}{word.file.newline}{word.file.indent(word)}"
            )
            for word, each in macros.items()
        ]
        caveat = "The later definition wins, as it did with the warning."
        yield Proposal(
            _FAMILY, f"Undefine {listed(word.text for word in macros)} before defining it again", edits, caveat
        )
    if pointers := [each for word, _ in case.matching(_NO_CONST) if (each := tree.declaration(word)) and each.stars]:
        edits = [after(each.specifiers[-1], " const") for each in pointers if len(each.group) == 1]
        yield Proposal(_FAMILY, f"Make {listed(each.name.text for each in pointers)} point to `const`", edits)
    if signs := [word for word, _ in case.matching(_CONDITION) if _is_whole_condition(word)]:
        edits = [edit for word in signs for edit in wrap(Span(word.parent.next, word.parent.partner.prev), "(", ")")]
        caveat = "This keeps the assignment. If a comparison was meant, write `==` instead."
        yield Proposal(_FAMILY, "Put the assignment in the condition in parentheses", edits, caveat)


def _is_whole_condition(sign: Word) -> bool:
    return sign.text in ASSIGNMENTS and sign.parent.prev.text in ("if", "while") and bool(sign.parent.partner)
