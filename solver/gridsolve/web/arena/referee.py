"""Runs the arena's open games.

The referee stores each change before anyone sees it, keeps the clocks, and moves for the built-in
players. Clients learn of changes by long polls: requests that are answered once the game changes.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from gridsolve.errors import Damaged, GridsolveError, NotSolved
from gridsolve.web.answers import Answers
from gridsolve.web.arena.history import History, ListFilter
from gridsolve.web.arena.match import Match, Status
from gridsolve.web.arena.players import choose_move
from gridsolve.web.arena.store import Store
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal, log

_RETRY_SECONDS = 2


class _OpenGame:
    """An open game with its clock.

    Clocks are not stored: after a restart, the player to move has full time.
    """

    def __init__(self, match: Match, waiting_seconds: float) -> None:
        self._waiting_seconds = waiting_seconds
        self.changed = asyncio.Event()
        self.polls = 0
        self.hung_up = False
        self.publish(match)

    @property
    def is_offered(self) -> bool:
        """Whether the lobby lists this game as one to join.

        A program that waits for an opponent polls. If it hangs up and does not come back, it has
        been stopped.
        """
        is_abandoned = self.hung_up and not self.polls
        return self.match.listed and not is_abandoned

    def publish(self, match: Match) -> None:
        """Make `match` the current state, start the clock afresh, and wake those who wait."""
        self.match = match
        allowed = self._waiting_seconds if match.status == "waiting" else match.seconds_per_move
        self.deadline = time.monotonic() + allowed
        self.changed.set()
        self.changed = asyncio.Event()

    async def wait(self, seconds: float) -> None:
        """Wait for the next change, but no longer than `seconds`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.changed.wait()


