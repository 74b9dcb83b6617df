"""`--save`: copies of the programs that a run built, with a project file for `cltriage check`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from app.run.files import source_file, write_staged
from app.run.model import Build, Failure, Recording
from worker.syntax.options import split_options

PROJECT_FILE = Path(".github/cltriage.yml")
_HEADING = "# Written by `cltriage run --save`. Paths start at the folder that holds `.github`.\n"
_KERNEL = re.compile(r"kernel\s+void\s+([A-Za-z_]\w{0,60})\s*\(", re.ASCII)


def prepare(folder: Path) -> None:
    """Make the folder. Raises OSError if it cannot be used, or has a project file that somebody else wrote."""
    file = folder / PROJECT_FILE
    if file.exists() and not file.read_bytes().startswith(_HEADING.encode()):
        raise FileExistsError(0, f"{PROJECT_FILE} is there already, and would be overwritten")
    file.parent.mkdir(parents=True, exist_ok=True)


def save(folder: Path, recording: Recording, probes: Sequence[Failure]) -> int:
    """Write every program but those that the application only tried, and return how many there are."""
    tried = {probe.sequence for probe in probes}
    entries: dict[str, dict[str, object]] = {}
    for units in _programs([build for build in recording.builds if build.sequence not in tried]):
        stem = _name(units[0])
        name = next(
            name for name in (stem, *(f"{stem}-{n}" for n in range(2, len(entries) + 3))) if name not in entries
        )
        entries[name] = _write(folder, name, units)
    if entries:
        listed = yaml.safe_dump({"programs": list(entries.values())}, sort_keys=False, width=1 << 30)
        (folder / PROJECT_FILE).write_text(_HEADING + listed)
    return len(entries)


def _programs(builds: Sequence[Build]) -> Iterator[list[Build]]:
    """The units of each distinct program. Those that were linked together are one program."""
    linked = {(unit.source, unit.options) for build in builds for unit in build.units}
    seen = set()
    for build in builds:
        units = [unit for unit in _units(build) if unit.files]
        key = tuple((unit.source, unit.options) for unit in units)
        if units and key not in seen and (build.units or key[0] not in linked):
            seen.add(key)
            yield units


def _units(build: Build) -> list[Build]:
    """A link may take in a library, which is itself a link."""
    return [unit for part in build.units for unit in _units(part)] or [build]


def _name(build: Build) -> str:
    if file := source_file(build):
        return re.sub(r"[^\w.-]", "_", Path(file).stem, flags=re.ASCII).lstrip(".-") or "program"
    return kernel[1] if (kernel := _KERNEL.search(build.source or "")) else "program"


def _write(folder: Path, name: str, units: list[Build]) -> dict[str, object]:
    home = folder / "programs" / name
    sources, include, options = [], [], []
    for place, unit in enumerate(units, 1):
        file = f"{name}.cl" if len(units) == 1 else f"{name}-{place}.cl"
        if unit.files:
            needed = write_staged(unit.files, home, file)
            include += needed if unit.files.program.headers else []
        sources.append(home / file)
        if unit.log:
            (home / file).with_suffix(".log").write_text(f"{unit.log}\n", encoding="utf-8")
        options += [option.text for option in split_options(unit.options) if option.text not in options]
    entry = {
        "name": name,
        "sources": [path.relative_to(folder).as_posix() for path in sources],
        "include": [path.relative_to(folder).as_posix() for path in dict.fromkeys(include)],
        # The headers have been copied, and the folders that they came from may be gone.
        "options": " ".join(option for option in options if not option.startswith("-I")),
    }
    return {key: value for key, value in entry.items() if value}
