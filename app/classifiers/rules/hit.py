"""What a rule finds in a paste."""

from dataclasses import dataclass, field

from app.classifiers.model import Confidence, Fault
from app.classifiers.parse.markers import is_prose
from app.classifiers.parse.messages import Message
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import STATUSES, StatusLine, only_mentions
from app.classifiers.rules.family import Family

LAST_RESORT = -1
"""A hit of this weight counts only when nothing else is found."""


@dataclass(slots=True, eq=False)
class Hit:
    """A family seen on one line."""

    family: str
    indexes: list[int]
    """The cleaned lines that show it, the deciding one first."""
    facts: dict[str, str] = field(default_factory=dict)
    confidence: Confidence = "high"
    weight: int = 2
    message: Message | None = None
    status: StatusLine | None = None
    prose: bool = False
    summary: tuple[str, ...] = ()
    """Wordings to try before the family's own."""
    fault: Fault | None = None
    thin: bool | None = None
    worded: Family | None = None
    """The family with the texts of one cause, where a machine report shows which it is."""
    source: str = ""
    """The rule or function that found it."""
    dropped: str = ""
    """Why it is no finding, if it is none."""


def status_hit(family: str, status: StatusLine, paste: ParsedPaste) -> Hit:
    """A hit that rests on a status code, with the facts `status`, `status_name` and `call`."""
    facts = {"status": str(status.code), "status_name": STATUSES[status.code].name}
    if status.call:
        facts["call"] = status.call
    prose = is_prose(paste.lines[status.index]) or only_mentions(paste.lines[status.index])
    confidence: Confidence = "high" if status.certain and not prose else "low"
    return Hit(family, [status.index], facts, confidence, status=status, prose=prose)
