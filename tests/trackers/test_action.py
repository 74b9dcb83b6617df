"""action.yml, run from its own steps as a runner would, and its documented workflow."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from tests.support import needs
from tests.support.bot import BARE, FEATURE_REQUEST, assert_harmless, log, post
from tests.support.compilers import toolchain
from tests.support.fake_github import TOKEN, FakeGitHub
from tests.support.github_world import MAINTAINER

ACTION = yaml.safe_load((needs.ROOT / "action.yml").read_text("utf-8"))
WORKFLOW = re.search(r"```yaml\n(.*?)```", (needs.ROOT / "docs/github.md").read_text("utf-8"), re.DOTALL)[1]
ANSWERS = "answers: [{family: undeclared-identifier, title: Set the tile size}]\nlabels: {duplicate: duplicate}"


@pytest.fixture
def github(stack):
    return stack.enter_context(FakeGitHub("actions"))


@pytest.fixture
def repo(github):
    return github.repository()


class Runner:
    """The little of a runner that a composite action uses."""

    def __init__(self, github, folder):
        self.github, self.folder = github, folder
        # The workspace has an `app` of its own, which must not be the one that runs.
        (folder / "workspace/app").mkdir(parents=True)
        (folder / "workspace/app/__init__.py").write_text("raise SystemExit('the wrong app')")

    def run(self, delivery=None, *, status=0, **given):
        inputs = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | {"token": TOKEN}
        inputs |= {name.replace("_", "-"): value for name, value in given.items()}
        files = {name: self.folder / name for name in ("GITHUB_EVENT_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for name, file in files.items():
            file.write_text(json.dumps(delivery.payload if delivery else {}) if name == "GITHUB_EVENT_PATH" else "")
        environment = os.environ | {name: str(file) for name, file in files.items()}
        environment |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "GITHUB_ACTION_PATH": str(needs.ROOT),
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_EVENT_NAME": delivery.name if delivery else "workflow_dispatch",
            "GITHUB_REPOSITORY": "acme/solver",
            "RUNNER_TEMP": str(self.folder),
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "CLTRIAGE_BOT_RETRY_SECONDS": "0.05",
            "CLTRIAGE_BOT_WRITE_SECONDS": "0",
        }
        for step in self.steps():
            assert step["shell"] == "bash" and "${{" not in step["run"]
            own = {
                name: inputs[re.fullmatch(r"\${{ inputs\.(\S+) }}", value)[1]]
                for name, value in step.get("env", {}).items()
            }
            command = [needs.program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(
                command, env=environment | own, cwd=self.folder / "workspace", capture_output=True, text=True
            )
            if done.returncode:
                break
        assert done.returncode == status, done.stdout + done.stderr
        self.log, self.summary = done.stdout + done.stderr, files["GITHUB_STEP_SUMMARY"].read_text("utf-8")
        self.outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())

    def steps(self):
        return ACTION["runs"]["steps"]


class InstalledRunner(Runner):
    """Spares the installation: the tests' own environment stands where the first step would put one."""

    def steps(self):
        if not (self.folder / "cltriage").exists():
            (self.folder / "cltriage").symlink_to(sys.prefix)
        return ACTION["runs"]["steps"][1:]


@pytest.fixture
def runner(github, tmp_path):
    return InstalledRunner(github, tmp_path)


@pytest.mark.timeout(600)
def test_run_twice_from_its_own_steps_it_leaves_one_comment(github, repo, tmp_path):
    repo.project_file = ANSWERS
    earlier, other, issue = repo.open(post(folder="/var")), repo.open(post("OTHER_NAME")), repo.open(post())
    earlier.say("Fixed in 2.1.", MAINTAINER)
    earlier.close()
    runner = Runner(github, tmp_path)
    runner.run(issue.opened)
    runner.run(issue.opened)
    assert "From the maintainers: Set the tile size" in issue.answer
    assert f"[#1]({earlier.url}) It does not work (closed as completed): “Fixed in 2.1.”" in issue.answer
    assert other.url not in issue.answer and issue.labels == {"duplicate"}
    assert len(github.asked("POST|PATCH", "/comments")) == 1
    assert_harmless(issue.answer, [earlier.url])
    assert set(runner.outputs) == set(ACTION["outputs"]) and runner.outputs["family"] == "undeclared-identifier"
    assert not list((tmp_path / "cltriage").glob("lib/*/site-packages/sqlalchemy"))


