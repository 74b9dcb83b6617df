"""Kernels inside string literals and logs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.plan.extract import extract, unwrap

KERNEL = '#define N 4\n__kernel void k(__global int *o) {\n  printf("%d\\n", o[N]); // it\'s "N"\n}\n'
ESCAPED = [line.replace("\\", "\\\\").replace('"', '\\"') for line in KERNEL.splitlines()]
PIECES = "\n".join(f'    "{line}\\n"' for line in ESCAPED)

WRAPPED = {
    "bare pieces": PIECES,
    "c": f'#include "host.h"\n/* the "kernel" */\nconst char *source =\n{PIECES};\nconst char *name = "k";\n',
    "c with continuations": 'const char *s = "\\\n' + "".join(f"{line}\\n\\\n" for line in ESCAPED) + '";',
    "c pieces with backslashes and CRLF": "#define SOURCE \\\r\n" + PIECES.replace("\n", " \\\r\n"),
    "c array of lines": "const char *lines[] = {\n" + "".join(f'  "{line}\\n", // line\n' for line in ESCAPED) + "};",
    "c++ raw": f'std::string s = R"CLC({KERNEL})CLC";\nbuild(s, "-O3");',
    "c++ appended": "std::string s;\n" + "".join(f's += "{line}\\n";\n' for line in ESCAPED),
    "java": "String s =\n" + PIECES.replace("\n", " +\n") + ";",
    "python raw": f'# don\'t edit\nprg = cl.Program(ctx, r"""{KERNEL}""").build()\n',
    "python": "source = '''" + KERNEL.replace("\\", "\\\\") + "'''",
    "python f-string": 'source = rf"""' + KERNEL.replace("{", "{{").replace("}", "}}") + '"""',
    "rust": f'let source = r#"{KERNEL}"#;',
    "c#": 'string source = @"' + KERNEL.replace('"', '""') + '";',
    "stringified in a program": f"#define STRINGIFY(x) #x\nchar *s = STRINGIFY({KERNEL});\nint main() {{ run(s); }}",
    "markdown": f"```c\n{KERNEL}```\n",
}


@pytest.mark.parametrize("name", WRAPPED)
def test_unwraps(name):
    assert unwrap(WRAPPED[name]) == KERNEL


@pytest.mark.parametrize(
    ("host", "source"),
    [
        ('string s = "void kernel add(global int *a) {" "}";', "void kernel add(global int *a) {}"),
        ('s = "kernel void k(global " TYPE " *o) {}";', "kernel void k(global TYPE *o) {}"),
        ('s = "kernel void k() { f(" + str(size) + "); }"; g("done")', "kernel void k() { f(size); }"),
        (
            'a = "int f() { return 1; }"; b = "void main() {}"; c = "kernel void k() { f(); }"; log("no f (x)");',
            "int f() { return 1; }\nkernel void k() { f(); }",
        ),
    ],
    ids=["void kernel", "spliced macro", "spliced value", "helper in its own string"],
)
def test_keeps_all_of_a_kernel_in_pieces(host, source):
    assert unwrap(host) == source


def test_unwraps_a_stringified_kernel():
    assert unwrap("const char s[] = BOOST_COMPUTE_STRINGIZE_SOURCE(kernel void k() {});") == "kernel void k() {}"


@pytest.mark.parametrize(
    "source",
    [
        KERNEL,
        'kernel void k() { printf("__kernel void other() {}"); }',
        'KERNEL void k() { printf("in kernel void k()\\n"); }',
        '// "__kernel void k() {}"\nfloat f(void);',
        "#define STRINGIFY(x) #x\n__kernel void k(__global int *o);",
        "",
    ],
)
def test_leaves_plain_source_alone(source):
    assert unwrap(source) == source


def test_extracts_what_boost_compute_prints():
    log = f"Boost.Compute: kernel compilation failed (-11)\n--- source ---\n{KERNEL}"
    log += "--- build log ---\n<kernel>:3:3: error: x }\n"
    assert extract(log) == KERNEL
    assert extract(log.replace("\n", "\r\n")) == KERNEL


def test_extracts_a_numbered_listing():
    listing = "".join(f"{number:4}: {line}\n" for number, line in enumerate(KERNEL.splitlines(), 1))
    assert extract(f"build failed\nKernel source:\n{listing}Aborted\n") == KERNEL


@pytest.mark.parametrize(
    "log", ["", "x.cl:1:1: error: no\n__kernel void k(int a {\n^\n", "Source:\nhttps://example.org\n"]
)
def test_an_echoed_line_or_a_bare_heading_is_no_kernel(log):
    assert extract(log) is None


@given(
    st.lists(
        st.sampled_from(['"', "'", '"""', "\\", "\n", 'R"(', "/*", "\\x", "\\777", "kernel void k(", "Source:\n", ","])
    )
)
def test_any_text_is_taken(parts):
    text = "".join(parts)
    assert len(unwrap(text)) <= len(text)
    assert len(extract(text) or "") <= len(text)
