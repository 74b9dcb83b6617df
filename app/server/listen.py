"""Binds the port and runs an application on it until a signal asks it to stop."""

import asyncio
import contextlib
import ctypes
import errno
import gc
import platform
import signal
import socket
from collections.abc import Callable, Iterator

import uvicorn
from starlette.applications import Starlette

from app.server.connection import CloseUnread, HeaderTimeoutProtocol

MAX_HEAD_BYTES = 64 * 1024
SHUTDOWN_SECONDS = 20
_M_MMAP_THRESHOLD = -3
_ADVICE = {
    errno.EADDRINUSE: "the port is already in use. Stop what listens there, or choose another with --port",
    errno.EACCES: "this user may not open that port. Choose one above 1023 with --port",
    errno.EADDRNOTAVAIL: "this machine has no such address. Use --host 127.0.0.1, or 0.0.0.0 for every address",
}


class ListenError(Exception):
    """The address cannot be listened on. The message says why."""


def bind(host: str, port: int) -> socket.socket:
    """A socket bound to the address. Binding comes first, so that a second server fails before it touches the data."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    except (socket.gaierror, UnicodeError):
        raise ListenError(f"cannot listen on {host}: no such host name or address.") from None
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    try:
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        raise ListenError(f"cannot listen on {host}:{port}: {_ADVICE.get(error.errno or 0, error)}.") from None


def url_of(listener: socket.socket) -> str:
    """Where a bound socket is reached."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(app: Starlette, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in progress and stop the background work."""
    config = uvicorn.Config(
        CloseUnread(app),
        http=HeaderTimeoutProtocol,  # It is h11's: uvicorn's other parser buffers an endless URL or header.
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        ws="none",
        lifespan="off",  # uvicorn would turn a bad setting into a logged traceback, so `_live` runs it.
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # Longer than common proxies keep an idle connection, so that they close it first.
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    _return_large_blocks()
    server = _Server(config, on_ready)
    with _signals_to(server), asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(_live(app, server, listener))


async def _live(app: Starlette, server: uvicorn.Server, listener: socket.socket) -> None:
    async with app.router.lifespan_context(app):
        gc.freeze()  # What start-up made stays, and a request's objects seldom live to be worth a collection.
        gc.set_threshold(10_000)
        await server.serve([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()


def _return_large_blocks() -> None:
    """Left alone, glibc raises its threshold after the first large paste and from then on keeps such blocks."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 512 * 1024)


@contextlib.contextmanager
def _signals_to(server: uvicorn.Server) -> Iterator[None]:
    """uvicorn raises the signal again once it has stopped, which would end us before the background work has."""
    before = {number: signal.signal(number, server.handle_exit) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
