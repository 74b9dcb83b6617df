"""Which `#if` branches the compiler takes. Only it knows, so each branch in question is given a `#warning`."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace

from worker.fixers.engine.case import Case
from worker.syntax.edits import Edit, apply, prepend
from worker.syntax.words import Directive, File, Word

_MOST_BRANCHES = 200


def skipped(case: Case, words: Iterable[Word]) -> set[Word]:
    """Those of the words that stand in a branch which this build leaves out."""
    inside = {word: branch for word in words if (branch := _branch_around(case, word))}
    branches = list(dict.fromkeys(inside.values()))[:_MOST_BRANCHES]
    if not branches:
        return set()
    edits = [prepend(case.tree.source, "#warning cltriage_branch_top")]
    for number, (file, directive) in enumerate(branches):
        end = file.line_range(bisect_right(file.line_starts, directive.end))[1]
        edits.append(Edit(file.name, end, end, f"#warning cltriage_branch_{number}\n"))
    asking = apply(case.program, edits)
    log = case.compiler.build(replace(asking, options=re.sub(r"(?<!\S)-(?:w|Werror)(?!\S)", "", asking.options))).log
    taken = set(re.findall(r"cltriage_branch_(\w+)", log))
    left_out = {branch for number, branch in enumerate(branches) if "top" in taken and str(number) not in taken}
    return {word for word, branch in inside.items() if branch in left_out}


def is_commented_out(case: Case, word: Word) -> bool:
    """Whether the word stands under `#if 0`."""
    branch = _branch_around(case, word)
    return bool(branch and [each.text for each in branch[1].body] == ["0"])


def _branch_around(case: Case, word: Word) -> tuple[File, Directive] | None:
    """The innermost `#if`, `#elif` or `#else` that the word stands under."""
    case.compiler.check()
    directives, depth = word.file.directives, 0
    for directive in reversed(directives[: bisect_right(directives, word.start, key=lambda each: each.end)]):
        if directive.keyword == "endif":
            depth += 1
        elif not depth and directive.keyword.startswith(("if", "el")):
            return word.file, directive
        elif directive.keyword.startswith("if"):
            depth -= 1
    return None
