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
