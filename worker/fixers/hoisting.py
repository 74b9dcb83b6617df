"""`__local` and `__constant` variables that are declared deeper than OpenCL C allows."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.moving import macro_values, open_with, place, take_out
from worker.fixers.engine.proposal import Proposal, listed
from worker.syntax.declarations import Declaration
from worker.syntax.edits import Edit, after, before, edited, line_break, remove, replace
from worker.syntax.language import ASSIGNMENTS
from worker.syntax.tree import Tree
from worker.syntax.words import Span, Word

_FAMILY = "local-variable-scope"
MISPLACED = re.compile(
    r"variables in the (local|constant) address space can only be declared in the outermost scope"
    r"|non-kernel function variable cannot be declared in (local|constant) address space"
    r"|'__(local)' can only appear in __kernel functions"
)
_INITIALIZED = re.compile(r"'__local' variable cannot have an initializer")


def misplaced_local(case: Case) -> Iterator[Proposal]:
    """Move the declaration out to its kernel's outermost scope; from a helper, to its callers as a parameter."""
    tree = case.tree
    yield from _initializers(case, _INITIALIZED)
    found = [
        (declaration, function)
        for word, _ in case.matching(MISPLACED)
        for each in tree.reach(word)
        if (declaration := tree.declaration(each)) and declaration.name is each
        if (function := tree.function_around(each)) and (each is word or _is_nested_local(tree, declaration, function))
    ]
    if not found:
        return
    declaration, function = found[0]
    if len(declaration.group) > 1 and any(each.stars or each.equals for each in declaration.group):
        yield Proposal(_FAMILY, f"Declare `{declaration.name.text}` by itself", split_declaration(declaration))
    elif tree.space(declaration.specifiers) == "constant":
        edits = hoist_to_program_scope(tree, declaration, [])
        yield Proposal(_FAMILY, f"Declare `{declaration.name.text}` at program scope", edits)
    elif declaration.equals:
        yield from _initializers(case, MISPLACED)
    elif tree.is_kernel(function):
        yield _hoist_in_kernels(tree, [pair for pair in found if _can_hoist(tree, *pair)])
    else:
        yield from _pass_from_callers(tree, declaration, function)


def _is_nested_local(tree: Tree, declaration: Declaration, function: Declaration) -> bool:
    """For a kernel that a macro holds whole, where the error points only at the macro."""
    is_local = tree.space(declaration.specifiers) == "local" and not declaration.stars
    return bool(function.name.directive and is_local and declaration.first.parent is not function.body)


def split_declaration(declaration: Declaration) -> list[Edit]:
    """`float *a, b;` becomes `float *a; float b;`, so that each can change alone."""
    specifiers = Span(declaration.first, declaration.group[0].declarator.first.prev).text
    if declaration.first.prev.text == "(" or "{" in specifiers:
        return []
    commas = [each.declarator.first.prev for each in declaration.group[1:]]
    return [replace(comma, f"; {specifiers}" + " " * (comma.end == comma.next.start)) for comma in commas]


def hoist_to_program_scope(tree: Tree, declaration: Declaration, changes: list[Edit]) -> list[Edit]:
    """Move a function's constant to just before the function, making `changes` to it on the way."""
    function = tree.function_around(declaration.name)
    if function is None or function.body is None:
        return []
    # Elsewhere the name may be a builtin's or another function's constant, unless it is used for nothing else.
    clashes = {each for each in declaration.group if appears_besides(tree, each, tree.named(each.name.text))}
    return _move(tree, declaration, function.first, clashes, changes)


def _initializers(case: Case, message: re.Pattern[str]) -> Iterator[Proposal]:
    edits, names = [], []
    for word, _ in case.matching(message):
        declaration = case.tree.declaration(word)
        if declaration and declaration.equals and not declaration.is_array and _is_last_local(case.tree, declaration):
            edits.append(after(declaration.name, f";{line_break(declaration.first)}{word.text}"))
            names.append(word.text)
    if edits:
        caveat = "Every work-item makes that assignment: put a `barrier` after it before anything updates the variable."
        yield Proposal(_FAMILY, f"Assign {listed(names)} after declaring it", edits, caveat)


