"""A connection that never finishes its headers is closed, and one that does is left alone."""

import asyncio

import pytest
import uvicorn
from starlette.responses import PlainTextResponse

from app.server import connection, listen

REQUEST = b"GET / HTTP/1.1\r\nHost: site\r\n\r\n"


async def slow_page(scope, receive, send):
    await asyncio.sleep(2 * connection.HEADER_SECONDS)
    await PlainTextResponse("the page")(scope, receive, send)


async def received_until_closed(first, drip):
    listener = listen.bind("127.0.0.1", 0)
    config = uvicorn.Config(slow_page, http=connection.HeaderTimeoutProtocol, lifespan="off", log_config=None)
    config.timeout_keep_alive = 600
    server = uvicorn.Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    reader, writer = await asyncio.open_connection(*listener.getsockname())
    writer.write(first)
    try:
        async with asyncio.timeout(20):
            page = await reader.readuntil(b"the page") if first == REQUEST else b""
            while not reader.at_eof() and not writer.is_closing():
                writer.write(drip)
                await asyncio.sleep(0.02)
        return page
    finally:
        writer.close()
        server.should_exit = True
        await serving


@pytest.mark.parametrize(
    ("first", "drip"), [(b"", b""), (b"GET / HTTP/1.1\r\nX: ", b"x"), (REQUEST, b"G")], ids=["silent", "slow", "second"]
)
def test_headers_have_a_deadline(monkeypatch, first, drip):
    monkeypatch.setattr(connection, "HEADER_SECONDS", 0.3)
    assert asyncio.run(received_until_closed(first, drip)).endswith(b"the page") == (first == REQUEST)
