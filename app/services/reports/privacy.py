"""Finds a request for privacy in a place where it would not be obeyed, so that the report is refused, not published."""

import difflib
import re
from collections.abc import Mapping

_NAME = r"(?:is[_-]?)?(?:priv(?:at[eé]?|acy)?|confidential)"
_JSON_START = re.compile(r"\s*[\[{]")
_JSON_FIELD = re.compile(rf"""(?i)[{{,]\s{{0,80}}["']?{_NAME}["']?\s{{0,9}}:\s{{0,9}}["']?(?:true|1|yes|on)\b""")
_FORM_FIELD = re.compile(rf"(?i)&{_NAME}(?:=\w{{0,9}})?\s{{0,2}}&".encode())
_HIDDEN = ("private", "internal", "confidential", "secret")


def in_json(text: str) -> bool:
    """Whether a text that would be stored as a log is JSON that marks something as private."""
    return bool(_JSON_START.match(text) and _JSON_FIELD.search(text))


def joined_to_log(body: bytes) -> bool:
    """Whether a log has a form's `private` field before or after it, as `curl -d` joins them with `&`."""
    return bool(_FORM_FIELD.search(b"&" + body + b"&"))


def other_field(entry: Mapping[str, object]) -> str | None:
    """A field that asks for privacy by another name than `private`."""
    for name, value in entry.items():
        word = name.strip().lower()
        alike = re.fullmatch(_NAME, word) or difflib.get_close_matches(word[:20], ["private"], cutoff=0.8)
        hidden = (word == "public" and value is False) or (word == "visibility" and str(value).lower() in _HIDDEN)
        if name != "private" and ((alike and value) or hidden):
            return name
    return None
