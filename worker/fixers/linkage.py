"""`inline`, `static` and the other storage classes."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.syntax.declarations import Declaration
from worker.syntax.edits import before, remove
from worker.syntax.language import INLINE, KERNEL
from worker.syntax.tree import Tree
from worker.syntax.words import Word

_UNRESOLVED = re.compile(
    r"(?i)unresolved|undefined|cannot find symbol|unsupported call|not defined|unknown function|failed to link"
)
_STORAGE = re.compile(
    r"does not support the '(static|extern|register|auto)' storage class|kernel functions cannot be declared (static)"
    r"|variables in function scope cannot be declared (static)|(static) local variable must reside"
)


def unresolved_inline(case: Case) -> Iterator[Proposal]:
    """By C99's rules a plain `inline` function has no definition to link to when a call is not inlined."""
    log, tree = case.outcome.log, case.tree
    if not _UNRESOLVED.search(log) or (case.first.file and not _UNRESOLVED.search(case.first.text)):
        return
    mentioned = set(re.findall(r"\w+", log))
    functions = [
        each
        for name in tree.globals
        if all(_is_plain_inline(tree, each) for each in tree.functions(name))
        for each in tree.functions(name)
    ]
    keywords = [word for name in INLINE for word in tree.named(name) if not _is_macro_name(word)]
    culprits = [each.name.text for each in functions if each.name.text in mentioned]
    if culprits:
        edits = [before(each.first, "static ") for each in functions if not _only_declared(tree, each)]
        title = f"Make {listed(culprits + [each.name.text for each in functions])} `static inline`"
        yield Proposal("inline-unresolved", title, edits, choice="inline")
    if keywords and not any(each.body is None for name in mentioned for each in tree.functions(name)[-1:]):
        plain = [word for word in keywords if not _stands_beside(word, {"static", *KERNEL})]
        yield Proposal("inline-unresolved", "Leave out `inline`", [remove(word) for word in plain], choice="inline")


def _is_plain_inline(tree: Tree, function: Declaration) -> bool:
    return bool(tree.specifier(function, INLINE)) and not tree.specifier(function, {"static", "extern", *KERNEL})


def _only_declared(tree: Tree, function: Declaration) -> bool:
    return not any(each.body for each in tree.functions(function.name.text)[:50])


def _is_macro_name(word: Word) -> bool:
    return bool(word.directive and (word.directive.name is word or word.directive.keyword != "define"))


def _adjacent_names(word: Word) -> list[Word]:
    """The names that stand next to a specifier."""
    near = [word.prev.prev, word.prev] if word.prev.kind == "name" else []
    return near + ([word.next, word.next.next] if word.next.kind == "name" else [])


def _stands_beside(word: Word, names: set[str]) -> bool:
    return any(each.text in names for each in _adjacent_names(word))


def storage_classes(case: Case) -> Iterator[Proposal]:
    """Drop a storage class that this OpenCL C lacks, wherever it makes no difference."""
    tree = case.tree
    by_specifier = {word: each for each in tree.declarations for word in each.specifiers}
    keywords: dict[Word, None] = {}
    for word, match in case.matching(_STORAGE):
        keyword = match[match.lastindex or 0]
        declaration = by_specifier.get(word) or tree.declaration(word)
        found = [each for each in tree.expand(declaration.specifiers if declaration else []) if each.text == keyword]
        if declaration is None or _is_removable(tree, declaration, keyword):
            keywords |= dict.fromkeys(
                found
                or [each for each in tree.reach(word) if _is_removable_in_macro(each, keyword, by_specifier, tree)]
            )
            if keyword == "static" and declaration and declaration.kind == "function":
                keywords |= dict.fromkeys(each for each in tree.expand(declaration.specifiers) if each.text in INLINE)
    # Without `static`, an `inline` function would be left with no definition to link to.
    keywords |= {
        each: None
        for word in keywords
        if word.text == "static"
        for each in _adjacent_names(word)
        if each.text in INLINE
    }
    if keywords:
        title = f"Leave out {listed(word.text for word in keywords)}"
        yield Proposal("storage-class-unsupported", title, [remove(word) for word in keywords])


def _is_removable_in_macro(word: Word, keyword: str, by_specifier: dict[Word, Declaration], tree: Tree) -> bool:
    """Whether a word in a macro is the keyword, and the declaration that it is part of does not need it."""
    declaration = by_specifier.get(word)
    return word.text == keyword and (declaration is None or _is_removable(tree, declaration, keyword))


def _is_removable(tree: Tree, declaration: Declaration, keyword: str) -> bool:
    if keyword in ("register", "auto") or declaration.kind == "function":
        return True
    if keyword == "extern":
        return declaration.equals is not None
    # A static variable in a function keeps its value between calls, which only matters if that can change.
    is_fixed = tree.specifier(declaration, {"const"}) and not declaration.stars
    return bool(declaration.is_global or is_fixed or tree.space(declaration.specifiers) in ("local", "constant"))
