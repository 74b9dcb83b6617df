"""Gives each run of `--fix` the same standard input."""

import contextlib
import os
import stat
import tempfile
import threading
from collections.abc import Iterator

_CHUNK = 1 << 16


class Replay:
    """A file is rewound. A pipe is kept in a temporary file as far as it has been read. A terminal is left alone."""

    def __init__(self) -> None:
        mode = os.fstat(0).st_mode
        self._start = os.lseek(0, 0, os.SEEK_CUR) if stat.S_ISREG(mode) else None
        self._kept = tempfile.TemporaryFile() if stat.S_ISFIFO(mode) and os.name == "posix" else None  # noqa: SIM115
        self._reading = threading.Lock()

    @contextlib.contextmanager
    def stdin(self) -> Iterator[int | None]:
        """What one run is to read from; None for our own standard input."""
        if self._start is not None:
            os.lseek(0, self._start, os.SEEK_SET)
        if self._kept is None:
            yield None
            return
        theirs, ours = os.pipe()
        threading.Thread(target=self._feed, args=(self._kept.fileno(), ours), daemon=True).start()
        try:
            yield theirs
        finally:
            os.close(theirs)

    def _feed(self, kept: int, pipe: int) -> None:
        offset = 0
        with contextlib.suppress(OSError):
            while data := os.pread(kept, _CHUNK, offset) or self._read_on(kept, offset):
                offset += os.write(pipe, data)
        os.close(pipe)

    def _read_on(self, kept: int, offset: int) -> bytes:
        """An earlier run's thread may still be waiting here, and then it is that one which reads."""
        with self._reading:
            if os.fstat(kept).st_size == offset:
                os.write(kept, os.read(0, _CHUNK))
        return os.pread(kept, _CHUNK, offset)
