"""A maintainer's correction changes what every reporter is told, and an undo changes it back."""

from dataclasses import replace

import pytest

from app.services.bot.comment import report_comment
from app.services.curation import decisions, merge, reports, undo
from app.services.errors import Conflict, Invalid
from app.services.issues import export, queries, regroup, remedies
from app.services.reports.amend import amend
from app.services.reports.inputs import Amendment
from app.services.reports.queries import get_report
from tests.support.pastes import (
    BOT,
    HEALTHY,
    MAINTAINER,
    NO_PLATFORM,
    STRANGER,
    assert_consistent,
    collision,
    listed,
    oddity,
    send,
)

GUESSED = "OpenCL error: the list of platforms came back with nothing in it"


def undo_last(ctx, issue_id):
    undo.undo(ctx, MAINTAINER, issue_id, queries.get(ctx, MAINTAINER, issue_id).history[0].id)


def answer(ctx, report):
    shown = get_report(ctx, STRANGER, report.id)
    return [finding.family for finding in shown.diagnosis.findings], [remedy.title for remedy in shown.remedies]


def test_a_guess_is_no_part_of_its_issue_until_a_maintainer_confirms_it(any_ctx):
    report = send(any_ctx, GUESSED)
    [guess] = report.diagnosis.findings
    assert guess.guessed
    assert guess.remedies[0].title not in export.issue_as_markdown(any_ctx, STRANGER, report.issue.id)
    issue = decisions.set_family(any_ctx, MAINTAINER, report.issue.id, guess.family)
    assert issue.title == any_ctx.catalog.families[guess.family].title
    confirmed = get_report(any_ctx, STRANGER, report.id).diagnosis
    assert (confirmed.findings[0].guessed, confirmed.closest) == (False, [])
    assert "resembles" not in confirmed.findings[0].summary


@pytest.mark.parametrize("text", [collision(), oddity()], ids=["wrong", "unrecognized"])
@pytest.mark.parametrize("correction", ["family", "merge"])
def test_the_title_headline_remedies_export_and_comment_become_the_new_familys(any_ctx, correction, text):
    report, known = send(any_ctx, text, BOT), send(any_ctx, NO_PLATFORM)
    before, family = answer(any_ctx, report), any_ctx.catalog.families["no-platform"]
    if correction == "family":
        issue = decisions.set_family(any_ctx, MAINTAINER, report.issue.id, family.id)
        assert issue.title == issue.quotable_title == family.title
    else:
        issue = merge.merge(any_ctx, MAINTAINER, report.issue.id, known.issue.id).issue
    page = queries.get(any_ctx, STRANGER, issue.id)
    assert page.sample.findings[0].family == page.issue.family == family.id
    for each in (report, send(any_ctx, text), send(any_ctx, text, private=True)):
        families, titles = answer(any_ctx, each)
        assert families == [family.id] and set(titles) & set(answer(any_ctx, known)[1]) and titles[0] not in before[1]
    assert get_report(any_ctx, STRANGER, report.id).diagnosed == report.diagnosis
    exported = export.issue_as_markdown(any_ctx, STRANGER, issue.id)
    comment = report_comment(any_ctx, MAINTAINER, report.id, "text", "https://example.org").body
    for words in (exported, comment):
        assert "OpenCL driver" in words and "Rename" not in words and "Unrecognised" not in words
    undo_last(any_ctx, issue.id)
    assert answer(any_ctx, report) == before
    assert get_report(any_ctx, STRANGER, report.id).issue.title == report.issue.title


def test_an_older_report_that_is_moved_in_does_not_change_the_issues_family(any_ctx):
    older, known = send(any_ctx, oddity(), BOT, title="Older"), send(any_ctx, collision())
    issue = merge.mark_duplicate(any_ctx, MAINTAINER, older.id, known.id)
    assert (issue.title, issue.family) == (known.issue.title, "macro-collision")
    assert answer(any_ctx, older)[0] == ["macro-collision"]


@pytest.mark.parametrize("private", [False, True])
def test_a_report_without_an_issue_is_given_a_family(any_ctx, private):
    report = send(any_ctx, HEALTHY, private=private)
    with pytest.raises(Invalid):
        reports.give_family(any_ctx, MAINTAINER, report.id, "nonsense")
    issue = reports.give_family(any_ctx, MAINTAINER, report.id, "no-platform")
    regroup.regroup(any_ctx, MAINTAINER)
    assert answer(any_ctx, report)[0] == ["no-platform"]
    assert listed(any_ctx, family="no-platform") == ([] if private else [issue.id])
    assert export.issue_as_markdown(any_ctx, MAINTAINER, issue.id).startswith(f"# {issue.title}")
    with pytest.raises(Conflict):
        reports.give_family(any_ctx, MAINTAINER, report.id, "no-device")
    undo_last(any_ctx, issue.id)
    assert (answer(any_ctx, report), get_report(any_ctx, STRANGER, report.id).issue) == (([], []), None)
    assert_consistent(any_ctx)


def test_a_wrong_driver_is_corrected_in_the_answer_the_counts_and_the_filter(any_ctx):
    report = send(
        any_ctx, "Platform Version  OpenCL 3.0 PoCL 3.1\nclBuildProgram failed\nLLVM ERROR: Cannot select: t7"
    )
    assert "PoCL" in report.diagnosis.findings[0].blame
    with pytest.raises(Invalid):
        reports.set_driver(any_ctx, MAINTAINER, report.id, "nonsense")
    reports.set_driver(any_ctx, MAINTAINER, report.id, "rusticl")
    amend(any_ctx, MAINTAINER, report.id, Amendment(add_text="It worked last week."))
    regroup.regroup(any_ctx, MAINTAINER)
    shown = get_report(any_ctx, STRANGER, report.id)
    assert (shown.driver, shown.driver_version, shown.diagnosis.environment.driver) == ("rusticl", None, "rusticl")
    assert "rusticl" in shown.diagnosis.findings[0].blame and "PoCL" not in shown.diagnosis.findings[0].summary
    assert (listed(any_ctx, driver="rusticl"), listed(any_ctx, driver="pocl")) == ([report.issue.id], [])
    undo_last(any_ctx, report.issue.id)
    assert get_report(any_ctx, STRANGER, report.id).driver_version == "3.1"
    assert_consistent(any_ctx)


def test_a_page_of_an_issue_that_was_merged_meanwhile_changes_nothing(any_ctx):
    stale, survivor, third = (send(any_ctx, collision(macro)).issue.id for macro in "abc")
    merge.merge(any_ctx, MAINTAINER, stale, survivor)
    page = replace(MAINTAINER, follows_merges=False)
    for decide in (
        decisions.ignore,
        decisions.resolve,
        lambda *call: decisions.retitle(*call, "Mine"),
        lambda *call: remedies.add(*call, title="Try this"),
        lambda *call: merge.merge(*call, third),
        lambda ctx, caller, number: merge.merge(ctx, caller, third, number),
    ):
        with pytest.raises(Conflict, match=f"#{stale} has been merged into #{survivor}"):
            decide(any_ctx, page, stale)
    assert [event.kind for event in queries.get(any_ctx, STRANGER, survivor).history] == ["merge"]
