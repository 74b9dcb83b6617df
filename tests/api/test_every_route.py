"""Goes over every route of the application, pages too. A route that is added later is covered without a change here.

Reading: a stranger gets the very same replies before and after private reports come. Writing: every route refuses
every caller who lacks the right and leaves the database as it was, unless it is listed as open.
"""

import itertools
import re
import sqlite3
from contextlib import closing

from fastapi.routing import iter_route_contexts

from app.services import tokens
from app.services.access import ANONYMOUS, Caller
from app.services.issues import feedback, remedies
from app.services.reports.inputs import Submission
from app.services.reports.submit import submit
from tests.support import api
from tests.support.api import API, build_log, editor
from tests.support.server import bearer, client_of, token

CANARY = "zebracanary"
QUERIES = [
    "",
    f"url=https://{CANARY}.test/1",
    f"q={CANARY}",
    "q=shared_bug",
    "state=all&sort=recent",
    f"project={CANARY}/repo",
    "family=unrecognized",
]
OPEN_TO_ALL = {
    "POST /",
    "POST /examples",
    "POST /login",
    "POST /logout",
    "POST /issues/{issue_id}/worked",
    "POST /reports/{report_id}/worked",
    "POST /reports/{report_id}/wrong",
    f"POST {API}/diagnose",
    f"POST {API}/reports",
    f"POST {API}/issues/{{issue_id}}/remedies/{{key}}/worked",
    f"POST {API}/reports/{{report_id}}/remedies/{{key}}/worked",
    f"POST {API}/reports/{{report_id}}/disputes",
}
OPEN_TO_TOKENS = OPEN_TO_ALL | {f"PUT {API}/reports"}
OPEN_ON_A_CLOSED_SITE = {"GET /healthz", "GET /readyz", "GET /login"}


class Site:
    """A site with public reports, and a way to call each of its routes on them."""

    def __init__(self, ctx):
        self.ctx, self.http = ctx, client_of(ctx)
        self.maintainer_token = token(ctx)
        self.maintainer, owner = bearer(self.maintainer_token), bearer(token(ctx, "submit"))
        self.report, twin, self.other = (
            api.submit(self.http, build_log(name), owner, kernel="kernel void k() {}")
            for name in ("shared_bug", "shared_bug", "another_bug")
        )
        issue_id = self.report["issue"]["id"]
        key = remedies.add(ctx, Caller.operator(), issue_id, title="Declare it").key
        event = self.http.get(f"{API}/issues/{issue_id}").json()["history"][0]
        self.values = {
            "report_id": [self.report["id"]],
            "issue_id": [issue_id],
            "key": [key],
            "event_id": [event["id"]],
            "family_id": ["undeclared-identifier"],
            "code": [-11],
            "number": [1],
            "delivery_id": [1],
            "dismissal_id": [1],
        }
        self.fields = {
            **dict.fromkeys(("title", "note", "new-title", f"{key}-title"), "Changed"),
            **dict.fromkeys(("url", "upstream_url"), "https://changed.test/1"),
            "text": build_log("changed"),
            "family": "syntax-error",
            "driver": "pocl",
            "into": self.other["issue"]["id"],
            "of": self.other["id"],
            "report": twin["id"],
            "reports": [twin["id"]],
            "remedy": key,
        }
        self.document = self.http.app.openapi()

    def routes(self, *, writing, **only):
        """Each route's name and its addresses with the known values; or those of the routes that take `only` these."""
        for route in iter_route_contexts(self.http.app.routes):
            names = re.findall(r"{(\w+)", route.path_format)
            for method in sorted((route.methods or set()) - {"HEAD"}):
                if (method != "GET") == writing and set(only) <= set(names):
                    for values in itertools.product(*((self.values | only)[name] for name in names)):
                        yield f"{method} {route.path}", route.path.format(**dict(zip(names, values, strict=True)))

    def write(self, name, path, headers):
        """A request that would be carried out for a caller with the right."""
        method, pattern = name.split()
        self.http.cookies.clear()
        if not pattern.startswith(API):
            return self.http.request(method, path, data=self.fields, headers=headers)
        operation = self.document["paths"][pattern][method.lower()]
        model = re.search(r"schemas/(\w+)", str(operation.get("requestBody")))
        known = self.document["components"]["schemas"][model[1]]["properties"] if model else {}
        body = {field: value for field, value in self.fields.items() if field in known}
        return self.http.request(method, path, json=body, headers=headers)

    def read(self, headers, **only):
        """Every reply, less what changes by itself: how long ago, and the process's own figures."""
        pages = {}
        for _, path in self.routes(writing=False, **only):
            for query in QUERIES if path.endswith(("/issues", "/reports")) else [""]:
                response = self.http.get(f"{path}?{query}", headers=headers)
                assert response.status_code < 500, path
                text = re.sub(r"(?m)>[^<]*</time>|^(?:# \w+ )?(?:process_|cltriage_http_).*\n", "", response.text)
                text = re.sub(r'name="form_id" value="[^"]*"', "", text)
                pages[path, query] = (response.status_code, text)
        return pages

    def add_private_reports(self):
        """Alone and from a private repository; of a public bug, of a bug of their own, and unrecognised."""
        texts = [
            build_log("shared_bug") + CANARY,
            build_log(CANARY),
            f"clBuildProgram failed\n<source>:1:1: error: {CANARY}",
        ]
        parts = {"title": CANARY, "url": f"https://{CANARY}.test/1", "kernel": f"kernel void {CANARY}() {{}}"}
        made = [
            submit(self.ctx, caller, Submission(text, **parts, **privacy))
            for text in texts
            for caller, privacy in (
                (ANONYMOUS, {"private": True}),
                (Caller.tracker(), {"private_repository": True, "project": f"{CANARY}/repo"}),
            )
        ]
        for report in made:
            feedback.dispute(self.ctx, ANONYMOUS, report.id, CANARY)
            for remedy in report.remedies:
                feedback.worked_for_report(self.ctx, ANONYMOUS, report.id, remedy.key)
        remedies.add(self.ctx, Caller.operator(), made[1].issue.id, title=CANARY)
        return made

    def dump(self):
        with closing(sqlite3.connect(self.ctx.database.location)) as database:
            return list(database.iterdump())


