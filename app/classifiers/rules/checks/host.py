"""Checks for the families of the host stage."""

import re

from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.registry import check
from app.classifiers.rules.hit import Hit
from app.classifiers.text.patterns import Pattern

# The API's functions, types and constants by the version that introduced them, newest first.
_SINCE = {
    "extension": r"cl[A-Z]\w+(?:KHR|EXT|AMD|INTEL|NV|ARM|QCOM|APPLE)|(?i:cl_\w+_(?:khr|ext|amd|intel|nv|arm|qcom))",
    "3.1": r"clGetKernelSuggestedLocalWorkSize",
    "3.0": r"clCreate(?:Buffer|Image)WithProperties|clSetContextDestructorCallback"
    r"|cl_(?:version|name_version|mem_properties)|CL_(?:MAKE_VERSION|VERSION_(?:MAJOR|MINOR))"
    r"|cl_device_(?:atomic|device_enqueue)_capabilities"
    r"|CL_(?:DEVICE|PLATFORM)_(?:NUMERIC_VERSION|\w+_WITH_VERSION)"
    r"|CL_DEVICE_(?:ATOMIC_\w+|OPENCL_C_(?:ALL_VERSIONS|FEATURES)"
    r"|PREFERRED_WORK_GROUP_SIZE_MULTIPLE|DEVICE_ENQUEUE_\w+"
    r"|(?:NON_UNIFORM|WORK_GROUP|GENERIC|PIPE)\w*_SUPPORT|LATEST_CONF\w+)",
    "2.2": r"clSetProgram(?:ReleaseCallback|SpecializationConstant)|CL_INVALID_SPEC_ID"
    r"|CL_MAX_SIZE_RESTRICTION_EXCEEDED",
    "2.1": r"clCreateProgramWithIL|clCloneKernel|clGetKernelSubGroupInfo|clGet(?:DeviceAnd)?HostTimer|CL_PROGRAM_IL"
    r"|clSetDefaultDeviceCommandQueue|clEnqueueSVMMigrateMem|cl_kernel_sub_group_info|CL_KERNEL_\w*SUB_GROUP\w*"
    r"|CL_DEVICE_(?:IL_VERSION|MAX_NUM_SUB_GROUPS|SUB_GROUP_\w+)|CL_PLATFORM_HOST_TIMER_RESOLUTION",
    "2.0": r"clCreate(?:CommandQueue|Sampler)WithProperties|cl\w*SVM\w*|clCreatePipe|clGetPipeInfo|clSetKernelExecInfo"
    r"|cl_(?:queue|sampler|pipe)_properties|cl_\w*svm\w*|cl_(?:pipe|kernel_exec)_info|CL_\w*(?:SVM|PIPE)\w*"
    r"|CL_\w*(?:QUEUE_ON_|ON_DEVICE|GLOBAL_VARIABLE|ATOMIC_ALIGNMENT)\w*|CL_QUEUE_SIZE|CL_INVALID_DEVICE_QUEUE|CL_s[RB]\w+",
    "1.2": r"cl(?:Retain|Release)Device|clCreate(?:SubDevices|Image|FromGLTexture|ProgramWithBuiltInKernels)"
    r"|cl(?:Compile|Link)Program|clUnloadPlatformCompiler|clGetKernelArgInfo|clGetExtensionFunctionAddressForPlatform"
    r"|clEnqueue(?:Fill\w+|MigrateMemObjects|\w+WithWaitList)|cl_(?:image_desc|device_partition\w+|kernel_arg_\w+)"
    r"|CL_(?:MEM_HOST_(?:NO_ACCESS|\w+_ONLY)|KERNEL_ARG_\w+|DEVICE_PARTITION\w+|DEVICE_TYPE_CUSTOM|MAP_WRITE_INV\w+"
    r"|(?:COMPILE|LINK)_PROGRAM_FAILURE|LINKER_NOT_AVAILABLE|INVALID_(?:IMAGE_DESCRIPTOR|(?:COMPILER|LINKER)_OPTIONS))",
    "1.1": r"clCreate(?:SubBuffer|UserEvent)|clSet(?:UserEventStatus|EventCallback|MemObjectDestructorCallback)"
    r"|clEnqueue\w+BufferRect|CL_DEVICE_OPENCL_C_VERSION",
    "1.0": r"cl(?:Build|Create|Enqueue|Get|Set|Retain|Release|WaitFor|Unload)(?:Platform|Device|Context|Command|Buffer"
    r"|Image|Mem|Sampler|Program|Kernel|Event|Read|Write|Copy|Map|Unmap|NDRange|Task|Native|Marker|Barrier|WaitFor"
    r"|Supported|Extension|FromGL|GL|AcquireGL|ReleaseGL|Compiler)\w*|clFinish|clFlush",
}
_BASIC_SYMBOL_MISSING = Pattern(
    r"(?:undefined|unresolved|LNK20\d\d)[^(]{0,40}[\W_]cl(?:GetPlatformIDs|GetDeviceI\w+|SetKernelArg|Finish|BuildProgram"
    r"|Create(?:Context|Buffer|Kernel)|Release(?:MemObject|Context|Kernel|Program|Event|CommandQueue))\b"
    r"|_cl(?:GetPlatformIDs|GetDeviceI\w+|SetKernelArg|BuildProgram|Release(?:MemObject|Context)).?, referenced from"
)
_CONFIGURED = Pattern(r"Configuring done|Build files have been written|Build targets in project|-- Found OpenCL")


