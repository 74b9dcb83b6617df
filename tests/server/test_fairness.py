"""One address does not hold what everyone shares. The other client comes from a second loopback address."""

import gzip
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest

from app.http import body_slots
from tests.support.api import API, build_log, problem
from tests.support.server import bearer, client, serve, token

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8 on the loopback device")

MIB = 1024 * 1024


def padded(size):
    return (build_log() + "[ 42%] Building part.o\n" * (size // 23)).encode()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("site"), REPRODUCE="off", LARGE_PASTE_QUEUE="1") as server:
        yield server


@pytest.fixture
def other(server):
    transport = httpx.HTTPTransport(local_address="127.0.0.2")
    with httpx.Client(base_url=server.url, transport=transport, timeout=120, trust_env=False) as http:
        yield http


@pytest.mark.parametrize("start", [gzip.compress(b"a log")[:12], b"x" * (MIB + 100_000)], ids=["gzip", "large"])
def test_stalled_uploads_hold_up_nobody_else(server, other, start):
    address = urlsplit(server.url)
    with ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection((address.hostname, address.port))) for _ in range(6)]
        assert len(stalled) > body_slots.SLOTS
        for connection in stalled:
            connection.sendall(
                f"POST {API}/reports HTTP/1.1\r\nHost: site\r\nContent-Length: {2 * MIB}\r\n\r\n".encode()
            )
            connection.sendall(start)
        for body in (gzip.compress(padded(100)), padded(MIB + 100)):
            assert other.post(f"{API}/diagnose", content=body).status_code == 200
        for connection in stalled:  # They were not timed out first.
            with pytest.raises(BlockingIOError):
                connection.recv(1, socket.MSG_DONTWAIT)


def test_many_large_pastes_from_one_address_take_turns(server, other):
    with ThreadPoolExecutor(4) as pool:
        many = [pool.submit(server.http.post, f"{API}/diagnose", content=padded(400_000)) for _ in range(4)]
        many[0].result()
        assert other.post(f"{API}/reports", content=padded(70_000)).status_code == 201
    assert [each.result().status_code for each in many] == [200] * 4


def test_an_address_stores_only_so_much_a_day(tmp_path):
    packed = gzip.compress(padded(600_000))
    with client(tmp_path, REPRODUCE="off", RATE_LIMIT="120", DAILY_MIB="1") as http:
        report = http.post(f"{API}/reports", content=packed).json()
        assert "1 MiB a day" in problem(http.post(f"{API}/reports", content=packed), 429)
        assert http.post("/", files={"files": ("log.gz", packed)}).status_code == 429
        more = {"json": {"add_text": padded(600_000).decode()}, "headers": {"X-Edit-Token": report["edit_token"]}}
        assert http.patch(f"{API}/reports/{report['id']}", **more).status_code == 429
        assert http.post(f"{API}/reports", content=padded(100)).status_code == 201
        assert http.post(f"{API}/reports", content=packed, headers=bearer(token(http.ctx))).status_code == 201
