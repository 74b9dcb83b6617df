"""Submitted headers, and those that the CLI copies."""

import pytest

from app.classifiers import InputError
from tests.support.compilers import compiler
from worker.model import Program
from worker.plan.headers import MAX_HEADER_BYTES, MAX_HEADERS, check_headers, collect, with_headers


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_names_are_made_plain():
    assert check_headers({".\\inc\\a.h": "1", "x/../b.h ": "2"}) == {"inc/a.h": "1", "b.h": "2"}


@pytest.mark.parametrize("name", ["/etc/a.h", "../a.h", "a/../../b.h", "", ".", "a\0.h", "a\n.h", "\udc80", "a" * 300])
def test_other_names_are_refused(name):
    with pytest.raises(InputError, match="cannot be a header's name"):
        check_headers({name: ""})


@pytest.mark.parametrize(
    "headers",
    [{f"{n}.h": "" for n in range(MAX_HEADERS + 1)}, {"a.h": "x" * (MAX_HEADER_BYTES + 1)}],
    ids=["many", "big"],
)
def test_too_much_is_refused(headers):
    with pytest.raises(InputError) as refusal:
        check_headers(headers)
    assert refusal.value.kind == "too-large"


def test_only_what_is_included_is_copied(tmp_path):
    wanted = {"lib/a.h": '#include "b.h"\n#include "../top.h"', "lib/b.h": '#include "a.h"', "top.h": "", "named.h": ""}
    first = write(tmp_path / "first", wanted | {".env": "secret", "b.h": "not this one"})
    second = write(tmp_path / "second", {"more.h": "", "top.h": "hidden by the first", "option.h": ""})
    source = '#include "lib/a.h"\n # include <more.h>\n#define FILE "named.h"\n#include FILE\n#include OTHER\n'
    found, outside = collect(source + '#include "absent.h"', '-D OTHER=\\"option.h\\"', [first, second])
    assert (found, outside) == (wanted | {"more.h": "", "option.h": ""}, [])


def test_nothing_outside_the_folders_is_copied(tmp_path):
    write(tmp_path, {"canary.h": "secret", "inc/own.h": ""})
    (tmp_path / "inc/link.h").symlink_to(tmp_path / "canary.h")
    source = f'#include "../canary.h"\n#include "{tmp_path}/canary.h"\n#include "link.h"\n'
    assert collect(source, f"-I {tmp_path}", [tmp_path / "inc"]) == ({}, ["../canary.h", f"{tmp_path}/canary.h"])


def test_an_include_climbs_from_the_kernels_folder_within_a_given_one(tmp_path):
    write(tmp_path, {"canary.h": "secret", "src/common/size.h": "#define SIZE 4", "src/blur/k.cl": ""})
    kernel, folders = tmp_path / "src/blur/k.cl", [tmp_path / "src"]
    source = '#include "../common/size.h"\n__kernel void k(__global int *out) { out[0] = SIZE; }\n'
    program, outside = with_headers(Program(source, "-D N=1"), kernel, folders)
    assert (program.options, outside) == ("-D N=1 -I blur", [])
    escaping = Program('#include "../../canary.h"')
    assert with_headers(escaping, kernel, folders) == (escaping, ["../../canary.h"])
    assert compiler("pocl-3.0").build(program).state == "built"
