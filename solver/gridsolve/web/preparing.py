"""Makes a grid ready for a visitor, and says what is being done, so that a page can explain it."""

import asyncio
import functools
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import replace
from typing import Any

from gridsolve.web.answers import Answers
from gridsolve.web.assessments import GridPosition

_MOST_KEPT = 256
_ONLY_ONCE = "Compiling for that can take a minute, but happens only once."


class Preparations:
    """It is for use on one event loop."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self._tasks: dict[Hashable, asyncio.Task[object]] = {}
        """Those that are running, and the latest that have prepared a search."""

    async def doing(self, asked: GridPosition, client: str, wait: float) -> str | None:
        """Begin what a position needs before it can be settled, and give each step `wait` seconds.

        Return what is still being done after that, in words.
        """
        answers, grid = self._answers, asked.grid
        name = f"{asked.rules.title} {grid.answerer.game.id.size}"
        if await answers.grids.lacks_tiny_table(grid):
            solve = functools.partial(answers.grids.with_tiny_table, grid)
            if not await self._ends_within(wait, (grid.spec, "table"), solve):
                return f"The table of {name} is being solved, and will be kept. {_ONLY_ONCE}"
            # The table may be removed, and must then be solved again.
            self._tasks.pop((grid.spec, "table"), None)
            grid = await answers.grids.open(grid.name)

        found = await answers.look_up(replace(asked, grid=grid))
        if found.is_complete or not grid.answerer.can_search:
            return None
        prepare = functools.partial(answers.prepare_search, grid, client)
        if not await self._ends_within(wait, (grid.spec, "search"), prepare):
            return f"The search of {name} is being prepared. {_ONLY_ONCE}"
        return None

    async def _ends_within(
        self, seconds: float, key: Hashable, work: Callable[[], Coroutine[Any, Any, object]]
    ) -> bool:
        """Begin some work unless it has begun, and wait for it. If it fails, so does this."""
        if (task := self._tasks.get(key)) is None:
            task = self._tasks[key] = asyncio.create_task(work())
            task.add_done_callback(functools.partial(self._forget_failure, key))
            if len(self._tasks) > _MOST_KEPT:
                del self._tasks[next(iter(self._tasks))]
        await asyncio.wait([task], timeout=seconds)
        if task.done():
            task.result()
        return task.done()

    def _forget_failure(self, key: Hashable, task: asyncio.Task[object]) -> None:
        if task.cancelled() or task.exception():
            self._tasks.pop(key, None)
