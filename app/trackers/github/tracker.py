"""GitHub behind the `Tracker` interface, and the listing and searching that only GitHub's commands need."""

from __future__ import annotations

import base64
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from app.trackers.errors import Gone
from app.trackers.github import hosts
from app.trackers.github.api import Api
from app.trackers.model import Author, IssueRef, Post, Thread
from app.trackers.project import PROJECT_FILE
from app.trackers.settings import TrackerSettings
from app.trackers.transport import MAX_COMMENT_PAGES, Transport, tolerating

_ISSUE = "/repos/{+repo}/issues/{number}"
_COMMENT = "/repos/{+repo}/issues/comments/{id}"
_MEMBERS = {"OWNER", "MEMBER", "COLLABORATOR"}
_ENDINGS = {
    "completed": "closed as completed",
    "not_planned": "closed as not planned",
    "duplicate": "closed as a duplicate",
}


class GitHub:
    """See `Tracker` for the methods that have no docstring."""

    def __init__(self, settings: TrackerSettings, before_write: Callable[[], None] | None = None) -> None:
        self._is_app = bool(settings.github_app_id)
        self._site = hosts.web_url(settings.github_api_url)
        self._transport = Transport(settings.github_api_url, settings.bot_write_seconds, before_write)
        self.api = Api(settings, self._transport)

    def repository(self, name: str) -> IssueRef:
        """A repository by name, as a reference to no issue in particular."""
        found = self.api.get(IssueRef("github", 0, name, 0), "/repos/{+repo}")
        return IssueRef("github", found["id"], found["full_name"], 0, private=found["private"])

    def issues(self, ref: IssueRef, *, newest_first: bool, page: str | None = None) -> tuple[list[Thread], str | None]:
        """A page of the repository's issues, open and closed, without their comments; and the next page's address.

        GitHub refuses a high page number, so only the address that it gives leads on.
        """
        first = "/repos/{+repo}/issues?state=all&sort=created&per_page=100{&direction}"
        reply = self.api.page(ref, page or first, direction="desc" if newest_first else "asc")
        return [_thread(ref, issue) for issue in reply.json() if not issue.get("pull_request")], reply.next_page

    def search(self, ref: IssueRef, words: str) -> list[Thread]:
        """The repository's issues that best match these words, without their comments."""
        found = self.api.get(ref, "/search/issues{?q}&per_page=50", q=f"repo:{ref.repository} is:issue {words}")
        return [_thread(ref, issue) for issue in found["items"] if _home(ref, issue) == ref.repository]

    def with_comments(self, thread: Thread) -> Thread:
        """An issue from a list, completed."""
        return replace(thread, comments=self._comments(thread.ref)) if thread.comment_count else thread

    def read(self, ref: IssueRef) -> Thread:
        issue = self.api.get(ref, _ISSUE)
        if issue.get("pull_request"):
            raise Gone(f"{ref.repository}#{ref.number} is a pull request.")
        if (home := _home(ref, issue)) != ref.repository:
            # We were redirected: either the repository has a new name, or the issue has a new repository.
            now = self.repository(ref.repository)
            if now.repository != home or now.repository_id != ref.repository_id:
                raise Gone(f"{ref.repository}#{ref.number} was moved to another repository.")
            ref = replace(ref, repository=home)
        return replace(_thread(ref, issue), comments=self._comments(ref))

    def project_file(self, ref: IssueRef) -> bytes | None:
        # 403: the token may write issues but not read files. The bot is still useful without the project's answers.
        with tolerating(403, 404):
            found = self.api.get(ref, f"/repos/{{+repo}}/contents/{PROJECT_FILE}")
            if isinstance(found, dict) and found.get("encoding") == "base64":
                return base64.b64decode(found["content"])
        return None

    def attachments(self, ref: IssueRef, text: str) -> list[str]:
        return hosts.attachment_links(self._site, text)

    def download(self, url: str, limit: int) -> bytes:
        # No token: with it, a link in a public issue could make the bot quote a private repository's file.
        return self._transport.read(url, {}, limit, trusts=partial(hosts.serves_files, self._site)).body

    def is_me(self, author: Author) -> bool:
        return author.bot if self._login is None else author.login == self._login

    def may_write(self, ref: IssueRef, author: Author) -> bool:
        with tolerating(403, 404):
            found = self.api.get(ref, "/repos/{+repo}/collaborators/{user}/permission", user=author.login)
            return found["permission"] in ("admin", "write")
        return False

    def add_comment(self, ref: IssueRef, body: str) -> int:
        return int(self.api.write("POST", ref, f"{_ISSUE}/comments", {"body": body}).json()["id"])

    def edit_comment(self, ref: IssueRef, comment_id: int, body: str) -> None:
        self.api.write("PATCH", ref, _COMMENT, {"body": body}, id=comment_id)

    def delete_comment(self, ref: IssueRef, comment_id: int) -> None:
        with tolerating(404):
            self.api.write("DELETE", ref, _COMMENT, id=comment_id)

    def change_labels(self, ref: IssueRef, add: list[str], remove: list[str]) -> None:
        for name in add:
            with tolerating(403, 422):  # 422: it exists. 403: this account may use labels but not make them.
                self.api.write("POST", ref, "/repos/{+repo}/labels", {"name": name, "color": "ededed"})
        if add:
            self.api.write("POST", ref, f"{_ISSUE}/labels", {"labels": add})
        for name in remove:
            with tolerating(404):
                self.api.write("DELETE", ref, f"{_ISSUE}/labels/{{name}}", name=name)

    def check(self) -> str:
        return f"signed in as {self._login or 'an installation'}"

    def close(self) -> None:
        self._transport.close()

    @cached_property
    def _login(self) -> str | None:
        """The account's name. An installation's token, such as an Action's, cannot ask: its account is some bot."""
        if self._is_app:
            return f"{self.api.get(None, '/app')['slug']}[bot]"
        with tolerating(403, 404):
            return str(self.api.get(None, "/user")["login"])
        return None

    def _comments(self, ref: IssueRef) -> tuple[Post, ...]:
        return tuple(map(_post, self.api.items(ref, f"{_ISSUE}/comments?per_page=100", MAX_COMMENT_PAGES)))


def _home(ref: IssueRef, issue: dict[str, Any]) -> str:
    """The repository that an issue says it is in, spelt as in `ref` if it is that one."""
    name = str(issue.get("repository_url") or ref.repository).rpartition("/repos/")[2]
    return ref.repository if name.lower() == ref.repository.lower() else name


def _post(item: dict[str, Any]) -> Post:
    user = item.get("user")
    author = Author(user["id"], user["login"], bot=user.get("type") == "Bot") if user else None
    return Post(item["id"], author, item.get("body") or "", by_member=item.get("author_association") in _MEMBERS)


def _thread(ref: IssueRef, issue: dict[str, Any]) -> Thread:
    return Thread(
        ref=replace(ref, number=issue["number"]),
        url=issue["html_url"],
        title=issue["title"],
        opening=_post(issue),
        opened_at=datetime.fromisoformat(issue["created_at"]),
        comment_count=issue.get("comments", 0),
        closed_as=_ENDINGS.get(issue.get("state_reason") or "", "closed") if issue["state"] == "closed" else None,
        locked=issue.get("locked", False),
    )
