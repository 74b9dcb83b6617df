#!/usr/bin/env python3
"""Print what this machine has of OpenCL, as plain text for cltriage to diagnose.

    python3 machine.py > machine.txt

It lists the GPUs, their device files and the OpenCL drivers, and builds and runs one small kernel on each device.
It needs no root, changes nothing and sends nothing. Your user name, host name and home folder are left out.

This is one file that needs only Python 3.6 or later, so that you can read it and run it without installing anything.
"""

import argparse
import ctypes
import functools
import getpass
import json
import marshal
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

# A child process is sent this code on its standard input, so the script also works when it is piped into Python.
OWN_CODE = sys._getframe().f_code
RUN_CODE = "import marshal, sys; exec(marshal.loads(sys.stdin.buffer.read()))"

Fact = Tuple[str, str]
Section = List[Fact]
"""A heading and the facts under it."""

WINDOWS, MACOS = sys.platform == "win32", sys.platform == "darwin"
SYSTEM_FOLDER = "/etc/OpenCL/vendors"
APPLE_FRAMEWORK = "/System/Library/Frameworks/OpenCL.framework/OpenCL"
# Variables that can hide a driver's devices, or keep it from loading.
HIDING_VARIABLES = (
    *("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"),
    *("POCL_DEVICES", "HSA_OVERRIDE_GFX_VERSION", "LD_LIBRARY_PATH", "LD_PRELOAD"),
)
SHOWN_VARIABLES = (
    *("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OPENCL_LAYERS", "RUSTICL_ENABLE"),
    *("RUSTICL_FEATURES", "ROC_ENABLE_PRE_VEGA", "NVIDIA_DRIVER_CAPABILITIES", "CONDA_PREFIX", *HIDING_VARIABLES),
)
DRIVER_LIBRARIES = (
    *("libnvidia-opencl.so*", "libamdocl64.so*", "libigdrcl.so", "libigdrcl_legacy1.so", "libRusticlOpenCL.so*"),
    *("libMesaOpenCL.so*", "libpocl.so*", "libintelocl.so", "libmali.so*"),
)
LIBRARY_FOLDERS = (
    *("usr/lib", "usr/lib64", "usr/local/lib", "usr/lib/*-linux-*", "usr/lib*/intel-opencl", "usr/lib/*/intel-opencl"),
    *("usr/local/lib/intel-opencl", "usr/local/nvidia/lib64", "opt/rocm*/lib", "opt/rocm*/opencl/lib"),
    *("opt/amdgpu-pro/lib*/*", "opt/intel/oneapi/compiler/latest/lib"),
)
DEVICE_FILES = ("dri/renderD*", "kfd", "nvidiactl", "nvidia-uvm", "nvidia[0-9]*", "mali[0-9]*", "kgsl-3d0", "dxg")
MAKERS = {"1002": "AMD", "10de": "NVIDIA", "8086": "Intel"}
ARCHITECTURES = {3: "x86", 20: "PowerPC", 21: "PowerPC", 40: "Arm", 62: "x86", 183: "Arm", 243: "RISC-V"}
# The name that RUSTICL_ENABLE has for the GPUs of each kernel driver.
RUSTICL_NAMES = {
    "amdgpu": "radeonsi",
    "radeon": "radeonsi",
    "i915": "iris",
    "xe": "iris",
    "nouveau": "nouveau",
    "panfrost": "panfrost",
    "panthor": "panfrost",
    "asahi": "asahi",
    "adreno": "freedreno",
    "v3d": "v3d",
}


# ---- In a child process: load drivers, list their devices and try each.

