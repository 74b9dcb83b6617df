"""Kernels that logs print."""

import pytest

from worker.plan.extract import extract

KERNEL = '#define N 4\n__kernel void k(__global int *o) {\n  printf("%d\\n", o[N]); // it\'s "N"\n}\n'


def test_extracts_what_boost_compute_prints():
    log = f"Boost.Compute: kernel compilation failed (-11)\n--- source ---\n{KERNEL}"
    log += "--- build log ---\n<kernel>:3:3: error: x }\n"
    assert extract(log) == KERNEL
    assert extract(log.replace("\n", "\r\n")) == KERNEL


def test_extracts_a_numbered_listing():
    listing = "".join(f"{number:4}: {line}\n" for number, line in enumerate(KERNEL.splitlines(), 1))
    assert extract(f"build failed\nKernel source:\n{listing}Aborted\n") == KERNEL


@pytest.mark.parametrize(
    "log", ["", "x.cl:1:1: error: no\n__kernel void k(int a {\n^\n", "Source:\nhttps://example.org\n"]
)
def test_an_echoed_line_or_a_bare_heading_is_no_kernel(log):
    assert extract(log) is None
