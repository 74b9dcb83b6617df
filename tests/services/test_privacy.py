import pytest

from app.services import catalog
from app.services.admin import health
from app.services.curation import decisions, merge
from app.services.errors import Conflict, NotFound, Unauthenticated
from app.services.issues import export, feedback, queries, remedies, search
from app.services.reports import diagnose
from app.services.reports.amend import amend
from app.services.reports.inputs import Amendment, Submission
from app.services.reports.queries import delete_report, duplicates, get_report, report_page, report_parts
from app.services.reports.submit import submit
from tests.support.pastes import (
    BOT,
    JIRA,
    KERNEL,
    MAINTAINER,
    STRANGER,
    assert_consistent,
    collision,
    everything,
    holder,
    issue_of,
    listed,
    oddity,
    send,
)

SECRET_KERNEL = f'// token = "ghp_{"a1B2" * 9}"\n{KERNEL}'


def from_repository(ctx, text, project="acme/secret", host="github.com"):
    return send(ctx, text, BOT, project=project, url=f"https://{host}/{project}/issues/1", private_repository=True)


def public_side(ctx, report):
    page = search.list_issues(ctx, STRANGER, search.IssueQuery(state="all"))
    pages = [queries.get(ctx, STRANGER, issue.id) for issue in page.items]
    return page, pages, report_page(ctx, STRANGER, report.id), health.totals(ctx), listed(ctx, q="zanzibar")


def test_private_reports_change_nothing_public(any_ctx):
    public = send(any_ctx, collision())
    decisions.resolve(any_ctx, MAINTAINER, public.issue.id)
    remedy = remedies.add(any_ctx, MAINTAINER, public.issue.id, title="Set AF_NO_DIM")
    before = public_side(any_ctx, public)
    lone = send(any_ctx, collision(device="Zanzibar"), title="zanzibar", private=True)
    from_repository(any_ctx, collision("zanzibar"))
    assert feedback.worked_for_report(any_ctx, STRANGER, lone.id, remedy.key).remedy.worked == 1
    feedback.dispute(any_ctx, STRANGER, lone.id, "zanzibar")
    assert public_side(any_ctx, public) == before
    assert send(any_ctx, collision("x")).issue.id == public.issue.id + 1
    assert len(listed(any_ctx, MAINTAINER, q="zanzibar")) == 2


def test_a_private_report_sees_the_public_issue(any_ctx):
    public = send(any_ctx, collision())
    remedies.add(any_ctx, MAINTAINER, public.issue.id, title="Set AF_NO_DIM")
    decisions.resolve(any_ctx, MAINTAINER, public.issue.id, fixed_in="3.9")
    lone = send(any_ctx, collision(), private=True)
    assert lone.known_issue.id == lone.similar[0].issue.id == public.issue.id != lone.issue.id
    assert (lone.remedies[0].title, lone.standing.kind) == ("Set AF_NO_DIM", "upgrade")


def test_a_private_issue_is_for_maintainers(any_ctx):
    issue = send(any_ctx, collision(), private=True).issue
    for read in (queries.get, queries.list_reports, queries.similar, export.issue_as_markdown):
        for caller in (STRANGER, JIRA):
            with pytest.raises(NotFound):
                read(any_ctx, caller, issue.id)
        read(any_ctx, MAINTAINER, issue.id)
    assert (listed(any_ctx, JIRA), listed(any_ctx, MAINTAINER)) == ([], [issue.id])


def test_a_private_repository_is_a_scope_of_its_own(any_ctx):
    first, second = from_repository(any_ctx, collision()), from_repository(any_ctx, collision())
    sibling = from_repository(any_ctx, collision("x"))
    others = [
        from_repository(any_ctx, collision(), "acme/other"),
        from_repository(any_ctx, collision(), host="gitlab.com"),
        send(any_ctx, collision(), project="acme/secret", url=first.source_url, private=True),
        send(any_ctx, collision(), JIRA, project="acme/secret", url=first.source_url, private=True),
    ]
    assert (second.issue.id, second.issue.report_count) == (first.issue.id, 2)
    assert [(other.issue.report_count, other.similar) for other in others] == [(1, [])] * 4
    assert [match.issue.id for match in sibling.similar] == [first.issue.id]
    assert [other.id for other in duplicates(any_ctx, BOT, second.id)] == [first.id]
    by_link = report_page(any_ctx, STRANGER, second.id)
    assert (by_link.duplicates, by_link.report.similar) == ([], [])


