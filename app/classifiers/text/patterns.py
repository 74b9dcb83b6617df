"""Linear-time patterns, and a literal search that picks the few of them worth running on a line."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

import re2
from ahocorasick_rs import AhoCorasick

from app.classifiers.text.tables import read_data

T = TypeVar("T")
MIN_LITERAL = 2
_TOKEN = re.compile(
    r"(?P<text>(?:[^\\\[()|?*+{.^$]|\\[^A-Za-z0-9])+)"
    r"|\{\{(?P<fragment>\w+)\}\}"
    r"|(?P<open>\((?:\?(?:P?<\w+>|[a-zA-Z-]*:))?)(?!\?)"
    r"|(?P<repeat>(?:[?*+]|\{\d+(?:,\d*)?\})\??)"
    r"|(?P<bar>\|)|(?P<close>\))"
    r"|\(\?[a-zA-Z-]+\)|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\[xpP]\{\w+\}|\\x\w\w|\\.|.",
    re.DOTALL,
)
VOCABULARY = {name: entry[0] for name, entry in read_data("text/vocabulary").items()}
_FRAGMENT = re.compile(r"\{\{(\w+)\}\}")
_UNESCAPE = re.compile(r"\\(.)")
_FURTHER_PLACE = re.compile(r"_\d$")
_COMMON = frozenset(
    """error warning fail failed open opencl kernel device build program function type not the file compil compile
    platform cannot invalid to for""".split()  # noqa: SIM905
)
_OPTIONS = re2.Options()
_OPTIONS.case_sensitive = False
_OPTIONS.log_errors = False


class PatternError(ValueError):
    """RE2 cannot compile a pattern, or the pattern has no literal to search for."""


class Pattern:
    """A case-insensitive RE2 pattern, compiled on first use: most never meet a line that could match."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def _compiled(self) -> Any:
        try:
            return re2.compile(_expand(self.source), _OPTIONS)
        except re2.error as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
            raise PatternError(f"not an RE2 pattern: {reason}") from None

    @property
    def size(self) -> int:
        """The length of the compiled program. RE2's time is this times the text's length."""
        return int(self._compiled.programsize)

    @property
    def facts(self) -> list[str]:
        """The names of its groups."""
        return sorted({name for name, _ in self._groups})

    def check(self) -> None:
        """Raise PatternError now rather than at first use."""
        self.matches("")

    def matches(self, text: str) -> bool:
        """Whether the pattern occurs in the text."""
        return self._compiled.search(text.encode(errors="replace")) is not None

    def search(self, text: str) -> dict[str, str] | None:
        """The named groups of the first match, or None. `name_2`, `name_3`... are further places for `name`."""
        found = self._compiled.search(text.encode(errors="replace"))  # as bytes, which spares RE2 counting characters
        if found is None:
            return None
        groups = ((name, found[number]) for name, number in self._groups)
        return {name: value.decode(errors="replace").strip() for name, value in groups if value and value.strip()}

    @cached_property
    def _groups(self) -> list[tuple[str, int]]:
        return [(_FURTHER_PLACE.sub("", name), number) for name, number in self._compiled.groupindex.items()]

    @cached_property
    def literals(self) -> list[str]:
        """Lower-case strings, one of which every match contains."""
        literals = _alternatives(_TOKEN.finditer(self.source))
        if _shortest(literals) < MIN_LITERAL:
            raise PatternError(f"every match must contain a fixed text of {MIN_LITERAL} characters or more")
        return literals


def _expand(source: str) -> str:
    """Replace each `{{name}}` by its fragment in vocabulary.toml. Other braces are left to RE2."""
    return _FRAGMENT.sub(lambda m: f"(?:{_expand(VOCABULARY[m[1]])})" if m[1] in VOCABULARY else m[0], source)


@cache
def _fragment_literals(name: str) -> list[str]:
    return _alternatives(_TOKEN.finditer(VOCABULARY.get(name, "")))


def _shortest(literals: list[str]) -> int:
    return min(map(len, literals), default=0)


def _rarity(literals: list[str]) -> float:
    """How seldom the commonest of these occurs in a log, by a rough measure."""
    return min((2.5 if text.strip(" :'") in _COMMON else len(text) for text in literals), default=0)


def _alternatives(tokens: Iterator[re.Match[str]]) -> list[str]:
    """Read to the end of a group. Return the best required literals of each of its branches, or none."""
    branches: list[list[list[str]]] = [[]]
    previous = None
    for token in tokens:
        kind, required = token.lastgroup, branches[-1]
        if kind == "close":
            break
        if kind == "bar":
            branches.append([])
        elif kind == "text":
            required.append([_UNESCAPE.sub(r"\1", token[0]).lower() if "\\" in token[0] else token[0].lower()])
        elif kind == "open":
            required.append(_alternatives(tokens))
        elif kind == "fragment":
            required.append(_fragment_literals(token[kind]))
        elif kind == "repeat" and token[0].startswith(("?", "*", "{0")) and previous in ("text", "open", "fragment"):
            required[-1] = [required[-1][0][:-1]] if previous == "text" else []
        previous = kind
    best = [max(required, key=_rarity, default=[]) for required in branches]
    return [literal for literals in best for literal in literals] if all(best) else []


class Sieve(Generic[T]):
    """Finds, in one pass over a line, the items whose pattern could match it."""

    def __init__(self, items: Iterable[tuple[Pattern, T]]) -> None:
        self._items: list[T] = []
        users: dict[str, list[int]] = {}
        for pattern, item in items:
            for literal in pattern.literals:
                users.setdefault(literal, []).append(len(self._items))
            self._items.append(item)
        self.literals = list(users)
        self._items_by_literal = list(users.values())
        self._find = AhoCorasick(self.literals).find_matches_as_indexes

    def candidates(self, text: str) -> list[T]:
        """The items that could match, in the order in which they were given."""
        found = self._find(text.lower(), overlapping=True)
        if not found:
            return []
        indexes = {index for literal, _, _ in found for index in self._items_by_literal[literal]}
        return [self._items[index] for index in sorted(indexes)]
