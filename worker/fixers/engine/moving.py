"""Puts a declaration somewhere else without changing what it means: its macros, its `#if`s and its comment."""

import re
from collections.abc import Sequence

from worker.syntax.edits import Edit, before, line_break, remove, replace, starts_line
from worker.syntax.tree import Tree
from worker.syntax.words import Directive, Span, Word

_COMMENT = re.compile(r"[ \t]*+(?://[^\r\n\\]*+|/\*[^\r\n*]*+\*/)(?=[\r\n])")
_DEEPEST_MACRO = 8


def take_out(whole: Span) -> tuple[Edit, str]:
    """The edit that removes a statement, and the comment that shared its line and goes with it."""
    file, first = whole.first.file, whole.first
    comment = _COMMENT.match(file.text, whole.last.end)
    if not comment or first.directive or not starts_line(first):
        return remove(whole), ""
    return Edit(file.name, file.line_range(first.line)[0], file.line_range(whole.last.line)[1], ""), comment[0]


def place(text: str, origin: Word, anchor: Word, comment: str = "") -> Edit:
    """Insert a moved declaration under the conditions that it was under, and clear of a `#pragma unroll`."""
    file, spot = anchor.file, _insertion_point(origin, anchor)
    conditions = _open_conditions(file.directives, spot - 1, origin.start)
    if not conditions and spot == anchor.start and not (comment and not starts_line(anchor)):
        return before(anchor, text + comment + line_break(anchor))
    lines = [file.text[each.start : each.end] for each in conditions] + [file.indent(anchor) + text + comment]
    lines += ["#endif"] * sum(each.keyword.startswith("if") for each in conditions)
    if spot != anchor.start or starts_line(anchor):
        start = file.text.rfind("\n", 0, spot) + 1
        return Edit(file.name, start, start, file.newline.join([*lines, ""]))
    return before(anchor, file.newline.join(["", *lines, ""]))


def open_with(text: str, first: Word) -> Edit:
    """Make this the first statement of the block that starts with `first`, under none of the block's own `#if`s."""
    return place(text, first.prev.partner, first)


def macro_values(tree: Tree, whole: Span, anchors: Sequence[Word]) -> list[Edit] | None:
    """Write out the macros that mean something else, or nothing, at one of the anchors. None if that can't be."""
    edits = []
    for word in whole:
        if macros_differ(tree, tree.expand([word]), word, anchors):
            if (value := _value(tree, word, word, anchors, _DEEPEST_MACRO)) is None:
                return None
            edits.append(replace(word, value))
    return edits


def _value(tree: Tree, word: Word, at: Word, anchors: Sequence[Word], depth: int) -> str | None:
    """The expansion of a word at `at`, down to words that mean the same at the anchors."""
    if not macros_differ(tree, tree.expand([word]), at, anchors):
        return word.text
    earlier = [each for each in _definitions(tree, word.text) if each.file is at.file and each.start < at.start]
    macro = earlier[-1].directive if earlier else None
    if not depth or not macro or not macro.name or macro.parameters is not None or len(macro.body) > 32:
        return None
    conditions = _open_conditions(at.file.directives, -1, macro.start)
    if _open_conditions(at.file.directives, -1, at.start)[: len(conditions)] != conditions:
        return None
    parts = [_value(tree, each, at, anchors, depth - 1) for each in macro.body]
    return None if None in parts else " ".join(filter(None, parts))


def _definitions(tree: Tree, name: str) -> list[Word]:
    """The name in each `#define` and `#undef` of it."""
    if name not in tree.macros:
        return []
    return [
        word
        for word in tree.named(name)
        if word.directive and (word.directive.name is word or word.directive.keyword == "undef")
    ]


def macros_differ(tree: Tree, words: Sequence[Word], origin: Word, anchors: Sequence[Word]) -> bool:
    """Whether a macro among the words is set between two places; across files, whether it is ever unset."""
    settings = [each for name in {word.text for word in words} for each in _definitions(tree, name)]
    for anchor in anchors if settings else ():
        tree.check()
        if anchor.file is not origin.file:
            if any(each.directive and each.directive.keyword == "undef" for each in settings):
                return True
            continue
        start, end = sorted((_insertion_point(origin, anchor), origin.start))
        if any(each.file is origin.file and start < each.start < end for each in settings):
            return True
    return False


def _insertion_point(origin: Word, anchor: Word) -> int:
    """Just before the anchor, or before its pragmas, or before an `#if` that governs it and not the origin."""
    directives, gap = anchor.file.directives, anchor.prev.end - 1
    pragmas = (
        each.start
        for each in directives
        if each.keyword == "pragma" and gap < each.start < anchor.start
        if not (each.body and each.body[0].text == "OPENCL")
    )
    spot = next(pragmas, anchor.start)
    around, own = (_open_conditions(directives, gap, end) for end in (spot, origin.start))
    is_shared = own[: len(around)] == around and not any(
        each.keyword.startswith("el") for each in own[len(around) : len(around) + 1]
    )
    return spot if is_shared or origin.start < anchor.start else around[0].start


def _open_conditions(directives: list[Directive], start: int, end: int) -> list[Directive]:
    """The `#if`, `#elif` and `#else` lines after `start` that govern the text at `end`."""
    stack: list[list[Directive]] = []
    for each in directives:
        if not start < each.start < end:
            continue
        if each.keyword.startswith("if"):
            stack.append([each])
        elif stack and each.keyword.startswith("el"):
            stack[-1].append(each)
        elif stack and each.keyword == "endif":
            stack.pop()
    return [each for branches in stack for each in branches]
