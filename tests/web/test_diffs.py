"""The diff that a report's page offers applies to the files that were uploaded."""

import pytest

from tests.support.compilers import toolchain
from tests.support.files import patch, write
from tests.support.ledger import Desk
from worker.build.runner import Runner

KERNEL = '// This was written by René.\n#include "{}"\n__kernel void k(__global int *o) {{\n  o[0] = f() // René\n}}\n'
HEADER = "int f(void) { return 1 }\n"


@pytest.fixture(scope="module")
def runner():
    with Runner() as shared:
        yield shared


def downloaded(ctx, reporter, runner, files):
    """The page and the first fix of a report of these files, built on a real compiler."""
    desk = Desk(ctx, (toolchain("oclgrind").target,))
    reporter.send("/", files=[("files", (name.rpartition("/")[2], data)) for name, data in files.items()])
    for sent in desk.work():
        desk.answer(sent, runner.run(sent.job))
    return reporter.open(reporter.path), reporter.http.get(f"{reporter.path}/fixes/1.diff").content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_names_line_ends_and_encodings_are_kept(ctx, reporter, runner, tmp_path, encoding):
    def saved(kernel, header):
        texts = {"blur.cl": kernel.format("lib/f.hpp"), "lib/f.hpp": header}
        return {name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}

    page, diff = downloaded(ctx, reporter, runner, saved(KERNEL, HEADER))
    assert "lib/f.hpp:1:23" in page.text and "blur.cl:4:13" in page.text and "+ o[0] = f(); // Ren" in page.text
    patch(write(tmp_path, saved(KERNEL, HEADER)), diff)
    for name, data in saved(KERNEL.replace("f()", "f();"), HEADER.replace("1", "1;")).items():
        assert (tmp_path / name).read_bytes() == data


def test_a_header_above_the_kernels_folder_is_patched_from_there(ctx, reporter, runner, tmp_path):
    files = {"src/blur.cl": KERNEL.format("../f.h").replace("f()", "f();").encode(), "f.h": HEADER.encode()}
    _, diff = downloaded(ctx, reporter, runner, files)
    assert diff.startswith(b"# Apply with: patch -p1 -d ..\n")
    patch(write(tmp_path, files), diff)
    assert (tmp_path / "f.h").read_text() == HEADER.replace("1", "1;")