def _is_last_local(tree: Tree, declaration: Declaration) -> bool:
    return declaration is declaration.group[-1] and tree.space(declaration.specifiers) == "local"


def _can_hoist(tree: Tree, declaration: Declaration, function: Declaration) -> bool:
    is_plain = not any(each.equals for each in declaration.group)
    return is_plain and tree.is_kernel(function) and tree.space(declaration.specifiers) == "local"


def _hoist_in_kernels(tree: Tree, found: list[tuple[Declaration, Declaration]]) -> Proposal:
    edits, names = [], []
    for declaration, function in {pair[0].first: pair for pair in found[:100]}.values():
        words = tree.expand(function.whole)
        clashes = {each for each in declaration.group if appears_besides(tree, each, words)}
        moved = _move(tree, declaration, outermost_statement(declaration.first, function), clashes, [])
        edits += moved
        names += [each.name.text for each in declaration.group] * bool(moved)
    return Proposal(_FAMILY, f"Declare {listed(names)} in the kernel's outermost scope", edits)


def outermost_statement(word: Word, function: Declaration) -> Word:
    """The first word of the function's own statement that holds this word."""
    word = next((bracket for bracket in word.ancestors() if bracket.parent is function.body), word)
    while word.prev and word.prev is not function.body:
        is_continued = word.text == "else" or (word.text == "while" and word.prev.partner.prev.text == "do")
        if word.prev.text in (";", "}") and not is_continued:
            break
        word = word.prev.partner if word.prev.text in (")", "]", "}") and word.prev.partner else word.prev
    return word


def appears_besides(tree: Tree, declaration: Declaration, words: list[Word]) -> bool:
    """Whether these words use the declaration's name for anything else."""
    return any(
        word.text == declaration.name.text
        and not word.is_member
        and not tree.is_macro_parameter(word)
        and tree.declaration(word) is not declaration
        and not (word.directive and tree.declaration(word) is None)
        for word in words
    )


def used_by_a_macro(tree: Tree, declaration: Declaration) -> bool:
    """Whether a macro that is used in the declaration's scope refers to it, where a new name would not reach."""
    name = declaration.name
    scope = name.directive.body if name.directive else name.file.between(name.start, declaration.scope_end)
    return any(
        word.text == name.text and word.directive not in (None, name.directive) and not word.is_member
        for word in tree.expand(scope)
        if not tree.is_macro_parameter(word)
    )


def _move(
    tree: Tree, declaration: Declaration, anchor: Word, clashes: set[Declaration], changes: list[Edit]
) -> list[Edit]:
    """Move a declaration to before `anchor`, renaming what would clash there. No edits if its meaning would change."""
    whole = declaration.whole
    constants = _inlined_constants(tree, declaration, anchor.start, [anchor])
    if constants is None or any(used_by_a_macro(tree, each) for each in clashes):
        return []
    removal, comment = take_out(whole)
    inside, outside = [*changes, *constants], [removal]
    for each in sorted(clashes, key=lambda each: each.name.start):
        new = tree.fresh(each.name.text)
        for word in [each.name, *tree.uses(each)]:
            (inside if word.start <= whole.last.start else outside).append(replace(word, new))
    if declaration.first.prev.text == ":":
        outside[0] = replace(whole, ";")
    return [place(edited(whole.text, inside, whole.first.start), declaration.first, anchor, comment), *outside]


def _inlined_constants(tree: Tree, declaration: Declaration, start: int, anchors: list[Word]) -> list[Edit] | None:
    """Write out the constants declared after `start`, and the macros that the anchors lack. None if that can't be."""
    if (edits := macro_values(tree, declaration.whole, anchors)) is None:
        return None
    for word in declaration.whole:
        needed = tree.declaration(word)
        if not needed or needed.is_global or needed.name.start < start or needed.group is declaration.group:
            continue
        if not needed.equals or needed.is_array or not tree.specifier(needed, {"const"}):
            return None
        value = Span(needed.equals.next, needed.declarator.last)
        if any((each := tree.declaration(part)) and not each.is_global and each.name.start >= start for part in value):
            return None
        if macro_values(tree, value, anchors) != []:
            return None
        edits.append(replace(word, value.text if value.first is value.last else f"({value.text})"))
    return edits


