"""The five threads that the product began with, pasted whole."""

import re

import pytest

from app.classifiers import diagnose, log_view, read
from tests.support.needs import thread


def advice(finding):
    return " ".join([finding.summary, finding.blame, *(f"{r.title} {r.detail} {r.command}" for r in finding.remedies)])


def test_opaque_pointers():
    diagnosis = diagnose(thread(1))
    (finding,) = diagnosis.findings
    assert (finding.family, finding.confidence, diagnosis.environment.driver) == (
        "llvm-bitcode-mismatch",
        "high",
        "clover",
    )
    for phrase in ("packages disagree", "kernel is innocent", "apt install --only-upgrade mesa-opencl-icd", "rusticl"):
        assert phrase in advice(finding)
    assert any("AMD" in note and "no device" in note for note in diagnosis.notes)
    shape = [(platform.name, len(platform.devices)) for platform in diagnosis.platforms]
    assert shape == [("AMD Accelerated Parallel Processing", 0), ("Clover", 1)]


def test_macro_collision():
    diagnosis = diagnose(thread(2))
    (finding,) = diagnosis.findings
    assert (finding.family, finding.confidence, finding.facts["macro"]) == ("macro-collision", "high", "dim")
    assert not any("Cannot open" in item.text or "warning" in item.text for item in finding.evidence)
    assert diagnosis.environment.options == "-cl-std=CL1.1 -D dim_t=long -D To=float -D Ti=float -D dim=0"


def test_macro_collision_is_one_bug_a_macro():
    text = thread(2)
    moved = re.sub(r"KER\d+", "KER42", text).replace("/usr/include", "/opt/mesa/include").replace(".h:1:", ".h:23:")
    others = [re.sub(r"\bdim\b", name, text) for name in ("idx", "axis", "direction")]
    assert diagnose(moved).fingerprint == diagnose(text).fingerprint
    assert [diagnose(other).identity for other in others] == [{"macro": m} for m in ("idx", "axis", "direction")]


def test_prose_alone_is_never_sure():
    diagnosis = diagnose(thread(3))
    assert [(f.family, f.confidence) for f in diagnosis.findings] == [("local-variable-scope", "low")]
    assert diagnosis.fingerprint is None


def test_language_version():
    reading = read(thread(4))
    (finding,) = reading.diagnosis.findings
    assert (finding.family, finding.facts["version"]) == ("cl-std-unsupported", "2.0")
    assert (reading.diagnosis.environment.driver, reading.diagnosis.environment.options) == ("pocl", "-cl-std=CL2.0")
    assert "optional features" in advice(finding) and "generic address space" in advice(finding)
    stacks = [segment for segment in log_view(reading.text, reading.diagnosis) if segment.kind == "stack"]
    assert [len(segment.lines) for segment in stacks] == [18]


def test_host_headers():
    findings = diagnose(thread(5)).findings
    assert [finding.family for finding in findings] == ["cpp-bindings-missing", "api-version-mismatch"]
    assert {finding.stage for finding in findings} == {"host"}


@pytest.mark.parametrize("number", range(1, 6))
def test_the_deciding_line_is_marked(number):
    reading = read(thread(number))
    lines = [
        line
        for segment in log_view(reading.text, reading.diagnosis)
        if segment.kind == "shown"
        for line in segment.lines
    ]
    deciding = reading.diagnosis.findings[0].evidence[0]
    assert any(
        line.number == deciding.line and line.mark == "deciding" and deciding.text[:40] in line.text for line in lines
    )