class Referee:
    """Holds every game and makes every change to one. It is for use on one event loop."""

    def __init__(self, store: Store, answers: Answers, limits: Limits) -> None:
        self._store = store
        self._answers = answers
        self._limits = limits
        self.history = History()
        self._live: dict[str, _OpenGame] = {}
        self._game_tasks: set[asyncio.Task[None]] = set()
        self._write_lock = asyncio.Lock()
        self._polls = 0
        self._stopped = False

    def start(self) -> None:
        """Take up the stored games: finished ones in the order they ended, open ones by age."""
        matches = self._store.matches
        finished = [match for match in matches if not match.is_open]
        still_open = [match for match in matches if match.is_open]
        for match in finished + sorted(still_open, key=lambda match: match.opened):
            self._track(match)

    def stop(self) -> None:
        self._stopped = True
        for task in self._game_tasks:
            task.cancel()
        for live in self._live.values():
            live.changed.set()

    async def open(self, match: Match) -> Match:
        """Store and start a new game. If a game has its id already, return that game instead."""
        async with self._write_lock:
            if match.id not in self._live and match.id not in self.history.matches:
                self._require_room()
                await asyncio.to_thread(self._store.save, match)
                self._track(match)
        return self.find(match.id)

    async def change(self, id: str, step: Callable[[Match], Match]) -> Match:
        """Apply `step` to a game's latest state, and store that. A step refuses by raising."""
        if (live := self._live.get(id)) is None:
            return step(self.find(id))  # no step changes a game that is over
        arrived = time.monotonic()
        async with self._write_lock:
            await self._enforce_clock(live, arrived)
            if (after := step(live.match)) is not live.match:
                await self._commit(live, after)
            return live.match

    def find(self, id: str) -> Match:
        if id in self._live:
            return self._live[id].match
        if match := self.history.matches.get(id):
            return match
        raise Refusal(
            404,
            "There is no such game. One that was cancelled, or that nobody joined, is not kept.",
        )

    def read(self, id: str) -> Match:
        """Return a game, and take that as a sign of life from a player who makes no long polls."""
        if id in self._live:
            self._live[id].hung_up = False
        return self.find(id)

    def is_open(self, id: str) -> bool:
        return id in self._live

    async def poll(self, id: str, after: int, seconds: float) -> Match:
        """Return the game once its version is past `after`, or as it stands when time is up."""
        live = self._live.get(id)
        if live is None or live.match.version > after:
            return self.find(id)
        if self._polls >= self._limits.polls:
            raise Refusal(
                503,
                f"The limit of {self._limits.polls} waiting requests is reached. "
                "Try again shortly.",
            )
        self._polls += 1
        live.polls += 1
        try:
            until = time.monotonic() + seconds
            while (
                live.match.version <= after
                and live.match.is_open
                and time.monotonic() < until
                and not self._stopped
            ):
                await live.wait(until - time.monotonic())
            live.hung_up = False
        except asyncio.CancelledError:
            live.hung_up = True
            raise
        finally:
            self._polls -= 1
            live.polls -= 1
        return live.match

    async def matches(self, status: Status, wanted: ListFilter) -> list[Match]:
        """Return the wanted games that have this status, the newest first."""
        if status == "finished":
            # The thread gets a copy, since games may finish while it reads.
            finished = list(self.history.matches.values())
            return await asyncio.to_thread(wanted.matches, reversed(finished))
        shown = (
            live.match
            for live in reversed(self._live.values())
            if status != "waiting" or live.is_offered
        )
        return wanted.matches(match for match in shown if match.status == status)

    def seconds_left(self, match: Match) -> float | None:
        """Return the time left to move or to join, or None if no clock runs."""
        live = self._live.get(match.id)
        if live is None or not match.is_open or match.built_in_to_move:
            return None
        return max(0, round(live.deadline - time.monotonic(), 2))

    def _require_room(self) -> None:
        if len(self._live) >= self._limits.open_games:
            raise Refusal(
                429,
                f"The arena has its limit of {self._limits.open_games} open games. "
                "Try again later.",
            )
        if len(self.history.matches) + len(self._live) >= self._limits.stored_games:
            raise Refusal(
                507, f"The arena is full: it keeps at most {self._limits.stored_games:,} games."
            )

    def _track(self, match: Match) -> None:
        """Add a finished game to the history, or start the task that runs an open one."""
        if not match.is_open:
            return self.history.add(match)
        live = self._live[match.id] = _OpenGame(match, self._limits.waiting_seconds)
        task = asyncio.create_task(self._run_game(live))
        self._game_tasks.add(task)
        task.add_done_callback(self._game_tasks.discard)

    async def _run_game(self, live: _OpenGame) -> None:
        """Move for built-in players and watch the clock, until the game is over."""
        while live.match.is_open:
            try:
                if player := live.match.built_in_to_move:
                    await self._move_for(player, live)
                elif (seconds := live.deadline - time.monotonic()) > 0:
                    await live.wait(seconds)
                else:
                    async with self._write_lock:
                        await self._enforce_clock(live, time.monotonic())
            except (GridsolveError, Refusal, OSError) as error:
                log.warning("Game %s is held up: %s", live.match.id, error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _move_for(self, player: str, live: _OpenGame) -> None:
        """Make a built-in player's move, or resign for it if its table is missing or damaged."""
        match = live.match
        try:
            move, basis = await choose_move(player, match, self._answers)
            after = match.moved(match.turn.mover, move, basis)
        except (NotSolved, Damaged) as error:
            log.warning(
                "The %s player resigns game %s rather than guess. %s", player, match.id, error
            )
            after = match.forfeited(match.turn.mover, "resigned")
        async with self._write_lock:
            if live.match is match:  # or else its opponent has resigned meanwhile
                await self._commit(live, after)

    async def _enforce_clock(self, live: _OpenGame, now: float) -> None:
        """End the game if its time had run out at `now`. The caller holds the write lock."""
        # A built-in player has no clock: its delays are the server's.
        if live.match.is_open and not live.match.built_in_to_move and now >= live.deadline:
            await self._commit(live, live.match.forfeited(live.match.turn.mover, "time"))

    async def _commit(self, live: _OpenGame, match: Match) -> None:
        """Store a game's next state, and then publish it. The caller holds the write lock."""
        try:
            await asyncio.to_thread(self._store.save, match)
        except GridsolveError:
            live.publish(live.match)  # a full disk must not cost a player the game
            raise
        live.publish(match)
        if not match.is_open:
            del self._live[match.id]
        if match.status == "finished":
            self.history.add(match)
