"""GitLab's REST API on loopback, with one project. It runs quick actions more eagerly than any real GitLab."""

import itertools
import re
import uuid
from dataclasses import dataclass, field

from tests.support.fake_server import Answer, FakeServer, route

TOKEN = "a-gitlab-token"
SECRET = "gitlab secret"
BOT = "project_7_bot_1a2b"
_USERS = {"reporter": 1, "maintainer": 2, "guest": 3, BOT: 4, "renovate-bot": 5}
_ACCESS = {2: 30, 3: 10}
_PROJECT = "/api/v4/projects/7"
_ISSUE = _PROJECT + r"/issues/(\d+)"
_NOT_FOUND = {"message": "404 Not found"}
_ids = itertools.count(5000)


def _user(name):
    return {"id": _USERS[name], "username": name}


@dataclass(eq=False)
class Issue:
    site: object
    iid: int
    description: str
    confidential: bool = False
    login: str = "reporter"
    state: str = "opened"
    notes: list = field(default_factory=list)
    labels: set = field(default_factory=set)
    quick_actions: list = field(default_factory=list)

    @property
    def url(self):
        return f"{self.site.url}/{self.site.path}/-/issues/{self.iid}"

    @property
    def answers(self):
        return [note["body"] for note in list(self.notes) if note["author"]["username"] == BOT]

    @property
    def answer(self):
        [answer] = self.answers
        return answer

    def add_note(self, body, login, **flags):
        note = {"id": next(_ids), "body": body, "author": _user(login), "system": False, "internal": False} | flags
        self.notes.append(note)
        return note

    def event(self, action="open", changes=()):
        """Arguments for an HTTP client's `post`."""
        attributes = {"id": 900 + self.iid, "iid": self.iid, "action": action, "confidential": self.confidential}
        payload = {"object_kind": "issue", "object_attributes": attributes, "changes": {name: {} for name in changes}}
        return self._request("Issue Hook", payload, self.login, self.confidential)

    def say(self, body, login="reporter", *, internal=False):
        note = self.add_note(body, login, internal=internal)
        attributes = {"id": note["id"], "note": body, "noteable_type": "Issue", "author_id": _USERS[login]}
        payload = {
            "object_kind": "note",
            "object_attributes": attributes | {"system": False, "internal": internal, "action": "create"},
            "issue": {"id": 900 + self.iid, "iid": self.iid, "author_id": _USERS[self.login]},
        }
        return self._request("Note Hook", payload, login, internal or self.confidential)

    def _request(self, name, payload, login, confidential):
        headers = {
            "x-gitlab-event": f"Confidential {name}" if confidential else name,
            "x-gitlab-token": SECRET,
            "idempotency-key": str(uuid.uuid4()),
        }
        payload |= {"user": _user(login), "project": {"id": 7, "path_with_namespace": self.site.path}}
        return {"url": "/webhooks/gitlab", "json": payload, "headers": headers}


