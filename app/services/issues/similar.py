"""Similar issues: those that share a failure's rarest terms. Two indexed statements, whatever the store's size."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection

from app.services.context import Context
from app.services.issues.index import SAME_FAMILY, SAME_FINGERPRINT
from app.services.issues.views import IssueView, issue_view
from app.store import issues, terms
from app.store.records import IssueRecord

MOST = 5
_CANDIDATES = 10
# By a term's start. The environment only breaks ties, and a fact counts for more than a word.
_ENVIRONMENT = ("application:", "driver:", "device:")
_WEIGHTS = {SAME_FINGERPRINT: 100.0, SAME_FAMILY: 2.0} | dict.fromkeys(_ENVIRONMENT, 0.5)
_FACT, _WORD = 2.0, 1.0
_LEAST_SCORE = 0.25
_WORDS_ACROSS_FAMILIES = 3


@dataclass(frozen=True, slots=True)
class Similar:
    """An issue that may be the same bug. The reason quotes only words of what it was compared with."""

    issue: IssueView
    reason: str
    score: float
    same_fingerprint: bool


def find_similar(
    ctx: Context, connection: Connection, wanted: list[str], realms: list[str], besides: int | None
) -> list[Similar]:
    """The issues of these realms that best match the terms, but for the one with the id `besides`."""
    weights: dict[str, float] = {}
    shared: dict[int, list[str]] = defaultdict(list)
    totals: dict[int, float] = defaultdict(float)
    for realm in realms if wanted else ():
        for term, issue_ids in terms.look_up(connection, realm, wanted).items():
            weight = weights[term] = _weight(term, len(issue_ids))
            for issue_id in issue_ids:
                shared[issue_id].append(term)
                totals[issue_id] += weight
    totals.pop(besides or 0, None)
    known = any(term.startswith(SAME_FAMILY) for term in wanted)
    best: dict[int, tuple[float, int, IssueRecord]] = {}
    candidates = heapq.nlargest(_CANDIDATES, totals, key=totals.__getitem__)
    for member_id, term_count, issue in issues.roots(connection, candidates) if candidates else ():
        # As in cosine similarity, the score is divided by the size of both sets of terms.
        score = totals[member_id] / math.sqrt(len(wanted) * max(term_count, 1))
        alike = _alike(shared[member_id], two_families=known and issue.family is not None)
        if alike and issue.id != besides and issue.report_count and score >= best.get(issue.id, (_LEAST_SCORE,))[0]:
            best[issue.id] = score, member_id, issue
    ranked = sorted(best.values(), key=lambda item: (-item[0], -item[2].report_count, item[2].id))
    return [
        Similar(
            issue_view(ctx, issue),
            _reason(shared[member_id], weights),
            round(score, 3),
            _same_fingerprint(shared[member_id]),
        )
        for score, member_id, issue in ranked[:MOST]
    ]


def _alike(shared: list[str], *, two_families: bool) -> bool:
    """A family or a fact in common is enough. Across two known families, one or two shared words are not."""
    specific = [term for term in shared if not term.startswith(_ENVIRONMENT)]
    words = [term for term in specific if ":" not in term and not term.startswith((SAME_FAMILY, SAME_FINGERPRINT))]
    return len(words) < len(specific) or len(words) >= (_WORDS_ACROSS_FAMILIES if two_families else 1)


def _weight(term: str, frequency: int) -> float:
    """Inverse document frequency, from a count that stops at `terms.NEWEST`."""
    kind = next(
        (weight for start, weight in _WEIGHTS.items() if term.startswith(start)), _FACT if ":" in term else _WORD
    )
    return kind * math.log(1 + 2 * terms.NEWEST / frequency)


def _same_fingerprint(shared: list[str]) -> bool:
    return any(term.startswith(SAME_FINGERPRINT) for term in shared)


def _reason(shared: list[str], weights: dict[str, float]) -> str:
    if _same_fingerprint(shared):
        return "The same fingerprint, grouped apart: in another project or scope, or by a maintainer."
    specific = sorted((term for term in shared if not term.startswith(SAME_FAMILY)), key=lambda term: -weights[term])
    facts = dict(term.replace("`", "").split(":", 1) for term in specific if ":" in term)
    words = [f"`{term}`" for term in specific if ":" not in term and term not in facts.values()][:4]
    same = ["the same family"] if len(specific) < len(shared) else []
    same += [f"the {name.replace('_', ' ')} `{value}`" for name, value in list(facts.items())[:3]]
    same += [f"the word{'s' * (len(words) > 1)} {', '.join(words)}"] if words else []
    return f"In common: {'; '.join(same)}."
