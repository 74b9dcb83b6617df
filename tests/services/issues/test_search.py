"""Search by a line of a log."""

import json

import pytest

from app.services.curation import merge, undo
from app.services.issues import queries, search
from app.services.issues.corrections import deciding
from app.services.reports.queries import delete_report
from tests.support import needs
from tests.support.pastes import MAINTAINER, NO_PLATFORM, STRANGER, collision, listed, send

LATER = "zebraminer: /opt/zebra/src/devices.cpp:88: clGetPlatformIDs(): CL_PLATFORM_NOT_FOUND_KHR"


def test_any_reports_deciding_line_finds_its_issue_for_as_long_as_the_report_is_in_it(any_ctx):
    issue, other = send(any_ctx, NO_PLATFORM).issue, send(any_ctx, collision()).issue
    first, second = send(any_ctx, LATER), send(any_ctx, LATER.replace("/opt", "/srv").replace("88", "90"))
    send(any_ctx, LATER.replace("zebraminer", "quaggaminer"), private=True)
    assert first.issue.id == second.issue.id == issue.id
    assert listed(any_ctx, q=LATER) == listed(any_ctx, q="zebraminer") == listed(any_ctx, q="zebram") == [issue.id]
    assert listed(any_ctx, q="quaggaminer") == []
    merge.merge(any_ctx, MAINTAINER, issue.id, other.id)
    assert listed(any_ctx, q="zebraminer") == [other.id]
    undo.undo(any_ctx, MAINTAINER, other.id, queries.get(any_ctx, STRANGER, other.id).history[0].id)
    delete_report(any_ctx, MAINTAINER, first.id)
    assert listed(any_ctx, q="zebraminer") == [issue.id]
    delete_report(any_ctx, MAINTAINER, second.id)
    assert listed(any_ctx, q="zebraminer") == []


def test_a_line_in_other_words_finds_the_issue_that_it_would_be_filed_under(any_ctx):
    issue = send(any_ctx, NO_PLATFORM).issue
    hidden = send(any_ctx, NO_PLATFORM, private=True).issue
    line = "pyopencl._cl.LogicError: clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR"
    assert listed(any_ctx, q=line) == [issue.id]
    assert set(listed(any_ctx, MAINTAINER, q=line)) == {issue.id, hidden.id}
    assert listed(any_ctx, q=line, state="resolved") == []


@pytest.mark.parametrize(
    ("query", "statuses", "families"),
    [
        ("-11", [-11], []),
        ("cl_out_of_resources", [-5], []),
        ("INVALID_SAMPLER", [-41], []),
        (" Macro collision ", [], ["macro-collision"]),
        (LATER, [-1001], ["no-platform"]),
        ("11", [], []),
        ("", [], []),
    ],
)
def test_a_status_or_a_family_is_offered_by_its_name(ctx, query, statuses, families):
    found = search.references(ctx, STRANGER, query)
    assert [status.code for status in found.statuses] == statuses
    assert set(families) <= {family.id for family in found.families}
    assert bool(found.statuses or found.families) == bool(statuses or families)


def test_every_deciding_line_of_the_corpus_finds_its_issue(ctx):
    entries = map(json.loads, needs.shared("corpus/logs.jsonl").read_text(encoding="utf-8").splitlines())
    grouped = [sent for entry in entries if (sent := send(ctx, entry["text"], project=entry["repo"])).issue]
    lines = [(deciding(report.diagnosis)[0].text, report.issue.id) for report in grouped]
    assert len(lines) > 200
    assert [line for line, issue_id in lines if issue_id not in listed(ctx, q=line)] == []
