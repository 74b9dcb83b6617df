"""Runs the command as a shell would, with its signals and its exit status passed through."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from types import FrameType

from app.run.model import Ending
from app.run.streams import Outputs

_STOPS = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP")
_FROM_THE_KEYBOARD = ("SIGINT", "SIGQUIT")
_PASSED_ON = (*_STOPS, "SIGUSR1", "SIGUSR2", "SIGWINCH")


class StartError(Exception):
    """The command could not be started. `status` is what a shell would exit with."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def run(command: Sequence[str], environment: Mapping[str, str], stdin: int | None = None) -> Ending:
    """Run a command to its end. It inherits standard input unless given one, and every other open file."""
    children: list[subprocess.Popen[bytes]] = []
    with Outputs() as outputs, _passing_signals(children, outputs) as received:
        try:
            child = subprocess.Popen(
                command, env=environment, stdin=stdin, stdout=outputs.stdout, stderr=outputs.stderr, close_fds=False
            )
        except OSError as error:
            status = 127 if isinstance(error, FileNotFoundError) else 126
            raise StartError(f"cannot run {command[0]}: {error.strerror}", status) from None
        children.append(child)
        for early in list(received):
            child.send_signal(early)
        outputs.copy()
        status = child.wait()
    return Ending(128 - status if status < 0 else status, outputs.text(), any(s.name in _STOPS for s in received))


@contextlib.contextmanager
def _passing_signals(children: list["subprocess.Popen[bytes]"], outputs: Outputs) -> Iterator[list[signal.Signals]]:
    received: list[signal.Signals] = []

    def pass_on(number: int, _: FrameType | None) -> None:
        sent = signal.Signals(number)
        if sent not in received:
            received.append(sent)
        if sent.name == "SIGWINCH":
            outputs.resize()
        if children and not (sent.name in _FROM_THE_KEYBOARD and _in_foreground()):
            children[0].send_signal(sent)

    wanted = [getattr(signal, name) for name in _PASSED_ON if hasattr(signal, name)]
    # One that is ignored, as under nohup, stays ignored for the command too.
    before = {each: signal.signal(each, pass_on) for each in wanted if signal.getsignal(each) != signal.SIG_IGN}
    try:
        yield received
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _in_foreground() -> bool:
    """Whether the terminal sends Ctrl-C to this process group, so that the command has it already."""
    if os.name != "posix":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
