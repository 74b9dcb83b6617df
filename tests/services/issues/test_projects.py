"""A project has one identity, whichever of its names a report comes with."""

from app.services.curation import decisions, merge
from app.services.issues import remedies, search
from app.services.issues.search import IssueQuery
from tests.support.pastes import BOT, MAINTAINER, NO_PLATFORM, STRANGER, assert_consistent, collision, listed, send


def test_a_paste_gets_the_merge_the_remedy_and_the_fix_of_its_repositorys_issue(any_ctx):
    merged, kept = (send(any_ctx, collision(macro), BOT, project="ArrayFire/ArrayFire").issue for macro in "ab")
    merge.merge(any_ctx, MAINTAINER, merged.id, kept.id)
    remedies.add(any_ctx, MAINTAINER, kept.id, title="Patch it")
    decisions.resolve(any_ctx, MAINTAINER, kept.id, fixed_in="3.9")
    for named in (None, "arrayfire"):
        pasted = send(any_ctx, collision("a"), project=named)
        assert (pasted.issue.id, pasted.remedies[0].title, pasted.standing.kind) == (kept.id, "Patch it", "upgrade")
    assert_consistent(any_ctx)


def test_a_repository_that_has_moved_is_one_project(ctx):
    old, new = (send(ctx, collision(), project=name).issue for name in ("ggerganov/llama.cpp", "ggml-org/llama.cpp"))
    assert old.id == new.id


def test_two_owners_projects_of_one_name_stay_apart(any_ctx):
    names = (None, "ana/arrayfire", "ana/solver", "bo/solver", "solver")
    ids = [send(any_ctx, collision(), project=name).issue.id for name in names]
    assert len(set(ids)) == len(names)
    assert listed(any_ctx, project="ArrayFire") == listed(any_ctx, project="arrayfire/arrayfire") == ids[:1]


def test_the_filter_counts_and_ranks_by_the_projects_own_reports(any_ctx):
    for project in ("a/b", "c/d", "c/d", "c/d"):
        shared = send(any_ctx, NO_PLATFORM, project=project).issue.id
    own, _ = (send(any_ctx, collision(), project="a/b").issue.id for _ in range(2))
    first = search.list_issues(any_ctx, MAINTAINER, IssueQuery(project="a/b", limit=1))
    second = search.list_issues(any_ctx, MAINTAINER, IssueQuery(project="a/b", limit=1, cursor=first.next))
    rows = [(each.id, each.project_report_count, each.report_count) for each in first.items + second.items]
    assert (rows, second.next) == ([(own, 2, 2), (shared, 1, 4)], None)
    assert listed(any_ctx) == [shared, own]
    assert listed(any_ctx, project="a/b", q="clGetPlatformIDs", sort="new") == [shared]


def test_only_maintainers_are_offered_private_projects(any_ctx):
    send(any_ctx, collision())
    send(any_ctx, collision(), project="acme/secret", private=True)
    assert search.list_projects(any_ctx, STRANGER) == ["arrayfire/arrayfire"]
    assert search.list_projects(any_ctx, MAINTAINER) == ["acme/secret", "arrayfire/arrayfire"]
