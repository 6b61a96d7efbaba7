"""Runs the open games: stores each change before anyone sees it, keeps the clocks, and moves for built-in players."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from gridsolve.errors import Damaged, GridsolveError, NotSolved
from gridsolve.web.answers import Answers
from gridsolve.web.arena.history import History, Wanted
from gridsolve.web.arena.match import Match, Status
from gridsolve.web.arena.players import choose_move
from gridsolve.web.arena.store import Store
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import Refusal, log

_RETRY_SECONDS = 2


class _Live:
    """An open game with its clock. Clocks are not stored: after a restart, the player to move has full time."""

    def __init__(self, match: Match, waiting_seconds: float) -> None:
        self._waiting_seconds, self.changed = waiting_seconds, asyncio.Event()
        self.polls, self.hung_up = 0, False
        self.publish(match)

    @property
    def is_offered(self) -> bool:
        """A program that waits for an opponent polls. If it hangs up and does not come back, it has been stopped."""
        return self.match.listed and not (self.hung_up and not self.polls)

    def publish(self, match: Match) -> None:
        """Wakes those who wait, and starts the clock afresh."""
        self.match = match
        allowed = self._waiting_seconds if match.status == "waiting" else match.seconds_per_move
        self.deadline = time.monotonic() + allowed
        self.changed.set()
        self.changed = asyncio.Event()

    async def wait(self, seconds: float) -> None:
        """Until the next change, at most."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.changed.wait()


class Referee:
    """For use on one event loop."""

    def __init__(self, store: Store, answers: Answers, limits: Limits) -> None:
        self._store, self._answers, self._limits = store, answers, limits
        self.history = History()
        self._live: dict[str, _Live] = {}
        self._attendants: set[asyncio.Task[None]] = set()
        self._writing = asyncio.Lock()
        self._polls, self._stopped = 0, False

    def start(self) -> None:
        for match in sorted(self._store.matches, key=lambda match: match.opened * match.is_open):
            self._admit(match)

    def stop(self) -> None:
        self._stopped = True
        for attendant in self._attendants:
            attendant.cancel()
        for live in self._live.values():
            live.changed.set()

    async def open(self, match: Match) -> Match:
        """If a game has this id already, that game."""
        async with self._writing:
            if match.id not in self._live and match.id not in self.history.matches:
                self._require_room()
                await asyncio.to_thread(self._store.save, match)
                self._admit(match)
        return self.find(match.id)

    async def change(self, id: str, step: Callable[[Match], Match]) -> Match:
        """Take one step in a game. It sees the latest state, and refuses by raising."""
        if (live := self._live.get(id)) is None:
            return step(self.find(id))  # no step changes a game that is over
        arrived = time.monotonic()
        async with self._writing:
            await self._enforce_clock(live, arrived)
            if (after := step(live.match)) is not live.match:
                await self._commit(live, after)
            return live.match

    def find(self, id: str) -> Match:
        if match := self._live[id].match if id in self._live else self.history.matches.get(id):
            return match
        raise Refusal(404, "There is no such game. One that nobody joined is not kept.")

    def read(self, id: str) -> Match:
        """Like `find`, and a sign of life from a player who does not wait in long polls."""
        if id in self._live:
            self._live[id].hung_up = False
        return self.find(id)

    def is_open(self, id: str) -> bool:
        return id in self._live

    async def poll(self, id: str, after: int, seconds: float) -> Match:
        """The game once its version is past `after`, or as it stands when the time is up."""
        live = self._live.get(id)
        if live is None or live.match.version > after:
            return self.find(id)
        if self._polls >= self._limits.polls:
            raise Refusal(
                503,
                f"The limit of {self._limits.polls} waiting requests is reached. Try again shortly.",
            )
        self._polls, live.polls = self._polls + 1, live.polls + 1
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
            self._polls, live.polls = self._polls - 1, live.polls - 1
        return live.match

    async def matches(self, status: Status, wanted: Wanted) -> list[Match]:
        """The newest first."""
        if status == "finished":
            return await asyncio.to_thread(
                wanted.matches, reversed([*self.history.matches.values()])
            )
        shown = (
            live.match
            for live in reversed(self._live.values())
            if status != "waiting" or live.is_offered
        )
        return wanted.matches(match for match in shown if match.status == status)

    def seconds_left(self, match: Match) -> float | None:
        live = self._live.get(match.id)
        if live is None or not match.is_open or match.built_in_to_move:
            return None
        return max(0, round(live.deadline - time.monotonic(), 2))

    def _require_room(self) -> None:
        if len(self._live) >= self._limits.open_games:
            raise Refusal(
                429,
                f"The arena has its limit of {self._limits.open_games} open games. Try again later.",
            )
        if len(self.history.matches) + len(self._live) >= self._limits.stored_games:
            raise Refusal(
                507, f"The arena is full: it keeps at most {self._limits.stored_games:,} games."
            )

    def _admit(self, match: Match) -> None:
        if not match.is_open:
            return self.history.add(match)
        live = self._live[match.id] = _Live(match, self._limits.waiting_seconds)
        attendant = asyncio.create_task(self._attend(live))
        self._attendants.add(attendant)
        attendant.add_done_callback(self._attendants.discard)

    async def _attend(self, live: _Live) -> None:
        while live.match.is_open:
            try:
                if player := live.match.built_in_to_move:
                    await self._move_for(player, live)
                elif (seconds := live.deadline - time.monotonic()) > 0:
                    await live.wait(seconds)
                else:
                    async with self._writing:
                        await self._enforce_clock(live, time.monotonic())
            except (GridsolveError, Refusal, OSError) as error:
                log.warning("Game %s is held up: %s", live.match.id, error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _move_for(self, player: str, live: _Live) -> None:
        match = live.match
        try:
            after = match.moved(match.turn.mover, *await choose_move(player, match, self._answers))
        except (NotSolved, Damaged) as error:
            log.warning(
                "The %s player resigns game %s rather than guess. %s", player, match.id, error
            )
            after = match.forfeited(match.turn.mover, "resigned")
        async with self._writing:
            if live.match is match:  # or else its opponent has resigned meanwhile
                await self._commit(live, after)

    async def _enforce_clock(self, live: _Live, now: float) -> None:
        # A built-in player has no clock: its delays are the server's.
        if live.match.is_open and not live.match.built_in_to_move and now >= live.deadline:
            await self._commit(live, live.match.forfeited(live.match.turn.mover, "time"))

    async def _commit(self, live: _Live, match: Match) -> None:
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
