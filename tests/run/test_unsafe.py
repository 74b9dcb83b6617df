"""Which changes `--fix` may put in."""

import pytest

from app.run.unsafe import objection
from worker.model import Fix, Program

OLD = "kernel void k(global double *a, int count) { a[0] = 0.1 * count; }"


@pytest.mark.parametrize(
    ("family", "source", "options", "expected"),
    [
        ("fp64-unsupported", f"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n{OLD}", "", None),
        ("reserved-identifier", OLD.replace("count", "my_count"), "", None),
        ("fp64-unsupported", OLD.replace("0.1", "0.1f"), "", "precision"),
        ("invalid-build-option", OLD, "-cl-fast-relaxed-math", "precision"),
        ("address-space-mismatch", OLD.replace("global", "local"), "", "arguments"),
        ("builtin-redefinition", OLD.replace("void k", "void my_k"), "", "renames"),
    ],
)
def test_objections(family, source, options, expected):
    why = objection(Program(OLD), Fix("", source, options, "", [], families=[family]))
    assert why is None if expected is None else expected in why
