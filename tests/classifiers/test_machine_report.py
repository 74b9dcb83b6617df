"""Machine reports as text: the causes that a test cannot bring about, and a report as people paste it."""

import json
import re
import textwrap

import pytest

from app.classifiers import diagnose
from app.classifiers.advice.machine import wordings
from tests.support.needs import ROOT
from tests.support.pastes import collision

DEBIAN = "System: Linux 6.1.0 x86_64\n    Distribution: Debian GNU/Linux 12 (bookworm)\n    Distribution ids: debian"
LOADER = "Loader: /usr/lib/libOpenCL.so.1\n    Reads: /etc/OpenCL/vendors\n    Usually reads: /etc/OpenCL/vendors"
RADEON = "GPU: AMD Navi 21 [Radeon RX 6800]\n    Maker: AMD\n    Kernel driver: amdgpu"
GEFORCE = "GPU: NVIDIA GeForce RTX 3060\n    Maker: NVIDIA\n    Kernel driver: nvidia"
RENDER = "Device file: /dev/dri/renderD128\n    Kernel driver: amdgpu\n    Access: yes"
NVIDIA_FILES = "Device file: /dev/nvidiactl\n    Access: yes\n\nDevice file: /dev/nvidia-uvm\n    Access: yes"
ROCM = "Driver: /etc/OpenCL/vendors/amdocl64.icd\n    Registered: yes\n    Names: libamdocl64.so"
NVIDIA = "Driver: /etc/OpenCL/vendors/nvidia.icd\n    Registered: yes\n    Names: libnvidia-opencl.so.1"
POCL = "Driver: /etc/OpenCL/vendors/pocl.icd\n    Registered: yes\n    Names: libpocl.so.2"
CPU = "    Platform: Portable Computing Language\n    Device: cpu-znver3\n    Type: CPU\n    Trial: passed"
SEES_CPU = "    Platform seen: Portable Computing Language\n    Device seen: cpu-znver3"


def report(*sections):
    body = "\n\n".join(sections).replace("\n\n ", "\n ")
    return f"cltriage machine report, format 1\n\n{body}\n\nEnd of the cltriage machine report\n"


def kfd(member):
    return f"Device file: /dev/kfd\n    Access: no\n    Mode: 660\n    Group: render\n    In that group: {member}"


HEALTHY = report(DEBIAN, LOADER, SEES_CPU, POCL, CPU)
NO_ACCESS = report(DEBIAN, RADEON, RENDER, kfd("no"), LOADER, SEES_CPU, ROCM, POCL, CPU)
MISSING_LIBRARY = report(
    DEBIAN, LOADER, ROCM, "    Library file: /opt/rocm/lib/libamdocl64.so",
    "    Load error: libhsa-runtime64.so.1: cannot open shared object file: No such file or directory",
)  # fmt: skip
WINDOWS = "System: Windows 11 AMD64\n    Not examined: device files, which are read only on Linux"
CASES = [
    (NO_ACCESS, "no-permission", 'sudo usermod -aG render "$USER"'),
    (NO_ACCESS.replace("debian\n", "debian\n    Runs in: container\n"), "no-permission", "--group-add"),
    (report(DEBIAN, RADEON, RENDER, kfd("from the next login"), LOADER, ROCM), "login-needed", "newgrp render"),
    (report(DEBIAN, RADEON, RENDER, LOADER, ROCM), "no-device-file", "/dev/kfd"),
    (MISSING_LIBRARY, "dependency-missing", "apt-file search libhsa-runtime64.so.1"),
    (
        report(
            DEBIAN,
            GEFORCE,
            "    Kernel driver release: 535.54",
            NVIDIA_FILES,
            LOADER,
            NVIDIA,
            "    Library file: /lib/libnvidia-opencl.so.550.67",
        ),
        "nvidia-mismatch",
        "550.67, but the running kernel module is 535.54",
    ),
    (report(DEBIAN, "    Runs in: WSL", GEFORCE, LOADER), "wsl", "Windows build"),
    (report(DEBIAN, "    Runs in: Snap", RADEON, RENDER, LOADER), "sandbox", "Snap"),
    (
        report(DEBIAN, LOADER, "    Works with: OCL_ICD_VENDORS=/etc/OpenCL/vendors/", POCL, CPU),
        "slash-missing",
        "export OCL_ICD_VENDORS=/etc/OpenCL/vendors/",
    ),
    (report(DEBIAN, LOADER, POCL, CPU), "loader-skips-driver", "libpocl.so.2"),
    (
        report(
            DEBIAN,
            "Loader: /opt/x/libOpenCL.so.1\n    Reads: /opt/x/OpenCL/vendors",
            POCL.replace("yes", "elsewhere"),
            CPU,
        ),
        "loader-reads-elsewhere",
        "/opt/x/OpenCL/vendors",
    ),
    (
        report(
            DEBIAN,
            "    Variable: OPENCL_LAYERS=/opt/layer.so",
            LOADER,
            "    Ended: crashed with SIGSEGV, in clGetPlatformIDs",
            POCL,
            CPU,
        ),
        "loader-crashes",
        "unset OPENCL_LAYERS",
    ),
    (HEALTHY.replace("passed", "clCreateContext returned -2"), "trial-fails", "clCreateContext returned -2"),
    (report(WINDOWS, GEFORCE, r"Loader: C:\Windows\System32\OpenCL.dll"), "no-driver-for-gpu", "Windows Update"),
    (report(WINDOWS, "Loader: none\n    Load error: Could not find module 'OpenCL.dll'"), "loader-missing", "System32"),
    (
        report(
            WINDOWS,
            "Loader: OpenCL.dll",
            "Driver: HKLM\\SOFTWARE\\Khronos\\OpenCL\\Vendors\n    Registered: no\n    Names: intelocl64.dll",
            CPU,
        ),
        "disabled-in-registry",
        "intelocl64.dll",
    ),
]


