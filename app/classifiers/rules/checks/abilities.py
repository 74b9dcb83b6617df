"""Compare what a kernel needs with what the reporter's clinfo says that the device has."""

import re
from collections.abc import Callable

from app.classifiers.model import Device
from app.classifiers.parse.messages import Message
from app.classifiers.parse.options import standard
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.names import extension_of
from app.classifiers.rules.checks.registry import check, enricher
from app.classifiers.rules.hit import Hit
from app.classifiers.text.patterns import Pattern

_MAKERS = {"cl_intel_": "Intel", "cl_amd_": "AMD", "cl_nv_": "NVIDIA", "cl_arm_": "Arm", "cl_qcom_": "Qualcomm"}
_PRECISIONS = {"fp64-unsupported": ("fp64", "double"), "fp16-unsupported": ("fp16", "half")}
_NEWER_CL_STD = Pattern(r"-cl-std=CL(?P<version>[23]\.\d)")


@check
def asks_for_a_newer_version(hit: Hit, paste: ParsedPaste) -> bool:
    """The options were refused, ask for OpenCL C 2.0 or later, and nothing shows that the device has it."""
    found = paste.find(_NEWER_CL_STD)
    if found is None or found[1]["version"] in _versions(paste.device):
        return False
    hit.indexes.append(found[0])
    hit.facts["version"] = found[1]["version"]
    if paste.device is None and "An invalid option" not in paste.lines[hit.indexes[0]]:
        hit.confidence = "low"
    return True


def _versions(device: Device | None) -> list[str]:
    if device is None:
        return []
    return device.c_versions or ([device.c_version] if device.c_version else [])


@enricher
def compare_versions(hit: Hit, paste: ParsedPaste) -> None:
    """Add the version that the options `asked` for and those that the device `offered`."""
    if asked := standard(paste.environment.options):
        hit.facts.setdefault("version", asked)
        if asked >= hit.facts["version"]:
            hit.facts["asked"] = asked
    if versions := _versions(paste.device):
        hit.facts["offered"] = ", ".join(versions)
    if hit.facts.get("construct") in ("generic", "read_write"):
        hit.facts["construct"] = f"__{hit.facts['construct']}"


@check
def belongs_to_an_extension(hit: Hit, paste: ParsedPaste) -> bool:
    """The unknown name is one that an extension declares."""
    message = hit.message
    name = hit.facts.get("name") or (message.token if message else None)
    extension = extension_of(name or "")
    if name is None or extension is None or message is None or "ambiguous" in message.text:
        return False
    if "no matching" in message.text or "no instance" in message.text:
        if not _overloads_are_missing(extension, message, paste):
            return False
    elif not re.search("undeclared|implicit|unknown|undefined|declared$", message.text):
        return False
    hit.facts |= {"name": name, "extension": extension}
    return True


def _overloads_are_missing(extension: str, message: Message, paste: ParsedPaste) -> bool:
    """Most devices have some overloads of these functions, so a call that fits none is seldom the extension's fault."""
    if paste.device is not None and _has(paste.device, extension) is False:
        return True
    ignored = any(extension in other.text and "ignoring" in other.text for other in paste.messages)
    wide = "long" in " ".join([message.echo or "", *(note.text for note in message.notes)])
    return ignored or ("atomics" in extension and wide)


@check
def is_a_vendors_function(hit: Hit, paste: ParsedPaste) -> bool:
    """The symbol that did not link belongs to a vendor's extension."""
    name = hit.facts["name"]
    extension = next(filter(None, (extension_of(name[:end]) for end in range(len(name), 4, -1))), None)
    hit.facts = {"extension": extension} if extension else {}
    return extension is not None


def _has(device: Device, extension: str) -> bool | None:
    if "image" in extension and not extension.startswith("cl_"):
        return device.images
    listed = device.features if extension.startswith("__opencl_c_") else device.extensions
    return None if listed is None else extension in listed


@enricher
def compare_extensions(hit: Hit, paste: ParsedPaste) -> None:
    """Say whether the device lacks the extension or the code only failed to enable it."""
    extension = hit.facts.get("extension")
    if extension is None:
        return
    maker = next((maker for prefix, maker in _MAKERS.items() if extension.startswith(prefix)), None)
    if maker and maker.lower() != paste.facts.get("vendor"):
        hit.facts["maker"] = maker
        hit.facts |= {"lacking": "yes"} if "vendor" in paste.facts else {}
    _compare(hit, paste, f"`{extension}`", lambda device: _has(device, extension))


@enricher
def compare_precision(hit: Hit, paste: ParsedPaste) -> None:
    """Say whether the device lacks the floating-point type or the code only failed to enable it."""
    short, type_name = _PRECISIONS[hit.family]
    hit.facts["extension"] = f"cl_khr_{short}"
    refused = Pattern(f"unsupported OpenCL extension 'cl_khr_{short}'|device {short} support: false")
    if paste.find(refused) or re.search("not support|unsupported", paste.lines[hit.indexes[0]]):
        hit.facts["lacking"] = "yes"
        hit.summary = (
            f"The application uses `{type_name}`, and this device[[, `{{device}}`,]] "
            f"has no {type_name} precision (`cl_khr_{short}`).",
        )
    _compare(hit, paste, f"{type_name} precision (`cl_khr_{short}`)", lambda device: getattr(device, short))


def _compare(hit: Hit, paste: ParsedPaste, needed: str, has: Callable[[Device], bool | None]) -> None:
    devices = paste.system.devices
    lacking = [device for device in devices if has(device) is False]
    # Where the paste does not name the device that failed, it is the only one that could have.
    device = paste.device or (lacking[0] if len(lacking) == 1 else None)
    if device is None or has(device) is None:
        return
    hit.facts |= {"device": device.name} if device.name else {}
    if has(device) and "lacking" not in hit.facts:
        hit.facts["enabled_by"], hit.fault = "pragma", "application"
        hit.summary = (
            f"Your clinfo shows that the device[[ `{{device}}`]] has {needed}, but the kernel does not enable it.",
        )
    elif not has(device):
        hit.facts["lacking"] = "yes"
        hit.summary = (f"The kernel needs {needed}, and your clinfo shows that the device[[ `{{device}}`]] lacks it.",)
        if capable := next((other.name for other in devices if has(other) and other.name), None):
            hit.facts["capable_device"] = capable
