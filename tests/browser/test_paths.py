"""A reporter's path and a maintainer's, on a site that holds the corpus."""

import subprocess

import pytest

from tests.support import needs
from tests.support.browser import paste, press, sign_in, tab


@pytest.fixture(scope="module", autouse=True)
def corpus(site):
    command = [needs.CLTRIAGE, "import", needs.shared("corpus/logs.jsonl")]
    subprocess.run(command, env=site.environ, check=True, capture_output=True)


def failure(name, version="6.2.5"):
    return (
        f"hashcat (v{version}) starting\n"
        "clBuildProgram(): CL_BUILD_PROGRAM_FAILURE\n"
        f"<kernel>:14:9: error: use of undeclared identifier '{name}'\n"
    )


def unfold(page, summary):
    page.locator("summary", has_text=summary).click()


@pytest.mark.parametrize("script", [True, False], ids=["with script", "without script"])
def test_a_reporter(browser, site, script):
    name = f"lane_width_{'on' if script else 'off'}"
    with tab(browser, site.url, java_script_enabled=script) as other:
        paste(other, failure(name), title="An earlier report")
    with tab(browser, site.url, java_script_enabled=script) as page:
        page.goto("/")
        with page.expect_navigation():
            page.get_by_role("button", name="No OpenCL platform found").click()
        assert page.inner_text(".answer .kicker a") == "no-platform"

        paste(page, "hashcat (v6.2.5) starting\nclBuildProgram(): CL_BUILD_PROGRAM_FAILURE")
        report = page.url
        assert page.inner_text(".answer .kicker a") == "build-log-missing"
        page.get_by_label("More of the log").fill(failure(name))
        press(page, "Add and diagnose again")
        assert name in page.inner_text("h1")
        assert "An earlier report" in page.inner_text("#duplicates")

        press(page, "This worked", "#next-step")
        assert "Worked for 1 reader" in page.inner_text("#next-step")
        unfold(page, "Wrong diagnosis?")
        press(page, "Send for review")
        assert "review queue" in page.get_by_role("status").inner_text()

        page.click("#issue a")
        assert "2 reports" in page.inner_text("#about")
        page.click(".kicker a")
        assert name in page.inner_text("#issues")

        page.goto(report)
        unfold(page, "Delete this report")
        press(page, "Delete for good")
        assert page.goto(report).status == 404


def test_a_maintainer(browser, site, page):
    with tab(browser, site.url) as reporter:
        paste(reporter, failure("rotl_wide"), title="First")
        target = reporter.get_attribute("#issue a", "href")
        paste(reporter, failure("rotl_wide"), title="Second")
        paste(reporter, failure("rotr_narrow"), title="Third")

        page.goto("/issues")
        sign_in(page, site.token())
        page.get_by_role("link", name="Next page").click()
        page.get_by_role("searchbox").fill("rotr_narrow")
        page.get_by_label("Stage").select_option("kernel")
        press(page, "Search")
        page.get_by_role("link", name="rotr_narrow").click()

        unfold(page, "Merge into another issue")
        page.get_by_label("Its number or address").fill(site.url + target)
        press(page, "Merge")
        assert page.url == site.url + target
        assert page.locator("#reports .name").all_inner_texts() == ["Third", "Second", "First"]

        page.get_by_label("Split off Second").check()
        unfold(page, "Split the ticked reports off")
        press(page, "Split into a new issue")
        assert page.locator("#reports .name").all_inner_texts() == ["Second"]
        page.goto(target)
        assert page.locator("#reports .name").all_inner_texts() == ["Third", "First"]

        unfold(page, "Add a remedy")
        page.get_by_label("What to do").fill("Delete the cached kernels")
        press(page, "Add the remedy")
        unfold(page, "Resolve")
        page.get_by_label("Note for reporters").fill("The cache is now versioned.")
        page.get_by_label("Fixed in").fill("6.2.6")
        press(page, "Mark as resolved")

        paste(reporter, failure("rotr_narrow"))
        assert "Delete the cached kernels" in reporter.inner_text("#next-step")
        assert "Upgrade" in reporter.inner_text("#standing")
        assert "The cache is now versioned." in reporter.inner_text("#standing")
        page.reload()
        assert page.inner_text(".kicker .badge") == "Resolved"

        paste(reporter, failure("rotl_wide", "6.2.6"))
        assert "come back" in reporter.inner_text("#standing")
    page.goto("/issues?state=regressed")
    page.click(f"a[href='{target}']")
    assert page.inner_text(".kicker .badge") == "Regressed"
    history = page.inner_text("#history").lower()
    assert all(word in history for word in ("merged", "split", "remedy", "resolved", "regress"))
    press(page, "Sign out", "header")
    page.goto(target)
    assert page.locator("#curate").count() == 0
