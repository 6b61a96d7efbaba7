"""Checks a whole certificate: that its claim follows from its parts, and that each part is true."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from . import format_1, reading
from .boards import Board
from .checkpoints import Checkpoint, Place
from .cuts import Cut
from .errors import Refused
from .reading import Certificate, Part
from .walking import Walk


class Options(NamedTuple):
    """How a check runs."""

    threads: int = 1
    cache_bytes: int = 2_000_000_000
    """The most that the cache of solved regions may grow to."""
    checkpoints: Path | None = None
    """A folder that nobody else can write. A checkpoint there is believed, and gone on from."""
    on_progress: Callable[[int, int], None] = lambda done, total: None
    """It is told the steps that are checked, and all the steps."""


class Conclusion(NamedTuple):
    """What follows from a certificate if its parts are true."""

    claim: str
    boards: list[Board]
    """The position of each part."""
    cut: Cut | None = None
    """With cuts, this knows all the other lengths that are won."""
    is_resumed: bool = False
    """Whether some of the check was done by an earlier run."""


def check(text: str, options: Options) -> Conclusion:
    """Return what a certificate of either format proves, or raise Refused."""
    lines = reading.lines_of(text)
    if lines[:1] == [format_1.FORMAT]:
        return Conclusion(format_1.check(lines), [])

    certificate = reading.read(lines)
    conclusion = conclusion_of(certificate)
    if conclusion.claim != certificate.claim:
        raise Refused(f"it does not state the claim that its parts make: {conclusion.claim}")
    checkpoint = Checkpoint(options.checkpoints, lines[-1]) if options.checkpoints else None
    resumed = checkpoint.place() if checkpoint else None
    try:
        _check_parts(certificate.parts, conclusion.boards, options, checkpoint, resumed)
    except Refused:
        if checkpoint:
            checkpoint.remove()
        raise
    if checkpoint:
        checkpoint.remove()
    return conclusion._replace(is_resumed=resumed is not None)


def conclusion_of(certificate: Certificate) -> Conclusion:
    """Say what a certificate's parts amount to, without looking at their moves."""
    _, game, rows, cols, position, parts = certificate
    grid = f"{game} {rows}x{cols}"
    if position is None:
        cut = Cut(certificate)
        boards = [cut.board_of(part.piece) for part in parts if part.piece]
        return Conclusion(f"{grid}: {cut.verdict()}", boards, cut)

    if any(part.piece for part in parts):
        raise Refused("only a certificate of cuts has pieces")
    board = Board(game == "articulated", rows, cols)
    board.follow(position)
    flats, steeps = (
        max((part.goal for part in parts if part.hero == player), default=None) for player in (0, 1)
    )
    after = f" after {position}" if position else ""
    return Conclusion(f"{grid}{after}: {board.verdict(flats, steeps)}", [board] * len(parts))


def _check_parts(
    parts: list[Part],
    boards: list[Board],
    options: Options,
    checkpoint: Checkpoint | None,
    resumed: Place | None,
) -> None:
    total = sum(len(part.moves) for part in parts)
    for number, (part, board) in enumerate(zip(parts, boards, strict=True)):
        if resumed and number < resumed.part:
            continue
        steps_before = sum(len(earlier.moves) for earlier in parts[:number])
        try:
            with Walk(board, part, options.threads, options.cache_bytes) as walk:
                if checkpoint and resumed and number == resumed.part:
                    checkpoint.restore(walk, resumed)
                    paid = resumed.steps
                else:
                    walk.open_claim()
                    paid = 0
                while walk.next_layer():
                    for steps in _pay_layer(walk, part.moves[paid : paid + walk.due]):
                        paid += steps
                        options.on_progress(steps_before + paid, total)
                    if checkpoint:
                        checkpoint.save_if_due(walk, Place(number, paid))
                if paid < len(part.moves):
                    raise Refused("it has more steps than its proof needs")
        except Refused as error:
            raise Refused(f"part {number + 1}: {error}") from None


def _pay_layer(walk: Walk, moves: bytes) -> Iterator[int]:
    """Pay all the debts that are due, and yield how many each time that some are paid."""
    if len(moves) < walk.due:
        raise Refused("its steps end before its proof does")

    def pay(debts: range) -> int:
        walk.pay(debts.start, moves[debts.start : debts.stop])
        return len(debts)

    return walk.share_out(pay)
