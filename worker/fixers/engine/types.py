"""The types of expressions, as the compiler itself sees them.

Each expression is passed to a function that takes a struct, and the error names its type. That is right through
every macro, typedef and `#if`, which no reading of the unpreprocessed source could be.
"""

import re
from dataclasses import dataclass, replace

from worker.fixers.engine.case import Case
from worker.syntax.edits import apply, prepend, wrap
from worker.syntax.language import BITS, FLOATS, QUALIFIERS, SPACES
from worker.syntax.words import Span

_ANSWER = re.compile(
    r"passing '(?P<type>[^']{1,200})'(?: \(aka '(?P<aka>[^']{1,200})'\))?"
    r"(?: \((?P<vector>vector of \d+ '[^']{1,40}')[^)]{0,9}\))?"
    r" to parameter of incompatible type '[\w ]{0,20}struct cltriage_(?P<index>\d{1,6})'"
)
_MOST_EXPRESSIONS = 400
_BATCH = 12  # Few enough to stay under the compiler's limit on errors.


@dataclass(frozen=True, slots=True)
class Type:
    """A scalar or vector type, or a pointer. `base` is empty for any other."""

    base: str = ""
    width: str = ""
    space: str | None = None
    """What a pointer points into: "global", "private" and so on."""

    @property
    def name(self) -> str:
        """As the source would spell it."""
        return self.base + self.width

    @property
    def is_float(self) -> bool:
        """Whether its elements are floating-point numbers."""
        return self.base in FLOATS

    @property
    def is_unsigned(self) -> bool:
        """Whether its elements are never negative."""
        return self.base.startswith("u") or self.base == "bool"


def read_type(text: str) -> Type:
    """A type as clang prints it."""
    if "*" in text or "[" in text:
        return Type(space=pointer_space(text))
    if vector := re.search(r"vector of (\d+) '([^']+)'", text):
        return Type(read_type(vector[2]).base, vector[1])
    if vector := re.search(r"([\w ]+) __attribute__\(\(ext_vector_type\((\d+)", text):
        return Type(read_type(vector[1]).base, vector[2])
    words = [word for word in text.split() if word not in QUALIFIERS]
    if not words or words[0] == "enum":
        return Type("int" if words else "")
    base = ("u" if words[0] == "unsigned" else "") + {"_Bool": "bool"}.get(words[-1], words[-1])
    if named := re.fullmatch(r"([a-z]+)(\d*)", base):
        return Type(named[1], named[2]) if named[1] in BITS and words[0] not in ("struct", "union") else Type()
    return Type()


def pointer_space(text: str) -> str:
    """The address space that a pointer type, as clang prints it, points into. Older versions leave out "private"."""
    pointee = re.split(r"[*\[]", text, maxsplit=1)[0]
    return next((SPACES[word] for word in re.findall(r"\w+", pointee) if word in SPACES), "private")


def types_of(case: Case, spans: list[Span]) -> dict[Span, set[Type]]:
    """The types of each expression: none where it is not compiled, and maybe several in a macro."""
    spans = spans[:_MOST_EXPRESSIONS]
    answers, truncated = _ask(case, spans)
    if truncated:
        unlimited, truncated = _ask(case, spans, " -ferror-limit=0")
        if unlimited and not truncated:
            return unlimited
        for start in range(0, min(len(spans), 4 * _BATCH), _BATCH):
            answers |= _ask(case, spans[start : start + _BATCH])[0]
        # Expansions that the compiler never came to may have other types.
        answers = {span: types for span, types in answers.items() if not span.first.directive}
    return answers


def _ask(case: Case, spans: list[Span], option: str = "") -> tuple[dict[Span, set[Type]], bool]:
    if not spans:
        return {}, False
    functions = (
        f"struct cltriage_{n} {{ char c; }}; int cltriage_{n}(struct cltriage_{n});" for n in range(len(spans))
    )
    edits = [prepend(case.tree.source, " ".join(functions))]
    for index, span in enumerate(spans):
        edits += wrap(span, f"cltriage_{index}(", ")")
    asking = apply(case.program, edits)
    log = case.compiler.build(replace(asking, options=asking.options + option)).log
    answers: dict[Span, set[Type]] = {}
    for answer in _ANSWER.finditer(log):
        if int(answer["index"]) < len(spans):
            found = read_type(answer["vector"] or answer["aka"] or answer["type"])
            answers.setdefault(spans[int(answer["index"])], set()).add(found)
    return answers, "too many errors" in log
