"""`patch -p1` applies a diff to the files as they were given, byte for byte."""

import codecs
from dataclasses import replace

import pytest

from tests.support.files import patch, write
from worker.model import Program
from worker.sources.changes import NotWritableError
from worker.sources.diffs import diff
from worker.sources.disk import Reader, Recipe
from worker.sources.model import Layout

LONG = [f"int v{number};\n" if number % 3 else "}\n" for number in range(4000)]
PAIRS = {
    "options too": (Program("a\nb\n", "-Dx=1\n-O3"), Program("a\nc\n", "-Dy=1")),
    "no final line end": (Program("a\nb"), Program("z\na\nb;")),
    "CRLF and a form feed": (Program("a\r\n\fb\r\nc\r\n"), Program("a\r\n\fB\r\nc\r\n")),
    "CR alone": (Program("a\rb\r"), Program("a\rc\r")),
    "a header": (Program("a\n", "", {"my lib/x.h": "1\n"}), Program("b\n", "", {"my lib/x.h": "2\n"})),
    "long": (Program("".join(LONG)), Program("".join([*LONG[:9], "new\n", *LONG[9:900], "x\n", *LONG[903:]]))),
}
FRENCH = "// This file was written by René in the summer.\nint a;\nint b;\nint old; // première\nint c;\n"
SAVED = {
    "UTF-8": str.encode,
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "Windows-1252 with CRLF": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "with a NUL": lambda text: text.encode() + b"\0",
}


def change(folder, recipe, *pairs):
    """Replace texts in the program, and return the diff for reading and the one for `patch`."""
    old, layout = Reader(folder).read(recipe)
    new = old
    for was, now in pairs:
        headers = {name: text.replace(was, now) for name, text in new.headers.items()}
        new = replace(new, source=new.source.replace(was, now), headers=headers)
    return diff(old, new, layout)


@pytest.mark.parametrize("name", PAIRS)
def test_a_source_with_no_name_is_kernel_cl(name, tmp_path):
    old, new = PAIRS[name]
    patch(write(tmp_path, {"kernel.cl": old.source, **old.headers}), diff(old, new, Layout())[0].encode())
    for path, text in {"kernel.cl": new.source, **new.headers}.items():
        assert (tmp_path / path).read_bytes() == text.encode()


def test_changed_options_are_shown():
    text, _ = diff(Program("a", "-O3"), Program("a", ""), Layout())
    assert text == "# Build options before: -O3\n# Build options after:  (none)\n"


def test_a_long_file_gets_a_short_diff():
    assert len(diff(*PAIRS["long"], Layout())[0].splitlines()) < 30


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("pair", [("old", "new"), ("int b", "long b"), ("// ", "/// ")], ids=str)
def test_a_file_keeps_its_encoding(saved, pair, tmp_path):
    write(tmp_path, {"a.h": SAVED[saved](FRENCH), "k.cl": SAVED[saved](FRENCH + '#include "a.h"\n')})
    text, data = change(tmp_path, Recipe(("k.cl",)), pair)
    patch(tmp_path, data)
    assert (tmp_path / "a.h").read_bytes() == SAVED[saved](FRENCH.replace(*pair))
    assert (tmp_path / "k.cl").read_bytes() == SAVED[saved](FRENCH.replace(*pair) + '#include "a.h"\n')
    assert pair[1] in text and "\0" not in text


def test_the_readable_diff_applies_too_unless_a_changed_line_is_not_utf8(tmp_path):
    write(tmp_path, {"k.cl": SAVED["Windows-1252 with CRLF"](FRENCH)})
    text, data = change(tmp_path, Recipe(("k.cl",)), ("int b", "long b"))
    assert text.encode() == data


def test_joined_files_each_get_their_own_lines(tmp_path):
    write(tmp_path, {"a.cl": "int a\nint last", "b.cl": '// R\nR"(\nint b;\nint old;\n)"\n', "c.cl": "int c;\n"})
    recipe = Recipe(("a.cl", "b.cl", "c.cl"), prelude="#define N old")
    text, data = change(tmp_path, recipe, ("last", "last;"), ("old", "new"), ("int c", "int first;\nint c"))
    patch(tmp_path, data)
    assert text.startswith("# Prelude before: #define N old\n# Prelude after:  #define N new\n--- a/a.cl\n")
    after = [(tmp_path / name).read_text() for name in recipe.sources]
    assert after == ["int a\nint last;", '// R\nR"(\nint b;\nint new;\n)"\n', "int first;\nint c;\n"]


def test_files_outside_the_working_folder_say_where_to_apply(tmp_path):
    write(tmp_path, {"work/k.cl": '#include "../lib/a.h"\nint old;\n', "lib/a.h": "int old;\n"})
    text, data = change(tmp_path / "work", Recipe(("k.cl",)), ("old", "new"))
    assert text.startswith(f"# Apply with: patch -p1 -d {tmp_path}\n")
    patch(tmp_path, data)
    assert (tmp_path / "lib/a.h").read_text() == "int new;\n"


def test_a_line_moves_between_string_literals_in_the_files_own_style(tmp_path):
    def host(*lines):
        return "String s =\n" + "".join(f'    "{line}\\n" +\n' for line in lines) + '    "}";\n'

    write(tmp_path, {"K.java": host("kernel void k() {", "  {", "    local int t;", "    f();", "  }")})
    pairs = ("    local int t;\n", ""), ("  {\n", "  local int t;\n  {\n"), ("f()", 'f("\\n")')
    patch(tmp_path, change(tmp_path, Recipe(("K.java",)), *pairs)[1])
    expected = host("kernel void k() {", "  local int t;", "  {", r"    f(\"\\n\");", "  }")
    assert (tmp_path / "K.java").read_text() == expected


@pytest.mark.parametrize(
    ("host", "pair"),
    [
        ('s = "kernel void k(global " TYPE " *o) {}";', ("TYPE", "int")),
        ("s = STRINGIFY(kernel void k() {});", ("kernel", "#pragma once\nkernel")),
    ],
)
def test_what_a_host_file_cannot_hold_is_no_fix(host, pair, tmp_path):
    with pytest.raises(NotWritableError):
        change(write(tmp_path, {"host.c": host}), Recipe(("host.c",)), pair)