def _version_of(symbol: str) -> str | None:
    """The OpenCL version that introduced a name, or None if the name is not OpenCL's."""
    return next((version for version, names in _SINCE.items() if re.fullmatch(names, symbol)), None)


def _is_from_host(hit: Hit, paste: ParsedPaste) -> bool:
    """A kernel can include `CL/cl.h` by mistake too, and the driver's compiler then uses the same words."""
    message = hit.message
    if message is None or message.origin != "kernel":
        return not paste.from_kernel_build
    in_a_build = paste.from_kernel_build or bool(paste.markers.build_failed)
    return not in_a_build and (message.file or ".c").endswith((".c", ".h"))


@check
def is_host_error(hit: Hit, paste: ParsedPaste) -> bool:
    """Accept only an error of the host's compiler, not a warning with the same text."""
    return hit.message is not None and hit.message.severity == "error" and _is_from_host(hit, paste)


@check
def names_missing_header(hit: Hit, paste: ParsedPaste) -> bool:
    """Accept a host compiler's missing header, and add whether its `folder` is Apple's `OpenCL` or `CL`."""
    header = hit.facts["header"] = re.sub(r"\\+", "/", hit.facts["header"])
    hit.facts["folder"] = "OpenCL" if header.lower().startswith("opencl/") else "CL"
    line = paste.lines[hit.indexes[0]]  # Cargo prints a C compiler's errors after its own "warning:".
    return _is_from_host(hit, paste) and ("fatal error" in line or not re.search(r"warning|note:|pragma", line))


@check
def names_missing_bindings(hit: Hit, paste: ParsedPaste) -> bool:
    """Accept a missing C++ header, under one name however the program spelt its folder."""
    hit.facts["header"] = f"CL/{hit.facts['header'].lower()}"
    return _is_from_host(hit, paste)


@check
def stops_the_build(hit: Hit, paste: ParsedPaste) -> bool:
    """Where configuring went on to its end, OpenCL was optional and may not be what the reader asks about."""
    finished = paste.find(_CONFIGURED)
    if finished and finished[0] > hit.indexes[0]:
        hit.confidence = "low"
    return True


@check
def is_unlinked(hit: Hit, paste: ParsedPaste) -> bool:
    """Accept an undefined function of OpenCL's own. `library_is_older` outweighs this where it holds."""
    return _version_of(hit.facts["symbol"]) is not None and _is_from_host(hit, paste)


@check
def library_is_older(hit: Hit, paste: ParsedPaste) -> bool:
    """Accept a missing newer function when the basic ones link: the library is older than the program."""
    return _names_newer_api(hit) and _is_from_host(hit, paste) and not paste.find(_BASIC_SYMBOL_MISSING)


@check
def headers_are_older(hit: Hit, paste: ParsedPaste) -> bool:
    """An undeclared name from a later version of the API: the headers are old, or their target version is low."""
    if not (_names_newer_api(hit) and _is_from_host(hit, paste)):
        return False
    if hit.facts["version"] == "extension":
        hit.confidence = "low"
    return True


def _names_newer_api(hit: Hit) -> bool:
    version = _version_of(hit.facts["symbol"])
    if version is None or version == "1.0":
        return False
    hit.facts["version"] = version
    if version == "extension":
        hit.summary = ("The program uses `{symbol}`, which belongs to an extension and is missing from the {lacking}.",)
    elif hit.facts["lacking"] == "headers":
        hit.facts["target"] = version.replace(".", "") + "0"
    return True
