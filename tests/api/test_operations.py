"""Running the service: starting and stopping it, its probes, metrics and logs, and a database that is in trouble."""

import json
import logging
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.server.logs import JsonFormatter, TextFormatter
from app.services.reports import diagnose
from benchmarks.serving import CLTRIAGE, environment
from tests.support import compilers
from tests.support.api import API, build_log, editor, problem, submit
from tests.support.server import bearer, client_of, eventually, serve


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("site")


@pytest.fixture(scope="module")
def server(folder):
    with serve(folder, REPRODUCE="off", DATABASE_TIMEOUT=1, LOG_LEVEL="debug") as server:
        yield server


def cltriage(folder, *arguments, **settings):
    return subprocess.run([*CLTRIAGE, *arguments], env=environment(folder, **settings), capture_output=True, text=True)


def samples(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}


def test_probes_answer_get_and_head(server):
    for path in ("/healthz", "/readyz"):
        assert server.http.get(path).json() == {"status": "ok"}
        head = server.http.head(path)
        assert (head.status_code, head.content) == (200, b"")


def test_metrics_count_by_route_and_leave_private_reports_out(server):
    submit(server.http)
    before = samples(server.http)
    reports = [submit(server.http), submit(server.http, private=True)]
    for report in reports:
        server.http.get(f"{API}/reports/{report['id']}")
        server.http.request("PROPFIND", f"/{report['id']}")
    after = samples(server.http)
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    assert grown["cltriage_http_requests_total", "POST", f"{API}/reports", "201"] == 2
    assert grown["cltriage_http_requests_total", "GET", f"{API}/reports/{{report_id}}", "200"] == 2
    assert grown["cltriage_http_requests_total", "OTHER", "none", "404"] == 2
    assert (grown["cltriage_reports",], grown["cltriage_issues", "open"], after["cltriage_database_up",]) == (1, 1, 1)
    assert not any(report["id"] in str(after) for report in reports)


def test_logs_are_json_and_hold_no_secret_paste_or_report_id(server):
    secret = server.token()
    report = submit(server.http, build_log("pasted_word"), bearer(secret), private=True, title="pasted_word")
    server.http.patch(f"{API}/reports/{report['id']}", json={"add_text": "pasted_word"}, headers=editor(report))
    server.http.post(f"{API}/reports", json={"pasted_word": 1})
    for path in (report["url"], f"{report['url']}/nothing", "/issues?q=pasted_word"):
        last = server.http.get(path)
    log = eventually(lambda: last.headers["x-request-id"] in server.log() and server.log())
    for word in (secret, report["id"], report["edit_token"], "pasted_word"):
        assert word not in log
    greeting = ("listening on", "its first maintainer", " token create ")
    entries = [json.loads(line) for line in log.splitlines() if not any(words in line for words in greeting)]
    (entry,) = [entry for entry in entries if entry.get("id") == last.headers["x-request-id"]]
    assert entry.items() >= {"level": "info", "method": "GET", "route": "/issues", "status": 200}.items()


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()], ids=["json", "text"])
def test_a_crash_is_a_500_whose_log_says_where_but_quotes_nothing(http, monkeypatch, caplog, formatter):
    monkeypatch.setattr(diagnose, "diagnose", lambda ctx, caller, text, **_: {}[text])
    response = http.post(f"{API}/diagnose", content="pasted_word")
    assert "pasted_word" not in problem(response, 500)
    logging.getLogger("library").warning("Lost \x1b[2J %s", "postgresql://app:hunter2@db/cltriage")
    log = "\n".join(formatter.format(record) for record in caplog.records)
    assert response.headers["x-request-id"] in formatter.format(caplog.records[0])
    assert "KeyError" in log and "in <lambda>" in log and "postgresql://" in log
    assert "pasted_word" not in log and "hunter2" not in log and "\x1b" not in log


