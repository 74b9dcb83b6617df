"""What the bot needs to know of any tracker."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

TrackerName = Literal["github", "gitlab"]

MARKER = "<!-- cltriage"
"""How the bot's comment begins."""
SIGNATURE = "Automatic triage by cltriage"
"""How its last line begins."""


@dataclass(frozen=True)
class IssueRef:
    """Where an issue is. A repository keeps its id when it is renamed, so state is keyed on that."""

    tracker: TrackerName
    repository_id: int
    repository: str
    number: int
    private: bool = False
    """Whether the repository is private."""
    installation: int | None = None
    """The GitHub App installation that may act on it."""


@dataclass(frozen=True)
class Event:
    """A notice that an issue changed. It holds no text: the issue is read afresh, so order does not matter."""

    delivery: str
    name: str
    ref: IssueRef
    invites: bool
    """Whether it may start a comment. Other events only bring an issue that is already known up to date."""
    removed: bool = False


@dataclass(frozen=True)
class Author:
    """An account on a tracker."""

    id: int
    login: str
    bot: bool = False


@dataclass(frozen=True)
class Post:
    """An issue's description, or a comment on it."""

    id: int
    author: Author | None
    text: str
    by_member: bool = False
    """The tracker shows the author as a member. GitHub hides private members; `Tracker.may_write` knows them."""
    internal: bool = False
    """Hidden from some who can read the issue, so it is never quoted or diagnosed."""


@dataclass(frozen=True)
class Thread:
    """An issue as it stands now."""

    ref: IssueRef
    url: str
    title: str
    opening: Post
    opened_at: datetime
    comments: tuple[Post, ...] = ()
    comment_count: int = 0
    """As the tracker counts them; an issue from a list comes without its comments."""
    closed_as: str | None = None
    """None while it is open; else "closed", "closed as completed" or the like."""
    locked: bool = False
    confidential: bool = False
    """Hidden from some who can read the repository."""


class Tracker(Protocol):
    """All that the bot does on a tracker. It has no way to close an issue. Methods raise `TrackerError`."""

    def read(self, ref: IssueRef) -> Thread:
        """The issue and its comments, oldest first."""

    def project_file(self, ref: IssueRef) -> bytes | None:
        """The project's cltriage.yml on the default branch, if it has one."""

    def attachments(self, ref: IssueRef, text: str) -> list[str]:
        """The addresses of the files that `text` links to and that lie on the tracker's own hosts."""

    def download(self, url: str, limit: int) -> bytes:
        """One of those files, refused when it has more than `limit` bytes."""

    def is_me(self, author: Author) -> bool:
        """Whether this is the account that the bot writes as."""

    def may_write(self, ref: IssueRef, author: Author) -> bool:
        """Whether this account has write access to the repository."""

    def add_comment(self, ref: IssueRef, body: str) -> int:
        """Post a comment and return its id."""

    def edit_comment(self, ref: IssueRef, comment_id: int, body: str) -> None:
        """Replace a comment's text."""

    def delete_comment(self, ref: IssueRef, comment_id: int) -> None:
        """Remove a comment."""

    def change_labels(self, ref: IssueRef, add: list[str], remove: list[str]) -> None:
        """Add and remove labels, leaving the others."""

    def check(self) -> str:
        """Prove that the credentials work and, where they can, that the webhook is set up right. Say what was found."""

    def close(self) -> None:
        """Drop the connections."""
