"""The fixers and the reducer run outside the sandbox: no text and no log may crash them or keep them going.

The compilers here are scripted, to reach every fixer with errors that no real one would print for such text.
"""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.compilers import compiler
from worker.fixers import find_fixes
from worker.fixers.engine.search import MOST_BUILDS
from worker.model import Outcome, Program
from worker.reducer import reduce
from worker.syntax.tokens import tokenize
from worker.syntax.tree import Tree

PARTS = [
    *[
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ";",
        ",",
        "*",
        "=",
        ".",
        ":",
        "&",
        "##",
        "#",
        "\\",
        '"',
        "'",
        "/*",
        "//",
        "0,5f",
        "1",
        "2.0",
        "1,5",
        "\ufeff",
        "−",
        "\x00",
        "\\n",
        "```",
    ],
    *[
        "f",
        "x",
        "M",
        "half",
        "double",
        "size_t",
        "bool",
        "local",
        "__local",
        "static",
        "inline",
        "const",
        "typedef",
        "struct",
        "union",
        "else",
        "for",
        "return",
    ],
    "\n",
    "\n#define M",
    "\n#define M(x)",
    "\n#if A\n",
    "\n#else\n",
    "\n#endif\n",
    "__kernel void k(__global half *x, size_t n) {",
    "float f(float *x) {",
    "__local float x[2];",
    "if (x) {",
    "max(x, 1)",
    "f(x)",
    "(float *)",
]
ERRORS = [
    "variables in the local address space can only be declared in the outermost scope of a kernel function",
    "non-kernel function variable cannot be declared in constant address space",
    "passing '__global float *' to parameter of type 'float *' changes address space of pointer",
    "assigning '__global float *' to 'float *' changes address space of pointer",
    "casting '__global float *' to type 'float *' changes address space of pointer",
    "returning '__global float *' from a function with result type 'float *' changes address space of pointer",
    "program scope variable must reside in constant address space",
    "use of type 'double' requires cl_khr_fp64 support",
    "declaring variable of type 'half' is not allowed",
    "call to 'max' is ambiguous",
    "redefinition of 'f'",
    "expected ';' after expression",
    "expected ')'",
    "too many arguments to function call",
    "OpenCL C version 1.1 does not support the 'static' storage class specifier",
    "'size_t' cannot be used as the type of a kernel parameter",
    "pointer arguments to kernel functions must reside in '__global'",
    "kernel must have void return type",
    "called object type 'float' is not a function",
    "Unresolved extern function 'f'",
    "unused variable 'x'",
]
sources = st.lists(st.sampled_from(PARTS), max_size=30).map(" ".join)
options = st.lists(st.sampled_from(["-D", "-DM=x", "-D x", '"', "=", "-Werror", "-cl-std=", "-I", "a"])).map(" ".join)


class Scripted:
    """Fails every build with the next of its logs."""

    def __init__(self, logs):
        self.logs = itertools.cycle(logs)
        self.builds = 0

    def build(self, program):
        self.builds += 1
        return Outcome("failed", next(self.logs))


@given(st.text() | sources)
def test_tokens_are_lossless(text):
    assert "".join(token.text for token in tokenize(text)) == text


@given(sources, options, st.sampled_from(ERRORS), st.data())
@settings(max_examples=400)
def test_no_fixer_crashes_and_nothing_unproven_is_offered(caplog, source, options, error, data):
    program = Program(source, options)
    word = data.draw(st.sampled_from(Tree(program).source.words or [None]))
    place = f"{word.line}:{word.start - word.file.line_range(word.line)[0] + 1}" if word else "1:1"
    answers = "".join(
        f"k.cl:1:1: error: passing '{kind}' to parameter of incompatible type 'struct cltriage_{index}'\n"
        for index, kind in enumerate(["__global float *", "int", "unsigned int", "__local int *"])
    )
    on = Scripted([answers])
    assert find_fixes(program, Outcome("failed", f"k.cl:{place}: error: {error}\n"), on) == []
    assert not [record for record in caplog.records if record.exc_info]


@given(sources, options, st.lists(st.booleans(), min_size=1))
@settings(max_examples=50)
def test_the_reducer_ends(source, options, verdicts):
    log = "k.cl:1:1: error: use of undeclared identifier 'x'\n"
    on = Scripted([log if same else "" for same in verdicts])
    reduce(Program(source, options), Outcome("failed", log), on)
    assert on.builds < 1000


def test_builds_are_bounded():
    on = Scripted(["Invalid build option\n"])
    on.build = lambda program, fail=on.build: Outcome("built") if not program.options else fail(program)
    program = Program("__kernel void k() {}", " ".join(f"-bad{number}" for number in range(1000)))
    assert find_fixes(program, on.build(program), on) == []
    assert 10 < on.builds <= MOST_BUILDS + 1


@pytest.mark.parametrize("opener", ["(", "{", "#if A\n", "if (x) {"])
def test_deep_nesting_does_not_recurse(opener, caplog):
    program = Program("__kernel void k() {\n" + opener * 5000 + "\n__local int x;")
    failed = Outcome("failed", f"k.cl:{program.source.count(chr(10)) + 1}:13: error: {ERRORS[0]}\n")
    assert find_fixes(program, failed, Scripted([failed.log])) == []
    assert not caplog.records


def test_ptxas_wording_with_no_place():
    """The source is built by PoCL, whose link error is put in the words that NVIDIA's back end uses."""

    class Reworded:
        def build(self, program):
            outcome = compiler("pocl-3.0").build(program)
            log = "ptxas fatal   : Unresolved extern function 'twice'\n" * ("Cannot find symbol" in outcome.log)
            return Outcome(outcome.state, log)

    source = "__inline int twice(int x) { return 2 * x; }\n__kernel void k(__global int *o) { *o = twice(*o); }\n"
    program = Program(source, "-cl-opt-disable")
    assert find_fixes(program, Reworded().build(program), Reworded())[0].program.source == f"static {source}"
