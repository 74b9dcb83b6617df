"""Nothing of a deleted report stays in the database."""

from pathlib import Path

import pytest

from app.services.curation import decisions, merge
from app.services.issues import feedback, queries
from app.services.reports.queries import delete_report
from tests.support.pastes import BOT, MAINTAINER, NO_PLATFORM, STRANGER, assert_consistent, collision, everything, send

OWN = {"project": "zebraco/quagga", "title": "Quagga fails", "url": "https://zebraco.test/1"}


@pytest.mark.parametrize("privacy", [{}, {"private": True}, {"private_repository": True}], ids=str)
def test_no_word_of_it_stays_after_any_decisions(any_ctx, privacy):
    texts = [collision("quagga"), collision("quagga"), collision(device="Quagga 9"), f"quagga: {NO_PLATFORM}"]
    send(any_ctx, NO_PLATFORM)
    sent = [send(any_ctx, text, BOT, **OWN, **privacy, reproduce=True) for text in texts]
    feedback.dispute(any_ctx, STRANGER, sent[0].id, "Quagga again")
    decisions.resolve(any_ctx, MAINTAINER, sent[0].issue.id, fixed_in="2.0")
    if "private" not in privacy:
        merge.split(any_ctx, MAINTAINER, sent[0].issue.id, [sent[1].id], newcomers="follow")
        merge.merge(any_ctx, MAINTAINER, sent[2].issue.id, sent[0].issue.id)
        merge.mark_duplicate(any_ctx, MAINTAINER, sent[3].id, sent[0].id)
    for report in sent:
        delete_report(any_ctx, MAINTAINER, report.id)
    stored = everything(any_ctx).encode()
    if any_ctx.database.dialect == "sqlite":
        stored += b"".join(path.read_bytes() for path in Path(any_ctx.database.location).parent.iterdir())
    # The full-text index stores a word without the letters that it shares with the word before.
    assert [word for word in (b"ebraco", b"uagga") if word in stored] == []
    assert_consistent(any_ctx)


@pytest.mark.parametrize("privacy", [{}, {"private_repository": True}], ids=str)
def test_the_next_report_of_the_bug_still_gets_the_decisions(any_ctx, privacy):
    gone, other = (send(any_ctx, collision(macro), BOT, **OWN, **privacy) for macro in "ab")
    decisions.retitle(any_ctx, MAINTAINER, gone.issue.id, "Mine")
    delete_report(any_ctx, MAINTAINER, gone.id)
    assert "zebraco" not in queries.get(any_ctx, MAINTAINER, gone.issue.id).scope
    merge.merge(any_ctx, MAINTAINER, other.issue.id, gone.issue.id)
    issue = send(any_ctx, collision("a"), BOT, **OWN, **privacy).issue
    assert (issue.id, issue.title) == (gone.issue.id, "Mine")
