"""Runs `cltriage serve` as a process and sends it requests. Shared by the benchmarks and the tests."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

CLTRIAGE = (sys.executable, "-I", "-m", "app.cli")
CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "logs.jsonl"
START_SECONDS = 120


@dataclass
class Server:
    """A server's process, its address and its output."""

    process: subprocess.Popen[bytes]
    log_file: Path
    url: str = ""

    def log(self) -> str:
        """All that it has printed."""
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def memory(self, figure: str = "VmRSS") -> int:
        """The process's resident bytes on Linux: now, or at their peak with "VmHWM"."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{figure}:")[1].split()[0]) * 1024

    def kill(self) -> None:
        """End it as `kill -9` does."""
        self.process.kill()
        self.process.wait()

    def stop(self) -> int:
        """Ask it to stop, and return its exit status."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        except subprocess.TimeoutExpired:
            self.kill()
            raise


def environment(folder: Path, **settings: object) -> dict[str, str]:
    """The variables of a site with its data in `folder` and no rate limit. `CLOSED="on"` sets `CLTRIAGE_CLOSED`."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLTRIAGE_")}
    settings = {"DATA_DIR": folder, "RATE_LIMIT": "off"} | settings
    return inherited | {f"CLTRIAGE_{name}": str(value) for name, value in settings.items()}


@contextmanager
def serving(folder: Path, port: int = 0, **settings: object) -> Iterator[Server]:
    """`cltriage serve`, ready for requests. Port 0 is any free one."""
    with running([*CLTRIAGE, "serve", "--port", str(port)], environment(folder, **settings)) as server:
        yield server


@contextmanager
def running(command: Sequence[str], env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """Any command that prints "listening on URL" once it is ready."""
    with tempfile.TemporaryDirectory() as scratch:
        log_file = Path(scratch, "server.log")
        with log_file.open("ab") as log:
            process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        server = Server(process, log_file)
        try:
            server.url = _await_url(server)
            yield server
        finally:
            server.stop()


def _await_url(server: Server) -> str:
    deadline = time.monotonic() + START_SECONDS
    while not (found := re.search(r"listening on (http://\S+)\n", server.log())):
        if server.process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"The server did not start:\n{server.log()}")
        time.sleep(0.05)
    return found[1]


class Connection:
    """One kept-alive connection. It costs a fraction of httpx's time, which would blur a ratio on few cores."""

    def __init__(self, url: str) -> None:
        self._http = http.client.HTTPConnection(urlsplit(url).netloc, timeout=300)

    def send(self, method: str, path: str, body: bytes | None = None) -> bytes:
        """The reply's body. Anything but success is an error, so a benchmark never times refusals."""
        self._http.request(method, path, body, {"Content-Type": "application/json"} if body else {})
        response = self._http.getresponse()
        reply = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path} gave {response.status}: {reply[:300]!r}")
        return reply

    def seconds(self, method: str, path: str, body: bytes | None = None) -> float:
        """How long one request takes."""
        start = time.perf_counter()
        self.send(method, path, body)
        return time.perf_counter() - start

    def close(self) -> None:
        """Hang up."""
        self._http.close()


def encode(**fields: Any) -> bytes:
    """A JSON body."""
    return json.dumps(fields).encode()


def post_rate(url: str, path: str, bodies: Sequence[bytes], clients: int) -> float:
    """Requests a second when `clients` connections share out `bodies`."""

    def post(share: Sequence[bytes]) -> None:
        with closing(Connection(url)) as connection:
            for body in share:
                connection.send("POST", path, body)

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(post, [bodies[first::clients] for first in range(clients)]))
    return len(bodies) / (time.perf_counter() - start)


def corpus_texts(path: Path = CORPUS) -> list[str]:
    """The `text` of each line of a JSON Lines file."""
    if not path.exists():
        raise SystemExit(f"This benchmark needs logs, as JSON Lines with a `text` field, in {path}.")
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines if line.strip()]
