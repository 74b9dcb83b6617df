"""Which failures are blamed, for orders of calls that the test program does not make."""

import pytest

from app.run.blame import judge
from app.run.model import Ending, Failure, Recording
from app.run.state import KINDS

WENT_ON = {"clCreateKernel": 9, "clEnqueueNDRangeKernel": 9}


def blamed(failures, succeeded, status=0, output="", **fields):
    made = [Failure(call, KINDS[call], code, place, **fields) for place, (call, code) in enumerate(failures, 1)]
    recording = Recording("app", Ending(status, output), failures=made, succeeded=succeeded)
    return [failure.status for failure in judge(recording)[0]]


@pytest.mark.parametrize(
    ("status", "output", "expected"),
    [(0, "build: -11", []), (1, "no such file: run-11.txt", []), (1, "build: -11", [-11])],
)
def test_a_build_that_was_passed_over_is_blamed_only_if_the_program_complains_and_fails(status, output, expected):
    assert blamed([("clBuildProgram", -11)], WENT_ON, status, output) == expected


def test_using_a_program_that_did_not_build_shows_that_it_was_no_probe():
    assert blamed([("clBuildProgram", -11), ("clCreateKernel", -45)], WENT_ON) == [-11, -45]


def test_a_size_that_a_tuner_raised_too_far_is_not_blamed_unless_its_result_is_read():
    launch = [("clEnqueueNDRangeKernel", -54)]
    assert blamed(launch, {}, worked_before=True) == []
    assert blamed(launch, {"clEnqueueReadBuffer": 1}, worked_before=True) == [-54]


def test_a_query_is_blamed_only_if_the_program_stops_at_it():
    query = [("clGetDeviceInfo", -30)]
    assert (blamed(query, {}, 0), blamed(query, WENT_ON, 1), blamed(query, {}, 1)) == ([], [], [-30])


def test_times_read_without_profiling_are_blamed():
    assert blamed([("clGetEventProfilingInfo", -7)], WENT_ON) == [-7]
