"""Signing in, the catalogue, error pages, and users' text on every page."""

import pytest

from app.classifiers import STATUSES
from app.classifiers.advice.templates import general_remedies
from tests.support.api import build_log
from tests.support.pages import Visitor, issue_path
from tests.support.server import token

MARKUP = """"'><blink id=x>`<blink>`</textarea></title>{{ 7 * 7 }}"""


def test_a_stranger_is_sent_to_sign_in_and_back(ctx, reporter):
    page = reporter.open("/review")
    assert reporter.path == "/login"
    destination = page.all("main input")[1]["value"]
    refused = reporter.send("/login", 401, token="not-a-token", next=destination)
    assert refused.one("#token")["value"] == ""
    page = reporter.send("/login", token=f" {token(ctx)}\n", next=destination)
    assert reporter.path == "/review"
    reporter.send("/logout", csrf=page.one(".account input")["value"])
    reporter.open("/review")
    assert reporter.path == "/login"


@pytest.mark.parametrize("elsewhere", ["https://example.org/", "//example.org", "/\\example.org", "/\t/example.org"])
def test_signing_in_never_leads_to_another_site(ctx, reporter, elsewhere):
    assert reporter.http.post("/login", data={"token": token(ctx), "next": elsewhere}).headers["location"] == "/issues"


def test_a_closed_site_shows_only_its_sign_in_page(make_ctx):
    ctx = make_ctx(closed="on")
    assert "only to people with a token" in Visitor(ctx).open("/families").text
    assert "Everyone with a token" in Visitor(ctx, "submit").open("/").one("#audience").text


@pytest.mark.parametrize("path", ["/review", "/deliveries"])
def test_the_queues_are_for_maintainers(ctx, maintainer, path):
    assert "maintainer's token" in Visitor(ctx, "submit").open(path, 403).text
    assert maintainer.open(path).all(".empty")


@pytest.mark.parametrize("path", ["/nowhere", "/issues/7", "/issues/x", "/reports/x", "/families/x", "/statuses/7"])
def test_a_wrong_address_gets_a_page(reporter, path):
    assert reporter.open(path, 404).one("h1").text == "Nothing here"


def test_every_family_has_a_page(ctx, reporter):
    paths = [link["href"] for link in reporter.open("/families").all("main .name")]
    assert sorted(paths) == sorted(f"/families/{id}" for id in ctx.catalog.families)
    for family in ctx.catalog.families.values():
        page = reporter.open(f"/families/{family.id}")
        assert len(page.all(".remedy")) == len(general_remedies(family))
        if family.example:
            assert [each.raw for each in page.all("#example pre")] == [family.example.failing, family.example.mended]


def test_every_status_code_has_a_page(reporter):
    links = reporter.open("/statuses").all("tbody a")
    assert len(links) == len(STATUSES)
    assert all(link.text in reporter.open(link["href"]).one("h1").text for link in links)
    page = reporter.open("/statuses/cl_build_program_failure")
    assert "4294967285" in page.text
    assert "/families/macro-collision" in [link["href"] for link in page.all("#causes a")]


def test_the_api_page_lists_every_operation(reporter):
    paths = reporter.http.get("/openapi.json").json()["paths"]
    folds = {fold.one("summary").text: fold for fold in reporter.open("/docs").all("details")}
    assert set(folds) == {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert {"text", "kernel", "private"} <= {name.text for name in folds["POST /api/v1/reports"].all("tbody th")}


def test_static_files_may_be_kept_under_their_versioned_address(reporter):
    response = reporter.http.get(reporter.open("/").one("script")["src"])
    assert response.headers["content-type"].startswith("text/javascript")
    assert "immutable" in response.headers["cache-control"]


def test_markup_from_users_stays_text_on_every_page(reporter, maintainer):
    text = f"{MARKUP}\nDevice: {MARKUP}\n{build_log('alpha')}"
    fields = {"title": MARKUP, "project": MARKUP, "options": MARKUP, "kernel": f"// {MARKUP}"}
    for _ in range(2):
        issue = issue_path(reporter.send("/", text=text, url='https://example.org/"><blink>', **fields))
    report = reporter.path
    reporter.send(f"{report}/wrong", note=MARKUP)
    maintainer.send(f"{issue}/title", title=MARKUP)
    maintainer.send(f"{issue}/remedies", **dict.fromkeys(("new-title", "new-detail", "new-command"), MARKUP))
    maintainer.send(f"{issue}/resolve", note=MARKUP)
    paths = [report, issue, f"{issue}/export", "/issues", "/review", "/families/undeclared-identifier"]
    pages = [maintainer.open(path) for path in paths] + [reporter.send("/", 422, text=MARKUP, url=MARKUP)]
    for page in pages:
        assert "blink" in page.text
        assert not page.all("blink")
        assert all(script.attributes.get("src", "").startswith("/static/") for script in page.all("script"))
    assert pages[0].one("#log .line").text == MARKUP
    assert reporter.open(f"/issues?q={MARKUP}").one(".search input")["value"] == MARKUP
    assert reporter.http.get(f"{report}/log.txt").headers["content-type"].startswith("text/plain")
