"""Kernels made up from a log's facts, for failures that do not depend on the reporter's kernel."""

import re
from collections.abc import Callable, Mapping

from app.classifiers.model import Diagnosis
from worker.model import Program

_HEADING = "// A probe: made up from the log, not the application's kernel.\n"
_PLAIN_BODY = "out[get_global_id(0)] = 1.0f;"
_SUBGROUPS = "out[0] = sub_group_reduce_add(out[1]);"
_EXTENSION_USES = {
    "cl_khr_fp64": ("", "double wide = out[0];\n    out[1] = wide * wide;"),
    "cl_khr_fp16": ("", "half narrow = out[0];\n    out[1] = narrow * narrow;"),
    "cl_khr_subgroups": ("", _SUBGROUPS),
    "__opencl_c_subgroups": ("", _SUBGROUPS),
    "cl_khr_subgroup_shuffle": ("", "out[0] = sub_group_shuffle(out[1], 0u);"),
    "cl_khr_subgroup_ballot": ("", "out[0] = sub_group_ballot(out[1] > 0).x;"),
    "cl_intel_subgroups": ("", "out[0] = intel_sub_group_shuffle(out[1], 0u);"),
    "cl_khr_int64_base_atomics": (", __global long *count", "atom_add(count, 1L);"),
    "cl_khr_int64_extended_atomics": (", __global long *count", "atom_max(count, 1L);"),
    "cl_khr_global_int32_base_atomics": (", __global int *count", "atom_add(count, 1);"),
    "cl_khr_3d_image_writes": (", __write_only image3d_t image", "write_imagef(image, (int4)(0), (float4)(1.0f));"),
    "__opencl_c_images": (", __write_only image2d_t image", "write_imagef(image, (int2)(0), (float4)(1.0f));"),
    "__opencl_c_generic_address_space": ("", "float *anywhere = out;\n    *anywhere = 1.0f;"),
    "__opencl_c_work_group_collective_functions": ("", "out[0] = work_group_reduce_add(out[1]);"),
    "cl_amd_media_ops": ("", "out[0] = amd_bitalign(1u, 2u, 3u);"),
    "cl_amd_media_ops2": ("", "out[0] = amd_bfe(1u, 2u, 3u);"),
    "cl_khr_integer_dot_product": ("", "out[0] = dot_4x8packed_uu_uint(1u, 2u);"),
}

Facts = Mapping[str, str]


def probe(diagnosis: Diagnosis) -> Program | None:
    """A program that should fail as the log's did, or None if the log does not hold enough for one."""
    finding = diagnosis.findings[0] if diagnosis.findings else None
    if finding is None or finding.confidence != "high" or finding.family not in _PROBES:
        return None
    return _PROBES[finding.family](finding.facts, diagnosis.environment.options or "")


def _kernel(options: str, body: str = _PLAIN_BODY, parameters: str = "", pragma: str = "") -> Program:
    # Every name is one that no application would define as a macro.
    kernel = f"__kernel void cltriage_probe(__global float *out{parameters})\n{{\n    {body}\n}}\n"
    return Program(_HEADING + pragma + re.sub(r"\b(out|count|image|wide|narrow)\b", r"probe_\1", kernel), options)


def _macro_collision(facts: Facts, options: str) -> Program | None:
    macro = facts.get("macro", "")
    if not re.fullmatch(r"[A-Za-z_]\w{0,80}", macro):
        return None
    return _kernel(options if re.search(rf"-D\s*{macro}\b", options) else f"{options} -D {macro}=0".strip())


def _version(facts: Facts, options: str) -> Program | None:
    """Only where the version itself was refused: what newer code needed of it is in the missing kernel."""
    version = facts.get("version", "")
    if not re.fullmatch(r"\d\.\d", version):
        return None
    if asked := re.findall(r"-cl-std=(\S+)", options):
        return _kernel(options) if asked[-1].upper() == f"CL{version}" else None
    return _kernel(f"{options} -cl-std=CL{version}".strip())


def _option(facts: Facts, options: str) -> Program | None:
    option = facts.get("option", "")
    if option.startswith("-") and option not in options:
        options = f"{options} {option}".strip()
    return _kernel(options) if options else None


def extension_probe(name: str, options: str) -> Program | None:
    """With the pragma, so that the probe fails only where the extension is missing."""
    if name not in _EXTENSION_USES:
        return None
    parameters, body = _EXTENSION_USES[name]
    pragma = f"#pragma OPENCL EXTENSION {name} : enable\n" if name.startswith("cl_") else ""
    version = re.findall(r"-cl-std=\S+", options)[-1:] or ["-cl-std=CL3.0"] * (
        name.startswith("__") and "images" not in name
    )
    return _kernel(" ".join(version), body, parameters, pragma)


def _any_kernel(facts: Facts, options: str) -> Program:
    """The toolchain is at fault, so any kernel that calls a builtin will do."""
    return _kernel("", "out[get_global_id(0)] = sqrt(out[0]);")


_PROBES: dict[str, Callable[[Facts, str], Program | None]] = {
    "macro-collision": _macro_collision,
    "cl-std-unsupported": _version,
    "invalid-build-option": _option,
    "fp64-unsupported": lambda facts, options: extension_probe("cl_khr_fp64", options),
    "fp16-unsupported": lambda facts, options: extension_probe("cl_khr_fp16", options),
    "extension-missing": lambda facts, options: extension_probe(facts.get("extension", ""), options),
    "llvm-bitcode-mismatch": _any_kernel,
}
