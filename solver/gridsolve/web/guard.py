"""What every request passes through: the limits on its size, and the headers that confine the pages."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal, response_for

_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-cache"),
]


class Guard:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limits = app, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            unread = [await self._whole_request(scope, receive)]
        except Refusal as refusal:
            response = response_for(refusal)
            response.headers["connection"] = "close"  # so the rest of the body is never read
            return await response(scope, receive, send_with_headers)

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        if unread[0]["type"] == "http.request":
            await self._app(scope, receive_again, send_with_headers)

    async def _whole_request(self, scope: Scope, receive: Receive) -> Message:
        """Counts the bytes as they come, since a chunked body declares no length."""
        limits, body = self._limits, b""
        if len(scope["path"]) + len(scope["query_string"]) > limits.address_bytes:
            raise Refusal(414, f"An address may have at most {limits.address_bytes:,} bytes.")
        try:
            async with asyncio.timeout(limits.body_seconds):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    if len(body) > limits.body_bytes:
                        raise Refusal(413, f"A request body may have at most {limits.body_bytes:,} bytes.")
                    if not message.get("more_body"):
                        return {"type": "http.request", "body": body}
        except TimeoutError:
            raise Refusal(408, f"A request body must arrive within {limits.body_seconds:g} seconds.") from None
        return message
