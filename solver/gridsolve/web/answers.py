"""Finds the values of positions for the site's routes.

Lookups run on threads of the server. Searches go to worker processes, and what they find is
remembered, so that a page which asks again gets further.
"""

import asyncio
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import gridsolve
from gridsolve.answers.answerer import LOOKUP_ONLY
from gridsolve.core.opponent import Choice, proved_choice
from gridsolve.core.values import is_exact
from gridsolve.errors import BadInput, Damaged, GridsolveError, NotSolved
from gridsolve.web import jobs
from gridsolve.web.assessments import Assessment, Findings, GridPosition
from gridsolve.web.batches import Batch
from gridsolve.web.grids import Grids, OpenGrid
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal
from gridsolve.web.workers import Workers

Result = TypeVar("Result")


class Answers:
    """Answers questions about positions, within the server's limits.

    It is for use on one event loop. `client` is whoever a search is counted against.
    """

    def __init__(self, grids: Grids, limits: Limits) -> None:
        self.grids = grids
        self._limits = limits
        self._findings = Findings(limits.remembered_values)
        make_pool = functools.partial(
            Workers,
            at_once=limits.searches,
            for_each_client=limits.client_searches,
            overrun_seconds=limits.overrun_seconds,
        )
        self._searchers = make_pool("searches", queued=limits.queued_searches)
        self._players = make_pool("moves to think about", queued=limits.open_games)

    def stop(self) -> None:
        for pool in (self.grids, self._searchers, self._players):
            pool.stop()

    def allowed(self, seconds: float | None) -> float:
        """Return the seconds that a request may search: those it asks for, or else the limit."""
        most = self._limits.search_seconds
        if seconds is not None and seconds > most:
            raise BadInput(f"seconds: this server searches for at most {most:g} s at a time.")
        return most if seconds is None else seconds

    async def query(self, asked: GridPosition, client: str, seconds: float) -> "gridsolve.Answer":
        """Return the answer of `gridsolve query`, searching only if a lookup is not enough."""
        if await asyncio.to_thread(lambda: asked.move_count) > self._limits.listed_moves:
            raise self._too_many_moves(asked)
        asked = replace(asked, grid=await self.grids.with_tiny_table(asked.grid))
        looked_up = None
        try:
            looked_up, is_whole = await self._in_thread(asked, _answer_by_lookup)
            if is_whole or not seconds:
                return looked_up
        except NotSolved:
            if not seconds or not asked.grid.answerer.can_search:
                raise
        job = functools.partial(jobs.query, asked.grid.spec, asked.text, asked.first, seconds)
        try:
            return await self._searchers.run(client, seconds, job)
        except Refusal:
            if looked_up is None:
                raise
            return looked_up

    async def query_many(
        self, grid: OpenGrid, texts: Sequence[str], first: str | None, client: str, seconds: float
    ) -> list["gridsolve.Answer | GridsolveError"]:
        """Return an answer or an error for each text. Their searches share the `seconds`."""
        start = GridPosition(await self.grids.with_tiny_table(grid), "", first)
        batch = await self._in_thread(
            start, lambda asked: Batch(asked.grid.answerer, texts, first, self._limits)
        )
        if seconds and batch.open_texts and start.grid.answerer.can_search:
            spec = start.grid.spec
            job = functools.partial(jobs.query_many, spec, batch.open_texts, first, seconds)
            batch.fill_in(await self._searchers.run(client, seconds, job))
        return batch.results()

    async def prepare_search(self, grid: OpenGrid, client: str) -> None:
        """Have a worker compile or load what it needs to search a grid."""
        await self._searchers.run(client, 0, functools.partial(jobs.prepare, grid.spec))

    async def look_up(self, asked: GridPosition, with_moves: bool = True) -> Assessment:
        """Return what is known already, with no search and no solve."""
        return await self._in_thread(
            asked, functools.partial(self._assess_by_lookup, with_moves=with_moves)
        )

    async def assess(
        self,
        positions: Sequence[GridPosition],
        client: str,
        seconds: float,
        with_moves: bool = True,
    ) -> list[Assessment]:
        """Return what is known of positions on one grid, after searching the unsettled ones.

        The search takes them in turn, for `seconds` in all.
        """
        found = [await self.look_up(asked, with_moves) for asked in positions]
        if not seconds or all(one.is_complete for one in found):
            return found
        grid = await self.grids.with_tiny_table(positions[0].grid)
        if grid is not positions[0].grid:
            found = [
                await self.look_up(replace(asked, grid=grid), with_moves) for asked in positions
            ]
        unsettled = [one for one in found if not one.is_complete]
        if grid.answerer.can_search and unsettled:
            await self._search(grid, unsettled, client, seconds)
        return [
            one if one.is_complete else await self.look_up(one.asked, with_moves) for one in found
        ]

    async def choice(self, asked: GridPosition, client: str, seconds: float) -> Choice:
        """Return the move that the built-in player `strong` makes."""
        found = await self.look_up(asked)
        if not found.moves:
            raise BadInput(
                "The game is over."
                if asked.rules.lists_moves
                else "This grid is too large to play."
            )
        if not found.is_complete:
            grid = await self.grids.with_tiny_table(asked.grid)
            if grid is not asked.grid:
                found = await self.look_up(replace(asked, grid=grid))
        if choice := proved_choice(asked.rules.kind, asked.mover, found.value, found.moves):
            return choice
        seconds = min(seconds, self._limits.thinking_seconds)
        job = functools.partial(
            jobs.choose, found.asked.grid.spec, asked.text, asked.first, seconds
        )
        choice, known_after = await self._players.run(client, seconds, job)
        # A move that was proved to win must not lead to a position whose winner is open.
        if choice.move in found.children:
            self._findings.keep(known_after, found.asked, found.children[choice.move])
        return choice

    async def _search(
        self, grid: OpenGrid, unsettled: Sequence[Assessment], client: str, seconds: float
    ) -> None:
        """Have a worker search these positions and their open moves, and remember what it finds."""
        families = [
            jobs.Family(
                one.asked.text,
                one.asked.first,
                one.open_moves,
                [one.value, *(one.moves[move] for move in one.open_moves)],
            )
            for one in unsettled
        ]
        job = functools.partial(jobs.assess, grid.spec, families, seconds)
        results = await self._searchers.run(client, seconds, job)
        # There are fewer results than families if the time ran out.
        for one, values in zip(unsettled, results, strict=False):
            family = [one.asked.position, *(one.children[move] for move in one.open_moves)]
            for position, known in zip(family, values, strict=True):
                self._findings.keep(known, one.asked, position)

    async def _in_thread(
        self, asked: GridPosition, work: Callable[[GridPosition], Result]
    ) -> Result:
        """Run `work` on a thread. If its table fails, reopen the grid and try once more."""
        try:
            return await asyncio.to_thread(work, asked)
        except (Damaged, NotSolved, OSError):
            if not asked.grid.spec.has_table:
                raise
        # The table may have been removed or repaired since it was opened.
        grid = await self.grids.with_tiny_table(await self.grids.reopen(asked.grid))
        return await asyncio.to_thread(work, replace(asked, grid=grid))

    def _assess_by_lookup(self, asked: GridPosition, with_moves: bool) -> Assessment:
        """Gather what tables and earlier searches say. It may block, so it runs in a thread."""
        rules = asked.rules
        children = self._listed_moves(asked, with_moves)
        family = [asked.position, *children.values()]
        looked_up = asked.grid.answerer.known(family, LOOKUP_ONLY)
        value, *moves = (
            known if is_exact(known) else self._findings.added_to(known, asked, position)
            for position, known in zip(family, looked_up, strict=True)
        )
        # If every move's value is exact, they give the position's own, and check a stored one.
        if rules.lists_moves and len(moves) == asked.move_count and all(map(is_exact, moves)):
            backed_up = rules.value_from(asked.position, moves)  # type: ignore[arg-type]
            if is_exact(value) and value != backed_up:
                raise Damaged(
                    f"In {asked.grid.name}, the value of {asked.text or 'the start'} "
                    "disagrees with its moves."
                )
            value = backed_up
        return Assessment(asked, children, value, dict(zip(children, moves, strict=True)))

    def _listed_moves(self, asked: GridPosition, with_moves: bool) -> dict[str, Any]:
        """Return the position after each move, or after the likeliest if there are too many."""
        rules = asked.rules
        most = self._limits.listed_moves
        has_all = asked.move_count <= most
        # On an empty board, no move is likelier than another.
        if not has_all and not rules.format(asked.position):
            raise self._too_many_moves(asked)
        if not with_moves or not asked.move_count:
            return {}
        listing = rules.moves if has_all else rules.likely_moves
        return dict(listing(asked.position)[:most])

    def _too_many_moves(self, asked: GridPosition) -> BadInput:
        return BadInput(
            f"This position has {asked.move_count:,} moves, "
            f"and the server lists up to {self._limits.listed_moves:,}. "
            "`gridsolve query` has no such limit."
        )


def _answer_by_lookup(asked: GridPosition) -> tuple["gridsolve.Answer", bool]:
    """Return the answer, and whether a search would add nothing to its best line."""
    answer = asked.grid.answerer.answer(asked.position, LOOKUP_ONLY)
    is_whole = asked.grid.spec.has_table or not answer.moves or not asked.grid.answerer.can_search
    return answer, is_whole
