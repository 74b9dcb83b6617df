"""Break a machine in each way, collect its report, and check that the one cause and its remedy are named."""

from pathlib import Path

import pytest

from tests.support.machines import VENDORS, installed

NVIDIA_NODES = ("nvidiactl", "nvidia0", "nvidia-uvm")
RENDER = "dri/renderD128"


def cause(machine, name, family, *named, arguments=(), confidence="high"):
    """The only finding. Each of `named` stands in its summary or its first remedy."""
    (finding,) = machine.diagnose(*arguments).findings
    assert (finding.facts["cause"], finding.family, finding.confidence) == (name, family, confidence)
    remedy = finding.remedies[0]
    said = f"{finding.summary} {remedy.title} {remedy.detail} {remedy.command}"
    assert [word for word in named if word not in said] == []
    return finding


def healthy(machine):
    diagnosis = machine.diagnose()
    assert (diagnosis.outcome, diagnosis.findings, diagnosis.missing) == ("no-failure", [], [])
    assert diagnosis.notes[0].startswith("OpenCL works on")
    return diagnosis


def test_a_working_cpu_beside_idle_drivers_and_a_management_chip_is_healthy(machine):
    machine.install("libpocl.so*", "pocl.icd")
    machine.install("libRusticlOpenCL.so*", "rusticl.icd")
    machine.install("libigdrcl.so", "intel.icd")
    machine.card("ASPEED", "ast")
    (device,) = [device for platform in healthy(machine).platforms for device in platform.devices]
    assert (device.type, device.fp64, device.c_version) == ("cpu", True, "1.2")


def test_an_idle_integrated_gpu_and_a_stale_file_are_only_notes_beside_a_working_card(machine):
    machine.card("RTX 3060", "nvidia", *NVIDIA_NODES)
    machine.card("Iris Xe", "i915", RENDER)
    machine.build("libnvidia-opencl.so.1", icd="nvidia.icd", DEVICE="NVIDIA GeForce RTX 3060")
    machine.register("old.icd", "libgone.so")
    notes = " ".join(healthy(machine).notes)
    assert all(word in notes for word in ("GeForce RTX 3060", "Iris Xe", "old.icd"))


def test_a_working_integrated_gpu_does_not_excuse_the_card(machine):
    machine.card("RTX 3060", "nvidia", *NVIDIA_NODES)
    machine.card("Iris Xe", "i915", RENDER)
    machine.build("libigdrcl.so", icd="intel.icd", DEVICE="Intel Iris Xe")
    cause(machine, "no-driver-for-gpu", "no-device", "RTX 3060", "libnvidia-compute")


def test_no_driver_for_this_gpu(machine):
    machine.card("Iris Xe", "i915", RENDER)
    cause(machine, "no-driver-for-gpu", "no-platform", "Iris Xe", "Intel's compute runtime")


def test_no_driver_and_no_gpu(machine):
    cause(machine, "no-driver", "no-platform", VENDORS, "PoCL")


def test_a_gpus_driver_without_a_gpu(machine):
    machine.install("libigdrcl.so", "intel.icd")
    cause(machine, "no-gpu", "no-platform", "intel.icd")


def test_no_loader(machine):
    machine.build("libdriver.so", icd="a.icd")
    machine.hide("libOpenCL.so*")
    cause(machine, "loader-missing", "loader-missing", "libOpenCL.so.1")


def test_a_driver_that_is_not_registered_works_after_the_remedy(machine):
    machine.install("libpocl.so*")
    finding = cause(machine, "not-registered", "no-platform", f"{VENDORS}/pocl.icd", "libpocl.so")
    machine.run("/bin/sh", "-c", finding.remedies[0].command.replace("sudo ", ""))
    healthy(machine)


