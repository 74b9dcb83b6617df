"""Going on from a first answer in a real browser: double clicks, live updates, fixes, and narrow windows."""

import time

import pytest
from playwright.sync_api import expect

from app.services.access import Caller
from app.services.context import open_context
from app.services.reports import submit
from app.services.reports.inputs import Submission
from app.services.reproductions import rounds
from app.store.schema import core
from app.web.filters import inline
from tests.support.api import build_log
from tests.support.browser import PHONE, paste, press, tab
from tests.support.ledger import ALPHA, FAILS, Desk, rows

USES_GAIN = "__kernel void k(__global int *a) { a[0] = gain; }\n"
DUMP = """Number of platforms  1
  Platform Name  NVIDIA CUDA
Number of devices  1
  Device Name  NVIDIA GeForce RTX 3060 Laptop GPU
  Device Version  OpenCL 3.0 CUDA
  Device OpenCL C Version  OpenCL C 1.2
  Device Type  GPU
  Image support  Yes
  Global memory size  6442450944
  Local memory size  49152
  Max work group size  1024
  Device Extensions  cl_khr_fp64
"""


def double_click(page, name):
    """Click twice within the network's latency, so that the browser drops the first request's reply."""
    button = page.get_by_role("button", name=name, exact=True)
    button.scroll_into_view_if_needed()
    box, posts = button.bounding_box(), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    with page.expect_event("load"):
        for _ in range(2):
            page.mouse.click(box["x"] + 5, box["y"] + 5)
            time.sleep(0.15)
    return posts


@pytest.mark.parametrize("script", [True, False])
def test_a_double_click_on_a_slow_network_acts_once(browser, site, script):
    with tab(browser, site.url, java_script_enabled=script) as page, open_context(site.environ) as ctx:
        page.goto("/")
        slow = {"offline": False, "latency": 400, "downloadThroughput": -1, "uploadThroughput": -1}
        page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
        before = rows(ctx, core.reports)
        page.fill("#text", DUMP)
        assert len(double_click(page, "Diagnose")) == 2
        assert rows(ctx, core.reports) == before + 1
        page.fill("#text", "It worked last week.")
        double_click(page, "Add and diagnose again")
        assert page.request.get(f"{page.url}/log.txt").text().count("last week") == 1
        page.get_by_text("Delete this report").click()
        double_click(page, "Delete for good")
        expect(page.get_by_role("status")).to_have_text("The report has been deleted.")
        assert rows(ctx, core.reports) == before


@pytest.fixture
def end_build(page, site):
    """Opens a report's page as its submitter. It is built on a target that the test plays, by calling this."""
    with open_context(site.environ) as ctx:
        draft = submit.prepare(ctx, Caller(), Submission(kernel=USES_GAIN))
        with ctx.database.write() as connection:
            submit.store(ctx, connection, draft)
            rounds.start(ctx, connection, draft.report.id, [ALPHA])
        desk = Desk(ctx)
        page.context.add_cookies([{"name": "cltriage_edit", "value": draft.edit_token, "url": site.url}])
        page.goto(f"/reports/{draft.report.id}")
        yield lambda: desk.answer(*desk.work(), FAILS)


def test_a_live_update_keeps_what_is_being_typed(page, end_build):
    expect(page.locator("h1")).to_have_text("Building your kernel")
    page.set_input_files("#files", {"name": "more.log", "mimeType": "text/plain", "buffer": b"From the file."})
    page.get_by_text("Replace the kernel or its options").click()
    page.locator("#options").press_sequentially("-D ga")
    end_build()
    expect(page.locator("h1")).to_contain_text("gain")
    assert "gain" in page.title()
    page.keyboard.type("in=1")
    assert page.input_value("#options") == "-D gain=1"
    press(page, "Add and diagnose again")
    assert page.input_value("#options") == "-D gain=1"
    assert page.inner_text("#log-1") == "From the file."


def test_a_deleted_report_is_no_longer_polled(page, end_build):
    page.clock.install()
    page.reload()
    assert page.request.post(f"{page.url}/delete").ok
    expect(page.get_by_role("alert")).to_contain_text("has been deleted")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.clock.run_for(60_000)
    page.evaluate("fetch('/healthz')")
    assert [url.rpartition("/")[2] for url in asked] == ["healthz"]


@pytest.mark.parametrize("width", [375, 700, 940, 1280])
def test_a_devices_name_has_room(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    paste(page, DUMP)
    assert page.locator(".platform tbody th").bounding_box()["width"] >= 150
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_on_a_phone_who_else_hit_this_follows_the_answer(page):
    page.set_viewport_size(PHONE)
    paste(page, build_log("on_a_phone"))
    step, issue, log = (page.locator(name).bounding_box() for name in ("#next-step", "#issue", "#log"))
    assert step["y"] < issue["y"] < step["y"] + step["height"] + 100 < log["y"]


def test_punctuation_wraps_with_the_code_beside_it(page):
    paste(page, build_log("punctuation"))
    stranded = page.evaluate(
        """html => {
          const text = Object.assign(document.querySelector(".cause"), { innerHTML: html });
          const top = (node, at) => {
            const range = new Range();
            range.setStart(node, at);
            range.setEnd(node, at + 1);
            return range.getBoundingClientRect().top;
          };
          const flag = text.querySelector("code"), widths = [];
          for (let width = 200; width < 500; width++) {
            text.style.width = `${width}px`;
            const tops = [top(text.firstChild, text.firstChild.length - 1), top(text.lastChild, 0)];
            if (tops[0] !== tops[1] || flag.getClientRects().length > 1) widths.push(width);
          }
          return widths;
        }""",
        str(inline("Build it again with the flag (`-cl-std=CL1.2`), which helps.")),
    )
    assert stranded == []
