"""Puts the application together, and serves it on a socket."""

import asyncio
import errno
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import uvicorn
from fastapi import FastAPI

import gridsolve
from gridsolve.core.text import quoted
from gridsolve.errors import BadInput, Unavailable
from gridsolve.storage.directory import DataDirectory
from gridsolve.web.arena.referee import Referee
from gridsolve.web.arena.routes import arena_routes
from gridsolve.web.arena.store import opened_store
from gridsolve.web.explorer import explorer_routes
from gridsolve.web.guard import Guard
from gridsolve.web.limits import Limits
from gridsolve.web.pages import add_pages
from gridsolve.web.refusals import answer_refusals, log
from gridsolve.web.tables import Tables

_GRACE_SECONDS = 5


def run(data: Path | None, host: str, port: int, announce: Callable[[str], None], limits: Limits | None = None) -> None:
    """Serve until interrupted. `announce` is given the address once the socket listens."""
    limits = limits or Limits()
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        writable = stack.enter_context(DataDirectory(data).or_temporary())
        tables, referee = Tables(data, writable.path, limits), None
        try:
            referee = Referee(stack.enter_context(opened_store(DataDirectory(data).path / "arena")), tables, limits)
        except BadInput as error:
            log.warning("The arena is unavailable. %s", error)
        server = _Server(tables, referee, limits)
        address, port = listener.getsockname()[:2]
        announce(f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}")
        server.run([listener])


def _build_app(tables: Tables, referee: Referee | None, limits: Limits) -> FastAPI:
    # FastAPI's own docs pages load their scripts from another host.
    app = FastAPI(title="gridsolve", version=gridsolve.__version__, docs_url=None, redoc_url=None)
    app.include_router(explorer_routes(tables, limits))
    app.include_router(arena_routes(referee, tables))
    add_pages(app)
    answer_refusals(app)
    app.add_middleware(Guard, limits=limits)
    return app


class _Server(uvicorn.Server):
    def __init__(self, tables: Tables, referee: Referee | None, limits: Limits) -> None:
        config = uvicorn.Config(
            _build_app(tables, referee, limits),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            limit_concurrency=limits.connections,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._tables, self._referee = tables, referee

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        if self._referee:
            self._referee.start()
        self._warming = asyncio.create_task(self._tables.warm())
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for requests to end, so first let go of those that are waiting themselves.
        self._warming.cancel()
        self._tables.stop()
        if self._referee:
            self._referee.stop()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    bad_host = f"{quoted(host)} is not an address of this machine. Give --host one, such as 127.0.0.1."
    try:
        family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, ValueError):
        raise BadInput(bad_host) from None
    # With the protocol named, asyncio turns Nagle's algorithm off. It would add 40 ms to every answer.
    listener = socket.socket(family, kind, protocol)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(f"Port {port} is in use. Give --port another, or 0 for any free one.") from None
        if error.errno == errno.EACCES:
            raise BadInput(f"This user may not listen on port {port}. Give --port one above 1023.") from None
        raise BadInput(bad_host) from None
    return listener
