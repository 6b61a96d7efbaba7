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
from gridsolve.answers.answerer import Answerer
from gridsolve.answers.on_demand import TINY_STATES, is_due
from gridsolve.core.ids import Options, Target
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

    def __str__(self) -> str:
        return f"{self.game} {self.size}"


@dataclass(frozen=True, eq=False)
class Grid:
    name: GridName
    recipe: jobs.GridRecipe
    answerer: Answerer
    """The server uses it only for lookups. Workers open their own to search."""
    table: TableLocation | None
    """It is None for a grid that is too large to have one."""
    stamp: Hashable
    """It changes when the files that the grid was opened from change."""

    @functools.cached_property
    def is_tiny(self) -> bool:
        """Whether its table is yet to be solved on demand."""
        return self.table is not None and is_due(self.table)


class Grids:
    """For use on one event loop."""

    def __init__(self, data: Path | None, stand_in: Path | None, limits: Limits) -> None:
        """Tiny tables go to `stand_in` where the data directory cannot hold them."""
        self._data, self._stand_in, self._limits = data, stand_in, limits
        self._open: dict[GridName, tuple[float, Grid]] = {}
        self._solves: dict[jobs.GridRecipe, asyncio.Task[None]] = {}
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
        return grid.recipe.has_table or await self._may_solve(grid)

    async def with_tiny_table(self, grid: Grid) -> Grid:
        """Waits for the solve, if one is due. Requests share it."""
        if grid.recipe.has_table:
            return grid
        if await asyncio.to_thread(lambda: grid.table and grid.table.is_sealed):
            return await self.reopen(grid)
        if not await self._may_solve(grid):
            return grid
        recipe = grid.recipe._replace(data=self._stand_in or self._data)
        if (solve := self._solves.get(recipe)) is None:
            solve = self._solves[recipe] = asyncio.create_task(
                self._solvers.run("", 0, functools.partial(jobs.solve, recipe))
            )
            solve.add_done_callback(functools.partial(self._solved, recipe))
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
        options = Options(misere=name.misere)
        game = open_game(name.game, name.size, options)
        target = Target(name.game, game.id.size, options)
        data, table = self._data, None
        if game.has_tables:
            table = table_to_read(Place.of(data), target)
            if self._stand_in and not table.is_sealed:
                temporary = table_to_read(Place.of(self._stand_in), target)
                if temporary.is_sealed:
                    data, table = self._stand_in, temporary
        digest = game.id.file.digest if game.id.file else None
        has_table = table is not None and table.is_sealed
        recipe = jobs.GridRecipe(target, data, self._limits.search_bytes, digest, has_table)
        return Grid(name, recipe, recipe.open(), table, stamp)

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

    def _solved(self, recipe: jobs.GridRecipe, solve: asyncio.Task[None]) -> None:
        del self._solves[recipe]
        self._outcomes.clear()
        if not solve.cancelled():
            solve.exception()  # those who asked may have gone, and asyncio would log it as overlooked
