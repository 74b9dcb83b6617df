"""Fixers and the reducer run in a child with hard limits, and a fix's size is bounded."""

import contextlib

import pytest

from tests.support.compilers import compiler, needs_sandbox
from worker.build.pool import Pool
from worker.build.search import Search, searcher_spec
from worker.fixers import find_fixes
from worker.model import Program
from worker.sandbox.spec import MIB, Limits
from worker.sources.model import Layout

pytestmark = needs_sandbox


def shared_helper(terms, kernels):
    """The fix gives each kernel a copy of the helper's `__local` declaration, so it grows with both numbers."""
    helper = f"float f(float x) {{ __local float t[{'+'.join(['1'] * terms)}]; t[0] = x; return t[0]; }}\n"
    callers = (f"__kernel void k{n}(__global float *a) {{ a[0] = f(a[1]); }}\n" for n in range(kernels))
    return Program(helper + "".join(callers))


@contextlib.contextmanager
def search(seconds=60, **limits):
    with contextlib.closing(Pool(searcher_spec(Limits(**limits)), 60)) as pool:
        yield Search(pool, compiler("oclgrind"), seconds)


def fixes(searching, program):
    return searching.fixes(program, compiler("oclgrind").build(program), Layout())


def test_a_fix_that_is_far_larger_than_its_input_is_dropped():
    on = compiler("oclgrind")
    small, large = shared_helper(300, 10), shared_helper(300, 300)
    assert find_fixes(small, on.build(small), on)
    assert find_fixes(large, on.build(large), on) == []


def test_the_quadratic_case_ends_within_a_small_memory_limit():
    program = shared_helper(1000, 7700)
    assert len(program.source) > 450_000
    with search(memory=256 * MIB) as searching:
        assert fixes(searching, program) == []
        assert searching.finished


@pytest.mark.parametrize("limits", [{"memory": 4 * MIB}, {"cpu_seconds": 1}], ids=["memory", "processor"])
def test_a_search_that_passes_a_limit_is_ended_and_the_next_is_normal(limits):
    with search(**limits) as searching:
        assert fixes(searching, shared_helper(3, 15_000)) == []
        assert not searching.finished
        assert fixes(searching, shared_helper(3, 1))
        assert searching.finished


def test_a_reduction_that_runs_out_of_time_is_not_finished():
    program = shared_helper(3, 5)
    for seconds, finished in ((0, False), (60, True)):
        with search(seconds) as searching:
            reduced = searching.reduce(program, compiler("oclgrind").build(program), lambda _: None)
        assert (searching.finished, reduced != program) == (finished, finished)
