"""The program's own names for its types. A cast to `T` stays right when `T` is defined otherwise."""

from dataclasses import dataclass

from worker.fixers.engine.case import Case
from worker.fixers.engine.types import Type, types_of
from worker.syntax.declarations import Declaration
from worker.syntax.language import QUALIFIERS, TYPES
from worker.syntax.tree import Tree
from worker.syntax.words import Span, Word

_MOST_WORDS = 60
_DEEPEST = 8


@dataclass(frozen=True, slots=True)
class Alias:
    """A macro or a typedef for a scalar type."""

    name: str
    type: Type
    varies: bool
    """Whether a build option or an `#if` chooses what it stands for."""


def aliases_of(case: Case, arguments: list[Span]) -> dict[Span, Alias]:
    """For each argument that is computed from a value declared with an alias, that alias."""
    named = {argument: found for argument in arguments if (found := _aliased_operand(case.tree, argument))}
    types = types_of(case, [operand for operand, _ in named.values()])
    return {
        argument: Alias(name, each, _varies(case.tree, name, _DEEPEST))
        for argument, (operand, name) in named.items()
        for each in types.get(operand, ())
        if len(types[operand]) == 1 and each.base and not each.width
    }


def _aliased_operand(tree: Tree, argument: Span) -> tuple[Span, str] | None:
    """The first operand, such as `a[i]`, `s->n` or `(T)x`, whose type is written as an alias; and that alias."""
    word = argument.first
    for _ in range(_MOST_WORDS):
        if not word or word.start > argument.last.start:
            break
        if word.text == "(" and word.next.next is word.partner and _is_alias(tree, word.next.text):
            return (argument, word.next.text) if word is argument.first else None
        if word.kind != "name":
            word = word.next
            continue
        first = named = word
        while word.next.text in ("[", "(", ".", "->") and (word.next.partner or word.next.next.kind == "name"):
            word = word.next.partner or word.next.next
            named = word if word.kind == "name" else named
        if name := _written_type(tree, named):
            return Span(first.prev if first.prev.text == "*" and first.prev is argument.first else first, word), name
        word = word.next
    return None


def _written_type(tree: Tree, word: Word) -> str | None:
    if word.is_member:
        found = [each for each in tree.declarations if each.kind == "member" and each.name.text == word.text]
    else:
        found = [each for each in [tree.declaration(word)] if each]
    names = {_type_name(tree, each) for each in found}
    return name if len(names) == 1 and _is_alias(tree, name := names.pop()) else None


def _type_name(tree: Tree, declaration: Declaration) -> str:
    names = [word for word in declaration.specifiers if word.text not in QUALIFIERS and not tree.space([word])]
    return names[-1].text if names else ""


def _definitions(tree: Tree, name: str) -> list[list[Word]]:
    typedefs = [each for each in tree.globals.get(name, []) if each.kind == "typedef" and not each.stars]
    macros = [each.body for each in tree.macros.get(name, []) if each.parameters is None]
    return [each.specifiers for each in typedefs] + [body for body in macros if all(w.kind == "name" for w in body)]


def _is_alias(tree: Tree, name: str) -> bool:
    return name not in TYPES and bool(_definitions(tree, name))


def _varies(tree: Tree, name: str, depth: int) -> bool:
    definitions = _definitions(tree, name)
    return len(definitions) > 1 or any(
        word.file is tree.options or (depth > 0 and _varies(tree, word.text, depth - 1))
        for words in definitions
        for word in words[-2:]
    )
