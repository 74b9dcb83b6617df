"""The cuts that the reducer tries. Each keeps brackets and `#if`s balanced; the compiler judges the rest."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from worker.syntax.declarations import Declaration, is_record
from worker.syntax.edits import Edit, replace
from worker.syntax.language import BINARY_OPERATORS, KERNEL, QUALIFIERS, STATEMENTS
from worker.syntax.options import Option
from worker.syntax.tokens import tokenize
from worker.syntax.tree import OPTIONS, Tree
from worker.syntax.words import Directive, File, Span, Word

Cut = list[Edit]
"""Edits that only make sense together."""

_SHORT = 4


def cut_option(option: Option, options: str) -> Edit:
    """Remove an option and the blank after it."""
    return Edit(OPTIONS, option.start, min(option.end + 1, len(options)), "")


def comments(tree: Tree) -> list[Cut]:
    """Every comment."""
    return [
        [Edit(file.name, token.start, token.start + len(token.text), " ")]
        for file in _files(tree)
        for token in tokenize(file.text)
        if token.kind == "comment"
    ]


def bodies(tree: Tree, kept: set[Declaration]) -> list[Cut]:
    """The contents of each function that is not in `kept`. One that returns a value becomes a prototype."""
    return [
        _erase(each.body, each.body.partner, "{}" if each.specifiers[-1].text == "void" else ";")
        for each in tree.declarations
        if each not in kept
        and each.is_global
        and each.body
        and not each.body.directive
        and each.body.next is not each.body.partner
    ]


def statements(tree: Tree, depth: int) -> list[Cut]:
    """Each statement inside this many braces."""
    return [_erase(span.first, span.last) for file in _files(tree) for span in _statements(file, depth)]


def unreferenced(tree: Tree, keep_a_kernel: bool) -> list[Cut]:
    """The top-level items and macros that nothing else names, then those that only they name, and so on."""
    items: list[tuple[Cut, list[Word], set[str]]] = []
    declared = {each.name for each in tree.declarations if each.is_global}
    for file in _files(tree):
        for span in _statements(file, 0):
            words = list(span)
            items.append((_erase(span.first, span.last), words, {word.text for word in words if word in declared}))
        items += [
            ([_line(file, each)], [each.name, *each.body], {each.name.text}) for each in file.directives if each.name
        ]
    # A function that still has a body holds the fault, or calls what does.
    roots = [index for index, (_, words, _) in enumerate(items) if _has_code(words)]
    kernels = [index for index, (_, words, _) in enumerate(items) if any(word.text in KERNEL for word in words)]
    roots += kernels[:1] * (keep_a_kernel and not set(roots) & set(kernels))
    by_name = defaultdict(list)
    for index, (_, _, names) in enumerate(items):
        for name in names:
            by_name[name].append(index)
    kept = set(roots)
    for index in roots:
        for word in items[index][1]:
            found = [other for other in by_name.pop(word.text, []) if other not in kept]
            kept.update(found)
            roots += found
    return [cut for index, (cut, _, _) in enumerate(items) if index not in kept]


def directives(tree: Tree) -> list[Cut]:
    """Each directive; those of one `#if` go together, leaving its text."""
    cuts: list[Cut] = []
    for file in _files(tree):
        stack: list[Cut] = []
        for each in file.directives:
            if each.keyword.startswith("if"):
                stack.append([])
            if stack and each.keyword.startswith(("if", "el", "endif")):
                stack[-1].append(_line(file, each))
                cuts += [stack.pop()] if each.keyword == "endif" else []
            else:
                cuts.append([_line(file, each)])
    return cuts


def _control_statements(tree: Tree) -> list[Cut]:
    """`if (c)`, `for (...)`, `else` and the like, leaving what they govern."""
    return [
        _erase(word, word.next.partner if word.text != "else" else word)
        for word in _code(tree)
        if word.text == "else" or (word.text in ("if", "for", "while") and word.next.text == "(" and word.next.partner)
    ]


def _blocks(tree: Tree) -> list[Cut]:
    """The braces of a block that nothing governs."""
    return [
        [replace(word, ""), replace(word.partner, "")]
        for word in _code(tree)
        if word.text == "{" and word.partner and word.prev.text in (";", "{", "}")
    ]


def _initializers(tree: Tree) -> list[Cut]:
    return [_erase(each.equals, each.declarator.last) for each in tree.declarations if each.equals]


def _list_items(tree: Tree) -> list[Cut]:
    """A parameter together with its arguments, one of several declarators, or all but an array's first item."""
    cuts = []
    for each in tree.declarations:
        if each.kind == "function" and each is (tree.functions(each.name.text) or [each])[0]:
            lists = [word.next.items() for word in tree.named(each.name.text) if word.next.text == "("] or [
                each.name.next.items()
            ]
            cuts += [[edit for items in lists for edit in _item(items, index)] for index in range(max(map(len, lists)))]
        elif len(each.group) > 1 and each is each.group[0]:
            spans = [other.declarator for other in each.group]
            cuts += [_item(spans, index) for index in range(len(spans))]
        elif each.equals and len(items := each.equals.next.items()) > 1:
            cuts.append(_erase(items[0].last.next, items[-1].last))
    return cuts


