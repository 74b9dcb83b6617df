"""Feedback counts each reader once, and says what it did."""

from dataclasses import replace

from app.services.curation import review
from app.services.issues import feedback, queries
from app.services.reports.queries import get_report
from tests.support.pastes import MAINTAINER, STRANGER, collision, everything, send


def browser(number, address=STRANGER.client):
    return replace(STRANGER, client=address, browser=f"browser-{number:010}")


def test_readers_at_one_address_are_counted_up_to_a_limit(any_ctx):
    report = send(any_ctx, collision())
    readers = [browser(0), browser(0, "192.0.2.9"), *map(browser, range(1, 6)), browser(6, "192.0.2.9")]
    votes = [feedback.worked_for_report(any_ctx, reader, report.id, report.remedies[0].key) for reader in readers]
    assert [vote.effect for vote in votes] == ["counted", "repeated", *["counted"] * 4, "address-limit", "counted"]
    assert [vote.remedy.worked for vote in votes] == [1, 1, 2, 3, 4, 5, 5, 6]
    assert "browser-" not in everything(any_ctx)


def test_a_reader_counts_once_through_a_private_report_and_its_public_issue(any_ctx):
    public, private = send(any_ctx, collision()), send(any_ctx, collision(), private=True)
    key = public.remedies[0].key
    assert feedback.worked_for_report(any_ctx, browser(1), private.id, key).effect == "counted"
    assert queries.get(any_ctx, STRANGER, public.issue.id).remedies[0].worked == 0
    for reader in (browser(1), browser(2)):
        assert feedback.worked_for_issue(any_ctx, reader, public.issue.id, key).effect == "counted"
    assert feedback.worked_for_report(any_ctx, browser(2), private.id, key).effect == "repeated"
    assert get_report(any_ctx, STRANGER, private.id).remedies[0].worked == 2


def test_no_note_replaces_another(any_ctx):
    report, second = send(any_ctx, collision()), send(any_ctx, collision())
    said = [(STRANGER, "one"), (STRANGER, "two"), (STRANGER, "two"), *((browser(n), f"b{n}") for n in range(5))]
    effects = [feedback.dispute(any_ctx, reader, report.id, note) for reader, note in said]
    assert effects == ["counted", "repeated", "repeated", *["counted"] * 4, "address-limit"]
    feedback.dispute(any_ctx, STRANGER, second.id, "three")
    [entry] = review.queue(any_ctx, MAINTAINER).disputed
    assert entry.count == 5
    assert {each.note for each in entry.latest} == {"one\n\ntwo", "three", "b0", "b1", "b2", "b3\n\nb4"}