def test_old_reports_are_found_by_search_and_recent_ones_without_it(github, repo, runner):
    github.page_size = 3
    old, in_comment = repo.open(post()), repo.open("It crashes.")
    in_comment.say(post())
    repo.open("Could TILE_SIZE be an option? I get use of undeclared identifier.")
    repo.open(FEATURE_REQUEST)
    recent, issue = repo.open(github.attach("a.log", log().encode())), repo.open(post())
    runner.run(issue.opened)
    assert re.findall(r"\[#(\d+)\]", issue.answer) == [str(found.number) for found in (old, in_comment, recent)]
    github.fail("GET", "/search/", 403, "API rate limit exceeded", times=9)
    runner.run(issue.opened)
    assert re.findall(r"\[#(\d+)\]", issue.answer) == [str(recent.number)]


def test_the_request_becomes_the_diagnosis_despite_faults_and_commands_work(github, repo, runner):
    github.fail("POST", "/comments$", 500, done_anyway=True)
    issue = repo.open(BARE)
    runner.run(issue.opened)
    assert "build log" in issue.answer
    github.fail("PATCH", "/comments/", 429, headers={"retry-after": 1})
    runner.run(issue.say(post()))
    assert "TILE_SIZE" in issue.answer
    runner.run(issue.say("/cltriage wrong", MAINTAINER))
    assert "withdrawn" in issue.answer


def test_dry_runs_write_only_the_summary(github, repo, runner):
    github.page_size = 2
    for body in (post("TOO_OLD"), post(), FEATURE_REQUEST, post(folder="/var")):
        issue = repo.open(body)
    runner.run(past_issues="3")
    assert "2 of 3 issues" in runner.summary and "TOO_OLD" not in runner.summary
    assert "[#2]" in runner.summary.partition("[Issue 4]")[2]
    runner.run(issue.opened, dry_run="true")
    assert "TILE_SIZE" in runner.summary and "TILE_SIZE" not in runner.log and not github.writes


def test_a_missing_permission_fails_the_job_and_says_so(github, repo, runner):
    needed = {"x-accepted-github-permissions": "issues=write"}
    github.fail("POST", "/comments$", 403, "Resource not accessible by integration", needed)
    runner.run(repo.open(post()).opened, status=2)
    assert "needs issues=write" in runner.log and "Traceback" not in runner.log


def test_on_a_pull_request_the_check_annotates_the_faulty_line(github, runner):
    toolchain("pocl-3.0")
    workspace = runner.folder / "workspace"
    (workspace / "our project.yml").write_text("programs: [{each: '*.cl'}]")
    (workspace / "a,b.cl").write_text("__kernel void k(__global int *o) {\n  o[0] = 1 % absent;\n}\n")
    runner.run(status=1, check="true", targets="pocl-3.0", project_file="our project.yml", sarif="out.sarif")
    stop, *_, resume, annotation = (line for line in runner.log.splitlines() if line.startswith("::"))
    assert resume == f"::{stop.removeprefix('::stop-commands::')}::"
    assert annotation.startswith("::error file=a%2Cb.cl,line=2,col=14,title=undeclared-identifier::use of undeclared")
    assert annotation.endswith("%0AIn a,b.cl, on pocl-3.0.")
    assert (workspace / "out.sarif").exists() and not github.asked("GET|POST", "")


def test_actionlint_accepts_the_documented_workflow(tmp_path):
    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    (tmp_path / "action.yml").write_bytes((needs.ROOT / "action.yml").read_bytes())

    def lint(workflow):
        (tmp_path / ".github/workflows/cltriage.yml").write_text(textwrap.dedent(workflow))
        return subprocess.run([needs.program("actionlint")], cwd=tmp_path, capture_output=True, text=True)

    local = WORKFLOW.replace("OWNER/cltriage@main", "./")  # So that actionlint reads action.yml and checks the inputs.
    check = re.search(r"```yaml\n(name: .*?)```", (needs.ROOT / "docs/check.md").read_text("utf-8"), re.DOTALL)[1]
    for workflow in (WORKFLOW, local, check.replace("OWNER/cltriage@main", "./")):
        assert lint(workflow).stdout == "" and lint(workflow).returncode == 0
    assert "past-isues" in lint(local.replace("past-issues", "past-isues")).stdout
