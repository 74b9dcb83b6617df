"""Remedies fit the reader's system, come in a useful order, and cite threads that exist."""

import json
import re

import pytest

from app.classifiers import diagnose, load_catalog
from app.classifiers.advice.findings import remedies_for
from app.classifiers.advice.templates import general_remedies
from app.classifiers.parse.drivers import DRIVERS
from app.classifiers.rules.family import SYSTEMS
from app.classifiers.rules.loader import CatalogError, shared_remedies
from tests.support.needs import shared

FAMILIES = load_catalog().families
NO_PLATFORM = "clGetPlatformIDs failed: CL_PLATFORM_NOT_FOUND_KHR"
INTEL_ABORT = "Abort was called at 52 line in file:\n./shared/source/gmm_helper/gmm_helper.cpp"
LINUX_PACKAGES = r"\b(?:apt|apt-get|dnf|pacman|zypper|apk) (?:-S|install|add|up|remove|full)"

# What a paste says of the machine, and what its reader must then never be told.
NEVER = {
    "android": ("Android 14", LINUX_PACKAGES + r"|\bsudo\b|/etc/OpenCL"),
    "termux": ("Termux on Ubuntu 22.04 (proot)", LINUX_PACKAGES),
    "windows": ("Windows 11", LINUX_PACKAGES + r"|\bsudo\b|/etc/OpenCL"),
    "macos": ("macOS 14", LINUX_PACKAGES + "|/etc/OpenCL"),
    "wsl intel": ("Ubuntu 22.04 on WSL2, Intel(R) UHD Graphics 770", "intel-opencl-icd|libigdgmm|usermod|/dev/dri"),
    "wsl nvidia": ("Ubuntu 22.04 on WSL2, GeForce RTX 3060", r"nvidia-opencl|libnvidia-compute|nvidia\.icd|usermod"),
    "wsl amd": ("Ubuntu 22.04 on WSL2, Radeon RX 6600", "mesa-opencl-icd|amdgpu|radeonsi|/dev/kfd"),
    "nouveau": ("Using platform Clover\nDevice: GeForce GTX 660", "radeonsi"),
    "nvidia and rusticl": ("Using platform rusticl\nVGA compatible controller: NVIDIA Corporation GA106", "radeonsi"),
    "clinfo crashed": ("$ clinfo\nSegmentation fault (core dumped)", r"`clinfo|^clinfo|&& clinfo|clinfo's output"),
    "debian 13": ("Debian 13, Intel(R) UHD Graphics 770", r"install.*(?:intel-opencl-icd|device-libs(?!-17))"),
}


def texts(remedies):
    return [text for remedy in remedies for text in (remedy.title, remedy.detail, remedy.command or "")]


def remedies(paste):
    return diagnose(paste).findings[0].remedies


@pytest.mark.parametrize("machine", NEVER)
def test_no_family_offers_what_cannot_work(machine):
    said, forbidden = NEVER[machine]
    offered = {}
    for family in FAMILIES.values():
        diagnosis = diagnose(said + "\n" + family.sample)
        assert diagnosis.findings, family.id
        advice = texts([*(r for finding in diagnosis.findings for r in finding.remedies), *diagnosis.next_steps])
        if found := [text for text in advice + diagnosis.notes if re.search(forbidden, text)]:
            offered[family.id] = found
    assert offered == {}


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_every_system_and_driver_is_left_a_step(family):
    own = diagnose(family.sample).findings[0].facts | {"fault": family.fault}
    machines = [{"os_family": system} for system in SYSTEMS] + [{"os_family": "debian", "enclosure": "wsl"}]
    for machine in machines:
        for driver in [{}, *({"driver": name} for name in DRIVERS)]:
            found = remedies_for(family, own | machine | driver)
            assert "user" in {remedy.audience for remedy in found}, (machine, driver)
            if machine["os_family"] in ("android", "windows", "macos"):
                assert not re.search(LINUX_PACKAGES, "\n".join(texts(found))), (machine, driver)


