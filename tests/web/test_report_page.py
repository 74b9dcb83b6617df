"""What a report's page says, and what its submitter and its readers can do there."""

import pytest

from tests.support.api import build_log
from tests.support.pages import issue_path

CLINFO = """\
Number of platforms                               1
  Platform Name                                   Portable Computing Language
Number of devices                                 1
  Device Name                                     cpu-example
  Device Type                                     CPU
  Device OpenCL C Version                         OpenCL C 1.2 PoCL
  Global memory size                              8589934592 (8GiB)
"""


def test_the_answer_comes_first_and_the_deciding_line_is_marked(reporter):
    noise = "".join(f"loading tile {number}\n" for number in range(50))
    page = reporter.send("/", text=noise + build_log("tile_width"))
    assert "tile_width" in page.one("h1").text
    assert page.one(".blame").text
    assert page.one("#next-step h3").text
    [marked] = page.all("#log .deciding")
    assert (marked["data-number"], marked.text) == ("52", build_log("tile_width").splitlines()[1])
    assert "loading tile 3" in page.one("#log .noise").text
    assert reporter.http.get(f"{reporter.path}/log.txt").text == noise + build_log("tile_width")


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("All 12 tests passed.", "No OpenCL failure found"),
        (CLINFO, "No fault shows in this machine's OpenCL"),
        ("Error: the solver could not start", "A failure of no known kind"),
    ],
)
def test_an_outcome_without_a_finding_says_so_and_offers_a_way_on(reporter, text, heading):
    page = reporter.send("/", text=text)
    assert page.one("h1").text == heading
    assert page.one("#add textarea")["name"] == "text"


def test_a_guess_is_called_one_and_blames_nobody_until_it_is_confirmed(reporter, maintainer):
    page = reporter.send("/", text="OpenCL error: the list of platforms came back with nothing in it")
    assert page.one("h1").text.startswith("A guess: ")
    assert [badge.text for badge in page.all(".answer .badge")] == ["Not certain"]
    assert page.all(".blame") == []
    assert page.one("#next-step h2").text == "Next step, if the guess is right"
    maintainer.send(f"{issue_path(page)}/family", family="no-platform")
    assert reporter.open(reporter.path).one("#corrected").text == "A maintainer has filed this bug under no-platform."


def test_clinfo_becomes_a_table_of_what_it_shows(reporter):
    row = reporter.send("/", text=CLINFO).one("#devices tbody tr")
    cells = {cell["data-label"]: cell.text for cell in row.all("td")}
    assert row.one("th").text == "cpu-example"
    assert cells == {"Type": "CPU", "OpenCL C": "1.2", "Memory": "8 GiB"}


def test_a_bare_status_grows_into_a_diagnosis(reporter):
    page = reporter.send("/", text="clBuildProgram failed: -11")
    assert page.one("#next-step pre").text == "cltriage run -- PROGRAM"
    assert page.all("section")[1]["id"] == "add"
    assert "nothing to add" in reporter.send(reporter.path, 422, text=" ").one("#refusal").text
    page = reporter.send(reporter.path, text=build_log("tile_width"))
    assert "tile_width" in page.one("h1").text
    assert "diagnosed again" in page.one("main .notice").text
    assert "diagnosed again" not in reporter.open(reporter.path).text


def test_a_header_joins_those_that_the_report_has(reporter):
    kernel = '#include "a.h"\n#include "lib/b.h"\nkernel void k() {}\n'
    reporter.send("/", kernel=kernel, files={"headers": ("a.h", b"int a;")})
    page = reporter.send(reporter.path, files={"headers": ("b.h", b"int b;")})
    assert [name.text for name in page.all("#source summary")] == ["kernel.cl", "a.h", "lib/b.h"]


