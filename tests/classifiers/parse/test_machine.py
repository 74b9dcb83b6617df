"""clinfo in each dialect, whole and damaged; rocminfo; dmesg; and the health check."""

import json
import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.classifiers.model import Device
from app.classifiers.parse.drivers import driver_of_platform
from app.classifiers.parse.machine import health_notes, read_system
from tests.support import needs

AMD = "AMD Accelerated Parallel Processing"
DEFAULT = """\
Number of platforms                               2
  Platform Name                                   Clover
  Platform Vendor                                 Mesa
  Platform Version                                OpenCL 1.1 Mesa 22.0.1
  Platform Extensions function suffix             MESA

  Platform Name                                   Intel(R) OpenCL Graphics
  Platform Vendor                                 Intel(R) Corporation
  Platform Version                                OpenCL 3.0

  Platform Name                                   Clover
Number of devices                                 0

  Platform Name                                   Intel(R) OpenCL Graphics
Number of devices                                 1
  Device Name                                     Intel(R) Arc(TM) A380 Graphics
  Device Vendor                                   Intel(R) Corporation
  Device Version                                  OpenCL 3.0 NEO
  Driver Version                                  24.09.1
  Device OpenCL C Version                         OpenCL C 1.2
  Device OpenCL C all versions                    OpenCL C                 0x402000 (1.2.0)
                                                  OpenCL C                 0xc00000 (3.0.0)
  Device OpenCL C features                        __opencl_c_int64         0xc00000 (3.0.0)
                                                  __opencl_c_images        0xc00000 (3.0.0)
  Device Type                                     GPU
  Compiler Available                              Yes
  Max work group size                             1024
  Preferred work group size multiple (kernel)     32
  Half-precision Floating-point support           (cl_khr_fp16)
  Double-precision Floating-point support         (n/a)
  Address bits                                    64, Little-Endian
  Global memory size                              4096 (4KiB)
  Error Correction support                        No
  Max memory allocation                           1024 (1KiB)
  Image support                                   Yes
  Local memory size                               65536 (64KiB)
  Device Extensions                               cl_khr_fp16 cl_khr_icd
  Device Extensions with Version                  cl_khr_fp16              0x400000 (1.0.0)

NULL platform behavior
  clCreateContext(NULL, ...) [default]            No platform
  clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU)  No devices found in platform
  clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU)  Success (1)
    Platform Name                                 Intel(R) OpenCL Graphics
    Device Name                                   Intel(R) Arc(TM) A380 Graphics"""
ARC = "Intel(R) Arc(TM) A380 Graphics"
SHAPE = [("Clover", []), ("Intel(R) OpenCL Graphics", [ARC])]
LIST = f"Platform #0: Clover\nPlatform #1: Intel(R) OpenCL Graphics\n `-- Device #0: {ARC}"
AMDS = f"""\
Number of platforms:\t\t 1
  Platform Profile:\t\t FULL_PROFILE
  Platform Version:\t\t OpenCL 2.1 AMD-APP (3590.0)
  Platform Name:\t\t {AMD}

  Platform Name:\t\t {AMD}
Number of devices:\t\t 2
  Device Type:\t\t CL_DEVICE_TYPE_GPU
  Board name:\t\t Radeon RX 6600
  Platform ID:\t\t 0x7f00
  Name:\t\t gfx1032
  Device OpenCL C version:\t\t OpenCL C 2.0
  Extensions:\t\t cl_khr_fp64

  Device Type:\t\t CL_DEVICE_TYPE_GPU
  Max compute units:\t\t 2"""
ROCMINFO = """\
ROCk module is loaded
*******
Agent 1
*******
  Name:                    Some 8-Core Processor
  Device Type:             CPU
  Pool Info:
    Pool 1
      Segment:                 GLOBAL; FLAGS: FINE GRAINED
*******
Agent 2
*******
  Name:                    gfx803
  Marketing Name:          Radeon RX 570 Series
  Device Type:             GPU
  ISA Info:
    ISA 1
      Name:                    amdgcn-amd-amdhsa--gfx803
*** Done ***"""


def read(text):
    return read_system(text.split("\n"))


def shape(text):
    return [(platform.name, [device.name for device in platform.devices]) for platform in read(text).platforms]


def grep(text, *words):
    return "\n".join(line for line in text.split("\n") if any(word in line for word in words))


def collapsed(text):
    return "\n".join(" ".join(line.split()) for line in text.split("\n"))


