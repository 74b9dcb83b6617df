"""Assemble one clinfo dump from its properties.

A dump names each platform twice: once in its header, with the version, and again above its devices. Any part
may have been cut away or filtered out with grep.
"""

from dataclasses import dataclass, field

from app.classifiers.model import Platform
from app.classifiers.parse.drivers import driver_of_platform
from app.classifiers.parse.machine.devices import device_from
from app.classifiers.parse.machine.model import Property

MAX_PLATFORMS = 64
MAX_DEVICES = 256

_BEGINS_DEVICE = ("name", "type", "board")


@dataclass(slots=True)
class Section:
    """A platform's properties and those of its devices."""

    values: dict[str, str] = field(default_factory=dict)
    devices: list[dict[str, str]] = field(default_factory=list)
    no_device_at: int | None = None
    declared: int | None = None
    """How many devices the dump says there are."""

    @property
    def cut_short(self) -> bool:
        """Whether it should show more devices than it does."""
        return self.no_device_at is None and len(self.devices) < (self.declared or 1)

    def platform(self) -> Platform:
        """The platform as a diagnosis shows it."""
        name, version, vendor = (
            " ".join(self.values.get(f"platform.{key}", "").split())[:200] or None
            for key in ("name", "version", "vendor")
        )
        devices = [device_from(values) for values in self.devices]
        clues = [clue for device in devices for clue in (device.name, device.driver_version)]
        return Platform(name, devices, version, vendor, driver_of_platform(name, version, clues), self.cut_short)


class Dump:
    """One run of clinfo."""

    def __init__(self, properties: list[Property]) -> None:
        self.properties = properties
        self.sections: list[Section] = []
        self.declared = _count(properties[0]) if properties[0].key == "platforms" else None
        self._current = -1
        self._tag = ""
        self._read([item for item in properties if item.key not in ("", "platforms")])

    def _read(self, properties: list[Property]) -> None:
        for item, following in zip(properties, [*properties[1:], None], strict=False):
            if item.key == "end" or self._repeats_under_null_platform(item) or len(self.sections) > MAX_PLATFORMS:
                return
            if item.key == "platform.name" and self._heads_devices(item, following):
                if not self._enter(item.value, following):
                    return
            elif item.key.startswith("platform."):
                self._add_to_header(item)
            elif item.key == "next platform":
                self._enter_next()
            else:
                self._add_to_devices(item)
            self._tag = item.tag

    def _repeats_under_null_platform(self, item: Property) -> bool:
        """The dump's last section repeats names, more deeply indented; grep leaves them without their heading."""
        if item.key not in ("platform.name", "name") or self._current < 0:
            return False
        first = next((other for other in self.properties[:40] if other.key == item.key), item)
        return first.indent > 0 and item.indent == first.indent + 2

    def _heads_devices(self, item: Property, following: Property | None) -> bool:
        if following and following.key in ("platform.vendor", "platform.version", "platform.profile"):
            return False
        if item.tag or self._current >= 0 or (following and following.key != "platform.name"):
            return True
        if self.declared is not None:
            return sum("platform.name" in section.values for section in self.sections) >= self.declared
        return any(section.values.get("platform.name") == item.value for section in self.sections)

    def _enter(self, name: str, following: Property | None) -> bool:
        """Move to the next platform of this name. False if it has been listed already and only comes up again."""
        names = [section.values.get("platform.name", name).split() for section in self.sections]
        if name.split() in names[self._current + 1 :]:
            self._current = names.index(name.split(), self._current + 1)
        elif name.split() in names and not (following and following.key == "devices"):
            return False
        else:
            self.sections.append(Section())
            self._current = len(self.sections) - 1
        self.sections[self._current].values["platform.name"] = name
        return True

    def _enter_next(self) -> None:
        self._current += 1
        if self._current == len(self.sections):
            self.sections.append(Section())

    def _add_to_header(self, item: Property) -> None:
        if not self.sections or item.key in self.sections[-1].values:
            self.sections.append(Section())
        self.sections[-1].values[item.key] = item.value

    def _add_to_devices(self, item: Property) -> None:
        if self._current < 0 or self._begins_unnamed_platform(item):
            self._enter_next()
        section = self.sections[self._current]
        if item.key == "devices":
            section.declared = _count(item)
            if section.declared == 0 and not section.devices:
                section.no_device_at = item.at
        elif section.no_device_at is None and len(section.devices) <= MAX_DEVICES:
            if not section.devices or (item.key in _BEGINS_DEVICE and item.key in section.devices[-1]):
                section.devices.append({})
            section.devices[-1].setdefault(item.key, item.value)

    def _begins_unnamed_platform(self, item: Property) -> bool:
        """Where grep dropped the platforms' names, a new tag or a second count of devices shows the next one."""
        section = self.sections[self._current]
        counted = bool(section.devices) or section.no_device_at is not None
        return item.tag != self._tag or (item.key == "devices" and counted)

    def is_clinfo(self) -> bool:
        """Whether there is more to it than a "Device Name" or "Platform Name" that any program might print."""
        if self.properties[0].key == "platforms" and (self.sections or self.declared is not None):
            return True
        if any(item.value.startswith(("OpenCL ", "CL_DEVICE_TYPE_")) or item.tag for item in self.properties):
            return True
        names = (section.values.get("platform.name") for section in self.sections)
        return any(driver_of_platform(name, None) not in (None, "other") for name in names)

    def shape(self) -> list[tuple[str | None, int]]:
        """What `clinfo -l` and the full dump of one machine have in common."""
        return [(section.values.get("platform.name"), len(section.devices)) for section in self.sections]


def _count(item: Property) -> int | None:
    word = next(iter(item.value.split()), "")
    return int(word) if word.isdecimal() and len(word) < 4 else None
