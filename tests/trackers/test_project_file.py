""".github/cltriage.yml: the documented example, mistakes, limits, and the CLI."""

import json
import re
import subprocess

import pytest

from app.classifiers import diagnose, load_catalog
from app.trackers.project import ProjectError
from app.trackers.project_file import parse_project
from tests.support import needs
from tests.support.bot import BARE, log

EXAMPLE = re.search(r"```yaml\n(.*?)```", (needs.ROOT / "docs/project-answers.md").read_text("utf-8"), re.DOTALL)[1]


def parse(text):
    return parse_project(text if isinstance(text, bytes) else text.encode(), "cltriage.yml", load_catalog())


def pattern(source):
    return f"patterns:\n- {{id: mine, cause: Mine., match: '{source}'}}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_example_however_it_is_saved(encoding):
    project = parse(EXAMPLE.replace("\n", "\r\n").encode(encoding))
    diagnosis = project.apply(diagnose("solver: no tuning table for Tahiti", catalog=project.catalog(load_catalog())))
    [finding] = diagnosis.findings
    assert (finding.family, finding.confidence, finding.fault) == ("card-retired", "high", "hardware")
    assert finding.summary == "This version no longer supports the `Tahiti`."
    assert finding.remedies[0].title == "Stay on 2.x with this card"
    assert "solver --verbose" in project.apply(diagnose(BARE)).next_steps[0].detail


def test_an_answer_to_one_bug_comes_before_its_familys_and_reaches_no_other():
    diagnosis = diagnose(log("ONE"))
    general = "answers:\n- {family: undeclared-identifier, title: Any}\n"
    project = parse(f"{general}- title: This\n  fingerprint: {diagnosis.fingerprint}")
    assert [remedy.title for remedy in project.apply(diagnosis).findings[0].remedies[:2]] == ["This", "Any"]
    assert "This" not in [remedy.title for remedy in project.apply(diagnose(log("TWO"))).findings[0].remedies]


@pytest.mark.parametrize("text", ["", "# Nothing yet.\n", "answers:\npatterns:\nlabels:\n"])
def test_an_empty_file_changes_nothing(text):
    assert parse(text).apply(diagnose(log())) == diagnose(log())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("answer: []", "answer: is not a known field"),
        ("a: [", "line 1: not valid YAML"),
        ("- a list", "must be a table"),
        ("get-log: [a]", "get-log: must be a string"),
        ("answers: [{family: syntax-error}]", r"answers\[1\].title: is required"),
        ("answers: [{title: a}]", "either a family or a fingerprint"),
        ("answers: [{title: a, fingerprint: abc}]", "whole fingerprint"),
        ("answers: [{title: a, family: syntax-error, link: 'javascript:x'}]", "link: must begin"),
        ("labels: {diagnozed: a}", "labels.diagnozed"),
        ("labels: {diagnosed: 'a,b'}", "without commas"),
        (pattern(r"abc(\w)\1"), "not an RE2 pattern"),
        (pattern(r"abc(?=d)"), "not an RE2 pattern"),
        (pattern(".*"), "fixed text"),
        (pattern("abc.{900}"), "too complex"),
        (pattern("a" * 301), "at most 300"),
        (pattern("abc").replace("mine", "syntax-error"), "already a family"),
        ("patterns:\n" + "- {id: a}\n" * 51, "at most 50"),
        ("#" * 70_000, "larger than 64 KiB"),
        ("[" * 20_000, "not YAML text"),
        ("get-log: !!python/object/apply:os.getcwd []", "get-log: must be a string"),
        (bytes(range(256)), "not YAML text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_the_file_and_the_field(text, message):
    with pytest.raises(ProjectError, match=f"^cltriage.yml: .*{message}"):
        parse(text)


def test_a_pattern_that_would_stall_a_backtracking_engine_is_harmless():
    catalog = parse(pattern("abc(a+)+b")).catalog(load_catalog())
    assert not diagnose("abc" + "a" * 5000, catalog=catalog).findings


def test_the_cli_reads_the_checkouts_file(tmp_path):
    for folder in (".git", ".github", "build"):
        (tmp_path / folder).mkdir()
    file = tmp_path / ".github/cltriage.yml"

    def run():
        command = [needs.CLTRIAGE, "diagnose", "--json"]
        text = "solver: no tuning table for Tahiti"
        return subprocess.run(command, input=text, cwd=tmp_path / "build", capture_output=True, text=True)

    file.write_text(EXAMPLE)
    assert json.loads(run().stdout)["findings"][0]["remedies"][0]["title"] == "Stay on 2.x with this card"
    file.write_text("answer: []")
    refused = run()
    assert refused.returncode == 2 and "answer: is not a known field" in refused.stderr
