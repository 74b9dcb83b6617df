"""Fill facts into the texts of the data files.

`{name}` is a fact. `[[...]]` is left out when a fact inside it is unknown. Any other unknown fact rules the text out.
"""

import re
from collections.abc import Callable, Iterable, Mapping

PLACEHOLDER = re.compile(r"\[\[(?P<optional>.*?)\]\]|(?<!\$)\{(?P<fact>[a-z][a-z0-9_]*)\}", re.DOTALL)


def fill(template: str, facts: Mapping[str, str], quote: Callable[[str], str] = str) -> str | None:
    """The text with its facts, or None if it needs one that is unknown."""

    def part(found: re.Match[str]) -> str:
        if found["fact"]:
            return quote(facts[found["fact"]])
        return fill(found["optional"], facts, quote) or ""

    try:
        return PLACEHOLDER.sub(part, template)
    except KeyError:
        return None


def first_filled(templates: Iterable[str], facts: Mapping[str, str]) -> str | None:
    """The first of several wordings whose facts are all known."""
    return next(filter(None, (fill(template, facts) for template in templates)), None)
