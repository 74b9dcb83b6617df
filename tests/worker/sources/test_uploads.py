"""Submitted headers."""

import pytest

from app.classifiers import InputError
from tests.support.compilers import compiler
from worker.model import Program
from worker.sources.staging import StagedCompiler
from worker.sources.uploads import MAX_HEADER_BYTES, MAX_HEADERS, check_headers, uploaded

USES = "__kernel void k(__global int *o) { int right[A + B == 3 ? 1 : -1]; }\n"
A, B = "#define A 1\n", "#define B 2\n"


def build(includes, headers, options=""):
    source = "".join(f"#include {each}\n" for each in includes) + USES
    program, layout = uploaded(Program(source, options, check_headers(headers)), {})
    return StagedCompiler(compiler("rusticl"), layout).build(program)


@pytest.mark.parametrize(
    ("includes", "headers", "options"),
    [
        (['"../a.h"', '"../../x/b.hpp"'], {"../a.h": A, "../../x/b.hpp": B}, ""),
        (['"../a.h"', "<lib/b.hpp>"], {"a.h": A, "b.hpp": B}, ""),
        (['"y/t.h"', '"x/t.h"'], {"x/t.h": "#define B (A + 1)", "y/t.h": A}, ""),
        (['"t.h"', '"../t.h"'], {"t.h": A, "../t.h": B}, ""),
        (['"lib/a.h"'], {"a.h": A + '#include "../t.h"', "t.h": B}, ""),
        (['"t.h"'], {"other/t.h": "", "inc/t.h": A + B}, "-I inc"),
        (['"t.h"'], {"inc/t.h": A + B}, "-I /home/ana/project/inc"),
        (["M2S(P/t.h)"], {"t.h": A + B}, "-D P=/opt/app -D XM2S(x)=#x -D M2S(x)=XM2S(x)"),
    ],
)
def test_headers_are_found(includes, headers, options):
    outcome = build(includes, headers, options)
    assert outcome.state == "built", outcome.log


def test_one_upload_does_not_stand_for_two_files():
    assert "'y/t.h' file not found" in build(['"x/t.h"', '"y/t.h"'], {"t.h": A}).log


def test_names_are_made_plain():
    given = {".\\inc\\a.h": "1", "x/../b.h ": "2", "a/../../c.h": "3"}
    assert check_headers(given) == {"inc/a.h": "1", "b.h": "2", "../c.h": "3"}


@pytest.mark.parametrize("name", ["/etc/a.h", "..", "../..", "", ".", "a\0.h", "a\n.h", "\udc80", "a" * 300])
def test_other_names_are_refused(name):
    with pytest.raises(InputError, match="cannot be a header's name"):
        check_headers({name: ""})


@pytest.mark.parametrize("name", ["../a.h", "../" * 60 + "a.h", "../../x../a.h"])
def test_no_header_lies_outside_the_sandboxs_folder(name):
    _, layout = uploaded(Program('#include "a.h"', "-I ../../../..", check_headers({name: ""})), {})
    assert ".." not in "/".join([layout.headers[name].path, *layout.folders]).split("/")


@pytest.mark.parametrize(
    "headers",
    [{f"{n}.h": "" for n in range(MAX_HEADERS + 1)}, {"a.h": "x" * (MAX_HEADER_BYTES + 1)}],
    ids=["many", "big"],
)
def test_too_much_is_refused(headers):
    with pytest.raises(InputError) as refusal:
        check_headers(headers)
    assert refusal.value.kind == "too-large"
