"""Build options, split without losing how they were written."""

import re
from dataclasses import dataclass

from worker.syntax.tokens import LAYOUT, tokenize
from worker.syntax.words import Directive, File

_PIECE = re.compile(r"""(?>(?:\\.|"(?>(?:\\.|[^"\\]++)*)"|'[^'\s]*+'|\S)+)""", re.DOTALL)
_TAKES_A_VALUE = frozenset({"-D", "-U", "-I", "-x", "-include", "-isystem", "-Xclang", "-mllvm"})


@dataclass(frozen=True, slots=True)
class Option:
    """One option as written, with its value where that is a word of its own, as in `-D N=4`."""

    text: str
    start: int

    @property
    def end(self) -> int:
        """The offset just past the option."""
        return self.start + len(self.text)

    @property
    def macro(self) -> str | None:
        """The name that a `-D` option defines."""
        match = re.match(r"""-D\s*+["']?([A-Za-z_]\w*)""", self.text)
        return match[1] if match else None


def split_options(text: str) -> list[Option]:
    """The options in a build's option string."""
    options: list[Option] = []
    for piece in _PIECE.finditer(text):
        start = piece.start()
        if options and options[-1].text in _TAKES_A_VALUE and not re.match("-[DUI]|-cl-", piece[0]):
            start = options.pop().start
        options.append(Option(text[start : piece.end()], start))
    return options


def unquoted(value: str) -> str:
    """An option's value without the quotes that only hold its words together, and with `\\"` as a quote."""
    bare = re.sub(
        r'''^"([^"]*)"$|^'([^']*)'$|(?<!\\)"([^"]*\s[^"]*)"''', lambda match: match[match.lastindex or 0], value
    )
    return bare.replace('\\"', '"')


def replace_option(text: str, start: int, end: int, new: str) -> str:
    """The option string with a range replaced. An option that goes takes the blanks after it along."""
    return text[:start] + new + text[end:] if new else (text[:start] + text[end:].lstrip()).strip()


def parse_options(name: str, text: str) -> File:
    """The `-D` and `-U` options as a file of directives, so that they are searched and edited like any macro."""
    file = File(name, text)
    for option in split_options(text):
        if option.text.startswith(("-D", "-U")):
            # Blanks in place of the quotes and the equals sign keep every offset.
            definition = re.sub(r"""\\?["']""", lambda quote: " " * len(quote[0]), option.text[2:])
            if '\\"' in option.text:
                definition = option.text[2:].partition("=")[0]
            tokens = [
                token._replace(start=token.start + option.start + 2)
                for token in tokenize(definition.replace("=", " ", 1))
                if token.kind not in LAYOUT
            ]
            keyword = "define" if option.text[1] == "D" else "undef"
            file.add_directive(Directive(keyword, option.start, option.end), tokens)
    return file
