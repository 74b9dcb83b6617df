"""The machine as its dumps show it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from app.classifiers.model import Device, Platform


class Property(NamedTuple):
    """One fact of a clinfo dump, under a key that is the same in every dialect."""

    at: int
    key: str
    value: str
    indent: int = 0
    tag: str = ""
    """`--raw` begins each line with a tag for its platform."""


@dataclass(slots=True)
class Agent:
    """A processor that rocminfo lists."""

    at: int
    name: str | None = None
    marketing_name: str | None = None
    is_gpu: bool = False


@dataclass(slots=True, eq=False)
class Record:
    """A heading of a machine report, such as a driver, with the facts under it."""

    kind: str
    at: int
    facts: list[tuple[str, str, int]] = field(default_factory=list)
    """Each key with its value and its line. The heading is the first."""
    children: list["Record"] = field(default_factory=list)
    """A driver's platforms, or a platform's devices."""

    def __getitem__(self, key: str) -> str:
        return next((value for name, value, _ in self.facts if name == key), "")

    def all(self, key: str) -> list[str]:
        """Every value of a key that may be repeated."""
        return [value for name, value, _ in self.facts if name == key]

    def lines(self, *keys: str) -> list[int]:
        """The lines of these keys, and then the heading's."""
        return [*(at for key in keys for name, _, at in self.facts if name == key), self.at]

    @property
    def name(self) -> str:
        """What follows the heading."""
        return self[self.kind]

    @property
    def devices(self) -> list["Record"]:
        """A driver's devices, on all of its platforms."""
        return [device for platform in self.children for device in platform.children]


@dataclass(slots=True)
class MachineReport:
    """What `cltriage machine` printed."""

    records: list[Record] = field(default_factory=list)
    lines: set[int] = field(default_factory=set)
    logs: set[int] = field(default_factory=set)
    """The lines from the kernel's log and from a failed trial's, which the families' own patterns read."""
    is_whole: bool = False

    def of(self, kind: str) -> list[Record]:
        """The records under one kind of heading."""
        return [record for record in self.records if record.kind == kind]

    @property
    def system(self) -> Record:
        """The operating system, the variables and any container."""
        return next(iter(self.of("System")), Record("System", min(self.lines)))

    @property
    def loader(self) -> Record:
        """The loader, and what a program sees through it."""
        return next(iter(self.of("Loader")), Record("Loader", min(self.lines)))

    @property
    def registered(self) -> list[Record]:
        """The drivers that the loader is told of."""
        return [driver for driver in self.of("Driver") if driver["Registered"] == "yes"]

    @property
    def offered(self) -> list[Record]:
        """The devices that a program gets, or would get but for a crash or a missing loader."""
        seen, listed_none = set(self.loader.all("Device seen")), self.loader.name == "none" or self.loader["Ended"]
        return [device for driver in self.registered for device in driver.devices if listed_none or device.name in seen]

    @property
    def working(self) -> list[Record]:
        """The devices that a program does get, and that ran the trial kernel."""
        if self.loader.name == "none" or self.loader["Ended"]:
            return []
        return [device for device in self.offered if device["Trial"] == "passed"]


@dataclass(slots=True)
class System:
    """What the dumps in one paste show. Every `at` is an index into the paste's lines."""

    platforms: list[Platform] = field(default_factory=list)
    lines: set[int] = field(default_factory=set)
    """The dumps' ordinary property lines. Errors and build logs inside a dump are not among them."""
    zero_platforms_at: int | None = None
    no_device_at: dict[int, int] = field(default_factory=dict)
    """For each platform (by its index) that has no device, the line that says so. A dump cut short says nothing."""
    agents: list[Agent] = field(default_factory=list)
    rocminfo_is_whole: bool = False
    """Whether its closing line was pasted, so that an agent that is not listed does not exist."""
    chips: list[str] = field(default_factory=list)
    """The AMD GPUs that dmesg names, such as "POLARIS10"."""
    report: MachineReport | None = None

    @property
    def devices(self) -> list[Device]:
        """The devices of all platforms."""
        return [device for platform in self.platforms for device in platform.devices]

    @property
    def gfx_targets(self) -> list[str]:
        """The instruction sets of rocminfo's GPUs, such as "gfx1030"."""
        return [agent.name for agent in self.agents if agent.is_gpu and agent.name]

    @property
    def gpu_names(self) -> list[str | None]:
        """Every name that the dumps give to a GPU."""
        return [*(device.name for device in self.devices if not is_cpu(device)), *self.gfx_targets, *self.chips]


def is_cpu(device: Device) -> bool:
    """Whether a device is the processor. `clinfo -l` shows only names."""
    if device.type:
        return device.type == "cpu"
    return any(word in (device.name or "").lower() for word in ("pthread", "cpu", "llvmpipe", "-core processor"))


def may_be_raw_list(text: str) -> bool:
    """`clinfo -l --raw` has no word of its own, only "0: platform" and "0.0: device"."""
    return ".0: " in text and (text.startswith("0: ") or "\n0: " in text)
