import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest

from app.services import tokens
from app.services.access import Caller
from app.services.admin import export
from app.services.curation import decisions, merge, review, undo
from app.services.curation.reports import give_family, set_driver
from app.services.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from app.services.issues import feedback, queries, regressions, regroup, remedies
from app.services.reports.amend import amend
from app.services.reports.inputs import Amendment, Patterns
from app.services.reports.queries import delete_report, get_report
from app.store.types import now
from tests.support.pastes import (
    BOT,
    HEALTHY,
    JIRA,
    MAINTAINER,
    STRANGER,
    assert_consistent,
    collision,
    everything,
    family,
    issue_of,
    listed,
    oddity,
    send,
)


def page(ctx, issue_id):
    return queries.get(ctx, MAINTAINER, issue_id)


def undo_last(ctx, issue_id):
    event = next(event for event in page(ctx, issue_id).history if event.undoable)
    return undo.undo(ctx, MAINTAINER, issue_id, event.id)


def test_a_merge_redirects_reports_newcomers_remedies_and_search(any_ctx):
    a, b = send(any_ctx, collision("alpha")).issue, send(any_ctx, collision("beta")).issue
    remedy = remedies.add(any_ctx, MAINTAINER, a.id, title="Try this")
    feedback.worked_for_issue(any_ctx, STRANGER, a.id, remedy.key)
    assert merge.merge(any_ctx, MAINTAINER, a.id, b.id).issue.report_count == 2
    newcomer = send(any_ctx, collision("alpha"))
    assert (newcomer.issue.id, newcomer.issue.title, newcomer.similar) == (b.id, b.title, [])
    assert (newcomer.remedies[0].title, newcomer.remedies[0].worked) == ("Try this", 1)
    assert page(any_ctx, a.id).issue.id == b.id
    assert [group.facts["macro"] for group in page(any_ctx, b.id).grouping] == ["beta", "alpha"]
    assert listed(any_ctx) == listed(any_ctx, q="alpha") == [b.id]
    with pytest.raises(Conflict):
        merge.merge(any_ctx, MAINTAINER, b.id, a.id)

    assert undo_last(any_ctx, b.id).report_count == 1
    assert (issue_of(any_ctx, newcomer).id, page(any_ctx, a.id).issue.report_count) == (a.id, 2)
    assert not page(any_ctx, b.id).remedies[0].by_maintainer
    assert_consistent(any_ctx)


def test_the_first_of_two_merges_can_be_undone(any_ctx):
    a, b, c = (send(any_ctx, collision(macro)) for macro in "abc")
    merge.merge(any_ctx, MAINTAINER, a.issue.id, b.issue.id)
    merge.merge(any_ctx, MAINTAINER, b.issue.id, c.issue.id)
    first = page(any_ctx, c.issue.id).history[-1]
    undo.undo(any_ctx, MAINTAINER, c.issue.id, first.id)
    assert [issue_of(any_ctx, report).id for report in (a, b, c)] == [a.issue.id, c.issue.id, c.issue.id]
    with pytest.raises(Conflict, match="already"):
        undo.undo(any_ctx, MAINTAINER, c.issue.id, first.id)


@pytest.mark.parametrize("newcomers", ["stay", "follow"])
def test_a_split_sticks_and_can_be_undone(any_ctx, newcomers):
    kept, gone = send(any_ctx, collision()), send(any_ctx, collision(device="Vega"))
    old = kept.issue.id
    new = merge.split(any_ctx, MAINTAINER, old, [gone.id], newcomers=newcomers).id
    newcomer = send(any_ctx, collision())
    assert newcomer.issue.id == (new if newcomers == "follow" else old)
    amend(any_ctx, MAINTAINER, kept.id, Amendment(title="changed"))
    regroup.regroup(any_ctx, MAINTAINER)
    assert (issue_of(any_ctx, kept).id, issue_of(any_ctx, gone).id) == (old, new)
    assert page(any_ctx, new).history[0].other_issue_id == old

    assert undo_last(any_ctx, new).id == old
    assert not get_report(any_ctx, STRANGER, gone.id).pinned
    assert send(any_ctx, collision()).issue.report_count == 4
    assert_consistent(any_ctx)


def test_a_split_needs_some_but_not_all_of_the_issues_reports(ctx):
    one, other = send(ctx, collision()), send(ctx, collision("x"))
    for chosen in ([], [one.id], [other.id], ["nonsense"]):
        with pytest.raises(Invalid):
            merge.split(ctx, MAINTAINER, one.issue.id, chosen)


