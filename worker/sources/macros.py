"""The file names that an `#include` may stand for once its macros are expanded.

`#if` is not evaluated, so a macro with several definitions gives a name for each.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from worker.syntax.options import split_options, unquoted
from worker.syntax.tokens import LAYOUT, tokenize

_MOST_NAMES = 64
_MOST_STEPS = 100_000
_LONGEST = 4096
_DEEPEST = 100
_HEAD = re.compile(r"(\w+)(?:\(([\w\s,]*)\))?")


class _Definition(NamedTuple):
    parameters: tuple[str, ...] | None
    body: str


class Macros:
    """The definitions of a program's options and of the files that have been read so far."""

    def __init__(self, options: str) -> None:
        self._given: dict[str, _Definition] = {}
        self._defined: dict[str, dict[_Definition, None]] = defaultdict(dict)
        self._undefined: set[str] = set()
        self._steps = 0
        for option in split_options(options):
            if option.macro:
                head, equals, body = unquoted(option.text[2:].strip()).partition("=")
                self._given[option.macro] = _parsed(f"{head} {body if equals else 1}")[1]

    def define(self, line: str) -> None:
        """Take what follows a `#define`."""
        name, definition = _parsed(line)
        if len(self._defined[name]) < _MOST_NAMES:
            self._defined[name][definition] = None

    def undefine(self, name: str) -> None:
        """After an `#undef`, a file's own definition may replace that of the options."""
        self._undefined.add(name)

    def given_values(self) -> list[str]:
        """What the options define macros as."""
        return [definition.body for definition in self._given.values()]

    def names(self, operand: str) -> list[str]:
        """Each `"name"` or `<name>` that what follows an `#include` may expand to."""
        if operand[0] not in '"<' and self._steps > _MOST_STEPS:
            return []
        expansions = [[operand]] if operand[0] in '"<' else self._expanded(_tokens(operand), frozenset(), 0)
        texts = ("".join(tokens).strip() for tokens in islice(expansions, _MOST_NAMES))
        return list(dict.fromkeys(text for text in texts if re.fullmatch(r'"[^"]+"|<[^>]+>', text)))

    def _definitions(self, name: str) -> list[_Definition]:
        given = [self._given[name]] if name in self._given else []
        return given if given and name not in self._undefined else [*given, *self._defined.get(name, ())]

    def _expanded(self, tokens: list[str], active: frozenset[str], depth: int) -> Iterator[list[str]]:
        """Every expansion of the tokens. `active` are the macros that are being expanded, and so are not again."""
        self._steps += 1 + len(tokens)
        if self._steps > _MOST_STEPS or depth > _DEEPEST:
            return
        for index, name in enumerate(tokens):
            if name in active or self._steps > _MOST_STEPS or not (definitions := self._definitions(name)):
                continue
            self._steps += len(tokens)
            arguments, end = _arguments(tokens, index + 1)
            if not (usable := [each for each in definitions if each.parameters is None or arguments is not None]):
                continue
            for definition in takewhile(lambda _: self._steps <= _MOST_STEPS, usable):
                rest = tokens[index + 1 :] if definition.parameters is None else tokens[end:]
                given = dict(zip(definition.parameters or (), arguments or (), strict=False))
                for body in self._substituted(_tokens(definition.body), given, active, depth + 1):
                    for head in self._expanded(body, active | {name}, depth + 1):
                        for tail in self._expanded(rest, active, depth + 1):
                            self._steps += len(head) + len(tail)
                            yield [*tokens[:index], *head, *tail]
                            if self._steps > _MOST_STEPS:
                                return
            return
        yield tokens

    def _substituted(
        self, body: list[str], given: dict[str, list[str]], active: frozenset[str], depth: int
    ) -> Iterator[list[str]]:
        """A macro's body with its arguments, which are expanded first except beside `#` and `##`."""
        self._steps += len(body)
        for index, token in enumerate(body if depth <= _DEEPEST and self._steps <= _MOST_STEPS else ()):
            if (
                token in given
                and not {"#", "##"} & {*body[max(index - 1, 0) : index]}
                and "##" not in body[index + 1 :][:1]
            ):
                for value in self._expanded(given[token], active, depth + 1):
                    for rest in self._substituted(body[index + 1 :], given, active, depth + 1):
                        yield [*_pasted(body[:index], given), *value, *rest]
                return
        yield _pasted(body, given)


def _parsed(line: str) -> tuple[str, _Definition]:
    if not (head := _HEAD.match(line)):
        return "", _Definition(None, "")
    parameters = None if head[2] is None else tuple(re.findall(r"\w+", head[2]))
    return head[1], _Definition(parameters, line[head.end() :].strip())


def _tokens(text: str) -> list[str]:
    """A blank stands for any layout, since `#` keeps it; beside `#` and `##` and at the ends it means nothing."""
    tokens = [" " if token.kind in LAYOUT else token.text for token in tokenize(text[:_LONGEST])]
    padded = ["#", *tokens, "##"]
    return [
        token
        for before, token, after in zip(padded, tokens, padded[2:], strict=False)
        if token != " " or not (before in (" ", "#", "##") or after == "##")
    ]


def _arguments(tokens: list[str], start: int) -> tuple[list[list[str]] | None, int]:
    """The arguments of a call whose parenthesis comes at `start`, and the index after it."""
    start += tokens[start : start + 1] == [" "]
    if tokens[start : start + 1] != ["("]:
        return None, start
    arguments, depth = [""], 0
    for index in range(start + 1, len(tokens)):
        depth += (tokens[index] == "(") - (tokens[index] == ")")
        if depth < 0:
            return [_tokens(argument) for argument in arguments], index + 1
        if tokens[index] == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += tokens[index]
    return None, start


def _pasted(body: list[str], given: dict[str, list[str]]) -> list[str]:
    """Apply `#` and `##`."""
    result: list[str] = []
    for before, token in zip(["", *body], body, strict=False):
        value = given.get(token, [token])
        if before == "#":
            result.append(f'"{"".join(value)[:_LONGEST]}"')
        elif before == "##" and result and value:
            result[-1:] = [(result[-1] + value[0])[:_LONGEST], *value[1:]]
        elif token not in ("#", "##"):
            result += value
    return result
