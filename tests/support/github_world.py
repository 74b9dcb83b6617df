"""The repositories, issues and comments of the fake GitHub, and the webhook deliveries that changing them causes."""

import hashlib
import hmac
import itertools
import json
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.support.github_schemas import shaped

SECRET = "webhook secret"
INSTALLATION = 77
MAINTAINER = "maintainer"
_ids = itertools.count(1000)


def user(login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"login": login, "id": int(hashlib.sha256(login.encode()).hexdigest()[:7], 16), "type": kind}


@dataclass
class Delivery:
    name: str
    payload: dict
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))

    def request(self, secret=SECRET, body=None):
        """Arguments for an HTTP client's `post`."""
        body = body or json.dumps(self.payload).encode()
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        headers = {
            "content-type": "application/json",
            "x-github-event": self.name,
            "x-github-delivery": self.guid,
            "x-hub-signature-256": f"sha256={signature}",
        }
        return {"url": "/webhooks/github", "content": body, "headers": headers}


@dataclass
class Comment:
    login: str
    body: str
    id: int = field(default_factory=_ids.__next__)

    def json(self):
        """The maintainer's membership is private, so GitHub does not show it."""
        association = "CONTRIBUTOR" if self.login == MAINTAINER else "NONE"
        return {"id": self.id, "user": user(self.login), "body": self.body, "author_association": association}


@dataclass(eq=False)
class Repository:
    site: object
    name: str
    private: bool = False
    id: int = field(default_factory=_ids.__next__)
    issues: list = field(default_factory=list)
    labels: set = field(default_factory=set)
    project_file: str | None = None

    def open(self, body, title="It does not work", login="reporter"):
        """A new issue. Its `opened` is the delivery that announces it."""
        issue = Issue(self, len(self.issues) + 1, title, body, login)
        self.issues.append(issue)
        issue.opened = issue.event("opened")
        return issue

    def json(self):
        return {"id": self.id, "full_name": self.name, "private": self.private, "default_branch": "main"}


@dataclass(eq=False)
class Issue:
    repository: Repository
    number: int
    title: str
    body: str | None
    login: str
    id: int = field(default_factory=_ids.__next__)
    comments: list = field(default_factory=list)
    labels: set = field(default_factory=set)
    state_reason: str | None = None
    locked: bool = False
    deleted: bool = False
    moved_to: object = None
    is_pull_request: bool = False
    opened_at: str | None = None

    @property
    def url(self):
        return f"{self.repository.site.url}/{self.repository.name}/issues/{self.number}"

    @property
    def answers(self):
        """The texts of the comments that the bot's account made."""
        return [comment.body for comment in list(self.comments) if comment.login == self.repository.site.login]

    @property
    def answer(self):
        """The bot's one comment."""
        [answer] = self.answers
        return answer

    def edit(self, body):
        self.body = body
        return self.event("edited", changes={})

    def close(self, reason="completed"):
        self.state_reason = reason
        return self.event("closed")

    def delete(self):
        self.deleted = True
        return self.event("deleted")

    def say(self, body, login=None):
        """Add a comment, by the reporter unless another is named, and return its delivery."""
        comment = Comment(login or self.login, body)
        self.comments.append(comment)
        return self.comment_event("created", comment)

    def comment_event(self, action, comment, **more):
        values = {"action": action, "comment": comment.json(), "sender": user(comment.login), **more}
        return self._delivery("issue_comment", f"WebhookIssueComment{action.title()}", values)

    def event(self, action, **more):
        values = {"action": action, "sender": user(self.login), **more}
        return self._delivery("issues", f"WebhookIssues{action.title()}", values)

    def _delivery(self, name, schema, values):
        values |= {"issue": self.json(), "repository": self.repository.json()}
        if self.repository.site.app_key:
            values["installation"] = {"id": INSTALLATION}
        return Delivery(name, shaped(schema, values))

    def json(self):
        opened = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=self.id)
        return {
            "id": self.id,
            "number": self.number,
            "title": self.title,
            "body": self.body,
            "user": user(self.login),
            "html_url": self.url,
            "repository_url": f"{self.repository.site.api_url}/repos/{self.repository.name}",
            "state": "closed" if self.state_reason else "open",
            "state_reason": self.state_reason,
            "locked": self.locked,
            "comments": len(self.comments),
            "created_at": self.opened_at or opened.isoformat().replace("+00:00", "Z"),
        } | ({"pull_request": {"html_url": self.url}} if self.is_pull_request else {})