@pytest.mark.parametrize(
    ("paste", "first"),
    [
        (f"{NO_PLATFORM}", "Install the OpenCL driver for your GPU"),
        (f"docker run --gpus all\n{NO_PLATFORM}", "nvidia.icd"),
        (f"docker, Intel(R) UHD Graphics 770\n{NO_PLATFORM}", "inside the container"),
        (f"/nix/store/abc-hashcat/bin/hashcat\n{NO_PLATFORM}", "/run/opengl-driver"),
        (f"/Users/kim/miniforge3/lib/python3.12\n{NO_PLATFORM}", "ocl_icd_wrapper_apple"),
        (f"dlerror: libtinfo.so.5: cannot open shared object file\n{NO_PLATFORM}", "Install `libtinfo.so.5`"),
        (f"libcuda.so.1: cannot open shared object file\n{NO_PLATFORM}", "Install the OpenCL driver for your GPU"),
        (f"Arch Linux, GeForce GTX 1070\n{NO_PLATFORM}", "580 series"),
        (f"Windows 10, GeForce GTX 970\n{NO_PLATFORM}", "580 series"),
        (f"Arch Linux, GeForce GTX 1660\n{NO_PLATFORM}", "opencl-nvidia"),
        (f"Debian 13, Intel(R) UHD Graphics 770\n{NO_PLATFORM}", "compute-runtime/releases"),
        (f"Debian 12, Intel(R) UHD Graphics 770\n{NO_PLATFORM}", "apt install intel-opencl-icd"),
        (INTEL_ABORT, "compute-runtime/releases"),
        (f"WSL2\n{INTEL_ABORT}", "driver in Windows"),
        ("Fedora 42\n/usr/bin/ld: cannot find -lOpenCL", "OpenCL-ICD-Loader-devel"),
        ("Platform: OpenCL 3.0 PoCL 6.0\nclBuildProgram failed\nerror: unknown target CPU 'generic'", "POCL_LLVM_CPU"),
        ("Platform: OpenCL 1.2 pocl 1.8\nclBuildProgram failed\nerror: unknown target CPU 'generic'", "newer PoCL"),
        ("hashcat (v6.2.6) starting\nclCreateBuffer(): CL_MEM_OBJECT_ALLOCATION_FAILURE", "`-w 1`"),
        ("clCreateCommandQueue failed: CL_OUT_OF_HOST_MEMORY", "another version of the driver"),
        ("<kernel>:2:16: error: use of undeclared identifier 'WIDTH'", "needs: define `WIDTH`"),
    ],
)
def test_the_first_remedy_fits_the_report(paste, first):
    assert first in " ".join(texts(remedies(paste)[:1]))


def test_an_old_pocl_is_not_offered_a_variable_that_it_ignores():
    paste = "Platform: OpenCL 1.2 pocl 1.8\nclBuildProgram failed\nerror: unknown target CPU 'generic'"
    assert "POCL_LLVM_CPU_NAME" not in " ".join(texts(remedies(paste)))


def test_intels_hang_check_is_a_boot_parameter():
    paste = "i915 0000:00:02.0: GPU HANG: ecode 12:1:85dffffb, in clpeak\nclFinish failed: CL_INVALID_COMMAND_QUEUE"
    assert "i915.enable_hangcheck=0" in texts(remedies(paste))


@pytest.mark.parametrize(
    "line",
    [
        "Invalid SPIR-V module: unsupported SPIR-V version number 'unknown (67072)'",
        "clCreateProgramWithIL failed: CL_INVALID_VALUE",
    ],
)
def test_a_spirv_version_is_no_stale_cache(line):
    finding = diagnose(f"Using OpenCL\n{line}").findings[0]
    assert (finding.family, finding.fault) == ("binary-invalid", "driver")
    assert "cache" not in " ".join([finding.summary, finding.blame, *texts(finding.remedies)])
    assert "--spirv-max-version" in finding.remedies[0].command


