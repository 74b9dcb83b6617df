"""Back shows nothing private once it is gone. Playwright turns off the back-forward cache, so these turn it on."""

import pytest
from playwright.sync_api import expect

from tests.support.api import build_log
from tests.support.browser import chromium, paste, press, sign_in


@pytest.fixture(scope="module")
def browser():
    with chromium(ignore_default_args=["--disable-back-forward-cache"]) as started:
        yield started


def back_to(page, url):
    page.evaluate("history.back()")
    page.wait_for_function("url => location.href === url", arg=url)


def test_back_after_deleting(page):
    paste(page, build_log("deleted_name"))
    report = page.url
    page.get_by_text("Delete this report").click()
    press(page, "Delete for good")
    back_to(page, report)
    expect(page.locator("main")).to_contain_text("no such report")


def test_back_after_signing_out(site, page):
    page.goto("/")
    sign_in(page, site.token())
    page.goto("/review")
    review = page.url
    page.goto("/families")
    press(page, "Sign out", "header")
    page.evaluate("history.go(-2)")
    page.wait_for_url("**/login*")
    assert page.url != review
