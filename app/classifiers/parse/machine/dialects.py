"""Turn each of clinfo's dialects into one stream of properties."""

import re
from collections.abc import Iterator

from app.classifiers.parse.drivers import driver_of_platform
from app.classifiers.parse.machine.model import Property

# Oblomov's labels, AMD's and the raw names, in lower case. An empty key is a label that only resembles a wanted one
# or, in a dump flattened to one line, ends the value before it.
_LABELS = {
    "platforms": "number of platforms|#platforms",
    "platform.name": "platform name|cl_platform_name",
    "platform.vendor": "platform vendor|cl_platform_vendor",
    "platform.version": "platform version|cl_platform_version",
    "platform.profile": "platform profile|cl_platform_profile",
    "devices": "number of devices|#devices",
    "name": "device name|name:|cl_device_name",
    "board": "board name:",
    "type": "device type|cl_device_type",
    "version": "device version|version:|cl_device_version",
    "driver_version": "driver version|cl_driver_version",
    "c_version": "device opencl c version|cl_device_opencl_c_version",
    "c_versions": "device opencl c all versions|cl_device_opencl_c_all_versions",
    "features": "device opencl c features|cl_device_opencl_c_features",
    "extensions": "device extensions|extensions:|cl_device_extensions",
    "fp64": "double-precision floating-point support",
    "fp16": "half-precision floating-point support",
    "double_width": "preferred vector width double|cl_device_preferred_vector_width_double",
    "images": "image support|cl_device_image_support",
    "compiler": "compiler available|cl_device_compiler_available",
    "address_bits": "address bits|cl_device_address_bits",
    "max_work_group_size": "max work group size|cl_device_max_work_group_size",
    "local_memory": "local memory size|cl_device_local_mem_size",
    "global_memory": "global memory size|cl_device_global_mem_size",
    "max_allocation": "max memory allocation|cl_device_max_mem_alloc_size",
    "end": "null platform behavior|icd loader properties|number of offline devices",
    "": "platform extensions|platform numeric version|platform host timer|device vendor|vendor:|profile:"
    "|device extensions with version|max work group size (amd)|local memory size per|device profile|device available",
}
_KEYS = {label: key for key, labels in _LABELS.items() for label in labels.split("|")}
_LABEL = "|".join(re.escape(label) for label in sorted(_KEYS, key=len, reverse=True))
_LINE = re.compile(rf"(?i)[\s>|*`]*+(\[\w+/[*\d]+\])?\s*+({_LABEL})(?:(?<=:)|(?![\w,)]))[\s:|*]*")
_LISTS = ("extensions", "features", "c_versions")
_MORE = re.compile(r"[\s>]*+(?:cl_\w|__opencl_c_|OpenCL C\s+0x)|\w+(?: +cl_\w+)+ *$")
_DUMP_START = re.compile(r"Number of platforms:?\s+\d")


def text_properties(lines: list[str], taken: set[int]) -> Iterator[Property]:
    """The properties of the default, `--raw` and AMD dialects. Lines in `taken` belong to other tools."""
    last, after_name = -10, False
    for at, line in enumerate(lines):
        if at in taken:
            continue
        if start := "Number of platforms" in line and _DUMP_START.search(line):
            line = line[start.start() :]  # A prompt or a sentence may stand before it.
        if not (match := _LINE.match(line)):
            if after_name and ("clGetDeviceIDs(-1)" in line or "number of devices : error -1" in line):
                after_name = False
                yield Property(at, "devices", "0")
            continue
        label = match[2].lower()
        # AMD's "Name:" and "Version:" are any program's words, except well inside a dump.
        if label.endswith(":") and label != "board name:" and not _continues_amd_dump(lines, at, last):
            continue
        last, after_name = at, _KEYS[label] == "platform.name"
        yield from _properties_of(lines, at, line, match)


def _continues_amd_dump(lines: list[str], at: int, last: int) -> bool:
    return at - last <= 2 or (last >= 0 and any("Platform ID:" in line for line in lines[max(at - 2, 0) : at]))


