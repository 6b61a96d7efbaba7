"""Opens and keeps the grids that the server answers about.

A grid is one game at one size. A tiny table is one that is so quick to solve that the server solves
it when a visitor first needs it.
"""

import asyncio
import functools
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import gridsolve
from gridsolve.answers.answerer import Answerer
from gridsolve.answers.on_demand import TINY_STATES, is_due
from gridsolve.core.ids import Options, Target
from gridsolve.core.parameters import Params
from gridsolve.games.registry import open_game
from gridsolve.inventory.selection import table_to_read
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation
from gridsolve.web import jobs
from gridsolve.web.limits import Limits
from gridsolve.web.workers import Workers

_FRESH_SECONDS = 10  # how long the server may overlook what other commands do to the data directory
_MOST_OPEN = 32


class GridName(NamedTuple):
    game: str
    """What the registry takes, so never a client's own text."""
    size: str
    misere: bool = False
    params: Params = ()

    def __str__(self) -> str:
        """Write it as a command takes it."""
        return " ".join([self.game, self.size, *Options(params=self.params).flags])


@dataclass(frozen=True, eq=False)
class OpenGrid:
    """A grid that is ready for lookups."""

    name: GridName
    spec: jobs.GridSpec
    answerer: Answerer
    """The server uses it only for lookups. Workers open their own to search."""
    table: TableLocation | None
    """It is None for a grid that is too large to have one."""
    stamp: Hashable
    """It changes when the files that the grid was opened from change."""

    @functools.cached_property
    def is_solve_due(self) -> bool:
        """Whether its table is yet to be solved on demand."""
        return self.table is not None and is_due(self.table)


