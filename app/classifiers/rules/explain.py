"""Say how a paste was read: each line's origin, the rules tried on it, and why the first finding won."""

from collections import defaultdict
from collections.abc import Iterator

from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import STATUSES
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.hit import Hit
from app.classifiers.rules.matching import NO_MATCH, OTHER_SUBJECT, Attempt, find_hits
from app.classifiers.rules.ranking import Tier, rank, tier
from app.classifiers.rules.second_opinion import resemblances, second_opinion

_MAX_LINES = 300
_WIDTH = 160
_MARKERS = {
    "opencl": "mentions OpenCL",
    "build_failed": "says that a build failed",
    "other_api": "mentions another API",
    "crash": "reports a crash",
    "frame": "a stack frame",
}
_COMPILERS = {"kernel": "the kernel's", "host": "the host's", "foreign": "another language's", "unknown": "an unknown"}
_TIERS = {
    Tier.OVERRULING: "its rule overrules all others",
    Tier.COMPILER_ERROR: "it is a failure to compile, which comes before statuses and other messages",
    Tier.MESSAGE: "it is a message or status of high confidence",
    Tier.UNSURE: "it has low confidence",
    Tier.PROSE: "a person wrote it",
}


def explain(paste: ParsedPaste, numbers: list[int], catalog: Catalog) -> Iterator[str]:
    """The lines of the explanation. `numbers` are the paste's line numbers as submitted."""
    attempts: list[Attempt] = []
    hits = rank(find_hits(paste, catalog, attempts), paste, catalog)
    tried: dict[int, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        tried[attempt.line].append(attempt)
    origins = _origins(paste)
    indexes = sorted({*tried, *origins.keys() - paste.system.lines})
    # In a long paste, the lines on which a rule matched are the ones to keep.
    shown = sorted(sorted(indexes, key=lambda index: not any(map(_matched, tried[index])))[:_MAX_LINES])
    for index in shown:
        yield f"{numbers[index]:>5} | {paste.lines[index].strip()[:_WIDTH]}"
        yield f"        origin: {'; '.join(origins.get(index, ['plain text']))}"
        yield from (f"        {line}" for line in _attempts(tried[index]))
    if len(indexes) > len(shown):
        yield f"{len(indexes) - len(shown)} more lines are left out."
    yield ""
    yield from _order(hits, numbers, catalog)
    if not (hits and hits[0].confidence == "high"):
        yield from _second_opinion(hits, paste, numbers, catalog)


def _origins(paste: ParsedPaste) -> dict[int, list[str]]:
    said = [(m.index, f"{m.severity} of {_COMPILERS[m.origin]} compiler or tool") for m in paste.messages]
    said += [(index, "source or a note under a compiler's message, so no rule reads it") for index in paste.quoted]
    said += [(index, "part of a device listing") for index in paste.system.lines]
    said += [(s.index, f"status {STATUSES[s.code].name} from {s.call or 'an unknown call'}") for s in paste.statuses]
    said += [(index, words) for name, words in _MARKERS.items() for index in getattr(paste.markers, name)]
    for frame in paste.crash.frames if paste.crash else ():
        said.append((frame.index, f"code of the {frame.owner.part} ({frame.owner.driver or 'any driver'})"))
    origins: dict[int, list[str]] = {}
    for index, words in said:
        origins.setdefault(index, []).append(words)
    return origins


def _matched(attempt: Attempt) -> bool:
    return attempt.result not in (NO_MATCH, OTHER_SUBJECT)


def _attempts(attempts: list[Attempt]) -> Iterator[str]:
    for attempt in filter(_matched, attempts):
        if isinstance(attempt.result, str):
            yield f"refused  {attempt.family} ({attempt.source}): {attempt.result}"
        elif attempt.result.dropped:
            yield f"dropped  {attempt.family} ({attempt.source}): {attempt.result.dropped}"
        else:
            yield f"finding  {attempt.family} ({attempt.source}), {attempt.result.confidence} confidence"
    if others := dict.fromkeys(attempt.family for attempt in attempts if not _matched(attempt)):
        yield f"no match {', '.join(others)}"


def _order(hits: list[Hit], numbers: list[int], catalog: Catalog) -> Iterator[str]:
    if not hits:
        yield "No rule gave a finding."
    for place, hit in enumerate(hits):
        level, previous = tier(hit, catalog), hits[place - 1]
        reason = _TIERS[level]
        if len(hits) == 1:
            reason = "it is the only finding left"
        elif place and tier(previous, catalog) == level:
            reason = f"it ranks with {previous.family} but comes later in the paste"
        yield f"{place + 1}. {hit.family}, line {numbers[hit.indexes[0]]} ({hit.source}): {reason}."


def _second_opinion(hits: list[Hit], paste: ParsedPaste, numbers: list[int], catalog: Catalog) -> Iterator[str]:
    if hits:
        guesses, needs = resemblances(hits[0].indexes[:1], paste, catalog), ""
    elif opinion := second_opinion(paste, catalog):
        guesses, needs = opinion.guesses, f" (a finding needs {opinion.needed:.0%})"
    else:
        yield "No line reports a failure, or the paste shows health or another cause."
        return
    yield f"The learned model's closest families{needs}:"
    for guess in guesses[:3]:
        yield f"  {guess.probability:4.0%} {guess.family}, line {numbers[guess.line]}"
