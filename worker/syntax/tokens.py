"""A lossless tokenizer: the tokens' texts, joined, are the input."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Whatever is left open runs to the end of its line or of the text, so no character is scanned twice.
# Groups repeat in atomic batches, since `re` otherwise keeps some 200 bytes for each round.
_TOKEN = re.compile(
    r"""
      (?P<name>(?:[^\W\d]|\$)[\w$]*+)
    | (?P<space>(?>(?:[ \t\f\v]++|\\[ \t]*+(?:\r\n?|\n)|\A\ufeff){1,999})+)
    | (?P<newline>\r\n?|\n)
    | (?P<comment>/\*.*?(?:\*/|\Z)|//(?>(?:\\(?:\r\n?|\n)|[^\\\r\n]++|\\){1,999})*)
    | (?P<number>\.?[0-9](?>(?:[eEpP][+-]|[A-Za-z0-9_.]){1,999})*)
    | (?P<string>"(?>(?:\\\r\n|\\.|[^"\\\r\n]++){1,999})*"?|'(?>(?:\\.|[^'\\\r\n]++){1,999})*'?)
    | (?P<sign><<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=|[-+*/%&|^<>=!~?:;,.\#()\[\]{}])
    | (?P<stray>.)
    """,
    re.VERBOSE | re.DOTALL,
)

LAYOUT = frozenset({"space", "newline", "comment"})


class Token(NamedTuple):
    """A piece of text. `kind` is name, number, string, sign, stray, or one of `LAYOUT`."""

    kind: str
    text: str
    start: int


def tokenize(text: str, start: int = 0) -> Iterator[Token]:
    """Every token from `start` on. A line continuation and a leading byte order mark count as space."""
    for match in _TOKEN.finditer(text, start):
        yield Token(match.lastgroup or "stray", match[0], match.start())
