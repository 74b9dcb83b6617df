"""Submissions that share a transaction are answered, grouped and refused as if each had come alone."""

import threading

import pytest

from app.services.errors import Invalid, Unavailable
from app.services.reports import intake, queries, submit
from app.services.reports.inputs import Submission
from tests.support.pastes import STRANGER, collision


def together(ctx, texts):
    """The answers to texts that are all waiting when their batch begins."""
    line, all_waiting = intake.Intake(ctx), threading.Event()
    line._thread.submit(all_waiting.wait)
    answers = [line.submit(STRANGER, Submission(text=text)) for text in texts]
    all_waiting.set()
    return answers


def test_one_bug_makes_one_issue_and_a_bad_paste_is_refused_alone(any_ctx):
    empty, *sent = together(any_ctx, [" ", *(collision(seed=seed) for seed in range(40))])
    with pytest.raises(Invalid):
        empty.result(60)
    issues = [answer.result(60).issue for answer in sent]
    assert [(issue.id, issue.report_count) for issue in issues] == [(issues[0].id, count) for count in range(1, 41)]


def test_a_report_that_cannot_be_stored_costs_the_others_nothing(any_ctx, monkeypatch):
    store = submit.store

    def faulty(ctx, connection, draft):
        stored = store(ctx, connection, draft)
        if "poison" in draft.parts.text:
            raise RuntimeError("a fault")
        return stored

    monkeypatch.setattr(submit, "store", faulty)
    first, spoilt, last = together(any_ctx, [collision(), f"poison\n{collision()}", collision()])
    assert isinstance(spoilt.exception(60), RuntimeError)
    assert last.result(60).issue.report_count == 2
    assert queries.get(any_ctx, STRANGER, first.result().id).issue.report_count == 2


def test_a_locked_database_refuses_the_whole_batch(make_ctx):
    ctx = make_ctx(database_timeout=0.1)
    assert ctx.secret
    with ctx.database.write():
        errors = [answer.exception(60) for answer in together(ctx, [collision(), collision("x")])]
    assert [type(error) for error in errors] == [Unavailable, Unavailable]
