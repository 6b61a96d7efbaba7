"""Fits the weights of the move order: `python -m gridsolve.search.fitting` prints those of weights.py."""

import random
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gridsolve.compiled.jit import kernel
from gridsolve.search.dots import Dots, settle
from gridsolve.search.estimate import features
from gridsolve.search.machine import Machine
from gridsolve.search.node import Node, Rule
from gridsolve.search.stack import OPTIONS, PARENT, POT, ROOT, TOP
from gridsolve.search.state import State, make_grid
from gridsolve.search.weights import POINT, Weights, weights_for

_features = kernel(features.py_func)  # type: ignore[attr-defined]
Floats = NDArray[np.float64]

_SIDES = {False: (7, 8), True: (6, 7)}
_LARGEST_POT = {False: 60, True: 88}
"""Samples are solved exactly, so they have to be small."""
_SAMPLES = 1500
_WORK_MATTERS = 0.6
"""Less than 1, because an easy move that turns out to lose wastes all its work."""


def _states_met(machine: Machine, chance: random.Random) -> Iterator[tuple[State, int]]:
    """Options, with their pots, from the stacks of searches that start after a few random moves."""
    grid, stack = machine.grid, machine.stack
    dots = Dots(grid.rows, grid.cols, grid.articulated)
    while True:
        node = Node(0, 0, grid.articulated, 0)
        for _ in range(chance.randint(1, 6)):
            node = chance.choice(dots.successors(node, dominance=True))
        state, _, _, (guess, _) = settle(grid, machine.weights, dots.last_movers_view(node)[0])
        need = guess // POINT + chance.randint(-2, 3)
        for _ in range(8):
            if machine.can_take(state, need, guess, chance.randint(100, 500)) is not None:
                break
            frame = stack[0, TOP]
            while frame != ROOT:
                frame = stack[frame, PARENT]
                row = stack[frame + chance.randint(1, stack[frame, OPTIONS])]
                if row[POT] <= _LARGEST_POT[grid.articulated]:
                    yield State(*map(int, row[:4])), int(row[POT])


def _measure(judge: Machine, state: State, pot: int, weights: Weights, slack: int) -> list[int]:
    """A state's features, its exact share, the slack, and the nodes that refute so much more than that."""
    counts = _features(judge.grid, state, pot)
    guess = int(np.dot(counts, weights.share))
    share = guess // POINT
    while judge.can_take(state, share + 1, guess):
        share += 1
    while not judge.can_take(state, share, guess):
        share -= 1
    judge.table.fill(0)
    before = judge.nodes
    judge.can_take(state, share + slack, guess)
    return [*counts, share, slack, judge.nodes - before]


def _sample(side: int, articulated: bool, weights: Weights) -> list[list[int]]:
    chance, grid = random.Random(side), make_grid(side, side, articulated, Rule.ALL)
    explorer, judge = Machine(grid, weights, 1 << 26), Machine(grid, weights, 1 << 26)
    judge.table = judge.table[: 1 << 15]  # Quick to clear, while solved regions stay, as in a long proof.
    states = islice(_states_met(explorer, chance), _SAMPLES)
    return [_measure(judge, state, pot, weights, chance.randint(1, 5)) for state, pot in states]


def _ridge(inputs: Floats, outputs: Floats) -> Floats:
    return np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ outputs).astype(np.float64)


def fit(articulated: bool, weights: Weights) -> Weights:
    """Better weights, from positions that a search with the given ones meets."""
    samples = np.array([row for side in _SIDES[articulated] for row in _sample(side, articulated, weights)], float)
    counts, (shares, slacks, nodes) = samples[:, :-3], samples[:, -3:].T
    # Work is counted in the points of slack that would make up for it.
    effort = _ridge(np.column_stack([counts, slacks]), np.log1p(nodes))
    work = effort[:-1] / -effort[-1] * _WORK_MATTERS
    share = _ridge(counts, shares)
    return Weights(*(tuple(round(weight * POINT) for weight in row.tolist()) for row in (share, work)))


if __name__ == "__main__":
    for name, game in (("_STRAIGHT", False), ("_ARTICULATED", True)):
        print(f"{name} = {fit(game, weights_for(game))}")