def test_no_decision_mixes_realms(any_ctx):
    public, lone, repo = (
        send(any_ctx, collision()),
        send(any_ctx, collision(), private=True),
        from_repository(any_ctx, collision()),
    )
    for one, other in ((public, lone), (lone, public), (lone, repo), (repo, public)):
        with pytest.raises(Conflict):
            merge.merge(any_ctx, MAINTAINER, one.issue.id, other.issue.id)
        with pytest.raises(Conflict):
            merge.mark_duplicate(any_ctx, MAINTAINER, one.id, other.id)


@pytest.mark.parametrize("parts", [{"kernel": SECRET_KERNEL}, {"kernel": KERNEL, "headers": {"a.h": SECRET_KERNEL}}])
def test_a_secret_in_the_source_makes_the_report_private(any_ctx, parts):
    sent = send(any_ctx, collision(), private=False, **parts)
    assert sent.private and "private" in sent.notice
    assert report_parts(any_ctx, STRANGER, sent.id).kernel == parts["kernel"]
    assert amend(any_ctx, holder(sent), sent.id, Amendment(private=False)).private


def test_a_report_that_turns_private_leaves_even_a_pin(any_ctx):
    first, second = send(any_ctx, collision()), send(any_ctx, collision(), title="zanzibar")
    split = merge.split(any_ctx, MAINTAINER, first.issue.id, [second.id])
    hidden = amend(any_ctx, holder(second), second.id, Amendment(kernel=SECRET_KERNEL, reproduce=False))
    assert hidden.private and hidden.issue.private and hidden.notice
    assert "zanzibar" not in repr(queries.get(any_ctx, STRANGER, split.id))
    assert listed(any_ctx, q="zanzibar") == []
    shown = amend(any_ctx, holder(second), second.id, Amendment(kernel="", private=False, reproduce=False))
    assert (shown.issue.id, listed(any_ctx, MAINTAINER)) == (first.issue.id, [first.issue.id])
    assert_consistent(any_ctx)


def test_deleting_a_lone_report_deletes_its_issues(any_ctx):
    empty = everything(any_ctx)
    sent = send(any_ctx, collision(), private=True)
    remedies.add(any_ctx, MAINTAINER, sent.issue.id, title="Try this")
    amend(any_ctx, holder(sent), sent.id, Amendment(text=collision("x"), reproduce=False))
    delete_report(any_ctx, holder(sent), sent.id)
    assert everything(any_ctx) == empty


def test_private_by_default(make_ctx):
    ctx = make_ctx(private_by_default="on")
    assert (send(ctx, collision()).private, send(ctx, collision(), private=False).private) == (True, False)


def test_anonymous_text_is_never_quotable(any_ctx):
    words = "the frobnicator rejected its widget"
    anonymous = send(any_ctx, oddity(f"{words} /buy/cheap/pills/"), url="https://spam.example/1")
    assert "pills" in anonymous.issue.title and "frobnicator" not in anonymous.issue.quotable_title
    trusted = send(any_ctx, oddity(f"{words} /usr/lib/"), JIRA)
    newest = send(any_ctx, oddity(f"{words} /opt/"), BOT)
    assert newest.issue.id == anonymous.issue.id
    assert "/usr/lib/" in newest.issue.quotable_title
    assert [other.id for other in duplicates(any_ctx, BOT, newest.id, quotable=True)] == [trusted.id]

    amend(any_ctx, holder(trusted), trusted.id, Amendment(text=oddity(f"{words} /more/pills/")))
    assert "pills" not in issue_of(any_ctx, newest).quotable_title
    assert duplicates(any_ctx, BOT, newest.id, quotable=True) == []


def test_a_closed_site_needs_a_token_for_everything(make_ctx):
    ctx = make_ctx(closed="on")
    sent = send(ctx, collision(), JIRA)
    key = sent.remedies[0].key
    calls = [
        (diagnose.diagnose, collision()),
        (submit, Submission(collision(), reproduce=False)),
        *((read, sent.id) for read in (get_report, report_page, report_parts, duplicates, feedback.dispute)),
        *(
            (read, sent.issue.id)
            for read in (queries.get, queries.list_reports, queries.similar, export.issue_as_markdown)
        ),
        (search.list_issues, search.IssueQuery()),
        (catalog.list_families,),
        (catalog.get, "macro-collision"),
        (catalog.status, "-11"),
        (feedback.worked_for_report, sent.id, key),
        (feedback.worked_for_issue, sent.issue.id, key),
        (amend, sent.id, Amendment(title="x")),
        (delete_report, sent.id),
    ]
    for function, *arguments in calls:
        with pytest.raises(Unauthenticated):
            function(ctx, holder(sent), *arguments)
        function(ctx, JIRA, *arguments)