@pytest.mark.parametrize(("text", "cause", "named"), CASES, ids=[cause for _, cause, _ in CASES])
def test_the_cause_is_named_in_the_summary_or_the_first_remedy(text, cause, named):
    (finding,) = diagnose(text).findings
    remedy = finding.remedies[0]
    assert (finding.facts["cause"], finding.confidence) == (cause, "high")
    assert named in f"{finding.summary} {remedy.title} {remedy.detail} {remedy.command}"


def test_the_manual_lists_every_cause():
    manual = (ROOT / "docs/machine.md").read_text()
    assert [name for name in wordings() if f"`{name}`" not in manual] == []


PASTED = {
    "quoted": lambda text: "".join(f"> {line}\n" for line in text.splitlines()),
    "fenced": lambda text: f"Here is my report:\n```text\n{text}```\nThanks!",
    "after a prompt": lambda text: f"ana@box:~$ python3 machine.py\n{text}ana@box:~$ ",
    "without indentation": lambda text: re.sub(r"(?m)^ +|\n(?=\n)", "", text),
    "double-spaced": lambda text: text.replace("\n", "\r\n\r\n"),
    "no-break spaces": lambda text: text.replace("  ", "\u00a0 "),
    "wrapped by a mailer": lambda text: "\n".join(
        textwrap.fill(line, 72, break_on_hyphens=False) for line in text.splitlines()
    ),
    "in a CI log": lambda text: "".join(f"2025-01-02T03:04:05.678Z {line}\n" for line in text.splitlines()),
    "in JSON": lambda text: json.dumps({"error": text}),
    "after an older one": lambda text: report(DEBIAN, LOADER) + text,
}


@pytest.mark.parametrize("how", PASTED)
@pytest.mark.parametrize("text", [HEALTHY, NO_ACCESS, MISSING_LIBRARY], ids=["healthy", "access", "library"])
def test_however_it_is_pasted_it_gives_one_diagnosis(text, how):
    clean, pasted = diagnose(text), diagnose(PASTED[how](text))
    assert [(f.summary, f.remedies) for f in pasted.findings] == [(f.summary, f.remedies) for f in clean.findings]
    assert (pasted.outcome, pasted.fingerprint, pasted.platforms) == (clean.outcome, clean.fingerprint, clean.platforms)


