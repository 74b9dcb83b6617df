"""Changes a stored report: a part is added or replaced, and the report is diagnosed and grouped again."""

from dataclasses import replace

from app.classifiers import MAX_TEXT_BYTES
from app.parts import Contents
from app.services.access import NO_REPORT, Caller, find_editable_report, find_report, require_reader, require_token
from app.services.context import Context
from app.services.errors import Conflict, Forbidden, Invalid, NotFound, TooLarge
from app.services.issues import grouping
from app.services.reports import diagnose, inputs, submit, views
from app.services.reports.inputs import Amendment, Submission
from app.services.reports.revisions import Change, applied
from app.services.reports.views import ReportView
from app.services.reproductions import requests
from app.services.reproductions.views import ReproductionView, reproduction_view
from app.store import reports
from app.store.records import ReportRecord
from app.store.types import now

_ATTEMPTS = 10


def amend(ctx: Context, caller: Caller, report_id: str, change: Amendment) -> ReportView:
    """Apply a change. Diagnosis takes no lock, so if the report changes meanwhile the work is done again."""
    require_reader(ctx, caller)
    if (change.private_repository is not None or change.patterns) and not caller.maintains:
        raise Forbidden("Only the bot may add patterns or name a private repository.")
    for _ in range(_ATTEMPTS):
        if view := _attempt(ctx, caller, report_id, change):
            return view
    raise Conflict("The report keeps changing. Try again.")


def put_by_url(ctx: Context, caller: Caller, submission: Submission) -> ReportView:
    """Make the caller's report of `submission.url`, or replace the parts given. Only a new one has an edit token."""
    require_token(caller)
    url = inputs.required_url(submission.url)
    with ctx.database.read() as connection:
        found = reports.by_url(connection, url, caller.owner)
    if not found:
        draft = submit.prepare(ctx, caller, submission)
        with ctx.database.write() as connection:
            found = reports.by_url(connection, url, caller.owner)
            stored = None if found else submit.store(ctx, connection, draft)
        if stored:
            return submit.first_view(ctx, caller, draft, *stored)
    same = ("text", "kernel", "options", "headers", "files", "title", "project", "private", "patterns", "reproduce")
    change = Amendment(**{name: getattr(submission, name) for name in same})
    if caller.origin == "tracker":
        change = replace(change, private_repository=submission.private_repository)
    return amend(ctx, caller, found[0].id, change)


def _attempt(ctx: Context, caller: Caller, report_id: str, change: Amendment) -> ReportView | None:
    with ctx.database.snapshot() as connection:
        seen = find_editable_report(connection, caller, report_id)
        before = reports.contents(connection, report_id)
        reproduction = reproduction_view(connection, report_id)
    if before is None:
        raise NotFound(NO_REPORT)
    details = _details(change)
    checked = _checked(before, change, _failed_on(before, reproduction))
    if caller.spend:
        caller.spend(len(checked.add_text) + max(0, applied(before, checked).size - before.size))
    base = before if change.patterns is None else replace(before, patterns=inputs.patterns(change.patterns))
    analysis = diagnose.analyse_change(ctx, caller, base, checked, reproduce=change.reproduce)
    submitter = submit.submitter(ctx, caller, seen)
    with ctx.database.write() as connection:
        old = find_report(connection, report_id)
        if old.updated_at != seen.updated_at:
            return None
        new = _changed(old, caller, details, change, analysis.holds_secret)
        new = grouping.labelled(new, analysis.diagnosis, in_repository=change.private_repository)
        if new != old or analysis.contents != before:
            new.updated_at = now()
            reports.save_contents(connection, report_id, analysis.contents, analysis.diagnosis.to_dict())
            grouping.regroup(ctx, connection, old, new)
            if analysis.contents != before or new.scope != old.scope:
                requests.update(
                    ctx, connection, analysis.to_build, report_id=new.id, scope=new.scope, submitter=submitter
                )
    with ctx.database.read() as connection:
        notice = submit.MADE_PRIVATE if analysis.holds_secret and (not old.private or change.private is False) else None
        return views.load(ctx, connection, caller, new, notice)


def _details(change: Amendment) -> dict[str, str | None]:
    """The checked values of the columns that the change sets."""
    details = {
        "title": (change.title, inputs.redacted_line(change.title, "title", inputs.MAX_TITLE)),
        "url": (change.url, inputs.url(change.url)),
        "given_project": (change.project, inputs.redacted_line(change.project, "project", inputs.MAX_PROJECT)),
    }
    return {name: checked for name, (given, checked) in details.items() if given is not None}


def _checked(before: Contents, change: Amendment, failed_on: tuple[str, ...]) -> Change:
    checked = Change(
        text=None if change.text is None else inputs.paste(change.text),
        kernel=None if change.kernel is None else inputs.kernel(change.kernel) or "",
        options=None if change.options is None else inputs.options(change.options) or "",
        headers=None if change.headers is None else inputs.headers(change.headers) or {},
        files=inputs.files(change),
        add_text=inputs.paste(change.add_text),
        failed_on=failed_on,
    )
    after = applied(before, checked)
    if len(after.text) + len(checked.add_text) > MAX_TEXT_BYTES:
        raise TooLarge(
            "With this addition the report would pass the limit of 10 MiB. Replace its text instead.", "text"
        )
    if not (after.text or checked.add_text or after.kernel):
        raise Invalid("That would leave the report empty. Delete it instead.", "text")
    return checked


def _failed_on(before: Contents, reproduction: ReproductionView | None) -> tuple[str, ...]:
    """The targets on which the kernel shows the failure that the report's diagnosis names."""
    if reproduction is None or reproduction.result.probe:
        return ()
    return tuple(
        build.target
        for build in reproduction.result.builds
        if build.verdict == "reproduced" or (before.build_log and build.is_fault)
    )


def _changed(
    old: ReportRecord, caller: Caller, details: dict[str, str | None], change: Amendment, holds_secret: bool
) -> ReportRecord:
    private = old.private if change.private is None else change.private
    new = replace(old, private=private or bool(change.private_repository) or holds_secret)
    for name, value in details.items():
        setattr(new, name, value)
    if not caller.signed_in:
        # An edit token can be passed on, so whatever it adds counts as anonymous text.
        new.origin = "anonymous"
    return new
