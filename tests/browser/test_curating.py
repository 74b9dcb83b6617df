"""A maintainer's second click: stale pages, double clicks, warnings and undoing."""

import pytest

from tests.support.api import build_log
from tests.support.browser import press, sign_in, tab
from tests.support.pastes import HEALTHY, NO_PLATFORM, collision


@pytest.fixture
def maintainer(site, page):
    page.goto("/issues")
    sign_in(page, site.token())
    return page


def submit(site, text, **fields):
    return site.http.post("/api/v1/reports", json={"text": text, **fields}).json()


def unfold(page, summary):
    page.locator("summary", has_text=summary).click()


def merge_into(page, report):
    unfold(page, "Merge into another issue")
    page.get_by_label("Its number or address").fill(f"#{report['issue']['id']}")
    press(page, "Merge")


def test_a_fix_is_named_and_is_merged_away_only_after_a_warning(site, maintainer):
    page, (fixed, other) = maintainer, (submit(site, collision(macro)) for macro in ("lane", "warp"))
    stale = page.context.new_page()
    for each in (page, stale):
        each.goto(fixed["issue"]["url"])
    unfold(page, "Resolve")
    page.get_by_label("Fixed in").fill("3.9")
    page.get_by_label("A version of").select_option(label="ArrayFire (application), reported at 3.8.0")
    press(page, "Mark as resolved")
    assert "Fixed in ArrayFire 3.9" in page.inner_text("#standing")

    merge_into(page, other)
    assert "The fix would be lost" in page.inner_text("#refusal")
    page.get_by_label("Merge even if the fix is lost").check()
    press(page, "Merge")
    assert page.url == other["issue"]["url"]

    unfold(stale, "Ignore")
    assert "Public" in stale.inner_text("#reason-hint")
    press(stale, "Mark as ignored")
    assert f"has been merged into #{other['issue']['id']}" in stale.inner_text("#refusal")
    assert site.http.get(f"/api/v1/issues/{other['issue']['id']}").json()["state"] == "open"


def test_a_double_click_adds_one_remedy_and_reports_one_merge(site, maintainer):
    page, (report, other) = maintainer, (submit(site, build_log()) for _ in range(2))
    page.goto(report["issue"]["url"])

    def sent_twice(route):
        """The first request reaches the server, and the browser gets the reply to the second."""
        route.fetch(max_redirects=0)
        route.continue_()

    for ending in ("remedies", "merge"):
        page.route(f"**/issues/*/{ending}", sent_twice)
    unfold(page, "Add a remedy")
    page.get_by_label("What to do").fill("Declare it")
    press(page, "Add the remedy")
    merge_into(page, other)
    assert page.get_by_role("status").inner_text().startswith("Merged")
    assert page.locator("#remedies h3", has_text="Declare it").count() == 1


def test_two_readers_dispute_and_a_maintainer_dismisses_undoes_and_corrects(browser, site, maintainer):
    page, report = maintainer, submit(site, HEALTHY)
    for note, again in (("It did fail.", "No driver, I think."), ("Mine too.", "")):
        with tab(browser, site.url, java_script_enabled=False) as reader:
            for text, said in ((note, "review queue"), (again, "not counted again")):
                reader.goto(report["url"])
                unfold(reader, "Wrong diagnosis?")
                reader.get_by_label("What is the real cause?").fill(text)
                press(reader, "Send for review")
                assert said in reader.get_by_role("status").inner_text()
    page.goto("/review")
    press(page, "Dismiss", "#disputed")
    assert "No diagnosis is disputed" in page.inner_text("#disputed")
    press(page, "Undo", "#dismissed")
    for words in ("2 readers", "It did fail.", "No driver, I think.", "Mine too."):
        assert words in page.inner_text("#disputed")

    page.goto(report["url"])
    unfold(page, "Give it a family")
    page.get_by_label("Family").select_option("no-platform")
    press(page, "Save the family")
    unfold(page, "Correct the driver")
    page.get_by_label("Driver").select_option("pocl")
    press(page, "Save the driver")
    assert page.inner_text(".answer .kicker a") == "no-platform" and "PoCL" in page.inner_text("#environment")
    page.goto("/review")
    assert page.locator("#disputed .card, #alone li").count() == 0


def test_search_leads_to_a_status_and_counts_by_project(site, page):
    for project in ("hashcat/hashcat", "acme/solver", None):
        submit(site, NO_PLATFORM, project=project)
    page.goto("/issues?q=CL_PLATFORM_NOT_FOUND_KHR&project=hashcat")
    assert page.locator("#projects option[value='hashcat/hashcat']").count() == 1
    assert page.inner_text(".issue-row .count").split() == ["1", "of", "3", "reports"]
    assert page.get_attribute("#references a", "href") == "/statuses/-1001"
    page.click(".issue-row .name")
    assert page.locator("#by-project li").last.inner_text().split() == ["Unknown", "1"]
