"""Puts the application together, and serves it on a socket."""

import asyncio
import errno
import functools
import socket
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import uvicorn
from fastapi import FastAPI

import gridsolve
from gridsolve.core.paths import expanded
from gridsolve.core.text import quoted
from gridsolve.errors import BadInput, CannotAccess, GridsolveError, Unavailable
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.disk.access import require_local_and_writable
from gridsolve.web.answers import Answers
from gridsolve.web.arena.referee import Referee
from gridsolve.web.arena.routes import arena_routes
from gridsolve.web.arena.store import opened_store
from gridsolve.web.assessments import GridPosition
from gridsolve.web.compiling import compiling_in_background
from gridsolve.web.connections import ACCEPTED_AT_ONCE, protocol_for
from gridsolve.web.examples import with_examples
from gridsolve.web.explorer import explorer_routes
from gridsolve.web.games import game_routes
from gridsolve.web.grids import GridName, Grids
from gridsolve.web.guard import Guard, machine_names
from gridsolve.web.limits import Limits
from gridsolve.web.pages import add_pages
from gridsolve.web.private_paths import PrivatePaths
from gridsolve.web.refusals import Refusal, answer_refusals, log
from gridsolve.web.served import ServedGames

_GRACE_SECONDS = 5
# A lookup lets go of the GIL dozens of times, and may wait this long for it each time.
_SWITCH_SECONDS = 0.001


def run(
    data: Path | None,
    host: str,
    port: int,
    announce: Callable[[str], None],
    limits: Limits | None = None,
    served: ServedGames | None = None,
    allowed_hosts: Sequence[str] = (),
    precompile: bool = False,
) -> None:
    """Serve until interrupted. `announce` is given the address once the socket listens.

    With `precompile`, the kernels of every game are compiled in the background from the start.
    """
    limits = (limits or Limits()).within_open_files()
    served = served or ServedGames()
    if data is not None:
        data = expanded(data).absolute()
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        directory = DataDirectory(data)
        stand_in = _stand_in_for(directory, stack)
        answers = Answers(Grids(data, stand_in, limits), limits)
        referee = None
        try:
            store = stack.enter_context(opened_store(directory.path / "arena"))
            referee = Referee(store, answers, limits)
        except CannotAccess as error:
            log.warning("The arena is unavailable. %s", error)
        address, port = listener.getsockname()[:2]
        data_folders = [directory.path.absolute()]
        if stand_in:
            data_folders.append(stand_in)
        app = _build_app(answers, referee, served, PrivatePaths(data_folders, served.files))
        hosts = [host, *allowed_hosts, *machine_names(address)]
        app.add_middleware(Guard, limits=limits, hosts=hosts)
        announce(f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}")
        if precompile:
            grids = [(game.source, game.guide.size) for game in served.by_name.values()]
            stack.enter_context(compiling_in_background(grids))
        sys.setswitchinterval(_SWITCH_SECONDS)
        _Server(app, answers, referee, served, limits).run([listener])


def _stand_in_for(directory: DataDirectory, stack: ExitStack) -> Path | None:
    """Return a temporary folder for tiny tables, if the data directory cannot hold them."""
    try:
        require_local_and_writable(directory.path)
    except CannotAccess:
        return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gridsolve-")))
    return None


def _build_app(
    answers: Answers, referee: Referee | None, served: ServedGames, private: PrivatePaths
) -> FastAPI:
    # FastAPI's own docs pages load their scripts from another host.
    app = FastAPI(title="gridsolve", version=gridsolve.__version__, docs_url=None, redoc_url=None)
    app.include_router(explorer_routes(answers, served, private))
    app.include_router(game_routes(answers.grids, served))
    app.include_router(arena_routes(referee, answers))
    answer_refusals(app, private)
    add_pages(app)
    describe = app.openapi
    app.openapi = functools.cache(lambda: with_examples(describe()))  # type: ignore[method-assign]
    return app


class _Server(uvicorn.Server):
    """Uvicorn's server, which also starts and stops the referee and the workers."""

    def __init__(
        self,
        app: FastAPI,
        answers: Answers,
        referee: Referee | None,
        served: ServedGames,
        limits: Limits,
    ) -> None:
        config = uvicorn.Config(
            app,
            http=protocol_for(limits.connections),
            loop="asyncio",
            backlog=ACCEPTED_AT_ONCE,
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            server_header=False,
            timeout_keep_alive=60,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._answers = answers
        self._referee = referee
        self._served = served

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        if self._referee:
            self._referee.start()
        self._warming = asyncio.create_task(self._warm())
        await super().startup(sockets)
        for listener in sockets or ():
            # asyncio takes our small `backlog` for the length of the kernel's queue too.
            listener.listen(socket.SOMAXCONN)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for requests to end, so first let go of those that are waiting themselves.
        self._warming.cancel()
        self._answers.stop()
        if self._referee:
            self._referee.stop()
        await super().shutdown(sockets)

    async def _warm(self) -> None:
        """Solve the first page's grid now, so that the first visitor need not wait for it."""
        game = next(iter(self._served.by_name.values()))
        grids = self._answers.grids
        try:
            grid = await grids.open(GridName(game.source, game.guide.size))
            grid = await grids.with_tiny_table(grid)
            await self._answers.look_up(GridPosition(grid, ""))
        except (GridsolveError, Refusal, OSError) as error:
            log.warning("%s is not ready: %s", game.name, error)


def _listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, or raise an error that says which option to change."""
    bad_host = (
        f"{quoted(host)} is not an address of this machine. Give --host one, such as 127.0.0.1."
    )
    try:
        family, kind, protocol, _, address = min(
            socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        )
    except (OSError, ValueError):
        raise BadInput(bad_host) from None
    # With the protocol named, asyncio turns Nagle's algorithm off. It would add 40 ms to every
    # answer.
    listener = socket.socket(family, kind, protocol)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} is in use. Give --port another, or 0 for any free one."
            ) from None
        if error.errno == errno.EACCES:
            raise BadInput(
                f"This user may not listen on port {port}. Give --port one above 1023."
            ) from None
        raise BadInput(bad_host) from None
    return listener
