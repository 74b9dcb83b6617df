"""Find the clinfo dumps in a paste, choose the one to report, and mark their ordinary lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from app.classifiers.parse.machine.dialects import json_properties, list_properties, text_properties
from app.classifiers.parse.machine.dump import Dump
from app.classifiers.parse.machine.model import Property, System, may_be_raw_list

_MAX_DUMPS = 50
_LONGEST_LINE = 20_000
_LONGEST_GAP = 120
"""Lines between two properties that we read. More than this is something else, pasted in between."""

_ERROR_WORDS = re.compile(
    r"(?i)error(?! correction)|fail|warning|cannot|can't|unable|denied|abort|\bfault|no such|not found"
)
# What a healthy machine prints too: a query that an older device refuses, and the tries without a platform.
_HARMLESS = re.compile(
    r"get CL_\w+(?: size)? : (?:error -30|size mismatch)|clCreateContextFromType\(NULL"
    r"|\(NULL, .{0,60}(?:No platform|[Nn]o devices|Success)"
)
_TWO_COLUMNS = re.compile(
    r"\s++\S.{0,60}?(?:\s\s|:)|\s*+(?:NOTE:|but some installed|Programs using|or behave"
    r"|\[\w+/[*\d]+\]|ICD loader|NULL platform|cl[A-Z]\w+\(NULL)"
)


def read_clinfo(lines: list[str], text: str, system: System) -> None:
    """Fill in the platforms. Of several dumps the first is reported, or a fuller one of the same platforms."""
    dumps = list(_dumps(text_properties(lines, system.lines)))
    if "Platform #0" in text or may_be_raw_list(text):
        dumps += _dumps(list_properties(lines))
    for dump in dumps:
        system.lines.update(_ordinary_lines(lines, dump.properties))
    if '"CL_PLATFORM_NAME"' in text or '"CL_DEVICE_NAME"' in text:
        for dump in _dumps(json_properties(text)):
            dumps.append(dump)
            system.lines.update(item.at for item in dump.properties)
    dumps.sort(key=lambda dump: dump.properties[0].at)
    system.zero_platforms_at = next((dump.properties[0].at for dump in dumps if dump.declared == 0), None)
    if not (listed := [dump for dump in dumps if dump.sections and dump.declared != 0]):
        return
    best = max((dump for dump in listed if _extends(dump, listed[0])), key=lambda dump: len(dump.properties))
    system.platforms = [section.platform() for section in best.sections]
    system.no_device_at = {
        index: section.no_device_at for index, section in enumerate(best.sections) if section.no_device_at is not None
    }


def _dumps(properties: Iterable[Property]) -> Iterator[Dump]:
    runs: list[list[Property]] = []
    for item in properties:
        if not runs or item.key == "platforms" or item.at - runs[-1][-1].at > _LONGEST_GAP:
            runs.append([])
        runs[-1].append(item)
    return islice(filter(Dump.is_clinfo, map(Dump, runs)), _MAX_DUMPS)


def _extends(dump: Dump, first: Dump) -> bool:
    """Whether a dump shows the same machine state as the first, which may be an excerpt or a list."""
    if dump.shape() == first.shape():
        return True
    is_excerpt = first.declared is None or any(section.cut_short for section in first.sections)
    return is_excerpt and dump.declared is not None


def _ordinary_lines(lines: list[str], properties: list[Property]) -> Iterator[int]:
    known = sorted({item.at for item in properties})
    indented = any(item.indent for item in properties)
    yield from (at for at in known if _shows_no_error(lines[at]))
    for before, after in pairwise(known):
        yield from _between(lines, range(before + 1, after), indented)
    for at in range(known[-1] + 1, min(known[-1] + _LONGEST_GAP, len(lines))):
        if lines[at].strip() and not (_TWO_COLUMNS.match(lines[at]) and _shows_no_error(lines[at])):
            return
        yield at


def _between(lines: list[str], span: range, indented: bool) -> Iterator[int]:
    """The properties that we don't read. clinfo builds a kernel, so a compiler's log may stand among them."""
    in_log = False
    for at in span:
        line = lines[at]
        if "referred work group size multiple" in line or "(NULL, " in line:
            in_log = False
        elif "BUILD_LOG" in line or "error:" in line or "warning:" in line:
            in_log = True
        shaped = _TWO_COLUMNS.match(line) or (line[:1].isspace() if indented else not line.endswith(("!", ".")))
        if shaped and not in_log and _shows_no_error(line):
            yield at


def _shows_no_error(line: str) -> bool:
    start = line[:_LONGEST_LINE]
    return not _ERROR_WORDS.search(start) or bool(_HARMLESS.search(start))
