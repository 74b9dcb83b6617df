"""A device from its properties' values, however the dialect spells them."""

import re
from typing import Literal

from app.classifiers.model import Device

_TYPES: tuple[Literal["gpu", "cpu", "accelerator", "custom"], ...] = ("gpu", "cpu", "accelerator", "custom")


def device_from(values: dict[str, str]) -> Device:
    """The device that these properties describe. A value that is absent or an error in angle brackets is None."""
    shown = {key: value for key, value in values.items() if not value.startswith("<")}
    extensions = _names(r"\bcl\w?_\w+", shown.get("extensions"))
    return Device(
        name=" ".join(shown.get("name", "").split())[:200] or None,
        type=next((kind for kind in _TYPES if kind in shown.get("type", "").lower()), None),
        version=_version(shown.get("version")),
        c_version=_version(shown.get("c_version")),
        c_versions=_c_versions(shown.get("c_versions")),
        driver_version=shown.get("driver_version", "")[:100] or None,
        extensions=extensions,
        features=_names(r"__opencl_c_\w+", shown.get("features")),
        fp64=_fp64(shown, extensions),
        fp16=_supports(shown.get("fp16"), extensions, "cl_khr_fp16"),
        images=_flag(shown.get("images")),
        compiler=_flag(shown.get("compiler")),
        address_bits=_number(shown.get("address_bits")),
        max_work_group_size=_number(shown.get("max_work_group_size")),
        local_memory=_number(shown.get("local_memory")),
        global_memory=_number(shown.get("global_memory")),
        max_allocation=_number(shown.get("max_allocation")),
    )


def _names(pattern: str, value: str | None) -> list[str] | None:
    return None if value is None else list(dict.fromkeys(re.findall(pattern, value)))


def _version(value: str | None) -> str | None:
    match = re.match(r"(?:OpenCL\s+(?:C\s+)?)?(\d\.\d)", value or "")
    return match[1] if match else None


def _c_versions(value: str | None) -> list[str] | None:
    """Versions are packed as 10 bits of major, 10 of minor and 12 of patch; `--raw` prints nothing else."""
    packed = [int(number, 16) for number in re.findall(r"0x([0-9a-f]{6,8})\b", value or "")]
    versions = {f"{number >> 22}.{number >> 12 & 0x3FF}" for number in packed}
    return sorted(versions | set(re.findall(r"\b(\d\.\d)\.\d\b", value or ""))) or None


def _supports(line: str | None, extensions: list[str] | None, *names: str) -> bool | None:
    if line:
        return not line.startswith("(n/a)")
    return None if not extensions else any(name in extensions for name in names)


def _fp64(shown: dict[str, str], extensions: list[str] | None) -> bool | None:
    supported = _supports(shown.get("fp64"), extensions, "cl_khr_fp64", "cl_amd_fp64")
    # The standard has a device without doubles report a vector width of 0. AMD's clinfo prints that early.
    width = _number(shown.get("double_width"))
    return width > 0 if supported is None and width is not None else supported


def _flag(value: str | None) -> bool | None:
    match = re.match(r"(?i)(yes|(?:cl_)?true|1)|no|(?:cl_)?false|0", value or "")
    return bool(match[1]) if match else None


def _number(value: str | None) -> int | None:
    match = re.match(r"(\d{1,18})(?!\d)(?: ?([KMG])i?B)?", value or "")
    return int(match[1]) << {None: 0, "K": 10, "M": 20, "G": 30}[match[2]] if match else None
