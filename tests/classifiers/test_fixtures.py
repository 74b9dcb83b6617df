"""Every fixture log gets the diagnosis written above it, however it is pasted."""

import dataclasses
import html
import json
import re
from collections import defaultdict

import pytest

from app.classifiers import diagnose, load_catalog, read
from tests.support.fixtures import CASES


def each_line(change):
    return lambda text: "\n".join(map(change, text.split("\n")))


PASTES = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "quoted twice": each_line(lambda line: f"> > {line}"),
    "ci": each_line(lambda line: f"build\tRun tests\t2026-01-02T03:04:05.0000006Z {line}"),
    "docker build": each_line(lambda line: f"#14 27.31 {line}"),
    "trailing spaces": each_line(lambda line: f"{line}  "),
    "colour": lambda text: re.sub(r"(error|warning|note):", "\x1b[0;1;31m\\1:\x1b[0m", text),
    "html": lambda text: f"<pre>{html.escape(text)}</pre>",
    "issue form": lambda text: f"### Version\n\n_No response_\n\n### Log\n\n```shell\n{text}\n```\n\n- [x] I searched",
}


def verdict(diagnosis):
    return (diagnosis.findings[0].family, diagnosis.findings[0].confidence) if diagnosis.findings else diagnosis.outcome


def observed(diagnosis):
    seen = {name: str(value) for name, value in dataclasses.asdict(diagnosis.environment).items()}
    evidence = diagnosis.evidence
    if diagnosis.findings:
        first = diagnosis.findings[0]
        seen |= first.facts | {"family": first.family, "confidence": first.confidence, "fault": first.fault}
        evidence = first.evidence
    further = ",".join(finding.family for finding in diagnosis.findings[1:])
    return {"family": diagnosis.outcome, "line": evidence and str(evidence[0].line), "then": further} | seen


BUILT = [case for case in CASES if "example" in case.expected]
PASTED = [case for case in CASES if "example" not in case.expected]


@pytest.mark.parametrize("case", BUILT, ids=lambda case: case.name)
def test_log_of_a_real_compiler(case):
    family = load_catalog().families[case.expected["family"]]
    diagnosis = diagnose(
        f"clBuildProgram failed\n{case.text}", options=family.example.options, kernel=family.example.failing
    )
    assert verdict(diagnosis) == (family.id, "high")


@pytest.mark.parametrize("case", PASTED, ids=lambda case: case.name)
def test_fixture(case):
    reading = read(case.text)
    diagnosis = reading.diagnosis.without_guess()  # Retraining must not change what a fixture expects.
    expected = ({"confidence": "high"} if diagnosis.findings else {}) | case.expected
    says, _ = expected.pop("says", ""), expected.pop("bug", None)
    seen = observed(diagnosis)
    assert {name: seen.get(name) for name in expected} == expected
    assert says in json.dumps(diagnosis.to_dict(), ensure_ascii=False)
    assert diagnose(reading.text) == reading.diagnosis, "the stored text must give the same diagnosis"
    for name, paste in PASTES.items():
        pasted = diagnose(paste(case.text)).without_guess()
        assert (verdict(pasted), pasted.fingerprint) == (verdict(diagnosis), diagnosis.fingerprint), name


def test_one_fingerprint_a_bug():
    bugs = defaultdict(set)
    for case in CASES:
        if "bug" in case.expected:
            bugs[case.expected["bug"]].add(diagnose(case.text).fingerprint)
    assert bugs
    assert {bug: prints for bug, prints in bugs.items() if len(prints) > 1 or None in prints} == {}
    assert len(set.union(*bugs.values())) == len(bugs)