def test_someone_whose_clinfo_failed_is_not_asked_for_it():
    assert "clinfo" in diagnose(INTEL_ABORT).missing
    failed = diagnose(f"kim@lab:~$ clinfo\n{INTEL_ABORT}")
    assert "clinfo" not in failed.missing
    assert failed.next_steps[-1].command == "cltriage machine --text"


def test_a_familys_page_has_special_cases_last():
    assert general_remedies(FAMILIES["no-platform"])[0].title == "Install the OpenCL driver for your GPU"


OPENINGS = {
    "application": "The fault is in the application",
    "driver": "The fault is in the OpenCL driver",
    "setup": "The fault is in this machine's set-up",
    "hardware": "Nothing is broken",
    "unknown": "This paste does not show whose fault it is",
}


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_the_blame_opens_with_the_fault_that_the_badge_shows(family):
    finding = diagnose(family.sample).findings[0]
    assert finding.blame.startswith(OPENINGS[finding.fault])
    assert all(blame.startswith(OPENINGS[family.fault]) for blame in family.blame)


def test_a_thread_is_cited_only_for_the_driver_that_it_was_about():
    intel = remedies(INTEL_ABORT)[0].sources
    assert intel and all("intel/compute-runtime" in source for source in intel)
    assert not set(intel) & set(remedies(f"WSL2\n{INTEL_ABORT}")[0].sources)
    assert any(remedy.sources for remedy in general_remedies(FAMILIES["no-platform"]))


def test_every_cited_thread_is_one_whose_fix_is_known():
    files = [shared("corpus/logs.jsonl"), shared("corpus/reports.jsonl")]
    records = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    groups = [*(family.templates for family in FAMILIES.values()), *shared_remedies().values()]
    cited = {source for group in groups for template in group for source in template.sources}
    assert len(cited) > 50
    assert cited - {record["url"] for record in records if record["fix"]} == set()


def test_a_source_must_be_a_web_address():
    remedy = {"title": "Renew it", "sources": "javascript:alert(1)"}
    family = {"id": "x", "title": "X", "stage": "runtime", "summary": "X.", "remedy": [remedy]}
    with pytest.raises(CatalogError, match=r"remedy\[1\]\.sources: each entry must be an http"):
        load_catalog().extended([family], "own.toml")


def test_a_folder_in_ocl_icd_vendors_ends_in_the_slash_that_cudas_loader_needs():
    groups = [*(family.templates for family in FAMILIES.values()), *shared_remedies().values()]
    commands = "\n".join(text for group in groups for template in group for text in template.command.values())
    folders = re.findall(r"OCL_ICD_VENDORS=([~/]\S*)", commands)
    assert folders and [folder for folder in folders if not folder.endswith("/")] == []


@pytest.mark.parametrize(
    ("reason", "wanted", "unwanted"),
    [
        ("local size 64 is more than the 32 work-items that this kernel may have in a group", "try 32", "try 64|Round"),
        ("global size 1000 is not a multiple of local size 64", "Round the global size up", "Lower|its limit"),
        ("local size 64 is not the 128x1x1 that the kernel requires", "reqd_work_group_size", "Lower|Round"),
    ],
)
def test_a_recorded_launch_gets_only_the_steps_for_its_reason(reason, wanted, unwanted):
    line = f"clEnqueueNDRangeKernel failed with CL_INVALID_WORK_GROUP_SIZE (-54) for kernel 'blur': {reason}."
    advice = "\n".join(texts(remedies(line)))
    assert wanted in advice and not re.search(unwanted, advice)


@pytest.mark.parametrize(
    ("report", "wanted"),
    [
        ("Invalid write of size 4 at global memory address 0x1000000000040", "within its buffer"),
        ("Read-write data race at local memory address 0x1000000000004", "Order the two accesses"),
        ("Work-group divergence detected (barrier)", "reach the barrier"),
    ],
)
def test_a_fault_that_oclgrind_caught_is_not_put_down_to_the_driver_or_the_card(report, wanted):
    advice = "\n".join(texts(remedies(f"{report}\n\tKernel: blur")))
    assert wanted in advice and not re.search("another version|overclocking|run the kernel on Oclgrind", advice)
