"""A real PostgreSQL server on loopback, for as long as the tests run."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def _binaries():
    """The folder of the newest server installed. Debian keeps it off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    if not initdb:
        pytest.skip("needs a PostgreSQL server (initdb)")
    return Path(initdb).resolve().parent


class Postgres:
    """A server with a folder and a port of its own, which `stop` and `start` keep."""

    def __init__(self):
        self._bin = _binaries()
        self._psycopg = pytest.importorskip("psycopg", reason="needs the postgres extra")
        self._folder = Path(tempfile.mkdtemp(prefix="cltriage-pg-"))
        self._as = {"cwd": self._folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self._folder, "nobody")
            self._as |= {"user": "nobody", "extra_groups": []}
        self._names = (f"test_{number}" for number in itertools.count())
        self._process = None
        self.port = free_port()
        command = [self._bin / "initdb", "-D", "data", "-U", "cltriage", "-A", "trust", "-E", "UTF8", "--no-locale"]
        subprocess.run([*command, "--no-sync"], check=True, capture_output=True, **self._as)

    def url(self, name):
        return f"postgresql://cltriage@127.0.0.1:{self.port}/{name}"

    def start(self):
        """Start the server, unless it runs, and wait until it answers."""
        if self._process:
            return
        options = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "shared_buffers=32MB"]
        command = [self._bin / "postgres", "-D", "data", "-p", str(self.port), *(f"--{item}" for item in options)]
        log = self._folder / "log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(command, stdout=output, stderr=output, **self._as)
        deadline = time.monotonic() + 120
        while True:
            try:
                self.execute("SELECT 1")
                return
            except self._psycopg.OperationalError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"PostgreSQL did not start:\n{log.read_text()}")
                time.sleep(0.05)

    def stop(self, *, crash=False):
        """Stop the server and drop its clients. After a crash, the next start has to recover."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(120)
            self._process = None

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def execute(self, statement):
        with self._psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def create_database(self, template="template0"):
        """The URL of a new database."""
        name = next(self._names)
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def remove(self):
        self.stop(crash=True)
        shutil.rmtree(self._folder, ignore_errors=True)
