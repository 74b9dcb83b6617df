"""The bot without a server or a database: all that it knows, it reads from GitHub."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from app.classifiers import Catalog, diagnose
from app.classifiers.model import Diagnosis
from app.trackers.comment.compose import MAX_EARLIER, Comment, CommentFacts, compose
from app.trackers.comment.earlier import Earlier, neighbour
from app.trackers.errors import Gone, NotFound, TrackerError
from app.trackers.github.tracker import GitHub
from app.trackers.model import Event, IssueRef, Thread
from app.trackers.posts.commands import CommandState, read_commands
from app.trackers.posts.extract import Paste, read_paste
from app.trackers.project import Project
from app.trackers.project_file import fetch_project
from app.trackers.publish import marked, own_comments, publish, wanted_body

_MAX_READ_IN_FULL = 20


@dataclass(frozen=True)
class Result:
    """What the bot makes of one issue. `body` is None where it has nothing to say."""

    thread: Thread
    diagnosis: Diagnosis
    body: str | None


class Action:
    """Answers the issues of one repository."""

    def __init__(self, github: GitHub, repository: IssueRef, catalog: Catalog) -> None:
        self._github = github
        self._repository = repository
        self.project: Project = fetch_project(github, repository, catalog)
        self._catalog = self.project.catalog(catalog)

    def answer(self, event: Event, *, dry_run: bool) -> Result:
        """Bring the comment on the event's issue up to date."""
        thread = self._github.read(event.ref)
        state, own = read_commands(self._github, thread), own_comments(self._github, thread)
        paste, diagnosis = self._diagnose(thread, attachments=True)
        earlier = [] if state.not_duplicate else self._find_earlier(thread, diagnosis)
        comment = self._compose(thread, paste, diagnosis, earlier, state)
        body = wanted_body(comment, thread, state, self.project, commented=bool(own), invited=event.invites)
        if body and not dry_run:
            publish(self._github, thread, own, body, self.project)
        return Result(thread, diagnosis, body)

    def rehearse(self, count: int) -> Iterator[Result]:
        """What each of the last `count` issues would have been told, oldest first. Writes nothing."""
        seen: dict[str | None, list[Thread]] = {}
        latest = list(itertools.islice(self._latest(), count))
        for thread in map(self._github.with_comments, reversed(latest)):
            paste, diagnosis = self._diagnose(thread, attachments=True)
            same = seen.setdefault(diagnosis.fingerprint, []) if diagnosis.fingerprint else []
            comment = self._compose(thread, paste, diagnosis, same, CommandState())
            same.append(thread)
            yield Result(thread, diagnosis, marked(comment, self.project) if comment else None)

    def _latest(self) -> Iterator[Thread]:
        page = None
        while True:
            threads, page = self._github.issues(self._repository, newest_first=True, page=page)
            yield from threads
            if page is None:
                return

    def _diagnose(self, thread: Thread, *, attachments: bool) -> tuple[Paste, Diagnosis]:
        paste = read_paste(thread, self._github if attachments else None)
        return paste, diagnose(paste.text, options=paste.options, kernel=paste.kernel, catalog=self._catalog)

    def _compose(
        self, thread: Thread, paste: Paste, diagnosis: Diagnosis, earlier: Sequence[Thread], state: CommandState
    ) -> Comment | None:
        if thread.opening.author and thread.opening.author.bot:
            return None
        original = self._original(state.duplicate_of) if state.duplicate_of else None
        reports = [neighbour(self._github, other) for other in earlier]
        return compose(CommentFacts(diagnosis, paste, self.project, (), reports, original, takes_commands=True))

    def _original(self, number: int) -> Earlier | None:
        try:
            return neighbour(self._github, self._github.read(replace(self._repository, number=number)))
        except (NotFound, Gone):
            return None

    def _find_earlier(self, thread: Thread, diagnosis: Diagnosis) -> list[Thread]:
        """Search only proposes; an issue counts when diagnosing it gives the same fingerprint."""
        if diagnosis.fingerprint is None:
            return []
        found = {other.ref.number: other for words in _queries(diagnosis) for other in self._search(words)}
        # The search index lags, and a new bug's reports come close together.
        recent = {other.ref.number: other for other in self._github.issues(thread.ref, newest_first=True)[0]}
        same, doubtful = [], []
        for number, other in (found | recent).items():
            if other.opened_at > thread.opened_at or number >= thread.ref.number:
                continue
            at_a_glance = self._diagnose(other, attachments=False)[1]
            if at_a_glance.fingerprint == diagnosis.fingerprint:
                same.append(other)
            elif self._may_hold_more(other, at_a_glance, searched=number in found):
                doubtful.append(other)
        same.sort(key=lambda other: other.ref.number)
        whole = map(self._github.with_comments, same[:MAX_EARLIER] + doubtful[:_MAX_READ_IN_FULL])
        confirmed = [t for t in whole if self._diagnose(t, attachments=True)[1].fingerprint == diagnosis.fingerprint]
        return sorted(confirmed, key=lambda other: other.ref.number)

    def _may_hold_more(self, thread: Thread, at_a_glance: Diagnosis, *, searched: bool) -> bool:
        """Whether the log may be in a comment or an attachment, which cost a request each to read."""
        if self._github.attachments(thread.ref, thread.opening.text):
            return True
        return thread.comment_count > 0 and (searched or "build-log" in at_a_glance.missing)

    def _search(self, words: str) -> list[Thread]:
        try:
            return self._github.search(self._repository, words)
        except TrackerError:
            return []  # Search has a small rate limit of its own, and the diagnosis is worth posting without it.


def _queries(diagnosis: Diagnosis) -> list[str]:
    """The fingerprint finds the bot's own comments; the deciding line's words find issues from before its time."""
    evidence = diagnosis.findings[0].evidence if diagnosis.findings else diagnosis.evidence
    message = re.split(r"error:?", evidence[0].text, maxsplit=1, flags=re.IGNORECASE)[-1] if evidence else ""
    words = [word.strip("'\"`‘’(),.:;").lower() for word in [*diagnosis.identity.values(), *message.split()]]
    plain = [
        word for word in dict.fromkeys(words) if re.fullmatch(r"[a-z_]\w{2,30}", word) and word not in ("and", "not")
    ]
    return [f'"{diagnosis.fingerprint}"', " ".join(plain[:4]) or "opencl"]
