"""How values are set as text."""

from datetime import UTC, datetime, timedelta

import pytest

from app.web import filters

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)


def test_backticks_become_code_and_everything_else_is_escaped():
    assert filters.prose("Use `a<b`.\r\n\r\nOne ` <b>") == "<p>Use <code>a&lt;b</code>.</p><p>One ` &lt;b&gt;</p>"


def test_a_maintainers_text_has_links_and_blocks():
    text = "See (https://a.test/x_(1)?a=<b>), https://b.test. Not `https://c.test`\n```sh\na <b\n\n  c\n```\nEnd"
    link = '<a href="https://{0}" rel="nofollow noreferrer ugc">{0}</a>'.format
    assert filters.written(text) == (
        f"<p>See ({link('a.test/x_(1)?a=')}&lt;b&gt;), {link('b.test')}. Not <code>https://c.test</code></p>"
        "<pre><code>a &lt;b\n\n  c</code></pre><p>End</p>"
    )


@pytest.mark.parametrize("address", ["javascript:alert(1)", "data:text/html,x", "//example.org", "http://[", "https:x"])
def test_only_web_addresses_become_links(address):
    assert filters.link(address) == address


@pytest.mark.parametrize(
    ("age", "said"),
    [
        (timedelta(seconds=-5), "just now"),
        (timedelta(seconds=61), "1 minute ago"),
        (timedelta(hours=47), "1 day ago"),
        (timedelta(days=37), "on 1 Feb 2026"),
    ],
)
def test_a_time_reads_as_its_age_until_the_date_says_more(age, said):
    assert filters.ago(NOW - age, NOW).striptags() == said


def test_sizes():
    assert [filters.size(n) for n in (1, 1023, 65536, 1709598311)] == ["1 byte", "1,023 bytes", "64 KiB", "1.6 GiB"]


def test_a_coloured_diff_copies_as_it_was():
    diff = "--- a/k.cl\n+++ b/k.cl\n@@ -1,2 +1,2 @@\n---i;\f\r\n+i--;\n \n\\ No newline at end of file"
    kinds, lines = zip(*filters.diff_lines(diff), strict=True)
    assert kinds == ("place", "place", "place", "removed", "added", "", "")
    assert "".join(lines) == diff
