"""Decides where reports go when today's rules give them other fingerprints. It reads the store and changes nothing.

An issue follows its bug: when all its reports change fingerprint, the commonest new one inherits the issue, so its URL
and its decisions stay with them. Reports never leave an issue that was pinned, merged, split or given a family by hand.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection

from app.store import history, issues
from app.store.records import Key

_GROUPED_BY_HAND = {"merge", "split", "family"}


class Cohort(NamedTuple):
    """Reports with the same home issue, key and pin."""

    home_id: int | None
    key: Key
    pinned: bool


@dataclass
class Plan:
    """What a regroup will do. Reports that are not kept go where tinheritor new key leads."""

    inherited: dict[Key, int] = field(default_factory=dict)
    """New keys, and the issues that they are to lead to."""
    absorbed: dict[int, int] = field(default_factory=dict)
    """Issues that no one has touched, and the curated issue of the same bug that each is to be merged into."""
    kept: set[tuple[Cohort, Key]] = field(default_factory=set)
    """Cohorts that stay where they are, whatever this new key leads to."""

    def destination(self, connection: Connection, key: Key) -> int | None:
        """The existing issue that a key will lead to."""
        if key in self.inherited:
            root_id = issues.root_row(connection, self.inherited[key]).id
        elif key[1] and (found := issues.by_key(connection, key)):
            root_id = found[1].id
        else:
            return None
        return self.absorbed.get(root_id, root_id)


def make(connection: Connection, cohorts: dict[Cohort, Counter[Key]]) -> Plan:
    """Plan for each cohort, given how many of its reports get each key."""
    plan = Plan()
    changed = [cohort for cohort, keys in cohorts.items() if cohort.home_id and set(keys) != {cohort.key}]
    roots = {cohort: issues.root_row(connection, cohort.home_id or 0).id for cohort in changed}
    decided = {root_id: history.decisions(connection, root_id) for root_id in set(roots.values())}
    # Where several issues have a claim to one key, the curated go first, and then the largest.
    for cohort in sorted(changed, key=lambda c: (not decided[roots[c]], c.pinned, -cohorts[c].total(), c.home_id)):
        keys = cohorts[cohort]
        successor = None if cohort.key in keys else keys.most_common(1)[0][0]
        for key in keys.keys() - {cohort.key}:
            _settle(connection, plan, cohort, key, key == successor, roots[cohort], decided[roots[cohort]])
    return plan


def _settle(
    connection: Connection, plan: Plan, cohort: Cohort, key: Key, succeeds: bool, root_id: int, decided: set[str]
) -> None:
    by_hand = cohort.pinned or bool(decided & _GROUPED_BY_HAND)
    if by_hand or (succeeds and decided):
        plan.kept.add((cohort, key))
    if key[1] is None or not (succeeds or by_hand):
        return
    # After a split, a key may lead elsewhere than to the reports that have it.
    mapped = issues.by_key(connection, cohort.key) if cohort.key[1] else None
    inheritor = mapped[0] if mapped else cohort.home_id
    if cohort.pinned and not (mapped and inheritor == cohort.home_id):
        return
    owner = plan.destination(connection, key)
    if owner is None and inheritor:
        plan.inherited[key] = inheritor
    elif owner and owner != root_id and succeeds and decided and not history.decisions(connection, owner):
        plan.absorbed[owner] = root_id
