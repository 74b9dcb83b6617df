"""Pointers that are passed, assigned, cast or returned across address spaces.

The declared side is changed to the space that the pointer really has. A cast between spaces would build on some
compilers too, and read the wrong memory.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.fixers.engine.types import pointer_space, types_of
from worker.fixers.hoisting import split_declaration
from worker.syntax.declarations import Declaration
from worker.syntax.edits import Edit, after, before, edited, remove, replace
from worker.syntax.language import KERNEL, TAGS
from worker.syntax.tree import Tree
from worker.syntax.words import Span, Word

_FAMILY = "address-space-mismatch"
_TYPE = r"'([^']*)'(?: \(aka '([^']*)'\))?"
_MISMATCH = re.compile(
    rf"(passing|initializing|assigning|casting|returning) {_TYPE} [a-z ]+ {_TYPE} changes address space of"
)
_MOST_FUNCTIONS = 40

Signature = tuple[tuple[int, str], ...]
"""The parameters of a call, by position, that must change to another space."""


def mismatched_spaces(case: Case) -> Iterator[Proposal]:
    """Declare each pointer in the address space of the value that it receives."""
    tree, found = case.tree, list(case.matching(_MISMATCH))
    if not found:
        return
    if found[0][1][1] == "passing":
        yield from _parameters(case, [word for word, match in found if match[1] == "passing"])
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
    yield Proposal(_FAMILY, title, [edit for edits in changes.values() for edit in edits])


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
    return _set_specifiers(tree, declaration.specifiers, space)


def _spell_out(tree: Tree, name: Word, space: str) -> list[Edit]:
    """Write a pointer's typedef out in this one place, since its other uses may be right."""
    alias = tree.declaration(name)
    if not alias or alias.kind != "typedef" or not alias.stars:
        return []
    kept = [word.text for word in alias.specifiers if word.text != "typedef" and not tree.space([word])]
    return [replace(name, " ".join([*_keyword(tree, space).split(), *kept, "*" * len(alias.stars)]))]


def _keyword(tree: Tree, space: str) -> str:
    return "" if space in ("private", "generic") else tree.spell(space)


def _set_specifiers(tree: Tree, specifiers: list[Word], space: str) -> list[Edit]:
    keyword = _keyword(tree, space)
    for word in specifiers:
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
    return _set_specifiers(tree, [word for word in cast.through(cast.partner) if word.kind == "name"], space)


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


def _parameters(case: Case, places: list[Word]) -> Iterator[Proposal]:
    """Change a helper's parameters to what its callers pass, and copy it where callers disagree."""
    tree = case.tree
    callees = list(dict.fromkeys(name for word in places for name in _callees(tree, word)))[:_MOST_FUNCTIONS]
    bodies = {
        name: {word.text for each in tree.functions(name) for word in tree.expand(each.whole)} for name in callees
    }
    # Callers first: once they have changed, they may pass other pointers.
    ready = [name for name in callees if not any(name in bodies[other] for other in callees if other != name)]
    pointers = {name: _pointer_parameters(tree, name) for name in ready}
    calls = {call: call.next.items() for name in ready for call in tree.calls(name)}
    asked = [item for call, items in calls.items() for index, item in enumerate(items) if index in pointers[call.text]]
    types, generic = types_of(case, asked), "__generic" in case.first.text
    signatures: dict[str, dict[Word, set[Signature]]] = defaultdict(dict)
    for call, items in calls.items():
        passed = {
            index: {each.space for each in types.get(items[index], ()) if each.space}
            for index in pointers[call.text]
            if index < len(items)
        }
        if any(items[index] in types for index in passed) or not (call.directive or case.truncated):
            signatures[call.text][call] = _signatures(passed, pointers[call.text], generic)
    edits, copied = [], []
    for name, by_call in signatures.items():
        wanted = {signature for each in by_call.values() for signature in each}
        if len(wanted) == 1:
            edits += [edit for function in tree.functions(name) for edit in _retype(tree, function, *wanted)]
        elif wanted:
            edits += _copies(tree, name, by_call, pointers[name])
            copied.append(name)
    title = f"Give the pointer parameters of {listed(ready)} the address space of their arguments"
    caveat = f"{listed(copied)} is called with pointers of several address spaces, so it has a copy for each."
    yield Proposal(_FAMILY, title, edits, caveat if copied else None)


def _callees(tree: Tree, word: Word) -> list[str]:
    """The program's functions to which the argument at this word may be passed."""
    around = [bracket.prev for bracket in word.ancestors() if bracket.text == "("][:1]
    names = [each.text for each in tree.expand([*around, *(tree.reach(word) if word.text in tree.macros else [])])]
    return [
        name
        for name in dict.fromkeys(names)
        if (functions := tree.functions(name)) and not any(tree.specifier(each, KERNEL) for each in functions)
    ]


def _pointer_parameters(tree: Tree, name: str) -> dict[int, str]:
    """The declared space of each pointer parameter, by position. It is empty where none is written."""
    found = {}
    for index, parameter in enumerate(max(tree.functions(name), key=lambda each: bool(each.body)).parameters):
        aliases = [each for each in tree.globals.get(parameter.specifiers[-1].text, []) if each.stars]
        if parameter.stars or parameter.is_array or aliases:
            found[index] = tree.space(parameter.specifiers + [word for each in aliases for word in each.specifiers])
    return found


def _signatures(passed: dict[int, set[str]], declared: dict[int, str], generic: bool) -> set[Signature]:
    """What one call needs. A call in a macro can need several things, and then every combination is made."""
    signatures: set[Signature] = {()}
    for index, spaces in list(passed.items())[:32]:
        fits = (
            {"private", "generic", *(("global", "local") if generic else ())}
            if not declared[index]
            else {declared[index]}
        )
        options = {() if space in fits else ((index, space),) for space in spaces} or {()}
        signatures = set(sorted(signature + option for signature in signatures for option in options)[:16])
    return signatures


def _retype(tree: Tree, function: Declaration, signature: Signature) -> list[Edit]:
    items, edits = function.name.next.items(), []
    declared = {parameter.first: parameter for parameter in function.parameters}
    for index, space in signature:
        if index < len(items) and (parameter := declared.get(items[index].first)):
            edits += set_space(tree, parameter, space)
        elif index < len(items):
            edits += _set_specifiers(
                tree, [word for word in items[index] if word.kind == "name"] or [items[index].first], space
            )
    return edits


def _copies(tree: Tree, name: str, by_call: dict[Word, set[Signature]], declared: dict[int, str]) -> list[Edit]:
    """One function for each signature. Where a macro's one call needs several, they are overloads of one name."""
    wanted = sorted({signature for each in by_call.values() for signature in each})
    overloaded = any(len(each) > 1 for each in by_call.values())
    names = {
        signature: name
        if overloaded or signature == wanted[0]
        else tree.fresh("_".join([name, *(space or "private" for space in (declared | dict(signature)).values())]))
        for signature in wanted
    }
    edits = [replace(call, names[min(each)]) for call, each in by_call.items() if names[min(each)] != name]
    for function in tree.functions(name):
        whole: Span = function.whole
        mark = [before(whole.first, "__attribute__((overloadable)) ")] * overloaded
        gap = " " if whole.first.directive else whole.first.file.newline * (2 if function.body else 1)
        for signature in wanted[1:]:
            changes = [*mark, replace(function.name, names[signature]), *_retype(tree, function, signature)]
            edits.append(after(whole.last, gap + edited(whole.text, changes, whole.first.start)))
        edits += mark + _retype(tree, function, wanted[0])
    return edits