def test_only_the_holder_of_the_edit_token_changes_a_report(reporter, stranger):
    token, path = reporter.send("/", text=build_log()).one("#about pre").text, reporter.path
    page = stranger.open(path)
    assert token not in page.text
    assert not page.all("#add form")
    for action in ("", "/delete", "/visibility"):
        assert stranger.http.post(path + action, data={"text": "more"}).status_code in (401, 403)
    assert "not this report's" in stranger.send(f"{path}/claim", 403, edit_token="wrong").one("#refusal").text
    stranger.send(f"{path}/claim", edit_token=f" {token}\n")
    assert "deleted" in stranger.send(f"{path}/delete").one("main .notice").text
    assert "may have been deleted" in reporter.open(path, 404).text


def test_duplicates_link_to_each_other(reporter, stranger):
    first = reporter.send("/", text=build_log("tile_width"), title="Blur fails", url="https://example.org/7")
    assert "first report" in first.one("#issue").text
    page = stranger.send("/", text=build_log("tile_width"))
    assert "2 reports of this bug" in page.one("#issue").text
    assert [link["href"] for link in page.all("#duplicates a")] == [reporter.path, "https://example.org/7"]


def test_a_private_report_sees_the_public_issue_and_stays_out_of_it(reporter, stranger):
    issue = issue_path(stranger.send("/", text=build_log("tile_width")))
    page = reporter.send("/", text=build_log("tile_width"), title="Secret work", private="on")
    assert issue_path(page) == issue
    assert "is not counted" in page.one("#issue").text
    assert any(tag.attributes.get("content") == "noindex" for tag in page.all("meta"))
    assert "Secret work" not in stranger.open(issue).text
    reporter.send(f"{reporter.path}/visibility", to="public")
    assert "Secret work" in stranger.open(issue).text


def test_a_report_made_private_is_not_sent_to_the_issue_that_it_left_empty(reporter):
    reporter.send("/", text=build_log("tile_width"))
    assert reporter.send(f"{reporter.path}/visibility", to="private").all("#issue") == []


def test_the_script_is_offered_only_in_place_of_cltriage_machine(reporter):
    assert "needs no installing" not in reporter.send("/", text=build_log("tile_width")).text
    assert "needs no installing" in reporter.send("/", text="clGetPlatformIDs failed: -1001").text


def test_the_submitter_hears_why_a_report_was_made_private(reporter):
    page = reporter.send("/", kernel=f"// token ghp_{'a1B2' * 9}\nkernel void k() {{}}\n")
    assert "private" in page.one("main .notice").text
    assert "Private" in page.one("#about").text


def test_this_worked_is_counted_once_a_reader(reporter, stranger):
    page, path = reporter.send("/", text=build_log()), reporter.path
    key = page.all("#next-step .vote input")[-1]["value"]
    for visitor in (reporter, reporter, stranger):
        after = visitor.send(f"{path}/worked", remedy=key)
    assert "Worked for 2 readers" in after.one("#next-step").text
    assert "Worked for 2 readers" in stranger.open(issue_path(page)).one("#remedies").text


def test_wrong_diagnosis_fills_the_review_queue(reporter, maintainer):
    reporter.send("/", text=build_log("tile_width"))
    reporter.send(f"{reporter.path}/wrong", note="A header is stale.")
    card = maintainer.open("/review").one("#disputed .card")
    assert "tile_width" in card.text
    assert "A header is stale." in card.text
    assert not maintainer.send("/review/dismiss", disputes=card.all("input")[-1]["value"]).all("#disputed .card")


@pytest.mark.parametrize("download", ["fixes/1.diff", "fixes/0.diff", "reduced.cl"])
def test_a_download_that_is_not_there_says_so(reporter, download):
    reporter.send("/", kernel="kernel void k() {}")
    assert "This report" in reporter.open(f"{reporter.path}/{download}", 404).one(".lede").text


def test_a_remedy_links_the_threads_in_which_it_worked(reporter):
    page = reporter.send("/", text="main.c:3:10: fatal error: CL/cl.h: No such file or directory")
    links = {link.text: link["href"] for link in page.all("#next-step a")}
    assert links["intel/compute-runtime#49"] == "https://github.com/intel/compute-runtime/issues/49"
