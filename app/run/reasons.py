"""Says why a call failed, from its arguments and the device's limits. A reason is given only where they prove it."""

import difflib
import math
from collections.abc import Callable

from app.run.model import Failure

_USE_OR_COPY_HOST_PTR = 0x28
_DEVICE_TYPES = {"0x2": "CPU", "0x4": "GPU", "0x8": "accelerator"}


def reason(failure: Failure) -> str | None:
    """A clause, such as "global size 1000 is not a multiple of local size 64"."""
    explain = _BY_STATUS.get(failure.status)
    try:
        return explain(failure) if explain else None
    except (KeyError, ValueError):  # The call has no such argument, or the driver did not tell the limit.
        return None


def _sizes(text: str) -> list[int]:
    return [int(size) for size in text.split("x")]


def _work_group(failure: Failure) -> str | None:
    local, whole = failure.arguments["local_size"], failure.arguments["global_size"]
    required = failure.facts.get("required_size", "0x0x0")
    if local == "NULL":
        return f"the kernel requires local size {required}, and none is given" if required != "0x0x0" else None
    sizes, device = _sizes(local), failure.device
    if 0 in sizes:
        return f"local size {local} has a zero in it"
    if required != "0x0x0" and [*sizes, 1, 1][:3] != _sizes(required):
        return f"local size {local} is not the {required} that the kernel requires"
    if math.prod(sizes) > (limit := int(failure.facts.get("work_group_size", math.prod(sizes)))):
        return f"local size {local} is more than the {limit} work-items that this kernel may have in a group"
    for dimension, (size, most) in enumerate(zip(sizes, device.max_work_item_sizes if device else (), strict=False)):
        if size > most:
            return f"local size {local} is more than the device's {most} in dimension {dimension}"
    if any(total % size for total, size in zip(_sizes(whole), sizes, strict=True)):
        return f"global size {whole} is not a multiple of local size {local}"
    return None


def _resources(failure: Failure) -> str | None:
    if failure.device and (used := int(failure.facts["local_memory"])) > failure.device.local_memory:
        return f"the kernel needs {used} bytes of local memory, and the device has {failure.device.local_memory}"
    local = failure.arguments["local_size"]
    return _work_group(failure) if math.prod(_sizes(local)) > int(failure.facts["work_group_size"]) else None


def _dimensions(failure: Failure) -> str:
    return f"the launch has {failure.arguments['work_dim']} dimensions, and must have from 1 to 3"


def _global_size(failure: Failure) -> str:
    return f"the device does not take global size {failure.arguments['global_size']}"


def _argument_index(failure: Failure) -> str:
    index, count = failure.arguments["arg_index"], failure.facts["parameters"]
    return f"argument {index} is set, but the kernel has only {count}, counted from 0"


def _argument_size(failure: Failure) -> str:
    index, size = failure.arguments["arg_index"], failure.arguments["arg_size"]
    return f"argument {index} is given {size} bytes, which is not the size of its parameter"


def _argument_value(failure: Failure) -> str:
    given = "NULL" if failure.arguments.get("arg_value") == "NULL" else "data"
    return f"argument {failure.arguments['arg_index']} is given {given}, which its parameter does not take"


def _arguments_unset(failure: Failure) -> str | None:
    count, mask = int(failure.facts["parameters"]), int(failure.facts["set"])
    unset = [str(index) for index in range(min(count, 64)) if not mask >> index & 1]
    if not unset:
        return None
    which = f"argument {unset[0]} was" if len(unset) == 1 else f"arguments {', '.join(unset)} were"
    return f"{which} never set, of the kernel's {count} counted from 0"


def _kernel_name(failure: Failure) -> str:
    wanted, names = failure.arguments["kernel"], [name for name in failure.facts["kernels"].split(";") if name]
    if not names:
        return "the program has no kernel at all"
    shown = difflib.get_close_matches(wanted, names, 5, 0)
    return f"the program has no such kernel, but has {', '.join(shown)}" + " and others" * (len(names) > len(shown))


def _buffer_size(failure: Failure) -> str | None:
    size = int(failure.arguments["size"])
    if size == 0:
        return "the buffer's size is 0"
    if failure.device and size > failure.device.max_allocation:
        return f"the buffer has {size} bytes, and the device allows {failure.device.max_allocation} in one"
    return None


def _host_pointer(failure: Failure) -> str | None:
    flagged = int(failure.arguments["flags"], 16) & _USE_OR_COPY_HOST_PTR
    if failure.arguments.get("host_ptr") == "NULL":
        return "the flags ask to use or copy host memory, but host_ptr is NULL" if flagged else None
    return None if flagged else "host_ptr is given without CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"


def _range(failure: Failure) -> str | None:
    given = failure.arguments
    for prefix in ("", "src_", "dst_"):
        if f"{prefix}offset" in given and given.get(f"{prefix}buffer", "").endswith(" bytes"):
            offset, size, whole = int(given[f"{prefix}offset"]), int(given["size"]), given[f"{prefix}buffer"]
            if offset + size > int(whole.split()[0]):
                return f"{size} bytes at offset {offset} do not fit in a buffer of {whole}"
    return "the host pointer is NULL" if given.get("ptr") == "NULL" else None


def _null_handle(failure: Failure) -> str | None:
    handles = ("context", "device", "queue", "program", "kernel", "buffer", "image")
    return next((f"the {name} is NULL" for name in handles if failure.arguments.get(name) == "NULL"), None)


def _device_type(failure: Failure) -> str:
    return f"the program asks for a device of the type {_DEVICE_TYPES[failure.arguments['device_type']]}, and gets none"


_BY_STATUS: dict[int, Callable[[Failure], str | None]] = {
    -1: _device_type,
    -5: _resources,
    -30: _range,
    -37: _host_pointer,
    -46: _kernel_name,
    -49: _argument_index,
    -50: _argument_value,
    -51: _argument_size,
    -52: _arguments_unset,
    -53: _dimensions,
    -54: _work_group,
    -55: _work_group,
    -61: _buffer_size,
    -63: _global_size,
} | dict.fromkeys((-33, -34, -36, -38, -44, -48), _null_handle)
