"""JSON messages over a stream socket, each led by its length."""

import json
import os
import struct
from typing import Any

DESCRIPTOR = 3
"""A child's end of the socket."""
_LENGTH = struct.Struct("!I")


def encode(message: dict[str, Any]) -> bytes:
    """The bytes of one message."""
    body = json.dumps(message).encode()
    return _LENGTH.pack(len(body)) + body


def decode(data: bytes | bytearray) -> dict[str, Any] | None:
    """The message that `data` begins with, or None while it is incomplete. Raises ValueError if it is none."""
    if len(data) < _LENGTH.size or len(data) < (end := _LENGTH.size + _LENGTH.unpack_from(data)[0]):
        return None
    try:
        message = json.loads(data[_LENGTH.size : end])
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(message, dict):
        raise ValueError("not a JSON object")
    return message


def send(descriptor: int, message: dict[str, Any]) -> None:
    """Write one message, blocking."""
    rest = memoryview(encode(message))
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def receive(descriptor: int) -> dict[str, Any] | None:
    """Read one message from a peer that sends one at a time, blocking. None once the peer has gone."""
    data = bytearray()
    while chunk := os.read(descriptor, 1 << 16):
        data += chunk
        if (message := decode(data)) is not None:
            return message
    return None
