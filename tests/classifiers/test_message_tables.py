"""The installed compilers' own message tables, against the account of them in message_tables.txt."""

import re
from pathlib import Path

import pytest

from app.classifiers import diagnose_build

ABOUT_OPENCL = re.compile(
    r"OpenCL|opencl|\bkernel\b|address[ _]space|vector (?:type|element|comp"
    r"|oper|init|cond|is|size)|ext.vector|\bsampler"
    r"|\bpipe\b|\bimage\b|\bhalf\b|cl_khr|-cl-|event_t|enqueue_kernel|access qualifier|__constant|'__local'|work.group"
)
LIBRARIES = {
    "pocl": ["libpocl.so.2"],
    "mesa": ["libMesaOpenCL.so.1", "libRusticlOpenCL.so.1"],
    "intel": ["libigc.so.1", "libigdfcl.so.1", "libocloc.so", "intel-opencl/libigdrcl.so"],
}
# Where a message's meaning depends on an argument, the argument that the compiler really passes.
ARGUMENTS = {
    "variables in the %0 address": "variables in the local address",
    "declared in %1 address": "declared in local address",
    "version %1": "version 2.0",
    "version %select": "version 2.0",
    "%select{bit-field|vector element|property": "%select{vector element|property",
    "%select{drops %3 qualifier%plural{1:|2:|4:|:s}4|": "%select{",
    "therefore %s": "therefore -x",
    "option: %s": "option: -x",
}


def account(compiler):
    """Each (part of a message, heading) in a compiler's section."""
    text = Path(__file__).with_name("message_tables.txt").read_text()
    heading = None
    for line in text.split(f"== {compiler}\n")[1].split("\n== ")[0].splitlines():
        if line.startswith("["):
            heading = line[1:-1]
        elif line:
            yield line, heading


def printed(template):
    """A message as it is printed, with the first of each choice."""
    for placeholder, argument in ARGUMENTS.items():
        template = template.replace(placeholder, argument)
    while choice := re.search(r"%(?:select|diff|plural)\{([^{}|]*)[^{}]*\}[\d,]*\d", template):
        template = template[: choice.start()] + choice[1] + template[choice.end() :]
    return re.sub(r"'?%(?:ordinal)?\d'?|\$", "'x'", re.sub(r"%[id]", "-11", template.replace("%s", "x")))


def family_of(log):
    findings = diagnose_build(log).findings
    return findings[0].family if findings else None


def clang_messages(version):
    library = next(Path("/usr/lib").glob(f"llvm-{version}/lib/libclang-cpp.so.{version}*"), None)
    if library is None:
        pytest.skip(f"needs clang-{version}")
    data = library.read_bytes()
    inside = data.index(b"pointer arguments to kernel functions must reside")
    table = data[data.rindex(b"\0\0\0", 0, inside) : data.index(b"\0\0\0", inside)]
    return [text for text in table.decode("latin-1").split("\0") if ABOUT_OPENCL.search(text)]


@pytest.mark.parametrize("version", [14, 15, 16, 19])
def test_every_opencl_diagnostic_of_clang_is_accounted_for(version):
    messages, entries = clang_messages(version), list(account("clang"))
    assert len(messages) > 100
    wrong = {}
    for message in messages:
        heading = next((heading for part, heading in entries if part in message), "(not accounted for)")
        exempt = heading.startswith("(") and heading != "(not accounted for)"
        if not exempt and (family := family_of(f"input.cl:1:1: error: {printed(message)}")) != heading:
            wrong[printed(message)] = (heading, family)
    assert wrong == {}


@pytest.mark.parametrize("compiler", LIBRARIES)
def test_a_drivers_build_messages_get_their_families(compiler):
    paths = [next(Path("/usr/lib").glob(f"*-linux-gnu/{name}"), None) for name in LIBRARIES[compiler]]
    if None in paths:
        pytest.skip(f"needs Debian's {compiler} OpenCL driver")
    libraries = [path.read_bytes() for path in paths]
    entries = list(account(compiler))
    assert [part for part, _ in entries if not any(part.encode() in data for data in libraries)] == []
    found = {part: family_of(f"clBuildProgram failed\n{printed(part)}") for part, _ in entries}
    assert found == dict(entries)