def refused(response):
    return response.status_code in (401, 403) or response.headers.get("location", "").startswith("/login")


def test_nothing_private_reaches_a_stranger_and_nothing_changes_without_the_right(make_ctx):
    site = Site(make_ctx(rate_limit="off", reproduce="off"))
    other_submitter = bearer(token(site.ctx, "submit"))
    check_reading(site, [None, other_submitter])
    check_writing(site, other_submitter)


def check_reading(site, readers):
    before = [site.read(reader) for reader in readers]
    private = site.add_private_reports()
    issues = [report.issue.id for report in private if report.issue]
    for reader, earlier in zip(readers, before, strict=True):
        for address, reply in site.read(reader).items():
            assert reply == earlier[address], address
        for address, (status, text) in site.read(reader, issue_id=issues).items():
            assert status == 404 and CANARY not in text, address
    through_one_link = str(site.read(None, report_id=[private[1].id]))
    assert [report for report in private if report.id in through_one_link] == [private[1]]
    seen_by_maintainer = str(site.read(site.maintainer, issue_id=issues))
    assert all(report.id in seen_by_maintainer for report in private if report.issue), "the walk does reach them"


def check_writing(site, other_submitter):
    session = tokens.open_session(site.ctx, site.maintainer_token)
    callers = {
        "a stranger": ({}, OPEN_TO_ALL),
        "another submitter": (other_submitter, OPEN_TO_TOKENS),
        "another report's editor": (
            editor(site.other) | {"Cookie": f"cltriage_edit={site.other['edit_token']}"},
            OPEN_TO_ALL,
        ),
        "a maintainer's cookie without its CSRF token": ({"Cookie": f"cltriage_session={session}"}, OPEN_TO_ALL),
        "another site, in the submitter's browser": (
            {"Cookie": f"cltriage_edit={site.report['edit_token']}", "Sec-Fetch-Site": "cross-site"},
            set(),
        ),
    }
    writes, stored = list(site.routes(writing=True)), site.dump()
    assert {name for name, _ in writes} > OPEN_TO_TOKENS
    for who, (headers, allowed) in callers.items():
        for name, path in writes:
            if name not in allowed:
                assert refused(site.write(name, path, headers)), f"{name} let in {who}"
        assert site.dump() == stored, who


def test_a_closed_site_refuses_a_stranger_everywhere(make_ctx):
    site = Site(make_ctx(rate_limit="off", reproduce="off"))
    site.http, stored = client_of(make_ctx(rate_limit="off", closed="on")), site.dump()
    for name, path in site.routes(writing=False):
        assert refused(site.http.get(path)) != (name in OPEN_ON_A_CLOSED_SITE), name
        assert not refused(site.http.get(path, headers=site.maintainer)), name
    for name, path in site.routes(writing=True):
        assert refused(site.write(name, path, editor(site.report))) != (name == "POST /logout"), name
    assert site.dump() == stored
    assert site.http.get("/static/icon.svg").status_code == 200
