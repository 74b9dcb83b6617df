"""Types that a kernel's parameters and result may not have."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.moving import open_with
from worker.fixers.engine.proposal import Proposal, listed
from worker.fixers.spaces import set_space
from worker.syntax.declarations import Declaration
from worker.syntax.edits import Edit, remove, replace, wrap
from worker.syntax.language import QUALIFIERS, SPACES
from worker.syntax.tree import Tree
from worker.syntax.words import Span, Word

_FAMILY = "kernel-argument-type"
_BAD_TYPE = re.compile(r"cannot be used as the type of a kernel parameter|cannot have argument whose type is")
_NO_SPACE = re.compile(
    r"pointer arguments to kernel functions must reside"
    r"|kernel parameter cannot be declared as a pointer to the __private"
)
_SPACE_ON_VALUE = re.compile(r"parameter may not be qualified with an address space")
_RESULT = re.compile(r"kernel must have void return type")
_FIXED_WIDTH = {
    "size_t": "ulong",
    "uintptr_t": "ulong",
    "ptrdiff_t": "long",
    "intptr_t": "long",
    "bool": "uchar",
    "_Bool": "uchar",
}


def kernel_signature(case: Case) -> Iterator[Proposal]:
    """Change the signature to the nearest that is allowed, and say what the host must pass."""
    tree = case.tree
    if found := _declared(case, _BAD_TYPE):
        yield from _fixed_widths(tree, found)
    yield from _listed_in_a_macro(case)
    if found := _declared(case, _NO_SPACE):
        names = listed(each.name.text for each in found)
        edits = [edit for each in found for edit in set_space(tree, each, "global")]
        caveat = f"This takes {names} to be a buffer; one that the host only gives a size for belongs in `__local`."
        yield Proposal(_FAMILY, f"Declare {names} as `__global`", edits, caveat)
    if found := [each for each in _declared(case, _SPACE_ON_VALUE) if not each.stars and not each.is_array]:
        words = [tree.specifier(each, SPACES) for each in found]
        title = f"Pass {listed(each.name.text for each in found)} by value, without an address space"
        yield Proposal("qualifier-misuse", title, [remove(word) for word in words if word])
    if found := _declared(case, _RESULT):
        yield from _void_result(tree, found[0])


def _declared(case: Case, pattern: re.Pattern[str]) -> list[Declaration]:
    """The declarations at which such errors point; for an error at a macro, those in its expansion."""
    tree = case.tree
    found: dict[Declaration, None] = {}
    for word, _ in case.matching(pattern):
        declaration = tree.declaration(word)
        if declaration and declaration.name is word:
            found[declaration] = None
        elif word.text in tree.macros:
            inside = [each for part in tree.reach(word) if (each := tree.declaration(part)) and each.name is part]
            is_spaceless = pattern is _NO_SPACE
            found |= {
                each: None
                for each in inside
                if each.owner and not tree.space(each.specifiers) and bool(each.stars) == is_spaceless
            }
    return list(dict.fromkeys(same for each in found for same in _in_prototypes(tree, each)))


def _listed_in_a_macro(case: Case) -> Iterator[Proposal]:
    """Parameters that a macro lists, as in `#define ARGUMENTS __global float *out, size_t n`."""
    words = {
        each: _FIXED_WIDTH[each.text]
        for word, _ in case.matching(_BAD_TYPE)
        for each in case.tree.reach(word)
        if each.text in _FIXED_WIDTH and each.directive and not each.parent and each.next.kind == "name"
    }
    if words:
        passed = "; ".join(f"`{word.next.text}` as `cl_{new}`" for word, new in words.items())
        title = f"Give {listed(word.next.text for word in words)} a type of fixed width"
        yield Proposal(_FAMILY, title, [replace(*each) for each in words.items()], f"The host must pass {passed}.")


def _in_prototypes(tree: Tree, parameter: Declaration) -> list[Declaration]:
    """The parameter, and its counterpart in each of the function's other declarations."""
    if parameter.owner is None:
        return [parameter]
    index = parameter.owner.parameters.index(parameter)
    others = [each for each in tree.functions(parameter.owner.name.text)[:8] if each is not parameter.owner]
    prototypes = [each for each in others if not (each.body and parameter.owner.body)]
    return [parameter, *(each.parameters[index] for each in prototypes if index < len(each.parameters))]


