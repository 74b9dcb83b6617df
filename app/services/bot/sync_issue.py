"""One pass over one issue: read it, file it, obey its commands, and make the tracker show the right comment."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import cast

from app.classifiers.model import Diagnosis
from app.services.access import Caller
from app.services.bot import webhooks
from app.services.bot.comment import gather_facts
from app.services.bot.sync_report import BOT, file_report, forget
from app.services.context import Context
from app.services.curation import merge
from app.services.errors import ServiceError
from app.services.issues import feedback
from app.services.reports import queries
from app.services.reproductions import requests
from app.store import tracker_outbox, tracker_threads
from app.store.tracker_outbox import Entry
from app.store.tracker_threads import ThreadRecord
from app.trackers.comment.compose import Comment, CommentFacts, compose
from app.trackers.comment.earlier import neighbour
from app.trackers.errors import Gone, NotFound, TrackerError
from app.trackers.model import IssueRef, Thread, Tracker, TrackerName
from app.trackers.posts.commands import Command, CommandState, read_commands
from app.trackers.posts.extract import Paste
from app.trackers.project import Project
from app.trackers.project_file import fetch_project
from app.trackers.publish import own_comments, publish, wanted_body
from app.trackers.settings import TrackerSettings

log = logging.getLogger(__name__)
_DOWNLOAD_ATTEMPTS = 2


def answer(ctx: Context, tracker: Tracker, entry: Entry) -> bool:
    """Bring an issue up to date. True if a dry run withheld a comment."""
    with ctx.database.read() as connection:
        record = tracker_threads.get(connection, entry.thread_id)
    name, settings = cast(TrackerName, record.tracker), ctx.configured(TrackerSettings)
    if not settings.has_credentials(name):
        raise TrackerError(f"The bot has no account. Set CLTRIAGE_{name.upper()}_TOKEN and retry.")
    if not settings.serves(name, record.repository):
        return False
    if not record.removed:
        ref = IssueRef(
            name, record.repository_id, record.repository, record.number, record.private, record.installation
        )
        with suppress(Gone):
            return _Pass(ctx, tracker, tracker.read(ref), record).run(will_retry=entry.attempts < _DOWNLOAD_ATTEMPTS)
    with ctx.database.read() as connection:
        record = tracker_threads.get(connection, entry.thread_id)
    forget(ctx, record)
    return False


class _Pass:
    def __init__(self, ctx: Context, tracker: Tracker, thread: Thread, record: ThreadRecord) -> None:
        self._ctx = ctx
        self._tracker = tracker
        self._thread = thread
        self._record = record
        self._state: CommandState = read_commands(tracker, thread)
        self._project: Project = fetch_project(tracker, thread.ref, ctx.catalog)
        self._original = self._read_original()

    def run(self, *, will_retry: bool) -> bool:
        if (ref := self._thread.ref).private:  # If it was public once, its other reports have to follow.
            with self._ctx.database.write() as connection:
                webhooks.wake(
                    self._ctx, connection, tracker_threads.make_private(connection, ref.tracker, ref.repository_id)
                )
        fresh = [command for command in self._state.commands if command.key not in self._record.obeyed]
        if any(command.verb == "retry" for command in fresh):
            self._change(digest=None, comment_id=None)
        self._record, paste = file_report(self._ctx, self._tracker, self._thread, self._project, will_retry=will_retry)
        for command in fresh:
            self._obey(command)
            self._change(obeyed=[*self._record.obeyed, command.key], invited=True)
        return self._send(self._compose(paste))

    def _change(self, **values: object) -> None:
        with self._ctx.database.write() as connection:
            tracker_threads.change(connection, self._record.id, **values)
            self._record = tracker_threads.get(connection, self._record.id)

    def _read_original(self) -> Thread | None:
        """The issue that this one is said to duplicate, unless naming it would show what its readers may not see."""
        if self._state.duplicate_of:
            with suppress(NotFound, Gone):
                original = self._tracker.read(replace(self._thread.ref, number=self._state.duplicate_of))
                return None if original.confidential else original
        return None

    def _obey(self, command: Command) -> None:
        """What a command does to the database. What it does to the comment follows from their state alone."""
        ctx, report_id, caller = self._ctx, self._record.report_id, Caller.tracker(command.by)
        if report_id is None:
            return
        try:
            if command.verb == "wrong":
                feedback.dispute(ctx, caller, report_id, f"Marked as wrong by {command.by} at {self._thread.url}")
            elif command.verb == "not-duplicate":
                merge.mark_not_duplicate(ctx, caller, report_id)
            elif command.verb == "retry" and queries.get_report(ctx, caller, report_id).reproduction:
                requests.retry(ctx, caller, report_id)
            elif self._original and command.number == self._original.ref.number:
                original, _ = file_report(ctx, self._tracker, self._original, self._project)
                if original.report_id:
                    merge.mark_duplicate(ctx, caller, report_id, original.report_id)
        except ServiceError as error:
            log.warning("/cltriage %s changed no report in delivery %s: %s", command.verb, self._record.id, error)

    def _compose(self, paste: Paste) -> Comment | None:
        author, facts = self._thread.opening.author, CommentFacts(Diagnosis("no-failure"))
        if author and author.bot:
            return None
        if self._record.report_id:
            report = queries.get_report(self._ctx, BOT, self._record.report_id)
            # A private report's link opens it to whoever has it, so it goes only where the issue is private too.
            linked = not report.private or self._record.private or self._thread.confidential
            facts = gather_facts(
                self._ctx, BOT, report, self._ctx.settings.public_url if linked else None, self._thread.ref
            )
        original = neighbour(self._tracker, self._original) if self._original else None
        return compose(replace(facts, paste=paste, project=self._project, duplicate_of=original, takes_commands=True))

    def _send(self, comment: Comment | None) -> bool:
        own = own_comments(self._tracker, self._thread)
        if self._record.comment_id and not own:
            return False  # A person deleted it.
        body = wanted_body(
            comment, self._thread, self._state, self._project, commented=bool(own), invited=self._record.invited
        )
        with self._ctx.database.write() as connection:
            tracker_outbox.put_body(connection, self._record.id, body)
        if body is None or self._ctx.configured(TrackerSettings).bot_dry_run:
            return body is not None
        self._change(comment_id=publish(self._tracker, self._thread, own, body, self._project))
        return False
