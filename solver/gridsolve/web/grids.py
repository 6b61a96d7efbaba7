"""The grids behind the server: opened when asked for, and solved on demand where their tables are tiny."""

import asyncio
import functools
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import gridsolve
from gridsolve.answers.on_demand import TINY_STATES, is_due
from gridsolve.core.ids import options_of
from gridsolve.games.registry import open_game
from gridsolve.inventory.selection import table_to_read
from gridsolve.storage.directory import DataDirectory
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

    def __str__(self) -> str:
        return f"{self.game} {self.size}"


@dataclass(frozen=True, eq=False)
class Grid:
    name: GridName
    door: jobs.Door
    oracle: "gridsolve.Oracle"
    """For lookups alone. Workers open their own to search."""
    table: TableLocation
    can_search: bool
    stamp: Hashable
    """Of the files that it was opened from."""

    @functools.cached_property
    def is_tiny(self) -> bool:
        """Whether its table is yet to be solved on demand."""
        return is_due(self.table)


class Grids:
    """For use on one event loop."""

    def __init__(self, data: Path | None, stand_in: Path | None, limits: Limits) -> None:
        """Tiny tables go to `stand_in` where the data directory cannot hold them."""
        self._data, self._stand_in, self._limits = data, stand_in, limits
        self._open: dict[GridName, tuple[float, Grid]] = {}
        self._solves: dict[jobs.Door, asyncio.Task[None]] = {}
        self._outcomes: dict[str, tuple[float, list[gridsolve.Outcome]]] = {}
        self._listing, self._estimating = asyncio.Lock(), asyncio.Lock()
        queued = limits.queued_solves
        self._solvers = Workers(
            "tables waiting to be solved", 1, queued, queued, limits.overrun_seconds
        )

    async def open(self, name: GridName) -> Grid:
        fresh_until, grid = self._open.get(name, (0, None))
        if grid is None or time.monotonic() > fresh_until:
            grid = await asyncio.to_thread(self._refreshed, name, grid)
            fresh_until = time.monotonic() + _FRESH_SECONDS
        self._open.pop(name, None)  # the last in order is the last to go
        self._open[name] = fresh_until, grid
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
        return grid

    async def reopen(self, grid: Grid) -> Grid:
        self._open.pop(grid.name, None)
        return await self.open(grid.name)

    async def has_table(self, name: GridName) -> bool:
        """Stored or tiny. Solves nothing."""
        grid = await self.open(name)
        return grid.door.has_table or await self._may_solve(grid)

    async def with_tiny_table(self, grid: Grid) -> Grid:
        """Waits for the solve, if one is due. Requests share it."""
        if grid.door.has_table:
            return grid
        if await asyncio.to_thread(lambda: grid.table.is_sealed):
            return await self.reopen(grid)
        if not await self._may_solve(grid):
            return grid
        door = grid.door._replace(data=self._stand_in or self._data)
        if (solve := self._solves.get(door)) is None:
            solve = self._solves[door] = asyncio.create_task(
                self._solvers.run("", 0, functools.partial(jobs.solve, door))
            )
            solve.add_done_callback(functools.partial(self._solved, door))
        await asyncio.shield(solve)
        return await self.reopen(grid)

    async def outcomes(self, game: str) -> list["gridsolve.Outcome"]:
        """Reading them opens every table of the game, so requests share the work."""
        async with self._listing:
            if time.monotonic() > self._outcomes.get(game, (0, []))[0]:
                found = await asyncio.to_thread(gridsolve.outcomes, game, data=self._data)
                self._outcomes[game] = time.monotonic() + _FRESH_SECONDS, found
            return self._outcomes[game][1]

    def stop(self) -> None:
        self._solvers.stop()

    def _refreshed(self, name: GridName, grid: Grid | None) -> Grid:
        """Opening may play sample games, so it is not repeated while nothing has changed."""
        directory, changed = DataDirectory(self._data), []
        with suppress(OSError):
            paths = [*directory.tables.glob("*"), *directory.proofs.glob("*/*")]
            changed = [(path, path.stat().st_mtime_ns) for path in paths]
        file = open_game(name.game, name.size).id.file
        stamp = file.digest if file else None, frozenset(changed)
        return grid if grid and grid.stamp == stamp else self._opened(name, stamp)

    def _opened(self, name: GridName, stamp: Hashable) -> Grid:
        def table_in(data: Path | None) -> TableLocation:
            return table_to_read(
                DataDirectory(data), name.game, name.size, options_of(misere=name.misere)
            )

        data, table = self._data, table_in(self._data)
        if (
            self._stand_in
            and not table.is_sealed
            and (temporary := table_in(self._stand_in)).is_sealed
        ):
            data, table = self._stand_in, temporary
        id, memory = table.game.id, self._limits.search_bytes
        digest = id.file.digest if id.file else None
        door = jobs.Door(name.game, id.size, name.misere, data, memory, digest, table.is_sealed)
        can_search = any(source.searches for source in table.game.sources(memory))
        return Grid(name, door, door.open(), table, can_search, stamp)

    async def _may_solve(self, grid: Grid) -> bool:
        async with self._estimating:  # an estimate may play a sample of games
            return await asyncio.to_thread(
                lambda: grid.is_tiny and self._tiny_count() < self._limits.tiny_tables
            )

    def _tiny_count(self) -> int:
        # Counted on disk, so a restart does not reset it. The estimate that admits a table is good to a factor of two.
        stored = [
            one
            for data in {self._data, self._stand_in or self._data}
            for one in gridsolve.status(data=data)
        ]
        return sum(one.kind == "table" and (one.states or 0) <= 2 * TINY_STATES for one in stored)

    def _solved(self, door: jobs.Door, solve: asyncio.Task[None]) -> None:
        del self._solves[door]
        self._outcomes.clear()
        if not solve.cancelled():
            solve.exception()  # those who asked may have gone, and asyncio would log it as overlooked