def test_one_report_is_marked_a_duplicate_and_then_not(any_ctx):
    vague, original = send(any_ctx, HEALTHY), send(any_ctx, collision())
    assert merge.mark_duplicate(any_ctx, BOT, vague.id, original.id).report_count == 2
    assert undo_last(any_ctx, original.issue.id).report_count == 1
    assert issue_of(any_ctx, vague) is None
    made = merge.mark_duplicate(any_ctx, BOT, original.id, vague.id)
    assert issue_of(any_ctx, vague).id == issue_of(any_ctx, original).id == made.id
    alone = merge.mark_not_duplicate(any_ctx, BOT, original.id)
    assert alone.id != made.id
    assert merge.mark_not_duplicate(any_ctx, BOT, original.id).id == alone.id
    assert_consistent(any_ctx)


@pytest.mark.parametrize(
    ("decide", "field", "value"),
    [
        (lambda *call: decisions.retitle(*call, " Mine "), "title", "Mine"),
        (lambda *call: decisions.set_family(*call, "Macro-Collision"), "family", "macro-collision"),
        (lambda *call: decisions.resolve(*call, note="Done", fixed_in="2.0"), "state", "resolved"),
        (decisions.ignore, "state", "ignored"),
        (
            lambda *call: decisions.link_upstream(*call, "https://example.org/9"),
            "upstream_url",
            "https://example.org/9",
        ),
    ],
)
def test_a_decision_outlives_reports_and_regroups_until_it_is_undone(any_ctx, decide, field, value):
    before = send(any_ctx, oddity()).issue
    assert getattr(decide(any_ctx, MAINTAINER, before.id), field) == value
    send(any_ctx, oddity(), JIRA, title="another")
    regroup.regroup(any_ctx, MAINTAINER)
    now_shown = page(any_ctx, before.id)
    assert getattr(now_shown.issue, field) == value
    assert [event.actor for event in now_shown.history] == ["maintainer"]
    assert getattr(undo_last(any_ctx, before.id), field) == getattr(before, field) != value
    assert [(event.kind == "undo", event.undone) for event in page(any_ctx, before.id).history] == [
        (True, False),
        (False, True),
    ]


def test_changes_to_one_thing_are_undone_in_order(any_ctx):
    issue, other = send(any_ctx, collision()).issue, send(any_ctx, collision("x")).issue
    decisions.resolve(any_ctx, MAINTAINER, issue.id, note="Done", fixed_in="4")
    decisions.reopen(any_ctx, MAINTAINER, issue.id)
    first = page(any_ctx, issue.id).history[-1].id
    with pytest.raises(Conflict, match="later"):
        undo.undo(any_ctx, MAINTAINER, issue.id, first)
    for issue_id, event_id in ((other.id, first), (issue.id, 10**30)):
        with pytest.raises(NotFound):
            undo.undo(any_ctx, MAINTAINER, issue_id, event_id)
    assert undo_last(any_ctx, issue.id).note == "Done"
    assert send(any_ctx, collision(version="4.0")).issue.state == "regressed"


def test_a_family_set_by_hand_brings_its_remedies(any_ctx):
    sent = send(any_ctx, f"ArrayFire v3.8.0 (OpenCL)\n{oddity()}")
    decisions.set_family(any_ctx, MAINTAINER, sent.issue.id, "macro-collision")
    titles = [remedy.title for remedy in get_report(any_ctx, STRANGER, sent.id).remedies]
    assert titles[0] == "Rename the macro" and "Update ArrayFire, or send its developers this diagnosis" in titles
    assert not [title for title in titles if "<" in title]
    assert listed(any_ctx, family="macro-collision", stage="kernel") == [sent.issue.id]


def test_older_versions_are_told_to_upgrade_and_newer_ones_regress(any_ctx):
    issue = send(any_ctx, collision()).issue
    assert decisions.resolve(any_ctx, MAINTAINER, issue.id, fixed_in="v3.10").fixed_in_part == "application"
    older = send(any_ctx, collision(version="3.9.5"))
    assert (older.issue.state, older.standing.kind) == ("resolved", "upgrade")
    assert "3.9.5" in older.standing.message
    unknown = send(any_ctx, collision().partition("\n")[2], project="arrayfire")
    assert (unknown.issue.id, unknown.issue.state, unknown.standing.kind) == (issue.id, "resolved", "resolved")
    newer = send(any_ctx, collision(version="3.10.0"))
    assert (newer.issue.state, newer.standing.kind) == ("regressed", "regression")
    assert page(any_ctx, issue.id).history[0].actor is None
    assert listed(any_ctx, state="open") == listed(any_ctx, state="regressed") == [issue.id]


