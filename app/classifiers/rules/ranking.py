"""Put causes before their consequences, and make one finding of the many lines that show one fault."""

import re
from bisect import bisect_left
from enum import IntEnum
from itertools import groupby

from app.classifiers.parse.messages import Message
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import BUILD_FAILURES
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.hit import LAST_RESORT, Hit

MAX_FINDINGS = 6
MAX_EVIDENCE = 8
OVERRULING = 9
"""A rule of this weight comes before all others: a project knows its own failures best."""
_COMPILED = ("kernel", "toolchain", "host")
_AFTER_A_FAILED_BUILD = frozenset({-30, -34, -36, -38, -44, -45, -46, -48, -52, -57, -58})


class Tier(IntEnum):
    """The order of findings."""

    OVERRULING = 0
    COMPILER_ERROR = 1
    MESSAGE = 2
    UNSURE = 3
    PROSE = 4


def rank(hits: list[Hit], paste: ParsedPaste, catalog: Catalog) -> list[Hit]:
    """One hit a family, root cause first, each with the lines of the hits that it absorbed."""
    hits = sorted(hits, key=lambda hit: hit.indexes[0])
    hits = _keep(hits, _without_cascades(hits, paste, catalog), "it follows from an earlier error of the same build")
    hits = _keep(hits, [hit for hit in hits if not _follows_build(hit, paste)], "it follows from the failed build")
    if paste.kernel_errors or paste.log_lines or any(hit.weight > LAST_RESORT and not hit.prose for hit in hits):
        hits = _keep(hits, [hit for hit in hits if hit.weight > LAST_RESORT], "the paste shows something more exact")
    hits.sort(key=lambda hit: tier(hit, catalog))
    leaders: dict[str, Hit] = {}
    for hit in hits:
        leader = leaders.setdefault(hit.family, hit)
        if leader is not hit:
            hit.dropped = "an earlier or surer line shows the same family"
            leader.indexes += [] if hit.prose else hit.indexes[:1]
    hits = list(leaders.values())
    causes = [hit for hit in hits if not _is_consequence(hit, leaders, catalog)]
    hits = _keep(hits, causes or hits, "its family `follows` another that was found")
    hits = _keep(hits, [hit for hit in hits if not hit.prose] or hits, "a person wrote it, and there is program output")
    for hit in hits:
        hit.indexes = list(dict.fromkeys(hit.indexes))[:MAX_EVIDENCE]
    return _keep(hits, hits[:MAX_FINDINGS], f"only {MAX_FINDINGS} findings are kept")


def _keep(hits: list[Hit], kept: list[Hit], reason: str) -> list[Hit]:
    """Return `kept`, and note on each of the other hits why it went."""
    for hit in set(hits).difference(kept):
        hit.dropped = reason
    return kept


def tier(hit: Hit, catalog: Catalog) -> Tier:
    """Where a hit stands among the findings. Within a tier, the earlier line comes first."""
    if hit.prose:
        return Tier.PROSE
    if hit.weight >= OVERRULING:
        return Tier.OVERRULING
    if _kernel_error(hit):
        return Tier.COMPILER_ERROR
    if hit.confidence == "low":
        return Tier.UNSURE
    compiled = hit.status is None and catalog.families[hit.family].stage in _COMPILED
    return Tier.COMPILER_ERROR if compiled else Tier.MESSAGE


def _follows_build(hit: Hit, paste: ParsedPaste) -> bool:
    """A program that ignores a failed build goes on with handles that are not valid."""
    if hit.status is None or hit.status.code not in _AFTER_A_FAILED_BUILD or not paste.build_failed:
        return False
    if re.search("Build|Compile|Link|Binary", hit.status.call or ""):
        return False
    failures = [*paste.markers.build_failed, *(error.index for error in paste.kernel_errors[:1])]
    failures += [status.index for status in paste.statuses if status.code in BUILD_FAILURES]
    return any(index < hit.indexes[0] for index in failures)


def _kernel_error(hit: Hit) -> bool:
    return hit.message is not None and hit.message.is_kernel_error


def _is_consequence(hit: Hit, leaders: dict[str, Hit], catalog: Catalog) -> bool:
    """Of two families that can each follow the other, the later one in the paste is the consequence."""

    def follows(one: Hit, other: Hit) -> bool:
        causes = catalog.families[one.family].follows
        named = other.family in causes or catalog.families[other.family].stage in causes
        return named and (other.confidence == "high" or tier(other, catalog) <= tier(one, catalog))

    return any(
        other is not hit and follows(hit, other) and not (follows(other, hit) and hit.indexes[0] < other.indexes[0])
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
