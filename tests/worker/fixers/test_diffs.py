"""Diffs apply with `patch`, byte for byte."""

import subprocess

import pytest

from tests.support import needs
from worker.fixers.engine.diffs import diff
from worker.model import Program

LONG = [f"int v{number};\n" if number % 3 else "}\n" for number in range(4000)]
PAIRS = {
    "options too": (Program("a\nb\n", "-Dx=1\n-O3"), Program("a\nc\n", "-Dy=1")),
    "no final line end": (Program("a\nb"), Program("z\na\nb;")),
    "CRLF and a form feed": (Program("a\r\n\fb\r\nc\r\n"), Program("a\r\n\fB\r\nc\r\n")),
    "a header": (Program("a\n", "", {"my lib/x.h": "1\n"}), Program("b\n", "", {"my lib/x.h": "2\n"})),
    "long": (Program("".join(LONG)), Program("".join(["new\n", *LONG[:900], "x\n", *LONG[903:], "end\n"]))),
}


@pytest.mark.parametrize("name", PAIRS)
def test_patch_applies_it(name, tmp_path):
    old, new = PAIRS[name]
    for path, text in {"kernel.cl": old.source, **old.headers}.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_bytes(text.encode())
    command = [needs.program("patch"), "-p1", "--binary", "--fuzz=0"]
    subprocess.run(command, input=diff(old, new).encode(), cwd=tmp_path, check=True)
    for path, text in {"kernel.cl": new.source, **new.headers}.items():
        assert (tmp_path / path).read_bytes() == text.encode()


def test_changed_options_are_shown():
    assert (
        diff(Program("a", "-O3"), Program("a", "")) == "# Build options before: -O3\n# Build options after:  (none)\n"
    )


def test_a_long_file_gets_a_short_diff():
    assert len(diff(*PAIRS["long"]).splitlines()) < 30