def _properties_of(lines: list[str], at: int, line: str, match: re.Match[str]) -> Iterator[Property]:
    key, value = _KEYS[match[2].lower()], line[match.end() :]
    if key in ("platforms", "platform.name", "name") and re.search("Platform Name|Device Vendor|devices", value):
        yield from _flattened(at, line)
        return
    if key in _LISTS:
        value += _continuation(lines, at)
    tag = (match[1] or "").partition("/")[0]
    yield Property(at, key, value.strip(" \t|`*"), 0 if tag else match.start(2), tag)


def _continuation(lines: list[str], at: int) -> str:
    """The rest of a list that has a line an item, or that the terminal wrapped in the middle of a word."""
    end = at + 1
    while end < len(lines) and _MORE.match(lines[end]) and not _LINE.match(lines[end]):
        end += 1
    return "".join(f" {line}" if line.startswith(("cl_", "__", "OpenCL")) else line for line in lines[at + 1 : end])


def _flattened(at: int, line: str) -> Iterator[Property]:
    """A dump whose line ends were lost: each value runs to the next known label."""
    parts = re.split(rf"(?<!\S)(?=[A-Z])(?i:({_LABEL}))(?!\w)", line)
    for label, value in zip(parts[1::2], parts[2::2], strict=True):
        yield Property(at, _KEYS[label.lower()], value.strip(" \t:"))


def list_properties(lines: list[str]) -> Iterator[Property]:
    """The properties of `clinfo -l`, raw or not."""
    entry = re.compile(
        r"[\s>`]*+(?:Platform #(?P<platform>\d{1,3})|(?P<raw>\d{1,2})"
        r"|[-+|`'\\ └├─–—]*+Device #\d+|(?P<raw_device>\d{1,2}\.\d{1,2})): +(?P<name>\S.*)"
    )
    run: list[tuple[int, re.Match[str]]] = []
    for at, line in enumerate([*lines, "end"]):
        match = entry.match(line) if ": " in line else None
        begins = match and "0" in (match["platform"], match["raw"])
        if run and (begins or (not match and line.strip())):
            yield from _list_run(lines, run)
            run = []
        if match and (run or begins):
            run.append((at, match))


def _list_run(lines: list[str], run: list[tuple[int, re.Match[str]]]) -> Iterator[Property]:
    """Applications print "Platform #0" too, so a list with no device counts only where clinfo is named or alone."""
    is_platform = [bool(match["platform"] or match["raw"]) for _, match in run]
    first = run[0][0]
    named = any("clinfo" in line for line in lines[max(first - 3, 0) : first])
    alone = len(lines) <= len(run) + 2 and sum(bool(line.strip()) for line in lines) == len(run)
    if all(is_platform) and not (run[0][1]["platform"] and (named or alone)):
        return
    if run[0][1]["raw"] and driver_of_platform(run[0][1]["name"], None) == "other" and not named:
        return
    yield Property(first, "platforms", str(sum(is_platform)))
    for (at, match), platform, next_too in zip(run, is_platform, [*is_platform[1:], True], strict=True):
        yield Property(at, "platform.name" if platform else "name", match["name"].strip(" `"))
        if platform:
            yield Property(at, "devices", "0" if next_too else "")


def json_properties(text: str) -> Iterator[Property]:
    """The properties of `clinfo --json`, found by their names so that a dump cut short is read as far as it goes."""
    member = re.compile(
        r'"(?:(?P<start>platforms)"\s*:\s*\[|online"\s*:\s*\[(?P<none>\s*\])?'
        r'|(?P<name>CL_\w+)"\s*:\s*(?P<value>"[^"\n]*"|\{(?>(?:[^{}]|\{[^{}]*\}){0,9000})\}|\w+))'
    )
    at = counted = 0
    for match in member.finditer(text):
        at += text.count("\n", counted, match.start())
        counted = match.start()
        if match["name"]:
            yield Property(at, _KEYS.get(match["name"].lower(), ""), match["value"].strip('"').strip())
        elif match["start"]:
            yield Property(at, "platforms", "")
        else:
            yield Property(at, "next platform", "")
            yield Property(at, "devices", "0" if match["none"] else "")
