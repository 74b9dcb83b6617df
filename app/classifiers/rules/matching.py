"""Run the families' rules over a parsed paste."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from app.classifiers.parse.markers import is_changelog, is_prose
from app.classifiers.parse.messages import Message
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import StatusLine
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.checks import CHECKS, DETECTORS
from app.classifiers.rules.family import Rule
from app.classifiers.rules.hit import Hit, status_hit

NO_MATCH = "its pattern does not match"
OTHER_SUBJECT = "it is about another kind of line"
_WITHIN_LIMIT = re.compile(r" (?:do|does|did|is|are)(?: not|n't) (?:exceed|(?:larger|greater) than|too large)")
_NEAR = 4
_MAX_HITS = 100
"""For one rule. More add nothing to a finding."""


class Attempt(NamedTuple):
    """A rule or a detector tried on a line."""

    line: int
    """Its index among the cleaned lines."""
    family: str
    source: str
    result: Hit | str
    """The hit, or what refused it."""


def find_hits(paste: ParsedPaste, catalog: Catalog, attempts: list[Attempt] | None = None) -> list[Hit]:
    """The best hit of each line that has one, and those of the families' detectors. Each try joins `attempts`."""
    best: dict[int, Hit] = {}
    for tries in (_text_tries(paste, catalog), _status_tries(paste, catalog)):
        for index, rule, result in tries:
            if attempts is not None:
                attempts.append(Attempt(index, rule.family, rule.source, result))
            if isinstance(result, Hit) and (current := best.setdefault(index, result)) is not result:
                stronger = _strength(result, catalog) > _strength(current, catalog)
                best[index], loser = (result, current) if stronger else (current, result)
                loser.dropped = f"{best[index].source} is heavier, surer or earlier on this line"
    hits = list(best.values())
    for name in catalog.detectors:
        for hit in DETECTORS[name](paste):
            hit.source = f"detector {name}"
            hits.append(hit)
            if attempts is not None:
                attempts.append(Attempt(hit.indexes[0], hit.family, hit.source, hit))
    return hits


def _strength(hit: Hit, catalog: Catalog) -> tuple[int, bool, bool]:
    return hit.weight, hit.confidence == "high", not catalog.families[hit.family].general


def _text_tries(paste: ParsedPaste, catalog: Catalog) -> Iterator[tuple[int, Rule, Hit | str]]:
    counts: Counter[int] = Counter()
    candidates, skipped = catalog.text_rules.candidates, paste.quoted | paste.system.lines
    for index, line in enumerate(paste.lines):
        message = paste.message_at.get(index)
        if index in skipped and message is None:
            continue
        matched = False
        for text in _wrapped_texts(paste, index, message):
            for rule in candidates(line if text is None or text in line else f"{line} {text}"):
                if counts.get(id(rule), 0) >= _MAX_HITS:
                    continue
                result = _try_text(rule, paste, index, message, text)
                if isinstance(result, Hit):
                    counts[id(rule)] += 1
                    matched = matched or result.weight > 0
                yield index, rule, result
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


def _try_text(rule: Rule, paste: ParsedPaste, index: int, message: Message | None, text: str | None) -> Hit | str:
    line = paste.lines[index]
    subject = _subject(rule, line, message, text)
    if subject is None or rule.pattern is None:
        return OTHER_SUBJECT
    if (facts := rule.pattern.search(subject)) is None:
        return NO_MATCH
    hit = Hit(rule.family, [index], facts, rule.confidence, rule.weight, message)
    placed = message is not None and message.line is not None
    hit.prose = not placed and is_prose(line)
    if text is not None and text not in " ".join(line.split()):
        hit.indexes.append(index + 1)  # the message runs on
    if rule.on == "error" and message is None and not paste.build_failed:
        hit.prose = True  # a compiler's words without its place or severity are somebody's quotation
    return _refusal(rule, hit, paste) or hit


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


