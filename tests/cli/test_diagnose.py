"""`cltriage diagnose`, run as a user runs it."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.support.needs import CLTRIAGE, shared

LOG = "Übersetzung fehlgeschlagen\n<kernel>:2:9: error: use of undeclared identifier 'WIDTH'\n"


def run(*arguments, given=b""):
    return subprocess.run([CLTRIAGE, "diagnose", *map(str, arguments)], input=given, capture_output=True, check=False)


CAUSES = {
    1: "llvm-bitcode-mismatch",
    2: "macro-collision",
    3: "local-variable-scope",
    4: "cl-std-unsupported",
    5: "cpp-bindings-missing",
}


@pytest.mark.parametrize(("number", "family"), CAUSES.items())
def test_each_thread(number, family):
    done = run(next(shared("threads").glob(f"{number}-*")))
    assert done.returncode == 0
    assert done.stdout.startswith(b"Possible cause: " if number == 3 else b"Cause: ")
    assert f"[{family}," in done.stdout.decode()


@pytest.mark.parametrize(
    "saved",
    [
        LOG.encode("utf-16"),
        LOG.encode("cp1252"),
        gzip.compress(LOG.encode()),
        LOG.replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=["powershell", "code page", "gzip", "notepad"],
)
def test_however_the_file_was_saved(saved):
    finding = json.loads(run("--json", given=saved).stdout)["findings"][0]
    assert (finding["facts"]["name"], finding["evidence"][0]["line"]) == ("WIDTH", 2)


def test_files_are_one_report(tmp_path):
    (tmp_path / "log").write_text("1:3:5: error: use of type 'double' requires cl_khr_fp64 support")
    (tmp_path / "clinfo").write_text(
        "Platform #0: Intel(R) OpenCL Graphics\n `-- Device #0: Intel(R) Arc(TM) A770 Graphics\n"
    )
    diagnosis = json.loads(run("--json", tmp_path / "log", tmp_path / "clinfo").stdout)
    assert diagnosis["findings"][0]["family"] == "fp64-unsupported"
    assert diagnosis["environment"]["device"] == "Intel(R) Arc(TM) A770 Graphics"


@pytest.mark.parametrize(
    ("arguments", "given", "word"),
    [
        ([], b" \n", "empty"),
        ([], b"\x89PNG\r\n", "image"),
        ([], b"x" * (10 * 2**20 + 1), "10 MiB"),
        (["absent.log"], b"", "absent.log"),
    ],
    ids=["empty", "binary", "oversized", "no file"],
)
def test_input_that_cannot_be_taken(arguments, given, word):
    done = run(*arguments, given=given)
    assert (done.returncode, done.stdout) == (2, b"")
    assert word in done.stderr.decode() and "Traceback" not in done.stderr.decode()


def test_finding_nothing_is_no_error():
    done = run(given=b"all is well")
    assert (done.returncode, done.stdout.split(b"\n")[0]) == (0, b"No OpenCL failure was found in this text.")


def test_a_logs_escape_codes_do_not_reach_the_terminal():
    done = run(given="<kernel>:1:1: error: expected \x1bc\x9b2J\x07 here".encode())
    assert b"expected" in done.stdout and not {0x1B, 0x07} & set(done.stdout)


def test_jsonl_answers_each_line_before_the_next_arrives():
    lines = [json.dumps({"text": LOG}), "not json", "[]", '{"text": ""}', r'{"text": "fine \ud800\u0000"}']
    answers = []
    with subprocess.Popen([CLTRIAGE, "diagnose", "--jsonl"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in lines:
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            answers.append(json.loads(process.stdout.readline()))
    assert [answer.get("outcome") or list(answer) for answer in answers] == [
        "diagnosed",
        *[["error"]] * 3,
        "no-failure",
    ]
    assert process.returncode == 0


def test_a_broken_project_file_is_named(tmp_path):
    (tmp_path / "broken.yml").write_text("patterns: 7\n")
    done = run("--project-file", tmp_path / "broken.yml", given=LOG.encode())
    assert done.returncode == 2 and b"broken.yml" in done.stderr


@pytest.mark.parametrize("command", ["diagnose", "reproduce", "targets"])
def test_loads_no_store_web_or_broker(command):
    script = f"import sys, app.cli; app.cli.build_parser([{command!r}]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-I", "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert f"app.cli.{command}" in loaded
    assert not {"sqlalchemy", "fastapi", "celery", "pydantic", "pyopencl"} & set(loaded)


@pytest.mark.parametrize("arguments", [["--options=-DN=4"], ["--options", "-DN=4"]])
def test_options_that_begin_with_a_dash_need_no_equals_sign(arguments):
    done = run("--json", *arguments, given=LOG.encode())
    assert json.loads(done.stdout)["environment"]["options"] == "-DN=4"


def test_a_kernel_is_not_called_healthy():
    printed = run(given=b"// error: use of undeclared identifier 'a'\nkernel void k() {}\n").stdout.decode()
    assert printed.startswith("This is a kernel")
    assert "cltriage reproduce" in printed
