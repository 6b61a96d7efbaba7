"""Keeps the number of connections under its limit, and notices when a client has gone."""

import asyncio
import json
from collections.abc import Awaitable
from typing import TypeVar

from starlette.requests import Request
from uvicorn.protocols.http.h11_impl import H11Protocol

from gridsolve.web.refusals import Refusal

Result = TypeVar("Result")

ACCEPTED_AT_ONCE = 4
"""A connection takes a file some turns of the event loop before it is counted, so few may be on
their way.
"""


def protocol_for(most: int) -> type[asyncio.Protocol]:
    """Return an HTTP protocol for Uvicorn that keeps at most `most` connections.

    At the limit, the connection that has been silent longest is closed to make room. If all are
    busy, the new one is refused.
    """
    refusal = _refusal(most)
    # An ordered set of the open connections, the least recently used first.
    by_last_use: dict[H11Protocol, None] = {}

    class LimitedProtocol(H11Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            if len(by_last_use) >= most:
                idle = next(filter(_is_idle, by_last_use), None)
                if idle is None:
                    transport.write(refusal)
                    return transport.close()
                del by_last_use[idle]
                idle.transport.abort()
            by_last_use[self] = None

        def on_response_complete(self) -> None:
            if self in by_last_use:
                by_last_use[self] = by_last_use.pop(self)
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            by_last_use.pop(self, None)
            super().connection_lost(exc)

    return LimitedProtocol


def _is_idle(connection: H11Protocol) -> bool:
    return connection.cycle is None or connection.cycle.response_complete


def _refusal(most: int) -> bytes:
    """Return the whole HTTP response for a connection that is past the limit."""
    body = json.dumps(
        {"error": f"The server has its limit of {most} connections. Try again shortly."}
    )
    lines = [
        "HTTP/1.1 503 Service Unavailable",
        "content-type: application/json",
        "connection: close",
        "retry-after: 2",
        f"content-length: {len(body)}",
        "",
        body,
    ]
    return "\r\n".join(lines).encode()


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


async def while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Await `work`, but cancel it if the client hangs up, which frees its place in a queue."""

    async def wait_for_hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working = asyncio.ensure_future(work)
    leaving = asyncio.ensure_future(wait_for_hang_up())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        raise Refusal(400, "The client has gone.")
    finally:
        working.cancel()
        leaving.cancel()
