"""The one filter for characters that would act on a terminal, a parser or the reading order."""

import re

# Terminal escape sequences, control characters other than tab and line feed, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;]{0,20}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)


def printable(text: str, replacement: str = "") -> str:
    """The text with `replacement` in place of each such character or escape sequence."""
    return _UNPRINTABLE.sub(replacement, text)
