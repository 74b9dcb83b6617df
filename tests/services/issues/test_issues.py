import itertools
import json
from collections import defaultdict
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.services import catalog
from app.services.curation import decisions
from app.services.errors import Invalid, NotFound
from app.services.issues import queries, search
from app.services.issues.search import IssueQuery
from app.services.reports.queries import get_report
from app.store import listing
from app.store.types import now
from tests.support import needs
from tests.support.pastes import BOT, MAINTAINER, STRANGER, collision, listed, oddity, send


def days_ago(ctx, text, days, **fields):
    return send(ctx, text, BOT, created_at=now() - timedelta(days=days), **fields)


@pytest.fixture
def three(any_ctx):
    """The ids of a large old issue, one that was reported last, and the newest."""
    large, *_ = (days_ago(any_ctx, collision("alpha"), days) for days in (40, 3, 3))
    last, _ = (days_ago(any_ctx, collision("beta"), days, project="a/b") for days in (20, 0))
    newest = days_ago(any_ctx, oddity("Übergröße in cl_khr_widgets 22.3.6"), 2, title="Blank window")
    return large.issue.id, last.issue.id, newest.issue.id


def test_sorts(any_ctx, three):
    large, last, newest = three
    assert listed(any_ctx) == [large, last, newest]
    assert listed(any_ctx, sort="recent") == [last, newest, large]
    assert listed(any_ctx, sort="new") == [newest, last, large]


@pytest.mark.parametrize("few", [0, 200], ids=["walked", "looked-up"])
def test_filters(any_ctx, three, monkeypatch, few):
    monkeypatch.setattr(listing, "_FEW", few)
    large, last, newest = three
    assert listed(any_ctx, family="macro-collision") == listed(any_ctx, stage="kernel") == [large, last]
    assert listed(any_ctx, family="unrecognized") == [newest]
    assert listed(any_ctx, driver=" Clover ", project="A/B") == [last]
    assert listed(any_ctx, driver="nvidia") == listed(any_ctx, family="no\0such") == []
    decisions.ignore(any_ctx, MAINTAINER, large)
    decisions.resolve(any_ctx, MAINTAINER, last)
    by_state = {state: listed(any_ctx, state=state) for state in ("", "open", "resolved", "ignored", "all")}
    assert by_state == {
        "": [last, newest],
        "open": [newest],
        "resolved": [last],
        "ignored": [large],
        "all": list(three),
    }


def test_search(any_ctx, three):
    large, last, newest = three
    assert listed(any_ctx, q="ALPHA") == listed(any_ctx, q="macro, alph") == [large]
    assert listed(any_ctx, q="macro-collision") == [large, last]
    assert listed(any_ctx, q="macro", project="a/b") == [last]
    for query in ("ubergrosse", "Übergröße", "cl_khr_widgets", "22.3", "22.3.6", '"blank window"'):
        assert listed(any_ctx, q=query) == [newest], query
    for query in ("alpha beta", "alpha OR beta", "22.4", "*", "' | !(", 'NEAR(a b) "', "words:alpha", "\0\ud800"):
        assert listed(any_ctx, q=query) == [], query
    decisions.retitle(any_ctx, MAINTAINER, last, "Flickering")
    assert listed(any_ctx, q="flickering") == [last]


def test_a_compilers_line_is_found_whatever_its_path(any_ctx):
    issue = send(any_ctx, oddity()).issue.id
    send(any_ctx, oddity("the frobnicator lost its gadget"))
    for place in ("/tmp/x/blur.cl:81:7:", r"C:\Temp\OCL12.cl(81):", '"OCL9.cl", line 81:', "12:00:59 <kernel>:81:7:"):
        assert listed(any_ctx, q=f"{place} error: the frobnicator rejected its widget") == [issue], place
    assert listed(any_ctx, q="blur.cl:81:7: error: the frobnicator rejected its sprocket") == []
    assert listed(any_ctx, q="blur.cl:81:7: error") == []


def test_any_search_is_safe(any_ctx, three):
    @given(st.text(st.characters() | st.sampled_from("\"'*:&|()\\-.^\0\ud800 1a"), max_size=30))
    def search_for(query):
        assert set(listed(any_ctx, q=query)) <= set(three)

    search_for()


def test_private_matches_do_not_crowd_out_public_ones(any_ctx, monkeypatch):
    monkeypatch.setattr("app.store.search.NEWEST", 2)
    public = send(any_ctx, collision()).issue.id
    for _ in range(3):
        send(any_ctx, collision(), private=True)
    assert listed(any_ctx, q="dim") == [public]


