"""The tables behind the server: opened when asked for, and solved on demand within the limits."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import gridsolve
from gridsolve.core.size import parse_size
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput, GridsolveError, NotSolved, Unavailable
from gridsolve.storage.directory import DataDirectory
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal, log

Result = TypeVar("Result")

GAMES = ("straight", "articulated", "wythoff", "lady", "fibonacci", "domineering")
_FRESH_SECONDS = 10  # how long the server may overlook what other commands do to the data directory


class Grid(NamedTuple):
    game: str
    size: str


_READY_AT_START = Grid("articulated", "4x4"), Grid("straight", "4x4"), Grid("lady", "8x8"), Grid("wythoff", "8x8")


def built_in_game(text: str) -> str:
    """gridsolve would run a name that ends in .py, so a client's own text is never passed on."""
    if plain(text) not in GAMES:
        raise BadInput(f"{quoted(text)} is not a game. The games are {', '.join(GAMES)}.")
    return plain(text)


def grid_of(game: str, size: str) -> Grid:
    game = built_in_game(game)
    return Grid(game, plain(size).lstrip("0") or "0") if game == "fibonacci" else Grid(game, str(parse_size(size)))


class Tables:
    """For use on one event loop."""

    def __init__(self, data: Path | None, writable: Path, limits: Limits) -> None:
        """Solves go to `writable`, which is the data directory or a temporary stand-in for it."""
        self._data, self._writable, self._limits = data, writable, limits
        self._opened: dict[Grid, tuple[float, gridsolve.Table]] = {}
        self._temporary: dict[Grid, gridsolve.Table] = {}
        self._solves: dict[Grid, asyncio.Task[gridsolve.Table]] = {}
        self._outcomes: dict[str, tuple[float, list[gridsolve.Outcome]]] = {}
        self._solving, self._listing = asyncio.Lock(), asyncio.Lock()

    async def open(self, grid: Grid) -> gridsolve.Table:
        """Waits for a solve if the table is tiny. Otherwise raises NotSolved with the command to run."""
        fresh_until, table = self._opened.get(grid, (0, None))
        if table is None or time.monotonic() > fresh_until:
            table = self._temporary.get(grid) or await asyncio.to_thread(self._stored, grid) or await self._solved(grid)
            self._opened[grid] = time.monotonic() + _FRESH_SECONDS, table
        return table

    async def ask(self, grid: Grid, question: Callable[[gridsolve.Table], Result]) -> Result:
        def answer(table: gridsolve.Table) -> Result:
            with self._hiding_paths():
                return question(table)

        table = await self.open(grid)
        try:
            return await asyncio.to_thread(answer, table)
        except (gridsolve.Damaged, NotSolved, OSError):
            self._opened.pop(grid, None)  # it may have been removed or repaired since
            return await asyncio.to_thread(answer, await self.open(grid))

    async def can_open(self, grid: Grid) -> bool:
        """Whether the table is stored or tiny. Solves nothing."""
        try:
            await asyncio.to_thread(self._stored, grid)
        except NotSolved:
            return False
        return True

    async def outcomes(self, game: str) -> list[gridsolve.Outcome]:
        """Reading them opens every table of the game, so requests share the work."""
        async with self._listing:
            if time.monotonic() > self._outcomes.get(game, (0, []))[0]:
                with self._hiding_paths():
                    found = await asyncio.to_thread(gridsolve.outcomes, game, data=self._data)
                self._outcomes[game] = time.monotonic() + _FRESH_SECONDS, found
            return self._outcomes[game][1]

    async def warm(self) -> None:
        """A first solve compiles kernels, which is better begun before a visitor asks."""
        for grid in _READY_AT_START:
            try:
                await self.ask(grid, gridsolve.Table.query)
            except (GridsolveError, Refusal, OSError) as error:
                log.warning("%s %s is not ready: %s", *grid, error)

    def stop(self) -> None:
        for solve in self._solves.values():
            solve.cancel()

    def _stored(self, grid: Grid) -> gridsolve.Table | None:
        """None if the table is due to be solved on demand."""
        try:
            with self._hiding_paths():
                return gridsolve.open_table(*grid, data=self._data, solve_tiny=False)
        except NotSolved:
            if gridsolve.plan(*grid).states > self._limits.tiny_states:
                raise
            return None
        except BadInput as error:
            # A grid too large for a table is still a grid. `plan` refuses those that are not.
            if not gridsolve.plan(*grid).solvable:
                raise NotSolved(str(error)) from None
            raise

    async def _solved(self, grid: Grid) -> gridsolve.Table:
        if grid not in self._solves:
            if len(self._solves) >= self._limits.queued_solves:
                raise Refusal(503, "Too many tables are waiting to be solved. Try again shortly.")
            self._solves[grid] = asyncio.create_task(self._solve_in_turn(grid))
            self._solves[grid].add_done_callback(lambda _: self._solves.pop(grid))
        solve = self._solves[grid]
        await asyncio.wait([solve])
        if solve.cancelled():
            raise Refusal(503, "The server is stopping.")
        return solve.result()

    async def _solve_in_turn(self, grid: Grid) -> gridsolve.Table:
        async with self._solving:
            table = await _in_daemon_thread(lambda: self._solve(grid))
        self._outcomes.clear()
        return table

    def _solve(self, grid: Grid) -> gridsolve.Table:
        with self._hiding_paths():
            if grid not in _READY_AT_START and self._tiny_count() >= self._limits.tiny_tables:
                raise NotSolved(
                    f"{grid.game} {grid.size} is not solved, and this server solves no more tables on demand. "
                    f"Solve it with `gridsolve solve {grid.game} {grid.size}`."
                )
            table = gridsolve.open_table(*grid, data=self._writable)
        if self._stored(grid) is None:
            self._temporary[grid] = table
        return table

    def _tiny_count(self) -> int:
        # Counted on disk, so a restart does not reset it. The estimate that admits a table is good to a factor of two.
        most = 2 * self._limits.tiny_states
        stored = [one for one in gridsolve.status(data=self._data) if one.kind == "table" and (one.states or 0) <= most]
        return len(stored) + len(self._temporary)

    @contextmanager
    def _hiding_paths(self) -> Iterator[None]:
        """A folder that cannot be read is bad input on the command line. Here it is no fault of the client's."""
        try:
            yield
        except BadInput as error:
            if str(error).startswith(("Cannot read ", "Cannot write ", f"{DataDirectory(self._data).path} is on")):
                raise Unavailable(str(error)) from None
            raise


async def _in_daemon_thread(work: Callable[[], Result]) -> Result:
    """A pool's threads are waited for at exit, and Ctrl-C should not wait for a compiler."""
    future: Future[Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="solve on demand", daemon=True).start()
    return await asyncio.wrap_future(future)