def test_every_field_of_a_device_is_read():
    platform = read(DEFAULT).platforms[1]
    assert (platform.version, platform.vendor, platform.driver) == ("OpenCL 3.0", "Intel(R) Corporation", "intel-gpu")
    assert platform.devices == [
        Device(
            name=ARC,
            type="gpu",
            version="3.0",
            driver_version="24.09.1",
            c_version="1.2",
            c_versions=["1.2", "3.0"],
            features=["__opencl_c_int64", "__opencl_c_images"],
            extensions=["cl_khr_fp16", "cl_khr_icd"],
            fp64=False,
            fp16=True,
            images=True,
            compiler=True,
            address_bits=64,
            max_work_group_size=1024,
            local_memory=65536,
            global_memory=4096,
            max_allocation=1024,
        )
    ]


@pytest.mark.parametrize(
    "text",
    [
        collapsed(DEFAULT),
        DEFAULT.replace("\n", "\n\n"),
        " ".join(DEFAULT.split()),
        f"My clinfo says: `{DEFAULT}`\n\nName: my laptop\nVersion: 2",
        f"{DEFAULT}\n$ clinfo\n{DEFAULT}",
        f"{LIST}\n{DEFAULT}",
        DEFAULT.partition("\n")[2],
        DEFAULT.partition("OpenCL 3.0\n")[2],
        DEFAULT.partition("  Address bits")[0],
        grep(DEFAULT, "Name"),
        collapsed(grep(DEFAULT, "Name")),
        grep(DEFAULT, "Name", "Number"),
        LIST,
        LIST.replace("`", ""),
        f"0: Clover\n1: Intel(R) OpenCL Graphics\n1.0: {ARC}",
    ],
    ids=range(15),
)
def test_damage_does_not_change_the_platforms(text):
    assert shape(text) == SHAPE


def test_the_fuller_of_two_dumps_is_reported():
    assert read(f"{LIST}\n{DEFAULT}").platforms == read(DEFAULT).platforms


def test_an_extension_split_by_the_terminal_is_joined():
    device = read(DEFAULT.replace("cl_khr_fp16 cl_khr_icd", "cl_khr_f\np16 cl_khr_icd")).devices[0]
    assert device.extensions == ["cl_khr_fp16", "cl_khr_icd"]


def test_only_a_line_that_says_so_makes_a_platform_empty():
    assert read(DEFAULT).no_device_at == {0: 11}
    assert read(DEFAULT.partition("\n\n  Platform Name                                   Clover")[0]).no_device_at == {}
    assert read(AMDS.partition("Number of devices")[0] + "ERROR: clGetDeviceIDs(-1)").no_device_at == {0: 6}


@pytest.mark.parametrize("line", ["Number of platforms     0", "Number of platforms:\t 0", "#PLATFORMS   0"])
def test_zero_platforms(line):
    system = read(f"$ clinfo\n{line}")
    assert (system.zero_platforms_at, system.platforms) == (1, [])


@pytest.mark.parametrize("change", [str, collapsed])
def test_errors_and_build_logs_are_not_ordinary_lines(change):
    log = ["=== CL_PROGRAM_BUILD_LOG ===", "input.cl:1:1: error: unknown type name 'x'", "  x   y;", "  ^"]
    failed = "  Preferred work group size multiple (kernel)     <getWGsizes:1: create kernel : error -46>"
    text = DEFAULT.replace("  Preferred work group size multiple (kernel)     32", "\n".join([*log, failed]))
    lines = change(text).split("\n")
    ordinary = read_system(lines).lines
    rest = [line for at, line in enumerate(lines) if line and at not in ordinary]
    assert rest == change("\n".join([*log, failed])).split("\n")


def test_amds_dialect_followed_by_rocminfo():
    system = read(f"{AMDS}\n{ROCMINFO}")
    assert [(d.name, d.c_version, d.fp64) for d in system.devices] == [("gfx1032", "2.0", True), (None, None, None)]
    assert system.platforms[0].version == "OpenCL 2.1 AMD-APP (3590.0)"
    assert [agent.name for agent in system.agents] == ["Some 8-Core Processor", "gfx803"]
    assert system.gfx_targets == ["gfx803"]


