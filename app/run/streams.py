"""Copies a command's output to ours as it comes, byte for byte, and keeps its beginning and its end."""

import contextlib
import os
import select
import subprocess
import sys
import threading
from typing import Self

if sys.platform != "win32":
    import termios

_KEPT_BYTES = 64 << 10
_MOST_BUFFERED = 1 << 20
"""A pipe holds no more, so anything further comes from a process that the command left running."""
_OUTPUT_MODES = 1


class Excerpt:
    """The first and the last bytes of a stream."""

    def __init__(self) -> None:
        self._head = self._tail = b""
        self._cut = False

    def add(self, data: bytes) -> None:
        """Take in the next bytes."""
        room = _KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._cut |= len(self._tail) + len(data) - room > _KEPT_BYTES
        self._tail = (self._tail + data[room:])[-_KEPT_BYTES:]

    def text(self) -> str:
        """What was kept. Lines that were cut in two are left out, since half a secret cannot be recognised."""
        parts = (self._head.rpartition(b"\n")[0], b"[...]", self._tail.partition(b"\n")[2])
        return (b"\n".join(parts) if self._cut else self._head + self._tail).decode(errors="replace")


class _Stream:
    """One of our outputs. The command writes to a pipe, or to a new terminal where ours is one."""

    def __init__(self, ours: int) -> None:
        self.ours = ours
        self.excerpt = Excerpt()
        self._is_terminal = sys.platform != "win32" and os.isatty(ours)
        self._source, self.theirs = os.openpty() if self._is_terminal else os.pipe()
        self._stop, self._stopper = os.pipe()
        self._thread = threading.Thread(target=self._copy, daemon=True)
        if self._is_terminal:
            self._modes = termios.tcgetattr(ours)
            self._modes[_OUTPUT_MODES] &= ~termios.OPOST  # Our terminal translates line ends.
            termios.tcsetattr(self.theirs, termios.TCSANOW, self._modes)
            self.resize()

    def resize(self) -> None:
        if self._is_terminal:
            with contextlib.suppress(OSError, termios.error):
                termios.tcsetwinsize(self._source, termios.tcgetwinsize(self.ours))

    def start(self) -> None:
        os.close(self.theirs)
        self._thread.start()

    def close(self) -> None:
        if self._thread.ident is None:
            self.start()
        os.close(self._stopper)
        self._thread.join()
        os.close(self._stop)

    def _copy(self) -> None:
        """When our reader has left, the source is closed, and the command gets SIGPIPE as it would without us."""
        late = 0
        with contextlib.suppress(OSError):
            while self._source in (ready := self._wait()) and late < _MOST_BUFFERED:
                self._pass_modes_on()
                if not (data := os.read(self._source, 1 << 16)):
                    break
                late += len(data) * (self._stop in ready)
                self.excerpt.add(data)
                self._write(data)
            else:
                # A process that the command left running still has this stream, and must not lose its reader.
                subprocess.Popen(["cat"], stdin=self._source, stdout=self.ours, stderr=subprocess.DEVNULL)
        os.close(self._source)

    def _wait(self) -> list[int]:
        if sys.platform == "win32":
            return [self._source]
        return select.select([self._source, self._stop], [], [])[0]

    def _write(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(self.ours, data) :]
            except BlockingIOError:
                select.select([], [self.ours], [])

    def _pass_modes_on(self) -> None:
        """curses sets the keyboard's modes on its output, but the keys come from our terminal."""
        if self._is_terminal:
            with contextlib.suppress(termios.error):
                if (modes := termios.tcgetattr(self._source)) != self._modes:
                    self._modes, output = modes, termios.tcgetattr(self.ours)[_OUTPUT_MODES]
                    termios.tcsetattr(self.ours, termios.TCSANOW, [modes[0], output, *modes[2:]])


class Outputs:
    """Standard output and standard error. Where both go to one place they share a stream, which keeps their order."""

    def __init__(self) -> None:
        self._streams = [_Stream(1)] if os.path.sameopenfile(1, 2) else [_Stream(1), _Stream(2)]
        self.stdout, self.stderr = self._streams[0].theirs, self._streams[-1].theirs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for stream in self._streams:
            stream.close()

    def copy(self) -> None:
        """Start copying, once the command has its ends of the streams."""
        for stream in self._streams:
            stream.start()

    def resize(self) -> None:
        """Give the command's terminal the size of ours."""
        for stream in self._streams:
            stream.resize()

    def text(self) -> str:
        """What was kept of both."""
        return "\n".join(filter(None, (stream.excerpt.text().strip("\n") for stream in self._streams)))
