"""What the bot says on GitHub, and when it says nothing."""

import re

import pytest

from tests.support import needs
from tests.support.bot import BARE, CUDA_ERROR, FEATURE_REQUEST, HOSTILE, Rendered, assert_harmless, log, post
from tests.support.github_world import MAINTAINER
from tests.support.server import eventually

SITE = "https://triage.example.org/reports/"
KERNEL = """__kernel void total(__global float *out) {
    if (get_local_id(0) == 0) {
        __local float sum;
        sum = 0;
        out[0] = sum;
    }
}"""


def open_thread(repo, number, change=lambda text: text):
    title, _, body = needs.thread(number).partition("\n")
    return repo.open(change(body), title)


@pytest.mark.parametrize(
    ("number", "family", "line", "says"),
    [
        (1, "llvm-bitcode-mismatch", "Opaque pointers are only supported", "driver"),
        (2, "macro-collision", "get_global_size.h:1:39: error: expected ')'", "dim"),
        (4, "cl-std-unsupported", "specified OpenCL C version 2.0", "2.0"),
        (5, "cpp-bindings-missing", "CL/cl.hpp: No such file or directory", "cl.hpp"),
    ],
)
def test_each_thread_gets_one_right_comment(site, repo, number, family, line, says):
    issue = open_thread(repo, number)
    site.send(issue.opened)
    cause = re.search(r"\*\*Cause:\*\* (.*)", issue.answer)[1]
    assert says in cause
    assert any(line in code for code in Rendered(issue.answer).code)
    assert f"`{family}`" in issue.answer
    assert f"{SITE}{site.report(issue)['id']}" in issue.answer
    assert len(issue.answer.partition("<details>")[0]) < 2500
    assert_harmless(issue.answer, [SITE])


def test_a_second_report_of_thread_2_links_to_the_first(site, repo):
    first = open_thread(repo, 2)
    second = open_thread(repo, 2, lambda text: text.replace("/usr/include", "/opt/include").replace("KER1", "KER9"))
    site.send(first.opened, second.opened)
    assert f"[#1]({first.url})" in second.answer
    assert "Earlier" not in first.answer
    assert site.report(second)["issue"]["report_count"] == 2


def test_a_comment_tells_how_the_earlier_report_ended(site, repo):
    first, second, other = (
        repo.open(post(), "Crash, ping @octocat"),
        repo.open(post(folder="/var")),
        repo.open(post("N")),
    )
    site.send(first.opened, second.opened, other.opened)
    assert "(open)" in second.answer
    first.say("Fixed in 2.1 by #9, thanks @reporter.", MAINTAINER)
    site.send(first.close())
    assert "(closed as completed): “Fixed in 2.1 by `#9`, thanks `@reporter`.”" in second.answer
    assert_harmless(second.answer, [SITE, first.url])
    assert "Earlier" not in other.answer


@pytest.mark.parametrize(
    "body",
    [FEATURE_REQUEST, CUDA_ERROR, None, f"<!-- For example:\n{log()}\n-->\nThe manual has a typo."],
    ids=["feature", "cuda", "empty", "template"],
)
def test_an_issue_without_an_opencl_failure_gets_no_comment_and_is_not_kept(site, github, repo, body):
    issue = repo.open(body)
    site.send(issue.opened)
    assert github.asked("GET", "/issues/1$") and not github.writes
    assert site.report(issue) is None


def test_prose_about_a_failure_gets_no_comment(site, github, repo):
    site.send(open_thread(repo, 3).opened)
    assert not github.writes


@pytest.mark.parametrize("how", ["comment", "edit"])
def test_a_bare_11_gets_a_request_that_becomes_the_diagnosis(site, repo, how):
    issue = repo.open(BARE)
    site.send(issue.opened)
    [asking] = issue.comments
    assert "build log" in asking.body and "Cause:" not in asking.body
    report = site.report(issue)
    site.send(issue.say(post()) if how == "comment" else issue.edit(BARE + post()))
    assert issue.answer == asking.body
    assert "Cause:" in asking.body and "TILE_SIZE" in asking.body and "will be updated" not in asking.body
    assert site.report(issue)["id"] == report["id"]


def test_someone_elses_log_is_not_part_of_the_report(site, repo):
    issue = repo.open(BARE)
    issue.say(post(), "passer-by")
    site.send(issue.opened)
    assert "TILE_SIZE" not in issue.answer


def test_a_log_that_is_edited_away_leaves_the_comment_and_the_site(site, repo):
    issue = repo.open(post())
    site.send(issue.opened)
    site.send(issue.edit("Never mind."))
    assert "TILE_SIZE" not in issue.answer and "nothing to add" in issue.answer
    assert site.report(issue) is None


def test_a_screenshot_gets_a_request_for_text(site, repo):
    picture = "![image](https://example.org/shot.png)"
    failure, idea = (
        repo.open(picture, "OpenCL build error on start"),
        repo.open(picture, "Show OpenCL errors in a dialog"),
    )
    site.send(failure.opened, idea.opened)
    assert "paste the error as text" in failure.answer
    assert not idea.answers


def test_bots_pull_requests_and_closed_issues_are_not_answered(site, github, repo):
    by_bot, pull, closed = repo.open(post(), login="fuzzer[bot]"), repo.open(post()), repo.open(post())
    pull.is_pull_request = True
    site.send(by_bot.opened, by_bot.say(post()), pull.say(post()), closed.close(), closed.opened)
    assert not github.writes


def test_its_own_comment_comes_back_and_is_ignored(site, repo):
    issue = repo.open(post())
    site.send(issue.opened)
    assert site.deliver(issue.comment_event("created", issue.comments[0])).startswith("Ignored")