class FakeGitLab(FakeServer):
    def __init__(self):
        super().__init__()
        self.path, self.visibility, self.issues_access = "mesa/drivers/gallium", "public", "enabled"
        self.issues, self.files, self.uploads = {}, {}, {}
        self.hooks = None
        """The group's webhooks, or None if the token may not list them."""

    @property
    def settings(self):
        """The settings that point cltriage here."""
        return {
            "GITLAB_URL": self.url,
            "GITLAB_TOKEN": TOKEN,
            "GITLAB_WEBHOOK_SECRET": SECRET,
            "GITLAB_PROJECTS": "mesa/*",
        }

    def open(self, description, **more):
        issue = Issue(self, max(self.issues, default=0) + 1, description, **more)
        self.issues[issue.iid] = issue
        return issue

    def attach(self, name, data):
        key = f"{uuid.uuid4().hex}/{name}"
        self.uploads[key] = data
        return f"[{name}](/uploads/{key})"

    def admit(self, request):
        if request.headers.get("private-token") != TOKEN:
            raise Answer(401, {"message": "401 Unauthorized"})

    def _issue(self, iid):
        if int(iid) not in self.issues:
            raise Answer(404, _NOT_FOUND)
        return self.issues[int(iid)]

    def _body(self, issue, request):
        assert set(request.json) == {"body"} and len(request.json["body"]) <= 1_000_000
        issue.quick_actions += re.findall(r"(?m)^/(\w+)(?: |$)", request.json["body"].replace("\r", ""))
        return request.json["body"]

    @route("GET", "/api/v4/user")
    def get_user(self, request):
        return Answer(200, _user(BOT))

    @route("GET", _PROJECT)
    def get_project(self, request):
        if self.visibility is None:
            return Answer(404, _NOT_FOUND)
        access = {"visibility": self.visibility, "issues_access_level": self.issues_access}
        return Answer(200, {"id": 7, "path_with_namespace": self.path} | access)

    @route("GET", _PROJECT + r"/members/all/(\d+)")
    def get_member(self, request, user_id):
        level = _ACCESS.get(int(user_id))
        return Answer(200, {"access_level": level}) if level else Answer(404, _NOT_FOUND)

    @route("GET", _PROJECT + "/repository/files/([^/]+)/raw")
    def get_file(self, request, path):
        assert request.query["ref"] == "HEAD"
        return Answer(200, self.files[path].encode()) if path in self.files else Answer(404, _NOT_FOUND)

    @route("GET", _PROJECT + "/uploads/(.+)")
    def get_upload(self, request, key):
        return Answer(200, self.uploads[key]) if key in self.uploads else Answer(404, _NOT_FOUND)

    @route("GET", "/api/v4/groups/mesa/hooks")
    def list_hooks(self, request):
        return Answer(403, {"message": "403 Forbidden"}) if self.hooks is None else Answer(200, self.hooks)

    @route("GET", _PROJECT + "/issues")
    def list_issues(self, request):
        return Answer(200, [self.get_issue(request, iid).data for iid in self.issues])

    @route("GET", _ISSUE)
    def get_issue(self, request, iid):
        issue = self._issue(iid)
        data = {
            "id": 900 + issue.iid,
            "iid": issue.iid,
            "title": "It does not work",
            "description": issue.description,
            "state": issue.state,
            "author": _user(issue.login),
            "confidential": issue.confidential,
            "discussion_locked": None,
            "created_at": f"2026-01-01T00:{issue.iid:02}:00.000Z",
            "web_url": issue.url,
        }
        return Answer(200, data)

    @route("PUT", _ISSUE)
    def edit_issue(self, request, iid):
        assert set(request.json) <= {"add_labels", "remove_labels"}, "the bot changes nothing of an issue but labels"
        issue = self._issue(iid)
        issue.labels |= set(filter(None, request.json["add_labels"].split(",")))
        issue.labels -= set(request.json["remove_labels"].split(","))
        return self.get_issue(request, iid)

    @route("GET", _ISSUE + "/notes")
    def list_notes(self, request, iid):
        """Two notes a page: on GitLab a short page need not be the last."""
        notes, page = self._issue(iid).notes, int(request.query.get("page", 1))
        notes = notes if request.query.get("sort") == "asc" else notes[::-1]
        return Answer(200, notes[2 * page - 2 : 2 * page], {"x-next-page": page + 1 if len(notes) > 2 * page else ""})

    @route("POST", _ISSUE + "/notes")
    def create_note(self, request, iid):
        issue = self._issue(iid)
        return Answer(201, issue.add_note(self._body(issue, request), BOT))

    @route("PUT", _ISSUE + r"/notes/(\d+)")
    def edit_note(self, request, iid, note_id):
        issue = self._issue(iid)
        [note] = [note for note in issue.notes if note["id"] == int(note_id) and note["author"]["username"] == BOT]
        note["body"] = self._body(issue, request)
        return Answer(200, note)
