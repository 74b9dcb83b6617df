"""The rules change by giving a second context on the same database other family files."""

import pytest

from app.services.curation import decisions, merge, undo
from app.services.issues import queries, regroup
from app.services.reports import from_build
from app.services.reports.inputs import Patterns
from app.services.reports.queries import get_report
from app.settings import SettingsError
from tests.support.pastes import (
    BOT,
    KERNEL,
    MAINTAINER,
    assert_consistent,
    collision,
    everything,
    families_folder,
    family,
    issue_of,
    listed,
    oddity,
    send,
)

COARSE = family("widget", "frobnicator")
FINE = family("widget", r"frobnicator rejected (?P<part>\w+)", identity=["part"])
NUT, BOLT = oddity("frobnicator rejected nut"), oddity("frobnicator rejected bolt")


@pytest.fixture
def under(make_ctx, database_url, tmp_path_factory):
    def open_with(*families):
        folder = families_folder(tmp_path_factory.mktemp("rules") / "families", *families)
        return make_ctx(database_url=database_url, families_dir=folder)

    return open_with


def checked_regroup(ctx):
    """Regroup, and check that the dry run foretold it and that nothing is left to do."""
    before = everything(ctx)
    foretold = regroup.regroup(ctx, MAINTAINER, dry_run=True)
    assert everything(ctx) == before
    assert regroup.regroup(ctx, MAINTAINER) == foretold
    assert regroup.regroup(ctx, MAINTAINER) == regroup.Outcome(read=foretold.read)
    assert_consistent(ctx)
    return foretold


def test_an_issue_follows_its_bug_to_a_new_fingerprint(under):
    sent = send(under(), NUT)
    new = under(FINE)
    assert issue_of(new, sent).family is None
    outcome = checked_regroup(new)
    assert (outcome.rediagnosed, outcome.moves) == (1, {})
    assert (issue_of(new, sent).id, issue_of(new, sent).title) == (sent.issue.id, "The widget")
    assert send(new, NUT).issue.id == sent.issue.id


def test_a_finer_rule_splits_and_the_majority_keeps_the_issue(under):
    old = under(COARSE)
    bolt, nut, _ = send(old, BOLT), send(old, NUT), send(old, NUT)
    decisions.retitle(old, MAINTAINER, nut.issue.id, "Mine")
    new = under(FINE)
    assert [(move.from_issue, move.to_issue, n) for move, n in checked_regroup(new).moves.items()] == [
        (nut.issue.id, None, 1)
    ]
    assert (issue_of(new, nut).title, issue_of(new, nut).report_count) == ("Mine", 2)
    assert issue_of(new, bolt).id == send(new, BOLT).issue.id != nut.issue.id


def test_a_coarser_rule_joins_and_the_emptied_url_redirects(under):
    old = under()
    nut, bolt = send(old, NUT), send(old, BOLT)
    decisions.resolve(old, MAINTAINER, bolt.issue.id)
    new = under(COARSE)
    assert checked_regroup(new).moves.total() == 1
    page = queries.get(new, MAINTAINER, nut.issue.id)
    assert (page.issue.id, page.issue.report_count, page.issue.state) == (bolt.issue.id, 2, "resolved")


def test_newcomers_that_came_before_the_regroup_join_the_curated_issue(under):
    old, new = under(), under(FINE)
    first = send(old, NUT)
    decisions.retitle(old, MAINTAINER, first.issue.id, "Mine")
    newcomer = send(new, NUT)
    assert checked_regroup(new).merges == {newcomer.issue.id: first.issue.id}
    assert (issue_of(new, newcomer).title, send(new, NUT).issue.report_count) == ("Mine", 3)


def test_two_curated_issues_are_never_joined(under):
    old = under()
    sent = [send(old, NUT), send(old, BOLT)]
    for report in sent:
        decisions.retitle(old, MAINTAINER, report.issue.id, "Mine")
    new = under(COARSE)
    assert checked_regroup(new).kept == 1
    assert [issue_of(new, report).id for report in sent] == [report.issue.id for report in sent]


def test_a_merge_outlives_new_fingerprints_and_can_still_be_undone(under):
    old = under()
    nut, bolt = send(old, NUT), send(old, BOLT)
    merge.merge(old, MAINTAINER, nut.issue.id, bolt.issue.id)
    new = under(FINE)
    assert checked_regroup(new).moves == {}
    newcomer = send(new, NUT)
    assert (newcomer.issue.id, newcomer.issue.report_count) == (bolt.issue.id, 3)
    undo.undo(new, MAINTAINER, bolt.issue.id, queries.get(new, MAINTAINER, bolt.issue.id).history[0].id)
    assert issue_of(new, newcomer).id == issue_of(new, nut).id == nut.issue.id


@pytest.mark.parametrize("newcomers", ["stay", "follow"])
def test_a_split_outlives_new_fingerprints(under, newcomers):
    old = under()
    kept, gone = send(old, NUT), send(old, NUT)
    split = merge.split(old, MAINTAINER, kept.issue.id, [gone.id], newcomers=newcomers)
    new = under(FINE)
    checked_regroup(new)
    assert (issue_of(new, kept).id, issue_of(new, gone).id) == (kept.issue.id, split.id)
    assert send(new, NUT).issue.id == (split.id if newcomers == "follow" else kept.issue.id)


def test_a_new_stage_changes_the_scope_but_not_the_privacy(under):
    old = under()
    sent = [send(old, NUT, project="a/b"), send(old, NUT, project="c/d"), send(old, NUT, private=True)]
    new = under(family("widget", "frobnicator", stage="toolchain"))
    checked_regroup(new)
    assert [issue_of(new, report).report_count for report in sent] == [2, 2, 1]
    assert len(listed(new)) == 1


def test_a_projects_patterns_and_a_workers_log_are_read_again(under):
    ctx = under()
    own = send(ctx, NUT, BOT, patterns=Patterns([FINE], "test"))
    built = send(ctx, kernel=KERNEL)
    with ctx.database.write() as connection:
        from_build.learn(ctx, connection, built.id, collision())
    steps = []
    assert regroup.regroup(ctx, MAINTAINER, progress=lambda *step: steps.append(step)).rediagnosed == 0
    assert steps == [(1, 2), (2, 2)]
    assert [get_report(ctx, MAINTAINER, report.id).family for report in (own, built)] == ["widget", "macro-collision"]


def test_a_bad_family_file_is_the_operators_error(make_ctx, tmp_path):
    ctx = make_ctx(families_dir=families_folder(tmp_path / "families", family("widget", "x", stage="nowhere")))
    with pytest.raises(SettingsError, match=r"widget\.toml: stage"):
        send(ctx, NUT)
