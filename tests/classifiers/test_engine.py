"""The parts between a paste and its diagnosis, and what must hold for any text."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.classifiers import Diagnosis, compiler_messages, diagnose, diagnose_build, log_view, read, same_failure
from app.classifiers.text.clean import clean, split_lines
from app.classifiers.text.patterns import Pattern, PatternError
from tests.support.fixtures import CASES

FRAGMENTS = sorted({line for case in CASES for line in case.text.split("\n")})
pastes = st.lists(
    st.one_of(st.sampled_from(FRAGMENTS), st.text(max_size=30), st.sampled_from(["\n", "\r", "\\n", "^", "> ", "```"])),
    max_size=25,
).flatmap(lambda parts: st.sampled_from(["\n", " ", ""]).map(lambda glue: glue.join(parts)))


@given(pastes)
def test_any_text_gets_a_sound_diagnosis(text):
    reading = read(text)
    diagnosis, count = reading.diagnosis, len(split_lines(reading.text))
    assert Diagnosis.from_dict(diagnosis.to_dict()) == diagnosis
    assert bool(diagnosis.findings) == (diagnosis.outcome == "diagnosed")
    assert all(1 <= item.line <= count for finding in diagnosis.findings for item in finding.evidence)
    further = diagnosis.next_steps[len(diagnosis.missing) :]  # Where clinfo failed, one more step looks deeper.
    assert len(diagnosis.next_steps) >= len(diagnosis.missing)
    assert [step.command for step in further] in ([], ["cltriage machine --text"])
    numbers = [line.number for segment in log_view(reading.text, diagnosis) for line in segment.lines]
    assert numbers == list(range(1, len(split_lines(reading.text.rstrip())) + 1))


@pytest.mark.parametrize(
    ("log", "place", "text"),
    [
        ("<program source>:3:9: error: no such thing", ("<program source>", 3, 9), "no such thing"),
        (r"[app] C:\k\a.cl:3:9: fatal error: no such thing", (r"C:\k\a.cl", 3, 9), "no such thing"),
        ("error: /k/a.cl:3:9 <Spelling=/k/b.h:1:2>: no such thing", ("/k/a.cl", 3, 9), "no such thing"),
        ('"/k/a b.cl", line 3: error: no such\n          thing\n  x;\n  ^', ("/k/a b.cl", 3, None), "no such thing"),
        ("BC-src-code:3:9:{3:9-3:12}: error: no such thing", ("BC-src-code", 3, 9), "no such thing"),
        ("a.cpp(3,9): error C2065: no such thing", ("a.cpp", 3, 9), "no such thing"),
        ("2:13:19: error: no such thing", ("2", 13, 19), "no such thing"),
        ("12:13:19: ptxas fatal   : no such thing", (None, None, None), "no such thing"),
    ],
)
def test_each_dialect_becomes_a_message(log, place, text):
    (message,) = compiler_messages(log)
    assert (message.severity, (message.file, message.line, message.column), message.text) == ("error", place, text)


def test_a_message_has_its_echo_notes_and_includers():
    (message,) = compiler_messages(
        "In file included from <kernel>:2:\nlib.h:7:13: error: oops\n    7 |     int x = NAME;\n      |             ^\n"
        "lib.h:1:9: note: expanded from macro 'NAME'\n"
    )
    assert (message.at, message.echo, message.token) == (2, "    int x = NAME;", "NAME")
    assert (message.included_from, [note.line for note in message.notes]) == (["<kernel>"], [1])


def test_cleaning_keeps_the_submitted_line_numbers():
    lines = clean('first\r\n> [10:11:12] Err("build failed\\n  second\\nThird")\r\nC:\\new\\names.txt')
    assert list(zip(lines.numbers, lines.texts, strict=True)) == [
        (1, "first"),
        (2, 'Err("build failed'),
        (2, "  second"),
        (2, 'Third")'),
        (3, "C:\\new\\names.txt"),
    ]


def test_an_error_far_along_one_long_line_is_found():
    noise = "tick " * 20_000
    finding = diagnose(f"start\n{noise}<kernel>:1:2: error: use of undeclared identifier 'N' {noise}").findings[0]
    assert (finding.facts["name"], finding.evidence[0].line) == ("N", 2)
    assert len(finding.evidence[0].text) < 700


@pytest.mark.parametrize(
    ("source", "literals"),
    [
        (r"cannot open (?:source )?file", ["cannot open "]),
        (r"colou?r|(?:GREY|gray)\b", ["colo", "grey", "gray"]),
        (r"[a-z|(]+\.cl\d{2,}(?P<x>longer text)*", [".cl"]),
    ],
)
def test_a_pattern_knows_what_every_match_contains(source, literals):
    assert Pattern(source).literals == literals


def test_a_pattern_without_fixed_text_is_refused():
    with pytest.raises(PatternError, match="fixed text"):
        _ = Pattern(r"error|\d+").literals


def test_a_fact_is_quoted_in_a_command():
    finding = diagnose(
        "-cl-mad-enable -D x=$(reboot)\n/usr/include/clc/a.h:1:9: error: expected "
        "')'\n<command line>:1:11: note: expanded from here"
    ).findings[0]
    assert [remedy.command for remedy in finding.remedies if remedy.audience == "developer"] == ["-D 'APP_X=$(reboot)'"]


def test_nothing_secret_reaches_a_diagnosis():
    text = "/home/k.tanaka/a.cl:1:1: error: expected ';' password=hunter2hunter2\nclBuildProgram failed"
    assert not re.search("tanaka|hunter2", str(diagnose(text, options="-I /home/k.tanaka/cl").to_dict()))


def test_the_same_failure_on_another_compiler():
    reported = diagnose("<kernel>:1:30: error: use of undeclared identifier 'N'")
    assert same_failure(reported, diagnose_build("error: kernel.cl:4:2: use of undeclared identifier 'N'"))
    assert not same_failure(reported, diagnose_build("error: kernel.cl:4:2: use of undeclared identifier 'M'"))
    assert not same_failure(reported, diagnose_build("error: kernel.cl:4:2: expected expression"))


def test_a_bare_status_groups_only_when_application_driver_and_device_are_known():
    bare = "clBuildProgram(): CL_BUILD_PROGRAM_FAILURE"
    known = "hashcat (v6.2.6) starting\n* Device #1: GeForce GTX {}, 1024 MB\n" + bare
    assert diagnose(bare).fingerprint is None
    assert len({None, diagnose(known.format(960)).fingerprint, diagnose(known.format(1080)).fingerprint}) == 3


def test_an_unknown_failure_gets_its_line_fingerprint_and_next_step():
    diagnosis = diagnose("loading\nmixer: the OpenCL licence check failed for seat nine").without_guess()
    assert (diagnosis.outcome, diagnosis.evidence[0].line, diagnosis.missing) == ("unrecognized", 2, ["clinfo"])
    assert diagnosis.fingerprint.startswith("1:")


def test_a_long_log_is_folded_around_its_cause():
    reading = read("tick\n" * 5000 + "<kernel>:1:2: error: expected expression\n" + "tock\n" * 5000)
    segments = log_view(reading.text, reading.diagnosis)
    assert [segment.kind for segment in segments] == ["noise", "shown", "noise"]
    assert sum(len(segment.lines) + segment.omitted for segment in segments) == 10_001
    assert sum(len(segment.lines) for segment in segments) < 1000


def test_whoever_sends_the_kernel_is_told_to_mend_it_and_their_driver_is_still_read():
    log = "input.cl:1:43: error: use of undeclared identifier 'gain'"
    stranger, author = diagnose(log), diagnose(log, kernel="__kernel void k(__global int *a) { a[0] = gain; }")
    assert [each.findings[0].remedies[0].audience for each in (stranger, author)] == ["user", "developer"]
    assert "its developer" in stranger.findings[0].blame and "its developer" not in author.findings[0].blame
    assert author.environment.driver == stranger.environment.driver == "clover"
