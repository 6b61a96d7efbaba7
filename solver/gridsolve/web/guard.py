"""The middleware that every request passes through.

It checks the request's host, limits its size, and adds headers that confine the pages.
"""

import asyncio
import ipaddress
import re
import socket
from collections import Counter
from collections.abc import Collection

from starlette.datastructures import Headers, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridsolve.core.text import quoted
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal, response_for

_BATCH_PATH = "/api/query"
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-cache"),
]


def machine_names(address: str) -> list[str]:
    """Return the names by which other machines may reach a server on this address."""
    if ipaddress.ip_address(address).is_loopback:
        return []
    name = socket.gethostname()
    short_name = name.partition(".")[0]
    return [name, short_name, f"{short_name}.local"]


class Guard:
    def __init__(self, app: ASGIApp, limits: Limits, hosts: Collection[str]) -> None:
        """`hosts` are the names that the server answers to, besides addresses and `localhost`."""
        self._app = app
        self._limits = limits
        self._hosts = {_host_name(host) for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            self._check_host(scope)
            unread = [await self._read_request(scope, receive)]
            _refuse_repeated_parameters(scope)
        except Refusal as refusal:
            response = response_for(refusal)
            response.headers["connection"] = "close"  # so the rest of the body is never read
            return await response(scope, receive, send_with_headers)

        async def replay_request() -> Message:
            return unread.pop() if unread else await receive()

        if unread[0]["type"] == "http.request":
            await self._app(scope, replay_request, send_with_headers)

    def _check_host(self, scope: Scope) -> None:
        """Refuse a request that names an unknown host.

        A foreign site could point its own name at this server, and then read its answers.
        """
        host = _host_name(Headers(scope=scope).get("host", "localhost"))
        if host not in self._hosts and not _needs_no_name_server(host):
            raise Refusal(
                400,
                f"This server does not answer to the host {quoted(host)}. "
                "See `serve --allow-host`.",
            )

    async def _read_request(self, scope: Scope, receive: Receive) -> Message:
        """Return the whole body as one message, or the message that the client has gone.

        The bytes are counted as they come, since a chunked body declares no length.
        """
        limits = self._limits
        body = b""
        most_bytes = limits.batch_bytes if scope["path"] == _BATCH_PATH else limits.body_bytes
        if len(scope["path"]) + len(scope["query_string"]) > limits.address_bytes:
            raise Refusal(414, f"An address may have at most {limits.address_bytes:,} bytes.")
        try:
            async with asyncio.timeout(limits.body_seconds):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    if len(body) > most_bytes:
                        raise Refusal(413, f"A request body may have at most {most_bytes:,} bytes.")
                    if not message.get("more_body"):
                        return {"type": "http.request", "body": body}
        except TimeoutError:
            raise Refusal(
                408, f"A request body must arrive within {limits.body_seconds:g} seconds."
            ) from None
        return message


def _refuse_repeated_parameters(scope: Scope) -> None:
    """Refuse a parameter that is given twice. A route would silently take only the last value."""
    counts = Counter(name for name, _ in QueryParams(scope["query_string"]).multi_items())
    for name, count in counts.items():
        if count > 1 and name != "set":  # It is given once for each parameter of a game.
            raise Refusal(
                400, f"The parameter {quoted(name)} is given {count} times. Give it once."
            )


def _host_name(header: str) -> str:
    """Return a host without its port, its final dot, or the brackets of an IPv6 address."""
    return re.sub(r":[0-9]*$", "", header).strip("[]").rstrip(".").lower()


def _needs_no_name_server(host: str) -> bool:
    """Return whether a host is an address or `localhost`, which no foreign site can redirect."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return True