def test_a_drivers_bug_is_fixed_in_a_version_of_the_driver(any_ctx):
    patterns = Patterns([family("widget", "frobnicator", stage="toolchain")], "test")

    def on(driver):
        return send(
            any_ctx, f"ArrayFire v99.0 (OpenCL)\nPlatform Version  {driver}\n{oddity()}", BOT, patterns=patterns
        )

    issue = on("OpenCL 3.0 PoCL 3.1").issue
    assert decisions.resolve(any_ctx, MAINTAINER, issue.id, fixed_in="PoCL 5.0").fixed_in_part == "driver"
    assert on("OpenCL 3.0 PoCL 4.0").standing.kind == "upgrade"
    assert on("OpenCL 1.1 Mesa 22.3.6 Clover").issue.state == "resolved"
    assert on("OpenCL 3.0 PoCL 6.0").issue.state == "regressed"


def test_a_shared_bugs_fix_is_not_compared_with_other_programs_versions(ctx):
    patterns = Patterns([family("widget", "frobnicator", stage="toolchain")], "test")

    def on(banner):
        return send(ctx, f"{banner}\n{oddity()}".replace("input.cl", "k.cl"), BOT, patterns=patterns)

    issue = on("ArrayFire v3.8.0 (OpenCL)").issue
    decisions.resolve(ctx, MAINTAINER, issue.id, fixed_in="3.9", fixed_in_part="application")
    other = on("hashcat (v6.2.6) starting")
    assert (other.version, other.issue.id, other.issue.state) == ("6.2.6", issue.id, "resolved")
    on("Platform Version  OpenCL 3.0 PoCL 3.1")
    decisions.resolve(ctx, MAINTAINER, issue.id, fixed_in="5.0", fixed_in_part="driver")
    assert on("Platform Version  OpenCL 1.1 Mesa 22.3.6 Clover").issue.state == "resolved"
    assert on("Platform Version  OpenCL 3.0 PoCL 6.0").issue.state == "regressed"


def test_without_a_version_any_later_report_regresses(any_ctx):
    issue = send(any_ctx, collision()).issue
    decisions.resolve(any_ctx, MAINTAINER, issue.id)
    assert send(any_ctx, collision(), BOT, created_at=now() - timedelta(days=9)).issue.state == "resolved"
    assert send(any_ctx, collision()).issue.state == "regressed"
    with pytest.raises(Invalid, match="version number"):
        decisions.resolve(any_ctx, MAINTAINER, issue.id, fixed_in="master")


def test_versions_are_in_order():
    ascending = [
        "0.9",
        "1.0-dev",
        "1.0a1",
        "1.0-beta.2",
        "1.0rc1",
        "1.0-rc2",
        "v1",
        "1.0.1",
        "x64 1.9",
        "Mesa 1.10",
        "b2000",
    ]
    parsed = [regressions.parse(text) for text in ascending]
    assert parsed == sorted(set(parsed))
    assert regressions.parse("release-4.2.0") == regressions.parse("4.2+55~gabc")
    assert regressions.parse("commit 3fa9c1e") is None


def test_a_maintainers_remedy_comes_first_and_counts_each_reader_once(any_ctx):
    issue = send(any_ctx, collision()).issue
    key = remedies.add(any_ctx, MAINTAINER, issue.id, title="Patch it", command="make\r\nmake install").key
    report = send(any_ctx, collision())
    assert (report.remedies[0].key, report.remedies[0].command) == (key, "make\nmake install")
    for caller in (STRANGER, STRANGER, Caller(client="192.0.2.9")):
        feedback.worked_for_report(any_ctx, caller, report.id, key)
    feedback.worked_for_issue(any_ctx, STRANGER, issue.id, report.remedies[1].key)
    remedies.edit(any_ctx, MAINTAINER, issue.id, key, title="Rebuild")
    assert [(r.title, r.worked) for r in page(any_ctx, issue.id).remedies[:2]] == [
        ("Rebuild", 2),
        (report.remedies[1].title, 1),
    ]
    assert listed(any_ctx, q="rebuild") == [issue.id]
    assert "192.0.2" not in everything(any_ctx)
    remedies.remove(any_ctx, MAINTAINER, issue.id, key)
    with pytest.raises(NotFound):
        feedback.worked_for_report(any_ctx, STRANGER, report.id, key)
    undo_last(any_ctx, issue.id)
    undo_last(any_ctx, issue.id)
    assert page(any_ctx, issue.id).remedies[0].title == "Patch it"


