"""Keeps the devices and builds that the layer reports, and hands it the fixes that apply."""

from dataclasses import replace
from pathlib import Path

from app.run import messages
from app.run.files import gather
from app.run.model import Build, Device, Failure, Recording, digest
from app.run.patches import Patcher
from app.run.state import CALLS
from worker.sandbox.compilers.files import to_bytes

_MOST_KEPT = 200
"""Of failed builds, and of the latest that succeeded. `keep_all` lifts the second limit."""

_Handle = tuple[int, int]
"""A process, and a program in it."""


class Recorder:
    """One run's messages. With `keep_all`, the headers of builds that succeed are read too."""

    def __init__(self, patcher: Patcher, *, keep_all: bool) -> None:
        self._patcher = patcher
        self._keep_all = keep_all
        self.devices: dict[int, Device] = {}
        self._sources: dict[_Handle, str] = {}
        self._latest: dict[_Handle, Build] = {}
        self._running: dict[int, Build] = {}
        self._built: dict[object, Build] = {}
        self._failed: dict[object, Failure] = {}
        self._count = 0

    def answer(self, fields: list[bytes]) -> bytes | None:
        """Take in a message. The result is the source or the options to use instead, if any."""
        kind, process, program, *rest = fields
        handle = messages.number(process), messages.number(program)
        if kind == b"device":
            device = self.devices[handle[1]] = messages.device(rest)
            self._patcher.use_device(device)
        elif kind == b"source":
            given = messages.source(b"".join(rest))
            return to_bytes(fixed) if (fixed := self._patcher.source(given)) != given else None
        elif kind == b"program":
            self._sources[handle] = messages.source(b"".join(rest))
        elif kind == b"binary":
            self._sources.pop(handle, None)
            self._latest.pop(handle, None)
        elif kind == b"build":
            return self._begin(handle, rest)
        elif kind == b"built":
            self._end(handle, rest)
        return None

    def add_to(self, recording: Recording) -> None:
        """Put the devices, the builds and their failures into a recording."""
        failed = [failure.build for failure in self._failed.values() if failure.build]
        for build in self._running.values():
            self._read_files(build)
        recording.devices = list(dict.fromkeys(self.devices.values()))
        recording.builds = sorted([*self._built.values(), *failed, *self._running.values()], key=lambda b: b.sequence)
        recording.build_count = self._count
        recording.failures += self._failed.values()

    def _begin(self, handle: _Handle, fields: list[bytes]) -> bytes | None:
        sequence, call, asked, *rest = fields
        inputs = [((handle[0], messages.number(at)), name) for at, name in zip(rest[::2], rest[1::2], strict=True)]
        folder = Path(f"/proc/{handle[0]}/cwd").resolve()
        build = Build(CALLS[messages.number(call)], messages.number(sequence), messages.source(asked), folder)
        build.device = next(reversed(self.devices.values()), None)
        if build.call == "clLinkProgram":
            build.units = [self._latest[unit] for unit, _ in inputs if unit in self._latest]
        elif (source := self._sources.get(handle)) is not None:
            build.source = source
            build.embedded = {messages.text(name): self._sources.get(header, "") for header, name in inputs}
        self._running[build.sequence] = build
        self._count += 1
        options = self._patcher.prepare(build)
        return to_bytes(options) if options != messages.source(asked) else None

    def _end(self, handle: _Handle, fields: list[bytes]) -> None:
        sequence, status, device = map(messages.number, fields[:3])
        # Without a sequence number this is later news of a build that went on in the background.
        build = self._running.pop(sequence, None) if sequence else self._latest.get(handle)
        if build is None or (not sequence and (build.status or not status)):
            return
        build.status, build.log = status, messages.text(fields[3])
        build.device = self.devices.get(device, build.device)
        self._latest[handle] = build
        key = build.call, digest(build.source or ""), build.options, tuple(unit.sequence for unit in build.units)
        if status or self._keep_all:
            self._read_files(build)
        if status:
            self._built.pop(key, None)
            self._add_failure(key, build, status)
        else:
            self._add_success(key, build)

    def _add_failure(self, key: object, build: Build, status: int) -> None:
        if earlier := self._failed.get(key):
            self._failed[key] = replace(earlier, count=earlier.count + 1, outcome="failed")
        elif len(self._failed) < _MOST_KEPT:
            self._failed[key] = Failure(build.call, "BUILD", status, build.sequence, device=build.device, build=build)

    def _add_success(self, key: object, build: Build) -> None:
        self._built.setdefault(key, build)
        if len(self._built) > _MOST_KEPT and not self._keep_all:
            del self._built[next(iter(self._built))]
        for name, failure in self._failed.items():
            # A binary that the driver refuses is made up for by building any source.
            if failure.build and failure.call == build.call and failure.build.original in (build.original, None):
                self._failed[name] = replace(failure, outcome="recovered")

    def _read_files(self, build: Build) -> None:
        for unit in (build, *build.units):
            if unit.source is not None and unit.files is None:
                unit.files = gather(unit)
