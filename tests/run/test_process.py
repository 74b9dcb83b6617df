"""The command behaves under `cltriage run` as it does under a shell."""

import os
import pty
import signal
import subprocess
import sys
import termios
from functools import partial

import pytest

from tests.support.compilers import eventually
from tests.support.needs import CLTRIAGE
from tests.support.watched import environment


def start(*command, flags=(), **streams):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    words = [CLTRIAGE, "run", *flags, "--", *command]
    # A shell starts a background job, such as these tests may be, with SIGINT ignored.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(words, env=environment("pocl-3.0"), start_new_session=True, preexec_fn=listening, **pipes)


def test_streams_arguments_and_the_exit_status_pass_through():
    data = bytes(range(256)) * 4000
    child = start("sh", "-c", 'cat; echo "$@" >&2; exit 7', "sh", "--options", "-x", "--", "--fix")
    out, err = child.communicate(data)
    assert (child.returncode, out) == (7, data)
    assert err.startswith(b"--options -x -- --fix\n")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_which_decides_the_status(sent):
    script = f"import os, signal; signal.signal({sent}, lambda *_: os._exit(42)); print(flush=True); signal.pause()"
    child = start(sys.executable, "-c", script)
    child.stdout.readline()
    child.send_signal(sent)
    assert b"was told to stop" in child.communicate()[1]
    assert child.returncode == 42


def test_a_command_whose_reader_leaves_gets_sigpipe():
    child = start("yes")
    child.stdout.readline()
    child.stdout.close()
    assert child.wait() == 128 + signal.SIGPIPE


def test_a_process_left_running_keeps_its_output(tmp_path):
    go, out = tmp_path / "go", tmp_path / "out"
    os.mkfifo(go)
    with out.open("wb") as file:
        assert start("sh", "-c", f"(cat {go}; echo late) &", stdout=file, stderr=subprocess.DEVNULL).wait() == 0
    go.write_text("")
    eventually(lambda: out.read_text() == "late\n")


def test_a_terminal_stays_one_with_its_size_and_modes():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (31, 97))
    script = "import os, tty; tty.setcbreak(1); print(os.get_terminal_size(1).columns); print(os.read(0, 1).decode())"
    child = start(sys.executable, "-c", script, stdin=theirs, stdout=theirs)
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        assert terminal.readline() == b"97\r\n"
        terminal.write(b"q")
        assert terminal.readline() == b"q\r\n"
        assert child.wait() == 0
    os.close(theirs)


@pytest.mark.parametrize(
    ("flags", "command", "status", "says"),
    [
        ([], ["./no-such-program"], 127, "cannot run ./no-such-program"),
        ([], [__file__], 126, "Permission denied"),
        ([], [], 2, "give a command"),
        (["--report", "/no/such/folder/r.json"], ["echo"], 2, "cannot write"),
        (["--send", "example.org"], ["echo"], 2, "a site's address"),
        (["--send", "http://127.0.0.1:1"], ["echo"], 2, "--yes"),
        (["--public"], ["echo"], 2, "with --send"),
    ],
)
def test_a_mistake_is_named_and_nothing_runs(flags, command, status, says):
    child = start(*command, flags=flags)
    out, err = child.communicate()
    assert (child.returncode, out) == (status, b"")
    assert says in err.decode()


def test_run_loads_no_store_and_no_web():
    script = "import sys, app.cli.run; print(*{'sqlalchemy', 'fastapi', 'celery', 'httpx'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-I", "-c", script], text=True) == "\n"
