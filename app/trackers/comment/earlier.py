"""Earlier reports of a bug, and how a comment may point to them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, partial

from app.classifiers import redact
from app.trackers.comment.markup import Span, clip
from app.trackers.model import MARKER, Thread, Tracker
from app.trackers.posts.commands import holds_command
from app.trackers.posts.fences import pieces

_GITHUB_ISSUE = re.compile(r"https?://(?:www\.)?github\.com/([\w.-]+/[\w.-]+)/(issues|pull|discussions)/(\d+)", re.I)
_ISSUE_PATH = re.compile(r"/(?:issues|pull|discussions|merge_requests|work_items|commit)/\w")
_LAST_COMMENTS = 20


@dataclass(frozen=True)
class Earlier:
    """Another report of the same bug. It came from a tracker or a token, never from a stranger's form."""

    url: str
    title: str | None = None
    number: int | None = None
    """Its number, if it is a neighbour: in the same repository and as visible as the issue that is answered."""
    state: str | None = None
    """"open", "closed as completed" and so on, where it is known."""
    last_word: str | None = None
    """What the project said last before or as it closed the issue."""

    def link(self) -> Span:
        """A neighbour is linked on purpose, so its page shows the new report. No other issue learns of the link."""
        return Span(f"#{self.number}", url=self.url) if self.number else quiet_link(self.url)


def neighbour(tracker: Tracker, thread: Thread) -> Earlier:
    """Another issue of the same repository."""
    state = thread.closed_as or "open"
    return Earlier(thread.url, redact(thread.title), thread.ref.number, state, last_word(tracker, thread))


def quiet_link(url: str) -> Span:
    """A link that leaves no back-link on an issue; where that cannot be had, the address as code."""
    if match := _GITHUB_ISSUE.match(url):
        repository, kind, number = match.groups()
        return Span(f"{repository} {number}", url=f"https://redirect.github.com/{repository}/{kind}/{number}")
    if _ISSUE_PATH.search(url) or not url.startswith(("https://", "http://")):
        return Span(clip(url, 300), code=True)
    return Span(clip(url.partition("://")[2].rpartition("@")[2], 80), url=url)


def last_word(tracker: Tracker, thread: Thread) -> str | None:
    """How a closed issue ended: the start of the last thing that a member of the project wrote there."""
    may_write = cache(partial(tracker.may_write, thread.ref))
    for post in reversed(thread.comments[-_LAST_COMMENTS:] if thread.closed_as else ()):
        if post.internal or post.author is None or post.author.bot or post.text.startswith(MARKER):
            continue
        if not holds_command(post.text) and (post.by_member or may_write(post.author)):
            lines = [line for piece in pieces(post.text) if not piece.fenced for line in piece.text.split("\n")]
            said = " ".join(line for line in lines if not line.lstrip().startswith(">"))
            return clip(" ".join(redact(said).split()), 160) or None
    return None