def _item(items: list[Span], index: int) -> Cut:
    if index >= len(items):
        return []
    first, last = items[index].first, items[index].last
    return _erase(first.prev, last) if index else _erase(first, last.next if len(items) > 1 else last)


def _expressions(tree: Tree) -> list[Cut]:
    """Replace each subscript and each argument by 1."""
    return [
        [replace(item, "1")]
        for word in _code(tree)
        if word.text == "[" or (word.text == "(" and word.parent and word.prev.text != "for")
        for item in word.items()
        if item.first is not item.last and item.last.text != "*"
    ]


def _operands(tree: Tree) -> list[Cut]:
    """An operator with the operand after it."""
    cuts = []
    for word in _code(tree):
        if (
            word.text in BINARY_OPERATORS
            and word.parent
            and _is_value(tree, word.prev)
            and (last := _operand_end(word.next))
        ):
            cuts.append(_erase(word, last))
    return cuts


def _left_operands(tree: Tree) -> list[Cut]:
    """An operand with the operator after it, or a call's name."""
    cuts = []
    for word in _code(tree):
        starts = word.parent and word.prev.kind == "sign" and not word.is_member and word.prev.text not in (")", "]")
        if starts and (last := _operand_end(word)) and last.next.text in BINARY_OPERATORS and _is_value(tree, last):
            cuts.append(_erase(word, last.next))
    return cuts


def _aliases(tree: Tree) -> list[Cut]:
    """Replace a macro or a typedef by its definition, where that is as short."""
    found = [
        (macro.name, macro.body, [_line(macro.name.file, macro)])
        for macros in tree.macros.values()
        for macro in macros[-1:]
        if macro.name and macro.parameters is None
    ] + [
        (each.name, [word for word in each.specifiers if word.text != "typedef"], _erase(each.first, each.whole.last))
        for each in tree.declarations
        if each.kind == "typedef" and each.declarator.first is each.declarator.last and len(each.specifiers) <= 3
    ]
    return [
        removal
        + [replace(word, " ".join(part.text for part in body)) for word in tree.named(name.text) if word is not name]
        for name, body, removal in found
        if len(body) <= 2
        and all(part.kind != "sign" for part in body)
        and not any(part.text in tree.macros for part in body)
    ]


INSIDE_STATEMENTS: tuple[Callable[[Tree], list[Cut]], ...] = (
    _control_statements,
    _blocks,
    _initializers,
    _expressions,
    _operands,
    _left_operands,
    _aliases,
    _list_items,
)


