"""Variables that outlive a kernel, which OpenCL C 1.x allows only in `__constant` memory."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.moving import macro_values, open_with
from worker.fixers.engine.proposal import Proposal, listed
from worker.fixers.hoisting import hoist_to_program_scope
from worker.syntax.declarations import Declaration
from worker.syntax.edits import Edit, after, before, edited, remove, replace
from worker.syntax.language import ASSIGNMENTS, SPACES
from worker.syntax.tree import Tree

_FAMILY = "program-scope-variable"
_SAMPLER = re.compile(r"global sampler requires a const")
_NOT_CONSTANT = re.compile(
    r"(?:program scope|static local|extern|global) variables? must (?:reside|have|be)"
    r"|variables in function scope cannot be declared static"
)


def constant_variables(case: Case) -> Iterator[Proposal]:
    """Put variables that are only read into `__constant` memory. One that is written has no such fix."""
    tree = case.tree
    if samplers := [each for word, _ in case.matching(_SAMPLER) if (each := tree.declaration(word))]:
        title = f"Make {listed(each.name.text for each in samplers)} `const`"
        yield Proposal(_FAMILY, title, [before(first, "const ") for first in {each.first for each in samplers}])
    found = {
        declaration.first: declaration
        for word, _ in case.matching(_NOT_CONSTANT)
        for each in tree.reach(word)
        if (declaration := tree.declaration(each)) and declaration.kind == "variable"
        if declaration.name is each or each is word
    }
    edits: list[Edit] = []
    names = []
    if shared := [each for each in found.values() if each.is_global and tree.space(each.specifiers) == "local"]:
        yield _into_kernels(tree, shared[0])
    for declaration in found.values():
        if not all(_is_fixed(tree, each) for each in declaration.group):
            continue
        changes = _make_constant(tree, declaration)
        if not declaration.is_global:
            changes = hoist_to_program_scope(tree, declaration, changes)
        edits += changes
        names += [each.name.text for each in declaration.group] * bool(changes)
    if edits:
        yield Proposal(_FAMILY, f"Put {listed(names)} in `__constant` memory", edits)


def _into_kernels(tree: Tree, declaration: Declaration) -> Proposal:
    """`__local` memory lasts for one kernel anyway. If a helper uses the variable too, the rebuild fails."""
    whole, names = declaration.whole, {each.name.text for each in declaration.group}
    edits = [remove(whole)]
    for kernel in tree.declarations:
        if kernel.body and tree.is_kernel(kernel):
            uses = (tree.declaration(word) for word in tree.expand(kernel.whole) if word.text in names)
            if any(each in declaration.group for each in uses):
                first = kernel.body.next
                if (values := macro_values(tree, whole, [first])) is not None:
                    edits.append(open_with(edited(whole.text, values, whole.first.start), first))
    return Proposal(_FAMILY, f"Declare {listed(sorted(names))} inside each kernel that uses it", edits)


def _is_fixed(tree: Tree, declaration: Declaration) -> bool:
    """Whether it has a value that nothing plainly changes. The compiler finds the less plain ways."""
    if tree.space(declaration.specifiers) == "local" or not (
        declaration.equals or tree.specifier(declaration, {"extern"})
    ):
        return False
    return not any(use.next.text in (*ASSIGNMENTS, "++", "--") for use in tree.uses(declaration))


def _make_constant(tree: Tree, declaration: Declaration) -> list[Edit]:
    keyword = tree.spell("constant", declaration.first)
    edits = [
        after(each.stars[-1], f" {keyword}" + " " * (each.stars[-1].end == each.stars[-1].next.start))
        for each in declaration.group
        if each.stars
    ]
    if written := tree.specifier(declaration, SPACES):
        return edits if tree.space([written]) == "constant" else [*edits, replace(written, keyword)]
    first = declaration.first
    return [*edits, before(first.next if first.text in ("static", "extern") else first, f"{keyword} ")]
