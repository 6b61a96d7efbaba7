"""Finds the moves of a certificate on all the cores of this machine, and then has it checked."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from gridsolve.compiled.cache import cache_root
from gridsolve.errors import Damaged, NotSolved, Unavailable
from gridsolve.games.flats.certificates import options
from gridsolve.games.flats.certificates.files import Draft, text_of
from gridsolve.games.flats.certificates.oracle import Oracle
from gridsolve.games.flats.certificates.parts import size_and_holes
from gridsolve.games.flats.checker import boards, checking
from gridsolve.games.flats.checker.errors import CannotCheck, Refused
from gridsolve.games.flats.checker.reading import MOST_STEPS, Certificate, Part
from gridsolve.games.flats.checker.walking import Walk
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import GridSearcher
from gridsolve.runtime.progress import Meter
from gridsolve.storage.ledger import ValueBounds

SECONDS_BETWEEN_DRAFTS = 30.0
# The search's tables and the checker's cache get these shares of the memory. Debts get the rest.
_SHARE_OF_THE_SEARCH = 0.5
_SHARE_OF_THE_CACHE = 0.25
_STEPS_PER_NODE = 0.33
_LEAST_OVERRUN = 1.03
"""The estimate of all the steps stays at least this many times those that are done."""
_SHARE_OF_SLOW_STEPS = 0.02
"""The first steps need most of the search, and each takes thousands of times what later ones do."""


class Workshop(NamedTuple):
    """What the writing of a certificate may use."""

    threads: int
    memory_bytes: int
    meter_for: Callable[[str, int, int], Meter]
    """Takes a phase, all its steps and those that are done, and returns a meter for it."""
    proved: Callable[[], Iterable[tuple[Node, ValueBounds]]] = tuple
    """Gives what is already proved on the certificate's grid, so that the search need not."""


def write_certificate(file: Path, outline: Certificate, workshop: Workshop) -> checking.Conclusion:
    """Fill in an outline. The file appears only once it has passed the checker.

    A call that was stopped leaves a draft, from which the next one goes on.
    """
    unfinished, unchecked = Draft(file, "unfinished"), Draft(file, "unchecked")
    try:
        finished = _Writer(outline, unfinished, workshop).finished(unchecked.moves_for(outline))
        unchecked.save(text := text_of(finished))
        unfinished.remove()
        conclusion = _check(text, workshop)
    except CannotCheck as error:
        raise Unavailable(str(error)) from None
    except Refused as error:
        evidence = file.with_name(f"{file.name[:200]}.refused")
        for draft in (unfinished, unchecked):
            draft.set_aside(evidence)
        raise Damaged(
            f"The checker refused the certificate ({error}). This is a fault of gridsolve. "
            f"Any steps that were saved are in {evidence}."
        ) from None
    unchecked.move_to(file)
    return conclusion


def _check(text: str, workshop: Workshop) -> checking.Conclusion:
    meter: Meter | None = None

    def on_progress(done: int, total: int) -> None:
        nonlocal meter
        if meter is None:  # A resumed check begins part of the way.
            meter = workshop.meter_for("checking", total, done)
        meter.advance(done - meter.done)

    cache_bytes = int(workshop.memory_bytes * _SHARE_OF_THE_SEARCH)
    checkpoints = cache_root() / "checks"
    return checking.check(
        text, checking.Options(workshop.threads, cache_bytes, checkpoints, on_progress)
    )


class _Writer:
    """Walks through the parts in turn. Moves that a draft has are paid again without a search."""

    def __init__(self, outline: Certificate, draft: Draft, workshop: Workshop) -> None:
        self._outline = outline
        self._draft = draft
        self._workshop = workshop
        self._moves = [bytearray(moves or b"") for moves in draft.moves_for(outline)]
        self._meter = workshop.meter_for("writing", 0, 0)
        self._steps_before_search = 0
        """The steps that were done when the present part's search began."""
        self._last_saved = time.monotonic()

    def finished(self, whole_moves: list[bytes | None]) -> Certificate:
        """Return the certificate. A part whose whole moves are given needs no walk."""
        its_boards = checking.conclusion_of(self._outline).boards
        try:
            for number, part in enumerate(self._outline.parts):
                if (moves := whole_moves[number]) is None:
                    self._fill(part, its_boards[number], self._moves[number])
                else:
                    self._moves[number][:] = moves
        except (KeyboardInterrupt, MemoryError):
            self._save()
            raise
        return self._so_far()

    def _fill(self, part: Part, board: boards.Board, moves: bytearray) -> None:
        """Add to a part's moves until they pay all its debts."""
        workshop = self._workshop
        oracle = Oracle(self._searcher_for(board, part), part.goal)
        self._steps_before_search = self._meter.done
        cache_bytes = int(workshop.memory_bytes * _SHARE_OF_THE_CACHE)
        with Walk(board, part, workshop.threads, cache_bytes, options.SOURCE) as walk:
            try:
                walk.open_claim()
                paid = 0
                while walk.next_layer():
                    self._pay_layer(walk, oracle, moves, paid)
                    paid += walk.due
            finally:
                oracle.stopping.set()

    def _pay_layer(self, walk: Walk, oracle: Oracle, moves: bytearray, paid: int) -> None:
        """Pay the debts that are due, whose moves begin after the first `paid`."""
        if self._meter.done + walk.due > MOST_STEPS:
            raise NotSolved(
                f"The winner is proved, but a certificate needs more than {MOST_STEPS:,} steps."
            )
        drafted = bytes(moves[paid : paid + walk.due])

        def pay(debts: range) -> tuple[int, bytes]:
            old = drafted[debts.start : debts.stop]
            lacking = debts[len(old) :]
            new = oracle.moves_for(walk, lacking) if lacking else b""
            walk.pay(debts.start, old + new)
            return len(debts), new

        for steps, new_moves in walk.share_out(pay):
            moves += new_moves
            self._count(steps, oracle, is_drafted=not new_moves)
            if time.monotonic() - self._last_saved > SECONDS_BETWEEN_DRAFTS:
                self._save()

    def _count(self, steps: int, oracle: Oracle, is_drafted: bool) -> None:
        """Count some steps, and revise the estimate of all.

        The search of the first layers already covers the whole part, so its nodes soon tell.
        """
        meter = self._meter
        if is_drafted:
            self._steps_before_search = meter.done + steps
        expected = self._steps_before_search + _STEPS_PER_NODE * oracle.nodes
        meter.total = int(max(expected, _LEAST_OVERRUN * (meter.done + steps)))
        meter.advance(steps)
        if meter.done < _SHARE_OF_SLOW_STEPS * meter.total:
            meter.forget_rate()

    def _searcher_for(self, board: boards.Board, part: Part) -> GridSearcher:
        size, holes = size_and_holes(board)
        table_bytes = int(self._workshop.memory_bytes * _SHARE_OF_THE_SEARCH)
        searcher = GridSearcher(size, board.is_articulated, table_bytes, holes)
        searcher.compile()
        searcher.learn(self._workshop.proved())
        return searcher

    def _so_far(self) -> Certificate:
        parts = zip(self._outline.parts, self._moves, strict=True)
        return self._outline._replace(
            parts=[part._replace(moves=bytes(moves)) for part, moves in parts]
        )

    def _save(self) -> None:
        self._draft.save(text_of(self._so_far(), is_draft=True))
        self._last_saved = time.monotonic()
