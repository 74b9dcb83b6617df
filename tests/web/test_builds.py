"""What a report's page says of its builds, and the forms with which a developer goes on from there."""

from dataclasses import replace

import pytest

from app.services.reports.queries import report_parts
from tests.support.ledger import ALPHA, BETA, BUILDS, FAILS, Desk, kernel
from tests.support.pastes import STRANGER, collision, listed
from worker.model import Change, JobResult, Program
from worker.sources.model import GivenFile

TIMEOUT = JobResult("timeout", complete=False)
NO_DOUBLE = JobResult("fails", "a.cl:1:1: error: use of type 'double' requires cl_khr_fp64 support", "fp64-unsupported")
LIMITED = replace(NO_DOUBLE, limitation="It has no double precision.")
NO_HEADER = JobResult("fails", "a.cl:1:10: fatal error: 'util/types.h' file not found", "include-not-found")


@pytest.fixture
def desk(ctx):
    return Desk(ctx, (ALPHA, BETA))


def built(desk, reporter, *results):
    """The page in hand, once the targets have given these results."""
    for sent, result in zip(desk.work(), results, strict=True):
        desk.sent = desk.answer(sent, result)
    return reporter.open(reporter.path)


def buttons(page):
    return [button.text for button in page.all("#reproduction button")]


def headers(ctx, reporter):
    return report_parts(ctx, STRANGER, reporter.path.rpartition("/")[2]).headers


@pytest.mark.parametrize(
    ("results", "options", "heading"),
    [
        ((BUILDS, BUILDS), "", "The kernel builds"),
        ((BUILDS, LIMITED), "", "The kernel builds"),
        ((LIMITED, LIMITED), "", "The compilers here cannot build this kernel"),
        ((TIMEOUT, JobResult("crashed")), "", "The kernel's build did not finish"),
        ((FAILS, FAILS), "-include gain.h", "The kernel could not be built with all its options"),
        ((NO_HEADER, NO_HEADER), "", "A header is missing"),
        ((JobResult.unavailable("Gone."),) * 2, "", "The kernel was not built"),
    ],
)
def test_the_heading_agrees_with_the_table_and_no_issue_is_opened(ctx, desk, reporter, results, options, heading):
    assert reporter.send("/", kernel=kernel(), options=options).one("h1").text == "Building your kernel"
    page = built(desk, reporter, *results)
    assert page.one("h1").text == heading
    assert (LIMITED.limitation in page.one(".builds").text) == (LIMITED in results)
    assert listed(ctx) == []


def test_a_timeout_can_be_built_again(desk, reporter):
    reporter.send("/", kernel=kernel())
    assert "Build again" in buttons(built(desk, reporter, BUILDS, TIMEOUT))
    reporter.send(f"{reporter.path}/rebuild")
    assert "Build again" not in buttons(built(desk, reporter, BUILDS, BUILDS))


def test_a_fix_says_where_its_proof_ran_out_of_time(desk, reporter):
    fix = Change("Declare it", [FAILS.family], Program(kernel(1)), "+int gain;\n")
    reporter.send("/", kernel=kernel())
    page = built(desk, reporter, replace(FAILS, changes=[fix]), TIMEOUT)
    assert "not proven on Beta, where the build ran out of time" in page.one("#fix-1").text
    assert "On Beta the build ran out of time" in reporter.http.get(f"/api/v1{reporter.path}/comment").json()["body"]


def test_a_fix_for_a_targets_own_limit_is_not_pressed_on_a_correct_kernel(desk, reporter):
    fix = Change("Compute in `float`", [LIMITED.family], Program(kernel(1)), "+float\n")
    reporter.send("/", kernel=kernel())
    built(desk, reporter, BUILDS, replace(LIMITED, changes=[fix]))
    page = built(desk, reporter, replace(BUILDS, checks={fix.id: True}))
    assert "Compute in float" in page.one("#optional-fixes #fix-1").text
    assert "Reduce the kernel" not in buttons(page)


@pytest.mark.parametrize(("complete", "title"), [(True, "The smallest kernel"), (False, "A partly reduced kernel")])
def test_only_a_finished_reduction_is_the_smallest(desk, reporter, complete, title):
    reporter.send("/", kernel=kernel())
    built(desk, reporter, FAILS, FAILS)
    reporter.send(f"{reporter.path}/reduce")
    page = built(desk, reporter, replace(FAILS, reduced=Program("gain"), complete=complete))
    assert page.one("#reduction").text.startswith(title)
    assert ("Build again" in buttons(page)) != complete


