"""Misspelt names. A sibling, such as `size_y` of `size_x`, is no misspelling: it more likely lacks its definition."""

import difflib
import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.syntax.edits import replace
from worker.syntax.language import TYPES

_UNKNOWN = re.compile(
    r"(?:undeclared identifier|undeclared function|declaration of function|unknown type name|no member named) '(\w+)'"
)
_SUGGESTED = re.compile(r"did you mean '(?:_cl_)?(\w+)'")
# Compilers suggest no macros, and most declare a builtin only once it is used.
_BUILT_IN = """
    CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE CLK_NORMALIZED_COORDS_TRUE CLK_NORMALIZED_COORDS_FALSE CLK_ADDRESS_NONE
    CLK_ADDRESS_CLAMP CLK_ADDRESS_CLAMP_TO_EDGE CLK_ADDRESS_REPEAT CLK_FILTER_NEAREST CLK_FILTER_LINEAR FLT_EPSILON
    INFINITY get_global_id get_global_size get_local_id get_local_size get_group_id get_num_groups get_work_dim barrier
    read_imagef write_imagef normalize distance atomic_add atomic_inc atomic_cmpxchg
""".split()  # noqa: SIM905
_AXES = ("xyzw", "ijk", "mnk", "abc", "uv", "rgba")


def misspelt_name(case: Case) -> Iterator[Proposal]:
    """Write the name that the compiler suggests, or else the builtin or the program's macro that is one slip away."""
    tree, word, unknown = case.tree, case.first.word, _UNKNOWN.search(case.first.text)
    if not word or not unknown:
        return
    name = unknown[1]
    suggested = _SUGGESTED.findall(" ".join([case.first.text, *case.first.notes[:3]]))
    known = [*_BUILT_IN, *sorted(TYPES), *tree.macros]
    swapped = [each for each in known if len(each) == len(name) > 3 and sorted(each) == sorted(name)]
    near = difflib.get_close_matches(name, swapped, cutoff=0.75) or difflib.get_close_matches(name, known, cutoff=0.9)
    for meant in suggested or near[:1]:
        if meant != name and not _is_sibling(name, meant):
            words = (each for at, match in case.matching(_UNKNOWN) if match[1] == name for each in tree.reach(at))
            edits = [replace(each, meant) for each in dict.fromkeys(words) if each.text == name]
            guess = "the compiler's guess" if suggested else "a guess"
            caveat = f"That `{name}` means `{meant}` is {guess}; it may instead lack a definition."
            yield Proposal("undeclared-identifier", f"Write `{meant}` for `{name}`", edits, caveat)
            return


def _is_sibling(name: str, meant: str) -> bool:
    """Whether both could well be names of their own. An upper-case name beside a variable is a missing `-D`."""
    if name.isupper() != meant.isupper():
        return name.isupper() or name.upper() != meant
    if name.lower() == meant.lower():
        return False
    if len(name) < 3 or re.sub(r"\d", "", name) == re.sub(r"\d", "", meant):
        return True
    parts = [re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", each) for each in (name, meant)]
    differing = [part.lower() for part in set(parts[0]) ^ set(parts[1])]
    if all(len(part) == 1 for part in differing) and differing:
        return True
    at = next((index for index, (one, other) in enumerate(zip(name, meant, strict=False)) if one != other), len(name))
    letters = {name[at : at + 1].lower(), meant[at : at + 1].lower()}
    is_at_an_end = at in (0, len(name) - 1) and name[at + 1 :] == meant[at + 1 :]
    return is_at_an_end and any(letters <= set(axes) for axes in _AXES)
