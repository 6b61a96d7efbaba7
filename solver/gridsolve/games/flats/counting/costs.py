from gridsolve.core.encoding import Estimate
from gridsolve.games.flats.counting.states import StateSpace


def estimate(space: StateSpace) -> Estimate:
    states = 2.2 ** len(space.dots)
    return Estimate(states, states, states * 5e-7, states, states, 2)
