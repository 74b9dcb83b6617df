"""Logs, forms, kernels and attachments, read out of an issue."""

import gzip
import io
import zipfile
from datetime import UTC, datetime

import httpx
import pytest

from app.trackers import transport
from app.trackers.errors import Unavailable
from app.trackers.github import hosts
from app.trackers.model import Author, IssueRef, Post, Thread
from app.trackers.posts import attachments
from app.trackers.posts.extract import read_paste
from tests.support.bot import BARE, log
from tests.support.fake_server import Answer

KERNEL = "__kernel void fill(__global int *out) {\n    out[0] = N;\n}"


def paste(body, title="Trouble"):
    opening = Post(1, Author(1, "reporter"), body)
    return read_paste(Thread(IssueRef("github", 1, "a/b", 1), "", title, opening, datetime.now(UTC)), None)


def quoted(text):
    return "".join(f"> {line}\r\n" for line in text.splitlines())


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name.replace("_", "."), data)
    return buffer.getvalue()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("wrap", ["{}", "```shell\n{}\n```"])
def test_an_issue_form(newline, wrap):
    fields = {"Log": log(), "Kernel source": KERNEL, "Build options": "-cl-std=CL1.2  -DN=4", "clinfo": "_No response_"}
    body = "\n\n".join(f"### {label}\n\n{wrap.format(value)}" for label, value in fields.items())
    found = paste(body.replace("\n", newline))
    assert (found.kernel, found.options) == (KERNEL, "-cl-std=CL1.2 -DN=4") and log() in found.text


@pytest.mark.parametrize("value", ["_No response_", "-DCMAKE_BUILD_TYPE=Release", "-DUSE_OPENCL=ON", "--with-opencl"])
def test_the_hosts_build_options_are_not_the_kernels(value):
    assert paste(f"### Build options\n\n{value}").options is None


@pytest.mark.parametrize(
    ("body", "kernel"),
    [
        (f"```c\n{KERNEL}\n```\n```\n{log()}```", KERNEL),
        (f"~~~\nkernel void old() {{}}\n~~~\n````opencl\n{KERNEL}\n````", KERNEL),
        (f"```\n{KERNEL}", KERNEL),
        (f"```\n<kernel>:1:15: error: bad\n{KERNEL}\n```", None),
        (f'```python\nimport pyopencl\nsource = """{KERNEL}"""\n```', None),
        ("I call `__kernel void f() {` from the host.", None),
    ],
    ids=["beside a log", "the last", "unclosed", "echoed in a log", "host code", "prose"],
)
def test_the_kernel(body, kernel):
    assert paste(body).kernel == kernel


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("```a.cl:1:2: error: bad\n```", "a.cl:1:2: error: bad"),
        ("``` c++\nint a;\n```", "int a;"),
        ("<!-- Like this:\n```\nerror: bad\n```\n-->Too slow.", "Too slow."),
        ("Too <!-- error: bad -->slow.", "Too slow."),
        ("```\n<!-- error: bad -->\n```", "<!-- error: bad -->"),
        ("<!--\n```\nerror: bad\n```", "error: bad"),
    ],
    ids=["log after the fence", "language", "template's example", "inline comment", "fenced comment", "never closed"],
)
def test_what_is_read_of_a_post(body, text):
    assert paste(body).text == f"{text}\n\nTrouble"


@pytest.mark.parametrize(
    ("title", "lead", "read"),
    [
        ("[Feature] Clearer messages", "", False),
        ("docs: dead link", "", False),
        ("Add a hint for CL_OUT_OF_RESOURCES", "", False),
        ("Hints", "**Is your feature request related to a problem?**\n", False),
        ("Hints", "It would be nice to explain this. ", False),
        ("Add layer fails", "", True),
        ("Feature detection crashes", "", True),
        ("Add support for my card", log(), True),
    ],
)
def test_a_request_for_a_change_is_read_without_its_sentences(title, lead, read):
    text = paste(f"{lead}OpenCL can return CL_OUT_OF_RESOURCES.\n```\nfenced\n```", title).text
    assert ("CL_OUT_OF_RESOURCES" in text, "fenced" in text) == (read, True)


@pytest.mark.parametrize(("block", "alone"), [("1.2.3", True), ("clFinish failed", False), (log(), False)])
def test_a_short_form_field_is_no_log_beside_a_screenshot(block, alone):
    assert paste(f"![shot](a.png)\n### Version\n```\n{block}\n```").screenshot is alone


def test_what_the_reporter_quotes_of_others_did_not_happen_to_them(site, repo):
    issue, question = repo.open("The picture is black."), f"Do you see this?\n```\n{log('THEIRS')}```"
    issue.say(question, login="maintainer")
    site.send(issue.opened, issue.say(f"{quoted(question)}\r\nNo."))
    assert issue.answers == []

    site.send(issue.say(f"But now this:\r\n{quoted(log('MINE'))}"))
    site.send(issue.say("Any news?"))
    assert "`MINE`" in issue.answer

    issue.comments[-3].body = "That was another program's log."
    site.send(issue.say(f"{quoted(issue.answer)}\r\nSorry."))
    assert "nothing to add" in issue.answer


