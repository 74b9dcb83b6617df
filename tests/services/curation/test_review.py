"""What is in the review queue, and how it leaves and comes back."""

import pytest

from app.services.curation import decisions, merge, review, undo
from app.services.errors import Invalid, NotFound
from app.services.issues import feedback, queries
from app.services.reports.amend import amend
from app.services.reports.inputs import Amendment
from tests.support.pastes import HEALTHY, JIRA, MAINTAINER, STRANGER, collision, oddity, send


def notes(ctx):
    return [dispute.note for entry in review.queue(ctx, MAINTAINER).disputed for dispute in entry.latest]


def alone(ctx):
    return [report.id for report in queries.list_alone(ctx, MAINTAINER).items]


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("correction", ["family", "merge"])
def test_a_correction_ends_a_dispute_until_it_is_undone(any_ctx, correction, private):
    wrong, known = send(any_ctx, oddity()).issue, send(any_ctx, collision()).issue
    report = send(any_ctx, oddity(), private=private)
    feedback.dispute(any_ctx, STRANGER, report.id, "It is a macro.")
    if correction == "family":
        decisions.set_family(any_ctx, MAINTAINER, wrong.id, known.family)
    else:
        merge.merge(any_ctx, MAINTAINER, wrong.id, known.id)
    assert notes(any_ctx) == []
    feedback.dispute(any_ctx, JIRA, report.id, "It is no macro.")
    assert notes(any_ctx) == ["It is no macro."]
    undo.undo(any_ctx, MAINTAINER, wrong.id, queries.get(any_ctx, STRANGER, wrong.id).history[0].id)
    assert notes(any_ctx) == ["It is a macro."]


def test_a_dispute_ends_with_the_diagnosis_that_it_disputed(any_ctx):
    report = send(any_ctx, oddity())
    feedback.dispute(any_ctx, STRANGER, report.id, "first")
    amend(any_ctx, MAINTAINER, report.id, Amendment(title="The same failure"))
    assert notes(any_ctx) == ["first"]
    amend(any_ctx, MAINTAINER, report.id, Amendment(text=collision(), reproduce=False))
    assert notes(any_ctx) == []
    assert feedback.dispute(any_ctx, STRANGER, report.id, "second") == "counted"
    assert notes(any_ctx) == ["second"]


def test_dismissing_takes_only_what_was_shown_and_can_be_undone(any_ctx):
    report = send(any_ctx, collision())
    for reader, note in ((STRANGER, "seen"), (JIRA, "also seen")):
        feedback.dispute(any_ctx, reader, report.id, note)
    shown = [dispute.id for dispute in review.queue(any_ctx, MAINTAINER).disputed[0].latest]
    feedback.dispute(any_ctx, JIRA, report.id, "added")
    feedback.dispute(any_ctx, MAINTAINER, report.id, "new")
    dismissal = review.dismiss(any_ctx, MAINTAINER, dispute_ids=shown)
    assert (dismissal.count, notes(any_ctx)) == (1, ["new", "also seen\n\nadded"])
    [listed] = review.queue(any_ctx, MAINTAINER).dismissed
    assert (listed.id, [dispute.note for dispute in listed.disputes]) == (dismissal.id, ["seen"])
    review.restore(any_ctx, MAINTAINER, dismissal.id)
    assert "seen" in notes(any_ctx) and review.queue(any_ctx, MAINTAINER).dismissed == []
    for gone in (dismissal.id, 10**30):
        with pytest.raises(NotFound):
            review.restore(any_ctx, MAINTAINER, gone)
    for ids in ([], ["nonsense"]):
        with pytest.raises(Invalid):
            review.dismiss(any_ctx, MAINTAINER, dispute_ids=ids)


def test_a_report_without_an_issue_is_dismissed_until_it_shows_something_else(any_ctx):
    report, grouped = send(any_ctx, HEALTHY), send(any_ctx, collision())
    dismissal = review.dismiss(any_ctx, MAINTAINER, report_ids=[report.id, grouped.id])
    assert (dismissal.count, alone(any_ctx)) == (1, [])
    review.restore(any_ctx, MAINTAINER, dismissal.id)
    assert alone(any_ctx) == [report.id]
    review.dismiss(any_ctx, MAINTAINER, report_ids=[report.id])
    amend(any_ctx, MAINTAINER, report.id, Amendment(add_text="It took long."))
    assert alone(any_ctx) == []
    amend(any_ctx, MAINTAINER, report.id, Amendment(add_text="clBuildProgram failed -11"))
    assert alone(any_ctx) == [report.id]
