"""Tell whose compiler printed a message: the OpenCL driver's, the host's, or a look-alike's."""

import re

from app.classifiers.parse.markers import Markers, distance
from app.classifiers.parse.messages import Message, Origin

# The names under which drivers compile the source string.
_MAIN_SOURCE = re.compile(
    r"^(?:<(?:kernel|program source|source|stdin|input|unknown)>|program_source|input|\d*|BuildGroup_\d+|main\.cl|CL)$"
    r"|BC-src-code$|CompileSource$|(?:^|[\\/])(?:input|stringInput|source|program"
    r"|kernel|OCL\w+|t_\d+_\d+|temp\w*[-_][\w-]+)\.cl$"
)
_KERNEL_FILE = re.compile(
    r"\.(?:cl|clh|ocl|opencl|clc|clcpp)(?:\.\w+)?$|^(?:<kernel>|<program source>|\d+|BuildGroup_\d+)$|BC-src-code$"
    r"|[\\/]kcache[\\/]"
)
_DRIVER_HEADER = re.compile(
    r"[\\/](?:clc|pocl|beignet|oclgrind)[\\/](?:\w+[\\/])?include[\\/]|[\\/]include[\\/](?:clc|pocl)[\\/]"
    r"|(?:^|[\\/])(?:cl_kernel|opencl-c(?:-\w+)?|opencl\d+_\w+|_kernel(?:_c|_renames)?|_builtin_renames|CTHeader"
    r"|opencl_cth\w*|_clang_opencl|pocl_\w+)\.h$"
)
_FOREIGN_FILE = re.compile(r"\.(?:cuh?|hip|metal|glsl|frag|vert|comp|hlsl|wgsl|ptx)$|default_program|^<scratch|\.hip\.")
_HOST_FILE = re.compile(
    r"\.(?:cc|cpp|cxx|c\+\+|hpp|hxx|hh|tcc|inl|ipp|m|mm|go|rs|swift|java|cs|[fF](?:90|95)?|py|pyx|pxi|ts|js|d|zig|jl"
    r"|cmake|txt|build|mk|vcxproj|targets|[sS]|ll|mlir|proto)$|^cgo-|Makefile$|[\\/]CL[\\/]\w+\.h$|^/usr/include/c\+\+"
)
_C_FILE = re.compile(r"\.(?:c|h|inc)$")
_OPENCL_C_TERMS = re.compile(
    r"OpenCL(?! ?\d\.\d (?:interfaces|API))|__(?:global|local|constant|private"
    r"|generic|kernel)\b|\bcl_khr_|vector values of different size|'(?:u?(?:char|short|int"
    r"|long)|float|double)(?:2|3|4|8|16)'|kernel (?:function|param)"
)
_OTHER_LANGUAGE = re.compile(
    r"\bin Metal\b|\bmetal::|\[\[(?:buffer|thread)|__(?:device" r"|global|host)__|\b(?:thread|block)Idx\b"
)
_HOST_TOOL = re.compile(
    r"(?:^|[\s/\\-])(?:gcc|g\+\+|cc|c\+\+|cc1(?:plus)?|collect2|clang(?:\+\+)?(?:-\d+)?"
    r"|LINK|cl|icpx|CMake|make|configure)"
    r"(?:\.exe)? ?:? $"
)
_IMPLICIT = re.compile(r'implicit declaration of function|function "\w+" declared implicitly')
_RUN_TIME_CODE = re.compile(r'(?:^| )\(-\d+[:)]|^in "')
_REACH = 60
"""How many lines from the sign of a failed build a message may stand and still belong to it."""


def is_main_source(file: str | None) -> bool:
    """Whether a file name stands for the source string that the application passed to the driver."""
    return file is not None and _MAIN_SOURCE.search(file) is not None


def is_driver_header(file: str | None) -> bool:
    """Whether a file is one that the driver reads before every kernel."""
    return file is not None and (file == "<built-in>" or _DRIVER_HEADER.search(file) is not None)


def is_from_host_compiler(message: Message) -> bool:
    """Whether the host's compiler printed it. Programs name their source too, with a code or a test's name."""
    return message.origin == "host" and message.line is not None and not _RUN_TIME_CODE.search(message.text)


