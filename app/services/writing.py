"""What a maintainer writes in a note or a remedy: prose, with blocks of code fenced as in Markdown."""

import re
from collections.abc import Iterator

_FENCED = re.compile(r"(?ms)^[ \t]*```[\w+-]*[ \t]*\n(.*?)\n[ \t]*```[ \t]*$")


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Each stretch of the text that is not blank, and whether it is a block of code."""
    for place, piece in enumerate(_FENCED.split(text)):
        if piece.strip():
            yield piece, place % 2 == 1
