"""The whole application for a test: in this process, or as a real `cltriage serve`.

Settings are `CLTRIAGE_*` names without the prefix, as in `client(tmp_path, CLOSED="on")`. The rate limit is off unless
a test sets it.
"""

import socket
import time
import warnings
from contextlib import contextmanager

import httpx

from app.server import create_app
from app.services import tokens
from app.services.access import Caller
from app.services.context import open_context
from benchmarks import serving

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Starlette would rather have httpx2; the product uses httpx.
    from starlette.testclient import TestClient


def token(ctx, role="maintain", name=None):
    """A new token's secret."""
    return tokens.create(ctx, Caller.operator(), name or f"{role}-{time.monotonic_ns()}", role).secret


def bearer(secret):
    """The header that presents a token."""
    return {"Authorization": f"Bearer {secret}"}


def client_of(ctx, address="192.0.2.1"):
    """A client of an application on `ctx`. Its background workers run only inside `with`."""
    http = TestClient(create_app(ctx), client=(address, 50000), follow_redirects=False)
    http.ctx = ctx
    return http


@contextmanager
def client(folder, **settings):
    """A client of an application in this process, with its background workers running. It has `.ctx`."""
    with open_context(serving.environment(folder, **settings)) as ctx, client_of(ctx) as http:
        yield http


class Server(serving.Server):
    """A real server. `http` is a client for it."""

    def __init__(self, started, http, environ):
        super().__init__(started.process, started.log_file, started.url)
        self.http = http
        self.environ = environ

    def token(self, role="maintain"):
        """A new token's secret."""
        with open_context(self.environ) as ctx:
            return token(ctx, role)


@contextmanager
def serve(folder, port=0, **settings):
    """`cltriage serve` in a process of its own, on any free port unless one is given."""
    with (
        serving.serving(folder, port, **settings) as started,
        httpx.Client(base_url=started.url, timeout=120, trust_env=False) as http,
    ):
        yield Server(started, http, serving.environment(folder, **settings))


def free_port():
    """A port that was free a moment ago, for a server that must know its address before it starts."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(look, seconds=120):
    """The first true result of `look()`."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return seen
