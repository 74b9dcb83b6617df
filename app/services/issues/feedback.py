"""What readers say of an answer: that a remedy worked, or that the diagnosis is wrong."""

from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import Connection

from app.classifiers import redact
from app.services.access import Caller, find_issue, find_report, pseudonym, require_reader
from app.services.context import Context
from app.services.errors import Invalid
from app.services.issues import corrections
from app.services.issues.remedies import RemedyView, of_issue, pick
from app.services.reports import inputs, views
from app.store import disputes, feedback, issues
from app.store.disputes import DisputeRecord
from app.store.types import now

Effect = Literal["counted", "repeated", "address-limit"]
READERS_AT_AN_ADDRESS = 5
"""A browser can drop its cookie, so one network address counts as at most this many readers."""
_LONGEST_NOTES = 20_000


@dataclass(frozen=True, slots=True)
class Vote:
    """What became of a "this worked", and the remedy with its count."""

    effect: Effect
    remedy: RemedyView


@dataclass(frozen=True, slots=True)
class _Voter:
    id: str
    address: str | None


def worked_for_report(ctx: Context, caller: Caller, report_id: str, key: str) -> Vote:
    """Count a "this worked" from a report's page, once a reader. A private report's vote shows on no public page."""
    require_reader(ctx, caller)
    voter = _voter(ctx, caller)
    with ctx.database.write() as connection:
        report = find_report(connection, report_id)
        view = views.load(ctx, connection, caller, report)
        pick(view.remedies, key)
        subjects: list[feedback.Subject] = [report.issue_id or report.id]
        subjects += [view.known_issue.id] if view.known_issue else []
        effect = _vote(connection, subjects, key, voter)
        return Vote(effect, pick(views.load(ctx, connection, caller, report).remedies, key))


def worked_for_issue(ctx: Context, caller: Caller, issue_id: int, key: str) -> Vote:
    """Count a "this worked" from an issue's page, once a reader."""
    require_reader(ctx, caller)
    voter = _voter(ctx, caller)
    with ctx.database.write() as connection:
        issue = find_issue(connection, caller, issue_id)
        of_issue(ctx, connection, issue, key)
        effect = _vote(connection, [issue.id], key, voter)
        return Vote(effect, of_issue(ctx, connection, issues.own_row(connection, issue.id), key))


def dispute(ctx: Context, caller: Caller, report_id: str, note: str | None = None) -> Effect:
    """Say that a report's diagnosis is wrong. It counts once a reader. Every note is kept, for maintainers only."""
    require_reader(ctx, caller)
    note, voter = redact(inputs.prose(note, "note") or "") or None, _voter(ctx, caller)
    with ctx.database.write() as connection:
        report = find_report(connection, report_id)
        issue = issues.own_row(connection, report.issue_id) if report.issue_id else None
        answer = corrections.answer_key(connection, report, issue)
        new = DisputeRecord(report.id, voter.id, now(), note, voter.address, answer)
        earlier = disputes.get(connection, report.id, voter.id)
        repeat: Effect = "repeated"
        if not earlier and voter.address:
            others = disputes.from_address(connection, report.id, voter.address)
            if len(others) >= READERS_AT_AN_ADDRESS:
                earlier, repeat, new.voter = others[0], "address-limit", others[0].voter
        if earlier is None or earlier.answer != answer:
            disputes.save(connection, new)
            return "counted"
        if note and note not in (earlier.note or ""):
            disputes.save(connection, replace(new, note=_appended(earlier.note, note)))
        return repeat


def _voter(ctx: Context, caller: Caller) -> _Voter:
    """A token is one reader. So is a browser that keeps our cookie; other strangers go by their address."""
    own = pseudonym(ctx, caller)
    if caller.signed_in:
        return _Voter(own, None)
    return _Voter(pseudonym(ctx, Caller(client=f"browser {caller.browser}")) if caller.browser else own, own)


def _vote(connection: Connection, subjects: list[feedback.Subject], key: str, voter: _Voter) -> Effect:
    """Count a vote on the first subject, unless its reader has voted on any of them."""
    earlier = feedback.voters(connection, subjects, key, voter.id, voter.address)
    if voter.id in earlier:
        return "repeated"
    if len(earlier) >= READERS_AT_AN_ADDRESS:
        return "address-limit"
    feedback.add_vote(connection, subjects[0], key, voter.id, voter.address)
    if isinstance(subjects[0], int):
        issues.update(connection, issues.own_row(connection, subjects[0]), advised=True)
    return "counted"


def _appended(earlier: str | None, note: str) -> str:
    notes = "\n\n".join(filter(None, [earlier, note]))
    if len(notes) > _LONGEST_NOTES:
        raise Invalid(f"Your notes on one report may have at most {_LONGEST_NOTES:,} characters in all.", "note")
    return notes
