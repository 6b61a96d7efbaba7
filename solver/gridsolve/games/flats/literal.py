"""The margin of a late position by trying every order of the remaining segments. It checks the tables."""

import functools

from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.notation import Pair, is_upright, pair_names

_MOST_OPEN_SEGMENTS = 10


def late_margin(board: Board) -> int | None:
    """None if too many segments may still be drawn."""
    ends = {segment: 1 << segment[0] | 1 << segment[1] for segment in pair_names(board.size)}

    def is_open(segment: Pair, player: int, dots: tuple[int, int]) -> bool:
        natural = is_upright(segment, board.size) == (player == STEEPS)
        return not ends[segment] & dots[1 - player] and (natural or board.articulated)

    @functools.cache
    def to_come(left: frozenset[Pair], dots: tuple[int, int], compensation: bool, player: int, waited: bool) -> int:
        outcomes = []
        for segment in left:
            natural = is_upright(segment, board.size) == (player == STEEPS)
            spends = not natural and not ends[segment] & dots[player]
            if is_open(segment, player, dots) and (not spends or (player == STEEPS and compensation)):
                flats, steeps = dots
                after = (flats, steeps | ends[segment]) if player == STEEPS else (flats | ends[segment], steeps)
                rest = to_come(left - {segment}, after, compensation and not spends, 1 - player, False)
                outcomes.append(rest + (1 if player == FLATS else -1))
        if outcomes:
            return max(outcomes) if player == FLATS else min(outcomes)
        return 0 if waited else to_come(left, dots, compensation, 1 - player, True)

    undrawn = ends.keys() - set(board.segments)
    left = frozenset(s for s in undrawn if is_open(s, FLATS, board.dots) or is_open(s, STEEPS, board.dots))
    if len(left) > _MOST_OPEN_SEGMENTS:
        return None
    drawn_lead = len(board.segments) % 2
    return drawn_lead + to_come(left, board.dots, board.compensation_left, board.mover, False)
