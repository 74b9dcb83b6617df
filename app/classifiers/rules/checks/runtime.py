"""Checks for the families of the runtime stage."""

import re

from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import STATUSES
from app.classifiers.rules.checks.registry import check, enricher
from app.classifiers.rules.hit import Hit

_KERNEL = (
    r"""(?:clCreateKernel|clEnqueueNDRangeKernel)\( ?['"]?(?!CL_)([A-Za-z_]\w{2,})['"]? ?\)"""
    r"""|[Kk]ernel(?: name)?[:=]? ?['"`]([A-Za-z_]\w*)['"`]"""
    # An unquoted word counts as a kernel's name only if it has an underscore, a digit or an inner capital.
    r"|\b[Kk]ernel:? (?!CL_|cl[A-Z]|[A-Z_]+\b)([A-Za-z]+[_\d]\w*|[a-z]+[A-Z]\w*)\b(?![./]\w)"
)
_ARGUMENT = r"\barg(?:ument)?(?: index)? ?[#:=]? ?(\d{1,3}\b(?: \(1-based\))?)"
_SIZE = r"\bsize[ :=]{1,3}(\d{1,19})\b(?! ?[KMG])|\b(\d{1,19}) bytes"
_WORK_GROUP_LIMIT = r"\blocal size \S+ is more than the (?:device's )?(\d+)"
_UNITS = ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"))
_CONSEQUENCES = frozenset({-1, -36, -38, -44, -45, -48, -52})


@check
def is_first_failure(hit: Hit, paste: ParsedPaste) -> bool:
    """A status that says "invalid handle" is only a consequence when another call has failed before it."""
    index = hit.indexes[0]
    if any(status.index < index and status.certain and status.code not in _CONSEQUENCES for status in paste.statuses):
        hit.confidence = "low"
    return True


@check
def is_not_a_passing_query(hit: Hit, paste: ParsedPaste) -> bool:
    """Programs often survive a query that fails, so one ranks below any later failure of another call."""
    call = hit.facts.get("call", "")
    if call.endswith("Info") and any(
        status.index > hit.indexes[0] and status.call != call for status in paste.statuses
    ):
        hit.confidence = "low"
    return True


@check
def locate_in_kernel(hit: Hit, paste: ParsedPaste) -> bool:
    """Add the `kernel` and the source `line`, which Oclgrind prints below each of its reports."""
    start = hit.indexes[0] + 1
    for index, line in enumerate(paste.lines[start : start + 9], start):
        if found := re.match(r"\s*(?:Kernel: +(?P<kernel>\w+)|At line (?P<line>\d+) )", line):
            name = found.lastgroup or ""
            if name not in hit.facts:
                hit.facts[name] = found[name]
                hit.indexes.append(index)
    return True


@enricher
def describe_launch(hit: Hit, paste: ParsedPaste) -> None:
    """Add the kernel, argument and size that the failing line names, and the device's limits from clinfo."""
    index = hit.indexes[0]
    line = paste.lines[index][:1000]
    # Some bindings name the call on a line of its own, above the status.
    calls = [other[:1000] for other in paste.lines[max(index - 2, 0) : index] if "clCreateKernel(" in other]
    found = {"kernel": _first(_KERNEL, " ".join([line, *calls]))}
    if hit.family == "invalid-kernel-args":
        found["argument"] = _first(_ARGUMENT, line)
    elif hit.family == "invalid-work-group-size":
        found["work_group_limit"] = _first(_WORK_GROUP_LIMIT, line)
    elif hit.family == "allocation-failure" and (size := _first(_SIZE, line)):
        found["size"] = _in_units(int(size))
    elif hit.family == "invalid-api-call" and hit.status:
        found["meaning"] = STATUSES[hit.status.code].meaning
    hit.facts = {name: value for name, value in found.items() if value} | _limits(hit, paste) | hit.facts


def _limits(hit: Hit, paste: ParsedPaste) -> dict[str, str]:
    if (device := paste.device) is None:
        return {}
    if hit.family == "invalid-work-group-size" and device.max_work_group_size:
        return {"max_work_group_size": str(device.max_work_group_size)}
    sizes = {
        "allocation-failure": {"global_memory": device.global_memory, "max_allocation": device.max_allocation},
        "out-of-resources": {"local_memory": device.local_memory},
    }
    return {name: _in_units(size) for name, size in sizes.get(hit.family, {}).items() if size}


def _first(pattern: str, text: str) -> str | None:
    match = re.search(pattern, text)
    return match[match.lastindex or 0] if match else None


def _in_units(size: int) -> str:
    return next((f"{size / unit:.4g} {name}" for unit, name in _UNITS if size >= unit), f"{size} bytes")
