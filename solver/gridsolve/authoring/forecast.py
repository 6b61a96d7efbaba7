"""Forecasts the size of a game from the depths that a solve has already counted.

A depth has as many states as there are moves into it, divided by the parents of each state. A
sample tells the moves well, but not the parents. The counted depths give those exactly, and they
grow by a steady factor from one depth to the next. So that growth is carried on to the end.
"""

from collections import defaultdict
from collections.abc import Mapping

from gridsolve.authoring.census import Branching
from gridsolve.core.encoding import Forecast

_TREND_DEPTHS = 4
"""It is even, since the players may add parents at different rates."""
_LEAST_SHARE = 0.02
"""With less than this share counted, a forecast is no better than the sample's own estimate."""
_UNCERTAINTY_POWER = 0.35
"""With a tenth counted, the true figure may be 10 ** 0.35 = 2.2 times larger or smaller."""


def forecast(branching: Branching, counted: Mapping[int, float], found: int) -> Forecast | None:
    """Return None if too little is counted. `counted` has the states of the first few depths.

    `found` is how many states have been discovered, which may be fewer than those.
    """
    moves_into: dict[int, float] = defaultdict(float)
    parents: list[float] = []
    deepest_counted = max(counted, default=-1)
    states = sum(counted.values())
    moves = moves_of_counted = growth = 0.0
    for depth, moves_of_a_state in branching:
        if depth <= deepest_counted:
            count = counted.get(depth, 0)
            if count and moves_into[depth]:
                parents.append(moves_into[depth] / count)
        elif len(parents) > _TREND_DEPTHS:
            growth = growth or (parents[-1] / parents[-1 - _TREND_DEPTHS]) ** (1 / _TREND_DEPTHS)
            parents.append(parents[-1] * max(1, growth))
            count = moves_into[depth] / parents[-1]
            states += count
        else:
            return None
        for later_depth, its_moves in moves_of_a_state.items():
            moves_into[later_depth] += count * its_moves
            moves += count * its_moves
        if depth <= deepest_counted:
            moves_of_counted = moves
    if not moves or sum(counted.values()) < _LEAST_SHARE * states:
        return None
    uncertainty = (states / sum(counted.values())) ** _UNCERTAINTY_POWER
    return Forecast(states, uncertainty, moves_of_counted / moves * found / sum(counted.values()))
