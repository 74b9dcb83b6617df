"""The issue list, and each of a maintainer's forms."""

import pytest

from tests.support.api import build_log
from tests.support.pages import issue_path


def report(visitor, name, **fields):
    """Submit a failure and return its issue's path."""
    return issue_path(visitor.send("/", text=build_log(name), **fields))


def listed(visitor, query=""):
    return [link["href"] for link in visitor.open(f"/issues?{query}").all(".issue-row .name")]


def test_every_view_of_the_list_has_an_address(reporter):
    older = [report(reporter, "alpha", project="a/one") for _ in range(2)][-1]
    newer = report(reporter, "omega", project="a/two")
    assert listed(reporter) == [older, newer]
    assert listed(reporter, "sort=recent") == [newer, older]
    assert listed(reporter, "q=omega") == listed(reporter, "project=a/two&driver=&state=") == [newer]
    assert listed(reporter, "family=undeclared-identifier&stage=kernel") == [older, newer]
    assert listed(reporter, "driver=apple") == listed(reporter, "state=resolved") == []
    page = reporter.open("/issues?sort=recent&q=alpha")
    assert [option["value"] for option in page.all("option") if "selected" in option.attributes] == ["recent"]
    assert page.one(".issue-row svg")["aria-label"].startswith("2 reports in the last")


def test_the_next_page_keeps_the_filters_and_repeats_nothing(reporter):
    made = {report(reporter, f"name_{letter}", project="a/one") for letter in "abcdefghijklmnopqrstuvwxyz"}
    report(reporter, "elsewhere", project="a/two")
    following = reporter.open("/issues?project=a/one").one("main nav a")["href"].partition("?")[2]
    assert sorted(listed(reporter, "project=a/one") + listed(reporter, following)) == sorted(made)


def test_a_search_that_cannot_run_says_why_and_stays_in_its_box(reporter):
    page = reporter.open("/issues?q=tile&sort=colour", 422)
    assert "sort must be one of" in page.one("#refusal").text
    assert page.one(".search input")["value"] == "tile"


def test_an_issue_counts_and_pages_its_reports(reporter):
    issue = [report(reporter, "alpha", project="a/one") for _ in range(22)][-1]
    page = reporter.open(issue)
    assert page.one("#by-project li").text == "a/one 22"
    assert "alpha" in page.one("#grouping").text
    older = reporter.open(page.one("#reports .button")["href"])
    assert len({link["href"] for each in (page, older) for link in each.all("#reports .name")}) == 22


def test_issue_and_family_link_to_each_other(reporter):
    issue = report(reporter, "alpha")
    family = reporter.open(issue).one(".kicker a")["href"]
    assert reporter.open(family).one("#issues .name")["href"] == issue


def test_the_export_is_there_to_copy_and_to_save(reporter):
    issue = report(reporter, "alpha")
    saved = reporter.http.get(f"{issue}/export.md").text
    assert "undeclared identifier 'alpha'" in saved
    assert reporter.open(f"{issue}/export").one("pre").raw == saved


@pytest.mark.parametrize(
    ("action", "fields", "place", "shown"),
    [
        ("title", {"title": "Stale header"}, "h1", "Stale header"),
        ("family", {"family": "syntax-error"}, ".kicker", "syntax-error"),
        ("upstream", {"upstream_url": "https://example.org/9"}, "#about", "example.org/9"),
        ("resolve", {"note": "Done.", "fixed_in": "2.1"}, "main", "Fixed in 2.1 of the application. Done."),
        ("ignore", {"reason": "Not ours."}, "main", "Ignored. Not ours."),
        ("remedies", {"new-title": "Clear the cache"}, "#remedies", "Clear the cache"),
    ],
)
def test_a_decision_needs_a_maintainer_and_can_be_undone(reporter, maintainer, action, fields, place, shown):
    issue = report(reporter, "alpha")
    assert f"{issue}/{action}" in [form["action"] for form in maintainer.open(issue).all("form")]
    reporter.send(f"{issue}/{action}", 401, **fields)
    page = reporter.open(issue)
    assert shown not in page.one(place).text
    assert not page.all("#curate")
    undo = maintainer.send(f"{issue}/{action}", **fields).one("#history form")["action"]
    assert shown in reporter.open(issue).one(place).text
    assert "Undone" in maintainer.send(undo).one("#history").text
    assert shown not in reporter.open(issue).one(place).text


