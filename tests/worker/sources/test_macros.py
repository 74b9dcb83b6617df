"""What an `#include` that names a macro stands for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.sources.macros import Macros

QUOTE = ["S(x) #x", "XS(x) S(x)"]


def names(operand, defines=(), options=""):
    macros = Macros(options)
    for line in defines:
        macros.define(line)
    return macros.names(operand)


@pytest.mark.parametrize(
    ("operand", "defines", "options", "expected"),
    [
        ("F", ['F "a.h" // why'], "", ['"a.h"']),
        ("F", ["F G", "G <sub/a-b.h>"], "", ["<sub/a-b.h>"]),
        ("F", [], r"-D F=\"a.h\"", ['"a.h"']),
        ("F", [], '-DF="a.h"', ['"a.h"']),
        ("M2S(P/inc_aes-gcm.cl)", [], "-D P=/usr/x -D XM2S(x)=#x -D M2S(x)=XM2S(x)", ['"/usr/x/inc_aes-gcm.cl"']),
        ("M2S(P/a.h)", [], '-D "P=my dir" -D "XM2S(x)=#x" -D "M2S(x)=XM2S(x)"', ['"my dir/a.h"']),
        ("S(T.h)", QUOTE, "-D T=float", ['"T.h"']),
        ("XS( T.h )", QUOTE, "-D T=float", ['"float.h"']),
        ("XS(CAT(impl_, T).h)", [*QUOTE, "J(a, b) a ## b", "CAT(a, b) J(a, b)"], "-DT=int", ['"impl_int.h"']),
        ("F", ['F "a.h"', 'F "b.h"'], "", ['"a.h"', '"b.h"']),
        ("F", ['F "default.h"'], r"-DF=\"a.h\"", ['"a.h"']),
        ("F", ["F F"], "", []),
        ("ABSENT", [], "", []),
    ],
)
def test_expansion(operand, defines, options, expected):
    assert names(operand, defines, options) == expected


def test_a_macro_bomb_ends():
    doubling = [f"M{n} M{n + 1} M{n + 1}" for n in range(60)]
    nested = [f"N{n}(x) N{n + 1}(N{n + 1}(x x))" for n in range(60)]
    assert names("M0", doubling) == names("N0(a)", nested) == []


@given(st.lists(st.lists(st.sampled_from([*'AB(),# x"', "##"]), min_size=1).map("".join), min_size=1, max_size=5))
def test_any_text_gives_only_file_names(lines):
    assert all(name[0] + name[-1] in ('""', "<>") for name in names("A" + lines[0], lines))
