"""Which proven fixes `--fix` must not put in: the host program is unchanged, and so must its results be."""

import re
from collections import Counter
from dataclasses import replace

from worker.model import Fix, Program
from worker.syntax.declarations import Declaration
from worker.syntax.tree import Tree

_PRECISION_FAMILIES = {"fp64-unsupported", "fp16-unsupported"}
_PRECISE = re.compile(r"\b(?:double|half)\d*\b|(?<![\w.])(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?[hH]?(?![\w.])")
_PRECISION_OPTIONS = re.compile(
    r"-cl-(?:single-precision|fp32-correctly|denorms|fast-relaxed|unsafe-math|finite-math|mad-enable|no-signed)[\w-]*"
)
_EXACT_OPTIONS = re.compile(r"-cl-(?:single-precision-constant|fp32-correctly-rounded-divide-sqrt)\b")
_NO_PART_OF_A_TYPE = {"const", "restrict", "__restrict", "__restrict__", "volatile", "private", "__private"}


def objection(old: Program, fix: Fix) -> str | None:
    """Why a fix cannot be put in behind the application's back, as the end of a sentence; None if it can."""
    new = replace(old, source=fix.kernel, options=fix.options, headers={**old.headers, **fix.headers})
    if _changes_precision(old, new, fix.families):
        return "it changes the precision of the results"
    before, after = _kernels(old), _kernels(new)
    # A kernel that could not be parsed before has no signature to compare.
    if "kernel-argument-type" in fix.families or any(after.get(name, kept) != kept for name, kept in before.items()):
        return "it changes a kernel's arguments, which the application sets"
    if before.keys() - after.keys():
        return "it renames a kernel that the application asks for by name"
    return None


def _changes_precision(old: Program, new: Program, families: list[str]) -> bool:
    looser = set(_PRECISION_OPTIONS.findall(new.options)) - set(_PRECISION_OPTIONS.findall(old.options))
    dropped = set(_EXACT_OPTIONS.findall(old.options)) - set(_EXACT_OPTIONS.findall(new.options))
    if looser or dropped:
        return True
    before, after = (
        Counter(_PRECISE.findall("\n".join([each.source, each.options, *each.headers.values()]))) for each in (old, new)
    )
    return bool(_PRECISION_FAMILIES.intersection(families) and before - after)


def _kernels(program: Program) -> dict[str, list[list[str]]]:
    """The types of each kernel's parameters."""
    tree = Tree(program)
    found = [each for each in tree.declarations if each.kind == "function" and each.body and tree.is_kernel(each)]
    return {kernel.name.text: [_type(parameter) for parameter in kernel.parameters] for kernel in found}


def _type(parameter: Declaration) -> list[str]:
    words = [word.text for word in (*parameter.specifiers, *parameter.stars)]
    return [word for word in words if word not in _NO_PART_OF_A_TYPE]