def test_a_locked_database_is_a_503_and_reading_goes_on(server, folder):
    report = submit(server.http)
    with closing(sqlite3.connect(folder / "cltriage.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        response = server.http.post(f"{API}/reports", content=build_log())
        assert "locked" in problem(response, 503)
        assert response.headers["retry-after"]
        assert server.http.get(report["url"]).status_code == 200
    assert submit(server.http)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's prlimit")
def test_a_disk_that_takes_no_more_is_a_503_and_nothing_is_lost(server):
    import resource

    kept = submit(server.http)
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        assert "disk is full" in problem(server.http.post(f"{API}/reports", content=build_log()), 503)
        page = server.http.post("/", data={"text": build_log("typed_word")})
        assert page.status_code == 503 and "typed_word" in page.text
        assert server.http.post(f"{API}/diagnose", content=build_log()).status_code == 200
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
    assert server.http.get(kept["url"]).status_code == 200
    assert submit(server.http)


def test_without_its_database_the_service_is_alive_but_not_ready(make_ctx, postgres, postgres_url):
    http = client_of(make_ctx(database_url=postgres_url, database_timeout=2))
    postgres.stop()
    assert "cannot be reached" in problem(http.get("/readyz"), 503)
    problem(http.post(f"{API}/reports", content=build_log()), 503)
    assert http.get("/healthz").status_code == 200
    assert samples(http)["cltriage_database_up",] == 0
    postgres.start()
    assert http.get("/readyz").status_code == 200


def test_a_stopping_server_finishes_the_request_in_progress(tmp_path):
    body = build_log().encode()
    head = f"POST {API}/reports HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
    with serve(tmp_path) as server:
        address = ("127.0.0.1", urlsplit(server.url).port)

        def refuses_newcomers():
            with socket.socket() as probe:
                return probe.connect_ex(address) != 0

        with socket.create_connection(address, timeout=60) as connection:
            connection.sendall(head.encode())
            assert b"100 Continue" in connection.recv(100)
            server.process.terminate()
            eventually(refuses_newcomers)
            connection.sendall(body)
            assert b"201 Created" in connection.recv(100)
        assert server.process.wait(120) == 0
        assert '"level": "error"' not in server.log()
    assert not (tmp_path / "cltriage.db-wal").exists(), "the database was closed"


def test_a_busy_port_is_named_before_any_data_is_touched(server, tmp_path):
    port = urlsplit(server.url).port
    result = cltriage(tmp_path, "serve", "--port", str(port))
    assert result.returncode == 2
    assert result.stderr.startswith(f"cltriage serve: cannot listen on 127.0.0.1:{port}: the port is already in use")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("setting", [{"RATE_LIMIT": "fast"}, {"BROKER_URL": "nonsense"}], ids=str)
def test_a_bad_setting_is_named_without_a_traceback(tmp_path, setting):
    result = cltriage(tmp_path, "serve", "--port", "0", **setting)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith(f"cltriage serve: CLTRIAGE_{next(iter(setting))} ")
    assert "Traceback" not in result.stderr


def test_doctor_passes_a_default_installation(tmp_path):
    compilers.toolchain("pocl")
    result = cltriage(tmp_path, "doctor", "--json")
    checks = {check["name"]: check for check in json.loads(result.stdout)}
    assert {"database", "sandbox", "targets", "broker", "trackers"} <= set(checks)
    assert "pocl" in checks["targets"]["detail"]
    assert result.returncode == 0


def test_doctor_names_each_fault_and_no_password(tmp_path):
    (tmp_path / "broken.toml").write_text("title =")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{unused.getsockname()[1]}"
        settings = {
            "FAMILIES_DIR": tmp_path,
            "BROKER_URL": f"redis://:hunter2@{nowhere}/0",
            "GITHUB_API_URL": f"http://{nowhere}",
            "GITHUB_TOKEN": "hunter2",
            "GITHUB_REPOS": "acme/*",
            "GITHUB_WEBHOOK_SECRET": "hunter2",
        }
        result = cltriage(tmp_path, "doctor", **settings)
        no_database = cltriage(tmp_path, "doctor", DATABASE_URL=f"postgresql://app:hunter2@{nowhere}/cltriage")
    failed = {line.split()[1].lower() for line in result.stdout.splitlines() if line.startswith("FAIL")}
    assert failed == {"families", "broker", "github"}
    assert no_database.stdout.startswith("FAIL database")
    assert (result.returncode, no_database.returncode) == (1, 1)
    assert "hunter2" not in result.stdout + result.stderr + no_database.stdout + no_database.stderr
