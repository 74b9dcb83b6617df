"""Every kind of page suits everyone: axe, a phone's width, dark mode and the keyboard."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from app.web.examples import EXAMPLES
from tests.support import needs
from tests.support.api import API, build_log, submit
from tests.support.browser import PHONE, WIDE, sign_in, tab
from tests.support.server import bearer, eventually

AXE = Axe()
LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
"""The rules whose outcome depends on the colours or the width."""
LONG = "unbroken_" * 20
UNFOLD = "document.querySelectorAll('details:not(.noise)').forEach(fold => { fold.open = true; })"
# axe's time grows with the page, and the fourth row of a list is like the third.
SHORTEN = """document.querySelectorAll(
    ':is(.items > li, tbody > tr, section > details:has(.method), option, svg > rect):nth-child(n + 4),' +
    '.line:not(:has(mark)):nth-child(n + 4)'
).forEach(row => row.closest('.builds') || row.remove())"""
BRIGHTNESS = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number).reduce((a, b) => a + b) / 3"


@pytest.fixture(scope="module")
def paths(site):
    """A page of each kind, with content that tries the layout."""
    example, auth = EXAMPLES["ambiguous-call"], bearer(site.token())
    built = submit(site.http, example.text, kernel=example.kernel, title=LONG, url=f"https://example.org/{LONG}")
    submit(site.http, example.text)
    unknown = submit(site.http, f"OpenCL error: clRetainSampler failed: CL_INVALID_SAMPLER (-41) {LONG}", project=LONG)
    devices = submit(site.http, needs.thread(1))
    issue = f"/issues/{built['issue']['id']}"
    site.http.post(f"{issue}/remedies", data={"new-title": LONG, "new-command": LONG}, headers=auth)
    site.http.post(f"{issue}/resolve", data={"note": LONG}, headers=auth)
    site.http.post(f"/reports/{built['id']}/wrong", data={"note": LONG})
    eventually(
        lambda: site.http.get(f"{API}/reports/{built['id']}").json()["reproduction"]["state"] in ("done", "failed")
    )
    reports = [f"/reports/{report['id']}" for report in (built, unknown, devices)]
    catalogue = ["/families", "/families/macro-collision", "/statuses", "/statuses/-5", "/targets", "/logs", "/docs"]
    return ["/", *reports, "/issues", issue, f"{issue}/export", "/review", "/deliveries", *catalogue, "/login", "/x"]


def serious_faults(page, **options):
    found = AXE.run(page, options={"resultTypes": ["violations"], "preload": False} | options).response["violations"]
    return [(each["id"], each["nodes"][0]["html"][:200]) for each in found if each["impact"] in ("serious", "critical")]


def test_every_page_passes_axe_wide_and_light_and_on_a_phone_in_the_dark(browser, site, paths):
    faults = []
    with tab(browser, site.url) as page:
        page.goto("/")
        sign_in(page, site.token())
        for path in paths:
            assert page.goto(path).status == (404 if path == "/x" else 200)
            page.evaluate(UNFOLD)
            for viewport in (PHONE, WIDE):
                page.set_viewport_size(viewport)
                if (width := page.evaluate("document.documentElement.scrollWidth")) > viewport["width"]:
                    faults.append((path, f"{width} px wide in {viewport['width']}"))
            page.evaluate(SHORTEN)
            page.emulate_media(color_scheme="light")
            assert page.evaluate(BRIGHTNESS) > 200
            faults += [(path, "light", *fault) for fault in serious_faults(page)]
            page.set_viewport_size(PHONE)
            page.emulate_media(color_scheme="dark")
            assert page.evaluate(BRIGHTNESS) < 50
            faults += [(path, "dark", *fault) for fault in serious_faults(page, runOnly=LOOKS)]
    assert faults == []


def test_the_policy_is_strict_and_a_breach_of_it_would_be_noticed(browser, site):
    with pytest.raises(AssertionError, match="Content Security Policy"), tab(browser, site.url) as page:
        page.goto("/")
        with page.expect_console_message():
            page.evaluate("document.body.setAttribute('style', 'display: none')")


def tab_to(page, selector):
    """Press Tab until the focus, which must show at each stop, is on a match."""
    for _ in range(60):
        page.keyboard.press("Tab")
        assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_a_report_is_sent_and_disputed_by_keyboard_alone(page):
    page.goto("/")
    tab_to(page, ".skip")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.insert_text(build_log("typed_name"))
    tab_to(page, "#private")
    page.keyboard.press("Space")
    tab_to(page, "button.primary")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "typed_name" in page.inner_text("h1")
    assert "Private" in page.inner_text("#about")

    tab_to(page, "#about summary")
    page.keyboard.press("Enter")
    tab_to(page, "#note")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    assert "review queue" in page.get_by_role("status").inner_text()
