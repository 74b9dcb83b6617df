"""Declarations, found by their shape, and the declaration that each name refers to."""

from __future__ import annotations

import sys
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from worker.syntax.language import ATTRIBUTES, QUALIFIERS, STATEMENTS, TAGS, TYPES
from worker.syntax.words import Span, Word

Kind = Literal["variable", "parameter", "function", "member", "typedef"]
_AFTER_NAME = frozenset({"=", ",", ";", "[", "(", ")", ":", ""}) | ATTRIBUTES


@dataclass(eq=False, slots=True)
class Declaration:
    """One declared name. In `static float a, *b = 0;` the two share `specifiers`, `first` and `group`."""

    kind: Kind
    name: Word
    first: Word
    specifiers: list[Word]
    declarator: Span
    """From the first `*` or the name to the end of the initializer."""
    stars: list[Word]
    equals: Word | None
    group: list[Declaration]
    parameters: list[Declaration] = field(default_factory=list)
    body: Word | None = None
    """A function's opening brace."""
    owner: Declaration | None = None
    """A parameter's function."""

    @property
    def is_array(self) -> bool:
        """Whether brackets follow the name."""
        return self.name.next.text == "["

    @property
    def is_global(self) -> bool:
        """Whether it stands at program scope."""
        return not self.first.parent

    @property
    def whole(self) -> Span:
        """All of the declaration, with its semicolon or its body."""
        last = self.group[-1].declarator.last
        return Span(self.first, self.body.partner if self.body else last.next if last.next.text == ";" else last)

    @property
    def scope_end(self) -> int:
        """The offset at which the name goes out of scope."""
        bracket = self.first.parent
        if self.owner and self.owner.body:
            bracket = self.owner.body
        elif bracket.prev.text == "for":
            return statement_end(bracket.partner.next).end
        return bracket.partner.end if bracket.partner else sys.maxsize


def statement_end(word: Word) -> Word:
    """The last word of the statement that starts here, short of any `else`."""
    for _ in range(200):
        if word.text == "{" and word.prev.text != "=":
            return word.partner
        if word.text == ";" or not word.after:
            break
        word = word.after
    return word


def find_declarations(chain: list[Word]) -> list[Declaration]:
    """The declarations in a file's code or a macro's body."""
    found: list[Declaration] = []
    lists: set[Word] = set()
    read_to: dict[Word, int] = {}
    for word in chain:
        if word.text == "{" and (word.prev.text == "=" or word.parent in lists):
            lists.add(word)
        elif word.kind == "name" and word.parent not in lists and _starts_statement(word):
            if word.start < read_to.get(word.parent, 0):
                continue
            for declaration in _read(word, "member" if is_record(word.parent) else "variable"):
                found.append(declaration)
                found += declaration.parameters
                read_to[word.parent] = declaration.declarator.last.end
    return found


def bind(chain: list[Word], declarations: list[Declaration]) -> dict[Word, Declaration]:
    """For each name in the chain that a declaration in it introduces or is in scope for, that declaration."""
    declared = {declaration.name: declaration for declaration in declarations}
    visible: dict[str, list[tuple[int, Declaration]]] = defaultdict(list)
    bound = dict(declared)
    for word in chain:
        if declaration := declared.get(word):
            if declaration.kind != "member":
                visible[word.text].append((declaration.scope_end, declaration))
        elif (stack := visible.get(word.text)) and not word.is_member and word.prev.text not in TAGS:
            while stack and stack[-1][0] <= word.start:
                stack.pop()
            if stack:
                bound[word] = stack[-1][1]
    return bound


def is_record(brace: Word) -> bool:
    """Whether this brace opens a struct, a union or an enum."""
    word = brace.prev
    if word.kind == "name" and word.text not in TAGS:
        word = word.prev
    if word.text == ")" and word.partner.prev.text in ATTRIBUTES:
        word = word.partner.prev.prev
    return brace.text == "{" and word.text in TAGS


def _starts_statement(word: Word) -> bool:
    before = word.prev
    if before.text == "(":
        return before.prev.text == "for"
    if before.text == "}":
        return not is_record(before.partner)
    if before.text == ":":
        return before.prev.prev.text == "case" or before.prev.text == "default"
    return (before.text in ("", ";", "{") or before.kind == "stray") and word.parent.text in ("", "{")


