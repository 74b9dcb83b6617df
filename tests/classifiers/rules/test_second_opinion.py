"""The learned model, what its answer may become, and failures that nothing names."""

import zlib

import pytest

from app.classifiers import diagnose, diagnose_build, load_catalog
from app.classifiers.rules import second_opinion
from app.classifiers.rules.learned import BUCKETS, NO_FAMILY, WEIGHTS, load_model

UNKNOWN_WORDING = "OpenCL error: the list of platforms came back with nothing in it"


def test_the_weights_cover_every_family_and_are_small():
    model = load_model()
    assert set(model.labels) == {*load_catalog().families, NO_FAMILY}, "run scripts/train-classifier"
    assert len(model.rows) == BUCKETS * len(model.labels)
    assert WEIGHTS.stat().st_size < 300_000
    assert zlib.decompress(model.to_bytes()) == zlib.decompress(WEIGHTS.read_bytes())


def test_a_wording_that_no_rule_knows_gets_a_guess_of_low_confidence():
    diagnosis = diagnose(f"starting\n{UNKNOWN_WORDING}")
    (finding,) = diagnosis.findings
    assert (finding.family, finding.confidence, finding.guessed) == ("no-platform", "low", True)
    assert finding.evidence[0].line == 2 and finding.remedies and "resembles" in finding.summary
    assert len(diagnosis.closest) == 3 and finding.family not in diagnosis.closest


def test_a_guess_does_not_change_the_fingerprint(monkeypatch):
    guessed = diagnose(UNKNOWN_WORDING)
    monkeypatch.setattr(second_opinion, "_TO_NAME_OURS", 2)
    unrecognized = diagnose(UNKNOWN_WORDING)
    assert (unrecognized.outcome, unrecognized.closest[0]) == ("unrecognized", "no-platform")
    assert guessed.fingerprint == unrecognized.fingerprint
    by_rules = guessed.without_guess()
    assert (by_rules.outcome, by_rules.findings, by_rules.evidence) == ("unrecognized", [], unrecognized.evidence)


def test_a_failure_with_no_tie_to_opencl_gets_a_line_and_a_next_step_but_no_finding():
    diagnosis = diagnose("loading\nError: the solver could not start")
    assert (diagnosis.outcome, diagnosis.tentative, diagnosis.fingerprint) == ("unrecognized", True, None)
    assert (diagnosis.evidence[0].line, len(diagnosis.closest)) == (2, 3)
    assert diagnosis.next_steps


def test_a_line_with_no_word_of_failure_is_noticed_by_its_resemblance():
    diagnosis = diagnose("scanning\nzero usable platforms on this host\nbye")
    assert diagnosis.tentative and diagnosis.evidence[0].line == 2 and diagnosis.fingerprint is None
    assert diagnose("scanning\nzero files changed on this host\nbye").outcome == "no-failure"


def test_a_workers_own_build_gets_no_guess():
    log = "<kernel>:3:9: error: the identifier 'gain' has never been declared anywhere"
    assert [finding.guessed for finding in diagnose(log).findings] == [True]
    assert diagnose_build(log).findings == []


@pytest.mark.parametrize("text", ["clFinish failed: CL_OUT_OF_RESOURCES", "Using OpenCL device 0\nDone."])
def test_a_sure_or_healthy_paste_has_no_closest(text):
    assert diagnose(text).closest == []


def test_an_unsure_finding_comes_with_other_candidates():
    diagnosis = diagnose("RuntimeError: clEnqueueNDRangeKernel")
    assert [(finding.confidence, finding.guessed) for finding in diagnosis.findings] == [("low", False)]
    assert "out-of-resources" in diagnosis.closest


@pytest.mark.parametrize(
    "line",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: 'data/input.csv'",
        "app: src/parser.c:41: parse: Assertion `n > 0' failed.",
    ],
)
def test_the_programs_own_file_or_assertion_gets_no_guess(line, monkeypatch):
    monkeypatch.setattr(second_opinion, "_TO_NAME_NEARBY", 0)
    diagnosis = diagnose(f"Using OpenCL device 0\n{line}")
    assert (diagnosis.outcome, diagnosis.findings) == ("unrecognized", [])
