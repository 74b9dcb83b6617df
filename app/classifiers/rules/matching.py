"""Run the families' rules over a parsed paste."""

from collections import Counter
from collections.abc import Iterator

from app.classifiers.parse.markers import is_changelog, is_prose
from app.classifiers.parse.messages import Message
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import StatusLine
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.checks import CHECKS, DETECTORS
from app.classifiers.rules.family import Rule
from app.classifiers.rules.hit import Hit, status_hit

_NEAR = 4
_MAX_HITS = 100
"""For one rule. More add nothing to a finding."""


def find_hits(paste: ParsedPaste, catalog: Catalog) -> list[Hit]:
    """The best hit of each line that has one, and those of the families' own functions."""
    best: dict[int, Hit] = {}
    for hit in (*_text_hits(paste, catalog), *_status_hits(paste, catalog)):
        current = best.setdefault(hit.indexes[0], hit)
        if _strength(hit, catalog) > _strength(current, catalog):
            best[hit.indexes[0]] = hit
    detected = [hit for f in catalog.families.values() if f.detect for hit in DETECTORS[f.detect](paste)]
    return [*best.values(), *detected]


def _strength(hit: Hit, catalog: Catalog) -> tuple[int, bool, bool]:
    return hit.weight, hit.confidence == "high", not catalog.families[hit.family].general


def _text_hits(paste: ParsedPaste, catalog: Catalog) -> Iterator[Hit]:
    counts: Counter[int] = Counter()
    candidates, skipped = catalog.text_rules.candidates, paste.quoted | paste.system.lines
    for index, line in enumerate(paste.lines):
        message = paste.message_at.get(index)
        if index in skipped and message is None:
            continue
        matched = False
        for attempt in _wrapped_texts(paste, index, message):
            for rule in candidates(line if attempt is None else f"{line} {attempt}"):
                if counts[id(rule)] < _MAX_HITS and (hit := _try_text(rule, paste, index, message, attempt)):
                    counts[id(rule)] += 1
                    matched = matched or hit.weight > 0
                    yield hit
            if matched:
                break


def _wrapped_texts(paste: ParsedPaste, index: int, message: Message | None) -> tuple[str | None, ...]:
    """A message's text, then the same run on into the next line, in case a mailer or a form wrapped it."""
    if message is None:
        return (None,)
    following = index + 1
    if message.origin != "kernel" or message.caret is not None or following == len(paste.lines):
        return (message.text,)
    if following in paste.message_at or not paste.lines[following]:
        return (message.text,)
    rest = paste.lines[following].strip()
    return message.text, f"{message.text} {rest}", f"{message.text}{rest}"


def _try_text(rule: Rule, paste: ParsedPaste, index: int, message: Message | None, text: str | None) -> Hit | None:
    line = paste.lines[index]
    subject = _subject(rule, line, message, text)
    if subject is None or rule.pattern is None or (facts := rule.pattern.search(subject)) is None:
        return None
    hit = Hit(rule.family, [index], facts, rule.confidence, rule.weight, message)
    placed = message is not None and message.line is not None
    hit.prose = not placed and is_prose(line)
    if text is not None and text not in " ".join(line.split()):
        hit.indexes.append(index + 1)  # the message runs on
    if rule.on == "error" and message is None and not paste.build_failed:
        hit.prose = True  # a compiler's words without its place or severity are somebody's quotation
    return hit if _holds(rule, hit, paste) else None


def _subject(rule: Rule, line: str, message: Message | None, text: str | None) -> str | None:
    """What a rule's pattern is run on, or None if the rule is not about this kind of line."""
    if rule.on == "line":
        if message is None or message.line is None:
            return line
        if message.severity == "warning" or (message.origin == "foreign" and rule.context != "none"):
            return None
        return line if line.endswith(message.text) else f"{line} {message.text}"
    if message is None:
        return line if rule.on == "error" and rule.context in ("none", "no-rival") else None
    if message.severity != ("warning" if rule.on == "warning" else "error"):
        return None
    wanted = ("host", "unknown") if rule.on == "host" else ("kernel", "unknown")
    return text if message.origin in wanted else None


def _status_hits(paste: ParsedPaste, catalog: Catalog) -> Iterator[Hit]:
    for status in paste.statuses:
        for rule in catalog.status_rules.get(status.code, ()):
            if hit := _try_status(rule, paste, status):
                yield hit


def _try_status(rule: Rule, paste: ParsedPaste, status: StatusLine) -> Hit | None:
    line, call = paste.lines[status.index], status.call or ""
    facts = rule.pattern.search(line) if rule.pattern else {}
    if facts is None or (rule.call and not rule.call.matches(call)):
        return None
    if rule.unless_call and rule.unless_call.matches(call):
        return None
    hit = status_hit(rule.family, status, paste)
    hit.facts |= facts
    hit.weight = rule.weight
    if rule.confidence == "low":
        hit.confidence = "low"
    return hit if _holds(rule, hit, paste) else None


def _holds(rule: Rule, hit: Hit, paste: ParsedPaste) -> bool:
    """Test a rule's other conditions, and complete the hit from them."""
    hit.summary, hit.fault = rule.summary, rule.fault
    if not (_in_context(rule, hit, paste) and _message_fits(rule, hit) and _paste_fits(rule, hit, paste)):
        return False
    hit.facts |= rule.facts
    if rule.check and not CHECKS[rule.check](hit, paste):
        return False
    if hit.prose:
        hit.confidence = "low"
        return not is_changelog(paste.lines[hit.indexes[0]])
    return True


def _in_context(rule: Rule, hit: Hit, paste: ParsedPaste) -> bool:
    if rule.context == "none" or (hit.message and hit.message.origin == "kernel" and rule.context != "build"):
        return True
    if paste.markers.belongs_to_other_api(hit.indexes[0]):
        return False
    unplaced = rule.on in ("error", "warning")  # its compiler is unknown, or it would have returned above
    if rule.context == "likely" and (unplaced or not paste.about_opencl):
        hit.confidence = "low"
    return {"opencl": paste.about_opencl, "build": paste.build_failed}.get(rule.context, True)


def _message_fits(rule: Rule, hit: Hit) -> bool:
    message = hit.message
    for pattern, name in ((rule.echo, "echo"), (rule.token, "token"), (rule.file, "file"), (rule.note, "notes")):
        if pattern is None:
            continue
        value = getattr(message, name, None)
        texts = [note.text for note in value] if isinstance(value, list) else [value] if value is not None else []
        facts = next((facts for text in texts if (facts := pattern.search(text)) is not None), None)
        if facts is None:
            return False
        hit.facts = facts | hit.facts
    if message is not None and message.last > message.index and (rule.echo or rule.token):
        hit.indexes.append(message.last - 1)
    return True


def _paste_fits(rule: Rule, hit: Hit, paste: ParsedPaste) -> bool:
    index = hit.indexes[0]
    if (rule.unless and rule.unless.matches(paste.lines[index])) or (
        rule.unless_paste and paste.find(rule.unless_paste)
    ):
        return False
    found = []
    if rule.near:
        around = sorted(
            range(max(index - _NEAR, 0), min(index + _NEAR + 1, len(paste.lines))), key=lambda i: abs(i - index)
        )
        found.append(next(((i, f) for i in around if (f := rule.near.search(paste.lines[i])) is not None), None))
    if rule.also:
        found.append(paste.find(rule.also))
    for place in found:
        if place is None:
            return False
        hit.indexes.append(place[0])
        hit.facts = place[1] | hit.facts
    return True
