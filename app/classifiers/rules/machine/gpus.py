"""Why a GPU is not offered although no driver is broken, and why a machine has no device at all."""

import re
from collections.abc import Iterator

from app.classifiers.parse.machine.hardware import old_gpu_facts
from app.classifiers.parse.machine.model import Record
from app.classifiers.rules.machine.cause import (
    MAKERS,
    Cause,
    Machine,
    driver_facts,
    is_gpu,
    maker_of_device,
    maker_of_driver,
    maker_of_gpu,
    maker_of_name,
)

_KERNEL_DRIVERS = {"amdgpu": "amd", "radeon": "amd", "i915": "intel", "xe": "intel", "nouveau": "nvidia"}
_LAST_NVIDIA_SERIES = {"Fermi": 390, "Kepler": 470, "Maxwell to Volta": 580}
_ICD_NAMES = {"nvidia": "nvidia", "amd": "amdocl64", "intel": "intel", "other": "mali"}


def unused_gpus(machine: Machine, explained: set[str | None]) -> Iterator[Cause]:
    """One cause for each maker that has a GPU here and none on offer. `explained` makers have their cause already."""
    proven: dict[str, Cause] = {}
    for maker, cause in _withheld(machine, gpus=True):
        proven.setdefault(maker, cause)
    for maker in (maker for maker in MAKERS if maker not in machine.served | explained):
        gpu = next((gpu for gpu in machine.gpus if maker_of_gpu(gpu) == maker), None)
        found = proven.get(maker) or (gpu and _why_unused(gpu, maker, machine))
        # Where the bus is hidden, a device file may be the only sign of a GPU.
        if found := found or (None if machine.served else _denied(maker, machine)):
            found.maker, found.is_failure = maker, machine.wants(maker)
            found.facts = {"vendor": maker, "gpu": gpu.name if gpu else ""} | found.facts
            yield found


def _withheld(machine: Machine, *, gpus: bool) -> Iterator[tuple[str, Cause]]:
    """Devices that a driver did offer when tried, and that a program does not get. Each comes with its maker."""
    for driver in sorted(machine.drivers, key=lambda driver: driver["Registered"] != "yes"):
        devices = [device for device in driver.devices if is_gpu(device) == gpus and device not in machine.offered]
        if devices:
            yield maker_of_device(devices[0], driver), _not_loaded(driver, machine, devices[0].name)
        elif driver["Registered"] == "yes" and driver["Then offers"] and (driver["Then type"] != "CPU") == gpus:
            variable, _, value = (driver["Works with"] or driver["Works without"]).partition("=")
            facts = driver_facts(driver) | {"variable": variable, "value": value, "offered": driver["Then offers"]}
            lines = driver.lines("Works with", "Works without", "Then offers")
            cause = Cause("rusticl-off" if value else "variable-hides-device", lines, facts)
            yield maker_of_driver(driver) or maker_of_name(driver["Then offers"]), cause


def _not_loaded(driver: Record, machine: Machine, offered: str) -> Cause:
    """Why the loader does not use a driver that is installed."""
    loader = machine.loader
    facts = driver_facts(driver) | {"offered": offered, "folder": loader["Reads"], "loader": loader.name}
    if driver["Registered"] == "yes" and loader["Works with"]:
        return Cause(
            "slash-missing", loader.lines("Works with", "Reads"), facts | {"with_slash": facts["folder"] + "/"}
        )
    if driver["Registered"] == "yes":
        return Cause("loader-skips-driver", [*driver.lines("Names"), loader.at], facts)
    if driver["Registered"] == "no":
        stem = re.sub(r"^lib|OpenCL|\.so.*", "", facts["library_name"]).lower()
        folder = loader["Reads"] if not loader["Reads"].endswith(".icd") else loader["Usually reads"]
        facts |= {"folder": folder, "new_icd": f"{folder.rstrip('/')}/{_ICD_NAMES.get(facts['vendor'], stem)}.icd"}
        facts |= {"variable": loader["Redirected by"]}
        name = "disabled-in-registry" if machine.facts["os_family"] == "windows" else "not-registered"
        return Cause(name, driver.lines("Registered")[::-1], facts)
    lines = [*loader.lines("Redirected by", "Reads", "That place")[:-1], driver.at]
    if loader["Redirected by"] and driver.name.startswith(loader["Usually reads"]):
        facts |= {"variable": loader["Redirected by"], "state": loader["That place"]}
        return Cause("variable-hides-drivers", lines, facts)
    return Cause("conda-hides-drivers" if "conda" in machine.places else "loader-reads-elsewhere", lines, facts)


def _why_unused(gpu: Record, maker: str, machine: Machine) -> Cause:
    """The first thing that a GPU lacks, from the kernel up."""
    own = [driver for driver in machine.drivers if maker_of_driver(driver) == maker]
    age = old_gpu_facts([gpu.name], maker, machine.facts["os_family"])
    too_old = _too_old(gpu, own[0], age) if own and age else None
    if machine.facts["os_family"] != "windows" and (cause := _below_the_driver(gpu, maker, machine)):
        # NVIDIA's kernel module refuses a card that is too old for it.
        return too_old if too_old and maker == "nvidia" and cause.id == "no-kernel-driver" else cause
    has_mesa = maker != "nvidia" and any("rusticl" in driver["Names"].lower() for driver in machine.registered)
    if (own or has_mesa) and (denied := _denied(maker, machine)):
        return denied
    if not own:
        return _sandboxed(machine) or Cause("no-driver-for-gpu", [gpu.at], age)
    return _version_mismatch(gpu, own[0]) or too_old or _unexplained(gpu, own, machine)