@pytest.mark.parametrize("place", ["lib", "missing"])
def test_a_variable_hides_the_drivers(machine, place):
    machine.build("libdriver.so", icd="a.icd")
    folder = machine.environ["OCL_ICD_VENDORS"] = str(machine.folder / place)
    cause(machine, "variable-hides-drivers", "no-platform", "unset OCL_ICD_VENDORS", folder, f"{VENDORS}/a.icd")


@pytest.mark.parametrize("form", ["a.icd", f"{VENDORS}/a.icd", "libdriver.so"])
def test_a_variable_that_chooses_one_driver_is_no_fault(machine, form):
    machine.build("libdriver.so", icd="a.icd")
    machine.environ["OCL_ICD_VENDORS"] = form
    healthy(machine)


def test_a_library_that_two_files_name_is_listed_as_the_loader_lists_it(machine):
    machine.build("libdriver.so", icd="a.icd")
    machine.register("b.icd", "libdriver.so")
    assert len(healthy(machine).platforms) == machine.text.count("Platform seen")
    assert machine.text.count("Driver:") == 1


def test_condas_loader_reads_only_its_own_folder(machine):
    machine.build("libdriver.so", icd="a.icd")
    # conda writes its prefix into the loader's file in just this way.
    loader = Path(installed("libOpenCL.so.1")).read_bytes().replace(VENDORS.encode(), b"/env/OpenCL/vendors")
    (machine.folder / "env/lib").mkdir(parents=True)
    (machine.folder / "env/lib/libOpenCL.so.1").write_bytes(loader)
    machine.environ["CONDA_PREFIX"] = str(machine.folder / "env")
    cause(machine, "conda-hides-drivers", "no-platform", "/env/OpenCL/vendors", "ocl-icd-system")


def test_a_library_that_is_gone(machine):
    machine.register("amd.icd", "/opt/rocm-5.0/lib/libamdocl64.so")
    cause(machine, "library-gone", "no-platform", f"{VENDORS}/amd.icd", "/opt/rocm-5.0/lib/libamdocl64.so")


def test_a_library_that_an_upgrade_renamed(machine):
    new = machine.build("libdriver.so.2")
    machine.register("a.icd", "libdriver.so.1")
    cause(machine, "library-gone", "no-platform", f"echo {new} | sudo tee {VENDORS}/a.icd")


def test_the_file_of_a_removed_release_is_only_a_note_beside_the_new_one(machine):
    machine.register("old.icd", "/opt/rocm-5.0/lib/libamdocl64.so")
    machine.build("libamdocl64.so", icd="new.icd")
    assert f"sudo mv {VENDORS}/old.icd" in healthy(machine).notes[1]


def patch(path, offset, value):
    content = bytearray(Path(path).read_bytes())
    content[offset] = value
    Path(path).write_bytes(content)


@pytest.mark.parametrize(("offset", "value", "architecture"), [(4, 1, "32-bit"), (18, 243, "64-bit RISC-V")])
def test_a_library_of_another_architecture(machine, offset, value, architecture):
    patch(machine.build("libdriver.so", icd="a.icd"), offset, value)
    cause(machine, "wrong-architecture", "no-platform", "libdriver.so", architecture)


def test_a_32_bit_twin_of_a_working_driver_is_no_fault(machine):
    patch(machine.build("libamdocl32.so", icd="amd32.icd"), 4, 1)
    machine.build("libamdocl64.so", icd="amd64.icd")
    assert not any("amdocl32" in note for note in healthy(machine).notes)


def test_a_missing_dependency(machine):
    helper = machine.build("libhelper.so.3", "-Wl,-soname,libhelper.so.3", source="int helper(void) { return 0; }")
    machine.build("libdriver.so", "-DNEEDS=helper", helper, icd="a.icd")
    del machine.environ["LD_LIBRARY_PATH"]
    cause(machine, "dependency-missing", "no-platform", "libhelper.so.3", f"LD_LIBRARY_PATH={machine.folder}/lib")
    Path(helper).unlink()
    cause(machine, "dependency-missing", "no-platform", "Install `libhelper.so.3`", "libdriver.so")


