"""Put causes before their consequences, and make one finding of the many lines that show one fault."""

from bisect import bisect_left
from itertools import groupby

from app.classifiers.parse.messages import Message
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.hit import Hit

MAX_FINDINGS = 6
MAX_EVIDENCE = 8
_OVERRULING = 9
"""A rule of this weight comes before all others: a project knows its own failures best."""
_COMPILED = ("kernel", "toolchain", "host")


def rank(hits: list[Hit], paste: ParsedPaste, catalog: Catalog) -> list[Hit]:
    """One hit a family, root cause first, each with the lines of the hits that it absorbed."""
    hits = _without_cascades(sorted(hits, key=lambda hit: hit.indexes[0]), paste, catalog)
    hits.sort(key=lambda hit: _tier(hit, catalog))
    leaders: dict[str, Hit] = {}
    for hit in hits:
        leader = leaders.setdefault(hit.family, hit)
        if leader is not hit and not hit.prose:
            leader.indexes.append(hit.indexes[0])
    causes = [hit for hit in leaders.values() if not _is_consequence(hit, leaders, catalog)] or [*leaders.values()]
    if any(not hit.prose for hit in causes):
        causes = [hit for hit in causes if not hit.prose]
    for hit in causes:
        hit.indexes = list(dict.fromkeys(hit.indexes))[:MAX_EVIDENCE]
    return causes[:MAX_FINDINGS]


def _tier(hit: Hit, catalog: Catalog) -> int:
    """Compilers' errors, then other messages and status codes, then guesses, then people's words."""
    if hit.prose:
        return 3
    if hit.weight >= _OVERRULING:
        return -1
    if _kernel_error(hit):
        return 0
    if hit.confidence == "low":
        return 2
    return 0 if hit.status is None and catalog.families[hit.family].stage in _COMPILED else 1


def _kernel_error(hit: Hit) -> bool:
    return hit.message is not None and hit.message.is_kernel_error


def _is_consequence(hit: Hit, leaders: dict[str, Hit], catalog: Catalog) -> bool:
    follows = catalog.families[hit.family].follows
    return any(
        other is not hit
        and (other.family in follows or catalog.families[other.family].stage in follows)
        and (other.confidence == "high" or _tier(other, catalog) <= _tier(hit, catalog))
        for other in leaders.values()
    )


def _without_cascades(hits: list[Hit], paste: ParsedPaste, catalog: Catalog) -> list[Hit]:
    """Within one build, keep the first error and any later one that is a fault in its own right."""
    ends = sorted({*paste.markers.build_failed, *paste.markers.build_ended})
    first_errors: dict[int, Message] = {}
    for error in paste.kernel_errors:
        first_errors.setdefault(bisect_left(ends, error.index), error)
    kept = [hit for hit in hits if not _kernel_error(hit)]
    errors = [hit for hit in hits if _kernel_error(hit)]
    for build, group in groupby(errors, key=lambda hit: bisect_left(ends, hit.indexes[0])):
        kept += _one_build(list(group), first_errors[build], catalog)
    return sorted(kept, key=lambda hit: hit.indexes[0])


def _one_build(hits: list[Hit], first_error: Message, catalog: Catalog) -> list[Hit]:
    def general(hit: Hit) -> bool:
        return catalog.families[hit.family].general or hit.weight == 0

    def place(hit: Hit) -> object:
        return hit.message and (hit.message.file, hit.message.line)

    # One mistake often gives several errors on its line, and the telling one need not come first.
    on_first_line = [hit for hit in hits if place(hit) == place(hits[0])]
    lead = next((hit for hit in on_first_line if not general(hit)), hits[0])
    if general(lead) and place(lead) != (first_error.file, first_error.line):
        lead.confidence = "low"  # it may only follow from the earlier error, which no family knows
    others = [hit for hit in hits if hit is not lead]
    return [lead, *(hit for hit in others if hit.family == lead.family or not (general(hit) or hit in on_first_line))]
