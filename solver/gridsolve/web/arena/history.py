"""The finished games, and the standings and ratings that follow from them."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

from gridsolve.core.text import plain
from gridsolve.web.arena.match import Match

Order = Literal["wins", "rating"]
Item = TypeVar("Item")

FIRST_RATING = 1500
_K_FACTOR = 32  # in Elo's system, the most points that one game can move
_POINTS_FOR_TENFOLD_ODDS = 400


@dataclass
class PlayerRecord:
    name: str
    wins: int = 0
    losses: int = 0
    rating: float = FIRST_RATING


class History:
    def __init__(self) -> None:
        self.matches: dict[str, Match] = {}
        """By id, in the order in which they ended."""
        self.before_rematch: dict[str, str] = {}
        """The id of each finished game, by the id that its rematch has or would have."""
        self._records: dict[str, PlayerRecord] = {}

    def add(self, match: Match) -> None:
        """Record a finished game, and move rating points from its loser to its winner.

        A third player's record stays as it is.
        """
        self.matches[match.id] = match
        self.before_rematch[match.rematch_id] = match.id
        if match.why_unrated:
            return
        assert match.winner is not None and match.loser is not None
        names = (str(match.names[side]) for side in (match.winner, match.loser))
        winner, loser = (self._records.setdefault(name, PlayerRecord(name)) for name in names)
        points = _K_FACTOR / (1 + 10 ** ((winner.rating - loser.rating) / _POINTS_FOR_TENFOLD_ODDS))
        winner.wins += 1
        winner.rating += points
        loser.losses += 1
        loser.rating -= points

    def last_of_series(self, match: Match) -> Match:
        """Follow a match to its rematch, and to the rematch of that, while those are finished."""
        while rematch := self.matches.get(match.rematch_id):
            match = rematch
        return match

    def standings(self, order: Order) -> list[PlayerRecord]:
        """Return the players' records, the best first."""
        by_wins = sorted(self._records.values(), key=lambda one: (-one.wins, one.losses, one.name))
        return by_wins if order == "wins" else sorted(by_wins, key=lambda one: -one.rating)


@dataclass(frozen=True)
class ListFilter:
    """What a list is narrowed to, and which page of it."""

    limit: int
    offset: int = 0
    name: str | None = None
    search: str | None = None
    game: str | None = None
    size: str | None = None

    def has_name(self, name: str | None) -> bool:
        """Return whether a player's name passes both the exact `name` and the `search`."""
        if self.name not in (None, name):
            return False
        return not self.search or _unaccented(self.search) in _unaccented(name or "")

    def matches(self, matches: Iterable[Match]) -> list[Match]:
        """Return the wanted page of the matches that pass this filter."""
        on_grid = (
            one
            for one in matches
            if self.game in (None, one.game) and self.size in (None, one.size)
        )
        return list(self._page(one for one in on_grid if any(map(self.has_name, one.names))))

    def records(self, records: Iterable[PlayerRecord]) -> list[PlayerRecord]:
        """Return the wanted page of the records that pass this filter."""
        return list(self._page(one for one in records if self.has_name(one.name)))

    def _page(self, items: Iterator[Item]) -> Iterator[Item]:
        return itertools.islice(items, self.offset, self.offset + self.limit)


def _unaccented(text: str) -> str:
    """Return a text as a search compares it, so that "jose" finds "José"."""
    letters = unicodedata.normalize("NFKD", plain(text).casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
