"""Data from 0.1.0 gets its projects' one name and its deciding lines. tests/release opens that version's own files."""

from contextlib import contextmanager
from functools import partial

import pytest

from app.services import upgrade
from app.services.curation import decisions, merge, review, undo
from app.services.issues import feedback, projects, queries, remedies
from app.store import issues
from app.store.schema import core
from tests.support.pastes import (
    MAINTAINER,
    NO_PLATFORM,
    STRANGER,
    assert_consistent,
    collision,
    everything,
    listed,
    send,
)

REPOSITORY = "arrayfire/arrayfire"


@contextmanager
def as_released(ctx):
    """What is stored inside is left as 0.1.0 stored it, and then upgraded."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(projects, "REPOSITORIES", {})
        patch.setattr(issues, "hashed", lambda scope: scope)
        yield
        with ctx.database.write() as connection:
            connection.execute(core.reports.update().values(application=None, line_words=None))
            connection.execute(core.disputes.update().values(answer=None, address=None))
            connection.execute(core.issues.update().values(fixed_in_name=None))
            connection.execute(core.issue_lines.delete())
            upgrade.start_again(connection)
        patch.undo()
        patch.setattr(upgrade, "_BATCH", 2)
        upgrade.upgrade_data(ctx.database)
    assert_consistent(ctx)


@pytest.mark.parametrize("decided", [0, 1], ids=["pasted", "tracked"])
def test_two_issues_of_one_bug_become_the_one_that_has_decisions(any_ctx, decided):
    with as_released(any_ctx):
        ids = [send(any_ctx, collision(), project=name).issue.id for name in (None, REPOSITORY)]
        fork = send(any_ctx, collision(), project="ana/arrayfire").issue.id
        assert ids[0] != ids[1]
        decisions.resolve(any_ctx, MAINTAINER, ids[decided], fixed_in="3.9")
    assert [queries.get(any_ctx, STRANGER, number).issue.id for number in (*ids, fork)] == [*[ids[decided]] * 2, fork]
    assert listed(any_ctx, project="arrayfire") == [ids[decided]]
    for name in (None, REPOSITORY):
        report = send(any_ctx, collision(), project=name)
        assert (report.issue.id, report.standing.kind) == (ids[decided], "upgrade")


def test_two_issues_that_both_have_decisions_stay(any_ctx):
    with as_released(any_ctx):
        ids = [send(any_ctx, collision(), project=name).issue.id for name in (None, REPOSITORY, REPOSITORY)]
        for number in ids[:2]:
            remedies.add(any_ctx, MAINTAINER, number, title=f"Remedy {number}")
    assert listed(any_ctx, project=REPOSITORY) == [ids[1], ids[0]]
    report = send(any_ctx, collision())
    assert (report.issue.id, report.similar[0].issue.id) == (ids[1], ids[0])


@pytest.mark.parametrize("answer", [partial(decisions.resolve, fixed_in="3.9"), partial(remedies.add, title="Wait")])
def test_new_reports_go_to_the_issue_that_has_an_answer(any_ctx, answer):
    with as_released(any_ctx):
        ids = [send(any_ctx, collision(), project=name).issue.id for name in (REPOSITORY, None, None)]
        answer(any_ctx, MAINTAINER, ids[0])
        decisions.retitle(any_ctx, MAINTAINER, ids[1], "The larger one")
    assert send(any_ctx, collision(), project=REPOSITORY).issue.id == ids[0]


def test_lines_disputes_and_splits_work_as_if_they_were_new(any_ctx):
    with as_released(any_ctx):
        _, later = (send(any_ctx, prefix + NO_PLATFORM) for prefix in ("", "zebraminer: "))
        feedback.dispute(any_ctx, STRANGER, later.id, "No.")
        kept, gone = send(any_ctx, collision()), send(any_ctx, collision())
        merge.split(any_ctx, MAINTAINER, kept.issue.id, [gone.id], newcomers="follow")
    assert listed(any_ctx, q="zebraminer") == [later.issue.id]
    assert review.queue(any_ctx, MAINTAINER).disputed[0].latest[0].note == "No."
    stored = everything(any_ctx)
    with any_ctx.database.write() as connection:
        upgrade.start_again(connection)
    upgrade.upgrade_data(any_ctx.database)
    assert everything(any_ctx) == stored
    undo.undo(any_ctx, MAINTAINER, kept.issue.id, queries.get(any_ctx, STRANGER, kept.issue.id).history[0].id)
    assert send(any_ctx, collision()).issue.report_count == 3
