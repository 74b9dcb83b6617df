"""Keeps an issue's report in step with what its reporter has posted."""

import hashlib
import json
from contextlib import suppress

from app.services.access import Caller
from app.services.bot import webhooks
from app.services.context import Context
from app.services.errors import Invalid, NotFound
from app.services.reports import diagnose, inputs, queries
from app.services.reports.amend import amend, put_by_url
from app.services.reports.inputs import Amendment, Patterns, Submission
from app.store import tracker_threads
from app.store.tracker_threads import ThreadRecord
from app.trackers.comment.earlier import last_word
from app.trackers.comment.markup import clip
from app.trackers.model import Thread, Tracker
from app.trackers.posts import extract
from app.trackers.posts.extract import Paste
from app.trackers.project import Project

BOT = Caller.tracker()


def file_report(
    ctx: Context, tracker: Tracker, thread: Thread, project: Project, *, will_retry: bool = False
) -> tuple[ThreadRecord, Paste]:
    """Make, change or delete the issue's report. An issue that shows no failure leaves none of its text behind."""
    with ctx.database.write() as connection:
        record = webhooks.thread_at(connection, thread.ref)
    made_from = [extract.digest(thread), thread.url, record.private, thread.confidential, project.families]
    digest = hashlib.sha256(json.dumps(made_from).encode()).hexdigest()
    stale = record.report_id is None or record.digest != digest
    paste = extract.read_paste(thread, tracker if stale else None, will_retry=will_retry)
    patterns = Patterns(list(project.families), "cltriage.yml")
    if stale and not _is_report(ctx, thread, paste, patterns):
        forget(ctx, record)
    elif stale:
        _put(ctx, record, thread, paste, patterns)
    state, ending = thread.closed_as or "open", last_word(tracker, thread) if record.report_id else None
    with ctx.database.write() as connection:
        known = {"url": thread.url, "state": state, "last_word": ending, "report_id": record.report_id}
        known["repository"] = record.repository  # Deleting an earlier report may have cleared it.
        tracker_threads.change(connection, record.id, digest=None if paste.unread else digest, **known)
        if record.report_id and (stale or (state, ending) != (record.state, record.last_word)):
            webhooks.wake(
                ctx, connection, tracker_threads.followers(connection, record.report_id) if record.invited else []
            )
        return tracker_threads.get(connection, record.id), paste


def forget(ctx: Context, record: ThreadRecord) -> None:
    """Delete an issue's report, and take it out of the comments that name it."""
    if record.report_id:
        _wake_followers(ctx, record.report_id)
        with suppress(NotFound):
            queries.delete_report(ctx, BOT, record.report_id)
    record.report_id = None
    with ctx.database.write() as connection:
        tracker_threads.change(connection, record.id, last_word=None)


def _wake_followers(ctx: Context, report_id: str) -> None:
    """Called before a report leaves its issue. They are looked at afterwards, as one process works at a time."""
    with ctx.database.write() as connection:
        webhooks.wake(ctx, connection, tracker_threads.followers(connection, report_id))


def _is_report(ctx: Context, thread: Thread, paste: Paste, patterns: Patterns) -> bool:
    if thread.opening.author and thread.opening.author.bot:
        return False
    if paste.kernel and paste.complaint:
        return True
    try:
        diagnosis = diagnose.diagnose(ctx, BOT, paste.text, options=paste.options, patterns=patterns)
    except Invalid:
        return False
    return diagnosis.outcome != "no-failure" and not diagnosis.tentative


def _put(ctx: Context, record: ThreadRecord, thread: Thread, paste: Paste, patterns: Patterns) -> None:
    # None leaves it to the site's default, and never undoes a maintainer's choice to make a report private.
    private = True if record.private or thread.confidential else None
    submission = Submission(
        text=paste.text,
        kernel=paste.kernel or "",
        options=paste.options or "",
        title=clip(thread.title, inputs.MAX_TITLE),
        url=thread.url,
        project=thread.ref.repository[-inputs.MAX_PROJECT :],
        private=private,
        private_repository=record.private and not thread.confidential,
        created_at=thread.opened_at,
        patterns=patterns,
        reproduce=record.invited,
    )
    if record.report_id and private and not queries.get_report(ctx, BOT, record.report_id).private:
        forget(ctx, record)  # Its address is known to all, and an address is all that a private report asks for.
    if record.report_id is None:
        record.report_id = put_by_url(ctx, BOT, submission).id
        return
    _wake_followers(ctx, record.report_id)
    same = Amendment.__dataclass_fields__.keys() & Submission.__dataclass_fields__.keys() - {"headers"}
    amend(ctx, BOT, record.report_id, Amendment(**{name: getattr(submission, name) for name in same}))
