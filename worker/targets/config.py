"""Reads the file that adds drivers from other prefixes."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.classifiers import decode
from app.settings import SettingsError

_KINDS = {"prefix": str, "library": str, "id": str, "environment": dict, "readable": list}


@dataclass(frozen=True, slots=True)
class Installation:
    """A driver's library or a vendor's compiler, by path or by name, and what the operator says it needs."""

    library: str
    id: str | None = None
    environment: dict[str, str] = field(default_factory=dict)
    readable: tuple[str, ...] = ()
    handler: str = "driver"
    """The module of `worker.sandbox.compilers` that can describe it."""


def config_files(chosen: Path | None) -> list[Path]:
    """The file that the setting names, or else those of the usual two that exist."""
    if chosen:
        return [chosen]
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111 (works with no home)
    usual = (Path("/etc/cltriage/targets.toml"), Path(home, "cltriage/targets.toml"))
    return [path for path in usual if os.access(path, os.R_OK)]


def read_config(path: Path) -> list[Installation]:
    """The drivers that a file adds. Raises SettingsError, naming the file and the field."""
    try:
        data = tomllib.loads(decode(path.read_bytes(), what="file"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    entries = data.pop("driver", [])
    if data or not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise SettingsError(f"{path} may hold only [[driver]] tables.")
    return [found for number, entry in enumerate(entries, 1) for found in _entry(entry, f"{path}, driver {number}")]


def registered(vendors: Path) -> list[str]:
    """The libraries that a folder's .icd files name. One that lies beside its file is given by path."""
    libraries = []
    for file in sorted(vendors.glob("*.icd")):
        if os.access(file, os.R_OK) and (name := file.read_text(errors="replace").strip().partition("\n")[0].strip()):
            libraries.append(str(vendors / name) if os.access(vendors / name, os.R_OK) else name)
    return libraries


def under_prefix(prefix: Path) -> list[str]:
    """The drivers of a conda environment, a virtual environment or the like, whose .icd files may name another."""
    libraries = []
    for library in registered(prefix / "etc/OpenCL/vendors"):
        own = prefix / "lib" / Path(library).name
        libraries.append(str(own) if own.exists() else library)
    return libraries


def _entry(entry: dict[str, Any], where: str) -> list[Installation]:
    for name, value in entry.items():
        if name not in _KINDS:
            raise SettingsError(f"{where}: `{name}` is not one of {', '.join(_KINDS)}.")
        if not isinstance(value, _KINDS[name]):
            kind = {str: "a string", dict: "a table", list: "a list"}[_KINDS[name]]
            raise SettingsError(f"{where}: `{name}` must be {kind}.")
    if "id" in entry and not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,60}", entry["id"]):
        raise SettingsError(f"{where}: `id` may hold only small letters, digits, dots and hyphens.")
    if ("prefix" in entry) == ("library" in entry):
        raise SettingsError(f"{where}: give either `prefix` or `library`.")
    place = Path(entry.get("prefix") or entry.get("library", "")).expanduser()
    # A prefix without drivers stands for itself, and is then listed as a driver that did not load.
    libraries = (under_prefix(place) if "prefix" in entry else []) or [str(place)]
    environment = {name: str(value) for name, value in entry.get("environment", {}).items()}
    readable = tuple(str(Path(str(path)).expanduser()) for path in entry.get("readable", []))
    return [Installation(library, entry.get("id"), environment, readable) for library in libraries]
