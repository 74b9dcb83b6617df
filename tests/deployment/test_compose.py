"""docker-compose.yml and the Dockerfile. No image is built: Compose checks the file, and its commands run here."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.support.broker import Process, until
from tests.support.compilers import toolchain
from tests.support.needs import CLTRIAGE, ROOT, program
from tests.support.postgres import free_port

PASSWORDS = {"POSTGRES_PASSWORD": "pgsecret", "VALKEY_PASSWORD": "vksecret"}


def compose_config(folder, passwords, *options):
    """Runs `docker-compose config` on a copy of the file, so that a developer's own .env has no say."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in passwords.items()))
    command = [program("docker-compose"), *options, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    ran = compose_config(tmp_path_factory.mktemp("compose"), PASSWORDS, "--profile", "gpu")
    assert (ran.returncode, ran.stderr) == (0, "")
    return json.loads(ran.stdout)


@pytest.fixture(scope="module")
def stages():
    """The Dockerfile's instructions, by stage."""
    parts = re.split(r"^FROM \S+ AS (\S+)$", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("name", PASSWORDS)
def test_no_password_has_a_default(tmp_path, name):
    ran = compose_config(tmp_path, PASSWORDS | {name: ""})
    assert ran.returncode != 0
    assert name in ran.stderr


def test_only_the_web_port_is_published_and_workers_get_no_database(config):
    services = config["services"]
    assert {name: service.get("profiles") for name, service in services.items()} == dict.fromkeys(
        ("web", "worker", "postgres", "valkey")
    ) | {"gpu-worker": ["gpu"]}
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert [name for name, service in services.items() if "volumes" in service] == ["postgres", "web"]
    for worker in (services["worker"], services["gpu-worker"]):
        assert list(worker["environment"]) == ["CLTRIAGE_BROKER_URL"]
        assert not worker["networks"].keys() & services["postgres"]["networks"].keys()
        assert all(config["networks"][network]["internal"] for network in worker["networks"])


def test_every_service_has_a_health_check_and_is_not_root(config, stages):
    for service in config["services"].values():
        assert service["healthcheck"]["test"][0] == "CMD"
        if "build" in service:
            stage = stages[service["build"]["target"]]
            assert re.findall(r"^USER (.*)", stage, re.MULTILINE) == ["10001"]
            assert json.loads(re.search(r"^CMD (.*)", stage, re.MULTILINE)[1]) == service["command"]
        else:
            assert service["user"] in ("postgres", "valkey")


def test_the_dockerfile_copies_only_what_exists_and_is_sent(stages):
    copied = [line.split()[:-1] for line in re.findall(r"^COPY (?!--from)(.*)", "".join(stages.values()), re.MULTILINE)]
    sent = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert sorted(path for paths in copied for path in paths) == sorted(sent)
    assert [path for path in sent if not (ROOT / path).exists()] == []


class Local:
    """Runs a service's own command and health check, with each of Compose's hosts and ports moved to loopback."""

    def __init__(self, services, folder, database_port):
        self._services, self._folder = services, folder
        self.ports = {"8000": free_port(), "6379": free_port(), "5432": database_port}
        postgres = Path(program("pg_isready")).parent
        self._base = {"PATH": os.pathsep.join([str(Path(CLTRIAGE).parent), os.environ["PATH"], str(postgres)])}
        self._base |= {"CLTRIAGE_TARGETS": toolchain("pocl").target.id, "no_proxy": "127.0.0.1"}

    def start(self, name, *extra):
        command = self._moved(self._services[name]["command"])
        return Process([*command, *extra], self._folder, name, self._environment(name))

    def healthy(self, name):
        command = self._moved(self._services[name]["healthcheck"]["test"][1:])
        return subprocess.run(command, env=os.environ | self._environment(name), capture_output=True).returncode == 0

    def _environment(self, name):
        values = self._services[name]["environment"]
        return self._base | dict(zip(values, self._moved(values.values()), strict=True))

    def _moved(self, words):
        words = [re.sub(r"(?<=@)(postgres|valkey)(?=:)|^0\.0\.0\.0$", "127.0.0.1", word) for word in words]
        return [re.sub(r"\b(8000|6379|5432)\b", lambda port: str(self.ports[port[0]]), word) for word in words]


def test_the_same_commands_as_processes_reproduce_a_kernel(config, postgres, tmp_path):
    program("valkey-server"), program("valkey-cli")
    pytest.importorskip("celery", reason="needs the celery extra")
    local = Local(config["services"], tmp_path, postgres.port)
    postgres.execute(f"CREATE DATABASE {config['services']['postgres']['environment']['POSTGRES_DB']}")
    assert [name for name in config["services"] if local.healthy(name)] == ["postgres"]
    with ExitStack() as stack:
        started = {
            "valkey": stack.enter_context(local.start("valkey", "--bind", "127.0.0.1")),
            "web": stack.enter_context(local.start("web")),
            "worker": stack.enter_context(local.start("worker")),
        }
        for name, process in started.items():
            until(lambda name=name: local.healthy(name), what=process.log)
        http = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{local.ports['8000']}", trust_env=False))
        made = http.post("/api/v1/reports", json={"kernel": "__kernel void k() { gain = 1; }"}, timeout=120).json()
        path = f"/api/v1/reports/{made['id']}"
        until(lambda: http.get(path, timeout=120).json()["reproduction"]["state"] == "done")
        assert http.get(path, timeout=120).json()["diagnosis"]["findings"][0]["family"] == "undeclared-identifier"
        assert [process.stop() for process in reversed(started.values())] == [0, 0, 0]
