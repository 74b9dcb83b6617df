"""Stores a new report."""

import json
import secrets
from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from app.parts import Contents
from app.services.access import Caller, digest, find_report, pseudonym, require_reader
from app.services.context import Context
from app.services.errors import Conflict, Forbidden, Invalid
from app.services.issues import grouping
from app.services.reports import diagnose, inputs, views
from app.services.reports.analysis import Analysis
from app.services.reports.inputs import Submission
from app.services.reports.views import ReportView
from app.services.reproductions import requests
from app.services.reproductions.views import ReproductionView
from app.store import reports
from app.store.records import IssueRecord, ReportRecord
from app.store.types import now

MADE_PRIVATE = "The kernel, a header or the options seem to hold a password or a key, so this report is private."
_MAX_KEY = 255


@dataclass(frozen=True, slots=True)
class Draft:
    """A report that has been checked and diagnosed, and is ready to store."""

    report: ReportRecord
    analysis: Analysis
    edit_token: str
    submitter: str


@dataclass(frozen=True, slots=True)
class IdempotencyKey:
    """An idempotency key within its caller's name space, and the hash of the request that came with it."""

    digest: str
    request_hash: str


def submit(ctx: Context, caller: Caller, submission: Submission, *, idempotency_key: str | None = None) -> ReportView:
    """Diagnose, store and group a report.

    The same request under the same key returns the first one's report, without an edit token.
    """
    require_reader(ctx, caller)
    key = scoped_key(caller, idempotency_key, submission) if idempotency_key else None
    if key:
        with ctx.database.read() as connection:
            if earlier := already_stored(connection, key):
                return views.load(ctx, connection, caller, earlier)
    draft = prepare(ctx, caller, submission)
    with ctx.database.write() as connection:
        if key and (earlier := already_stored(connection, key)):
            return views.load(ctx, connection, caller, earlier)
        stored = store(ctx, connection, draft, key)
    return first_view(ctx, caller, draft, *stored)


def scoped_key(caller: Caller, key: str, submission: Submission) -> IdempotencyKey:
    """Anonymous callers cannot be told apart, so their key counts only together with the very same request."""
    if len(key) > _MAX_KEY:
        raise Invalid(f"An idempotency key may have at most {_MAX_KEY} characters.", "idempotency_key")
    request = {name: value for name, value in asdict(submission).items() if value is not None}
    request_hash = digest(json.dumps(request, sort_keys=True, default=str))
    return IdempotencyKey(digest(f"{caller.owner or request_hash}\n{key}"), request_hash)


def already_stored(connection: Connection, key: IdempotencyKey) -> ReportRecord | None:
    """The report that this request has already made."""
    found = reports.by_key(connection, key.digest)
    if found and found[1] != key.request_hash:
        raise Conflict("This idempotency key was already used for a different request.")
    return find_report(connection, found[0]) if found else None


def prepare(ctx: Context, caller: Caller, submission: Submission) -> Draft:
    """All the work that needs no lock."""
    if (submission.private_repository or submission.created_at or submission.patterns) and not caller.maintains:
        raise Forbidden("Only the bot and imports may date a report, add patterns or name a private repository.")
    edit_token, time = secrets.token_urlsafe(24), now()
    report = ReportRecord(
        id=secrets.token_hex(12),
        created_at=min(submission.created_at or time, time),
        updated_at=time,
        private=ctx.settings.private_by_default if submission.private is None else submission.private,
        origin=caller.origin,
        owner=caller.owner,
        edit_hash=digest(edit_token),
        title=inputs.redacted_line(submission.title, "title", inputs.MAX_TITLE),
        url=inputs.url(submission.url),
        given_project=inputs.redacted_line(submission.project, "project", inputs.MAX_PROJECT),
    )
    given = Contents(
        text=inputs.paste(submission.text),
        kernel=inputs.kernel(submission.kernel),
        options=inputs.options(submission.options),
        headers=inputs.headers(submission.headers),
        files=inputs.files(submission),
        patterns=inputs.patterns(submission.patterns),
    )
    if caller.spend:
        caller.spend(given.size)
    analysis = diagnose.analyse_new(ctx, caller, given, reproduce=submission.reproduce)
    report.private = report.private or submission.private_repository or analysis.holds_secret
    report = grouping.labelled(report, analysis.diagnosis, in_repository=submission.private_repository)
    return Draft(report, analysis, edit_token, submitter(ctx, caller, report))


def submitter(ctx: Context, caller: Caller, report: ReportRecord) -> str:
    """Whose share of the workers a report's builds count against. The bot has one for each repository."""
    return f"tracker:{report.given_project}" if caller.origin == "tracker" else pseudonym(ctx, caller)


def store(
    ctx: Context, connection: Connection, draft: Draft, key: IdempotencyKey | None = None
) -> tuple[IssueRecord | None, ReproductionView | None]:
    """Store and group a draft. Returns its issue, and its reproduction."""
    report = draft.report
    place = grouping.place_for(connection, report)
    grouping.assign(report, place)
    reports.insert(connection, report, draft.analysis.contents, draft.analysis.diagnosis.to_dict())
    if key:
        reports.add_key(connection, key.digest, key.request_hash, report.id)
    if place:
        grouping.admit(ctx, connection, place.issue, report)
        grouping.check_regression(connection, place.issue, report, report.created_at)
    reproduction = requests.enqueue(
        ctx, connection, draft.analysis.to_build, report_id=report.id, scope=report.scope, submitter=draft.submitter
    )
    return place.issue if place else None, reproduction


def first_view(
    ctx: Context, caller: Caller, draft: Draft, issue: IssueRecord | None, reproduction: ReproductionView | None
) -> ReportView:
    """The reply to a submission, built without reading the report back."""
    with ctx.database.read() as connection:
        return views.build(
            ctx,
            connection,
            caller,
            draft.report,
            draft.analysis.diagnosis,
            issue,
            has_kernel=draft.analysis.contents.kernel is not None,
            reproduction=reproduction,
            notice=MADE_PRIVATE if draft.analysis.holds_secret else None,
            edit_token=draft.edit_token,
        )