def test_options_are_shown_and_can_be_cleared(desk, reporter):
    page = reporter.send("/", text=collision(), kernel=kernel())
    shown = {name: page.one(f"#{name}")["value"] for name in ("options", "options_shown")}
    assert shown["options"] == "-D dim=0"
    reporter.send(reporter.path, 422, **shown)
    page = reporter.send(reporter.path, **shown | {"options": ""})
    assert page.one("#options")["value"] == ""
    assert {sent.job.program.options for sent in desk.work()} == {""}


def test_a_revised_kernel_that_fails_in_another_way_is_not_told_the_old_fix(desk, reporter):
    reproduced = JobResult("reproduced", "clamp.h:1:39: error: expected ')'", "macro-collision")
    reporter.send("/", text=collision(), kernel=kernel())
    built(desk, reporter, reproduced, FAILS)
    reporter.send(reporter.path, kernel=kernel(1))
    assert "dim" in built(desk, reporter, reproduced, FAILS).one("#next-step").text
    reporter.send(reporter.path, options="-D APP_DIM=0")
    page = built(desk, reporter, FAILS, FAILS)
    assert page.one("h1").text == "The kernel now fails in another way"
    assert page.all("#next-step") == []
    assert ["open" in log.attributes for log in page.all(".builds details")] == [True, False]


def test_the_deciding_line_says_whose_line_it_is(reporter):
    page = reporter.send("/", text=collision())
    link = page.one(".answer .excerpt a")
    assert link.text == "Line 4 of the log"
    assert page.one(link["href"]).text == page.one(".answer .deciding").text


def test_a_missing_header_is_asked_for_by_its_path(ctx, desk, reporter, stranger):
    reporter.send("/", kernel=f'#include "util/types.h"\n{kernel()}')
    field = built(desk, reporter, NO_HEADER, NO_HEADER).all("#headers-wanted input")[1]["name"]
    assert "submitter has to add util/types.h" in stranger.open(reporter.path).one("#headers-wanted").text
    reporter.send(reporter.path, files={field: ("copy of types.txt", "int a;")})
    assert headers(ctx, reporter) == {"util/types.h": "int a;"}
    assert built(desk, reporter, BUILDS, BUILDS).one("h1").text == "The kernel builds"
    reporter.send(reporter.path, files={"headers": ("types.h", "int b;")})
    assert headers(ctx, reporter) == {"util/types.h": "int b;"}


def test_every_attached_file_that_the_kernel_includes_is_a_header(ctx, reporter):
    includes = ["../common.h", "a/types.h", "b/types.h", "vec.hpp", "lib.cl", "table.dat"]
    source = "".join(f'#include "{path}"\n' for path in includes) + kernel()
    files = [("files", (path.rpartition("/")[2], f"// {path}")) for path in includes]
    reporter.send("/", files=[*files, ("files", ("main.cl", source)), ("files", ("build.log", collision()))])
    assert headers(ctx, reporter) == {path: f"// {path}" for path in includes}


def test_headers_that_cannot_be_told_apart_are_refused(reporter):
    files = [("headers", ("types.h", text)) for text in ("int a;", "int b;")]
    page = reporter.send("/", 422, files=files, kernel=f'#include "types.h"\n{kernel()}')
    assert "2 different headers are named types.h" in page.one("#refusal").text


def test_a_dump_that_is_cut_short_is_not_called_healthy(reporter):
    page = reporter.send("/", text="Number of platforms  1\n  Platform Name  Clover\n  Platform Version  OpenCL 1.1\n")
    assert page.one("h1").text == "This clinfo output is cut short"
    assert [badge.text for badge in page.all("#devices .badge")] == ["Cut short"]


@pytest.mark.parametrize(("path", "field"), [("/", "kernel_file"), ("/api/v1/reports", "kernel")])
def test_the_worker_is_told_how_the_files_were_named_and_saved(desk, reporter, path, field):
    source = f'#include "a/t.h"\n#include "b/t.h"\n{kernel()}'
    files = [(field, ("blur.cl", source.encode("utf-16"))), *(("headers", ("t.h", f"int {name};")) for name in "ab")]
    reporter.http.post(path, files=files)
    job = desk.work()[0].job
    assert job.layout.parts[0].file == GivenFile("blur.cl", "utf_16_le", bom=True)
    assert job.program.headers == {"a/t.h": "int a;", "b/t.h": "int b;"}
