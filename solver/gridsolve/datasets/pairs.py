"""The safe pairs of Wythoff's Nim, as read from a table."""

from typing import Any

import numpy as np

from gridsolve.games.base import Game, Words
from gridsolve.games.wythoff.game import Wythoff
from gridsolve.storage.blocks import BadRecord
from gridsolve.storage.table import SealedTable


def safe_pairs(game: Game[Any], table: SealedTable) -> tuple[Words, Words]:
    """The lower and upper pile of each safe cell, in order. No formula is used.

    Only a cell that no safe cell attacks can be safe, and the least unused pile on the next free diagonal
    is the one such cell in its row. The table confirms each.
    """
    assert isinstance(game, Wythoff)
    used = np.zeros(game.tiling.larges, bool)
    lowers: list[int] = []
    for pile in range(game.tiling.smalls):
        if not used[pile] and pile + len(lowers) < len(used):
            used[pile + len(lowers)] = True
            lowers.append(pile)
    lower = np.array(lowers)
    upper = lower + np.arange(len(lower))
    if game.assess_piles(lower, upper, table.read).wins.any():
        raise BadRecord("a cell that nothing attacks is not safe")
    return lower, upper