class Grids:
    """The grids that were used most recently. It is for use on one event loop."""

    def __init__(self, data: Path | None, stand_in: Path | None, limits: Limits) -> None:
        """Tiny tables go to `stand_in` where the data directory cannot hold them."""
        self._data = data
        self._stand_in = stand_in
        self._limits = limits
        self._open: dict[GridName, tuple[float, OpenGrid]] = {}
        self._solves: dict[jobs.GridSpec, asyncio.Task[None]] = {}
        self._outcomes: dict[Hashable, tuple[float, list[gridsolve.Outcome]]] = {}
        self._outcomes_lock = asyncio.Lock()
        self._estimate_lock = asyncio.Lock()
        self._solvers = Workers(
            "tables waiting to be solved",
            at_once=1,
            queued=limits.queued_solves,
            for_each_client=limits.queued_solves,
            overrun_seconds=limits.overrun_seconds,
        )

    async def open(self, name: GridName) -> OpenGrid:
        """Return a grid, opened anew if it is not kept or if its files have changed."""
        fresh_until, grid = self._open.get(name, (0, None))
        if grid is None or time.monotonic() > fresh_until:
            grid = await asyncio.to_thread(self._refreshed, name, grid)
            fresh_until = time.monotonic() + _FRESH_SECONDS
        self._open.pop(name, None)  # put back at the end, as the most recently used
        self._open[name] = fresh_until, grid
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        return grid

    async def reopen(self, grid: OpenGrid) -> OpenGrid:
        self._open.pop(grid.name, None)
        return await self.open(grid.name)

    async def has_table(self, name: GridName) -> bool:
        """Return whether a grid has a table, or may get a tiny one. This solves nothing."""
        grid = await self.open(name)
        return grid.spec.has_table or await self._may_solve(grid)

    async def lacks_tiny_table(self, grid: OpenGrid) -> bool:
        """Return whether `with_tiny_table` would have to wait for a solve."""
        return not grid.spec.has_table and await self._may_solve(grid)

    async def with_tiny_table(self, grid: OpenGrid) -> OpenGrid:
        """Return the grid, after solving its table if that is due. Requests share one solve."""
        if grid.spec.has_table:
            return grid
        if await asyncio.to_thread(lambda: grid.table and grid.table.is_sealed):
            return await self.reopen(grid)
        if not await self._may_solve(grid):
            return grid
        spec = grid.spec._replace(data=self._stand_in or self._data)
        if (solve := self._solves.get(spec)) is None:
            job = functools.partial(jobs.solve, spec)
            solve = asyncio.create_task(self._solvers.run(client="", seconds=0, job=job))
            self._solves[spec] = solve
            solve.add_done_callback(functools.partial(self._forget_solve, spec))
        await asyncio.shield(solve)
        return await self.reopen(grid)

    async def outcomes(
        self, game: str, params: Params = (), sizes: str | None = None
    ) -> list["gridsolve.Outcome"]:
        """Return `gridsolve.outcomes`. That opens every table of the game, so requests share it."""
        key = game, params, sizes
        async with self._outcomes_lock:
            fresh_until, found = self._outcomes.get(key, (0, []))
            if time.monotonic() > fresh_until:
                found = await asyncio.to_thread(
                    gridsolve.outcomes, game, sizes, params=dict(params), data=self._data
                )
                self._outcomes[key] = time.monotonic() + _FRESH_SECONDS, found
                if len(self._outcomes) > _MOST_OPEN:
                    del self._outcomes[next(iter(self._outcomes))]
            return found

    def stop(self) -> None:
        self._solvers.stop()

    def _refreshed(self, name: GridName, grid: OpenGrid | None) -> OpenGrid:
        """Return `grid` if its files are unchanged, and otherwise open it.

        Opening may play sample games, so it is not repeated without need.
        """
        directory = DataDirectory(self._data)
        changed = []
        with suppress(OSError):
            paths = [*directory.tables.glob("*"), *directory.proofs.glob("*/*")]
            changed = [(path, path.stat().st_mtime_ns) for path in paths]
        file = open_game(name.game, name.size, Options(params=name.params)).id.file
        stamp = file.digest if file else None, frozenset(changed)
        return grid if grid and grid.stamp == stamp else self._opened(name, stamp)

    def _opened(self, name: GridName, stamp: Hashable) -> OpenGrid:
        """Open a grid, with its table from the data directory or else from the stand-in."""
        options = Options(misere=name.misere, params=name.params)
        game = open_game(name.game, name.size, options)
        target = Target(name.game, game.id.size, game.id.options)
        data = self._data
        table = None
        if game.has_tables:
            table = table_to_read(Place.of(data), target)
            if self._stand_in and not table.is_sealed:
                temporary = table_to_read(Place.of(self._stand_in), target)
                if temporary.is_sealed:
                    data = self._stand_in
                    table = temporary
        digest = game.id.file.digest if game.id.file else None
        has_table = table is not None and table.is_sealed
        spec = jobs.GridSpec(target, data, self._limits.search_bytes, digest, has_table)
        return OpenGrid(name, spec, spec.open(), table, stamp)

    async def _may_solve(self, grid: OpenGrid) -> bool:
        """Return whether the grid's table is tiny, and the server has room for another such."""
        async with self._estimate_lock:  # an estimate may play a sample of games
            return await asyncio.to_thread(
                lambda: grid.is_solve_due and self._tiny_count() < self._limits.tiny_tables
            )

    def _tiny_count(self) -> int:
        """Count the tiny tables on disk, so that a restart does not reset their limit."""
        # The estimate that admits a table is good to a factor of two.
        folders = {self._data, self._stand_in or self._data}
        stored = [one for data in folders for one in gridsolve.status(data=data)]
        return sum(one.kind == "table" and (one.states or 0) <= 2 * TINY_STATES for one in stored)

    def _forget_solve(self, spec: jobs.GridSpec, solve: asyncio.Task[None]) -> None:
        del self._solves[spec]
        self._outcomes.clear()
        if not solve.cancelled():
            # Those who asked may have gone, and asyncio would log an error that nobody read.
            solve.exception()
