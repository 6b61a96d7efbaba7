"""Runs the open games: stores each change before anyone sees it, keeps the clocks, and moves for built-in players."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from gridsolve.errors import Damaged, GridsolveError, NotSolved
from gridsolve.web.arena.game import Game, Status
from gridsolve.web.arena.players import choose_move
from gridsolve.web.arena.store import Store
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal, log
from gridsolve.web.tables import Tables

_RETRY_SECONDS = 2


class _Live:
    """An open game with its clock. Clocks are not stored: after a restart, the player to move has full time."""

    def __init__(self, game: Game, waiting_seconds: float) -> None:
        self._waiting_seconds, self.changed = waiting_seconds, asyncio.Event()
        self.publish(game)

    def publish(self, game: Game) -> None:
        """Wakes those who wait, and starts the clock afresh."""
        self.game = game
        self.deadline = time.monotonic() + (
            self._waiting_seconds if game.status == "waiting" else game.seconds_per_move
        )
        self.changed.set()
        self.changed = asyncio.Event()

    async def wait(self, seconds: float) -> None:
        """Until the next change, at most."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.changed.wait()


class Referee:
    """For use on one event loop."""

    def __init__(self, store: Store, tables: Tables, limits: Limits) -> None:
        self._store, self._tables, self._limits = store, tables, limits
        self._resumed, results = store.open_games(), store.results()
        self._wins, self._losses = (Counter(result[column] for result in results) for column in (0, 1))
        self._finished_count = len(results)
        self._live: dict[str, _Live] = {}
        self._attendants: set[asyncio.Task[None]] = set()
        self._writing = asyncio.Lock()
        self._polls, self._stopped = 0, False

    def start(self) -> None:
        for game in self._resumed:
            self._admit(game)

    def stop(self) -> None:
        self._stopped = True
        for attendant in self._attendants:
            attendant.cancel()
        for live in self._live.values():
            live.changed.set()

    async def open(self, game: Game) -> Game:
        async with self._writing:
            if len(self._live) >= self._limits.open_games:
                raise Refusal(429, f"The arena has its limit of {self._limits.open_games} open games. Try again later.")
            if self._finished_count + len(self._live) >= self._limits.stored_games:
                raise Refusal(507, f"The arena is full: it keeps at most {self._limits.stored_games:,} games.")
            await self._save(game)
            self._admit(game)
        return game

    async def change(self, id: str, step: Callable[[Game], Game]) -> Game:
        """Take one step in a game. It sees the latest state, and refuses by raising."""
        if (live := self._live.get(id)) is None:
            return step(await self.find(id))  # every step refuses a game that is over, and says why
        arrived = time.monotonic()
        async with self._writing:
            await self._enforce_clock(live, arrived)
            await self._commit(live, step(live.game))
            return live.game

    async def find(self, id: str) -> Game:
        live = self._live.get(id)
        if game := live.game if live else await asyncio.to_thread(self._store.find, id):
            return game
        raise Refusal(404, "There is no such game. One that nobody joined is not kept.")

    async def poll(self, id: str, after: int, seconds: float) -> Game:
        """The game once its version is past `after`, or as it stands when the time is up."""
        live = self._live.get(id)
        if live is None or live.game.version > after:
            return await self.find(id)
        if self._polls >= self._limits.polls:
            raise Refusal(503, f"The limit of {self._limits.polls} waiting requests is reached. Try again shortly.")
        self._polls += 1
        try:
            until = time.monotonic() + seconds
            while live.game.is_open and live.game.version <= after and time.monotonic() < until and not self._stopped:
                await live.wait(until - time.monotonic())
        finally:
            self._polls -= 1
        return live.game

    async def games(self, status: Status, count: int) -> list[Game]:
        """The newest first."""
        if status == "finished":
            return await asyncio.to_thread(self._store.last_finished, count)
        return [live.game for live in reversed(self._live.values()) if live.game.status == status][:count]

    def seconds_left(self, game: Game) -> float | None:
        live = self._live.get(game.id)
        if live is None or not game.is_open or game.built_in_to_move:
            return None
        return max(0, round(live.deadline - time.monotonic(), 2))

    def standings(self) -> list[tuple[str, int, int]]:
        """Name, wins and losses: the most wins first, then the fewest losses."""
        rows = [(name, self._wins[name], self._losses[name]) for name in self._wins.keys() | self._losses.keys()]
        return sorted(rows, key=lambda row: (-row[1], row[2], row[0]))

    def _admit(self, game: Game) -> None:
        if game.is_open:
            live = self._live[game.id] = _Live(game, self._limits.waiting_seconds)
            attendant = asyncio.create_task(self._attend(live))
            self._attendants.add(attendant)
            attendant.add_done_callback(self._attendants.discard)

    async def _attend(self, live: _Live) -> None:
        while live.game.is_open:
            try:
                if player := live.game.built_in_to_move:
                    await self._move_for(player, live)
                elif (seconds := live.deadline - time.monotonic()) > 0:
                    await live.wait(seconds)
                else:
                    async with self._writing:
                        await self._enforce_clock(live, time.monotonic())
            except (GridsolveError, Refusal, OSError) as error:
                log.warning("Game %s is held up: %s", live.game.id, error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _move_for(self, player: str, live: _Live) -> None:
        game = live.game
        try:
            after = game.moved(game.board.mover, await choose_move(player, game, self._tables))
        except (NotSolved, Damaged) as error:
            log.warning("The perfect player resigns game %s rather than guess. %s", game.id, error)
            after = game.forfeited(game.board.mover, "resigned")
        async with self._writing:
            if live.game is game:  # or else its opponent has resigned meanwhile
                await self._commit(live, after)

    async def _enforce_clock(self, live: _Live, now: float) -> None:
        # A built-in player has no clock: its delays are the server's.
        if live.game.is_open and not live.game.built_in_to_move and now >= live.deadline:
            await self._commit(live, live.game.forfeited(live.game.board.mover, "time"))

    async def _commit(self, live: _Live, game: Game) -> None:
        try:
            await self._save(game)
        except GridsolveError:
            live.publish(live.game)  # a full disk must not cost a player the game
            raise
        live.publish(game)
        if not game.is_open:
            del self._live[game.id]

    async def _save(self, game: Game) -> None:
        await asyncio.to_thread(self._store.save, game)
        if game.winner is not None:
            self._finished_count += 1
            self._wins[str(game.names[game.winner])] += 1
            self._losses[str(game.names[1 - game.winner])] += 1
