"""Pointers that are assigned, cast or returned across address spaces.

The declared side is changed to the space that the pointer really has. A cast between spaces would build on some
compilers too, and read the wrong memory.
"""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.fixers.engine.types import pointer_space
from worker.fixers.hoisting import split_declaration
from worker.syntax.declarations import Declaration
from worker.syntax.edits import Edit, before, remove, replace
from worker.syntax.language import TAGS
from worker.syntax.tree import Tree
from worker.syntax.words import Word

FAMILY = "address-space-mismatch"
_TYPE = r"'([^']*)'(?: \(aka '([^']*)'\))?"
MISMATCH = re.compile(
    rf"(passing|initializing|assigning|casting|returning) {_TYPE} [a-z ]+ {_TYPE} changes address space of"
)


def mismatched_spaces(case: Case) -> Iterator[Proposal]:
    """Declare each pointer in the address space of the value that it receives."""
    tree, found = case.tree, list(case.matching(MISMATCH))
    if not found or found[0][1][1] == "passing":
        return
    changes: dict[Word, list[Edit]] = {}
    names = []
    for word, match in found:
        verb, first, second = match[1], pointer_space(match[3] or match[2]), pointer_space(match[5] or match[4])
        actual, declared = (second, first) if verb == "initializing" else (first, second)
        if verb == "casting":
            changes = {cast: _set_cast(tree, cast, actual) for cast in _casts(tree, word, declared)} | changes
        elif verb != "passing" and (target := _target(tree, word, verb)):
            names.append(target.name.text)
            for each in tree.functions(target.name.text) if target.kind == "function" else [target]:
                changes.setdefault(each.first, set_space(tree, each, actual))
    title = f"Give {listed(names) or 'the cast'} the address space of what it points to"
    yield Proposal(FAMILY, title, [edit for edits in changes.values() for edit in edits])


def set_space(tree: Tree, declaration: Declaration, space: str) -> list[Edit]:
    """Make a pointer point into a space. One of several in a declaration is split off first, to change next time."""
    if len(declaration.group) > 1:
        return split_declaration(declaration)
    if (
        not declaration.stars
        and not declaration.is_array
        and (edits := _spell_out(tree, declaration.specifiers[-1], space))
    ):
        return edits
    return set_specifiers(tree, declaration.specifiers, space)


def _spell_out(tree: Tree, name: Word, space: str) -> list[Edit]:
    """Write a pointer's typedef out in this one place, since its other uses may be right."""
    alias = tree.declaration(name)
    if not alias or alias.kind != "typedef" or not alias.stars:
        return []
    kept = [word.text for word in alias.specifiers if word.text != "typedef" and not tree.space([word])]
    return [replace(name, " ".join([*_keyword(tree, space, name).split(), *kept, "*" * len(alias.stars)]))]


def _keyword(tree: Tree, space: str, at: Word) -> str:
    return "" if space in ("private", "generic") else tree.spell(space, at)


def set_specifiers(tree: Tree, specifiers: list[Word], space: str) -> list[Edit]:
    """Put these specifiers in a space, spelt as the program spells it."""
    keyword = _keyword(tree, space, specifiers[0])
    for word in specifiers:
        if tree.space([word]) == space:
            return []
        if tree.space([word]):
            return [replace(word, keyword) if keyword else remove(word)]
    first = next((word for word in specifiers if word.text not in ("static", "inline", "extern")), specifiers[0])
    return [before(first, f"{keyword} ")] if keyword else []


def _casts(tree: Tree, word: Word, declared: str) -> list[Word]:
    """The opening parenthesis of the pointer cast at this word, or of the one in its macro."""
    if word.text == "(" and word.next.next is word.partner and _spell_out(tree, word.next, ""):
        return [word]
    casts = [
        each
        for each in tree.reach(word)
        if each.text == "(" and each.next.kind == "name" and each.partner.prev.text in ("*", "const", "restrict")
        if (tree.space(each.through(each.partner)) or "private") == declared.replace("generic", "private")
    ]
    return casts if len(casts) == 1 or len({cast.directive for cast in casts}) == 1 else []


def _set_cast(tree: Tree, cast: Word, space: str) -> list[Edit]:
    if cast.next.next is cast.partner:
        return _spell_out(tree, cast.next, space)
    return set_specifiers(tree, [word for word in cast.through(cast.partner) if word.kind == "name"], space)


def _target(tree: Tree, word: Word, verb: str) -> Declaration | None:
    """The variable, member or function that receives the pointer. A kernel's parameters are left as they are."""
    if verb == "returning":
        return tree.function_around(word)
    if word.text in tree.macros:
        names = [each.prev for each in tree.reach(word) if each.text == "="]
        found = [each for name in names if (each := tree.declaration(name)) and each.stars]
        if len(found) == 1:
            return found[0]
    name = _assigned_name(word)
    if name.is_member:
        members = [each for each in tree.declarations if each.kind == "member" and each.name.text == name.text]
        if len(members) > 1 and (holder := tree.declaration(_array_name(name.prev.prev))):
            members = [each for each in _members(tree, holder) if each in members]
        return members[0] if len(members) == 1 else None
    declaration = tree.declaration(name)
    if declaration and not declaration.stars and not declaration.is_array and word.parent.prev is declaration.equals:
        # `view v = {buffer, 4};`
        pairs = zip(word.parent.items(), _members(tree, declaration), strict=False)
        if member := next((each for item, each in pairs if each.stars and word in item), None):
            return member
    return None if declaration is None or tree.is_kernel(declaration.owner) else declaration


def _assigned_name(word: Word) -> Word:
    """The name left of the `=` at, just after or before this word."""
    if word.kind == "name" and word.next.text in ("=", "[", ")") and word.prev.text not in ("=", "&", ",", "{"):
        return word
    for _ in range(200):
        if word.text in ("=", ";", ""):
            break
        word = word.prev
    return _array_name(word.prev)


def _array_name(last: Word) -> Word:
    while last.text == "]" and last.partner:
        last = last.partner.prev
    return last


def _members(tree: Tree, holder: Declaration) -> list[Declaration]:
    """The members of the struct that is this declaration's type, by its tag or its typedef."""
    names = {word.text for word in holder.specifiers} - TAGS
    return [
        each
        for each in tree.declarations
        if each.kind == "member" and names & {each.first.parent.prev.text, each.first.parent.after.text}
    ]
