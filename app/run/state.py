"""Reads the file in which the layer keeps calls in progress and failures. `layer/layer.h` declares the same layout."""

import ctypes
import re
from collections.abc import Mapping
from ctypes import c_char, c_int16, c_int32, c_uint64
from pathlib import Path
from typing import Literal

from app.run.compile_layer import SOURCES
from app.run.model import Device, Failure, Recording

_LISTED = re.findall(r"(?m)^CALL\((\d+), (\w+), \d+, (\w+),", (SOURCES / "calls.h").read_text())
CALLS: dict[int, str] = {int(index): name for index, name, _ in _LISTED}
KINDS: dict[str, str] = {name: kind for _, name, kind in _LISTED}
_OUTCOMES: dict[int, Literal["failed", "recovered", "ignored"]] = {1: "failed", 2: "recovered", 3: "ignored"}


class _Thread(ctypes.Structure):
    _fields_ = (("call", c_uint64), ("launched", c_uint64), ("kernel", c_char * 240))


class _Failure(ctypes.Structure):
    _fields_ = (
        *(("key", c_uint64), ("count", c_uint64), ("sequence", c_uint64), ("outcome", c_int32), ("status", c_int32)),
        *(("call", c_int16), ("worked_before", c_int16), ("busy", c_int32), ("text", c_char * 984)),
    )


class _State(ctypes.Structure):
    _fields_ = (
        *(("loads", c_uint64), ("threads", c_uint64), ("sequence", c_uint64)),
        *(("succeeded", c_uint64 * 149), ("failed", c_uint64 * 149)),
        *(("thread", _Thread * 512), ("failure", _Failure * 512)),
    )


def create(folder: Path) -> None:
    """Write every byte now: a full disk would otherwise kill the program when it first touches a page."""
    (folder / "state").write_bytes(bytes(ctypes.sizeof(_State)))


def read_into(recording: Recording, folder: Path, devices: Mapping[int, Device]) -> bool:
    """Add the state to a recording, and say whether the layer was ever loaded. `devices` are by their handles."""
    state = _State.from_buffer_copy((folder / "state").read_bytes())
    recording.succeeded = {name: state.succeeded[at] - 1 for at, name in CALLS.items() if state.succeeded[at]}
    threads = [(CALLS.get(thread.call - 1), thread.kernel.decode(errors="replace")) for thread in state.thread]
    recording.in_progress = list(dict.fromkeys((call, kernel) for call, kernel in threads if call))
    recording.last_kernel = next((kernel for _, kernel in reversed(threads) if kernel), "")
    recording.failures += [
        _failure(entry, devices) for entry in state.failure if entry.outcome in _OUTCOMES and entry.call in CALLS
    ]
    recording.failures.sort(key=lambda failure: failure.sequence)
    return bool(state.loads)


def _failure(entry: _Failure, devices: Mapping[int, Device]) -> Failure:
    values = dict(re.findall(r"(?m)^([.\w]+)=(.*)", entry.text.decode(errors="replace")))
    facts = {name[1:]: value for name, value in values.items() if name.startswith(".")}
    distinct = set(devices.values())
    only = distinct.pop() if len(distinct) == 1 else None
    return Failure(
        call=CALLS[entry.call],
        kind=KINDS[CALLS[entry.call]],
        status=entry.status,
        sequence=entry.sequence,
        outcome=_OUTCOMES[entry.outcome],
        count=entry.count,
        arguments={name: value for name, value in values.items() if value not in ("", "?") and name[0] != "."},
        facts=facts,
        worked_before=bool(entry.worked_before),
        device=devices.get(int(facts.get("device") or 0), only),
    )
