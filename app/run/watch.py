"""One run of a command under the layer."""

import contextlib
import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.run import loader, messages, process, state
from app.run.compile_layer import LayerError, layer_library
from app.run.model import Recording
from app.run.patches import Patch, Patcher
from app.run.recorder import Recorder
from app.run.streams import Excerpt

_LONGEST_FOLDER = 60
_NOT_LOADED = (
    "The OpenCL layer did not load: either the command made no OpenCL call, or it cleared its environment or brings "
    "a loader that takes no layers."
)


@dataclass(frozen=True, slots=True)
class Watch:
    """A command, and how it is to be watched."""

    command: Sequence[str]
    debug: bool = False
    """Run it under Oclgrind."""
    keep_all: bool = False
    """Read the headers of the builds that succeed too."""
    from_source: bool = False
    """Keep pyopencl from loading and storing binaries."""


def record(watch: Watch, patches: Sequence[Patch] = (), stdin: int | None = None) -> tuple[Recording, list[Patch]]:
    """Run the command. Returns what it did, and those of the patches that were put in. Raises StartError."""
    # A socket's path is limited to 107 bytes, and neither a list of libraries nor an option can hold any character.
    usual = tempfile.gettempdir()
    parent = "/tmp" if os.name == "posix" and (len(usual) > _LONGEST_FOLDER or {" ", ":"} & set(usual)) else usual
    with tempfile.TemporaryDirectory(prefix="cltriage-run-", dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        patcher = Patcher(patches, folder)
        recorder = Recorder(patcher, keep_all=watch.keep_all)
        environment = os.environ | ({"PYOPENCL_NO_CACHE": "1"} if watch.from_source else {})
        unwatched = reports = None
        with contextlib.ExitStack() as stack:
            if watch.debug:
                reports = stack.enter_context(_oclgrind(folder, environment))
            try:
                layer = layer_library(folder)
                state.create(folder)
                stack.enter_context(messages.listening(folder, recorder.answer))
                loader.apply(environment, loader.layer_variables(layer, folder, environment))
            except LayerError as error:
                unwatched = str(error)
            except OSError as error:
                unwatched = f"The OpenCL layer could not be set up: {error}."
            ending = process.run(watch.command, environment, stdin)
        recording = Recording(
            Path(watch.command[0]).name, ending, unwatched, oclgrind=reports.text() if reports else None
        )
        recorder.add_to(recording)
        if not unwatched and not state.read_into(recording, folder, recorder.devices):
            recording.unwatched = _NOT_LOADED
    return recording, patcher.applied


@contextlib.contextmanager
def _oclgrind(folder: Path, environment: dict[str, str]) -> Iterator[Excerpt]:
    """Oclgrind empties its log for each new context, so it is given a named pipe."""
    variables = loader.oclgrind_variables(folder)
    if variables is None:
        raise process.StartError("--debug needs Oclgrind. Debian and conda-forge have it as `oclgrind`.", 2)
    log, reports = folder / "oclgrind.log", Excerpt()
    os.mkfifo(log)
    loader.apply(environment, variables | {"OCLGRIND_LOG": str(log)})
    pipe = os.open(log, os.O_RDWR)

    def read() -> None:
        while not (data := os.read(pipe, 1 << 16)).endswith(b"\0"):
            reports.add(data)
        reports.add(data[:-1])

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    try:
        yield reports
    finally:
        os.write(pipe, b"\0")
        thread.join()
        os.close(pipe)