TRIAL_KERNEL = b"__kernel void trial(__global int *out) { int i = get_global_id(0); out[i] = (int)fabs(-3.0f * i); }"
POINTER, SIZE, INT, FLAGS = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int32, ctypes.c_uint64
# Each function's place in a driver's dispatch table (CL/cl_icd.h), its result and its arguments.
FUNCTIONS: Dict[str, Tuple[Any, ...]] = {
    "clGetPlatformInfo": (1, INT, POINTER, INT, SIZE, POINTER, POINTER),
    "clGetDeviceIDs": (2, INT, POINTER, FLAGS, INT, POINTER, POINTER),
    "clGetDeviceInfo": (3, INT, POINTER, INT, SIZE, POINTER, POINTER),
    "clCreateContext": (4, POINTER, POINTER, INT, POINTER, POINTER, POINTER, POINTER),
    "clCreateCommandQueue": (9, POINTER, POINTER, POINTER, FLAGS, POINTER),
    "clCreateBuffer": (14, POINTER, POINTER, FLAGS, SIZE, POINTER, POINTER),
    "clCreateProgramWithSource": (26, POINTER, POINTER, INT, POINTER, POINTER, POINTER),
    "clBuildProgram": (30, INT, POINTER, INT, POINTER, POINTER, POINTER, POINTER),
    "clGetProgramBuildInfo": (33, INT, POINTER, POINTER, INT, SIZE, POINTER, POINTER),
    "clCreateKernel": (34, POINTER, POINTER, POINTER, POINTER),
    "clSetKernelArg": (38, INT, POINTER, INT, SIZE, POINTER),
    "clEnqueueReadBuffer": (48, INT, POINTER, POINTER, INT, SIZE, SIZE, POINTER, INT, POINTER, POINTER),
    "clEnqueueNDRangeKernel": (59, INT, POINTER, POINTER, INT, POINTER, POINTER, POINTER, INT, POINTER, POINTER),
}
DEVICE_TEXTS = {"OpenCL version": 0x102F, "OpenCL C": 0x103D, "Driver release": 0x102D}
DEVICE_NUMBERS = {"Images": 0x1016, "Compiler": 0x1028, "Largest work-group": 0x1004, "Local memory": 0x1023}
Report = Callable[[str, str], None]


class CallFailed(Exception):
    """An OpenCL call returned an error."""


class Library:
    """A loader, whose functions are called by name, or a driver, whose functions are in its dispatch table."""

    def __init__(self, name: str, is_loader: bool, report: Report) -> None:
        self.is_loader, self.report, self.table = is_loader, report, None  # type: bool, Report, Any
        report("step", "loading " + Path(name).name)
        if sys.platform == "win32":
            self.handle = ctypes.WinDLL(name)._handle
            self.lookup = ctypes.windll.kernel32.GetProcAddress
        else:
            # ctypes itself would resolve every symbol at once, and so refuse drivers that a loader accepts.
            libc = ctypes.CDLL(None)
            self.lookup, libc.dlopen.restype, libc.dlerror.restype = libc.dlsym, POINTER, ctypes.c_char_p
            self.handle = libc.dlopen(os.fsencode(name), os.RTLD_LAZY)
            if not self.handle:
                raise OSError(os.fsdecode(libc.dlerror()))
        self.lookup.restype = POINTER

    def address(self, name: str) -> Any:
        return self.lookup(POINTER(self.handle), name.encode())

    def platforms(self) -> List[int]:
        address = self.address("clGetPlatformIDs" if self.is_loader else "clIcdGetPlatformIDsKHR")
        extension = self.address("clGetExtensionFunctionAddress")
        if extension and not self.is_loader:
            address = function(extension, POINTER, POINTER)(b"clIcdGetPlatformIDsKHR") or address
        if not address:
            raise OSError("it is a library, but not an OpenCL " + ("loader" if self.is_loader else "driver"))
        self.report("step", "clGetPlatformIDs")
        found, count = (POINTER * 64)(), INT()
        status = function(address, INT, INT, POINTER, POINTER)(len(found), found, ctypes.byref(count))
        platforms = [handle for handle in found[: count.value] if handle and not status]
        if platforms:
            self.table = ctypes.cast(platforms[0], ctypes.POINTER(ctypes.POINTER(POINTER)))[0]
        return platforms

    def call(self, name: str, *arguments: Any) -> Any:
        """Call a function and check its status. One that returns an object gets its last argument added here."""
        place, result, *types = FUNCTIONS[name]
        self.report("step", name)
        called, status = function(self.address(name) if self.is_loader else self.table[place], result, *types), INT()
        value = called(*arguments, ctypes.byref(status)) if result is POINTER else called(*arguments)
        code = status.value if result is POINTER else value
        if code:
            raise CallFailed(f"{name} returned {code}")
        return value

    def info(self, name: str, *arguments: Any) -> bytes:
        value, size = ctypes.create_string_buffer(1 << 18), SIZE()
        with suppress(CallFailed):
            self.call(name, *arguments, len(value), value, ctypes.byref(size))
        return value.raw[: size.value]

    def text(self, name: str, *arguments: Any) -> str:
        return self.info(name, *arguments).partition(b"\0")[0].decode("utf-8", "replace").strip()


def function(address: int, *types: Any) -> Any:
    return getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)(*types)(address)


