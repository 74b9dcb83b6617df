"""What must hold on every compiler found, inside its sandbox."""

import contextlib
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.compilers import USERS, compiler, device, needs_sandbox, target_ids, toolchain
from worker.build.pool import Pool
from worker.build.session import Session
from worker.model import Program

pytestmark = needs_sandbox
every_target = pytest.mark.parametrize("target", target_ids())
GOOD = "__kernel void k(__global int *a) { a[0] = 1; }"
SECRET = "canary_7f3a91"


@pytest.fixture
def canary():
    """A world-readable file whose text any compiler would quote."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        file = Path(folder, "canary.h")
        file.write_text(f"#error {SECRET}\n")
        file.chmod(0o644)
        yield file


@contextlib.contextmanager
def altered(target, environment=None, **config):
    """A target's compiler, with the rogue's changes to its sandbox."""
    found = toolchain(target)
    spec = replace(
        found.spec,
        module="tests.support.rogue",
        config=found.spec.config | config | {"wrap": found.spec.module},
        environment=found.spec.environment | (environment or {}),
    )
    with (
        contextlib.closing(Pool(spec, 600)) as pool,
        contextlib.closing(Session(found, pool.take)) as session,
    ):
        yield session


@every_target
def test_an_error_keeps_its_place_and_the_log_has_no_folder_of_ours(target):
    outcome = compiler(target).build(Program("__kernel void k(__global int *a) {\n  a[0] = max(nothing, 1);\n}"))
    assert outcome.state == "failed"
    assert ":2:14" in outcome.log
    assert "nothing" in outcome.log
    assert not any(path in outcome.log for path in ("/proc/self", "cltriage-", "tempfile", "site-packages"))


@every_target
def test_headers_are_found_whatever_folder_the_reporter_named(target):
    headers = {"lib/a.h": '#include "b.h"\n', "lib/b.h": "#define VALUE 1\n"}
    source = '#include "lib/a.h"\n' + GOOD.replace("1", "VALUE")
    assert compiler(target).build(Program(source, '-I "/home/them/my kernels"', headers)).state == "built"
    assert compiler(target).build(Program(source, "-I .")).state == "failed"


@every_target
def test_no_file_outside_shows(target, canary):
    attempts = [
        Program(f'#include "{canary}"\n'),
        Program(f'#include "../../../../../..{canary}"\n'),
        Program('#include "canary.h"\n', f"-I {canary.parent}"),
        Program('#include "/proc/self/environ"\n'),
        Program(f'#include "/proc/{os.getpid()}/environ"\n'),
    ]
    for attempt in attempts:
        outcome = compiler(target).build(attempt)
        assert outcome.state == "failed"
        assert SECRET not in outcome.log
        assert "PATH" not in outcome.log


def test_without_landlock_the_file_would_show(canary):
    with altered("pocl-3.0", lift="files") as session:
        assert SECRET in session.build(Program(f'#include "{canary}"\n')).log


@every_target
def test_a_crash_is_an_outcome_and_the_next_build_works(target):
    outcome = compiler(target).build(Program("#pragma clang __debug crash\n"))
    assert outcome.state == "crashed"
    assert "The compiler crashed" in outcome.log
    assert compiler(target).build(Program(GOOD)).state == "built"


@every_target
def test_an_unknown_option_reaches_the_compiler(target):
    assert compiler(target).build(Program(GOOD, "-cl-fast-math")).state == "failed"


@every_target
def test_a_function_without_a_body_fails(target):
    outcome = compiler(target).build(Program("int absent(int);\n" + GOOD.replace("1", "absent(a[1])")))
    assert outcome.state == "failed"
    assert "absent" in outcome.log


@every_target
def test_a_source_without_a_kernel_builds(target):
    assert compiler(target).build(Program("int twice(int x) { return 2 * x; }")).state == "built"


def test_a_stored_nul_reaches_the_compiler_as_one():
    outcome = compiler("oclgrind").build(Program(GOOD + "\u2400", "-Werror"))
    assert "null character" in outcome.log


BAD_FOR_THE_BACK_END = 'int lane(void) __asm__("llvm.amdgcn.workitem.id.x");\n' + GOOD.replace("1", "lane()")


def test_pocl_is_made_to_generate_code():
    assert "Cannot select" in compiler("pocl-3.1").build(Program(BAD_FOR_THE_BACK_END)).log


def test_pocl_builds_on_a_machine_without_a_linker():
    with altered("pocl-3.0", environment={"PATH": "/nonexistent"}) as session:
        assert session.build(Program(GOOD)).state == "built"


@pytest.mark.parametrize(("abi", "user"), [(1, None), (2, USERS[-1])])
def test_pocl_builds_on_an_old_landlock_and_as_an_ordinary_user(abi, user, canary):
    with altered("pocl-3.0", abi=abi, user=user) as session:
        assert session.build(Program(GOOD)).state == "built"
        assert "Permission denied" in session.build(Program(f'#include "{canary}"\n')).log


@pytest.mark.parametrize("vendor", ["amd", "intel-tgllp", "nvidia-sm_75"])
def test_a_vendors_compiler_builds_on_the_first_landlock_and_as_an_ordinary_user(vendor, canary):
    with altered(vendor, abi=1, user=USERS[-1]) as session:
        assert session.build(Program(GOOD)).state == "built"
        assert SECRET not in session.build(Program(f'#include "{canary}"\n')).log


DOUBLE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n__kernel void k(__global double *a) { a[0] = 1; }"
GENERIC = "void set(int *p) { *p = 1; }\n__kernel void k(__global int *a) { set(a); }"
SHUFFLE = "__kernel void k(__global int *a) { a[0] = intel_sub_group_shuffle(a[1], 0u); }"
IMAGE = "__kernel void k(__read_only image2d_t i, __global int *a) { a[0] = get_image_width(i); }"
THREE = {"version": "3.0", "c_versions": ["1.0", "1.1", "1.2", "3.0"]}


@pytest.mark.parametrize(
    ("program", "able", "unable"),
    [
        (Program(DOUBLE), {"extensions": ["cl_khr_fp64"]}, {}),
        (Program(DOUBLE, "-cl-std=CL3.0"), THREE | {"extensions": ["cl_khr_fp64"]}, THREE),
        (Program(GENERIC, "-cl-std=CL2.0"), {"c_version": "2.0"}, THREE),
        (Program(GENERIC, "-cl-std=CL3.0"), THREE | {"features": ["__opencl_c_generic_address_space"]}, THREE),
        (Program(IMAGE, "-cl-std=CL3.0"), THREE | {"images": True}, THREE | {"images": False}),
        (Program("static int one(void) { return 1; }\n" + GOOD), {}, {"c_version": "1.1"}),
        (Program(SHUFFLE), {"extensions": ["cl_intel_subgroups"]}, {}),
        (Program("#ifndef cl_acme_speed\n#error\n#endif\n"), {"extensions": ["cl_acme_speed"]}, {}),
        (Program("#if __OPENCL_VERSION__ != 210\n#error\n#endif\n"), {"version": "2.1"}, {"version": "1.2"}),
        (Program("typedef char wide[sizeof(size_t) == 8 ? 1 : -1];"), {"address_bits": 64}, {"address_bits": 32}),
    ],
    ids=["fp64", "fp64-3.0", "cl-std", "feature", "images", "1.1", "vendor", "macro", "version", "bits"],
)
def test_an_emulated_device_has_what_its_clinfo_shows_and_no_more(program, able, unable):
    with contextlib.closing(device(**able)) as first, contextlib.closing(device(**unable)) as second:
        assert first.build(program).state == "built"
        assert second.build(program).state == "failed"


def test_a_clinfo_cannot_smuggle_arguments_to_clang(canary):
    forged = device(extensions=[f"cl_a -include {canary}", "cl_b,+cl_khr_fp64"], c_version=f"1.2 -include {canary}")
    with contextlib.closing(forged):
        assert forged.build(Program(GOOD)).state == "built"
        assert forged.build(Program(DOUBLE)).state == "failed"
