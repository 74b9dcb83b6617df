"""GitLab behind the `Tracker` interface."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from app.trackers.errors import Gone, NotFound, TrackerError
from app.trackers.model import Author, IssueRef, Post, Thread
from app.trackers.project import PROJECT_FILES
from app.trackers.settings import TrackerSettings
from app.trackers.transport import MAX_COMMENT_PAGES, Reply, Transport, tolerating

PAGE_SIZE = 100
_DEVELOPER = 30
_TRIGGER_FIELDS = ("issues_events", "confidential_issues_events", "note_events", "confidential_note_events")
_TRIGGERS = "the triggers for issues, confidential issues, comments and confidential comments"
_BOT = re.compile(r"(?:project|group)_\d+_bot\w*|service_account_\w+|.*[-_]bot", re.IGNORECASE)
_UPLOAD = re.compile(r"/uploads/[0-9a-f]{32}/\w[\w.%+-]{0,255}")


class GitLab:
    """See `Tracker`."""

    def __init__(self, settings: TrackerSettings, before_write: Callable[[], None] | None = None) -> None:
        self._api = settings.gitlab_url.rstrip("/").removesuffix("/api/v4") + "/api/v4"
        self._headers = {"private-token": settings.gitlab_token or ""}
        self._served = settings.gitlab_projects
        self._transport = Transport(self._api, settings.bot_write_seconds, before_write)

    def read(self, ref: IssueRef) -> Thread:
        try:
            project = self._get(self._project(ref)).json()
            issue = self._get(self._issue(ref)).json()
        except NotFound:
            raise Gone(f"{ref.repository}#{ref.number} was deleted, or is hidden from the bot.") from None
        notes = self._notes(ref)
        return Thread(
            ref=replace(ref, repository=project["path_with_namespace"], private=not _is_public(project)),
            url=issue["web_url"],
            title=issue["title"],
            opening=Post(issue["id"], _author(issue), issue.get("description") or ""),
            opened_at=datetime.fromisoformat(issue["created_at"]),
            comments=notes,
            comment_count=len(notes),
            closed_as="closed" if issue["state"] == "closed" else None,
            locked=bool(issue.get("discussion_locked")),
            confidential=bool(issue.get("confidential")),
        )

    def project_file(self, ref: IssueRef) -> bytes | None:
        for path in PROJECT_FILES:
            with tolerating(403, 404):
                return self._get(f"{self._project(ref)}/repository/files/{quote(path, safe='')}/raw?ref=HEAD").body
        return None

    def attachments(self, ref: IssueRef, text: str) -> list[str]:
        # Asked for under this project, whatever the link says, so another project's upload is never read.
        return list(dict.fromkeys(self._project(ref) + path.rstrip(".") for path in _UPLOAD.findall(text)))

    def download(self, url: str, limit: int) -> bytes:
        return self._transport.read(url, self._headers, limit).body

    def is_me(self, author: Author) -> bool:
        return author.id == self._me.id

    def may_write(self, ref: IssueRef, author: Author) -> bool:
        with tolerating(403, 404):
            return int(self._get(f"{self._project(ref)}/members/all/{author.id}").json()["access_level"]) >= _DEVELOPER
        return False

    def add_comment(self, ref: IssueRef, body: str) -> int:
        return int(self._write("POST", ref, "/notes", {"body": body}).json()["id"])

    def edit_comment(self, ref: IssueRef, comment_id: int, body: str) -> None:
        self._write("PUT", ref, f"/notes/{comment_id}", {"body": body})

    def delete_comment(self, ref: IssueRef, comment_id: int) -> None:
        with tolerating(404):
            self._write("DELETE", ref, f"/notes/{comment_id}")

    def change_labels(self, ref: IssueRef, add: list[str], remove: list[str]) -> None:
        self._write("PUT", ref, "", {"add_labels": ",".join(add), "remove_labels": ",".join(remove)})

    def check(self) -> str:
        signed_in = f"signed in as {self._me.login}"
        unseen = [name for name in self._served if not self._check_hooks(name)]
        if not unseen:
            return signed_in
        return f"{signed_in}; saw no webhook for {', '.join(unseen)}, so check by hand that {_TRIGGERS} are on"

    def still_public(self, ref: IssueRef, numbers: Sequence[int]) -> set[int]:
        """Which of a project's issues anyone can still read. Takes up to `PAGE_SIZE` numbers."""
        with tolerating(403, 404):
            if _is_public(self._get(self._project(ref)).json()):
                query = urlencode({"iids[]": numbers, "scope": "all", "per_page": PAGE_SIZE}, doseq=True)
                issues = self._get(f"{self._project(ref)}/issues?{query}").json()
                return {issue["iid"] for issue in issues if not issue.get("confidential")}
        return set()

    def close(self) -> None:
        self._transport.close()

    @cached_property
    def _me(self) -> Author:
        user = self._get(f"{self._api}/user").json()
        return Author(user["id"], user["username"])

    def _check_hooks(self, name: str) -> bool:
        """Whether the token can see our webhook there. Raises if it would not hear of confidential issues."""
        owner = f"{'groups' if name.endswith('/*') else 'projects'}/{quote(name.removesuffix('/*'), safe='')}"
        hooks = []
        with tolerating(403, 404):
            listed = self._get(f"{self._api}/{owner}/hooks?per_page={PAGE_SIZE}").json()
            hooks = [hook for hook in listed if "/webhooks/gitlab" in hook["url"]]
        if hooks and not all(any(hook.get(trigger) for hook in hooks) for trigger in _TRIGGER_FIELDS):
            raise TrackerError(
                f"The webhook of {name} needs {_TRIGGERS}. Otherwise it is not told when an issue is hidden."
            )
        return bool(hooks)

    def _notes(self, ref: IssueRef) -> tuple[Post, ...]:
        notes: list[Post] = []
        page = "1"
        for _ in range(MAX_COMMENT_PAGES):
            # By page number: behind a proxy, the Link header often names another host.
            reply = self._get(f"{self._issue(ref)}/notes?sort=asc&order_by=created_at&per_page=100&page={page}")
            notes += [_note(note) for note in reply.json() if not note.get("system")]
            if not (page := reply.headers.get("x-next-page", "")).isdigit():
                break
        return tuple(notes)

    def _get(self, url: str) -> Reply:
        return self._transport.read(url, self._headers)

    def _write(self, method: str, ref: IssueRef, path: str, data: object = None) -> Reply:
        return self._transport.write(method, self._issue(ref) + path, self._headers, data)

    def _project(self, ref: IssueRef) -> str:
        return f"{self._api}/projects/{ref.repository_id}"

    def _issue(self, ref: IssueRef) -> str:
        return f"{self._project(ref)}/issues/{ref.number}"


def _is_public(project: dict[str, Any]) -> bool:
    return bool(project["visibility"] == "public" and project.get("issues_access_level", "enabled") == "enabled")


def _author(item: dict[str, Any]) -> Author | None:
    """Issues and notes do not say whether their author is a bot, so its name has to."""
    user = item.get("author")
    return Author(user["id"], user["username"], bot=bool(_BOT.fullmatch(user["username"]))) if user else None


def _note(note: dict[str, Any]) -> Post:
    hidden = bool(note.get("internal") or note.get("confidential"))
    return Post(note["id"], _author(note), note.get("body") or "", internal=hidden)