def test_a_refused_decision_comes_back_open_and_filled_in(reporter, maintainer):
    page = maintainer.send(f"{report(reporter, 'alpha')}/resolve", 422, note="A long note.", fixed_in="main")
    assert "version number" in page.one("#refusal").text
    [opened] = [fold for fold in page.all("details") if "open" in fold.attributes]
    assert (opened.one("#note").text, opened.one("#fixed_in")["value"]) == ("A long note.", "main")


def test_an_ignored_issue_can_be_reopened(reporter, maintainer):
    issue = report(reporter, "alpha")
    maintainer.send(f"{issue}/ignore")
    assert listed(reporter) == []
    maintainer.send(f"{issue}/reopen")
    assert listed(reporter) == [issue]


@pytest.mark.parametrize("name", ["{}", " #{} ", "https://triage.example.org/issues/{}#reports"])
def test_a_merged_issue_leads_to_the_other(reporter, maintainer, name):
    source, target = report(reporter, "alpha"), report(reporter, "omega")
    maintainer.send(f"{source}/merge", into=name.format(target.removeprefix("/issues/")))
    assert "2 reports" in reporter.open(source).one("#about").text
    assert reporter.path == target


@pytest.mark.parametrize(("name", "status"), [("the other one", 422), ("999", 404)])
def test_a_merge_into_nothing_is_refused(reporter, maintainer, name, status):
    page = maintainer.send(f"{report(reporter, 'alpha')}/merge", status, into=name)
    assert page.one("#into")["value"] == name


def test_a_remedy_can_be_reworded_and_removed(reporter, maintainer):
    issue = report(reporter, "alpha")
    action = maintainer.send(f"{issue}/remedies", **{"new-title": "Clear it"}).one("#remedies details form")["action"]
    key = action.rpartition("/")[2]
    maintainer.send(action, **{f"{key}-title": "Clear the cache", f"{key}-command": "rm -r cache"})
    step = reporter.open(reporter.path).one("#next-step")
    assert (step.one("h3").text, step.one("pre").text) == ("Clear the cache From a maintainer", "rm -r cache")
    maintainer.send(f"{action}/remove")
    assert "Clear the cache" not in reporter.open(reporter.path).text


def test_a_reporter_is_told_that_the_family_was_corrected(reporter, maintainer):
    maintainer.send(f"{report(reporter, 'alpha')}/family", family="syntax-error")
    assert "filed this bug under syntax-error" in reporter.open(reporter.path).text


def test_a_number_in_the_search_box_opens_that_issue(reporter):
    issue = report(reporter, "alpha")
    reporter.open(f"/issues?q=%23{issue.rpartition('/')[2]}")
    assert reporter.path == issue


def test_a_reporter_is_shown_the_same_failure_in_another_project(reporter):
    known = report(reporter, "alpha", project="a/one")
    report(reporter, "omega", project="a/one")
    for private in ("", "on"):
        page = reporter.send("/", text=build_log("alpha"), project="one", private=private)
        assert [link["href"] for link in page.all("#issue .elsewhere a")] == [known]
        assert "first report" not in page.one("#issue").text


def test_reports_without_an_issue_are_listed_and_can_be_moved(reporter, maintainer):
    issue, alone = report(reporter, "alpha"), []
    for _ in range(3):
        reporter.send("/", text="clBuildProgram failed: -11")
        alone.insert(0, reporter.path)
    assert [link["href"] for link in maintainer.open("/review").all("#alone .name")] == alone
    assert "no such issue" in maintainer.send(f"{alone[0]}/move", 404, into="#99").one("#refusal").text
    assert maintainer.send(f"{alone[0]}/move", into=issue).one("#about dd").text == "2 reports"
    assert maintainer.path == issue
    assert maintainer.send(f"{alone[1]}/move", into=f"https://site.test{alone[2]}").one("#about dd").text == "2 reports"
    assert maintainer.path != issue
    assert maintainer.open("/review").all("#alone .name") == []
