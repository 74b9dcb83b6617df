"""A whole program's syntax: its source, headers and `-D` options, and look-ups across them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice

from worker.model import Program
from worker.syntax.declarations import Declaration, bind, find_declarations
from worker.syntax.language import KERNEL, SPACES
from worker.syntax.options import parse_options
from worker.syntax.tokens import tokenize
from worker.syntax.words import Directive, File, Word

# Neither is a name that a header can have.
SOURCE = ""
OPTIONS = "/options"

MOST_TOKENS = 1_200_000
"""More than 2 MiB of real code has. It bounds the memory that a file of nothing but signs would take."""


def is_too_dense(program: Program, most: int = MOST_TOKENS) -> bool:
    """Whether the program has too many tokens to be read into a `Tree`."""
    text = "\n".join([program.source, program.options, *program.headers.values()])
    return len(text) > most and next(islice(tokenize(text), most, None), None) is not None


class Tree:
    """Every branch of every `#if` is in it, and no macro is expanded.

    Each look-up calls `check`, which raises when time is up. That bounds the loops of look-ups that a made-up
    program can make long.
    """

    def __init__(
        self, program: Program, check: Callable[[], None] = lambda: None, parse: Callable[[str, str], File] = File.parse
    ) -> None:
        self.check = check
        self.source = parse(SOURCE, program.source)
        self.headers = {name: parse(name, text) for name, text in program.headers.items()}
        self.options = parse_options(OPTIONS, program.options)
        self.files = [self.options, *self.headers.values(), self.source]
        self._taken: set[str] = set()

    def words(self) -> Iterator[Word]:
        """Every word of the program."""
        for file in self.files:
            yield from file.words

    def named(self, name: str) -> list[Word]:
        """Every occurrence of a name."""
        self.check()
        return self._names.get(name, [])

    def fresh(self, name: str) -> str:
        """This name, or it with a number: one that the program does not use and that was not handed out before."""
        candidate, number = name, 1
        while candidate in self._names or candidate in self._taken:
            number = max(number + 1, len(self._taken))
            candidate = f"{name}_{number}"
        self._taken.add(candidate)
        return candidate

    @cached_property
    def macros(self) -> dict[str, list[Directive]]:
        """The definitions of each macro."""
        found = defaultdict(list)
        for file in self.files:
            for directive in file.directives:
                if directive.name:
                    found[directive.name.text].append(directive)
        return dict(found)

    def expand(self, words: Iterable[Word]) -> list[Word]:
        """These words, and those of every macro that they may lead to."""
        self.check()
        found, seen = list(words), set()
        for word in found:
            if word.text in self.macros and word.text not in seen:
                seen.add(word.text)
                found += [each for macro in self.macros[word.text] for each in macro.body]
        return found

    def reach(self, word: Word) -> list[Word]:
        """The words that a compiler may mean when it points at this one: for a macro, its arguments and body too."""
        is_call = word.text in self.macros and word.next.text == "(" and word.next.partner
        return self.expand(word.through(word.next.partner) if is_call else [word])

    @property
    def declarations(self) -> list[Declaration]:
        """Every declaration, those in macros included."""
        return self._bound[0]

    def declaration(self, word: Word) -> Declaration | None:
        """What a name declares or refers to."""
        self.check()
        if found := self._bound[1].get(word):
            return found
        if word.is_member or self.is_macro_parameter(word):
            return None
        return next(iter(self.globals.get(word.text, [])), None)

    @cached_property
    def globals(self) -> dict[str, list[Declaration]]:
        """The declarations at program scope, by name."""
        found = defaultdict(list)
        for declaration in self.declarations:
            if declaration.is_global and (declaration.body or not declaration.name.directive):
                found[declaration.name.text].append(declaration)
        return dict(found)

    def uses(self, declaration: Declaration) -> list[Word]:
        """The words that refer to a variable or a parameter, apart from the declared name."""
        return [word for word in self._uses.get(declaration, []) if word is not declaration.name]

    def functions(self, name: str) -> list[Declaration]:
        """A function's prototypes and definitions."""
        self.check()
        return [each for each in self.globals.get(name, []) if each.kind == "function"]

    def calls(self, name: str) -> list[Word]:
        """The name, wherever it is called."""
        return [word for word in self.named(name) if self.is_call(word)]

    def is_call(self, word: Word) -> bool:
        """Whether this is a name that is called here, not declared or defined."""
        if word.kind != "name" or word.next.text != "(" or not word.next.partner or word.is_member:
            return False
        declaration = self._bound[1].get(word)
        return not (declaration and declaration.name is word) and not (word.directive and word.directive.name is word)

    def function_around(self, word: Word) -> Declaration | None:
        """The function whose body holds this word."""
        self.check()
        return next((self._bodies[brace] for brace in word.ancestors() if brace in self._bodies), None)

    def specifier(self, declaration: Declaration, names: Collection[str]) -> Word | None:
        """The declaration's specifier that is one of these names, or a macro for one."""
        for word in declaration.specifiers:
            if any(each.text in names for each in self.expand([word])):
                return word
        return None

    def is_kernel(self, function: Declaration | None) -> bool:
        """Whether this is a kernel function."""
        return function is not None and self.specifier(function, KERNEL) is not None

    def space(self, words: Iterable[Word]) -> str:
        """The address space that these specifiers name, or the empty string."""
        return next((SPACES[word.text] for word in self.expand(words) if word.text in SPACES), "")

    def spell(self, space: str, at: Word) -> str:
        """An address space as the program mostly writes it: as either keyword, or as a macro known at `at`."""
        keywords = (
            [space, f"__{space}"] if self.named("kernel") and not self.named("__kernel") else [f"__{space}", space]
        )
        macros = [
            name
            for name, definitions in self.macros.items()
            if {" ".join(word.text for word in each.body) for each in definitions} - {""} <= set(keywords)
            if any(each.body and each.parameters is None and self._precedes(each.body[0], at) for each in definitions)
        ]
        return max([*keywords, *macros], key=lambda name: sum(not word.directive for word in self.named(name)))

    def _precedes(self, word: Word, other: Word) -> bool:
        """Across headers this is a guess, which the rebuild checks."""
        return word.start < other.start if word.file is other.file else word.file is not self.source

    @staticmethod
    def is_macro_parameter(word: Word) -> bool:
        """Whether the word stands for an argument of the macro that it is in."""
        return bool(word.directive and word.text in (word.directive.parameters or [])[:256])

    @cached_property
    def _names(self) -> dict[str, list[Word]]:
        found = defaultdict(list)
        for word in self.words():
            if word.kind == "name":
                found[word.text].append(word)
        return dict(found)

    @cached_property
    def _bound(self) -> tuple[list[Declaration], dict[Word, Declaration]]:
        declarations, bound = [], {}
        for file in self.files:
            for chain in [file.code] + [directive.body for directive in file.directives if directive.name]:
                found = find_declarations(chain)
                declarations += found
                bound.update(bind(chain, found))
        return declarations, bound

    @cached_property
    def _uses(self) -> dict[Declaration, list[Word]]:
        found = defaultdict(list)
        for word, declaration in self._bound[1].items():
            found[declaration].append(word)
        return found

    @cached_property
    def _bodies(self) -> dict[Word, Declaration]:
        return {each.body: each for each in self.declarations if each.body}