def _pass_from_callers(tree: Tree, declaration: Declaration, function: Declaration) -> Iterator[Proposal]:
    """Move the variable to the callers. One that is not a kernel gets the same error, and is changed next."""
    name, whole = function.name.text, declaration.whole
    callers = [body.next for body in caller_bodies(tree, name)]
    constants = _inlined_constants(tree, declaration, function.first.start, [function.first, *callers])
    if constants is None or any(used_by_a_macro(tree, each) and not each.is_array for each in declaration.group):
        return
    specifiers = " ".join(word.text for word in declaration.specifiers if word.text != "static")
    edits, parameters, arguments, renames = [remove(whole)], [], [], []
    for each in declaration.group:
        if appears_besides(tree, each, list(function.whole)):
            new = tree.fresh(each.name.text)
            changes = [replace(word, new) for word in [each.name, *tree.uses(each)]]
            yield Proposal(
                _FAMILY,
                f"Rename the inner `{each.name.text}` to `{new}`",
                [] if used_by_a_macro(tree, each) else changes,
            )
            return
        outer = each.name.text
        if appears_besides(tree, each, [word for word in tree.named(outer) if not _is_parameter(tree, word)]) or any(
            _is_parameter(tree, word) and _is_in_caller(tree, word, name) for word in tree.named(outer)
        ):
            outer = tree.fresh(f"{name}_{outer}")
        declarator, argument, changes = _as_parameter(tree, each, constants)
        parameters.append(f"{specifiers} {declarator}")
        arguments.append(argument + outer)
        renames.append(replace(each.name, outer))
        edits += changes
    text = edited(whole.text, constants + renames, whole.first.start)
    edits += [_append(each.name.next, parameters) for each in tree.functions(name)]
    edits += [_append(call.next, arguments) for call in tree.calls(name)]
    edits += [open_with(text, first) for first in callers]
    title = f"Declare {listed(each.name.text for each in declaration.group)} in the kernel and pass it down"
    yield Proposal(_FAMILY, title, edits)


def _is_parameter(tree: Tree, word: Word) -> bool:
    return (declaration := tree.declaration(word)) is not None and declaration.kind == "parameter"


def _is_in_caller(tree: Tree, word: Word, name: str) -> bool:
    declaration = tree.declaration(word)
    owner = declaration.owner if declaration and declaration.name is word else None
    return bool(owner and owner.body and any(each.text == name for each in tree.expand(owner.whole)))


def _as_parameter(tree: Tree, declaration: Declaration, constants: list[Edit]) -> tuple[str, str, list[Edit]]:
    """The parameter's declarator, the operator before the argument, and the edits to the variable's uses."""
    name, span, uses = declaration.name, declaration.declarator, tree.uses(declaration)
    inside = [edit for edit in constants if span.first.start <= edit.start < span.last.end]
    sizes = edited(span.text, inside, span.first.start).removeprefix(name.text)
    is_measured = any(
        use.next.text != "[" and ("sizeof" in (use.prev.text, use.prev.prev.text) or use.prev.text == "&")
        for use in uses
    )
    if declaration.is_array and not is_measured:
        return f"*{name.text}" if name.next.after.text != "[" else name.text + sizes, "", []
    plain = (*ASSIGNMENTS, ";", ",", ")")
    edits = [
        replace(use, f"*{use.text}" if use.next.text in plain and use.prev.text != "/" else f"(*{use.text})")
        for use in uses
    ]
    return f"(*{name.text}){sizes}" if sizes else f"*{name.text}", "&", edits


def _append(bracket: Word, items: list[str]) -> Edit:
    """Add to a list of parameters or arguments."""
    text, last = ", ".join(items), bracket.partner.prev
    if last.text == "void" and last.prev is bracket:
        return replace(last, text)
    return before(bracket.partner, text if last is bracket else f", {text}")


def caller_bodies(tree: Tree, name: str) -> list[Word]:
    """The opening braces of the functions that call this one, themselves or through macros."""
    names = [name]
    bodies: dict[Word, None] = {}
    for each in names:
        for word in tree.named(each):
            macro = word.directive.name if word.directive else None
            if (function := tree.function_around(word)) and function.body:
                bodies[function.body] = None
            elif macro and macro.text not in names[:100] and len(names) < 100:
                names.append(macro.text)
    return list(bodies)
