"""An issue as a bug report for an upstream tracker."""

import pytest

from app.services.issues import export, queries, remedies
from tests.support.pastes import MAINTAINER, NO_PLATFORM, STRANGER, oddity, send

ERROR = """\
<source>:9:14: error: call to 'clamp' is ambiguous
    out[i] = clamp(x, 0, 1.0f);
             ^~~~~
opencl-c.h:8100:12: note: candidate function
int __ovld clamp(int x, int lo, int hi);
           ^
"""


def exported(ctx, text, **fields):
    return export.issue_as_markdown(ctx, STRANGER, send(ctx, text, **fields).issue.id)


@pytest.mark.parametrize("before", [0, 500])
def test_it_has_the_source_line_the_notes_and_the_failing_call(any_ctx, before):
    call = "blur.c:40: clBuildProgram() returned -11"
    text = exported(any_ctx, "Loading a tile\n" * before + f"{ERROR}1 error generated.\n{call}\n")
    assert f"```text\n{ERROR}```" in text
    assert f"`clBuildProgram` failed with `CL_BUILD_PROGRAM_FAILURE` (-11).\n\n```text\n{call}\n```" in text


def test_a_source_line_that_the_compiler_did_not_show_comes_from_the_kernel(ctx):
    log = "clBuildProgram failed\nerror: /tmp/pocl/tempfile_a1b2c3.cl:2:12: use of undeclared identifier 'WIDTH'\n"
    text = exported(ctx, log, kernel="kernel void k(global int *out) {\n  out[0] = WIDTH;\n}\n")
    assert "Line 2 of the kernel:\n\n```c\nout[0] = WIDTH;\n```" in text


def test_a_deciding_line_that_is_the_failing_call_stands_once(ctx):
    assert exported(ctx, NO_PLATFORM).count(NO_PLATFORM.strip()) == 1


def test_breakdowns_count_the_reports_that_do_not_say(any_ctx):
    for text in (NO_PLATFORM, f"hashcat (v6.2.5) starting\n{NO_PLATFORM}"):
        issue = send(any_ctx, text).issue
    assert "Application versions: `6.2.5` (1), unknown (2)" in exported(any_ctx, NO_PLATFORM)
    unknown = queries.get(any_ctx, STRANGER, issue.id).unknown
    assert (unknown["version"], unknown["driver"]) == (2, 3)


def test_markdown_keeps_users_text_in_code(make_ctx):
    ctx = make_ctx(public_url="https://triage.example.org/")
    issue = send(ctx, oddity("@admin <b>broke</b> #1 ``` \x1b[31m[it](x)"), url="https://example.org/a/1").issue
    remedies.add(ctx, MAINTAINER, issue.id, title="Use `-O0`", detail="/close\n\nAsk @someone", command="echo ````")
    text = export.issue_as_markdown(ctx, STRANGER, issue.id)
    tokens = pytest.importorskip("markdown_it").MarkdownIt().parse(text)
    inline = [child for token in tokens for child in token.children or []]
    prose = "".join(child.content for child in inline if child.type == "text")
    assert {child.type for child in inline} == {"text", "code_inline", "link_open", "link_close"}
    assert [child.attrs["href"] for child in inline if child.attrs] == ["https://triage.example.org/issues/1"]
    assert [word for word in ("@", "<", "#", "/close", "example.org/a") if word in prose] == []
    assert [token.content for token in tokens if token.type == "fence"][-1] == "echo ````\n"
    assert "@admin" in text and "\x1b" not in text


def test_markdown_keeps_a_maintainers_lines_and_blocks(ctx):
    issue = send(ctx, oddity()).issue
    remedies.add(ctx, MAINTAINER, issue.id, title="Rebuild", detail="Clean it.\r\nThen:\r\n```\r\ncd x\r\nmake\r\n```")
    assert "Clean it.\n\nThen:\n\n```text\ncd x\nmake\n```" in export.issue_as_markdown(ctx, STRANGER, issue.id)


def test_markdown_keeps_an_html_comment_in_a_maintainers_text(ctx):
    issue = send(ctx, oddity()).issue
    remedies.add(ctx, MAINTAINER, issue.id, title="Edit it", detail="<!--opencl-->\nDelete `<!-- gpu -->` too.")
    text = export.issue_as_markdown(ctx, STRANGER, issue.id)
    assert "`<!--opencl-->`\n\nDelete `<!-- gpu -->` too." in text
