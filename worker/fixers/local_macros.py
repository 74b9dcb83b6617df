"""`__local` variables that a macro declares in a nested scope."""

from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.moving import macro_values, macros_differ, open_with, place
from worker.fixers.engine.proposal import Proposal, listed
from worker.fixers.hoisting import MISPLACED, appears_besides, caller_bodies, outermost_statement, used_by_a_macro
from worker.syntax.declarations import Declaration
from worker.syntax.edits import edited, remove, replace
from worker.syntax.tree import Tree
from worker.syntax.words import Span, Word

_FAMILY = "local-variable-scope"


def local_in_a_macro(case: Case) -> Iterator[Proposal]:
    """Move a macro that is only the declaration; take the declaration out of one that does more."""
    tree, word = case.tree, case.first.word
    if not word or not MISPLACED.search(case.first.text):
        return
    call = word if word.text in tree.macros else word.parent.prev
    if call.text not in tree.macros:
        return
    for each in tree.reach(call):
        declaration = tree.declaration(each)
        if each.directive and declaration and declaration.name is each and _is_local(tree, declaration):
            if declaration.first.prev or declaration.whole.last.next:
                yield from _out_of_the_macro(tree, declaration)
            else:
                yield from _with_the_macro(tree, call, declaration)
            return


def _is_local(tree: Tree, declaration: Declaration) -> bool:
    is_plain = not any(each.stars or each.equals for each in declaration.group)
    return is_plain and tree.space(declaration.specifiers) == "local"


def _with_the_macro(tree: Tree, call: Word, declaration: Declaration) -> Iterator[Proposal]:
    """Move the macro's call, if the kernel does not use the names that it declares, nor it those of the kernel."""
    function = tree.function_around(call)
    last = call.next.partner if call.next.text == "(" else call
    statement = Span(call, last.next if last.next.text == ";" else last)
    if not function or not tree.is_kernel(function) or call.prev.text not in (";", "{", "}"):
        return
    arguments = [item.text for item in call.next.items()] if call.next.text == "(" else []
    macro = declaration.name.directive
    given = dict(zip(macro.parameters or [], arguments, strict=False)) if macro else {}
    names = {given.get(each.name.text, each.name.text) for each in declaration.group}
    scope = range(call.start, call.parent.partner.end)
    if any(word.text in names and word.start not in scope for word in function.whole):
        return
    anchor = outermost_statement(call, function)
    values = macro_values(tree, statement, [anchor])
    if values is not None and not any((each := tree.declaration(word)) and not each.is_global for word in statement):
        edits = [place(edited(statement.text, values, call.start), call, anchor), remove(statement)]
        yield Proposal(_FAMILY, f"Declare {listed(sorted(names))} in the kernel's outermost scope", edits)


def _out_of_the_macro(tree: Tree, declaration: Declaration) -> Iterator[Proposal]:
    whole, macro = declaration.whole, declaration.name.directive
    if not macro or not macro.name or any(tree.is_macro_parameter(word) for word in whole):
        return
    callers = [body.next for body in caller_bodies(tree, macro.name.text)]
    for use in tree.named(macro.name.text):
        function = tree.function_around(use)
        if function and function.body and macros_differ(tree, tree.expand(whole), use, [function.body.next]):
            return
    edits, renames = [remove(whole)], []
    for each in declaration.group:
        if appears_besides(tree, each, tree.named(each.name.text)):
            if used_by_a_macro(tree, each):
                return
            new = tree.fresh(each.name.text)
            renames.append(replace(each.name, new))
            edits += [replace(use, new) for use in tree.uses(each)]
    text = " ".join(edited(whole.text, renames, whole.first.start).replace("\\", " ").split())
    edits += [open_with(text, first) for first in callers]
    title = f"Declare {listed(each.name.text for each in declaration.group)} outside the macro `{macro.name.text}`"
    caveat = f"Uses of `{macro.name.text}` in one kernel now share that memory: put a `barrier` between them."
    yield Proposal(_FAMILY, title, edits, caveat if len(tree.named(macro.name.text)) > 2 else None)
