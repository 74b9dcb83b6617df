"""A real Valkey or Redis server on loopback, and real `cltriage worker` processes."""

import os
import subprocess
import time

import pytest

from app.settings import variable
from tests.support.needs import CLTRIAGE, program
from tests.support.postgres import free_port

PASSWORD = "hunter2-broker"


def until(condition, seconds=120, what=None):
    """The first true value of `condition()`, polled."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Timed out: {what() if what else condition}")
        time.sleep(0.05)
    return value


class Process:
    """A program that can be killed and started again, with its output in a file."""

    def __init__(self, command, folder, name, environment=None):
        self._command, self._folder, self._log = command, folder, folder / f"{name}.log"
        self._environment = os.environ | (environment or {})
        self.process = None

    def start(self):
        with self._log.open("ab") as output:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder, env=self._environment, stdout=output, stderr=output
            )
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Ask it to end, and return its exit status."""
        self.process.terminate()
        return self.process.wait(120)

    def log(self):
        return self._log.read_text(errors="replace")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class BrokerServer(Process):
    """A broker with a password and no persistence, so a restart forgets everything."""

    def __init__(self, folder, names=("valkey-server", "redis-server")):
        pytest.importorskip("celery", reason="needs the celery extra")
        self._redis = pytest.importorskip("redis", reason="needs the celery extra")
        port = free_port()
        options = ["--port", str(port), "--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD]
        super().__init__([program(*names), *options], folder, "broker")
        self.url = f"valkey://:{PASSWORD}@127.0.0.1:{port}/0"
        self.client = self._redis.Redis(host="127.0.0.1", port=port, password=PASSWORD)

    def start(self):
        super().start()
        until(self._answers, what=self.log)
        return self

    def _answers(self):
        try:
            return self.client.ping()
        except self._redis.ConnectionError:
            return False


def worker(folder, broker_url, name="worker", slots=1, **settings):
    """A worker that knows the broker and nothing else. `settings` are by field name."""
    environment = {variable(field): str(value) for field, value in (settings | {"broker_url": broker_url}).items()}
    return Process([CLTRIAGE, "worker", "--slots", str(slots)], folder, name, environment)
