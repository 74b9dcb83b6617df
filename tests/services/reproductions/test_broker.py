"""Jobs carried by Celery, on real brokers, to real `cltriage worker` processes."""

import base64
import json
import os
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from app import __version__
from app.cli import main
from app.services.access import Caller
from app.services.reports import queries
from app.services.reports.inputs import Submission
from app.services.reports.submit import submit
from app.services.reproductions import dispatcher, status
from app.settings import SettingsError
from tests.support.broker import PASSWORD, BrokerServer, until, worker
from tests.support.compilers import toolchain
from tests.support.ledger import ALPHA, BETA, descendants, ended, kernel, living, slow_kernel
from tests.support.needs import CLTRIAGE
from worker.queue.address import redis_url, require
from worker.queue.messages import Ticket

wire = pytest.importorskip("worker.queue.broker", reason="needs the celery extra")
remote = pytest.importorskip("worker.queue.celery_client", reason="needs the celery extra")


@pytest.fixture
def broker(tmp_path):
    with BrokerServer(tmp_path) as server:
        yield server


def send_kernel(ctx, source):
    return submit(ctx, Caller(), Submission(kernel=source))


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("valkey://:p%40ss@host:6380/2", "redis://:p%40ss@host:6380/2"),
        (" VALKEYS://host ", "rediss://host"),
        ("redis://[::1]:6379/", "redis://[::1]:6379/"),
    ],
)
def test_valkey_urls_are_accepted(given, used):
    assert redis_url(given) == used


@pytest.mark.parametrize("url", ["host:6379", "amqp://:secret@host", "redis://:secret/x@host", "redis://host/one"])
def test_another_url_is_refused_without_its_password(url):
    with pytest.raises(SettingsError, match="must look like redis://") as refusal:
        redis_url(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("option", ["sslmode=require", "socket_timeout=soon", "ssl_cert_reqs=maybe"])
def test_an_option_that_the_client_lacks_is_refused_at_the_start(option):
    require("valkeys://127.0.0.1/0?ssl_cert_reqs=required")
    with pytest.raises(SettingsError, match="an option after its"):
        require(f"valkeys://127.0.0.1/0?{option}")


def test_a_job_travels_as_json_on_its_targets_queue_and_can_be_begun_once(broker):
    ticket = Ticket("job", 1, 1, 600)
    with closing(remote.CeleryTransport(broker.url, lambda _: None)) as transport:
        transport.send(ticket, "alpha", {"source": kernel()})
    [message] = map(json.loads, broker.client.lrange(f"cltriage.{__version__}.alpha", 0, -1))
    assert message["content-type"] == "application/json"
    assert json.loads(base64.b64decode(message["body"]))[0][1] == {"source": kernel()}
    assert "__kernel" not in json.dumps(message["headers"])
    with closing(wire.Broker(broker.url)) as keys:
        assert [keys.take(ticket), keys.take(ticket), keys.take(replace(ticket, delivery=2))] == [True, False, False]


@pytest.mark.parametrize("name", ["BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "CONFIG_MODULE", "LOADER"])
def test_another_applications_celery_variables_are_ignored(monkeypatch, name):
    monkeypatch.setenv(f"CELERY_{name}", "memory://")
    with wire.celery_app("redis://127.0.0.1:1/3") as app:
        assert app.conf.broker_read_url == app.conf.broker_write_url == "redis://127.0.0.1:1/3"


def test_only_workers_of_this_version_count(broker):
    old = wire.Announcement("old", "0.0.0", 9, [BETA.to_dict()])
    with closing(wire.Broker(broker.url)) as keys:
        keys.announce(old)
        assert wire.fleet_of(keys.workers()).reason == f"No worker runs cltriage {__version__}."
        for name in ("one", "two"):
            keys.announce(wire.Announcement(name, __version__, 2, [ALPHA.to_dict()]))
        assert wire.fleet_of(keys.workers()).slots == {"alpha": 4}


def test_a_reproduction_and_doctor_say_when_there_is_no_worker_or_no_broker(make_ctx, broker):
    ctx = make_ctx(broker_url=broker.url, worker_wait_seconds=0)
    with dispatcher.running(ctx):
        assert ended(ctx, send_kernel(ctx, kernel())).reproduction.result.off == "No worker is connected."
        assert [check.name for check in status.checks(ctx) if not check.ok] == ["targets"]
        broker.kill()
        until(lambda: "cannot be reached" in status.targets(ctx).reason)
        assert "cannot be reached" in ended(ctx, send_kernel(ctx, kernel())).reproduction.result.off
    [failed] = [check for check in status.checks(ctx) if not check.ok]
    assert failed.name == "broker"
    assert PASSWORD not in failed.detail


def test_a_worker_on_redis_announces_itself_works_and_ends_its_job_before_it_leaves(make_ctx, tmp_path):
    pocl = toolchain("pocl").target.id
    with (
        BrokerServer(tmp_path, ["redis-server"]) as broker,
        worker(tmp_path, broker.url, targets=pocl, build_seconds=300, log_level="debug") as process,
        dispatcher.running(ctx := make_ctx(broker_url=broker.url, job_lease_seconds=600)),
    ):
        broker.client.rpush("cltriage:events", "not an event")
        failing = ended(ctx, send_kernel(ctx, "__kernel void k() { unheard_of = 1; }"))
        assert failing.diagnosis.findings[0].family == "undeclared-identifier"
        assert status.targets(ctx).workers == {pocl: 1}

        report = send_kernel(ctx, slow_kernel())
        until(lambda: queries.get_report(ctx, Caller(), report.id).reproduction.state == "running")
        started = descendants(process.process.pid)
        assert process.stop() == 0
        assert ended(ctx, report).reproduction.result.builds[0].verdict == "builds"
        assert broker.client.keys("cltriage:worker*") == []
    until(lambda: not living(started))
    assert "unheard_of" not in process.log()
    assert PASSWORD not in process.log()
    assert not (tmp_path / "data").exists()


def test_a_worker_says_what_keeps_it_from_starting(broker, monkeypatch, capsys):
    assert main(["worker"]) == 2
    assert "Set CLTRIAGE_BROKER_URL" in capsys.readouterr().err
    monkeypatch.setenv("CLTRIAGE_BROKER_URL", broker.url)
    assert main(["worker", "--check"]) == 1
    for setting, words in (
        ({"CLTRIAGE_BROKER_URL": broker.url.replace(PASSWORD, "wrong")}, "refuses this worker"),
        ({"CLTRIAGE_BROKER_URL": broker.url.replace(f":{PASSWORD}@", "")}, "needs a password"),
        ({"CLTRIAGE_TARGETS": "abacus"}, "can build nothing"),
    ):
        ran = subprocess.run([CLTRIAGE, "worker"], env=os.environ | setting, capture_output=True, text=True)
        assert (ran.returncode, words in ran.stderr) == (2, True), ran.stderr
