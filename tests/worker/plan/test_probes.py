"""Probes fail where the reporter's build would, and build elsewhere."""

import pytest

from app.classifiers import diagnose, diagnose_build, same_failure
from tests.support import needs
from tests.support.compilers import compiler, device
from worker.plan.probes import probe

AT = "input.cl:3:5: error: "


def repeats(log, on):
    reported = diagnose(log)
    program = probe(reported)
    outcome = on.build(program)
    return outcome.state == "failed" and same_failure(reported, diagnose_build(outcome.log, options=program.options))


def test_a_macro_collision_is_repeated_on_clover_only():
    assert repeats(needs.thread(2), compiler("clover"))
    assert compiler("pocl-3.0").build(probe(diagnose(needs.thread(2)))).state == "built"


def test_a_refused_version_is_repeated_on_a_new_pocl():
    assert repeats(needs.thread(4), compiler("new-pocl"))


def test_a_broken_toolchain_gets_a_sound_kernel():
    assert compiler("pocl-3.0").build(probe(diagnose(needs.thread(1)))).state == "built"


def test_a_refused_option_is_repeated():
    assert repeats("clBuildProgram failed: -43\nInvalid build option: -cl-nv-verbose\n", compiler("pocl-3.0"))


@pytest.mark.parametrize(
    ("message", "has_it"),
    [
        ("use of type 'double' requires cl_khr_fp64 support", {"extensions": ["cl_khr_fp64"], "fp64": True}),
        ("declaring variable of type '__private half' is not allowed", {"extensions": ["cl_khr_fp16"], "fp16": True}),
        (
            "implicit declaration of function 'intel_sub_group_shuffle' is invalid in OpenCL",
            {"extensions": ["cl_intel_subgroups"]},
        ),
    ],
)
def test_an_extension_probe_tells_devices_apart(message, has_it):
    assert repeats(AT + message, device())
    assert device(**has_it).build(probe(diagnose(AT + message))).state == "built"


@pytest.mark.parametrize("log", ["all is well", AT + "use of undeclared identifier 'width'"])
def test_no_probe_where_the_fault_is_in_the_missing_kernel(log):
    assert probe(diagnose(log)) is None
