"""Chooses the move that pays each debt of a certificate.

The best move is one that the checker's bounds secure, since it brings no new debts. The next best
is one that the search has already proved, since its debts are then likely to be shared with others.
Only if there is neither does the search run. That proves a whole tree, whose positions become the
debts of later layers, and are then found in the transposition table.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.errors import Damaged
from gridsolve.games.flats.certificates.options import Options, are_secured, options_of
from gridsolve.games.flats.checker.walking import Walk
from gridsolve.games.flats.search.searcher import GridSearcher
from gridsolve.games.flats.search.switches import COMPENSATION
from gridsolve.search.pots.shares import Glances, ShareSearch

# The bounds are tried on so many of a debt's moves, those that the network likes best: at first,
# and then for the debts that would otherwise need a search.
_FIRST_TRIED = 1
_THEN_TRIED = 8
_NODES_BETWEEN_LOOKS = 20_000
"""After so many nodes, a search looks whether it should stop."""
_NO_MOVE = -1


class Oracle:
    """Threads may share it. Each gets a search of its own, and those share their tables."""

    def __init__(self, searcher: GridSearcher, goal: int) -> None:
        self._first_searcher = searcher
        self._goal = goal
        self._of_this_thread = threading.local()
        self.stopping = threading.Event()
        """Once this is set, a running search soon raises CancelledError."""

    def moves_for(self, walk: Walk, indices: range) -> bytes:
        """Return the number of a good move for each of these debts that are due."""
        options = options_of(walk, indices)
        moves = np.full(len(indices), _NO_MOVE)
        ways: list[Callable[[Options], Words]] = [
            lambda left: self._known_moves(walk, left, _FIRST_TRIED),
            lambda left: self._known_moves(walk, left, _THEN_TRIED),
            lambda left: self._moves_after_search(walk, left),
            self._moves_by_trial,
        ]
        for way in ways:
            if (is_left := moves == _NO_MOVE).any():
                moves[is_left] = way(options if is_left.all() else options.only(is_left))
        return moves.astype(np.uint8).tobytes()

    @property
    def nodes(self) -> int:
        """About how many nodes all the threads have searched."""
        return self._first_searcher.search.tables.nodes

    @property
    def _search(self) -> ShareSearch:
        if not hasattr(self._of_this_thread, "search"):
            self._of_this_thread.search = self._first_searcher.for_another_thread().search
        search: ShareSearch = self._of_this_thread.search
        return search

    def _known_moves(self, walk: Walk, options: Options, tried: int) -> Words:
        """Return for each debt a move that is known to be good without search, or _NO_MOVE."""
        glances = self._glance(options.after)
        debt_of, starts = options.debt_of_each, options.starts
        best_first = np.lexsort((glances.ranks, glances.succeed, debt_of))
        moves = np.full(len(options.ends), _NO_MOVE)

        def choose_among(good: Words) -> None:
            debts, firsts = np.unique(debt_of[good], return_index=True)
            moves[debts] = good[firsts] - starts[debts]

        # A move is good if the rival then fails. The second choice, if any, replaces the first.
        choose_among(best_first[glances.fail[best_first]])
        places = np.arange(len(best_first)) - starts[debt_of]
        likeliest = best_first[places < tried]
        likeliest = likeliest[~glances.succeed[likeliest]]
        choose_among(likeliest[are_secured(walk, options.after[likeliest])])
        return moves

    def _moves_after_search(self, walk: Walk, options: Options) -> Words:
        """Search each debt, and return the moves that are known then."""
        glances = self._glance(options.debts, for_hero=True)
        for debt in range(len(options.debts)):
            if not self._succeeds(glances, debt):
                raise _disagreement()
        return self._known_moves(walk, options, _THEN_TRIED)

    def _moves_by_trial(self, options: Options) -> Words:
        """Search each debt's moves in turn. The table may have dropped the one that it had."""
        glances, moves = self._glance(options.after), []
        for start, end in zip(options.starts.tolist(), options.ends.tolist(), strict=True):
            best_first = np.argsort(glances.ranks[start:end], kind="stable").tolist()
            good = (move for move in best_first if not self._succeeds(glances, start + move))
            moves.append(next(good, _NO_MOVE))
        if _NO_MOVE in moves:
            raise _disagreement()
        return np.array(moves)

    def _glance(self, positions: Array, for_hero: bool = False) -> Glances:
        """Look at positions in all of which the hero is to move, or else the rival."""
        mover = int(positions["mover"][0])
        words = slice(self._search.rules.mask_words)
        flags = mover | positions["switches"] | positions["compensation"] * COMPENSATION
        held = positions["held"]
        masks = held[:, mover, words], held[:, 1 - mover, words], positions["free"][:, words]
        heros_needs = self._goal - positions["banked"].astype(np.int64)
        return self._search.glance(np.column_stack([flags, *masks]), heros_needs, for_hero)

    def _succeeds(self, glances: Glances, index: int) -> bool:
        """Search whether the mover of one position reaches their need."""
        root = glances.root(index)
        need, bound = int(glances.needs[index]), None
        while bound is None:
            if self.stopping.is_set():
                raise CancelledError
            bound = self._search.share_bound(root, need, _NODES_BETWEEN_LOOKS)
        return bound >= need


def _disagreement() -> Damaged:
    return Damaged(
        "The search and the checker disagree on a position. This is a fault of gridsolve."
    )