def test_the_review_queue_puts_the_most_frequent_first(any_ctx):
    once, twice, lone = send(any_ctx, collision("x")), send(any_ctx, collision()), send(any_ctx, HEALTHY)
    rare = send(any_ctx, oddity("a gadget melted")).issue
    common, _ = (send(any_ctx, oddity()).issue for _ in range(2))
    for report, caller in ((twice, STRANGER), (twice, JIRA), (lone, JIRA), (once, STRANGER), (once, STRANGER)):
        feedback.dispute(any_ctx, caller, report.id, "It is the driver")
    queue = review.queue(any_ctx, MAINTAINER)
    assert [(item.latest[0].report.id, item.count) for item in queue.disputed] == [
        (twice.id, 2),
        (once.id, 1),
        (lone.id, 1),
    ]
    assert [issue.id for issue in queue.unrecognized] == [common.id, rare.id]
    review.dismiss_all(any_ctx, MAINTAINER, twice.id)
    review.dismiss_all(any_ctx, MAINTAINER, lone.id)
    decisions.ignore(any_ctx, MAINTAINER, common.id)
    queue = review.queue(any_ctx, MAINTAINER)
    assert ([item.issue.id for item in queue.disputed], len(queue.unrecognized)) == ([once.issue.id], 1)


def test_nothing_is_decided_without_the_role(ctx):
    a, b = send(ctx, collision()), send(ctx, collision("x"))
    calls = [
        *(
            (f, a.issue.id, "x")
            for f in (decisions.retitle, decisions.set_family, decisions.link_upstream, remedies.remove)
        ),
        *((f, a.issue.id) for f in (decisions.resolve, decisions.ignore, decisions.reopen)),
        (merge.merge, a.issue.id, b.issue.id),
        (merge.split, a.issue.id, [a.id]),
        (merge.mark_duplicate, a.id, b.id),
        (merge.mark_not_duplicate, a.id),
        (undo.undo, a.issue.id, 1),
        (lambda *call: remedies.add(*call, title="x"), a.issue.id),
        (lambda *call: remedies.edit(*call, title="x"), a.issue.id, "m1"),
        (review.dismiss_all, a.id),
        (lambda *call: review.dismiss(*call, report_ids=[a.id]),),
        (review.restore, 1),
        (give_family, a.id, "no-platform"),
        (set_driver, a.id, "pocl"),
        (tokens.create, "me", "maintain"),
        (tokens.revoke, "me"),
        (export.restore, []),
        *((f,) for f in (review.queue, tokens.list_tokens, export.export, regroup.regroup)),
    ]
    for function, *arguments in calls:
        for caller, error in ((STRANGER, Unauthenticated), (JIRA, Forbidden)):
            with pytest.raises(error):
                function(ctx, caller, *arguments)


def random_step(ctx, rng, sent):
    """Take one step, and return its name unless it conflicted with the steps before."""
    one, other = (get_report(ctx, MAINTAINER, report.id) for report in rng.sample(sent, 2))
    text = rng.choice([HEALTHY, *(collision(macro, device=f"Radeon {rng.randrange(3)}") for macro in "abcd")])
    private = rng.random() < 0.2
    steps = {
        "submit": lambda: sent.append(
            send(ctx, text, rng.choice([STRANGER, JIRA]), title=rng.choice([None, "t"]), private=private)
        ),
        "amend": lambda: amend(ctx, MAINTAINER, one.id, Amendment(text=text, reproduce=False)),
        "hide": lambda: amend(ctx, MAINTAINER, one.id, Amendment(private=private, reproduce=False)),
        "move": lambda: merge.mark_duplicate(ctx, MAINTAINER, one.id, other.id),
    }
    if len(sent) > 6:
        steps["delete"] = lambda: delete_report(ctx, MAINTAINER, sent.pop(rng.randrange(len(sent))).id)
    if one.issue and other.issue:
        steps["merge"] = lambda: merge.merge(ctx, MAINTAINER, one.issue.id, other.issue.id)
    if one.issue and one.issue.report_count > 1:
        newcomers = rng.choice(merge.NEWCOMERS)
        steps["split"] = lambda: merge.split(ctx, MAINTAINER, one.issue.id, [one.id], newcomers=newcomers)
    if one.issue and (events := [event for event in page(ctx, one.issue.id).history if event.undoable]):
        event = rng.choice(events)
        steps[f"undo {event.kind}"] = lambda: undo.undo(ctx, MAINTAINER, one.issue.id, event.id)
    name = rng.choice(list(steps))
    with suppress(Conflict):
        steps[name]()
        return name


def test_counters_and_redirects_survive_any_order_of_decisions(any_ctx):
    rng, sent = random.Random(1), [send(any_ctx, collision(macro)) for macro in "aabbc"]
    taken = Counter()
    for _ in range(120):
        taken[random_step(any_ctx, rng, sent)] += 1
        assert_consistent(any_ctx)
    undone = [f"undo {kind}" for kind in ("move", "merge", "split")]
    assert {"submit", "amend", "hide", "delete", "move", "merge", "split", *undone} <= taken.keys()
    assert taken[None] < 40