def _status_tries(paste: ParsedPaste, catalog: Catalog) -> Iterator[tuple[int, Rule, Hit | str]]:
    for status in paste.statuses:
        for rule in catalog.status_rules.get(status.code, ()):
            yield status.index, rule, _try_status(rule, paste, status)


def _try_status(rule: Rule, paste: ParsedPaste, status: StatusLine) -> Hit | str:
    line, call = paste.lines[status.index], status.call or ""
    facts = rule.pattern.search(line) if rule.pattern else {}
    if facts is None:
        return NO_MATCH
    if rule.call and not rule.call.matches(call):
        return "`call` does not match"
    if rule.unless_call and rule.unless_call.matches(call):
        return "`unless_call` matches"
    hit = status_hit(rule.family, status, paste)
    hit.facts |= facts
    hit.weight = rule.weight
    if rule.confidence == "low":
        hit.confidence = "low"
    return _refusal(rule, hit, paste) or hit


def _refusal(rule: Rule, hit: Hit, paste: ParsedPaste) -> str | None:
    """The first of a rule's other conditions that fails. Those that hold complete the hit."""
    hit.summary, hit.fault, hit.thin, hit.source = rule.summary, rule.fault, rule.thin, rule.source
    if refusal := _by_context(rule, hit, paste) or _by_message(rule, hit) or _by_paste(rule, hit, paste):
        return refusal
    hit.facts |= rule.facts
    if rule.check and not CHECKS[rule.check](hit, paste):
        return f"the check `{rule.check}` refuses it"
    if hit.prose:
        hit.confidence = "low"
    return "the line is from a changelog" if hit.prose and is_changelog(paste.lines[hit.indexes[0]]) else None


def _by_context(rule: Rule, hit: Hit, paste: ParsedPaste) -> str | None:
    if rule.context == "none" or (hit.message and hit.message.origin == "kernel" and rule.context != "build"):
        return None
    if paste.markers.belongs_to_other_api(hit.indexes[0]):
        return "the line belongs to another API"
    unplaced = rule.on in ("error", "warning")  # its compiler is unknown, or it would have returned above
    if rule.context == "likely" and (unplaced or not paste.about_opencl):
        hit.confidence = "low"
    if rule.context == "opencl" and not paste.about_opencl:
        return "nothing ties the paste to OpenCL"
    return "no OpenCL build failed" if rule.context == "build" and not paste.build_failed else None


def _by_message(rule: Rule, hit: Hit) -> str | None:
    message = hit.message
    for pattern, name in ((rule.echo, "echo"), (rule.token, "token"), (rule.file, "file"), (rule.note, "notes")):
        if pattern is None:
            continue
        value = getattr(message, name, None)
        texts = [note.text for note in value] if isinstance(value, list) else [value] if value is not None else []
        facts = next((facts for text in texts if (facts := pattern.search(text)) is not None), None)
        if facts is None:
            return f"`{name.removesuffix('s')}` does not match"
        hit.facts = facts | hit.facts
    if message is not None and message.last > message.index and (rule.echo or rule.token):
        hit.indexes.append(message.last - 1)
    return None


def _by_paste(rule: Rule, hit: Hit, paste: ParsedPaste) -> str | None:
    index = hit.indexes[0]
    if rule.unless and rule.unless.matches(paste.lines[index]):
        return "`unless` matches"
    if _WITHIN_LIMIT.search(paste.lines[index]) and not hit.status and not hit.message:
        return "the line says that a limit is kept"
    if rule.unless_paste and paste.find(rule.unless_paste):
        return "`unless_paste` matches"
    found = {}
    if rule.near:
        around = sorted(
            range(max(index - _NEAR, 0), min(index + _NEAR + 1, len(paste.lines))), key=lambda i: abs(i - index)
        )
        found["near"] = next(((i, f) for i in around if (f := rule.near.search(paste.lines[i])) is not None), None)
    if rule.also:
        found["also"] = paste.find(rule.also)
    for name, place in found.items():
        if place is None:
            return f"`{name}` matches no line"
        hit.indexes.append(place[0])
        hit.facts = place[1] | hit.facts
    return None