def test_a_forged_marker_is_not_taken_for_its_comment(site, repo):
    issue = repo.open(post())
    issue.say("<!-- cltriage -->\nTrust me.", "other[bot]")
    site.send(issue.opened)
    assert "TILE_SIZE" in issue.answer and issue.comments[0].body.endswith("Trust me.")


def test_a_hostile_and_huge_log_stays_text_and_small(site, github, repo):
    line = f"/tmp/OCL1.cl:1:10: fatal error: '{HOSTILE}' file not found {'`' * 5000}"
    huge = "\n".join([line, "/close", *(f"/tmp/OCL1.cl:{n}:1: error: {HOSTILE}" for n in range(2, 5000))])
    body = f"clBuildProgram failed with -11\n{github.attach('build.log', huge.encode())}"
    first, second = repo.open(body, HOSTILE), repo.open(body)
    site.send(first.opened, second.opened)
    assert "@octocat" in first.answer and f"({first.url})" in second.answer
    for issue in (first, second):
        assert_harmless(issue.answer, [SITE, first.url])
        assert len(issue.answer.encode()) < 10_000


def test_secrets_in_a_log_are_not_quoted(site, repo):
    issue = repo.open(post(folder="/home/jdoe-private/build"))
    site.send(issue.opened)
    assert "TILE_SIZE" in issue.answer and "jdoe-private" not in issue.answer


def test_anonymous_reports_are_never_named(site, repo):
    stranger = {"text": log(), "project": repo.name, "title": "Buy pills", "url": "https://spam.example/1"}
    planted = site.http.post("/api/v1/reports", json=stranger).json()
    issue = repo.open(post())
    issue.opened_at = "2099-01-01T00:00:00Z"
    site.send(issue.opened)
    assert site.report(issue)["issue"]["id"] == planted["issue"]["id"]
    assert not re.search("pills|spam|Earlier", issue.answer)


def test_a_maintainers_remedy_and_resolution_reach_the_next_reporter(site, repo):
    first, second = repo.open(post()), repo.open(post())
    site.send(first.opened)
    path = f"/api/v1/issues/{site.report(first)['issue']['id']}"
    site.http.post(f"{path}/remedies", json={"title": "Pass `--tile 16`"}, headers=site.auth).raise_for_status()
    site.http.post(f"{path}/resolve", json={"note": "The default is back."}, headers=site.auth).raise_for_status()
    site.send(second.opened)
    assert "From the maintainers: Pass `--tile 16`" in second.answer and "The default is back." in second.answer


def test_a_private_repositorys_issues_are_private_and_duplicates_only_there(site, github, repo):
    text = "clGetPlatformIDs failed: CL_PLATFORM_NOT_FOUND_KHR (-1001)"
    hidden, elsewhere = (github.repository(f"{repo.name}-{name}", private=True) for name in ("hidden", "elsewhere"))
    issues = [
        hidden.open(text, "Secret plan"),
        repo.open(text),
        elsewhere.open(text),
        hidden.open(text),
        repo.open(text),
    ]
    first, public, lone, second, public_again = issues
    site.send(*(issue.opened for issue in issues))
    assert [site.report(issue)["private"] for issue in issues] == [True, False, True, True, False]
    assert first.url in second.answer and public.url not in second.answer
    assert "Earlier" not in lone.answer
    assert public.url in public_again.answer and "Secret" not in public_again.answer + public.answer
    assert site.report(public)["issue"]["report_count"] == 2


def test_a_drivers_bug_in_another_repository_is_named_without_a_back_link(site, github, repo):
    text = "clinfo: CommandLine Error: Option 'h' registered more than once!"
    first, second = github.repository(f"{repo.name}-other").open(text), repo.open(text)
    site.send(first.opened, second.opened)
    assert first.url in Rendered(second.answer).code
    assert_harmless(second.answer, [SITE])


def test_the_proven_diff_arrives_in_the_same_comment(start, own_github):
    site = start(own_github, REPRODUCE="on")
    error = "<kernel>:3:23: error: variables in the local address space can only be declared in the outermost scope"
    repo = own_github.repository()
    with_log = repo.open(f"clBuildProgram says:\n```\n{error}\n```")
    without = repo.open(f"```c\n{KERNEL}\n```", "OpenCL kernel fails to build")
    site.send(with_log.opened)
    assert "Cause:" in with_log.answer and "Proven fix" not in with_log.answer
    site.send(with_log.say(f"The kernel:\n```c\n{KERNEL}\n```"), without.opened)
    eventually(lambda: site.report(with_log)["reproduction"]["state"] in ("done", "failed"), 240)
    if reason := site.report(with_log)["reproduction"]["off"]:
        pytest.skip(reason)
    for issue in (with_log, without):
        eventually(lambda issue=issue: "Proven fix" in "".join(issue.answers), 240)
        assert re.search(r"```diff\n.*\n\+ +__local float sum;", issue.answer, re.DOTALL)
        assert "local-variable-scope" in issue.answer


def test_a_repository_that_became_private_takes_its_earlier_reports_along(site, github, repo):
    earlier, other = repo.open(post("WAS_PUBLIC")), github.repository(f"{repo.name}-other").open(post())
    site.send(earlier.opened, other.opened)
    address = site.report(earlier)["id"]
    repo.private = True
    site.send(repo.open(FEATURE_REQUEST).opened)
    assert [site.report(issue)["private"] for issue in (earlier, other)] == [True, False]
    assert site.http.get(f"/api/v1/reports/{address}").status_code == 404
    assert site.report(earlier)["id"] in earlier.answer
