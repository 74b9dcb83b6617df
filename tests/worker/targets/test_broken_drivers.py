"""A PoCL that does not know the processor is told one, and a driver that builds nothing blames no kernel."""

import ctypes

import pytest

from app.classifiers import diagnose
from tests.support.compilers import needs_sandbox, toolchain
from worker.build.runner import Runner
from worker.local import reproduce
from worker.plan.jobs import prepare
from worker.settings import WorkerSettings

KERNEL = "__kernel void k(__global float *a) { a[0] = sqrt(a[1]); }"


@needs_sandbox
@pytest.mark.parametrize(("name", "afterwards"), [(b"generic", b"haswell"), (b"znver3", b"znver3")])
def test_only_the_unknown_name_is_replaced_among_fields_that_are_no_pointers(name, afterwards):
    from worker.sandbox.compilers import pocl_cpu

    texts = [ctypes.create_string_buffer(text) for text in (b"generic-cpu", name)]
    device = (ctypes.c_uint64 * 300)(0, 1, 2**64 - 1, 4096, *map(ctypes.addressof, texts))
    pocl_cpu.replace_name(ctypes.addressof(device), pocl_cpu.stand_in("flags : sse2 avx avx2 avx_vnni\n"))
    assert [ctypes.string_at(field) for field in device[4:6]] == [b"generic-cpu", afterwards]


@pytest.fixture
def broken(tmp_path):
    """pip's PoCL with an option that spoils its own headers."""
    library = toolchain("pocl-3.0").spec.environment["OCL_ICD_VENDORS"]
    (tmp_path / "targets.toml").write_text(
        f"[[driver]]\nlibrary = '{library}'\nid = 'broken'\nenvironment.POCL_EXTRA_BUILD_FLAGS = '-Duint=1'"
    )
    with Runner(WorkerSettings(targets=("broken",), targets_file=tmp_path / "targets.toml")) as runner:
        yield runner


def test_a_driver_that_builds_nothing_is_unavailable_unless_its_failure_is_the_reported_one(broken):
    alone = reproduce(broken, prepare(diagnose(""), kernel=KERNEL))
    assert (alone.state, alone.builds[0].verdict, alone.builds[0].family) == ("failed", "unavailable", None)
    first_line, _, log = alone.builds[0].log.partition("\n")
    assert "even a trivial kernel" in first_line
    text = f"clBuildProgram failed\n{log}"
    reported = reproduce(broken, prepare(diagnose(text), text=text, kernel=KERNEL))
    assert reported.builds[0].verdict == "reproduced"