@pytest.mark.parametrize("unit", ["`", "<!--", "kernel void f(", "![", "opencl ", "### kernel\n", " ", "```\n"])
def test_a_long_odd_post_is_read(unit):
    assert paste(unit * (200_000 // len(unit))).kernel is None


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("build.log", log().encode()),
        ("PowerShell%20output.TXT", log().encode("utf-16")),
        ("build.log.gz", gzip.compress(log().encode())),
        ("logs.zip", zipped(shot_png=b"\x89PNG", empty_log=b"", build_log=log())),
    ],
    ids=["plain", "utf-16", "gzip", "zip"],
)
def test_an_attached_log_is_diagnosed(site, github, repo, name, data):
    link = github.attach(name, data)
    github.files[link.rpartition("files/")[2][:-1].replace("%20", " ")] = Answer(200, data)
    issue = repo.open(f"See {link}.")
    site.send(issue.opened)
    site.send(issue.event("reopened"))
    assert "TILE_SIZE" in issue.answer and len(github.asked("GET", "/storage/")) == 1


@pytest.mark.parametrize(
    "fault", ["too large", "gzip bomb", "zip bomb", "damaged zip", "binary", "private", "elsewhere"]
)
def test_an_attachment_that_cannot_be_read_is_asked_for_as_text(site, github, own_github, repo, fault):
    large = log().encode() + b" " * attachments.MAX_BYTES
    name, data = {
        "too large": lambda: ("a.log", large),
        "gzip bomb": lambda: ("a.gz", gzip.compress(large, 1)),
        "zip bomb": lambda: ("a.zip", zipped(a_log=large)),
        "damaged zip": lambda: ("a.zip", zipped(a_log=log())[:-30]),
        "binary": lambda: ("a.log", bytes(range(256)) * 20),
        "private": lambda: ("a.log", Answer(404)),
        "elsewhere": lambda: ("a.log", Answer(302, headers={"location": f"{own_github.url}/storage/1/a.log"})),
    }[fault]()
    issue = repo.open(BARE + github.attach(name, data))
    site.send(issue.opened)
    assert f"`{name}` could not be read" in issue.answer and not own_github.requests


def test_a_file_on_another_host_is_not_fetched(site, own_github, repo):
    issue = repo.open(BARE + own_github.attach("build.log", log().encode()))
    site.send(issue.opened)
    assert "TILE_SIZE" not in issue.answer and not own_github.requests


def test_an_attachment_is_fetched_again_after_an_outage(site, github, repo):
    github.fail("GET", "/storage/", 503)
    issue = repo.open(github.attach("build.log", log().encode()))
    site.send(issue.opened)
    assert "TILE_SIZE" in issue.answer


def test_only_the_last_files_are_fetched(site, github, repo):
    site.send(repo.open(" ".join(github.attach(f"{number}.log", b"fine") for number in range(9))).opened)
    assert [request.path[-5] for request in github.asked("GET", "/storage/")] == list("45678")


def test_a_download_that_hangs_is_given_up(own_github, monkeypatch):
    monkeypatch.setattr(transport, "_TIMEOUT", 0.2)
    own_github.attach("a.log", b"text")
    own_github.stall("GET", "/storage/")
    client = transport.Transport(own_github.url, 0)
    with pytest.raises(Unavailable):
        client.read(f"{own_github.url}/storage/1/a.log", {})
    client.close()


@pytest.mark.parametrize(
    ("url", "own"),
    [
        ("https://github.com/user-attachments/files/1/a.log", True),
        ("https://objects.githubusercontent.com/a", True),
        ("http://objects.githubusercontent.com/a", False),
        ("https://github.com.example.org/a", False),
        ("https://notgithubusercontent.com/a", False),
        ("https://github.com@example.org/a", False),
    ],
)
def test_which_addresses_count_as_githubs_own(url, own):
    assert hosts.serves_files("https://github.com", httpx.URL(url)) is own


@pytest.mark.parametrize("form", ["```\n{}\n```", "It does not build:\n\n{}\n\nWhy?"])
@pytest.mark.parametrize("beside", ["", "\nNumber of platforms  1\n  Platform Name  Clover"])
def test_a_kernel_is_told_from_what_stands_beside_it(form, beside):
    source = f"// a.cl:3:1: error: only a comment\nconst int n = 1;\n{KERNEL}\nstruct s {{ int x; }};"
    found = paste(form.format(source + beside))
    assert found.kernel == source
    assert beside in found.text
    assert "only a comment" not in found.text