def test_a_library_path_that_shadows_a_dependency(machine):
    helper = machine.build("own/libhelper.so", "-Wl,-soname,libhelper.so", source="int helper(void) { return 0; }")
    flags = ("-DNEEDS=helper", helper, f"-Wl,-z,now,--enable-new-dtags,-rpath,{Path(helper).parent}")
    machine.build("libdriver.so", *flags, icd="a.icd")
    machine.build("libhelper.so", source="int older;")
    cause(machine, "variable-breaks-driver", "no-platform", "unset LD_LIBRARY_PATH", "libdriver.so")


@pytest.mark.parametrize(
    ("content", "name"), [("", "icd-empty"), ("{}\r\n", "icd-stray-characters"), ("libm.so.6", "library-does-not-load")]
)
def test_a_damaged_icd_file(machine, content, name):
    (machine.folder / "vendors/a.icd").write_text(content.format(machine.build("libdriver.so")))
    cause(machine, name, "no-platform", f"{VENDORS}/a.icd")


@pytest.mark.parametrize(("path", "name"), [("vendors/a.icd", "icd-unreadable"), ("vendors", "folder-unreadable")])
def test_files_that_may_not_be_read(machine, path, name):
    machine.build("libdriver.so", icd="a.icd")
    (machine.folder / path).chmod(0)
    try:
        cause(machine, name, "no-platform", f"/etc/OpenCL/{path}", "chmod")
    finally:
        (machine.folder / path).chmod(0o700)


def test_no_permission(machine):
    machine.card("RX 6800", "amdgpu", RENDER, "kfd")
    machine.build("libamdocl64.so", icd="amd.icd", OPENS="/dev/kfd", DEVICE="gfx1030")
    healthy(machine)
    (machine.folder / "dev/kfd").chmod(0)
    cause(machine, "no-permission", "device-permission", "/dev/kfd")


def test_rusticl_is_not_enabled(machine):
    machine.install("libRusticlOpenCL.so*", "rusticl.icd")
    cause(machine, "rusticl-off", "no-device", "export RUSTICL_ENABLE=llvmpipe")


def test_rusticl_is_enabled_for_another_gpu(machine):
    machine.card("RX 580", "amdgpu", RENDER)
    machine.build("libRusticlOpenCL.so.1", icd="rusticl.icd", ENABLED_BY="radeonsi", DEVICE="AMD Radeon RX 580")
    machine.environ["RUSTICL_ENABLE"] = "iris"
    cause(machine, "rusticl-off", "no-device", "export RUSTICL_ENABLE=radeonsi")


def test_a_variable_hides_the_device(machine):
    machine.build("libnvidia-opencl.so.1", icd="nvidia.icd", HIDDEN_BY="CUDA_VISIBLE_DEVICES")
    machine.environ["CUDA_VISIBLE_DEVICES"] = ""
    cause(machine, "variable-hides-device", "no-device", "unset CUDA_VISIBLE_DEVICES")


@pytest.mark.parametrize("bus_is_shown", [True, False])
def test_a_container_without_its_device(machine, bus_is_shown):
    machine.marker("/.dockerenv")
    machine.install("libigdrcl.so", "intel.icd")
    if bus_is_shown:
        machine.card("Iris Xe", "i915")
    cause(machine, "container-without-device", "no-platform", "--device /dev/dri")


def test_a_container_without_nvidias_icd_file(machine):
    machine.marker("/.dockerenv")
    machine.card("RTX 3060", "nvidia", *NVIDIA_NODES)
    machine.build("libnvidia-opencl.so.1", DEVICE="NVIDIA GeForce RTX 3060")
    cause(machine, "not-registered", "no-platform", f"echo libnvidia-opencl.so.1 > {VENDORS}/nvidia.icd")


def test_a_flatpak(machine):
    machine.marker("/.flatpak-info")
    cause(machine, "sandbox", "no-platform", "Flatpak")


