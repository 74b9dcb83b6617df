"""A form that is sent twice acts once, and both requests end on the same page."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from app.services import form_replies
from app.services.context import open_context
from app.services.errors import Unavailable
from app.services.reports import diagnose
from app.store.schema import core
from app.web import once
from tests.support.ledger import rows
from tests.support.pages import Visitor
from tests.support.pastes import collision
from tests.support.server import token


def hidden_fields(page, action):
    form = next(form for form in page.all("form") if form["action"] == action)
    return {each["name"]: each["value"] for each in form.all("input") if each.attributes.get("type") == "hidden"}


def twice(visitor, page, action, **fields):
    """The page after a double click. The browser never sees the first reply, and so none of its cookies."""
    fields, cookies = hidden_fields(page, action) | fields, list(visitor.http.cookies.jar)
    first = visitor.http.post(action, data=fields)
    assert first.status_code == 303
    visitor.http.cookies.clear()
    for cookie in cookies:
        visitor.http.cookies.jar.set_cookie(cookie)
    page = visitor.send(action, **fields)
    assert visitor.path == first.headers["location"].partition("#")[0]
    return page


def test_a_reporters_forms_act_once(any_ctx):
    reporter = Visitor(any_ctx)
    page = twice(reporter, reporter.open("/"), "/", text=collision())
    path = reporter.path
    assert rows(any_ctx, core.reports) == 1
    page = twice(reporter, page, path, text="It worked last week.")
    assert reporter.http.get(f"{path}/log.txt").text.count("last week") == 1
    page = twice(reporter, page, f"{path}/delete")
    assert page.one(".notice").text == "The report has been deleted."


def test_a_maintainers_forms_act_once(any_ctx):
    maintainer = Visitor(any_ctx)
    twice(maintainer, maintainer.open("/login"), "/login", token=token(any_ctx))
    assert rows(any_ctx, core.sessions) == 1
    for macro in ("dim", "size"):
        page = twice(maintainer, maintainer.open("/"), "/", text=collision(macro))
    page = twice(maintainer, page, f"{maintainer.path}/move", into="#1")
    assert page.one(".notice").text == "The report is now in this issue."
    assert "signed out" in twice(maintainer, page, "/logout").text


def test_signing_out_twice_from_a_closed_site_ends_at_the_sign_in_form(make_ctx):
    maintainer = Visitor(make_ctx(closed=True), "maintain")
    fields, cookies = hidden_fields(maintainer.open("/"), "/logout"), dict(maintainer.http.cookies)
    for _ in range(2):
        maintainer.http.cookies.update(cookies)
        maintainer.send("/logout", **fields)
        assert maintainer.path == "/login"


@pytest.fixture
def held(monkeypatch):
    """Holds the first submission in the middle of its work, until `go` is set."""
    analyse, begun, go = diagnose.analyse_new, threading.Event(), threading.Event()

    def slowly(*arguments, **named):
        begun.set()
        assert go.wait(60)
        return analyse(*arguments, **named)

    monkeypatch.setattr(diagnose, "analyse_new", slowly)
    yield begun, go
    go.set()


def test_the_second_request_waits_for_the_first_in_another_process(any_ctx, held, monkeypatch):
    (begun, go), recall = held, form_replies.recall
    monkeypatch.setattr(form_replies, "recall", lambda *arguments: (recall(*arguments), go.set())[0])
    with open_context(any_ctx.environ) as other, ThreadPoolExecutor() as pool:
        first, second = Visitor(any_ctx), Visitor(other)
        fields = hidden_fields(first.open("/"), "/") | {"text": collision()}
        slow = pool.submit(first.send, "/", **fields)
        assert begun.wait(60)
        assert "Delete for good" in second.send("/", **fields).text
        slow.result()
    assert (second.path, rows(any_ctx, core.reports)) == (first.path, 1)


def test_a_first_request_that_never_ends_is_not_repeated(ctx, held, monkeypatch):
    monkeypatch.setattr(once, "WAIT_SECONDS", 0)
    (begun, go), fields = held, {"form_id": "0123456789abcdef", "text": collision()}
    with ThreadPoolExecutor() as pool:
        pool.submit(Visitor(ctx).send, "/", **fields)
        assert begun.wait(60)
        assert "sent before" in Visitor(ctx).send("/", 409, **fields).text
        go.set()
    assert rows(ctx, core.reports) == 1


def test_only_the_very_same_form_is_a_repeat(reporter, ctx):
    fields = hidden_fields(reporter.open("/"), "/")
    for _ in range(2):
        reporter.send("/", 422, **fields, text=" ")
    reporter.send("/", **fields, text=collision())
    reporter.send("/", **fields, text=collision(), private="on")
    reporter.send("/", **hidden_fields(reporter.open("/"), "/"), text=collision())
    for log in (collision("a"), collision("b")):
        reporter.send("/", **fields, files={"files": ("build.log", log)})
    assert rows(ctx, core.reports) == 5


def test_a_stored_reply_gives_nothing_away_and_expires(reporter, ctx, monkeypatch):
    monkeypatch.setattr(form_replies, "KEPT", timedelta(0))
    fields = hidden_fields(reporter.open("/"), "/") | {"text": collision()}
    for _ in range(2):
        reporter.send("/", **fields)
    with ctx.database.read() as connection:
        [stored] = connection.execute(select(core.form_replies)).all()
    assert rows(ctx, core.reports) == 2
    secrets = [fields["form_id"], reporter.path, *(cookie.value for cookie in reporter.http.cookies.jar)]
    assert stored.reply
    assert not any(secret in str(stored) for secret in secrets)


def test_deleting_goes_ahead_when_no_claim_can_be_stored(reporter, ctx, monkeypatch):
    def full(*_):
        raise Unavailable("The disk is full.")

    page = reporter.send("/", text=collision())
    path, fields = reporter.path, hidden_fields(page, reporter.path)
    monkeypatch.setattr(form_replies, "claim", full)
    reporter.send(path, 503, **fields, text="More.")
    reporter.send(f"{path}/delete", **fields)
    assert rows(ctx, core.reports) == 0
