"""A file as linked words: the tokens that the compiler reads, with their neighbours and brackets."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from worker.syntax.tokens import LAYOUT, Token, tokenize

OPENERS = {")": "(", "]": "[", "}": "{"}
_LINE_END = re.compile(r"\r\n?|\n")
_INDENT = re.compile(r"[ \t]{0,200}")
_WITHOUT_CODE = frozenset({"include", "error", "warning", "line"})


class Word:
    """A token that is not layout. A file's code is one chain of words, and each directive's body is another.

    Both ends of a chain link to a sentinel: an empty, false word that is its own neighbour, so that
    `word.next.next.text` is always safe.
    """

    __slots__ = ("directive", "file", "kind", "next", "parent", "partner", "prev", "start", "text")

    def __init__(self, file: File, token: Token, directive: Directive | None, sentinel: Word | None = None) -> None:
        self.kind, self.text, self.start = token
        self.file = file
        self.directive = directive
        self.prev: Word = self if sentinel is None else sentinel
        self.next: Word = self.prev
        self.parent: Word = self.prev
        """The bracket that encloses this word."""
        self.partner: Word = self.prev
        """For a bracket, the one that matches it."""

    def __bool__(self) -> bool:
        return bool(self.text)

    @property
    def end(self) -> int:
        """The offset just past the word."""
        return self.start + len(self.text)

    @property
    def line(self) -> int:
        """The word's line, from 1."""
        return bisect_right(self.file.line_starts, self.start)

    @property
    def after(self) -> Word:
        """The next word, or for an opening bracket the one that follows its partner."""
        return self.partner.next if self.text in ("(", "[", "{") else self.next

    @property
    def is_member(self) -> bool:
        """Whether the word selects a member or a vector's components."""
        return self.prev.text in (".", "->")

    def through(self, last: Word) -> Iterator[Word]:
        """This word and those that follow it, up to and including `last`."""
        word = self
        while word and word.start <= last.start:
            yield word
            word = word.next

    def ancestors(self) -> Iterator[Word]:
        """The enclosing brackets from the inside out, as deep as any compiler nests them."""
        word = self.parent
        for _ in range(256):
            if not word:
                return
            yield word
            word = word.parent

    def items(self) -> list[Span]:
        """For an opening bracket, what stands between its commas. Empty items are left out."""
        spans, first, word = [], self.next, self.next
        while word and word.start <= self.partner.start:
            if word.text == "," or word is self.partner:
                if word is not first:
                    spans.append(Span(first, word.prev))
                first = word.next
            word = word.after
        return spans


@dataclass(frozen=True, slots=True)
class Span:
    """The words from `first` to `last`."""

    first: Word
    last: Word

    def __iter__(self) -> Iterator[Word]:
        return self.first.through(self.last)

    @property
    def text(self) -> str:
        """The source text, with the layout inside it."""
        return self.first.file.text[self.first.start : self.last.end]


@dataclass(eq=False, slots=True)
class Directive:
    """A preprocessor line, or a `-D` option. Only directives that hold code have a body."""

    keyword: str
    start: int
    end: int
    body: list[Word] = field(default_factory=list)
    name: Word | None = None
    """The macro that is defined."""
    parameters: list[str] | None = None


