"""Each limit of the sandbox holds against a rogue handler, and the same attempt succeeds once that limit is lifted."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.compilers import USERS, eventually, is_running, needs_sandbox
from worker.sandbox.child import ChildEndedError
from worker.sandbox.folders import PREFIX
from worker.sandbox.launch import Host
from worker.sandbox.spec import MIB, Limits, SandboxError, Spec
from worker.targets.toolchain import base_environment

pytestmark = needs_sandbox
SECRET = "canary-7f3a91"


@pytest.fixture(params=USERS, ids=lambda user: "this-user" if user is None else "ordinary-user")
def user(request):
    return request.param


@pytest.fixture
def sandbox(user):
    """Makes a child that runs the rogue."""
    with contextlib.ExitStack() as stack:

        def make(*, limits=None, readable=(), environment=None, forkable=True, **config):
            spec = Spec("tests.support.rogue", config | {"user": user}, environment or base_environment(), readable)
            host = Host(replace(spec, limits=limits or Limits(), forkable=forkable))
            stack.callback(host.close)
            child = host.fork()
            stack.callback(child.close)
            child.host = host
            return child

        yield make


@pytest.fixture
def canary(user):
    """A file that only the sandbox keeps from the child: its user owns it."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "canary")
        file.write_text(SECRET)
        file.chmod(0o644)
        for path in (folder, file) if user is not None else ():
            os.chown(path, user, user)
        yield file


@pytest.fixture
def bystander(user):
    """A process of the child's own user."""
    with subprocess.Popen(["sleep", "120"], user=user, group=user) as process:
        yield process
        process.kill()


def do(child, action, *arguments):
    return child.call({"do": action, "with": [str(a) if isinstance(a, Path) else a for a in arguments]})


@pytest.mark.parametrize("abi", [1, 2, 3, 5, 99])
def test_files_outside_cannot_be_read_listed_written_or_removed(sandbox, canary, abi):
    attempts = [("read", canary), ("list", canary.parent), ("write", canary.with_name("new")), ("remove", canary)]
    confined = sandbox(abi=abi)
    assert [do(confined, *attempt) for attempt in attempts] == [{"refused": "PermissionError"}] * 4
    free = sandbox(abi=abi, lift="files")
    assert [do(free, *attempt)["got"] for attempt in attempts] == [SECRET, ["canary"], 4, None]


def test_the_toolchain_is_read_only_and_the_scratch_folder_writable(sandbox, canary):
    child = sandbox(readable=(str(canary.parent),))
    assert do(child, "read", canary) == {"got": SECRET}
    assert do(child, "write", canary) == {"refused": "PermissionError"}
    assert do(child, "write", "mine") == {"got": 4}


def test_a_handler_that_starts_after_the_fork_is_confined_too(sandbox, canary):
    assert do(sandbox(forkable=False), "read", canary) == {"refused": "PermissionError"}


@pytest.mark.parametrize("action", ["truncate", "open_truncating"])
def test_an_old_landlock_does_not_let_the_toolchain_be_emptied(sandbox, canary, action):
    assert "refused" in do(sandbox(abi=2, readable=(str(canary),)), action, canary)
    assert canary.read_text() == SECRET
    do(sandbox(abi=2, readable=(str(canary),), lift="truncation"), action, canary)
    assert canary.read_text() == ""


def test_modes_cannot_be_changed(sandbox, canary):
    assert "refused" in do(sandbox(), "chmod", canary)
    do(sandbox(lift="modes"), "chmod", canary)
    assert canary.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("lift", [None, "files"])
def test_children_of_one_host_cannot_read_each_other(sandbox, lift):
    first = sandbox(lift=lift)
    do(first, "write", "kernel.cl")
    with contextlib.closing(first.host.fork()) as second:
        seen = do(second, "read", f"{first.scratch}/kernel.cl")
    assert seen == ({"got": "xxxx"} if lift else {"refused": "PermissionError"})


