"""Users' text stays text in every format, wherever in a comment it turns up."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.classifiers.model import Diagnosis, Evidence, Finding, Remedy
from app.trackers.comment.compose import BuildOutcome, CommentFacts, ProvenFix, compose
from app.trackers.comment.earlier import Earlier, quiet_link
from app.trackers.comment.formats import MAX_BYTES, render
from app.trackers.comment.markup import Listing, Paragraph, Span, prose
from app.trackers.posts.extract import Paste
from app.trackers.project import Answer, Project
from tests.support.bot import HOSTILE, Rendered, assert_harmless

EARLIER = "https://example.org/acme/solver/issues/1"
MARKUP = r"""` `` ``` ```` ~~~ * ** _ \ | # > - + 1. 2) = [ ] ( ) ! : ; . " ' { } {{ }} ^ ?? & $ / a Z 0 é
@name #1 !2 ~bug %3 GH-4 ABC-5 deadbeef1 www.example.org https://example.org/x <b> </details> <!-- &#64; :smile:
[a](b) ![a](b) {noformat} {code} [~admin] h1. /close"""
PIECES = [*MARKUP.split(), *" \n\t\0\u202e\ud800\xa0", "\n/close\n", "\r/label ~x", "    ", "\n\n", "\x1b[31m"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


def comment(text):
    """A comment with `text` in every place that users' words can reach."""
    remedies = [Remedy(text, text, text), Remedy(text, text, text, "developer")]
    finding = Finding("a-family", "high", text, {}, [Evidence(1, text)], remedies, text, "kernel", "unknown", text)
    facts = CommentFacts(
        Diagnosis("diagnosed", [finding, finding], notes=[text]),
        Paste(text, unread=(text,)),
        Project(problem=text),
        advice=[Answer(text, text, text)],
        earlier=[Earlier(EARLIER, text, 1, "open", text), Earlier(f"{EARLIER}{text}", text)],
        outcome=BuildOutcome(text, ProvenFix(text, text, [text], [text], text)),
    )
    return compose(facts).blocks


def assert_harmless_in_jira(markup):
    outside = "".join(re.split(r"(?i)\{noformat[^}]*\}", markup)[::2])
    assert markup.lower().count("{noformat") == 2 * len(
        re.findall(r"(?s)(?:^|\n)\{noformat\}\n.*?\n\{noformat\}", markup)
    )
    outside = re.sub(r"\\[^a-zA-Z0-9\s\\]|&#\d+;", "x", outside).replace(f"[x1|{EARLIER}]", "")
    outside = re.sub(r"(?m)^----$|^\* ", "", re.sub(r"\{\{([^{}]+)\}\}", r"\1", outside))
    outside = re.sub(r"(?m)^\*([^*\n]+)\*", r"\1", outside)
    assert not re.search(r"[{}\[\]*_+^~|!#<>\\&?]|://|(?<!\w)-|(?m:^(?:h\d|bq)\.)", outside), outside


@given(texts)
def test_any_text_is_harmless_in_every_format(text):
    blocks = comment(text)
    assert_harmless(render(blocks, "markdown"), [EARLIER])
    assert_harmless_in_jira(render(blocks, "jira"))
    assert not re.search(r"(?m)^/|[\r\0\x1b\u202e]", render(blocks, "text"))


def test_the_checks_above_can_fail():
    for markdown in ("@name", "a #1", "<b>x</b>", "/close", "[a](b)", "# Title"):
        with pytest.raises(AssertionError):
            assert_harmless(markdown)
    for markup in ("[~admin]", "{noformat}\na{noformat}b\n{noformat}", "!x.png!", "h1. x"):
        with pytest.raises(AssertionError):
            assert_harmless_in_jira(markup)


def test_the_words_themselves_survive():
    words = "ping @octocat about #1, <b>x</b> & a_b*c (see https://example.org)."
    blocks = [Paragraph((Span(words),)), Listing(HOSTILE)]
    markdown = render(blocks, "markdown")
    assert markdown.partition("\n")[0].replace("`", "") == words
    assert Rendered(markdown).code[-1] == f"{HOSTILE}\n"
    assert html.unescape(render(blocks, "jira").partition("\n")[0].replace("\\", "")) == words
    assert render(blocks, "text") == f"{words}\n\n    {HOSTILE}"


def test_ordinary_prose_is_left_as_it_is():
    sentence = "The device (AMD's, OpenCL 1.2) returned -11: don't rebuild C++ code and/or `-D dim=0`, okay?"
    assert render([Paragraph(prose(sentence))], "markdown") == sentence


@pytest.mark.parametrize("format", ["markdown", "jira", "text"])
@pytest.mark.parametrize("unit", [HOSTILE + "\n", "`", "{", "😀", "@a ", "\\", "😀" * 400 + "\n"], ids=range(7))
def test_a_huge_text_stays_under_the_limits(format, unit):
    text = render(comment(unit * 5000), format)
    assert "Cause" in text and len(text.encode()) <= MAX_BYTES < 32_767
    if format == "markdown":
        assert_harmless(text, [EARLIER])


@pytest.mark.parametrize(
    ("url", "linked"),
    [
        ("https://github.com/acme/solver/issues/7", "https://redirect.github.com/acme/solver/issues/7"),
        ("https://gitlab.example.org/mesa/mesa/-/issues/7", None),
        ("https://bugs.example.org/show_bug.cgi?id=7", "https://bugs.example.org/show_bug.cgi?id=7"),
        ("https://example.org/a)[b]|c", "https://example.org/a%29%5Bb%5D%7Cc"),
        ("javascript:alert(1)", None),
    ],
)
def test_links_to_other_places_leave_no_back_link(url, linked):
    seen = Rendered(render([Paragraph((quiet_link(url),))], "markdown"))
    assert (seen.links, seen.code) == (([linked], []) if linked else ([], [url]))
