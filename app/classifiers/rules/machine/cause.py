"""A cause, and the view of a machine report that the checks share."""

import re
from dataclasses import dataclass, field

from app.classifiers.parse.machine.model import MachineReport, Record

MAKERS = ("nvidia", "amd", "intel", "other")
"""Where a machine has GPUs of several makers, the earlier one is most likely the one to compute on."""

_LIBRARIES = {"nvidia": "nvidia-opencl|nvopencl", "amd": "amdocl", "intel": "igdrcl", "other": "mali"}
_DEVICES = {"nvidia": r"NVIDIA|GeForce|^NV\w\w", "amd": r"AMD|Radeon|gfx\d", "intel": "Intel"}
_GPU_FILE = r"/dev/(?:dri/renderD|kfd|nvidia|mali|kgsl|dxg)[\w-]*"
_OS_FAMILIES = {
    "debian": "debian",
    "ubuntu": "debian",
    "fedora": "fedora",
    "rhel": "fedora",
    "arch": "arch",
    "suse": "suse",
    "opensuse": "suse",
    "alpine": "alpine",
    "nixos": "nixos",
    "Windows": "windows",
    "macOS": "macos",
    "Android": "android",
}


@dataclass(slots=True)
class Cause:
    """One thing that is wrong with a machine."""

    id: str
    indexes: list[int]
    facts: dict[str, str] = field(default_factory=dict)
    family: str | None = None
    """None stands for `no-platform` or `no-device`, whichever a program would meet."""
    maker: str | None = None
    """Whose GPUs it keeps from working."""
    is_failure: bool = True
    """False for what is only worth a note, because the machine's main GPU works."""
    is_certain: bool = True


class Machine:
    """A whole report, with what follows from it."""

    def __init__(self, report: MachineReport) -> None:
        self.report, self.loader, self.registered = report, report.loader, report.registered
        self.drivers, self.gpus = report.of("Driver"), report.of("GPU")
        self.nodes = [node for node in report.of("Device file") if re.fullmatch(_GPU_FILE, node.name)]
        self.places = report.system["Runs in"].lower().split(", ")
        self.variables = dict(item.partition("=")[::2] for item in report.system.all("Variable"))
        self.working, self.offered = report.working, set(report.offered)
        self.served = {
            maker_of_device(device, driver)
            for driver in self.registered
            for device in driver.devices
            if device in self.offered and is_gpu(device)
        }
        """The makers of which a GPU is offered."""
        words = [*report.system["Distribution ids"].split(), report.system.name.partition(" ")[0]]
        os_family = next((_OS_FAMILIES[word] for word in words if word in _OS_FAMILIES), "linux")
        cards = " ".join(sorted({maker_of_gpu(gpu) for gpu in self.gpus}))
        self.facts = {"os_family": os_family, "enclosure": ", ".join(self.places) or "none", "cards": cards}

    def wants(self, maker: str | None) -> bool:
        """Whether it is a failure that this maker's GPU is not offered. An idle integrated GPU is none."""
        return not self.served or (maker in MAKERS and all(MAKERS.index(maker) < MAKERS.index(m) for m in self.served))


def is_gpu(device: Record) -> bool:
    """Whether a device is anything but the processor."""
    return device["Type"] != "CPU"


def maker_of_gpu(gpu: Record) -> str:
    """The maker of a GPU on the bus."""
    return gpu["Maker"].lower() if gpu["Maker"].lower() in MAKERS else "other"


def maker_of_driver(driver: Record) -> str | None:
    """The maker whose own driver this is. Mesa and PoCL have none."""
    return next((maker for maker, sign in _LIBRARIES.items() if re.search(sign, driver["Names"], re.I)), None)


def maker_of_device(device: Record, driver: Record) -> str:
    """The maker of a GPU that a driver offers."""
    return maker_of_driver(driver) or maker_of_name(device.name)


def maker_of_name(name: str) -> str:
    """The maker that a GPU's name shows."""
    return next((maker for maker, sign in _DEVICES.items() if re.search(sign, name)), "other")


def driver_facts(driver: Record) -> dict[str, str]:
    """How texts name a driver: `icd` is what registers it, `icd_file` the same if that is a file."""
    library = driver["Names"]
    facts = {"icd": driver.name, "library": library, "library_name": re.split(r"[\\/]", library)[-1]}
    if driver.name.endswith(".icd"):
        facts["icd_file"] = driver.name
    if driver["Library file"] not in ("", "not found"):
        facts["library_file"] = driver["Library file"]
    return facts | {"vendor": maker_of_driver(driver) or ""}
