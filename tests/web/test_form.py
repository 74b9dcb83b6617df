"""The form takes whatever the user has, and loses nothing that it refuses."""

import gzip

import pytest

from app.classifiers import MAX_KERNEL_BYTES, MAX_TEXT_BYTES
from app.web.examples import EXAMPLES
from tests.support.api import build_log
from tests.support.pages import Visitor

KERNEL = "__kernel void k(__global int *a)\n{\n    a[0] = 1;\n}\n"
TYPED = {"options": '-D A="1"', "title": "A <title>", "project": "a/b", "url": "https://example.org/1"}


def sources(page):
    return {fold.one("summary").text: fold.one("pre").raw for fold in page.all("#source details")}


def test_it_says_who_will_see_the_report_and_how_to_get_a_log(reporter):
    page = reporter.open("/")
    assert "Anyone can read a report" in page.one("#audience").text
    assert "checked" not in page.one("#private").attributes
    guides = [link["href"].removeprefix("/logs") for link in page.all("aside a") if "#" in link["href"]]
    manual = reporter.open("/logs")
    assert "#hashcat" in guides
    assert all(manual.one(anchor).text for anchor in guides)


def test_a_private_site_ticks_the_box(make_ctx):
    assert "checked" in Visitor(make_ctx(private_by_default="on")).open("/").one("#private").attributes


@pytest.mark.parametrize(
    ("fields", "status", "said"),
    [
        ({"text": " \n"}, 422, "empty"),
        ({"text": "\0\1\2\3\4\5\6\7" * 200}, 422, "binary"),
        ({"text": "x" * (MAX_TEXT_BYTES + 1)}, 413, "10 MiB"),
        ({"text": "\nlog </textarea>", "kernel": "x" * (MAX_KERNEL_BYTES + 1)}, 413, "2 MiB"),
        ({"text": "log", "url": "javascript:alert(1)"}, 422, "http"),
    ],
    ids=["empty", "binary", "large paste", "large kernel", "bad link"],
)
def test_a_refusal_names_its_cause_and_keeps_what_was_typed(reporter, fields, status, said):
    sent = TYPED | fields
    page = reporter.send("/", status, files={"files": ("", b"")}, private="on", **sent)
    assert said in page.one("#refusal").text
    for name in ("text", "kernel"):
        kept = page.one(f"#{name}").raw == "\n" + sent.get(name, "")
        assert kept, name
    assert {name: page.one(f"#{name}")["value"] for name in TYPED} == {name: sent[name] for name in TYPED}
    assert "checked" in page.one("#private").attributes


def test_a_file_that_is_no_text_is_named(reporter):
    page = reporter.send("/", 422, files={"files": ("shot.png", b"\x89PNG\r\n\x1a\n" + bytes(99))}, text="typed")
    assert "shot.png" in page.one("#refusal").text
    assert "attach them again" in page.one("#refusal").text
    assert page.one("#text").text == "typed"


def test_archives_cannot_add_up_past_the_limit(reporter):
    archive = ("files", ("log.gz", gzip.compress(b"line\n" * (MAX_TEXT_BYTES // 8))))
    assert "too large together" in reporter.send("/", 413, files=[archive] * 9).one("#refusal").text


@pytest.mark.parametrize(
    "save", [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())]
)
def test_a_saved_log_reads_like_a_pasted_one(reporter, save):
    page = reporter.send("/", files={"files": ("build.log", save(build_log("tile_width")))})
    assert "tile_width" in page.one("h1").text


def test_attached_files_are_sorted_by_their_names(reporter):
    kernel = '#include "util/sizes.h"\n' + KERNEL
    files = {"build.log": build_log("tile_width"), "Blur.CL": kernel, "sizes.h": "#define N 1\n"}
    page = reporter.send("/", files=[("files", (name, text.encode())) for name, text in files.items()])
    assert sources(page) == {"kernel.cl": kernel, "util/sizes.h": "#define N 1\n"}
    assert "__kernel" not in page.one("#log").text


def test_a_kernel_in_the_one_box_is_a_kernel(reporter):
    page = reporter.send("/", text=KERNEL.replace("\n", "\r\n"))
    assert sources(page) == {"kernel.cl": KERNEL}
    assert not page.all("#log")


def test_a_log_between_kernels_is_still_a_log(reporter):
    page = reporter.send("/", text=KERNEL + build_log("tile_width") + KERNEL)
    assert "tile_width" in page.one("h1").text


def test_two_kernels_are_ambiguous(reporter):
    page = reporter.send("/", 422, files={"kernel_file": ("k.cl", KERNEL.encode())}, kernel=KERNEL)
    assert "one kernel" in page.one("#refusal").text


@pytest.mark.parametrize(
    ("example", "family"),
    [("ambiguous-call", "builtin-overload-mismatch"), ("macro", "macro-collision"), ("no-platform", "no-platform")],
)
def test_an_example_is_diagnosed_with_confidence(reporter, example, family):
    kicker = reporter.send("/examples", example=example).one(".kicker")
    assert kicker.one("a")["href"] == f"/families/{family}"
    assert "Not certain" not in kicker.text


def test_visitors_share_an_example_that_none_can_change_and_no_list_shows(reporter, stranger):
    assert [button["value"] for button in reporter.open("/").all(".examples button")] == list(EXAMPLES)
    page = reporter.send("/examples", example="macro")
    stranger.send("/examples", example="macro")
    assert stranger.path == reporter.path
    assert "Delete" not in page.text
    assert not stranger.open("/issues").all(".issue-row")
    reporter.send("/examples", 404, example="other")
