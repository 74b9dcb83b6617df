"""Helpers whose pointer parameters are in another address space than their arguments.

The smallest change comes first: call a twin that the program already has, then change the helper, then copy it.
"""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from worker.fixers.engine import branches
from worker.fixers.engine.case import Case, identify
from worker.fixers.engine.proposal import Proposal, listed
from worker.fixers.engine.types import types_of
from worker.fixers.spaces import FAMILY, MISMATCH, set_space, set_specifiers
from worker.syntax.declarations import Declaration
from worker.syntax.edits import Edit, after, before, edited, replace
from worker.syntax.language import KERNEL
from worker.syntax.tree import Tree
from worker.syntax.words import Span, Word

_MOST_FUNCTIONS = 40
_SPACE_IN_NAME = re.compile(
    r"_(?:global|local|private|constant|const|[glpc](?:mem)?)(?=_|$)|Global|Local|Private|Constant"
)

Signature = tuple[tuple[int, str], ...]
"""The parameters of a call, by position, that must change to another space."""


@dataclass(slots=True)
class _Helper:
    """A function that is passed the wrong pointers."""

    name: str
    declarations: list[Declaration]
    """Its prototypes and definitions, but for those in a branch that is not compiled and that differ."""
    spaces: dict[int, str]
    """The declared space of each pointer parameter, by position. It is empty where none is written."""
    calls: dict[Word, set[Signature]] = field(default_factory=dict)
    """What each compiled call needs."""
    has_skipped_calls: bool = False
    """Whether a branch that is not compiled calls it as it is declared."""


def mismatched_parameters(case: Case) -> Iterator[Proposal]:
    """Give each call a helper whose parameters are in the spaces of its arguments."""
    found = list(case.matching(MISMATCH))
    if not found or found[0][1][1] != "passing":
        return
    tree, helpers = case.tree, _helpers(case, [word for word, match in found if match[1] == "passing"])
    twins = {call: twin for each in helpers for call in each.calls if (twin := _twin(tree, each, each.calls[call]))}
    # Where a twin serves, the larger changes are no alternatives worth showing.
    choice = f"twins in {identify(case.program)}" if twins else None
    if twins:
        title = f"Call {listed(twins.values())} instead of {listed(call.text for call in twins)}"
        yield Proposal(FAMILY, title, [replace(call, twin) for call, twin in twins.items()], choice=choice)
    used = _used_functions(tree)
    changes = {each.name: _changed_in_place(tree, each, used) for each in helpers}
    proposals = [_proposal(tree, helpers, changes)]
    if any(changes.values()):
        proposals.append(_proposal(tree, helpers, {}, keep=True))
    yield from (dataclasses.replace(each, choice=choice) for each in proposals)


def _proposal(tree: Tree, helpers: list[_Helper], changes: dict[str, list[Edit]], *, keep: bool = False) -> Proposal:
    copied = [each for each in helpers if not changes.get(each.name)]
    edits = [edit for each in helpers for edit in changes.get(each.name) or _copies(tree, each, keep=keep)]
    names = listed(each.name for each in helpers)
    if keep:
        caveat = f"The original of {names} stays as it is, for any other programs that call it."
        return Proposal(FAMILY, f"Add a copy of {names} for the address space of its arguments", edits, caveat)
    several = listed(each.name for each in copied)
    caveat = f"{several} is called with pointers of several address spaces, so it has a copy for each."
    title = f"Give the pointer parameters of {names} the address space of their arguments"
    return Proposal(FAMILY, title, edits, caveat if copied else None)


def _helpers(case: Case, places: list[Word]) -> list[_Helper]:
    tree = case.tree
    callees = list(dict.fromkeys(name for word in places for name in _callees(tree, word)))[:_MOST_FUNCTIONS]
    bodies = {
        name: {word.text for each in tree.functions(name) for word in tree.expand(each.whole)} for name in callees
    }
    # Callers first: once they have changed, they may pass other pointers.
    ready = [name for name in callees if not any(name in bodies[other] for other in callees if other != name)]
    calls = {call: call.next.items() for name in ready for call in tree.calls(name)}
    skipped = branches.skipped(case, [*(each.name for name in ready for each in tree.functions(name)), *calls])
    helpers = {name: _helper(tree, name, skipped) for name in ready}
    asked = [
        item for call, items in calls.items() for index, item in enumerate(items) if index in helpers[call.text].spaces
    ]
    types, generic = types_of(case, asked), "__generic" in case.first.text
    for call, items in calls.items():
        helper = helpers[call.text]
        arguments = {index: items[index] for index in helper.spaces if index < len(items)}
        if call in skipped:
            passed = {index: _declared_space(tree, item) for index, item in arguments.items()}
            if branches.is_commented_out(case, call) or not all(passed.values()):
                continue
            needs = _signatures(passed, helper.spaces, generic)
            helper.has_skipped_calls |= needs == {()}
            helper.calls |= {} if needs == {()} else {call: needs}
        elif any(item in types for item in arguments.values()) or not (call.directive or case.truncated):
            passed = {n: {each.space for each in types.get(item, ()) if each.space} for n, item in arguments.items()}
            helper.calls[call] = _signatures(passed, helper.spaces, generic)
    return [each for each in helpers.values() if any(needs != {()} for needs in each.calls.values())]


def _helper(tree: Tree, name: str, skipped: set[Word]) -> _Helper:
    functions = tree.functions(name)
    spaces = _pointer_spaces(tree, max(functions, key=lambda each: (each.name not in skipped, bool(each.body))))
    alike = [each for each in functions if each.name not in skipped or _pointer_spaces(tree, each) == spaces]
    return _Helper(name, alike, spaces)


