"""Chromium, driven by Playwright, with whatever a page does wrong turned into a failure."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support import needs

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
WIDE = {"width": 1280, "height": 900}
PHONE = {"width": 375, "height": 740}
PATIENCE_MS = 45_000

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium(**options):
    """The Chromium on PATH."""
    program = needs.program("chromium", "chromium-browser", "google-chrome")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=FLAGS, **options) as browser,
    ):
        yield browser


@contextmanager
def tab(browser, url, **options):
    """A new visitor's tab on a site. A script error, a dialog or a breach of the CSP fails the test."""
    faults = []
    with browser.new_context(base_url=url, **{"viewport": WIDE} | options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults, faults


def paste(page, text="", **fields):
    """Fill in the front page's form and send it."""
    page.goto("/")
    page.fill("#text", text)
    for name, value in fields.items():
        if not page.is_visible(f"#{name}"):
            page.click(f"details:has(#{name}) > summary")
        page.fill(f"#{name}", value)
    press(page, "Diagnose")


def press(page, name, within="main"):
    """Press a form's button and wait for the page that follows."""
    with page.expect_navigation():
        page.locator(within).get_by_role("button", name=name, exact=True).click()


def sign_in(page, token):
    """Sign in from the page in hand, and come back to it."""
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(token)
    press(page, "Sign in")