def _fixed_widths(tree: Tree, parameters: list[Declaration]) -> Iterator[Proposal]:
    changes: dict[Word, str] = {}
    edits: list[Edit] = []
    passed: dict[str, list[str]] = {}
    kept: set[Declaration] = set()
    for parameter in parameters:
        for declaration in _parameter_and_members(tree, parameter):
            word, new = declaration.specifiers[-1], _fixed_width(tree, declaration)
            word = next((each for each in reversed(declaration.specifiers) if each.text not in QUALIFIERS), word)
            if new and not declaration.stars:
                changes[word] = new
                passed.setdefault(new, []).append(declaration.name.text)
                if new == "uchar" and declaration not in kept:
                    kept.add(declaration)
                    edits += _keep_bool(tree, declaration)
    if changes:
        title = "Declare " + " and ".join(f"{listed(names)} as `{new}`" for new, names in passed.items())
        wants = [f"{listed(names)} as `cl_{new}`" + ", 0 or 1" * (new == "uchar") for new, names in passed.items()]
        edits += [replace(word, new) for word, new in changes.items()]
        yield Proposal(_FAMILY, title, edits, f"The host must pass {'; '.join(wants)}.")


def _parameter_and_members(tree: Tree, parameter: Declaration) -> list[Declaration]:
    """The parameter, and the members of the structs that it is made of."""
    found, seen = [parameter], set()
    members: dict[str, list[Declaration]] = {}
    for each in tree.declarations:
        if each.kind == "member":
            brace = each.first.parent
            for name in {brace.prev.text, brace.after.text} - {"struct", "union", ";"}:
                members.setdefault(name, []).append(each)
    for declaration in found:
        for word in tree.expand(declaration.specifiers):
            if word.text not in seen and not declaration.stars:
                seen.add(word.text)
                found += members.get(word.text, []) + [
                    each for each in tree.globals.get(word.text, []) if each.kind == "typedef"
                ]
    return [each for each in found if each.kind != "typedef"]


def _fixed_width(tree: Tree, declaration: Declaration) -> str | None:
    """The type that can stand for the declaration's, looking through typedefs and macros."""
    words = declaration.specifiers
    for _ in range(16):
        words = tree.expand(words)
        if new := next((_FIXED_WIDTH[word.text] for word in words if word.text in _FIXED_WIDTH), None):
            return new
        aliases = [each for word in words for each in tree.globals.get(word.text, []) if each.kind == "typedef"]
        words = [word for each in aliases[:8] if not each.stars for word in each.specifiers]
    return None


def _keep_bool(tree: Tree, parameter: Declaration) -> list[Edit]:
    """A `bool` that is assigned to must stay one: `flag = bits & 256` would be 0 in a `uchar`."""
    if parameter.kind == "member":
        signs = [word.next for word in tree.named(parameter.name.text) if word.is_member]
        return [edit for sign in signs if _is_only_member(tree, parameter) for edit in _as_bool(sign)]
    body = parameter.owner.body if parameter.owner else None
    if not body or not any(
        use.next.text.endswith("=") and use.next.text not in ("==", "!=") for use in tree.uses(parameter)
    ):
        return []
    name, new = parameter.name.text, tree.fresh(f"{parameter.name.text}_argument")
    return [replace(parameter.name, new), open_with(f"bool {name} = {new};", body.next)]


def _is_only_member(tree: Tree, member: Declaration) -> bool:
    namesakes = (each for each in tree.declarations if each.kind == "member" and each.name.text == member.name.text)
    return all(_fixed_width(tree, each) == "uchar" for each in namesakes)


def _as_bool(sign: Word) -> list[Edit]:
    """Cast what an `=` or a `|=` stores."""
    if sign.text not in ("=", "|="):
        return []
    end = sign.next
    while end and end.text not in (";", ",", ")", "]", "}"):
        end = end.after
    value = Span(sign.next, end.prev)
    return wrap(value, "(bool)(", ")") if end and value.text not in ("true", "false", "0", "1") else []


def _void_result(tree: Tree, kernel: Declaration) -> Iterator[Proposal]:
    """Make the kernel return `void`, if all that it returns is a literal that no caller could need."""
    returns = [word for word in kernel.whole if word.text == "return" and word.next.text != ";"]
    values = [word.next.next if word.next.text == "-" else word.next for word in returns]
    if kernel.stars or any(value.kind != "number" or value.next.text != ";" for value in values):
        return
    edits = [replace(each.specifiers[-1], "void") for each in tree.functions(kernel.name.text)]
    edits += [Edit(word.file.name, word.end, value.end, "") for word, value in zip(returns, values, strict=True)]
    caveat = "A kernel cannot return a value: write it to a buffer if the host needs it." if returns else None
    yield Proposal(_FAMILY, f"Make `{kernel.name.text}` return `void`", edits, caveat)