@pytest.mark.parametrize("sort", search.SORTS)
def test_paging_visits_each_issue_once(any_ctx, sort):
    time = now()
    for number in range(7):
        send(any_ctx, collision(f"m{number % 6}"), BOT, private=number in (2, 3), created_at=time)
    seen, cursor = [], None
    while cursor or not seen:
        page = search.list_issues(any_ctx, MAINTAINER, IssueQuery(sort=sort, cursor=cursor, limit=2))
        seen, cursor = seen + [issue.id for issue in page.items], page.next
    assert seen == listed(any_ctx, MAINTAINER, sort=sort)
    assert len(set(seen)) == 6


@pytest.mark.parametrize(
    "query", [{"sort": "x"}, {"state": "x"}, {"stage": "x"}, {"cursor": "9" * 30 + ".1"}, {"limit": 0}]
)
def test_a_bad_query_names_its_field(ctx, query):
    with pytest.raises(Invalid) as caught:
        listed(ctx, **query)
    assert caught.value.field in query


def test_an_issues_page(any_ctx):
    sent = [
        days_ago(any_ctx, collision(version=version), days) for version, days in (("1.0", 70), ("2.0", 2), ("2.0", 2))
    ]
    page = queries.get(any_ctx, STRANGER, sent[0].issue.id)
    assert [(count.value, count.reports) for count in page.breakdowns["version"]] == [("2.0", 2), ("1.0", 1)]
    assert [(count.value, count.reports) for count in page.breakdowns["driver"]] == [("clover", 3)]
    assert {day.value: day.reports for day in page.days if day.reports} == {f"{sent[1].created_at:%Y-%m-%d}": 2}
    assert (page.months[0].value, sum(month.reports for month in page.months)) == (f"{sent[0].created_at:%Y-%m}", 3)
    assert sum(search.list_issues(any_ctx, STRANGER, IssueQuery()).items[0].trend) == sum(page.issue.trend) == 2
    assert page.grouping[0].facts == {"macro": "dim"}
    first = queries.list_reports(any_ctx, STRANGER, page.issue.id, limit=2)
    rest = queries.list_reports(any_ctx, STRANGER, page.issue.id, cursor=first.next)
    assert ([report.id for report in first.items + rest.items], rest.next) == (
        [report.id for report in sent[::-1]],
        None,
    )
    for missing in (0, -1, 99, 10**30):
        with pytest.raises(NotFound):
            queries.get(any_ctx, STRANGER, missing)


def test_unknown_failures_are_similar_by_their_rare_words(any_ctx):
    near = send(any_ctx, oddity("the frobnicator rejected its widget")).issue
    send(any_ctx, oddity("a gadget melted"))
    send(any_ctx, collision())
    sent = send(any_ctx, oddity("frobnicator cannot lower this widget"))
    assert [match.issue.id for match in sent.similar] == [near.id]
    assert "`frobnicator`" in sent.similar[0].reason
    assert queries.similar(any_ctx, STRANGER, near.id)[0].issue.id == sent.issue.id


def test_a_stray_word_does_not_make_two_known_causes_similar(ctx):
    send(ctx, "<kernel>:1:9: error: access qualifier can only be used for pipe and image type")
    sent = send(ctx, "<kernel>:2:1: error: variables in the local address space can only be declared in a type")
    other = send(ctx, "<kernel>:3:5: error: use of type 'double' requires cl_khr_fp64 support")
    assert (sent.similar, other.similar) == ([], [])


def test_the_corpus_duplicates_are_grouped_or_among_the_first_three(ctx):
    lines = needs.shared("corpus/logs.jsonl").read_text(encoding="utf-8").splitlines()
    bugs = defaultdict(list)
    for entry in map(json.loads, lines):
        sent = send(ctx, entry["text"], project=entry["repo"])
        if entry.get("bug"):
            bugs[entry["bug"]].append(sent.id)
    found = []
    for ids in bugs.values():
        for earlier, later in itertools.combinations([get_report(ctx, STRANGER, each) for each in ids], 2):
            offered = [later.issue, *(match.issue for match in later.similar[:3])]
            found.append(earlier.issue is not None and earlier.issue.id in [issue.id for issue in offered if issue])
    share = sum(found) / len(found)
    assert share >= 0.95, f"{sum(found)} of {len(found)} pairs"


def test_the_catalogue(ctx):
    assert catalog.get(ctx, STRANGER, "macro-collision").id in [
        each.id for each in catalog.list_families(ctx, STRANGER)
    ]
    status, related = catalog.status(ctx, STRANGER, "cl_build_program_failure")
    assert status == catalog.status(ctx, STRANGER, -11)[0]
    assert "macro-collision" in [family.id for family in related]
    for read in (catalog.get, catalog.status):
        with pytest.raises(NotFound):
            read(ctx, STRANGER, "nonsense")