def _callees(tree: Tree, word: Word) -> list[str]:
    """The program's functions to which the argument at this word may be passed."""
    around = [bracket.prev for bracket in word.ancestors() if bracket.text == "("][:1]
    names = [each.text for each in tree.expand([*around, *(tree.reach(word) if word.text in tree.macros else [])])]
    return [
        name
        for name in dict.fromkeys(names)
        if (functions := tree.functions(name)) and not any(tree.specifier(each, KERNEL) for each in functions)
    ]


def _pointer_spaces(tree: Tree, function: Declaration) -> dict[int, str]:
    found = {}
    for index, parameter in enumerate(function.parameters):
        aliases = [each for each in tree.globals.get(parameter.specifiers[-1].text, []) if each.stars]
        if parameter.stars or parameter.is_array or aliases:
            found[index] = tree.space(parameter.specifiers + [word for each in aliases for word in each.specifiers])
    return found


def _variable(tree: Tree, argument: Span) -> Declaration | None:
    """The variable that an argument such as `p`, `p + i` or `&p[i]` points into."""
    found = tree.declaration(argument.first.next if argument.first.text == "&" else argument.first)
    return found if found and found.kind in ("variable", "parameter") else None


def _declared_space(tree: Tree, argument: Span) -> set[str]:
    """The space of an argument that is not compiled, where its declaration shows it."""
    variable = _variable(tree, argument)
    if variable is None or _is_unqualified_parameter(tree, variable):
        return set()
    return {tree.space(variable.specifiers) or "private"}


def _is_unqualified_parameter(tree: Tree, variable: Declaration) -> bool:
    is_pointer = bool(variable.stars or variable.is_array)
    return variable.kind == "parameter" and is_pointer and not tree.space(variable.specifiers)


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


def _twin(tree: Tree, helper: _Helper, needs: set[Signature]) -> str | None:
    """A function such as `update_global` beside `update`, whose parameters are in the spaces that a call needs."""
    if len(needs) > 1 or needs == {()}:
        return None
    wanted, stem = _spelled_out(helper.spaces | dict(*needs)), _SPACE_IN_NAME.sub("", helper.name)
    for name in tree.globals:
        functions = tree.functions(name) if name != helper.name and _SPACE_IN_NAME.sub("", name) == stem else []
        if any(each.body and _spelled_out(_pointer_spaces(tree, each)) == wanted for each in functions):
            return name
    return None


def _spelled_out(spaces: dict[int, str]) -> dict[int, str]:
    return {index: space or "private" for index, space in spaces.items()}


def _used_functions(tree: Tree) -> set[str]:
    """The kernels, and the functions that they may lead to."""
    names = [name for name in tree.globals if any(map(tree.is_kernel, tree.functions(name)))]
    used = set(names)
    for name in names:
        mentioned = {word.text for each in tree.functions(name) if each.body for word in tree.expand(each.whole)}
        new = [each for each in mentioned - used if tree.functions(each)]
        used.update(new)
        names += new
    return used


def _changed_in_place(tree: Tree, helper: _Helper, used: set[str]) -> list[Edit]:
    """No edits if the callers disagree. A caller that nothing uses, and that only hands its parameters on, follows."""
    followers = {
        call: caller
        for call, needs in helper.calls.items()
        if needs == {()} and (caller := tree.function_around(call)) and caller.name.text not in used
    }
    wanted = {each for call, needs in helper.calls.items() if call not in followers for each in needs}
    if len(wanted) != 1 or helper.has_skipped_calls:
        return []
    [signature] = wanted
    edits = [edit for each in helper.declarations for edit in _retype(tree, each, signature)]
    for call, caller in followers.items():
        arguments = dict(enumerate(call.next.items()))
        for index, space in signature:
            variable = _variable(tree, arguments[index]) if index in arguments else None
            if variable not in caller.parameters or not variable or not _is_unqualified_parameter(tree, variable):
                return []
            change = ((caller.parameters.index(variable), space),)
            edits += [edit for each in tree.functions(caller.name.text) for edit in _retype(tree, each, change)]
    return list(dict.fromkeys(edits))


def _retype(tree: Tree, function: Declaration, signature: Signature) -> list[Edit]:
    items, edits = function.name.next.items(), []
    declared = {parameter.first: parameter for parameter in function.parameters}
    for index, space in signature:
        if index < len(items) and (parameter := declared.get(items[index].first)):
            edits += set_space(tree, parameter, space)
        elif index < len(items):
            names = [word for word in items[index] if word.kind == "name"]
            edits += set_specifiers(tree, names or [items[index].first], space)
    return edits


def _copies(tree: Tree, helper: _Helper, *, keep: bool) -> list[Edit]:
    """One function for each signature. Where a macro's one call needs several, they are overloads of one name."""
    needed = {signature for each in helper.calls.values() for signature in each}
    wanted = sorted(needed | {()} if keep or helper.has_skipped_calls else needed)
    overloaded = any(len(each) > 1 for each in helper.calls.values())
    names: dict[Signature, str] = defaultdict(lambda: helper.name)
    for signature in [] if overloaded else wanted[1:]:
        names[signature] = tree.fresh("_".join([helper.name, *_spelled_out(helper.spaces | dict(signature)).values()]))
    edits = [replace(call, new) for call, each in helper.calls.items() if (new := names[min(each)]) != helper.name]
    for function in helper.declarations:
        whole = function.whole
        mark = [before(whole.first, "__attribute__((overloadable)) ")] * overloaded
        gap = " " if whole.first.directive else whole.first.file.newline * (2 if function.body else 1)
        for signature in wanted[1:]:
            changes = [*mark, replace(function.name, names[signature]), *_retype(tree, function, signature)]
            edits.append(after(whole.last, gap + edited(whole.text, changes, whole.first.start)))
        edits += mark + _retype(tree, function, wanted[0])
    return edits
