"""Small slips in C, most of them clang's own fix-its. Drivers give only the messages, so those are read."""

import re
from collections.abc import Callable, Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.syntax.edits import after, before, remove, replace
from worker.syntax.words import Span, Word

Fixit = Callable[[Case, Word, re.Match[str]], Proposal | None]


def suggested_edits(case: Case) -> Iterator[Proposal]:
    """Make the edit that the first error asks for, and the same kind of edit for the other errors."""
    for pattern, fixit in _FIXITS:
        found = [(word, proposal) for word, match in case.matching(pattern) if (proposal := fixit(case, word, match))]
        if found and found[0][0] is case.first.word:
            first = found[0][1]
            edits = dict.fromkeys(edit for _, each in found if each.title == first.title for edit in each.edits)
            yield Proposal(first.family, first.title, list(edits), first.caveat)
    if (file := case.first.file) and not case.first.word and file.code and case.first.text.startswith("expected ';'"):
        yield Proposal("syntax-error", "Add the missing `;`", [after(file.code[-1], ";")])


def _semicolon(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    """Add `;` only at a line's end: `x = a b` more likely lacks an operator, and `x = a; b;` would build."""
    last = word.prev if word.prev or not word.directive else word.file.between(0, word.directive.start)[-1]
    if last and (word.line > last.line or word.text == "}") and not _continues_the_line(word):
        return Proposal("syntax-error", "Add the missing `;`", [after(last, ";")])
    return None


def _continues_the_line(word: Word) -> bool:
    """Whether the next line has no effect of its own, and so is the rest of this one."""
    if word.kind == "number":
        return True
    following = word.next.after if word.next.text == "[" else word.next
    return (
        word.kind == "name"
        and word.text not in ("return", "break", "continue")
        and following.text in (";", "+", "-", "/")
    )


def _extraneous(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    if word.text != match[1]:
        return None
    caveat = "Check that it is not an opening bracket that is missing instead."
    return Proposal("syntax-error", f"Remove the extra `{word.text}`", [remove(word)], caveat)


def _last_brace(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    """Remove only the last of several braces: anywhere else, the block may have been closed too early."""
    if word.text != "}" or word.prev.text != "}" or word.next.text not in ("", "}"):
        return None
    return Proposal("syntax-error", "Remove the extra `}` at the end", [remove(word)])


def _closing(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    if word.text not in (";", "{"):
        return None
    caveat = f"The `{match[1]}` is put where the compiler missed it: check that it does not belong earlier."
    return Proposal("syntax-error", f"Add the missing `{match[1]}`", [after(word.prev, match[1])], caveat)


def _member_sign(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    sign = word if word.text in (".", "->") else word.prev
    if sign.text not in (".", "->"):
        return None
    return Proposal("type-mismatch", f"Write `{match[1]}` for `{sign.text}`", [replace(sign, match[1])])


def _tag(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    edits = [
        before(each, f"{match[1]} ")
        for each in case.tree.reach(word)
        if each.text == match[2] and each.prev.text != match[1]
    ]
    return Proposal("undeclared-identifier", f"Write `{match[1]} {match[2]}`", edits)


def _address(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    """Add `&` or `*` to a plain argument, where there is no doubt what the operator applies to."""
    following = word.next.after if word.next.text == "[" else word.next
    if word.kind != "name" or word.prev.text not in ("(", ",") or following.text not in (")", ","):
        return None
    caveat = "This is the compiler's guess at what was meant."
    return Proposal("type-mismatch", f"Pass `{match[1]}{word.text}`", [before(word, match[1])], caveat)


def _declaration_after_label(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    declares = any(each.first is word for each in case.tree.declarations)
    if word.prev.text != ":" or not declares:
        return None
    return Proposal("syntax-error", "Put a `;` between the label and the declaration", [after(word.prev, ";")])


def _prototype(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    """Declare a function that is defined further down before the one that calls it."""
    caller = case.tree.function_around(word)
    later = [each for each in case.tree.functions(match[1]) if each.body and each.name.file is word.file]
    if not caller or len(later) != 1 or not later[0].body or later[0].name.start < word.start:
        return None
    head = Span(later[0].first, later[0].body.prev).text
    edit = before(caller.first, f"{head};{word.file.newline * 2}")
    return Proposal("undeclared-identifier", f"Declare `{match[1]}` before it is called", [edit])


def _constant_size(case: Case, word: Word, match: re.Match[str]) -> Proposal | None:
    """An array's size that is a plain number in a variable. The rebuild fails if anything changes the variable."""
    words = (each for each in case.first.on_line if each.parent.text == "[") if word is case.first.word else ()
    sizes = [
        size
        for each in words
        if (size := case.tree.declaration(each)) and size.equals and not case.tree.specifier(size, {"const"})
    ]
    if not sizes:
        return None
    edits = [before(first, "const ") for first in dict.fromkeys(size.first for size in sizes)]
    return Proposal("unsupported-c-feature", f"Make `{sizes[0].name.text}` `const`", edits)


_FIXITS: tuple[tuple[re.Pattern[str], Fixit], ...] = (
    (re.compile(r"^expected ';' (?:after|at end of)"), _semicolon),
    (re.compile(r"^extraneous '([)\]])' (?:before|after)"), _extraneous),
    (re.compile(r"^extraneous closing brace"), _last_brace),
    (re.compile(r"^expected '([)\]])'$"), _closing),
    (re.compile(r"did you mean to use '(->|\.)'"), _member_sign),
    (re.compile(r"must use '(struct|union|enum)' tag to refer to type '(\w+)'"), _tag),
    (re.compile(r"; (?:take the address|dereference) with ([&*])"), _address),
    (re.compile(r"^expected expression|label followed by a declaration"), _declaration_after_label),
    (re.compile(r"(?:declaration of function|undeclared (?:function|identifier)) '(\w+)'"), _prototype),
    (re.compile(r"variable length arrays are not supported"), _constant_size),
)