def probe(libraries: Sequence[str], is_loader: bool, with_trial: bool) -> None:
    """Report each fact as soon as it is known, so that the parent can tell where a crash happened."""
    results = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What drivers print must not mix with the results.
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetErrorMode(0x8003)  # No dialog boxes.
    else:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def report(key: str, value: str) -> None:
        results.write(json.dumps([key, value]) + "\n")

    try:
        loaded = [Library(name, is_loader, report) for name in libraries]
        report("mapped", read("/proc/self/maps"))
        for library in loaded if with_trial or not is_loader else ():
            for handle in library.platforms():
                probe_platform(library, handle, with_trial)
    except OSError as error:
        report("Load error", str(error))
    except Exception as error:  # A mistake in this script must not look like a driver's crash.
        report("bug", repr(error))
    report("step", "")
    os._exit(0)  # Some drivers crash or hang while they shut down, which harms no result.


def probe_platform(library: Library, handle: int, with_trial: bool) -> None:
    report = library.report
    report("Platform", library.text("clGetPlatformInfo", handle, 0x902))
    report("Platform release", library.text("clGetPlatformInfo", handle, 0x901))
    devices, count = (POINTER * 256)(), INT()
    with suppress(CallFailed):
        library.call("clGetDeviceIDs", handle, 0xFFFFFFFF, len(devices), devices, ctypes.byref(count))
    for device in filter(None, devices[: count.value]):
        report("Device", library.text("clGetDeviceInfo", device, 0x102B))
        kind = int.from_bytes(library.info("clGetDeviceInfo", device, 0x1000), sys.byteorder)
        report("Type", "CPU" if kind & 2 else "GPU" if kind & 4 else "accelerator")
        for key, code in DEVICE_TEXTS.items():
            report(key, library.text("clGetDeviceInfo", device, code))
        for key, code in DEVICE_NUMBERS.items():
            report(key, str(int.from_bytes(library.info("clGetDeviceInfo", device, code), sys.byteorder)))
        for line in textwrap.wrap(" ".join(library.text("clGetDeviceInfo", device, 0x1030).split()), 250):
            report("Supports", line)
        if with_trial:
            try:
                report("Trial", trial(library, handle, device))
            except CallFailed as error:
                report("Trial", str(error))


def trial(library: Library, handle: int, device: int) -> str:
    """Build and run a kernel. It calls a built-in function, so that the driver's own library is needed too."""
    call, devices, values = library.call, (POINTER * 1)(device), (INT * 16)()
    context = call("clCreateContext", (POINTER * 3)(0x1084, handle, 0), 1, devices, None, None)
    queue = call("clCreateCommandQueue", context, device, 0)
    program = call("clCreateProgramWithSource", context, 1, (ctypes.c_char_p * 1)(TRIAL_KERNEL), None)
    try:
        call("clBuildProgram", program, 1, devices, b"", None, None)
    except CallFailed:
        for line in library.text("clGetProgramBuildInfo", program, device, 0x1183).splitlines()[:20]:
            library.report("Build log", line)
        raise
    kernel = call("clCreateKernel", program, b"trial")
    buffer = call("clCreateBuffer", context, 1, ctypes.sizeof(values), None)
    call("clSetKernelArg", kernel, 0, ctypes.sizeof(POINTER), (POINTER * 1)(buffer))
    call("clEnqueueNDRangeKernel", queue, kernel, 1, None, (SIZE * 1)(len(values)), None, 0, None, None)
    call("clEnqueueReadBuffer", queue, buffer, 1, 0, ctypes.sizeof(values), values, 0, None, None)
    return "passed" if list(values) == [3 * i for i in range(len(values))] else "wrong result"


# ---- Start such a child and wait for it.


class Outcome(NamedTuple):
    facts: List[Fact]
    ended: str
    """How the child crashed or hung, or "" if it finished."""
    printed: List[str]

    def all(self, key: str) -> List[str]:
        return [value for name, value in self.facts if name == key]

    def trouble(self) -> List[Fact]:
        """What went wrong, with the last lines that the drivers printed."""
        failed = self.ended or not self.all("Device") or set(self.all("Trial")) - {"passed"}
        facts = [("Load error", error) for error in self.all("Load error")] + [("Ended", self.ended)]
        return facts + [("Printed", line) for line in self.printed[-6:] if failed]