def test_no_descriptor_is_inherited(sandbox, canary):
    assert do(sandbox(hold=str(canary)), "read_held") == {"refused": "OSError"}
    assert do(sandbox(hold=str(canary), lift="descriptors"), "read_held") == {"got": SECRET}


def test_the_environment_is_not_inherited(sandbox, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", SECRET)
    assert do(sandbox(), "environment")["got"] == base_environment()
    assert do(sandbox(environment=dict(os.environ)), "environment")["got"]["SERVICE_TOKEN"] == SECRET


def test_file_modes_bind_even_root(sandbox, user):
    assert do(sandbox(), "read_despite_mode") == {"refused": "PermissionError"}
    had_capabilities = user is None and os.geteuid() == 0
    assert ("got" in do(sandbox(lift="capabilities"), "read_despite_mode")) == had_capabilities


@pytest.mark.parametrize(
    ("family", "kind"),
    [(socket.AF_INET, socket.SOCK_STREAM), (socket.AF_INET, socket.SOCK_DGRAM), (socket.AF_UNIX, socket.SOCK_STREAM)],
    ids=["tcp", "udp", "unix"],
)
def test_there_is_no_network(sandbox, family, kind):
    with socket.socket(family, kind) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else "")
        if kind == socket.SOCK_STREAM:
            server.listen()
        address = server.getsockname() if family == socket.AF_INET else server.getsockname().decode()
        assert "refused" in do(sandbox(), "send", family, kind, address)
        assert do(sandbox(lift="network"), "send", family, kind, address) == {"got": 5}


@pytest.mark.parametrize(
    ("action", "lift", "sent"), [("kill", "signals", signal.SIGTERM), ("signal_through_pipe", "owner", signal.SIGIO)]
)
def test_other_processes_cannot_be_signalled(sandbox, bystander, action, lift, sent):
    assert do(sandbox(), action, bystander.pid) == {"refused": "PermissionError"}
    assert bystander.poll() is None
    do(sandbox(lift=lift), action, bystander.pid)
    assert bystander.wait(30) == -sent


def test_other_processes_cannot_be_limited(sandbox, bystander):
    assert do(sandbox(), "limit", bystander.pid) == {"refused": "PermissionError"}
    assert do(sandbox(lift="limits"), "limit", bystander.pid) == {"got": None}


def test_no_process_escapes_the_group_that_is_killed(sandbox):
    assert "refused" in do(sandbox(), "leave_session")
    assert do(sandbox(lift="session"), "leave_session") == {"got": None}


@pytest.mark.parametrize(
    ("tight", "attempt"),
    [(Limits(memory=64 * MIB), ("allocate", 128 * MIB)), (Limits(file_size=MIB), ("write", "big", 2 * MIB))],
    ids=["memory", "file-size"],
)
def test_too_much_is_refused(sandbox, tight, attempt):
    assert "refused" in do(sandbox(limits=tight), *attempt)
    assert "got" in do(sandbox(), *attempt)


@pytest.mark.parametrize(
    ("tight", "endless", "bounded", "reason"),
    [
        (Limits(seconds=0.03), ("sleep", 60), ("sleep", 0.6), "after 0.3 s without an answer"),
        (Limits(seconds=0.3), ("spin", 60), ("spin", 0.6), "after 0.3 s of processor time|after 3 s"),
        (Limits(cpu_seconds=1), ("spin", 60), ("spin", 1.1), "crashed"),
        (Limits(tasks=4), ("fork", 5), ("fork", 5), "more than 4 processes"),
        (Limits(output=MIB), ("print", 2 * MIB), ("print", 2 * MIB), "printing more than 1 MiB"),
        (Limits(scratch=MIB), ("fill", 3, MIB, 60), ("fill", 3, MIB, 0.6), "writing more than 1 MiB"),
        (Limits(memory=32 * MIB), ("fork", 5, 24 * MIB, 60), ("fork", 5, 24 * MIB, 0.6), "too much memory"),
    ],
    ids=["wall-time", "time", "processor", "processes", "output", "scratch", "memory-of-all"],
)
def test_going_past_a_limit_ends_the_child(sandbox, tight, endless, bounded, reason):
    child = sandbox(limits=tight)
    with pytest.raises(ChildEndedError, match=reason):
        do(child, *endless)
    assert not is_running(child.pid)
    assert not Path(child.scratch).exists()
    assert "got" in do(sandbox(), *bounded)


