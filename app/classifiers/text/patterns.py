"""Linear-time patterns, and a literal search that picks the few of them worth running on a line."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

import re2
from ahocorasick_rs import AhoCorasick

from app.classifiers.text.tables import read_data

T = TypeVar("T")
Required = tuple[list[str], list[str]]
MIN_LITERAL = 2
_Choice = tuple[float, list[str]]
"""Literals of which a match contains one, with their cost."""
_OPTIONAL = r"(?:[?*]|\{0)"
_TOKEN = re.compile(
    rf"(?P<text>(?:(?:[^\\\[()|?*+{{.^$]|\\[^A-Za-z0-9])(?!{_OPTIONAL}))+)"
    r"|(?P<open>\((?:\?(?:P?<\w+>|[a-zA-Z-]*:))?)(?!\?)|(?P<bar>\|)"
    rf"|(?P<close_optional>\)(?={_OPTIONAL}))|(?P<close>\))"
    rf"|\{{\{{(?P<fragment>\w+)\}}\}}(?!{_OPTIONAL})|\{{\{{\w+\}}\}}"
    # The rest requires no text: flags, classes, escapes, repeats and optional characters.
    r"|(?:\(\?[a-zA-Z-]+\)|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\[xpP]\{\w+\}|\\x\w\w|\\.|\{\d+(?:,\d*)?\}|.)"
    r"(?:[?*+.^$]|\\[bdsSwW]|\{\d+(?:,\d*)?\})*",
    re.DOTALL,
)
VOCABULARY = {name: entry[0] for name, entry in read_data("text/vocabulary").items()}
_FRAGMENT = re.compile(r"\{\{(\w+)\}\}")
_UNESCAPE = re.compile(r"\\(.)")
_FURTHER_PLACE = re.compile(r"_\d$")
_COMMON = frozenset(
    """error warning fail failed open opencl kernel device build program function type not the file compil compile
    platform cannot invalid to for gpu load get support found cl ocl""".split()  # noqa: SIM905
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

    @property
    def literals(self) -> list[str]:
        """Lower-case strings, one of which every match contains."""
        return self.required[0]

    @cached_property
    def required(self) -> Required:
        """The two rarest lists of literals of which every match contains one each. They may be the same list."""
        choices = _alternatives(_TOKEN.finditer(self.source))
        if not choices:
            raise PatternError(f"every match must contain a fixed text of {MIN_LITERAL} characters or more")
        return choices[0][1], choices[-1][1]


def _expand(source: str) -> str:
    """Replace each `{{name}}` by its fragment in vocabulary.toml. Other braces are left to RE2."""
    return _FRAGMENT.sub(lambda m: f"(?:{_expand(VOCABULARY[m[1]])})" if m[1] in VOCABULARY else m[0], source)


@cache
def _fragment_choices(name: str) -> list[_Choice]:
    return _alternatives(_TOKEN.finditer(VOCABULARY.get(name, "")))


def _choice(text: str) -> list[_Choice]:
    """A fixed text as a choice of one, if it is long enough. Its cost is how often a log has it, roughly."""
    if len(text) < MIN_LITERAL:
        return []
    return [(1.0 if text.strip(" :'") in _COMMON else 0.5 ** (len(text) - 2), [text])]


def _alternatives(tokens: Iterator[re.Match[str]]) -> list[_Choice]:
    """Read to the end of a group. Return its two cheapest choices, or none if a branch has no fixed text."""
    branches: list[list[_Choice]] = [[]]
    for token in tokens:
        kind = token.lastgroup
        if kind == "text":
            text = _UNESCAPE.sub(r"\1", token[0]) if "\\" in token[0] else token[0]
            branches[-1] += _choice(text.lower())
        elif kind == "open":
            branches[-1] += _alternatives(tokens)
        elif kind == "bar":
            branches.append([])
        elif kind == "fragment":
            branches[-1] += _fragment_choices(token[kind])
        elif kind == "close":
            break
        elif kind == "close_optional":
            return []
    if len(branches) == 1:
        return sorted(branches[0])[:2]
    first: list[str] = []
    second: list[str] = []
    first_cost = second_cost = 0.0
    for choices in branches:
        if not choices:
            return []
        choices.sort()
        best, following = choices[0], choices[len(choices) > 1]
        first += best[1]
        second += following[1]
        first_cost += best[0]
        second_cost += following[0]
    return [(first_cost, first)] if first == second else [(first_cost, first), (second_cost, second)]


class Sieve(Generic[T]):
    """Finds, in one pass over a line, the items whose pattern could match it."""

    def __init__(self, items: Iterable[tuple[Pattern, T]]) -> None:
        self._items: list[T] = []
        self.literals: list[str] = []
        # A literal's number has two bits for each item: one for either of its pattern's required lists.
        bits: dict[str, int] = {}
        for pattern, item in items:
            for place, literals in enumerate(pattern.required, 2 * len(self._items)):
                for literal in literals:
                    bits[literal] = bits.get(literal, 0) | 1 << place
            self._items.append(item)
            self.literals += pattern.literals
        self._bits = list(bits.values())
        self._first_bits = int("01" * len(self._items) or "0", 2)
        self._find = AhoCorasick(list(bits)).find_matches_as_indexes

    def candidates(self, text: str) -> list[T]:
        """The items that could match, in the order in which they were given."""
        found, bits = 0, self._bits
        for literal, _, _ in self._find(text.lower(), overlapping=True):
            found |= bits[literal]
        both = found & found >> 1 & self._first_bits
        items = []
        while both:
            lowest = both & -both
            items.append(self._items[lowest.bit_length() >> 1])
            both ^= lowest
        return items