def run_probe(request: List[Any], timeout: float, changes: Optional[Dict[str, Optional[str]]] = None) -> Outcome:
    """Run `probe(*request)` with some variables changed or, for None, removed. Each call has `timeout` seconds."""
    environ = {name: value for name, value in {**os.environ, **(changes or {})}.items() if value is not None}
    command = [sys.executable, "-I", "-S", "-c", RUN_CODE, "--probe", json.dumps(request)]
    with tempfile.TemporaryFile() as code, tempfile.TemporaryFile() as results, tempfile.TemporaryFile() as printed:
        code.write(marshal.dumps(OWN_CODE))
        code.seek(0)
        child = subprocess.Popen(command, stdin=code, stdout=results, stderr=printed, env=environ)
        size, deadline = 0, time.monotonic() + max(timeout, 20)  # Starting Python is not the driver's time.
        while child.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
            if os.fstat(results.fileno()).st_size != size:
                size, deadline = os.fstat(results.fileno()).st_size, time.monotonic() + timeout
        status = child.poll()
        child.kill()  # Not waited for: a process that is stuck in a kernel driver never ends.
        results.seek(0)
        printed.seek(max(printed.seek(0, os.SEEK_END) - 4000, 0))
        facts = [(key, value) for key, value in map(json.loads, re.findall(rb"(?m)^(\[.*\])\r?$", results.read()))]
        lines = [line for line in printed.read().decode("utf-8", "replace").splitlines() if line.strip()]
    if "bug" in dict(facts) or not facts:
        raise RuntimeError("a child process failed: " + dict(facts).get("bug", " ".join(lines[-1:])))
    step = dict(facts)["step"]
    return Outcome(facts, f"{how_it_ended(status, timeout)}, in {step}" if step else "", lines)


def how_it_ended(status: Optional[int], timeout: float) -> str:
    if status is None:
        return f"hung for {timeout:g} s"
    names = {-number.value: number.name for number in signal.Signals}
    return "crashed with " + names.get(status, f"exit status {status}")


# ---- The system, its GPUs and their device files.


def read(path: Any) -> str:
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""


def matching(folder: Any, pattern: str) -> List[Path]:
    try:
        return sorted(Path(folder).glob(pattern))
    except OSError:
        return []


def output_of(*command: str) -> str:
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode("utf-8", "replace")