def assign_origins(messages: list[Message], markers: Markers, *, from_kernel_build: bool) -> None:
    """Set each message's origin. A compiler names a header's includers once, so later messages inherit."""
    known: dict[str | None, Origin] = {}
    for message in messages:
        if from_kernel_build:
            message.origin = "kernel"
        elif message.file is None:
            message.origin = _without_file(message, markers)
        else:
            inherited = None if message.included_from else known.get(message.file)
            message.origin = inherited or _with_file(message, markers)
            if _C_FILE.search(message.file):
                known[message.file] = message.origin


def promote_causes(messages: list[Message], *, build_failed: bool) -> None:
    """Older compilers only warn of an unknown function, and take it to return `int`.

    The build then fails on that line or in the linker. There the warning is the error that newer compilers give.
    """
    ours = [message for message in messages if message.origin not in ("host", "foreign")]
    unknown = [m for m in ours if m.severity == "warning" and m.origin == "kernel" and _IMPLICIT.match(m.text)]
    errors = [message for message in ours if message.severity == "error"]
    placed = next((error for error in errors if error.is_kernel_error), None)
    if any((m.file, m.line) == (placed.file, placed.line) for m in unknown) if placed else errors or build_failed:
        for message in unknown:
            message.severity = "error"


def _with_file(message: Message, markers: Markers) -> Origin:
    files = [*message.included_from, message.file or ""]
    if any(_FOREIGN_FILE.search(file) for file in files):
        return "foreign"
    if any(_HOST_FILE.search(file) for file in message.included_from[:1]):
        return "host"
    if any(_KERNEL_FILE.search(file) or _DRIVER_HEADER.search(file) for file in files):
        return "foreign" if _is_shader_place(message, markers) else "kernel"
    if _HOST_FILE.search(files[-1]):
        return "host"
    announced = bool(markers.opencl) and distance(markers.build_failed, message.index) <= 3
    if _OTHER_LANGUAGE.search(f"{message.text} {message.echo}") and not announced:  # Apple builds OpenCL on Metal.
        return "foreign"
    if markers.other_api_is_nearer(message.index) and not (
        _C_FILE.search(files[0]) or _OPENCL_C_TERMS.search(message.text)
    ):
        return "foreign"
    return _by_surroundings(message, files, markers)


def _is_shader_place(message: Message, markers: Markers) -> bool:
    """Shader compilers number their sources as Intel's OpenCL compilers do, but from 0."""
    numbered = message.file is not None and message.file.isdigit()
    return numbered and (markers.belongs_to_other_api(message.index) or (message.file == "0" and not markers.opencl))


def _by_surroundings(message: Message, files: list[str], markers: Markers) -> Origin:
    if "[-W" in message.text and message.echo and "cl_" in message.echo and not is_main_source(files[0]):
        return "host"
    if _OPENCL_C_TERMS.search(message.text) and not message.text.startswith(("#error", "OpenCL/")):
        return "kernel"
    if _in_a_build(message, markers) or (
        message.echo and re.search(r"__(?:global|kernel)\b|get_global_id", message.echo)
    ):
        return "kernel"
    if is_main_source(files[0]) or files[0] == "<built-in>":
        return "kernel" if markers.opencl or files[0] == "" else "unknown"
    return "host" if _C_FILE.search(files[-1]) else "unknown"


def _without_file(message: Message, markers: Markers) -> Origin:
    if markers.belongs_to_other_api(message.index):
        return "foreign"
    if _HOST_TOOL.search(message.prefix) and not _in_a_build(message, markers):
        return "host"
    return "kernel" if _in_a_build(message, markers) or _OPENCL_C_TERMS.search(message.text) else "unknown"


def _in_a_build(message: Message, markers: Markers) -> bool:
    if distance(markers.build_failed, message.index) <= _REACH:
        return bool(markers.opencl) or message.file is None or is_main_source(message.file)
    return (
        bool(markers.opencl)
        and distance(markers.build_log, message.index) <= 3
        and not _C_FILE.search(message.file or "")
    )
