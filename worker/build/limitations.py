"""Tells a target's own limits from faults of the kernel, by asking the same compiler about a correct kernel."""

import re
from collections.abc import Iterator

from app.classifiers.model import Finding
from worker.model import Compiler, Job, Outcome, Program
from worker.plan.probes import extension_probe
from worker.targets.clang import standard
from worker.targets.nvidia import shared_memory_limitation
from worker.targets.vendor_options import is_foreign_option, is_standard_option

_MAX_OPTIONS = 100
_TRIVIAL = "__kernel void k(__global int *a) { a[0] = 1; }\n"
_PRINTF = '__kernel void k(__global int *a) { a[1] = printf("%d", a[0]); }\n'
_OPENCL_2 = """__global int total;
void add(int *p) { *p += work_group_reduce_add(total); }
__kernel void k(__global int *a) { add(a); }
"""
_PRECISIONS = {"fp64-unsupported": ("cl_khr_fp64", "double"), "fp16-unsupported": ("cl_khr_fp16", "half")}
# How code that needs a newer OpenCL C fails on a compiler that takes the option and lacks the features.
_NEWER_CODE = ("cl-std-unsupported", "address-space-mismatch", "program-scope-variable", "extension-missing")
_BROKEN_TOOLCHAIN = ("device-library-missing", "gpu-target-unsupported", "llvm-bitcode-mismatch", "llvm-duplicate-load")
_UNDECLARED = re.compile(r"error: .{0,40}(?:undeclared (?:identifier|function)|declaration of function) '(\w+)'")
_VENDORS_BUILTIN = re.compile(r"(amd|arm|img|intel|qcom)_")
_BACK_END = re.compile(r"error in backend|Running pass|Cannot select")


def limitation(job: Job, outcome: Outcome, finding: Finding | None, compiler: Compiler) -> str | None:
    """A sentence on why this failure is the target's own and no fault of the kernel, or None.

    What the reporter's own device lacks is the very failure that they ask about, so it is no limitation.
    """
    if outcome.state == "crashed":
        return _crash(job, outcome, compiler)
    if outcome.state != "failed":
        return None
    if job.platform and (extension := _unknown_to_emulation(job, outcome, finding)):
        return f"The device has `{extension}`, but the emulation does not know that extension's functions."
    if reason := shared_memory_limitation(job.target.architecture, outcome.log):
        return reason
    if finding and finding.family == "driver-builtin-unresolved":
        function = finding.facts.get("function")
        return f"This compiler's own library lacks {f'`{function}`' if function else 'a built-in function'}."
    if finding and finding.family in _BROKEN_TOOLCHAIN:
        return "This compiler's installation is faulty."
    if job.own_device:
        return None
    for probe, reason in _missing_feature(job.program, outcome.log, finding):
        if compiler.build(probe).state == "failed":
            return reason
    if finding and finding.family == "invalid-build-option":
        return _refused_option(job, finding, compiler)
    return None


def _crash(job: Job, outcome: Outcome, compiler: Compiler) -> str | None:
    if job.target.emulated and _BACK_END.search(outcome.log):
        return "The emulation's back end broke down, which says nothing about the real driver."
    texts = (job.program.source, *job.program.headers.values())
    if any("printf" in text for text in texts) and compiler.build(Program(_PRINTF)).state == "crashed":
        return "This compiler crashes on a correct call of `printf`."
    return None


def _unknown_to_emulation(job: Job, outcome: Outcome, finding: Finding | None) -> str | None:
    """The extension that the emulated device lists and whose builtin clang missed."""
    listed = job.platform.devices[0].extensions or [] if job.platform else []
    if finding and finding.family == "extension-missing" and finding.facts.get("extension") in listed:
        return finding.facts["extension"]
    if not (name := _UNDECLARED.search(_first_error(outcome.log))) or not (vendor := _VENDORS_BUILTIN.match(name[1])):
        return None
    if finding and finding.family == "extension-missing" and vendor[1] != "qcom" and finding.facts.get("extension"):
        return None  # The function's extension is known, and the device lacks it.
    theirs = [extension for extension in listed if extension.startswith(f"cl_{vendor[1]}_")]
    return max(theirs, key=lambda extension: sum(word in name[1] for word in extension.split("_")), default=None)


def _missing_feature(program: Program, log: str, finding: Finding | None) -> Iterator[tuple[Program, str]]:
    """What the failure suggests that the target lacks, each with a correct kernel that fails if that is so."""
    family, facts = (finding.family, finding.facts) if finding else (None, {})
    version = standard(program.options.split(), default="")
    option = f"-cl-std=CL{version}" if version in ("1.2", "2.0", "3.0") else ""
    error = _first_error(log)
    if option:
        lacking = f"This target does not offer OpenCL C {version}."
        if version == "2.0" and (family in _NEWER_CODE or "atomic_" in error):
            yield Program(_OPENCL_2, option), lacking
        elif family in (None, "cl-std-unsupported", "invalid-build-option"):
            yield Program(_TRIVIAL, option), lacking
    elif not version and re.search(r"OpenCL (?:C )?version 1\.[01]", error):
        yield Program(f"static void nothing(void) {{}}\n{_TRIVIAL}"), "This target does not offer OpenCL C 1.2."
    if family in _PRECISIONS:
        extension, name = _PRECISIONS[family]
        yield _needing(extension, option), f"This target has no {name} precision (`{extension}`)."
    if family == "extension-missing" and re.fullmatch(r"\w+", extension := facts.get("extension", "")):
        yield _needing(extension, option), f"This target does not offer `{extension}`."
    if re.search(r"image[123]d|(?:read|write|get)_image|sampler_t", error):
        yield _needing("__opencl_c_images", option), "This target has no images."
    if "'printf'" in error:
        yield Program(_PRINTF, option), "This target has no `printf`."


def _refused_option(job: Job, finding: Finding, compiler: Compiler) -> str | None:
    """Some drivers do not say which option they refuse, so the likely ones are tried alone."""
    named = finding.facts.get("option")
    for option in list(dict.fromkeys([named] if named else job.program.options.split()))[:_MAX_OPTIONS]:
        foreign = is_foreign_option(job.target.driver, option)
        if (foreign or is_standard_option(option)) and compiler.build(Program(_TRIVIAL, option)).state == "failed":
            kind = "another vendor's" if foreign else "a standard"
            return f"This compiler does not take `{option}`, which is {kind} option."
    return None


def _first_error(log: str) -> str:
    return next((line for line in log.splitlines() if "error: " in line), "")


def _needing(extension: str, options: str) -> Program:
    """A correct program that fails only where the extension is missing."""
    return extension_probe(extension, options) or Program(f"#ifndef {extension}\n#error\n#endif\n{_TRIVIAL}", options)