def single_words(tree: Tree) -> list[Cut]:
    """Remove qualifiers, attributes, casts and parentheses, and replace variables by a number."""
    cuts = [[replace(each.specifiers[-1], "void")] for each in tree.declarations if each.body]
    for word in _code(tree):
        declaration = tree.declaration(word)
        if word.text in (*QUALIFIERS, "static", "inline", "unsigned", "-", "!", "~", "return") or word.kind == "stray":
            cuts.append([replace(word, "")])
        elif word.text == "(" and word.partner and word.prev.kind != "name":
            cuts += [_erase(word, word.partner), [replace(word, " "), replace(word.partner, " ")]]
        elif word.kind == "name" and word.next.text == "(" and word.next.partner and word.text not in STATEMENTS:
            if not (declaration and declaration.name is word):
                cuts += [
                    [replace(word, "")],
                    _erase(word, word.next.partner, "" if word.text.startswith("__") else "1"),
                ]
        elif declaration and declaration.name is not word and declaration.kind != "typedef":
            cuts.append(_erase(word, _operand_end(word) or word, "1"))
        elif word.text == "[" and word.partner:
            cuts.append(_erase(word, word.partner))
    return cuts


def short_names(tree: Tree) -> list[Cut]:
    """A letter for each long name that the program declares."""
    names = Counter(each.name.text for each in tree.declarations if len(each.name.text) > _SHORT)
    letters = (letter for letter in string.ascii_lowercase[:20] if not tree.named(letter))
    return [[replace(word, new) for word in tree.named(name)] for name, new in zip(names, letters, strict=False)]


def _files(tree: Tree) -> list[File]:
    return [*tree.headers.values(), tree.source]


def _code(tree: Tree) -> Iterator[Word]:
    """The words of the code and of the macros' bodies."""
    for file in _files(tree):
        for word in file.words:
            tree.check()
            if not word.directive or (
                word.directive.body and word.directive.name and word.start >= word.directive.body[0].start
            ):
                yield word


def _erase(first: Word, last: Word, text: str = "") -> Cut:
    """Replace a span. Of the directives in it, those that are one part of an `#if` from outside stay."""
    inside = re.findall(
        r"(?m)^[ \t]*+#[ \t]*+(?:if|el|endif|define|undef)(?:\\\r?\n|[^\\\n]++|.)*",
        first.file.text[first.start : last.end],
    )
    kept = "".join(f"\n{line}\n" for line in inside)
    return [Edit(first.file.name, first.start, last.end, text + kept)] if last else []


def _line(file: File, directive: Directive) -> Edit:
    return Edit(file.name, directive.start, directive.end, "")


def _statements(file: File, depth: int) -> Iterator[Span]:
    levels: dict[Word, int] = {}
    for word in file.code[:1] if depth == 0 else []:
        yield from _split(word)
    for word in file.code if depth else []:
        if word.text == "{" and (not word.parent or word.parent in levels) and word.prev.text != "=":
            levels[word] = levels.get(word.parent, 0) + 1
            if levels[word] == depth:
                yield from _split(word.next)


def _split(word: Word) -> Iterator[Span]:
    """The statements from this word to the end of its block."""
    first = word
    while word and not (word.text == "}" and word.partner):
        last = word.partner if word.text in ("(", "[", "{") and word.partner else word
        ends_block = word.text == "{" and word.prev.text != "=" and not is_record(word) and last is not word
        is_continued = last.next.text == "else" or (word.prev.text == "do" and ends_block)
        is_macro_line = (
            word.text == "(" and word.prev is first and last.next.kind == "name" and first.text not in STATEMENTS
        )
        if ((word.text == ";" or ends_block or is_macro_line) and not is_continued) or not last.next:
            yield Span(first, last)
            first = last.next
        word = last.next


def _has_code(words: list[Word]) -> bool:
    return not words[0].directive and words[-1].text == "}" and words[-1].prev.text != "{"


def _is_value(tree: Tree, word: Word) -> bool:
    if word.kind == "name":
        declaration = tree.declaration(word)
        return (
            word.is_member
            or word.text.isupper()
            or bool(declaration and declaration.kind != "typedef" and declaration.name is not word)
        )
    return word.kind == "number" or word.text in (")", "]")


def _operand_end(word: Word) -> Word | None:
    """The last word of the name, number or parenthesis here, with the calls, subscripts and members after it."""
    if word.text in STATEMENTS or not (word.kind in ("name", "number") or (word.text == "(" and word.partner)):
        return None
    last = word.partner or word
    for _ in range(64):
        if last.next.text in ("(", "[") and last.next.partner:
            last = last.next.partner
        elif last.next.text in (".", "->") and last.next.next:
            last = last.next.next
    return last
