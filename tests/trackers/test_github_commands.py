"""Commands, labels and a project's own answers, through the bot."""

import pytest

from tests.support.bot import BARE, post
from tests.support.github_world import MAINTAINER

LABELS = "labels:\n  diagnosed: opencl\n  needs-info: needs log/info\n  duplicate: duplicate\n"


def test_wrong_withdraws_the_comment_and_asks_for_review_until_retry(site, repo):
    repo.project_file = LABELS
    issue = repo.open(post())
    site.send(issue.opened)
    site.send(issue.say("Not quite.\r\n/cltriage WRONG", MAINTAINER))
    site.send(issue.say("Here is more."))
    assert "withdrawn" in issue.answer and "TILE_SIZE" not in issue.answer and not issue.labels
    disputed = [item for item in site.get("/review")["disputed"] if issue.url in item["latest"][0]["note"]]
    assert [item["count"] for item in disputed] == [1]
    site.send(issue.say("/cltriage retry", MAINTAINER))
    assert "TILE_SIZE" in issue.answer and issue.labels == {"opencl"}


def test_quiet_stops_every_write(site, github, repo):
    issue = repo.open(BARE)
    site.send(issue.opened)
    site.send(issue.say("/cltriage quiet", MAINTAINER), issue.say(post()))
    assert "TILE_SIZE" not in issue.answer and len(github.writes) == 1


@pytest.mark.parametrize(
    ("text", "login"),
    [
        ("/cltriage wrong", "reporter"),
        ("/cltriage wrong", "passer-by"),
        ("> /cltriage wrong", MAINTAINER),
        ("```\n/cltriage wrong\n```", MAINTAINER),
        ("You could say /cltriage wrong", MAINTAINER),
        ("/cltriage wrongly", MAINTAINER),
        ("/cltriage duplicate #1", MAINTAINER),
        ("/cltriage duplicate #99", MAINTAINER),
    ],
)
def test_what_is_no_valid_command_changes_nothing(site, github, repo, text, login):
    issue = repo.open(post())
    site.send(issue.opened)
    site.send(issue.say(text, login), issue.event("reopened"))
    assert len(github.writes) == 1 and not site.deliveries(issue)


def test_duplicate_joins_an_issue_that_the_bot_has_not_seen(site, repo):
    original, issue = repo.open(post("OTHER_NAME"), "The first"), repo.open(post())
    site.send(issue.opened)
    site.send(issue.say("/cltriage duplicate #1", MAINTAINER))
    assert f"duplicate of** [#1]({original.url}) The first" in issue.answer and not original.answers
    site.send(issue.edit(post("THIRD_NAME")))
    assert site.report(issue)["issue"]["id"] == site.report(original)["issue"]["id"]


def test_not_duplicate_splits_the_report_off(site, repo):
    repo.project_file = LABELS
    first, second = repo.open(post()), repo.open(post())
    site.send(first.opened, second.opened)
    assert second.labels == {"opencl", "duplicate"}
    site.send(second.say("/cltriage not-duplicate", MAINTAINER))
    assert first.url not in second.answer and second.labels == {"opencl"}
    assert site.report(first)["issue"]["id"] != site.report(second)["issue"]["id"]


def test_retry_answers_an_old_closed_issue_and_restores_a_deleted_comment(site, repo):
    issue = repo.open(post())
    issue.close()
    site.send(issue.say("/cltriage retry", MAINTAINER))
    del issue.comments[1]
    site.send(issue.say("/cltriage retry", MAINTAINER))
    assert "TILE_SIZE" in issue.answer


def test_labels_are_off_unless_asked_for(site, github, repo):
    site.send(repo.open(post()).opened)
    assert not github.asked(".*", "labels")


def test_labels_follow_the_situation_and_leave_peoples_choices(site, repo):
    repo.project_file = LABELS
    repo.labels |= {"opencl", "bug"}
    issue = repo.open(BARE)
    issue.labels.add("bug")
    site.send(issue.opened)
    assert issue.labels == {"bug", "needs log/info"}
    site.send(issue.say(post()))
    assert issue.labels == {"bug", "opencl"}
    issue.labels.remove("opencl")
    site.send(issue.edit(post("OTHER_NAME")))
    assert issue.labels == {"bug"} and "OTHER_NAME" in issue.answer


def test_a_refused_label_does_not_cost_the_comment(site, github, repo):
    repo.project_file = LABELS
    github.fail("POST", "/labels$", 403, "Resource not accessible by integration", times=2)
    issue = repo.open(post())
    site.send(issue.opened)
    assert issue.answers and not issue.labels


def test_the_projects_answers_patterns_and_way_to_a_log(site, repo):
    repo.project_file = r"""
get-log: Run `solver --verbose`.
answers:
  - {family: undeclared-identifier, title: Set the tile size, command: solver --tile 16}
  - {family: card-retired, title: Stay on 2.x, link: "https://example.org/cards"}
patterns:
  - {id: card-retired, match: 'no tuning table for (?P<card>\w+)', cause: 'The `{card}` is no longer supported.'}
"""
    bare, known = repo.open(BARE), repo.open(post())
    own, same, other = (
        repo.open(f"solver: no tuning table for {card}\n{BARE}") for card in ("Tahiti", "Tahiti", "Fiji")
    )
    site.send(*(issue.opened for issue in repo.issues))
    assert "Run `solver --verbose`." in bare.answer
    assert (
        "From the maintainers: Set the tile size" in known.answer and "```text\nsolver --tile 16\n```" in known.answer
    )
    assert "The `Tahiti` is no longer supported." in own.answer and "(https://example.org/cards)" in own.answer
    assert own.url in same.answer and own.url not in other.answer


def test_a_faulty_project_file_is_named_and_ignored(site, repo):
    repo.project_file = "answers:\n  - family: no-such-family\n    title: Hello\n"
    issue = repo.open(post())
    site.send(issue.opened)
    assert "TILE_SIZE" in issue.answer and "answers[1].family" in issue.answer
