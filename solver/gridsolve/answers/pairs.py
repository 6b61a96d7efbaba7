"""Chooses the table of a game of two piles from which to list a number of safe pairs."""

import bisect
import sys
from contextlib import suppress
from dataclasses import replace

from gridsolve.answers.on_demand import open_or_solve
from gridsolve.answers.outcomes import sides_of
from gridsolve.answers.winners import winners_of
from gridsolve.core.ids import NO_OPTIONS, Target
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.abilities import TwoPiles
from gridsolve.inventory.selection import game_of, table_to_read
from gridsolve.storage.place import Place

_MOST_PAIRS = 10**100
"""It is far past any table, and keeps the arithmetic short."""


def table_with_pairs(place: Place, target: Target, entry: type[TwoPiles], count: int) -> Target:
    """Give a target the size to take the pairs from.

    That is the least size that has them, if its table is here or is tiny. Otherwise it is that of
    the smallest table here that has them, if there is one.
    """

    def least_for(pairs: int) -> Target:
        return replace(target, size=entry.size_for_pairs(min(pairs, _MOST_PAIRS)))

    # An option that the game lacks is refused as such, and not as too many pairs.
    game_of(least_for(0))
    least = least_for(count)
    if not _can_have_table(least):
        too_many = bisect.bisect_left(
            range(sys.maxsize), True, key=lambda pairs: not _can_have_table(least_for(pairs))
        )
        table = "table with Grundy values" if target.options.grundy else "table"
        raise BadInput(
            f"--pairs may be at most {too_many - 1:,}, the safe pairs of the largest {table}."
        )
    with suppress(NotSolved):
        open_or_solve(table_to_read(place, least), solve_tiny=True, report=None)
        return least
    for solved in winners_of(place, target.game, NO_OPTIONS, sizes=None, published=None):
        is_large_enough = min(sides_of(solved.size)) >= max(sides_of(str(least.size)))
        if is_large_enough and (solved.grundy is not None or not target.options.grundy):
            return replace(target, size=solved.size)
    return least


def _can_have_table(target: Target) -> bool:
    try:
        return not game_of(target).new_encoding().past_limit
    except BadInput:
        return False
