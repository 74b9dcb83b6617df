"""GitHub's REST API on loopback. Every request body and every reply is checked against the published schemas."""

import base64
import functools
import re
import secrets
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.fake_server import Answer, FakeServer, route
from tests.support.github_schemas import checked, shaped
from tests.support.github_world import INSTALLATION, MAINTAINER, SECRET, Comment, Repository, user

TOKEN = "a-plain-token"
APP_ID = 4242
MANIFEST_CODE = "one-time-code"
_REPO = r"/repos/([^/]+/[^/]+)"
_ISSUE = _REPO + r"/issues/(\d+)"
_SITE_PATHS = ("/user-attachments/", "/storage/", "/settings/", "/organizations/")


@functools.cache
def app_key():
    return rsa.generate_private_key(65537, 2048)


def app_pem():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return app_key().private_bytes(*form).decode()


def refusal(status, message):
    return Answer(status, shaped("BasicError", {"message": message}))


class FakeGitHub(FakeServer):
    """`account` is "token", "app" or "actions". With `enterprise`, the API lies under /api/v3."""

    def __init__(self, account="token", *, enterprise=False):
        super().__init__()
        self.login = {"token": "triage-account", "app": "cltriage[bot]", "actions": "github-actions[bot]"}[account]
        self.app_key = app_key() if account == "app" else None
        self.tokens = set() if self.app_key else {TOKEN}
        self._prefix = "/api/v3" if enterprise else ""
        self.api_url = self.url + self._prefix
        self.repositories, self.files, self.page_size = {}, {}, 100

    @property
    def settings(self):
        """The settings that point cltriage here."""
        account = (
            {"GITHUB_APP_ID": str(APP_ID), "GITHUB_APP_KEY": app_pem()} if self.app_key else {"GITHUB_TOKEN": TOKEN}
        )
        return account | {"GITHUB_API_URL": self.api_url, "GITHUB_WEBHOOK_SECRET": SECRET, "GITHUB_REPOS": "acme/*"}

    def repository(self, name="acme/solver", *, private=False):
        return self.repositories.setdefault(name, Repository(self, name, private))

    def attach(self, name, data):
        """Upload a file, and return the Markdown that GitHub puts in the post. `data` may be an `Answer`."""
        key = f"{len(self.files) + 1}/{name}"
        self.files[key] = data if isinstance(data, Answer) else Answer(200, data)
        return f"[{name}]({self.url}/user-attachments/files/{key})"

    def admit(self, request):
        if request.path.startswith(_SITE_PATHS):
            assert "authorization" not in request.headers, "a token was sent outside the API"
            return
        assert request.path.startswith(self._prefix)
        request.path = request.path.removeprefix(self._prefix)
        assert request.headers["user-agent"].startswith("cltriage/")
        assert request.headers["accept"] == "application/vnd.github+json"
        assert request.headers["x-github-api-version"] == ("2022-11-28" if self._prefix else "2026-03-10")
        assert not request.body or request.headers["content-type"].startswith("application/json")
        if request.path.startswith("/app-manifests/"):
            return
        scheme, _, token = request.headers["authorization"].partition(" ")
        assert scheme.lower() == "bearer"
        if request.path.startswith("/app") or request.path.endswith("/installation"):
            claims = jwt.decode(token, self.app_key.public_key(), ["RS256"], issuer=str(APP_ID))
            assert claims["iat"] < time.time() - 30 and claims["exp"] <= time.time() + 600
        elif token not in self.tokens:
            raise refusal(401, "Bad credentials")

    def _repository(self, request, name):
        repository = self.repositories.get(name)
        if repository is None:
            raise refusal(404, "Not Found")
        if repository.name != name:
            raise self._redirect(request, f"/repos/{name}", f"/repos/{repository.name}")
        return repository

    def _redirect(self, request, old, new):
        location = f"{self.api_url}{request.path.replace(old, new)}?{urlencode(request.query)}"
        return Answer(301 if request.method == "GET" else 307, {"message": "Moved"}, {"location": location})

    def _issue(self, request, name, number):
        issue = next((i for i in self._repository(request, name).issues if i.number == int(number)), None)
        if issue is None or issue.deleted:
            raise refusal(410, "This issue was deleted") if issue else refusal(404, "Not Found")
        if new := issue.moved_to:
            raise self._redirect(request, f"{name}/issues/{number}", f"{new.repository.name}/issues/{new.number}")
        return issue

    def _comment(self, request, name, comment_id):
        for issue in self._repository(request, name).issues:
            for comment in issue.comments:
                if comment.id == int(comment_id):
                    assert comment.login == self.login, "the bot touched a comment that is not its own"
                    return issue, comment
        raise refusal(404, "Not Found")

    def _page(self, request, schema, items):
        size, page = min(int(request.query.get("per_page", 30)), self.page_size), int(request.query.get("page", 1))
        if page >= 100 and request.query.get("after") != f"cursor=={page}":
            return refusal(422, "This list is too long to be read by page number.")
        position = {"page": page + 1, "after": f"cursor=={page + 1}"}
        following = f"{self.api_url}{request.path}?{urlencode(request.query | position)}"
        headers = {"link": f'<{following}>; rel="next"'} if len(items) > page * size else {}
        return Answer(200, [shaped(schema, item.json()) for item in items[(page - 1) * size : page * size]], headers)

    @route("GET", "/user")
    def get_user(self, request):
        if self.login.endswith("[bot]"):
            return refusal(403, "Resource not accessible by integration")
        return Answer(200, shaped("PublicUser", user(self.login)))

    @route("GET", "/app")
    def get_app(self, request):
        return Answer(200, shaped("Integration", {"id": APP_ID, "slug": "cltriage"}))

    @route("GET", _REPO + "/installation")
    def get_installation(self, request, name):
        self._repository(request, name)
        return Answer(200, shaped("Installation", {"id": INSTALLATION}))

    @route("POST", rf"/app/installations/{INSTALLATION}/access_tokens")
    def create_token(self, request):
        self.tokens.add(token := f"ghs_{secrets.token_hex(18)}")
        expires = (datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
        return Answer(201, shaped("InstallationToken", {"token": token, "expires_at": expires}))

    @route("POST", r"/app-manifests/([^/]+)/conversions")
    def convert_manifest(self, request, code):
        if code != MANIFEST_CODE:
            return refusal(404, "Not Found")
        app = {"id": APP_ID, "pem": app_pem(), "webhook_secret": SECRET, "html_url": f"{self.url}/apps/cltriage"}
        return Answer(201, shaped("AppManifestsCodeConversionsPostResponse201", app | {"owner": user("acme")}))

    @route("GET", _REPO)
    def get_repository(self, request, name):
        return Answer(200, shaped("FullRepository", self._repository(request, name).json()))

    @route("GET", _REPO + r"/contents/\.github/cltriage\.yml")
    def get_project_file(self, request, name):
        assert "ref" not in request.query, "settings come from the default branch"
        if (text := self._repository(request, name).project_file) is None:
            return refusal(404, "Not Found")
        content = base64.encodebytes(text.encode()).decode()
        return Answer(200, shaped("ContentFile", {"encoding": "base64", "content": content}))

    @route("GET", _REPO + r"/collaborators/([^/]+)/permission")
    def get_permission(self, request, name, login):
        self._repository(request, name)
        permission = "write" if login in (MAINTAINER, self.login) else "read"
        return Answer(200, shaped("RepositoryCollaboratorPermission", {"permission": permission}))

    @route("GET", _REPO + "/issues")
    def list_issues(self, request, name):
        issues = [issue for issue in self._repository(request, name).issues if not issue.deleted]
        issues = [issue for issue in issues if request.query.get("state") == "all" or not issue.state_reason]
        return self._page(request, "Issue", issues if request.query.get("direction") == "asc" else issues[::-1])

    @route("GET", "/search/issues")
    def search(self, request):
        name, query = re.fullmatch(r"repo:(\S+) is:issue (.{1,256})", request.query["q"]).groups()
        words = [word.strip('"').lower() for word in query.split()]
        found = []
        for issue in self.repositories[name].issues:
            text = " ".join([issue.title, issue.body or "", *(comment.body for comment in issue.comments)]).lower()
            if all(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text) for word in words):
                found.append(shaped("IssueSearchResultItem", issue.json()))
        return Answer(200, shaped("SearchIssuesGetResponse200", {"total_count": len(found), "items": found}))

    @route("GET", _ISSUE)
    def get_issue(self, request, name, number):
        return Answer(200, shaped("Issue", self._issue(request, name, number).json()))

    @route("GET", _ISSUE + "/comments")
    def list_comments(self, request, name, number):
        return self._page(request, "IssueComment", self._issue(request, name, number).comments)

    @route("POST", _ISSUE + "/comments")
    def create_comment(self, request, name, number):
        body = _within_limit(checked("ReposOwnerRepoIssuesIssueNumberCommentsPostBody", request.body))
        issue = self._issue(request, name, number)
        if issue.locked:
            return refusal(403, "Unable to create comment because issue is locked.")
        issue.comments.append(comment := Comment(self.login, body))
        return Answer(201, shaped("IssueComment", comment.json()))

    @route("PATCH", _REPO + r"/issues/comments/(\d+)")
    def edit_comment(self, request, name, comment_id):
        _, comment = self._comment(request, name, comment_id)
        comment.body = _within_limit(checked("ReposOwnerRepoIssuesCommentsCommentIdPatchBody", request.body))
        return Answer(200, shaped("IssueComment", comment.json()))

    @route("DELETE", _REPO + r"/issues/comments/(\d+)")
    def delete_comment(self, request, name, comment_id):
        issue, comment = self._comment(request, name, comment_id)
        issue.comments.remove(comment)
        return Answer(204)

    @route("POST", _REPO + "/labels")
    def create_label(self, request, name):
        label, labels = checked("ReposOwnerRepoLabelsPostBody", request.body), self._repository(request, name).labels
        if label["name"] in labels:
            errors = [{"resource": "Label", "code": "already_exists", "field": "name"}]
            return Answer(422, shaped("ValidationError", {"message": "Validation Failed", "errors": errors}))
        labels.add(label["name"])
        return Answer(201, shaped("Label", label))

    @route("POST", _ISSUE + "/labels")
    def add_labels(self, request, name, number):
        issue = self._issue(request, name, number)
        labels = set(checked("ReposOwnerRepoIssuesIssueNumberLabelsPostBodyOneof0", request.body)["labels"])
        assert labels <= issue.repository.labels, "GitHub does not promise to make an unknown label"
        issue.labels |= labels
        return Answer(200, [shaped("Label", {"name": label}) for label in issue.labels])

    @route("DELETE", _ISSUE + "/labels/([^/]+)")
    def remove_label(self, request, name, number, label):
        issue = self._issue(request, name, number)
        if label not in issue.labels:
            return refusal(404, "Label does not exist")
        issue.labels.remove(label)
        return Answer(200, [shaped("Label", {"name": label}) for label in issue.labels])

    @route("GET", "/user-attachments/files/(.+)")
    def get_attachment(self, request, key):
        return Answer(302, headers={"location": f"/storage/{key}"})

    @route("GET", "/storage/(.+)")
    def get_stored_file(self, request, key):
        return self.files[key]


def _within_limit(data):
    assert len(data["body"].encode()) <= 65536, "Body is too long (maximum is 65536 characters)"
    return data["body"]