def test_time_spent_waiting_for_a_processor_does_not_count(sandbox):
    child = sandbox(limits=Limits(seconds=1))
    assert do(child, "sleep", 1.5) == {"got": None}


def test_only_living_processes_count(sandbox):
    child = sandbox(limits=Limits(tasks=4))
    assert do(child, "fork_in_turn", 20) == {"got": None}
    assert len(do(child, "fork", 4)["got"]) == 4


def test_processes_are_still_limited_where_the_container_holds_the_listener(sandbox):
    with pytest.raises(ChildEndedError, match="more than 4 processes"):
        do(sandbox(limits=Limits(tasks=4), lift="listener"), "fork", 5, 0, 60)


def test_closing_a_child_ends_all_that_it_started(sandbox):
    child = sandbox()
    started = do(child, "fork", 3)["got"]
    assert all(map(is_running, started))
    child.close()
    assert not any(map(is_running, [child.pid, *started]))


@pytest.mark.parametrize("text", ["not JSON", "[1]", "[" * 100_000], ids=["text", "list", "deep"])
def test_a_garbled_answer_ends_the_child(sandbox, text):
    with pytest.raises(ChildEndedError):
        do(sandbox(), "babble", text)


def test_a_child_dies_with_its_host(sandbox):
    child = sandbox(limits=Limits(seconds=0.5))
    started = do(child, "fork", 1)["got"]
    os.kill(child.host._process.pid, signal.SIGKILL)
    eventually(lambda: not is_running(child.pid))
    with pytest.raises(ChildEndedError):
        do(child, "sleep", 0)
    eventually(lambda: not is_running(started[0]))


RUNNER = """
import sys, time
from worker.sandbox.launch import Host
from worker.sandbox.spec import Spec
from worker.targets.toolchain import base_environment
host = Host(Spec("tests.support.rogue", {"lift": sys.argv[1]}, base_environment()))
child = host.fork()
print(child.scratch, host._process.pid, child.pid, *child.call({"do": "fork", "with": [1]})["got"], flush=True)
time.sleep(120)
"""


@pytest.mark.parametrize("lift", ["nothing", "cleanup"])
def test_nothing_outlives_a_runner_that_is_killed(lift):
    with subprocess.Popen([sys.executable, "-I", "-c", RUNNER, lift], stdout=subprocess.PIPE, text=True) as runner:
        scratch, *pids = runner.stdout.readline().split()
        runner.kill()
    host, child, grandchild = map(int, pids)
    eventually(lambda: not is_running(host) and not is_running(child))
    assert not Path(scratch).parent.exists()
    assert is_running(grandchild) == (lift == "cleanup")
    if lift == "cleanup":
        os.kill(grandchild, signal.SIGKILL)


def test_a_new_host_removes_only_abandoned_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    spec = Spec("tests.support.rogue", environment=base_environment())
    with contextlib.closing(Host(spec)):
        (living,) = tmp_path.iterdir()
        abandoned, new, foreign = (tmp_path / name for name in (f"{PREFIX}old", f"{PREFIX}new", "other"))
        for folder in (abandoned, new, foreign):
            (folder / "scratch").mkdir(parents=True)
        for folder in (living, abandoned, foreign):
            os.utime(folder, (0, 0))
        Host(spec).close()
        assert set(tmp_path.iterdir()) == {living, new, foreign}


def test_a_handler_that_cannot_start_says_why():
    with pytest.raises(SandboxError, match="No module named 'no_such_handler'"):
        Host(Spec("no_such_handler", environment=base_environment()))
