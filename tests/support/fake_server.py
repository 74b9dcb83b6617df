"""An HTTP server on loopback that plays a tracker, records what it is asked, and misbehaves on demand."""

import json
import re
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def json(self):
        return json.loads(self.body)


class Answer(Exception):
    """A reply. A handler returns or raises one; `data` is bytes or JSON."""

    def __init__(self, status, data=b"", headers=None):
        self.status, self.data, self.headers = status, data, headers or {}


@dataclass
class Fault:
    method: str
    path: str
    answer: Answer | None
    times: float
    done_anyway: bool = False
    gate: threading.Event | None = None


def route(method, path):
    """Marks a method of a `FakeServer` as the handler of a path. The pattern's groups become its arguments."""

    def mark(handler):
        handler.route = method, re.compile(path)
        return handler

    return mark


class FakeServer:
    """Use it in `with`: leaving fails the test if any request broke the tracker's rules."""

    def __init__(self):
        self.requests, self.violations, self._faults = [], [], []
        self.lock = threading.RLock()
        self._routes = [getattr(self, name) for name in dir(type(self)) if hasattr(getattr(type(self), name), "route")]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for fault in self._faults:
            if fault.gate:
                fault.gate.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "\n".join(self.violations)

    def forget(self):
        """Drop what an earlier test asked and arranged."""
        self.requests, self.violations, self._faults = [], [], []

    def fail(self, method, path, status, message="Failed", headers=None, *, times=1, done_anyway=False):
        """Answer the next matching requests with an error; with `done_anyway`, after carrying them out."""
        fault = Fault(method, path, Answer(status, {"message": message}, headers), times, done_anyway)
        self._faults.append(fault)
        return fault

    def stall(self, method, path):
        """Carry out the next matching request, but hold back its reply until the returned event is set."""
        gate = threading.Event()
        self._faults.append(Fault(method, path, None, 1, True, gate))
        return gate

    def asked(self, method, path=""):
        """The requests so far whose method and path match these patterns."""
        return [r for r in list(self.requests) if re.fullmatch(method, r.method) and re.search(path, r.path)]

    @property
    def writes(self):
        return [r for r in self.asked("POST|PATCH|PUT|DELETE") if "access_tokens" not in r.path]

    def admit(self, request):
        """Check what every request must have. May raise an `Answer`, and may shorten the path."""

    def handle(self, request):
        with self.lock:
            fault = next(
                (f for f in self._faults if f.times and f.method == request.method and re.search(f.path, request.path)),
                None,
            )
            if fault:
                fault.times -= 1
            answer = self._dispatch(request) if not fault or fault.done_anyway else None
            self.requests.append(request)
        if fault and fault.gate:
            fault.gate.wait()
        return (fault and fault.answer) or answer

    def _dispatch(self, request):
        try:
            self.admit(request)
            for handler in self._routes:
                method, pattern = handler.route
                if method == request.method and (match := pattern.fullmatch(request.path)):
                    return handler(request, *map(unquote, match.groups()))
            raise AssertionError("the tracker has no such route")
        except Answer as answer:
            return answer
        except Exception:
            self.violations.append(f"{request.method} {request.path}\n{traceback.format_exc()}")
            return Answer(400, {"message": "The request breaks the tracker's rules."})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The client was killed, or has read enough.
            super().handle()

    def serve(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.fake.handle(Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body))
        raw = isinstance(answer.data, bytes)
        data = answer.data if raw else json.dumps(answer.data).encode()
        self.send_response(answer.status)
        kind = "application/octet-stream" if raw else "application/json; charset=utf-8"
        for name, value in ({"content-type": kind, "content-length": len(data)} | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass
