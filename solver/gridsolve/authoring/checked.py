"""A game's own code, with each of its results checked before anything relies on it."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gridsolve.authoring.guard import Guard
from gridsolve.authoring.rules import Rules
from gridsolve.authoring.states import KEY_BITS, MOST_BITS, NARROW_BITS, to_rows
from gridsolve.core.arrays import Words
from gridsolve.core.ids import GameId
from gridsolve.core.text import quoted
from gridsolve.errors import BadInput

MOST_MOVES, MOST_PLAYERS, GROUPS = 1_000_000, 100, 4096
MOST_SCORE = 1 << 29
_MOST_VERSION = 32767
RESULT, SCORE, WINNER = ENDINGS = "final_result", "final_score", "final_winner"


class CheckedRules:
    def __init__(self, id: GameId, user: Rules, guard: Guard) -> None:
        self.id = id
        self.name = id.name
        self.user = user
        self.guard = guard
        self.display = guard.without_watching()
        """The guard for the code that only reads and draws positions."""
        self.unpacked_folder: object = None
        """A temporary copy of the game's data files, which must last as long as the game."""
        with guard:
            self.players = self._players()
            self.shards_per_depth = self._setting("shards_per_depth", 1, 1 << 24)
            self.depths_per_shard = self._setting("depths_per_shard", 1, 1 << 62)
            # A game may have data of its own under that name.
            says_cycles = isinstance(user.cycles, bool | np.bool_) and bool(user.cycles)
            self.has_cycles = says_cycles or not self.overrides("depth")
            self._declared_bits = self._setting("state_bits", 1, MOST_BITS)
        endings = [*filter(self.overrides, ENDINGS)]
        if len(endings) > 1:
            raise BadInput(
                f"{self.name} has both `{endings[0]}` and `{endings[1]}`. A game ends in one way."
            )
        self.ending = endings[0] if endings else RESULT
        self.final_range = {
            RESULT: (-1, 1),
            SCORE: (-MOST_SCORE, MOST_SCORE),
            WINNER: (0, len(self.players) - 1),
        }[self.ending]
        self.passes_turn = bool(self.players) and self.ending != SCORE

    def overrides(self, method: str) -> bool:
        """Say whether the game has its own version of a method of `Rules`."""
        if method in vars(self.user):
            return True
        return getattr(type(self.user), method) is not getattr(Rules, method)

    def check_settings(self) -> None:
        """Check the settings that only a new table or an export needs."""
        with self.guard:
            self._setting("version", 1, _MOST_VERSION)
            states = self.user.states
            if states is not None and not (
                isinstance(states, int | float | np.number) and 0 < states < 1e200
            ):
                raise BadInput(
                    f"In {self.name}, `states` must be a positive number or None, "
                    f"not {_shown(states)}."
                )

    @cached_property
    def _roots(self) -> Sequence[int] | Words:
        with self.guard:
            given = self.user.roots()
            is_plain = isinstance(given, np.ndarray) and given.dtype == np.int64 and given.ndim == 1
            roots = (
                given
                if is_plain and np.min(given, initial=0) >= 0
                else self.states(given, "roots", MOST_BITS)
            )
        if not len(roots):
            raise BadInput(f"{self.name} needs at least one root.")
        return roots

    @cached_property
    def bits(self) -> int:
        """The most bits that a state may have: 63, 126 or 128, which each have their layout."""
        widest_root = max(self._roots).bit_length() if isinstance(self._roots, list) else 0
        return next(
            bits
            for bits in (NARROW_BITS, KEY_BITS, MOST_BITS)
            if bits >= max(self._declared_bits, widest_root)
        )

    @property
    def words(self) -> int:
        return 1 if self.bits == NARROW_BITS else 2

    @cached_property
    def starts(self) -> list[int]:
        """The start, and the start with each other player to move, if the roots have those."""
        roots = [int(root) for root in self._roots[: len(self.players) or 1]]
        movers = [*map(self.mover, roots)]
        return [root for index, root in enumerate(roots) if movers[index] not in movers[:index]]

    def root_rows(self) -> Words:
        """Return the canonical roots, as an array."""
        roots = self._roots
        if isinstance(roots, np.ndarray) and self.words == 1 and not self.overrides("canonical"):
            return roots.reshape(-1, 1)
        return self.canonical_rows([*map(int, roots)])

    def moves(self, state: int, method: str = "moves") -> list[tuple[Any, int]]:
        bits = self.bits
        with self.guard:
            moves = self.listed_moves(state, method)
            children = self.states([child for _, child in moves], method, bits)
            return [(name, child) for (name, _), child in zip(moves, children, strict=True)]

    def mover(self, state: int) -> int:
        with self.guard:
            return self.movers([state])[0]

    def final(self, state: int) -> int:
        with self.guard:
            return self.finals([state])[0]

    def canonical_rows(self, states: Sequence[int]) -> Words:
        bits = self.bits
        with self.guard:
            return to_rows(self.canonical(states, bits), self.words)

    # The rest is for callers that hold the guard.

    def listed_moves(self, state: int, method: str = "moves") -> list[tuple[Any, Any]]:
        moves = list(itertools.islice(getattr(self.user, method)(state), MOST_MOVES + 1))
        if len(moves) > MOST_MOVES:
            raise BadInput(
                f"In {self.name}, state {state} has more than {MOST_MOVES:,} moves, the limit."
            )
        if moves and not (isinstance(moves[0], tuple | list) and len(moves[0]) == 2):
            raise BadInput(
                f"In {self.name}, `{method}` gave {_shown(moves[0])}. A move is a name and a state."
            )
        return moves

    def states(self, values: Iterable[Any], method: str, bits: int) -> list[int]:
        more = f" Set `state_bits = {MOST_BITS}` for wider ones." if bits < MOST_BITS else ""
        rule = f"A state is an int from 0 to 2**{bits} - 1, and is never negative.{more}"
        return self.integers(values, method, 0, (1 << bits) - 1, rule)

    def canonical(self, states: Sequence[int], bits: int) -> Sequence[int]:
        if not self.overrides("canonical"):
            return states
        canonical = self.states(map(self.user.canonical, states), "canonical", bits)
        depends_on_mover = self.ending == SCORE or len(self.players) > 2
        if depends_on_mover and self.movers(canonical) != self.movers(states):
            raise BadInput(
                f"In {self.name}, `canonical` changes the player to move, "
                "on whom the value depends."
            )
        return canonical

    def depths(self, states: Iterable[int]) -> list[int]:
        rule = "A depth is an int from 0 to 2**63 - 1."
        return self.integers(map(self.user.depth, states), "depth", 0, (1 << NARROW_BITS) - 1, rule)

    def groups(self, states: Iterable[int]) -> list[int]:
        if not self.overrides("shard_group"):
            return []
        rule = f"A group is an int from 0 to {GROUPS - 1}."
        return self.integers(map(self.user.shard_group, states), "shard_group", 0, GROUPS - 1, rule)

    def movers(self, states: Sequence[int]) -> list[int]:
        if not self.players:
            return [0] * len(states)
        rule = "It must give an index in `players`."
        return self.integers(
            map(self.user.to_move, states), "to_move", 0, len(self.players) - 1, rule
        )

    def finals(self, states: Iterable[int]) -> list[int]:
        rule = "It must give an int from {} to {}.".format(*self.final_range)
        return self.integers(
            map(getattr(self.user, self.ending), states), self.ending, *self.final_range, rule
        )

    def integers(
        self, given: Iterable[Any], method: str, least: int, most: int, rule: str
    ) -> list[int]:
        """Check that all which a method gave are integers in a range. `rule` explains that."""
        values = list(given)
        if not set(map(type, values)) <= {int}:
            for value in values:
                if not isinstance(value, int | np.integer | np.bool_):
                    raise BadInput(
                        f"In {self.name}, `{method}` gave {_shown(value)}, "
                        f"a {type(value).__name__}. {rule}"
                    )
            values = [*map(int, values)]
        for extreme in (min(values), max(values)) if values else ():
            if not least <= extreme <= most:
                raise BadInput(f"In {self.name}, `{method}` gave {_shown(extreme)}. {rule}")
        return values

    def _setting(self, name: str, least: int, most: int) -> int:
        value = getattr(self.user, name)
        if (
            isinstance(value, bool)
            or not isinstance(value, int | np.integer)
            or not least <= int(value) <= most
        ):
            raise BadInput(
                f"In {self.name}, `{name}` must be an int from {least} to {most}, "
                f"not {_shown(value)}."
            )
        return operator.index(value)

    def _players(self) -> tuple[str, ...]:
        players = self.user.players
        if isinstance(players, str) or not all(
            isinstance(player, str) and player for player in players
        ):
            raise BadInput(
                f"In {self.name}, `players` must be a tuple of names, not {_shown(players)}."
            )
        if len(players) == 1 or len(players) > MOST_PLAYERS or len(set(players)) < len(players):
            raise BadInput(
                f"{self.name} must name from two to {MOST_PLAYERS} different players, or none."
            )
        return tuple(players)


def _shown(value: Any) -> str:
    """Show a value that a game gave, in few enough words for a message."""
    if isinstance(value, int) and value.bit_length() > MOST_BITS:
        return f"a number of {value.bit_length()} bits"
    return quoted(value) if isinstance(value, str) else repr(value)[:60]