def describe_system() -> Section:
    release = dict(re.findall(r'(?m)^(\w+)="?([^"\n]*)', read("/etc/os-release")))
    signs = {
        "container": os.path.exists("/.dockerenv")
        or os.path.exists("/run/.containerenv")
        or bool({"KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER", "SINGULARITY_CONTAINER"} & set(os.environ))
        or bool(read("/run/systemd/container").replace("wsl", "")),
        "WSL": "microsoft" in platform.release().lower(),
        "Flatpak": os.path.exists("/.flatpak-info"),
        "Snap": "SNAP" in os.environ,
        "conda": "CONDA_PREFIX" in os.environ,
    }
    name = "macOS " + platform.mac_ver()[0] if MACOS else f"{platform.system()} {platform.release()}"
    skipped = "device files, groups and unregistered drivers" if WINDOWS else "GPUs, device files and ICD files"
    return [
        ("System", f"{name} {platform.machine()}"),
        ("Distribution", release.get("PRETTY_NAME", "")),
        ("Distribution ids", f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".strip()),
        ("Architecture", architecture(sys.executable)),
        ("Runs in", ", ".join(place for place, inside in signs.items() if inside)),
        *(("Variable", f"{name}={os.environ[name]}") for name in SHOWN_VARIABLES if name in os.environ),
        ("Not examined", f"{skipped}, which are read only on Linux" if WINDOWS or MACOS else ""),
    ]


def linux_gpus() -> List[Section]:
    gpus = []
    for device in matching("/sys/bus/pci/devices", "*"):
        maker, model = read(device / "vendor")[2:], read(device / "device")[2:]
        if read(device / "class").startswith(("0x03", "0x1200" if maker == "1002" else "0x03")) and maker in MAKERS:
            driver = kernel_driver(device)
            version = read("/sys/module/nvidia/version") if driver == "nvidia" else ""
            own = re.search(r"Model:\s*(NVIDIA .+)", read(f"/proc/driver/nvidia/gpus/{device.name}/information"))
            name = own.group(1) if own else f"{MAKERS[maker]} {pci_name(maker, model)}"
            gpus.append(gpu(name, MAKERS[maker], driver, version))
    for node in matching("/sys/class/drm", "renderD*"):
        driver = kernel_driver(node / "device")
        if driver in RUSTICL_NAMES and not read(node / "device/vendor"):
            gpus.append(gpu(f"{driver} GPU", "other", driver))
    if not any(("Maker", "NVIDIA") in facts for facts in gpus):  # WSL and some containers hide the PCI bus.
        listed = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
        gpus += [gpu(name, "NVIDIA", "nvidia", version) for name, version in re.findall(r"(.+), ([\d.]+)", listed)]
    return gpus


def kernel_log() -> List[Fact]:
    """The GPU drivers' last complaints, if this user may read them."""
    log = output_of("dmesg", "-t") or output_of("journalctl", "-k", "-q", "-o", "cat", "-n", "5000")
    drivers = [line for line in log.splitlines() if re.search(r"\b(?:amdgpu|kfd|radeon|i915|xe|NVRM|nouveau)\b", line)]
    complaint = r"(?i)fail|error|fault\b|timeout|reset|not supported|skipped|not added|Xid|legacy|mismatch"
    return [("Kernel log", line) for line in dict.fromkeys(drivers) if re.search(complaint, line)][-10:]


def gpu(name: str, maker: str, driver: str, version: str = "") -> Section:
    return [("GPU", name), ("Maker", maker), ("Kernel driver", driver), ("Kernel driver release", version)]


def kernel_driver(device: Path) -> str:
    link = device / "driver"
    return Path(os.path.realpath(link)).name if os.path.lexists(link) else "none"


def pci_name(maker: str, model: str) -> str:
    names = read("/usr/share/misc/pci.ids") or read("/usr/share/hwdata/pci.ids")
    models = re.split(r"\n[0-9a-f]{4}  ", names.partition(f"\n{maker}  ")[2], maxsplit=1)[0]
    return models.partition(f"\n\t{model}  ")[2].partition("\n")[0] or f"GPU {maker}:{model}"


def device_files() -> Iterator[Section]:
    if sys.platform == "win32":
        return
    import grp

    for path in (path for pattern in DEVICE_FILES for path in matching("/dev", pattern) if os.path.exists(path)):
        status = path.stat()
        group, members = str(status.st_gid), []  # type: str, List[str]
        with suppress(KeyError):
            group, _, _, members = grp.getgrgid(status.st_gid)
        active = status.st_gid in (os.getgid(), *os.getgroups())
        driver = kernel_driver(Path("/sys/class/drm", path.name, "device"))
        yield [
            ("Device file", str(path)),
            ("Kernel driver", "" if driver == "none" else driver),
            ("Access", "yes" if os.access(path, os.R_OK | os.W_OK) else "no"),
            ("Mode", f"{status.st_mode & 0o777:03o}"),
            ("Group", group),
            ("In that group", "yes" if active else "from the next login" if user_name() in members else "no"),
        ]


def registry(path: str) -> Tuple[Dict[str, Any], List[str]]:
    """The values and the subkeys of a key under HKEY_LOCAL_MACHINE."""
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            subkeys, values, _ = winreg.QueryInfoKey(key)
            named = {name: value for name, value, _ in (winreg.EnumValue(key, index) for index in range(values))}
            return named, [winreg.EnumKey(key, index) for index in range(subkeys)]
    return {}, []


def windows_adapters() -> List[Dict[str, Any]]:
    """What the registry has on each display adapter that is in use."""
    services = "SYSTEM\\CurrentControlSet\\"
    video = registry("HARDWARE\\DEVICEMAP\\VIDEO")[0].values()
    present = {registry(str(path).partition("\\Machine\\")[2])[0].get("DriverDesc") for path in video}
    display = services + "Control\\Class\\{4d36e968-e325-11ce-bfc1-08002be10318}"
    adapters = [registry(f"{display}\\{name}")[0] for name in registry(display)[1]]
    return [adapter for adapter in adapters if adapter.get("DriverDesc") in present - {None}]


def windows_gpus() -> Iterator[Section]:
    for adapter in windows_adapters():
        maker = MAKERS.get(str(adapter.get("MatchingDeviceId", "")).lower().partition("ven_")[2][:4])
        if maker:
            yield gpu(adapter["DriverDesc"], maker, adapter.get("ProviderName", ""), adapter.get("DriverVersion", ""))


# ---- Libraries, and the files that register them.


class Driver(NamedTuple):
    source: str
    """The ICD file, variable or registry key that names the library, or the library itself if nothing does."""
    library: str
    registered: str
    """Whether the loader in use reads that source: "yes", "elsewhere" or "no"."""


def architecture(path: str) -> str:
    header = b""
    with suppress(OSError), open(path, "rb") as file:
        header = file.read(20)
    if len(header) < 20 or not header.startswith(b"\x7fELF"):
        return ""
    machine = int.from_bytes(header[18:], "little" if header[5] == 1 else "big")
    return f"{32 * header[4]}-bit {ARCHITECTURES.get(machine, machine)}"


@functools.lru_cache(maxsize=None)
def library_folders(searched_by_the_system: bool) -> List[Path]:
    folders = [Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    cache = output_of("/sbin/ldconfig", "-p") or output_of("ldconfig", "-p")
    folders += map(Path, dict.fromkeys(re.findall(r"=> (/.*)/", cache)))
    if not searched_by_the_system:
        folders += [folder for pattern in LIBRARY_FOLDERS for folder in matching("/", pattern)]
    return list(dict.fromkeys([*folders, Path("/usr/lib64"), Path("/usr/lib"), Path("/lib")]))


def find_library(pattern: str, folders: Sequence[Path]) -> str:
    """The first file of this name, but one of this process's architecture before any other."""
    found = [str(path) for folder in folders for path in matching(folder, pattern) if os.path.isfile(path)]
    found.sort(key=lambda path: (architecture(path) != architecture(sys.executable), path.endswith(".so")))
    return found[0] if found else ""


def library_file(name: str) -> str:
    if "/" in name or "\\" in name or not name:
        return name if os.path.isfile(name) else ""
    return find_library(name, [Path(os.environ["SYSTEMROOT"], "System32")] if WINDOWS else library_folders(True))


def icd_files(folder: str, registered: str) -> List[Driver]:
    """conda links the system's folder into its own, and its loader follows that link."""
    paths = [*matching(folder, "*.icd"), *matching(Path(folder, "ocl-icd-system"), "*.icd")]
    return [icd_file(str(path), registered) for path in paths]


def icd_file(path: str, registered: str) -> Driver:
    """A loader removes only the line feed, so a carriage return or a space is part of the name."""
    with suppress(OSError):
        return Driver(path, os.fsdecode(Path(path).read_bytes()[:4096].partition(b"\n")[0]).strip("\0"), registered)
    return Driver(path, "", registered)


def linux_drivers(loader: str) -> Tuple[List[Driver], List[Fact]]:
    """Every driver, and where the loader looks. Loaders differ, so its own file says which places it knows."""
    content = Path(loader).read_bytes() if loader else b"OCL_ICD_VENDORS"
    built_in = re.search(rb"\0(/[ -~]*OpenCL/vendors)/*\0", content)
    usual = folder = os.fsdecode(built_in.group(1)) if built_in else SYSTEM_FOLDER
    used = {name: value for name, value in os.environ.items() if name in SHOWN_VARIABLES and name.encode() in content}
    variable = next((name for name in ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH") if used.get(name)), "")
    folder = used.get(variable, usual)
    if os.path.isdir(folder) or variable != "OCL_ICD_VENDORS" or "OPENCL_VENDOR_PATH".encode() not in content:
        drivers = icd_files(folder, "yes")
    elif folder.endswith(".icd"):  # ocl-icd also takes one file or one library.
        places = [Path(used.get("OPENCL_VENDOR_PATH") or usual, folder), Path(folder)]
        drivers = [icd_file(str(path), "yes") for path in places if os.path.isfile(path)][:1]
    else:
        drivers = [Driver(variable, folder, "yes")] if library_file(folder) else []
    drivers += [
        Driver("OCL_ICD_FILENAMES", name, "yes") for name in used.get("OCL_ICD_FILENAMES", "").split(":") if name
    ]
    drivers += [driver for other in (usual, SYSTEM_FOLDER) for driver in icd_files(other, "elsewhere")]
    for path in filter(None, (find_library(pattern, library_folders(False)) for pattern in DRIVER_LIBRARIES)):
        if architecture(path) == architecture(sys.executable):
            drivers.append(Driver(path, Path(path).name if library_file(Path(path).name) == path else path, "no"))
    by_file: Dict[str, Driver] = {}  # A library is examined once, however often it is named.
    for driver in drivers:
        by_file.setdefault(os.path.realpath(library_file(driver.library) or driver.source), driver)
    drivers = list(by_file.values())
    state = "" if os.path.exists(folder) or (drivers[:1] and drivers[0].registered == "yes") else "does not exist"
    if os.path.isdir(folder) and not os.access(folder, os.R_OK | os.X_OK):
        state = "may not be read"
    return drivers, [("Reads", folder), ("That place", state), ("Redirected by", variable), ("Usually reads", usual)]


def windows_drivers() -> List[Driver]:
    key, value = "SOFTWARE\\Khronos\\OpenCL\\Vendors", "OpenCLDriverName" + ("" if sys.maxsize > 2**32 else "Wow")
    drivers = [Driver("HKLM\\" + key, name, "no" if off else "yes") for name, off in registry(key)[0].items()]
    for adapter in windows_adapters():
        names = adapter.get(value, [])
        drivers += [Driver(value, name, "yes") for name in ([names] if isinstance(names, str) else names)]
    return drivers


# ---- Try each driver alone, and then all of them through the loader.


def examine_driver(driver: Driver, gpus: Sequence[Section], timeout: float) -> Section:
    file = library_file(driver.library)
    facts = [("Driver", driver.source), ("Registered", driver.registered)]
    if not driver.library:
        return [*facts, ("Names", "nothing" if os.access(driver.source, os.R_OK) else "nothing that may be read")]
    plain = driver.library == driver.library.strip().lstrip("\ufeff")
    facts += [("Names", driver.library if plain else json.dumps(driver.library))]
    facts += [("Library file", os.path.realpath(file) if file else "not found"), ("Architecture", architecture(file))]
    outcome = run_probe([[driver.library], False, driver.registered == "yes"], timeout)
    facts += outcome.trouble()
    for error in outcome.all("Load error"):
        lacking = re.search(r"([^\s/:]+\.so[.\d]*): (?:cannot open shared|No such file)", error)
        wanted = lacking.group(1) if lacking and file else re.sub(r"\.so.*", ".so*", Path(driver.library.strip()).name)
        if not WINDOWS and ".so" in wanted and (lacking or not file):
            folders = [*([Path(file).parent] if file else []), *library_folders(False)]
            facts.append(("Found elsewhere", find_library(wanted, folders)))
    if not outcome.all("Device") and not outcome.ended.startswith("hung") and file:
        facts += try_variables(driver.library, gpus, timeout)
    shown = [fact for fact in outcome.facts if fact[0][0].isupper() and fact[0] != "Load error"]
    return facts + [fact for fact in shown if driver.registered == "yes" or fact[0] in ("Platform", "Device", "Type")]


def try_variables(library: str, gpus: Sequence[Section], timeout: float) -> List[Fact]:
    """A change of one variable with which a driver that offers no device does offer one."""
    changes: List[Tuple[str, Optional[str]]] = [(name, None) for name in HIDING_VARIABLES if name in os.environ]
    if "rusticl" in library.lower():
        names = sorted({RUSTICL_NAMES.get(dict(facts)["Kernel driver"], "") for facts in gpus} - {""})
        changes += [("RUSTICL_ENABLE", name) for name in (",".join(names), "llvmpipe") if name]
    for name, value in changes:
        outcome = run_probe([[library], False, False], timeout, {name: value})
        if outcome.all("Device"):
            change = ("Works without", name) if value is None else ("Works with", f"{name}={value}")
            return [change, ("Then offers", outcome.all("Device")[0]), ("Then type", "".join(outcome.all("Type")[:1]))]
    return []


def find_loader(timeout: float) -> Tuple[str, Outcome]:
    """The loader's file, or "" if it cannot be loaded. A conda environment's programs use its own."""
    name = "OpenCL.dll" if WINDOWS else APPLE_FRAMEWORK if MACOS else "libOpenCL.so.1"
    if "CONDA_PREFIX" in os.environ:
        name = find_library(Path(name).name, [Path(os.environ["CONDA_PREFIX"], "lib")]) or name
    outcome = run_probe([[name], True, False], timeout)
    mapped = re.search(r"/.*/libOpenCL\.so[.\d]*", "".join(outcome.all("mapped")))
    if outcome.all("Load error") or outcome.ended:
        return "", outcome
    return mapped.group() if mapped else library_file(name) or name, outcome


def examine_together(loader: str, alone: Dict[Driver, Section], timeout: float) -> List[Fact]:
    """What a program sees. If drivers that work alone fail together, find those without which the rest work."""
    ended = [dict(facts).get("Ended", "") for facts in alone.values()]
    outcome = run_probe([[loader], True, True], min(timeout, 5) if "hung" in "".join(ended) else timeout)
    facts = [fact for fact in outcome.facts if fact[0] in ("Platform", "Device", "Trial")]
    facts = [*outcome.trouble(), *((f"{key} seen", value) for key, value in facts)]
    folder = os.environ.get("OCL_ICD_VENDORS", "")
    if os.path.isdir(folder) and not folder.endswith("/") and not outcome.ended:
        # The loader in NVIDIA's toolkit joins the folder and a file's name without a slash.
        offered = {value for section in alone.values() for key, value in section if key == "Device"}
        missed = offered - set(outcome.all("Device"))
        change: Dict[str, Optional[str]] = {"OCL_ICD_VENDORS": folder + "/"}
        if missed and missed & set(run_probe([[loader], True, True], timeout, change).all("Device")):
            facts.append(("Works with", f"OCL_ICD_VENDORS={folder}/"))
    if outcome.ended and not any(ended):
        for driver in alone:
            others = [other.library for other in alone if other is not driver and other.library]
            others = [name for name in others if not run_probe([[name], True, False], timeout).all("Load error")]
            if others and not run_probe([others, False, True], timeout).ended:
                facts.append(("Works without", driver.source))
    return facts


def examine_opencl(gpus: Sequence[Section], timeout: float) -> List[Section]:
    loader, loading = find_loader(timeout)
    if not loader:
        places = [] if WINDOWS or MACOS else [*library_folders(False), *matching("/usr/local", "cuda*/lib64")]
        section = [("Loader", "none"), *loading.trouble(), ("Found elsewhere", find_library("libOpenCL.so*", places))]
    else:
        section = [("Loader", loader)]
    if MACOS:  # Apple's framework is the loader and the only driver.
        outcome = run_probe([[loader or APPLE_FRAMEWORK], True, True], timeout)
        shown = [fact for fact in outcome.facts if fact[0][0].isupper() and fact[0] != "Load error"]
        seen = [(f"{key} seen", value) for key, value in shown if key in ("Platform", "Device", "Trial")]
        return [section + seen, [("Driver", APPLE_FRAMEWORK), ("Registered", "yes"), *outcome.trouble(), *shown]]
    from concurrent.futures import ThreadPoolExecutor  # Here, so that the many child processes start sooner.

    drivers, places_read = (windows_drivers(), []) if WINDOWS else linux_drivers(loader)
    with ThreadPoolExecutor(4) as pool:
        examined = dict(zip(drivers, pool.map(lambda driver: examine_driver(driver, gpus, timeout), drivers)))
    registered = {driver: facts for driver, facts in examined.items() if driver.registered == "yes"}
    together = examine_together(loader, registered, timeout) if loader else []
    return [section + places_read + together, *examined.values()]


# ---- The report.


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):
        return ""


def without_names(value: str) -> str:
    """The value in printable ASCII, without the home folder, the user's name and the host's."""
    home = os.path.expanduser("~").rstrip("/\\")
    if len(home) > 3:
        value = re.sub(rf"(?<![\w/]){re.escape(home)}(?![\w.-])", "~", value)
    value = re.sub(r"([/\\](?:home|Users)[/\\])[^/\\:\n]+", r"\1user", value)
    for name, replacement in ((user_name(), "user"), (platform.node().partition(".")[0], "host")):
        # Cloud images and boards name the user or the host after the system or the hardware.
        common = re.search(r"(?i)^(?:root|render|video|linux|ubuntu|debian|fedora|arch|nixos|nvidia|amd|intel)$", name)
        if len(name) > 2 and not common and not re.match(r"(?i)(?:gpu|cpu|cuda|rocm|opencl|pocl|conda|lib)$", name):
            value = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", replacement, value)
    return re.sub(r"[^ -~]", "?", re.sub(r"\x1b\[[0-9;]*m", "", value).replace("\t", " "))[:1000].rstrip()


def as_text(sections: Sequence[Section]) -> str:
    lines = ["cltriage machine report, format 1"]
    for (heading, name), *facts in sections:
        lines += ["", f"{heading}: {without_names(name)}"]
        depth = 1
        for key, value in facts:
            depth = {"Platform": 1, "Device": 2}.get(key, depth)
            if value:
                fixed = key in ("Registered", "Access", "Type", "Then type", "In that group")
                lines.append(f"{'    ' * depth}{key}: {value if fixed else without_names(value)}")
            depth += key in ("Platform", "Device")
    return "\n".join([*lines, "", "End of the cltriage machine report"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--timeout", type=float, default=20, metavar="S", help="seconds for one call to a driver")
    parser.add_argument("--probe", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.probe:
        probe(*json.loads(args.probe))
    gpus = list(windows_gpus()) if WINDOWS else [] if MACOS else linux_gpus()
    sections = [describe_system() + (kernel_log() if gpus else []), *gpus, *device_files()]
    with tempfile.TemporaryDirectory() as cache:
        # Drivers keep the kernels that they build. PoCL then loads them, which a `noexec` folder would not allow.
        if sys.platform == "linux" and not os.statvfs(cache).f_flag & os.ST_NOEXEC:
            os.environ.update(XDG_CACHE_HOME=cache, CUDA_CACHE_PATH=cache)
        print(as_text(sections + examine_opencl(gpus, args.timeout)))


if __name__ == "__main__":
    main()
