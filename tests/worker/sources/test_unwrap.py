"""Kernels inside string literals."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.sources.changes import edits_between
from worker.sources.literals import Wrapped
from worker.sources.unwrap import unwrap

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
        '#define NAME "BLUR"\n#include "kernel.cl"\n',
        "",
    ],
)
def test_leaves_plain_source_alone(source):
    assert unwrap(source) == source


@pytest.mark.parametrize(
    ("host", "source"),
    [
        ('// A "comment".\nR"(\n#define N 4\n)"\n// Too long for one.\nR"(int n;)"\n', "\n#define N 4\nint n;"),
        ('const char *s = R"CL(typedef float real;)CL";', "typedef float real;"),
        ('"int f(void);\\n"\n"int g(void);"', "int f(void);\nint g(void);"),
        ("a = STRINGIFY(int f(););\nb = STRINGIFY(kernel void k() {});", "int f();\nkernel void k() {}"),
    ],
)
def test_unwraps_fragments_with_no_kernel(host, source):
    assert unwrap(host) == source


@pytest.mark.parametrize("name", WRAPPED)
def test_places_and_edits_lead_back_to_the_file(name):
    wrapped = Wrapped(WRAPPED[name])
    assert WRAPPED[name].startswith("o[N]", wrapped.offset(KERNEL.index("o[N]")))
    fixed = KERNEL.replace("o[N]", "o[0]").replace("  printf", '  { f("a\\n"); }\n  printf')
    assert unwrap(wrapped.edited(list(edits_between(KERNEL, fixed)))) == fixed


@given(st.lists(st.sampled_from(['"', "'", '"""', "\\", "\n", 'R"(', "/*", "\\x", "\\777", "kernel void k(", ","])))
def test_any_text_is_taken(parts):
    text = "".join(parts)
    assert len(unwrap(text)) <= len(text)
    assert 0 <= Wrapped(text).offset(len(unwrap(text))) <= len(text)