def _read(first: Word, kind: Kind) -> list[Declaration]:
    """The names declared from `first` on, or none if no declaration starts here."""
    first, specifiers, word = _specifiers(first)
    if not (word.text == "*" or _opens_pointer(word)) and specifiers:
        word = specifiers.pop()
    if not specifiers and kind == "variable" and _opens_function(word):
        specifiers = [word]
    if not specifiers or specifiers[-1].text in TAGS or any(each.text in STATEMENTS for each in specifiers):
        return []
    if any(each.text == "typedef" for each in specifiers):
        kind = "typedef"
    group: list[Declaration] = []
    while declaration := _declarator(word, kind, first, specifiers, group):
        group.append(declaration)
        comma = declaration.declarator.last.next
        if kind == "parameter" or comma.text != ",":
            break
        word = comma.next
    return [] if group and _is_product(group[0]) else group


def _opens_function(word: Word) -> bool:
    """Whether this macro writes a function's head, as in `KERNEL(blur)(int n) {` or `KERNEL(blur, int n) {`."""
    following = word.next.after.after if word.next.after.text == "(" else word.next.after
    return not word.parent and not word.directive and word.next.text == "(" and following.text == "{"


def _is_product(declaration: Declaration) -> bool:
    """A macro's body need not be a statement, so `width * height` there is no pointer to a `width`."""
    first = declaration.first
    is_open = not (declaration.equals or declaration.body or declaration.declarator.last.next.text == ";")
    is_bare = len(declaration.specifiers) == 1 and first.text not in TYPES
    return bool(first.directive and not first.parent and declaration.stars and is_open and is_bare)


def _specifiers(first: Word) -> tuple[Word, list[Word], Word]:
    """The run of names from `first`, less attributes and macro calls; where it really starts, and what follows."""
    names: list[Word] = []
    word = first
    while word.kind == "name" or (word.text == "{" and is_record(word)):
        following = word.next.after
        is_call = word.next.text == "(" and word.text not in STATEMENTS
        if word.text == "{":
            names.append(word)
            word = word.after
        elif is_call and word.text in ATTRIBUTES:
            word = following
        elif is_call and following.kind == "name" and not (names and following.text in ATTRIBUTES):
            if word is first and following.line > following.prev.line:
                first = following
            word = following
        else:
            names.append(word)
            word = word.next
    return first, names, word


def _opens_pointer(word: Word) -> bool:
    """Whether this is the parenthesis of `(*rows)[4]`."""
    return word.text == "(" and word.next.text == "*" and word.partner.prev.prev is word.next and word.after.text == "["


def _declarator(
    start: Word, kind: Kind, first: Word, specifiers: list[Word], group: list[Declaration]
) -> Declaration | None:
    name, stars = start.next if _opens_pointer(start) else start, []
    while name.text == "*" or (name.kind == "name" and _qualifies(name)):
        stars += [name] if name.text == "*" else []
        name = name.next
    if name.kind != "name" or name.text in STATEMENTS or name.next.text not in _AFTER_NAME:
        return None
    last, equals = _declarator_end(start)
    declaration = Declaration(kind, name, first, specifiers, Span(start, last), stars, equals, group)
    if name.next.text == "(" and kind == "variable":
        declaration.kind = "function"
        declaration.body = last.next if last.next.text == "{" and last.next.partner else None
        for item in (name.next.after if name.next.after.text == "(" else name.next).items():
            declaration.parameters += _read(item.first, "parameter")
        for parameter in declaration.parameters:
            parameter.owner = declaration
    return declaration


def _qualifies(word: Word) -> bool:
    """Whether a name among a declarator's stars is a qualifier, or a macro for one, and not the declared name."""
    if word.next.text == "*":
        return word.text in QUALIFIERS
    return word.next.kind == "name" and word.next.text not in ATTRIBUTES


def _declarator_end(word: Word) -> tuple[Word, Word | None]:
    last, equals = word, None
    while word and word.text not in (",", ";", ")", "}"):
        if word.text == "{" and not (equals and last.text in ("=", ")") and last.partner.prev.kind != "name"):
            break
        if word.text == "=" and not equals:
            equals = word
        last = word.partner or word
        word = word.after
    return last, equals