@pytest.mark.parametrize(
    "text",
    [
        "Device Name: GeForce RTX 3060\nDriver Version: 535.1\nNumber of devices: 0",
        "clGetDeviceInfo(device,\n    CL_DEVICE_NAME, sizeof name, name, NULL);",
        "Platform Name: Android\nPlatform Version: 14",
        "Starting\nPlatform #0: NVIDIA CUDA\nusing GPU 0\ndone",
        "User-Agent: curl\nAgent 1\nready",
    ],
)
def test_other_programs_output_is_no_dump(text):
    system = read(text)
    assert (system.platforms, system.agents, health_notes(system)) == ([], [], [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (DEFAULT, "`Clover` has no device"),
        (DEFAULT, "first platform is an empty one"),
        (DEFAULT, "no double precision"),
        (DEFAULT.replace("  GPU", "  CPU"), "Only the CPU"),
        (DEFAULT.replace("Available                              Yes", "Available  No"), "no compiler"),
        ("Platform #0: rusticl", "RUSTICL_ENABLE"),
        ("Platform #0: Clover\n `-- Device #0: AMD Radeon RX 6600", "only driver for the GPU is Mesa's Clover"),
        (f"Platform #0: Clover\n `-- Device #0: RX 580 (POLARIS10)\nPlatform #1: {AMD}", "reinstalling it cannot help"),
        (
            "Platform #0: NVIDIA CUDA\n `-- Device #0: T4\nPlatform #1: NVIDIA CUDA\n `-- Device #0: T4",
            "listed 2 times",
        ),
        (ROCMINFO, "`gfx803` is older than Vega"),
        (ROCMINFO.partition("Agent 2")[0] + "*** Done ***", "rocminfo lists no GPU"),
        ("[drm] initializing kernel modesetting (TAHITI 0x1002:0x6798).\namdgpu: ready", "`TAHITI` is a first-"),
    ],
    ids=lambda value: value[:20],
)
def test_health_notes(text, words):
    assert any(words in note for note in health_notes(read(text)))


def test_a_healthy_machine_gets_no_note():
    assert health_notes(read(AMDS)) == []


@pytest.mark.parametrize(
    ("name", "version", "devices", "driver"),
    [
        (AMD, "OpenCL 2.1 AMD-APP (3590.0)", ["gfx1030"], "amd-rocm"),
        (AMD, "OpenCL 2.1 AMD-APP (3590.0)", ["gfx1030", "3590.0 (PAL,LC)"], "amd-app"),
        (AMD, "OpenCL 2.1 AMD-APP (3180.7)", ["Ellesmere"], "amd-app"),
        (AMD, "OpenCL 2.0 AMD-APP (1800.8)", [], "amd-app"),
        ("Intel(R) OpenCL", "OpenCL 2.1 LINUX", ["AMD Ryzen 5 with Radeon Graphics"], "intel-cpu"),
        ("Intel(R) OpenCL", "OpenCL 2.1", ["Intel(R) UHD Graphics 620"], "intel-gpu"),
        ("Intel Gen OCL Driver", None, [], "beignet"),
        (None, "OpenCL 1.1 Mesa 22.3.6", [], "clover"),
        ("Vivante OpenCL Platform", None, [], "other"),
        (None, None, [], None),
    ],
)
def test_driver_of_platform(name, version, devices, driver):
    assert driver_of_platform(name, version, devices) == driver


def test_the_installed_clinfo_reads_alike_in_every_mode():
    def run(*flags):
        command, env = [needs.program("clinfo"), *flags], os.environ | {"RUSTICL_ENABLE": "llvmpipe"}
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    def facts(text):  # Memory sizes follow what is free at the moment.
        return [(d.name, d.c_version, d.c_versions, d.fp64, d.extensions, d.features) for d in read(text).devices]

    default, as_json = run(), run("--json")
    assert shape(default) == [
        (platform["CL_PLATFORM_NAME"], [" ".join(device["CL_DEVICE_NAME"].split()) for device in devices["online"]])
        for platform, devices in zip(*map(json.loads(as_json).get, ("platforms", "devices")), strict=True)
    ]
    for text in run("--raw"), as_json, as_json.replace(', "', ',\n  "'), collapsed(default):
        assert (shape(text), facts(text)) == (shape(default), facts(default))
    assert shape(run("-l")) == shape(run("-l", "--raw")) == shape(default)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from("\n".join([DEFAULT, LIST, AMDS, ROCMINFO]).split("\n")) | st.text(), max_size=30))
def test_any_jumble_of_lines_is_read_and_points_inside_the_paste(lines):
    system = read_system(lines)
    assert {*system.lines, *system.no_device_at.values()} <= set(range(len(lines)))
    assert all(not system.platforms[index].devices for index in system.no_device_at)
    assert all(note.endswith(".") for note in health_notes(system))


@pytest.mark.parametrize(
    ("text", "cut_short"),
    [
        (DEFAULT, [False, False]),
        (DEFAULT.partition("  Device Name")[0], [False, True]),
        (DEFAULT.partition("Number of devices")[0], [True, True]),
        (DEFAULT.replace("devices                                 1", "devices  2"), [False, True]),
    ],
)
def test_a_dump_that_is_cut_short_says_so(text, cut_short):
    system = read(text)
    assert [platform.cut_short for platform in system.platforms] == cut_short
    assert any("cut short" in note for note in health_notes(system)) == any(cut_short)
    assert read(text.partition("  Device Name")[0] + DEFAULT).platforms == read(DEFAULT).platforms