def test_a_report_that_is_cut_off_proves_nothing_and_says_so():
    diagnosis = diagnose(NO_ACCESS.partition("Driver:")[0])
    assert diagnosis.findings == []
    assert "cut off" in diagnosis.notes[0]


@pytest.mark.parametrize("complaint", ["clGetPlatformIDs failed: -1001", "clGetDeviceIDs failed: CL_DEVICE_NOT_FOUND"])
def test_the_cause_replaces_a_programs_complaint_and_nothing_more_is_asked(complaint):
    diagnosis = diagnose(f"{complaint}\n{NO_ACCESS}")
    assert ([finding.family for finding in diagnosis.findings], diagnosis.missing) == (["device-permission"], [])


def test_a_failed_build_stays_in_front_of_an_idle_gpu():
    families = [finding.family for finding in diagnose(collision() + NO_ACCESS).findings]
    assert families == ["macro-collision", "device-permission"]


def test_a_healthy_report_beside_a_complaint_is_not_asked_for_again():
    diagnosis = diagnose(f"clGetDeviceIDs failed: CL_DEVICE_NOT_FOUND\n{HEALTHY}")
    assert "cpu-znver3" in diagnosis.findings[0].summary
    assert not any("cltriage machine" in (step.command or "") for step in diagnosis.next_steps)


def test_the_kernels_log_explains_an_idle_gpu_but_is_no_failure_on_a_healthy_machine():
    log = "    Kernel log: kfd kfd: amdgpu: skipped device 1002:73bf, PCI rejects atomics"
    idle = report(DEBIAN, log, RADEON, RENDER, kfd("yes").replace("no", "yes"), LOADER, ROCM)
    assert "atomics" in diagnose(idle).findings[0].facts["reason"]
    old_reset = "    Kernel log: amdgpu 0000:03:00.0: amdgpu: ring comp_1.0.0 timeout, error -110"
    assert diagnose(report(DEBIAN, old_reset, LOADER, SEES_CPU, POCL, CPU)).outcome == "no-failure"


def test_one_cause_on_two_machines_is_one_issue_and_two_causes_are_not():
    elsewhere = MISSING_LIBRARY.replace("/opt/rocm/", "/opt/rocm-6.1/").replace("amdocl64.icd", "amd_60100.icd")
    another = MISSING_LIBRARY.replace("libhsa-runtime64.so.1", "libnuma.so.1")
    first, second, third = (diagnose(text).fingerprint for text in (MISSING_LIBRARY, elsewhere, another))
    assert first == second != third


def test_a_card_is_too_old_only_for_the_releases_that_dropped_it():
    def with_release(release):
        card, file = GEFORCE.replace("RTX 3060", "GTX 1080"), f"    Library file: /lib/libnvidia-opencl.so.{release}"
        return diagnose(report(DEBIAN, card, NVIDIA_FILES, LOADER, NVIDIA, file)).findings[0].facts["cause"]

    assert (with_release("590.44"), with_release("550.67")) == ("too-old", "gpu-not-offered")


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("clBuildProgram failed: -11", "cltriage run -- PROGRAM"),
        ("clGetPlatformIDs failed: -1001", "cltriage machine --text"),
        ("$ clinfo\nNumber of platforms      0", "cltriage machine --text"),
    ],
)
def test_whatever_is_asked_for_the_one_command_comes_first(text, command):
    assert diagnose(text).next_steps[0].command == command


def test_only_the_devices_that_the_loader_gives_a_program_are_listed():
    second = POCL.replace("pocl.icd", "conda.icd"), CPU.replace("cpu-znver3", "cpu-lost")
    platforms = diagnose(report(DEBIAN, LOADER, SEES_CPU, POCL, CPU, *second)).platforms
    assert [device.name for platform in platforms for device in platform.devices] == ["cpu-znver3"]


def test_a_report_past_its_limits_counts_as_cut_off():
    assert "cut off" in diagnose(report(DEBIAN, LOADER, *[ROCM] * 65)).notes[0]


def test_what_was_not_examined_is_said():
    assert any(note.startswith("Not examined: device files") for note in diagnose(report(WINDOWS, "Loader: x")).notes)
