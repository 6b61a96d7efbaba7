"""Makes a grid ready for a visitor, and says what is being done, so that a page can explain it."""

import asyncio
import functools
from collections import deque
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass, replace
from typing import Any

from gridsolve.web.answers import Answers
from gridsolve.web.assessments import GridPosition
from gridsolve.web.grids import OpenGrid
from gridsolve.web.jobs import GridSpec

_MOST_REMEMBERED = 256
_FORSAKEN_SECONDS = 5
"""Work that nobody has asked about for so long gives up its place in the queue."""
_ONLY_ONCE = "If it has to be compiled, that can take a minute, but only once."


@dataclass
class _Step:
    """Work that goes on between the requests which ask about it."""

    task: asyncio.Task[object]
    asking: int = 0
    giving_up: asyncio.TimerHandle | None = None

    async def ends_within(self, seconds: float) -> bool:
        """Wait for the work. If it fails, so does this."""
        if self.giving_up:
            self.giving_up.cancel()
        self.asking += 1
        try:
            await asyncio.wait([self.task], timeout=seconds)
        finally:
            self.asking -= 1
        if self.task.cancelled():  # It was given up just now. The next request begins it again.
            return False
        if self.task.done():
            self.task.result()
        elif not self.asking:
            loop = asyncio.get_running_loop()
            self.giving_up = loop.call_later(_FORSAKEN_SECONDS, self.task.cancel)
        return self.task.done()


class Preparations:
    """It is for use on one event loop."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._running: dict[Hashable, _Step] = {}
        self._searchable: deque[GridSpec] = deque(maxlen=_MOST_REMEMBERED)

    async def doing(self, asked: GridPosition, client: str, wait: float) -> str | None:
        """Begin what a position needs before it can be settled, and give each step `wait` seconds.

        Return what is still being done after that, in words.
        """
        answers, grid = self._answers, asked.grid
        name = f"{asked.rules.title} {grid.answerer.game.id.size}"
        if await answers.grids.lacks_tiny_table(grid):
            solve = functools.partial(answers.grids.with_tiny_table, grid)
            if not await self._step((grid.spec, "table"), solve).ends_within(wait):
                return f"The table of {name} is being solved, and will be kept. {_ONLY_ONCE}"
            grid = await answers.grids.open(grid.name)

        if grid.spec in self._searchable or not grid.answerer.can_search:
            return None
        if (await answers.look_up(replace(asked, grid=grid))).is_complete:
            return None
        prepare = functools.partial(self._prepare_search, grid, client)
        if not await self._step((grid.spec, "search"), prepare).ends_within(wait):
            return f"The search of {name} is being prepared, or waits for its turn. {_ONLY_ONCE}"
        return None

    async def _prepare_search(self, grid: OpenGrid, client: str) -> None:
        await self._answers.prepare_search(grid, client)
        self._searchable.append(grid.spec)

    def _step(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, object]]) -> _Step:
        """Begin some work, unless it is running."""
        if key not in self._running:
            task = asyncio.create_task(work())
            task.add_done_callback(functools.partial(self._forget, key))
            self._running[key] = _Step(task)
        return self._running[key]

    def _forget(self, key: Hashable, task: asyncio.Task[object]) -> None:
        del self._running[key]
        if not task.cancelled():
            # Those who asked may have gone, and asyncio would log an error that nobody read.
            task.exception()
