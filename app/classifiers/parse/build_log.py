"""Tell a compiler's reason for a failed build from the many ways of saying only that it failed."""

import re

from app.classifiers.parse.markers import Markers, is_prose
from app.classifiers.parse.messages import Message

_NO_REASON = re.compile(
    r"""^\W*$ | ^\W*(?:null|none|empty|n/?a|no\ (?:build\ )?log\w*|log\ is\ empty|end\b.*|pass|\d+)\W*$
    # The status, and the labels around a log.
    | build.?log | (?-i:CL_[A-Z]{3} | \bcl[A-Z]\w+) | (?:^|\W)-1[157]\b | \bstatus\b
    | ^\W*-[DIc] | \boptions?\b | source\ saved | device\ \#?\d | warning
    # "It failed", in any order of words.
    | (?:build|compil|link)\w*\W(?:\S+\W){0,3}(?:fail|error|started|done)
    | (?:fail|error|unable|could|cannot).{0,40}(?:build|compil|creat|load|init) | errors?\ (?:generated|detected)
    # The application giving up.
    | ^\s*(?:at|File|in)\  | Traceback | terminate\ called | what\(\) | Abort | core\ dumped
    | exception | panicked | Segmentation | ^\W*exit""",
    re.IGNORECASE | re.VERBOSE,
)
_LOG_LABEL = re.compile(r"(?i)(?:build[ _]?(?:log|info)|compil\w+ (?:log|output))[^:=]{0,80}[:=]*")
_COMPLAINT = re.compile(
    r"(?i)error|fail|invalid|unsupported|not |cannot|unable|unknown|undefined|exceed|too |illegal|no "
)


def reasons_given(lines: list[str], messages: list[Message], markers: Markers, *, whole_log: bool) -> list[int]:
    """Placeless errors of the driver's compiler, and complaints right after a "Build log:" label."""
    found = {
        message.index
        for message in messages
        if message.severity == "error"
        and message.origin == "kernel"
        and (whole_log or "error:" in lines[message.index])
        and (not message.prefix.strip() or _LOG_LABEL.search(message.prefix))
        and not _NO_REASON.search(message.text)
    }
    quoted = {index for message in messages for index in range(message.index, message.last + 1) if message.line}
    for label in markers.build_log[:50]:
        rest = _LOG_LABEL.split(lines[label])[-1]
        following = (
            (index, rest if index == label else lines[index]) for index in range(label, min(label + 4, len(lines)))
        )
        index, text = next(((index, text) for index, text in following if any(map(str.isalpha, text))), (label, ""))
        if index not in quoted and _COMPLAINT.search(text) and not _NO_REASON.search(text) and not is_prose(text):
            found.add(index)
    return sorted(found)
