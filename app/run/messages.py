"""Receives what `layer/programs.c` sends, and answers it."""

import contextlib
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from app.run.model import Device

Answer = Callable[[list[bytes]], bytes | None]
_LENGTH = struct.Struct("Q")
_NAME_AND_VERSION = struct.Struct("I64s")
_SECONDS = 30


@contextlib.contextmanager
def listening(folder: Path, answer: Answer) -> Iterator[None]:
    """Give each message's fields to `answer`, one message at a time, and send back what it returns."""
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(folder / "socket"))
        server.listen(socket.SOMAXCONN)
        thread = threading.Thread(target=_serve, args=(server, answer), daemon=True)
        thread.start()
        try:
            yield
        finally:
            server.shutdown(socket.SHUT_RDWR)
            thread.join()


def number(field: bytes) -> int:
    """A field as an integer."""
    return int.from_bytes(field, "little", signed=True)


def text(field: bytes) -> str:
    """A field as a string of the driver's, which ends at its first NUL."""
    return field.partition(b"\0")[0].decode(errors="replace").strip()


def source(field: bytes) -> str:
    """A field as source or options, in the form from which the worker gives a compiler the very same bytes."""
    return field.decode(errors="surrogateescape").replace("\0", "\u2400")


def device(fields: list[bytes]) -> Device:
    """A device, from its fields in the order in which they are sent."""
    facts: dict[str, Any] = {name: read(field) for (name, read), field in zip(_DEVICE.items(), fields, strict=False)}
    return Device(**facts)


def _sizes(field: bytes) -> tuple[int, ...]:
    return tuple(size for (size,) in _LENGTH.iter_unpack(field))


def _versions(field: bytes) -> tuple[str, ...]:
    return tuple(f"{packed >> 22}.{packed >> 12 & 0x3FF}" for packed, _ in _NAME_AND_VERSION.iter_unpack(field))


def _names(field: bytes) -> tuple[str, ...]:
    return tuple(text(name) for _, name in _NAME_AND_VERSION.iter_unpack(field))


_DEVICE: dict[str, Callable[[bytes], object]] = {
    **dict.fromkeys(("library", "platform", "platform_version"), text),
    **dict.fromkeys(("type", "max_work_group_size"), number),
    "max_work_item_sizes": _sizes,
    **dict.fromkeys(("address_bits", "max_allocation", "images", "global_memory", "local_memory", "compiler"), number),
    **dict.fromkeys(("name", "driver_version", "version", "extensions", "c_version"), text),
    "c_versions": _versions,
    "features": _names,
}


def _serve(server: socket.socket, answer: Answer) -> None:
    """The socket is closed however this ends, so that no program waits for an answer that will not come."""
    with contextlib.suppress(OSError):
        try:
            while True:
                # A message is cut short when its sender dies.
                with server.accept()[0] as connection, contextlib.suppress(OSError, ValueError, struct.error):
                    connection.settimeout(_SECONDS)
                    if (reply := answer(_fields(connection))) is not None:
                        connection.sendall(_LENGTH.pack(len(reply)) + reply)
        finally:
            server.shutdown(socket.SHUT_RDWR)
            while True:
                server.accept()[0].close()


def _fields(connection: socket.socket) -> list[bytes]:
    fields = []
    with connection.makefile("rb") as stream:
        while head := stream.read(_LENGTH.size):
            (length,) = _LENGTH.unpack(head)
            fields.append(stream.read(length))
            if len(fields[-1]) < length:
                raise ValueError("The message ends in the middle of a field.")
    return fields
