"""All that is parsed from a paste."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from app.classifiers.model import Device, Environment
from app.classifiers.parse.build_log import reasons_given
from app.classifiers.parse.crashes import Crash, read_crash
from app.classifiers.parse.machine import System
from app.classifiers.parse.markers import Markers
from app.classifiers.parse.messages import Message
from app.classifiers.parse.status import BUILD_FAILURES, StatusLine
from app.classifiers.text.patterns import Pattern

_MAX_TRIES = 2000


@dataclass
class ParsedPaste:
    """A parsed paste. Everything refers to `lines` by index."""

    lines: list[str]
    markers: Markers
    messages: list[Message]
    system: System
    kernel: str | None = None
    from_kernel_build: bool = False
    statuses: list[StatusLine] = field(default_factory=list)
    environment: Environment = field(default_factory=Environment)
    facts: dict[str, str] = field(default_factory=dict)
    """What every text may use: the environment, and `os_family`, `vendor`, `driver_name`, `without_gpu`..."""
    harmless: set[int] = field(default_factory=set)
    """Lines that read like failures and that a check found harmless."""
    _found: dict[str, tuple[int, dict[str, str]] | None] = field(default_factory=dict)

    @cached_property
    def message_at(self) -> dict[int, Message]:
        """The error or warning that begins on each line."""
        return {message.index: message for message in self.messages}

    @cached_property
    def quoted(self) -> set[int]:
        """Lines that only continue a message: its echoed source and its notes. No rule starts from them."""
        parts = [part for message in self.messages for part in (message, *message.notes) if part.line is not None]
        return {index for part in parts for index in range(part.index, part.last + 1)} - self.message_at.keys()

    @cached_property
    def kernel_errors(self) -> list[Message]:
        """The errors of the driver's compiler that name a place in the source."""
        return [message for message in self.messages if message.is_kernel_error]

    @cached_property
    def build_failed(self) -> bool:
        """Whether the paste shows that an OpenCL build failed."""
        said = self.from_kernel_build or bool(self.markers.opencl and self.markers.build_failed)
        return said or bool(self.kernel_errors) or any(status.code in BUILD_FAILURES for status in self.statuses)

    @cached_property
    def log_lines(self) -> list[int]:
        """The lines on which a compiler seems to give a reason, whether or not a family knows it."""
        return reasons_given(self.lines, self.messages, self.markers, whole_log=self.from_kernel_build)

    @cached_property
    def crash(self) -> Crash | None:
        """The first crash record or backtrace."""
        return read_crash(self.lines, self.markers)

    @cached_property
    def about_opencl(self) -> bool:
        """Whether anything in the paste ties it to OpenCL."""
        return bool(self.markers.opencl or self.system.platforms) or self.build_failed

    @cached_property
    def device(self) -> Device | None:
        """The clinfo entry of the device that failed, where the paste tells which one that is."""
        platforms = [p for p in self.system.platforms if self.environment.driver in (None, p.driver)]
        devices = [device for platform in platforms for device in platform.devices]
        if len(devices) > 1 and (wanted := (self.environment.device or "").lower()):
            devices = [d for d in devices if d.name and (d.name.lower() in wanted or wanted in d.name.lower())]
        return devices[0] if devices and len({device.name for device in devices}) == 1 else None

    @cached_property
    def _lowered(self) -> list[str]:
        return [line.lower() for line in self.lines]

    @cached_property
    def _lowered_text(self) -> str:
        return "\n".join(self._lowered)

    def find(self, pattern: Pattern) -> tuple[int, dict[str, str]] | None:
        """The first line that matches, with the pattern's named groups."""
        if pattern.source not in self._found:
            words = [word for word in pattern.literals if word in self._lowered_text]
            likely = sorted({i for word in words for i, line in enumerate(self._lowered) if word in line})
            found = ((index, pattern.search(self.lines[index])) for index in likely[:_MAX_TRIES])
            self._found[pattern.source] = next(((i, facts) for i, facts in found if facts is not None), None)
        return self._found[pattern.source]