def _too_old(gpu: Record, driver: Record, age: dict[str, str]) -> Cause | None:
    """Where the maker's last releases do serve the card, only the driver's version can make this certain."""
    last = _LAST_NVIDIA_SERIES.get(age["old_generation"])
    series = re.search(r"nvidia-opencl\.so\.(\d{3})\.", driver["Library file"])
    if last and series and int(series[1]) <= last:
        return None
    is_certain = bool(series) or age["old_generation"] not in ("Maxwell to Volta", "Gen8 to Gen11")
    return Cause("too-old", [gpu.at, *driver.lines("Library file")], age | driver_facts(driver), is_certain=is_certain)


def _below_the_driver(gpu: Record, maker: str, machine: Machine) -> Cause | None:
    """What is missing in the kernel or in /dev."""
    bound, lines = gpu["Kernel driver"], gpu.lines("Kernel driver")
    if "wsl" in machine.places:
        return Cause("wsl", [gpu.at, *machine.report.system.lines("Runs in")[:1]]) if maker == "nvidia" else None
    if bound in ("none", "vfio-pci", "pci-stub") or (bound == "nouveau" and maker == "nvidia"):
        return Cause("no-kernel-driver", lines, {"kernel_driver": bound})
    present = {node.name.rstrip("0123456789") for node in machine.nodes if _maker_of_node(node) in (maker, "other")}
    needed = ["/dev/nvidiactl", "/dev/nvidia-uvm"] if maker == "nvidia" else ["/dev/dri/renderD"]
    if maker == "amd" and any(maker_of_driver(driver) == "amd" for driver in machine.registered):
        needed += ["/dev/kfd"] if bound == "amdgpu" else []
    if node := next((node for node in needed if node not in present), None):
        facts = {"node": node.removesuffix("/renderD")}
        if "container" in machine.places:
            return Cause("container-without-device", [*machine.report.system.lines("Runs in")[:1], gpu.at], facts)
        return _sandboxed(machine) or Cause("no-device-file", lines, facts)
    return None


def _maker_of_node(node: Record) -> str:
    if node.name.startswith("/dev/nvidia"):
        return "nvidia"
    return "amd" if node.name == "/dev/kfd" else _KERNEL_DRIVERS.get(node["Kernel driver"], "other")


def _denied(maker: str, machine: Machine) -> Cause | None:
    node = next((node for node in machine.nodes if node["Access"] == "no" and _maker_of_node(node) == maker), None)
    if node is None:
        return None
    group_helps = node["Mode"][1:2] in ("6", "7") and node["Group"] != "root" and node["In that group"] != "yes"
    facts = {"node": node.name, "mode": node["Mode"], "group": node["Group"] if group_helps else ""}
    name = "login-needed" if group_helps and "login" in node["In that group"] else "no-permission"
    return Cause(name, [node.at, *node.lines("Access", "Group", "In that group")], facts, "device-permission")


def _sandboxed(machine: Machine) -> Cause | None:
    sandbox = next((place for place in ("Flatpak", "Snap") if place.lower() in machine.places), None)
    return Cause("sandbox", machine.report.system.lines("Runs in"), {"sandbox": sandbox}) if sandbox else None


def _version_mismatch(gpu: Record, driver: Record) -> Cause | None:
    """NVIDIA's library works only with the kernel module of its own release."""
    library, module = driver["Library file"].partition("nvidia-opencl.so.")[2], gpu["Kernel driver release"]
    if "." not in library or not module or library == module:
        return None
    facts = driver_facts(driver) | {"library_version": library, "module_version": module}
    return Cause("nvidia-mismatch", [*gpu.lines("Kernel driver release")[:1], *driver.lines("Library file")], facts)


def _unexplained(gpu: Record, own: list[Record], machine: Machine) -> Cause:
    driver = next((driver for driver in own if driver["Registered"] == "yes"), None)
    if driver is None:
        return _not_loaded(own[0], machine, "")
    return Cause("gpu-not-offered", [*driver.lines("Printed")[::-1], gpu.at], driver_facts(driver), is_certain=False)


def without_a_device(machine: Machine) -> Cause:
    """The cause on a machine that shows no GPU and offers not even its processor."""
    loader, system = machine.loader, machine.report.system
    if loader["That place"] == "may not be read":
        return Cause("folder-unreadable", loader.lines("That place", "Reads"), {"folder": loader["Reads"]})
    idle = [driver for driver in machine.registered if maker_of_driver(driver)]
    withheld = [cause for _, cause in _withheld(machine, gpus=False)]
    # A GPU's driver in an image shows what was meant to run there, unless a variable chose it.
    if idle and "container" in machine.places and not machine.nodes and not (withheld and loader["Redirected by"]):
        facts = driver_facts(idle[0])
        facts["node"] = "/dev/nvidiactl" if facts["vendor"] == "nvidia" else "/dev/dri"
        return Cause("container-without-device", [*system.lines("Runs in")[:1], idle[0].at], facts)
    if cause := next(iter(withheld), None) or _sandboxed(machine):
        return cause
    if loader["Redirected by"] and not machine.registered:
        facts = {"variable": loader["Redirected by"], "folder": loader["Reads"], "state": loader["That place"]}
        return Cause("variable-hides-drivers", loader.lines("Redirected by", "Reads", "That place"), facts)
    if machine.registered:
        driver = (idle or machine.registered)[0]
        return Cause("no-gpu", driver.lines("Names")[::-1], driver_facts(driver), is_certain=bool(idle))
    return Cause("no-driver", loader.lines("Reads"), {"folder": loader["Reads"]})
