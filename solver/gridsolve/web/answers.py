"""Answers for the site. Lookups run here, searches go to workers, and what they found is remembered."""

import asyncio
import functools
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import gridsolve
from gridsolve.answers.answerer import LOOKUP_ONLY
from gridsolve.answers.positions import parse_position
from gridsolve.core.opponent import Choice, proved_choice
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.values import Bounds, Known, is_exact
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.web import jobs
from gridsolve.web.grids import Grid, Grids
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal
from gridsolve.web.workers import Workers

Result = TypeVar("Result")


@dataclass
class Spot:
    """A position as a client names it. Its properties do work, so the event loop leaves their first use to a thread."""

    grid: Grid
    text: str
    first: str | None = None

    @property
    def rules(self) -> Ruleset[Any]:
        return self.grid.answerer.game.rules

    @functools.cached_property
    def position(self) -> Any:
        return parse_position(self.grid.answerer.game, self.text, self.first)

    @functools.cached_property
    def mover(self) -> int:
        return self.rules.mover(self.position)

    @functools.cached_property
    def move_count(self) -> int:
        """0 also on a grid so vast that its rules give only the winner."""
        return self.rules.move_count(self.position) if self.rules.lists_moves else 0


@dataclass
class Assessment:
    """What is known of a position and of the moves that are listed."""

    spot: Spot
    children: dict[str, Any]
    value: Known
    moves: dict[str, Known]

    def is_settled(self, known: Known) -> bool:
        return (
            self.spot.rules.kind.settles(known) if isinstance(known, Bounds) else known is not None
        )

    @property
    def open_moves(self) -> tuple[str, ...]:
        return tuple(move for move, known in self.moves.items() if not self.is_settled(known))

    @property
    def is_complete(self) -> bool:
        return self.is_settled(self.value) and not self.open_moves