@pytest.mark.parametrize(
    ("driver", "nodes", "name", "named"),
    [
        ("nouveau", [RENDER], "no-kernel-driver", "nouveau"),
        ("vfio-pci", [], "no-kernel-driver", "vfio-pci"),
        (None, [], "no-kernel-driver", "modprobe nvidia"),
        ("nvidia", ["nvidiactl"], "no-device-file", "/dev/nvidia-uvm"),
    ],
)
def test_what_lies_below_the_opencl_driver(machine, driver, nodes, name, named):
    machine.card("RTX 3060", driver, *nodes)
    machine.build("libnvidia-opencl.so.1", icd="nvidia.icd", NO_DEVICE=1)
    cause(machine, name, "no-device", named)


@pytest.mark.parametrize(
    ("card", "driver", "library", "named"),
    [("RX 580", "amdgpu", "libamdocl64.so", "rusticl"), ("GTX 680", None, "libnvidia-opencl.so.1", "470")],
)
def test_a_card_that_is_too_old_for_its_driver(machine, card, driver, library, named):
    machine.card(card, driver, RENDER, "kfd")
    machine.build(library, icd="a.icd", NO_DEVICE=1)
    cause(machine, "too-old", "no-device", card, library, named)


def test_a_gpu_that_is_not_offered_for_no_reason_that_shows_is_a_guess(machine):
    machine.card("RX 6800", "amdgpu", RENDER, "kfd")
    machine.build("libamdocl64.so", icd="a.icd", NO_DEVICE=1)
    cause(machine, "gpu-not-offered", "no-device", "RX 6800", confidence="low")


def test_a_driver_that_crashes_is_named_and_the_rest_are_examined(machine):
    machine.install("libpocl.so*", "pocl.icd")
    machine.build("libbad.so", icd="bad.icd", CRASH=1)
    cause(machine, "driver-crashes", "driver-abort", "libbad.so", "SIGSEGV", "takes down", f"sudo mv {VENDORS}/bad.icd")
    assert "Trial: passed" in machine.text


def test_a_driver_that_hangs_is_named_and_the_rest_are_examined(machine):
    machine.build("libgood.so", icd="good.icd")
    machine.build("libbad.so", icd="bad.icd", HANG=1)
    cause(machine, "driver-hangs", "driver-abort", "bad.icd", "holds up `Test GPU`", arguments=("--timeout", "3"))


@pytest.mark.parametrize(
    ("printed", "name", "family"),
    [
        (": CommandLine Error: Option 'h' registered more than once!", "two-llvms", "llvm-duplicate-load"),
        ("free(): invalid pointer", "drivers-clash", "driver-abort"),
    ],
)
def test_two_drivers_that_work_only_apart(machine, printed, name, family):
    for letter in "ab":
        machine.build(f"lib{letter}.so", icd=f"{letter}.icd", DEVICE=letter, CLASH=printed)
    machine.build("libc3.so", icd="c.icd")
    assert "c.icd" not in cause(machine, name, family, "a.icd", "b.icd").summary


@pytest.mark.parametrize(
    ("fault", "name", "family"),
    [
        ({"BUILD_LOG": "oh dear"}, "trial-does-not-build", "compiler-unavailable"),
        ({"FACTOR": 2}, "trial-wrong", "wrong-results"),
    ],
)
def test_a_device_that_fails_the_trial(machine, fault, name, family):
    machine.build("libdriver.so", icd="a.icd", **fault)
    cause(machine, name, family, "Test GPU", "libdriver.so")


def test_a_failed_trials_log_is_read_by_the_families(machine):
    log = "fatal error: cannot open file '/usr/lib/clc/gfx1030-amdgcn-mesa-mesa3d.bc': No such file or directory"
    machine.build("libdriver.so", icd="a.icd", BUILD_LOG=log)
    assert [finding.family for finding in machine.diagnose().findings] == ["device-library-missing"]
