"""Oversized, endless and compressed bodies on a real server whose memory is capped."""

import gzip
import http.client
import json
import select
import socket
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.api import API, problem, submit
from tests.support.server import eventually, serve

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's prlimit and /proc")

MIB = 1024 * 1024
HEADROOM = 600 * MIB
"""For the threads' stacks too, which count against the cap though they are hardly touched."""
BOMB = gzip.compress(b"a" * 16 * MIB) * 256  # 4 GiB in 4 MiB


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    import resource

    with serve(tmp_path_factory.mktemp("site"), REPRODUCE="off") as server:
        submit(server.http)
        cap = server.memory("VmData") + HEADROOM
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
        yield server


@pytest.fixture
def server(capped):
    """Whatever a test sends, memory grows by no more than a few bodies, and the server works afterwards."""
    Path(f"/proc/{capped.process.pid}/clear_refs").write_text("5")  # Forget the peak so far.
    before = capped.memory()
    yield capped
    assert capped.memory("VmHWM") - before < 250 * MIB
    assert submit(capped.http)
    assert eventually(lambda: capped.memory() - before < 25 * MIB, 10), "and it is given back"


def connect(server, *lines):
    address = urlsplit(server.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=60)
    connection.sendall("\r\n".join(lines).encode())
    return connection


def post(server, path, *headers):
    return connect(server, f"POST {path} HTTP/1.1", "Host: site", *headers, "", "")


def reply(connection):
    with connection:
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, response.read().decode(), response.getheader("Connection")


def send_until_answered(connection, piece):
    """How many bytes an endless sender gets rid of before there is a reply."""
    sent = 0
    while not select.select([connection], [], [], 0)[0]:
        assert sent < 200 * MIB, "the server keeps reading"
        try:
            connection.sendall(piece)
        except ConnectionError:
            break
        sent += len(piece)
    return sent


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


@pytest.mark.parametrize("expect", [(), ("Expect: 100-continue",)])
def test_an_announced_size_is_refused_before_any_of_the_body(server, expect):
    status, body, connection = reply(post(server, f"{API}/reports", f"Content-Length: {10**12}", *expect))
    assert (status, connection) == (413, "close")
    assert "A paste may have 10 MiB" in json.loads(body)["detail"]


@pytest.mark.parametrize(
    ("path", "kind", "limit"),
    [
        (f"{API}/reports", "text/plain", 10),
        (f"{API}/diagnose", "application/json", 32),
        (f"{API}/issues/1/merge", "application/json", 1),
        ("/", "application/x-www-form-urlencoded", 32),
    ],
)
def test_an_endless_body_is_refused_at_its_limit(server, path, kind, limit):
    connection = post(server, path, "Transfer-Encoding: chunked", f"Content-Type: {kind}")
    connection.sendall(chunk(b"text="))
    assert send_until_answered(connection, chunk(b"x" * 65536)) < (limit + 40) * MIB
    assert reply(connection)[0] == 413


def test_a_sender_that_never_listens_is_cut_off(server):
    with post(server, f"{API}/nothing", "Transfer-Encoding: chunked") as connection, pytest.raises(ConnectionError):
        for _ in range(300):
            connection.sendall(chunk(b"x" * MIB))


def test_a_client_that_sends_everything_first_still_reads_the_refusal(server):
    request = urllib.request.Request(f"{server.url}{API}/reports", b"x" * 20 * MIB, {"Content-Type": "text/plain"})
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)


def test_an_endless_header_is_refused(server):
    with connect(server, "GET / HTTP/1.1", "X-Long: ") as connection:
        send_until_answered(connection, b"x" * 65536)
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize(
    "request_",
    [
        {"content": BOMB, "headers": {"Content-Encoding": "gzip", "Content-Type": "application/json"}},
        {"content": BOMB, "headers": {"Content-Encoding": "gzip", "Content-Type": "text/plain"}},
        {"content": BOMB},
        {"content": gzip.compress(BOMB), "headers": {"Content-Encoding": "gzip"}},
        {"files": {"text": ("build.log.gz", BOMB)}},
        {"files": [("text", ("build.log.gz", gzip.compress(b"a" * 9 * MIB)))] * 500},
    ],
    ids=["encoded-json", "encoded-text", "file", "twice", "upload", "many-uploads"],
)
def test_a_gzip_bomb_is_refused(server, request_):
    assert "MiB" in problem(server.http.post(f"{API}/reports", **request_), 413)


def test_json_that_would_swell_is_refused(server):
    body = b'{"text": [' + b"{}," * 10 * MIB + b"{}]}"
    response = server.http.post(f"{API}/reports", content=body, headers={"Content-Type": "application/json"})
    assert "values" in problem(response, 413)


@pytest.mark.parametrize("headers", [{"Content-Encoding": "gzip"}, {}], ids=["encoded", "file"])
def test_many_bombs_at_once_take_turns(server, headers):
    def send(_):
        return server.http.post(f"{API}/reports", content=BOMB[: MIB // 2], headers=headers).status_code

    with ThreadPoolExecutor(24) as pool:
        assert set(pool.map(send, range(24))) == {413}