class Answers:
    """For use on one event loop. `client` is whoever a search is counted against."""

    def __init__(self, grids: Grids, limits: Limits) -> None:
        self.grids, self._limits = grids, limits
        self._found: OrderedDict[Hashable, Known] = OrderedDict()
        each = limits.client_searches, limits.overrun_seconds
        self._searchers = Workers("searches", limits.searches, limits.queued_searches, *each)
        self._players = Workers("moves to think about", limits.searches, limits.open_games, *each)

    def stop(self) -> None:
        for pool in (self.grids, self._searchers, self._players):
            pool.stop()

    def allowed(self, seconds: float | None) -> float:
        most = self._limits.search_seconds
        if seconds is not None and seconds > most:
            raise BadInput(f"seconds: this server searches for at most {most:g} s at a time.")
        return most if seconds is None else seconds

    async def query(self, spot: Spot, client: str, seconds: float) -> "gridsolve.Answer":
        """As `gridsolve query`."""
        if await asyncio.to_thread(lambda: spot.move_count) > self._limits.listed_moves:
            raise self._too_many_moves(spot)
        spot, looked_up = replace(spot, grid=await self.grids.with_tiny_table(spot.grid)), None
        try:
            looked_up, is_whole = await self._in_thread(spot, _looked_up)
            if is_whole or not seconds:
                return looked_up
        except NotSolved:
            if not seconds or not spot.grid.answerer.can_search:
                raise
        job = functools.partial(jobs.query, spot.grid.recipe, spot.text, spot.first, seconds)
        try:
            return await self._searchers.run(client, seconds, job)
        except Refusal:
            if looked_up is None:
                raise
            return looked_up

    async def look_up(self, spot: Spot, with_moves: bool = True) -> Assessment:
        """What is at hand, with no search and no solve."""
        return await self._in_thread(spot, functools.partial(self._assessed, with_moves=with_moves))

    async def assess(
        self, spots: Sequence[Spot], client: str, seconds: float, with_moves: bool = True
    ) -> list[Assessment]:
        """Positions of one grid. The search takes them in turn, for `seconds` in all."""
        found = [await self.look_up(spot, with_moves) for spot in spots]
        if not seconds or all(one.is_complete for one in found):
            return found
        if (grid := await self.grids.with_tiny_table(spots[0].grid)) is not spots[0].grid:
            found = [await self.look_up(replace(spot, grid=grid), with_moves) for spot in spots]
        if grid.answerer.can_search and (
            unsettled := [one for one in found if not one.is_complete]
        ):
            families = [
                jobs.Family(one.spot.text, one.spot.first, one.open_moves) for one in unsettled
            ]
            job = functools.partial(jobs.assess, grid.recipe, families, seconds)
            for one, family in zip(
                unsettled, await self._searchers.run(client, seconds, job), strict=False
            ):
                positions = [one.spot.position, *map(one.children.__getitem__, one.open_moves)]
                for position, known in zip(positions, family, strict=True):
                    self._remember(_key(one.spot, position), known)
        return [
            one if one.is_complete else await self.look_up(one.spot, with_moves) for one in found
        ]

    async def choice(self, spot: Spot, client: str, seconds: float) -> Choice:
        """The move of `strong`."""
        found = await self.look_up(spot)
        if not found.moves:
            raise BadInput(
                "The game is over." if spot.rules.lists_moves else "This grid is too large to play."
            )
        if (
            not found.is_complete
            and (grid := await self.grids.with_tiny_table(spot.grid)) is not spot.grid
        ):
            found = await self.look_up(replace(spot, grid=grid))
        if choice := proved_choice(spot.rules.kind, spot.mover, found.value, found.moves):
            return choice
        seconds = min(seconds, self._limits.thinking_seconds)
        job = functools.partial(jobs.choose, found.spot.grid.recipe, spot.text, spot.first, seconds)
        return await self._players.run(client, seconds, job)

    async def _in_thread(self, spot: Spot, work: Callable[[Spot], Result]) -> Result:
        try:
            return await asyncio.to_thread(work, spot)
        except (Damaged, NotSolved, OSError):
            if not spot.grid.recipe.has_table:
                raise
        # The table may have been removed or repaired since it was opened.
        grid = await self.grids.with_tiny_table(await self.grids.reopen(spot.grid))
        return await asyncio.to_thread(work, replace(spot, grid=grid))

    def _assessed(self, spot: Spot, with_moves: bool) -> Assessment:
        rules, most = spot.rules, self._limits.listed_moves
        has_all = spot.move_count <= most
        if not has_all and not rules.format(
            spot.position
        ):  # on an empty board, no move is likelier than another
            raise self._too_many_moves(spot)
        listing = rules.moves if has_all else rules.likely_moves
        children = dict(listing(spot.position)[:most] if with_moves and spot.move_count else ())
        family = [spot.position, *children.values()]
        value, *moves = (
            known if is_exact(known) else self._found.get(_key(spot, position), known)
            for position, known in zip(
                family, spot.grid.answerer.known(family, LOOKUP_ONLY), strict=True
            )
        )
        if rules.lists_moves and len(moves) == spot.move_count and all(map(is_exact, moves)):
            backed_up = rules.value_from(spot.position, moves)  # type: ignore[arg-type]
            if is_exact(value) and value != backed_up:
                raise Damaged(
                    f"In {spot.grid.name}, the value of {spot.text or 'the start'} disagrees with its moves."
                )
            value = backed_up
        return Assessment(spot, children, value, dict(zip(children, moves, strict=True)))

    def _remember(self, key: Hashable, known: Known) -> None:
        if known is not None and not is_exact(self._found.get(key)):
            self._found[key] = known
            if len(self._found) > self._limits.remembered_values:
                self._found.popitem(last=False)

    def _too_many_moves(self, spot: Spot) -> BadInput:
        return BadInput(
            f"This position has {spot.move_count:,} moves, and the server lists up to {self._limits.listed_moves:,}. "
            "`gridsolve query` has no such limit."
        )


def _key(spot: Spot, position: Any) -> Hashable:
    return spot.grid.recipe, spot.rules.format(position), spot.rules.mover(position)


def _looked_up(spot: Spot) -> tuple["gridsolve.Answer", bool]:
    """The answer, and whether a search would add nothing to its best line."""
    answer = spot.grid.answerer.answer(spot.position, LOOKUP_ONLY)
    return (
        answer,
        spot.grid.recipe.has_table or not answer.moves or not spot.grid.answerer.can_search,
    )
