"""Reduction on real compilers."""

import pytest

from app.classifiers import compiler_messages, diagnose_build, same_failure
from benchmarks.reduce import kernel
from tests.support.compilers import compiler
from worker import clock
from worker.model import Outcome, Program
from worker.reducer import reduce

BROKEN = kernel()
SOUND = BROKEN.replace("__local ", "")


def errors(log):
    return [message.text for message in compiler_messages(log) if message.severity == "error"]


@pytest.mark.parametrize(
    ("on", "program"),
    [
        ("rusticl", Program(BROKEN, "-DUNUSED=1 -cl-mad-enable")),
        ("oclgrind", Program(SOUND.replace("count, 1) + weigh_20", "count, 1u) + weigh_20"))),
        ("rusticl", Program(SOUND.replace("weigh_11(in[", "weigh_11(nowhere[").replace("\n", "\r\n"))),
        ("rusticl", Program(SOUND.replace("tally_9 tally = {0.0f, 0};", "tally_9 tally = {0.0f, 0}"))),
        ("rusticl", Program(f"#ifdef A\n#define T double\n#else\n#define T float\n#endif\n{SOUND}T f(T x);", "-DA")),
        ("pocl-3.0", Program("float f(float *p) { return *p; }\nkernel void k(global float *o) { o[1] = 2 * f(o); }")),
    ],
    ids=["local", "overload", "undeclared", "syntax", "conditional", "address-space"],
)
def test_the_result_is_small_and_fails_the_same_way(on, program):
    failed, sizes = compiler(on).build(program), []
    reduced = reduce(program, failed, compiler(on), progress=lambda each: sizes.append(len(each.source)))
    again = compiler(on).build(reduced)
    assert len(reduced.source) <= min(200, len(program.source) - 1)
    assert sizes[-1] == len(reduced.source)
    assert "kernel void" in reduced.source
    assert "UNUSED" not in reduced.options
    assert errors(again.log) == errors(failed.log)[: len(errors(again.log))] != []
    assert same_failure(diagnose_build(failed.log), diagnose_build(again.log))


def test_only_the_refused_option_is_left():
    program, on = Program(SOUND, "-DA=1 -no-such-thing -cl-mad-enable"), compiler("pocl-3.0")
    assert reduce(program, on.build(program), on) == Program("__kernel void k() {}\n", "-no-such-thing")


def test_a_link_failure_keeps_its_call_and_stays_well_formed():
    program = Program(
        "float gone(float x);\nint spare(void);\n__kernel void k(__global float *o) { o[0] = gone(o[1]); }"
    )
    on = compiler("oclgrind")
    reduced = reduce(program, on.build(program), on)
    assert "spare" not in reduced.source
    assert "Undefined external function: gone" in on.build(reduced).log


def test_at_the_deadline_the_best_so_far_is_returned():
    program, on = Program(BROKEN), compiler("pocl-3.0")
    assert reduce(program, on.build(program), on, deadline=clock.now() - 1) == program


@pytest.mark.parametrize("state", ["built", "timeout"])
def test_only_a_failure_or_a_crash_is_reduced(state):
    assert reduce(Program(SOUND), Outcome(state), compiler("pocl-3.0")) == Program(SOUND)