class File:
    """One text, split into its code and its directives."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.code: list[Word] = []
        self.directives: list[Directive] = []
        self.words: list[Word] = []
        """Every word of the code and the directives, in order."""

    @classmethod
    def parse(cls, name: str, text: str) -> File:
        """Read a source file or a header."""
        file = cls(name, text)
        chain = _Chain(file, None)
        for line in _logical_lines(text):
            if line[0].text == "#":
                keyword = line[1].text if len(line) > 1 else ""
                file.add_directive(Directive(keyword, line[0].start, line[-1].start + len(line[-1].text)), line[2:])
                chain.branch(keyword, [token.text for token in line[2:4]] == ["0"])
            else:
                file.words += chain.extend(line)
        file.code = chain.finish()
        return file

    def add_directive(self, directive: Directive, tokens: list[Token]) -> None:
        """Append a directive, given the tokens that follow its keyword."""
        self.directives.append(directive)
        if directive.keyword in _WITHOUT_CODE:
            return
        if directive.keyword == "define" and tokens:
            head = _Chain(self, directive).extend(tokens[: _macro_head(tokens)])
            directive.name = head[0]
            if len(head) > 1:
                directive.parameters = [word.text for word in head[1:] if word.kind == "name"]
            self.words += head
            tokens = tokens[len(head) :]
        directive.body = _Chain(self, directive).extend(self._pasted(tokens))
        self.words += directive.body

    def _pasted(self, tokens: list[Token]) -> Iterator[Token]:
        """`add_ ## T` is one name, and neither half is a name of its own."""
        first = 0
        for index, token in enumerate(tokens):
            if token.text == "##" or (index + 1 < len(tokens) and tokens[index + 1].text == "##"):
                continue
            start = tokens[first].start
            yield token if first == index else Token("name", self.text[start : token.start + len(token.text)], start)
            first = index + 1

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset of each line."""
        return [0] + [match.end() for match in _LINE_END.finditer(self.text)]

    @cached_property
    def newline(self) -> str:
        """The line end that this file uses."""
        return match[0] if (match := _LINE_END.search(self.text)) else "\n"

    def line_range(self, number: int) -> tuple[int, int]:
        """Where a line, numbered from 1, starts and where the next one does."""
        starts = self.line_starts
        start = starts[min(max(number, 1), len(starts)) - 1]
        return start, starts[number] if 0 < number < len(starts) else len(self.text)

    def offset(self, line: int, column: int) -> int:
        """The offset of a compiler's place, whose column counts UTF-8 bytes from 1."""
        start, end = self.line_range(line)
        width = max(column - 1, 0)
        if self.text.isascii():
            return min(start + width, end)
        head = self.text[start : min(start + width, end)].encode(errors="replace")[:width]
        return start + len(head.decode(errors="ignore"))

    def between(self, start: int, end: int) -> list[Word]:
        """The words that overlap this range of offsets."""
        first = bisect_right(self.words, start, key=lambda word: word.end)
        return self.words[first : bisect_right(self.words, end - 1, key=lambda word: word.start)]

    def word_from(self, offset: int) -> Word | None:
        """The word at this offset, or else the next."""
        index = bisect_right(self.words, offset, key=lambda word: word.end)
        return self.words[index] if index < len(self.words) else None

    def indent(self, word: Word) -> str:
        """The blanks that open the word's line."""
        match = _INDENT.match(self.text, self.line_starts[word.line - 1])
        return match[0] if match else ""


class _Chain:
    """Links words as they come. Each branch of an `#if` starts from the brackets that were open before it."""

    def __init__(self, file: File, directive: Directive | None) -> None:
        self.sentinel = Word(file, Token("sentinel", "", -1), directive)
        self.words: list[Word] = []
        self.open = self.sentinel
        self.branches: list[tuple[Word, list[Word], bool]] = []
        self.alternatives: list[tuple[Word, Word]] = []

    def extend(self, tokens: Iterable[Token]) -> list[Word]:
        sentinel, count = self.sentinel, len(self.words)
        for token in tokens:
            word = Word(sentinel.file, token, sentinel.directive, sentinel)
            if self.words:
                word.prev = self.words[-1]
                word.prev.next = word
            self.words.append(word)
            if word.text in OPENERS:
                self._close(word)
            word.parent = self.open
            if word.text in ("(", "[", "{"):
                self.open = word
        return self.words[count:]

    def _close(self, word: Word) -> None:
        # A brace also ends what was left open inside it, so that one lost `)` does not affect the rest.
        while word.text == "}" and self.open.text in ("(", "["):
            self.open = self.open.parent
        if self.open.text == OPENERS[word.text]:
            word.partner, self.open.partner = self.open, word
            self.open = self.open.parent

    def branch(self, keyword: str, dead: bool) -> None:
        if keyword.startswith("if"):
            self.branches.append((self.open, [], dead))
        elif self.branches and keyword.startswith("el"):
            before, left_open, _ = self.branches[-1]
            left_open.append(self.open)
            self.branches[-1], self.open = (before, left_open, False), before
        elif self.branches and keyword == "endif":
            before, left_open, dead = self.branches.pop()
            self.open = before if dead else self.open
            self.alternatives += [(other, self.open) for other in left_open if other.text == self.open.text]

    def finish(self) -> list[Word]:
        for other, kept in reversed(self.alternatives):
            if other and not other.partner and kept.partner.start > other.start:
                other.partner = kept.partner
        return self.words


def _logical_lines(text: str) -> Iterator[list[Token]]:
    line: list[Token] = []
    for token in tokenize(text):
        if token.kind not in LAYOUT:
            line.append(token)
        elif token.kind == "newline" and line:
            yield line
            line = []
    if line:
        yield line


def _macro_head(tokens: list[Token]) -> int:
    """How many tokens make a macro's name and parameter list."""
    if len(tokens) > 1 and tokens[1].text == "(" and tokens[1].start == tokens[0].start + len(tokens[0].text):
        return next((index + 1 for index, token in enumerate(tokens) if token.text == ")"), len(tokens))
    return 1
