"""Finds a request for privacy in a place where it would not be obeyed, so that the report is refused, not published."""

import difflib
import re
from collections.abc import Mapping

_NAME = r"(?:is[_-]?)?(?:priv(?:at[eéo]?|ado|acy|[eé])?|p[rivate]{5,6}|confidential)"
_OTHER_NAME = r"secret|hidden|unlisted|restricted"
"""These ask for privacy only when they are true, and not inside a log that is JSON."""
_HIDDEN = r"private|internal|confidential|secret"
_IS = r"""["']?\s{0,9}[:=]\s{0,9}["']?"""
_YES, _NO = r"(?:true|1|yes|on)\b", r"(?:false|0|no|off)\b"
_REQUEST = rf"""["']?(?:{_NAME}{_IS}{_YES}|(?:is[_-]?)?public{_IS}{_NO}|visibility{_IS}(?:private|confidential))"""

# Many logs begin with `[`, so a list counts only if it holds objects. Windows' command prompt passes single quotes on.
_JSON_START = re.compile(r"\s*+'?\[?\s*+\{")
_JSON_FIELD = re.compile(rf"(?i)[{{,]\s{{0,80}}+(?=.?[ipcv]){_REQUEST}")
_FORM_FIELD = re.compile(
    r"(?i)&(?=[^&]{4,40}+&)"  # Passes quickly over most of a log's `&`.
    rf"""(?:{_NAME}(?:=\w{{0,9}})?|\{{?\s?{_REQUEST}|(?:{_OTHER_NAME})={_YES})["']?\s?\}}?\s{{0,2}}&"""
)
_AFTER_WRONG_SEPARATOR = re.compile(rf"(?i)[?;,]{_REQUEST}")


def in_json(text: str) -> bool:
    """Whether a text that would be stored as a log is JSON that marks something as private."""
    return bool(_JSON_START.match(text) and _JSON_FIELD.search(text))


def joined_to_log(body: bytes) -> bool:
    """Whether a log has a form's `private` field before or after it, as `curl -d` joins them with `&`."""
    return bool(_FORM_FIELD.search(f"&{body.decode('latin-1')}&"))


def in_parameter(value: str) -> bool:
    """Whether a query's value ends in a request that lacks its `&`, as in `?project=a?private=true`."""
    return bool(_AFTER_WRONG_SEPARATOR.search(value))


def other_field(entry: Mapping[str, object]) -> str | None:
    """A field that asks for privacy by another name than `private`, or inside an object such as `repository`."""
    for name, value in entry.items():
        if name != "private" and _asks(name, value):
            return name
        if (
            name != "headers"
            and isinstance(value, dict)
            and (inner := [key for key in value if _asks(key, value[key])])
        ):
            return f"{name}.{inner[0]}"
    return None


def _asks(name: str, value: object) -> bool:
    word, said = name.strip().lower(), str(value)[:40].lower() if isinstance(value, str | int) else ""
    if re.fullmatch(_NAME, word) or difflib.get_close_matches(word[:20], ["private"], cutoff=0.8):
        return bool(value) and not re.fullmatch(f"{_NO}|public", said)
    return bool(
        re.fullmatch(rf"{_REQUEST}|(?:{_OTHER_NAME})={_YES}|(?:visibility|access)=(?:{_HIDDEN})", f"{word}={said}")
    )
