"""Fits the network: its lead by temporal differences in self-play, and its cost to what real searches took."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.compiled.jit import inline, kernel
from gridsolve.search.network import (
    HALF,
    LANES,
    MOST_SLACK,
    POINT,
    PRUDENCE_LANE,
    SIGNS,
    SLACK_ROW,
    Weights,
    evaluate,
    list_rows,
    new_weights,
)
from gridsolve.search.stack import NEED, ROW, SPENT, STATE
from gridsolve.search.state import Geometry, SearchRules, State, Words, load_state, store_state

_MOST_PLIES = _MOST_ROWS = 260
_TRACE = 0.6
"""How much of a target comes from the rest of the game, and not from the next estimate."""
_DAMPING = 400.0
"""Keeps a row's first steps short."""
_FIRST_SPREAD, _FIRST_COST_OF_PATTERN, _FIRST_COST_OF_SLACK = 0.03, 0.25, -1.5
_NOISE_OF_BEST, _NOISE_OF_ANY, _OPENING_PLIES = 1.0, 8.0, 3
_FRAMES_PER_NODE = 4
_LEAD, _COST = range(2)
_SIGNS = np.array(SIGNS, np.float32)


class Learner(NamedTuple):
    weights: Weights
    exact: NDArray[np.float32]
    """The weights before rounding, in points."""
    squares: NDArray[np.float32]
    """For each row and half, the sum of the squared errors. A row's steps shrink with its root, as in AdaGrad."""

    @classmethod
    def untrained(cls, patterns: int, prudence: float, seed: int) -> "Learner":
        """A pattern that is never met keeps the weights that it starts with, so they must not make it look cheap."""
        rows = SLACK_ROW + 1 + patterns
        exact = (
            np.random.default_rng(seed).normal(0, _FIRST_SPREAD, (rows, LANES)).astype(np.float32)
        )
        exact[:, [0, HALF]] = 0
        exact[SLACK_ROW:, HALF] = [_FIRST_COST_OF_SLACK] + [_FIRST_COST_OF_PATTERN] * patterns
        weights = new_weights(rows)
        weights[:, HALF], weights[SLACK_ROW, PRUDENCE_LANE] = (
            np.rint(exact[:, HALF] * POINT),
            round(prudence * POINT),
        )
        return cls(weights, exact, np.zeros((rows, 2), np.float32))


class Trainers(NamedTuple):
    """Each returns the mean square of its errors."""

    self_play: Callable[[Words, Learner, Words, int, float, int], float]
    study_costs: Callable[[Words, Learner, Words, float], float]


@inline
def _step(learner: Learner, row: int, half: int, error: float, lanes: int, rate: float) -> None:
    learner.squares[row, half] += error * error
    length = np.float32(rate * error / np.sqrt(learner.squares[row, half] + _DAMPING))
    for lane in range(HALF):
        column = half * HALF + lane
        learner.exact[row, column] += length * _SIGNS[lane] * np.float32(lanes >> column & 1)
        learner.weights[row, column] = np.int16(
            np.rint(learner.exact[row, column] * np.float32(POINT))
        )


@functools.cache
def trainers_for(rules: SearchRules) -> Trainers:
    geometry_of, pot_of, patterns = rules.geometry_of, rules.pot, rules.patterns
    moves_of, play = rules.moves, rules.play

    @inline
    def share_of(geometry: Geometry, weights: Weights, state: State) -> float:
        pot = pot_of(geometry, state)
        return (
            evaluate(weights, state.flags, patterns(geometry, state), 0)[0] / POINT + pot / 2
            if pot
            else 0.0
        )

    @kernel
    def self_play(
        setup: Words, learner: Learner, start: Words, games: int, rate: float, seed: int
    ) -> float:
        """Plays games and learns from each, last move first.

        As in a proof, one player does their best and the other tries anything.
        """
        geometry, weights = geometry_of(setup), learner.weights
        states, rows = np.zeros(_MOST_PLIES * ROW, np.int64), np.zeros(_MOST_ROWS, np.int64)
        best_shares, was_best = np.zeros(_MOST_PLIES), np.zeros(_MOST_PLIES, np.bool_)
        np.random.seed(seed)
        squares, count = 0.0, 0
        for game in range(games):
            state, plies = load_state(geometry.dots, start, 0), 0
            while pot_of(geometry, state):
                moves, chosen, best, chosen_share, chosen_score = (
                    moves_of(geometry, state),
                    state,
                    -1e9,
                    0.0,
                    -1e9,
                )
                tries_anything = (game + plies) % 2 or plies < _OPENING_PLIES
                noise = np.random.random() * (_NOISE_OF_ANY if tries_anything else _NOISE_OF_BEST)
                for _ in range(max(moves.flags, 1)):
                    child, gain, moves = play(geometry, state, moves)
                    share = gain + pot_of(geometry, child) - share_of(geometry, weights, child)
                    score = share + noise * np.random.random()
                    best = max(best, share)
                    if score > chosen_score:
                        chosen, chosen_share, chosen_score = child, share, score
                store_state(states, plies * ROW, state)
                best_shares[plies], was_best[plies] = best, chosen_share == best
                state, plies = chosen, plies + 1
            error = 0.0
            for ply in range(plies - 1, -1, -1):
                state = load_state(geometry.dots, states, ply * ROW)
                seen = patterns(geometry, state)
                lead, _, lanes = evaluate(weights, state.flags, seen, 0)
                error = (
                    best_shares[ply]
                    - _TRACE * error * was_best[ply]
                    - lead / POINT
                    - pot_of(geometry, state) / 2
                )
                for index in range(list_rows(rows, state.flags, seen)):
                    _step(learner, rows[index], _LEAD, error, lanes, rate)
                squares, count = squares + error * error, count + 1
        return squares / count

    @kernel
    def study_costs(setup: Words, learner: Learner, frames: Words, rate: float) -> float:
        """Learns from frames that the search refuted, given as rows of its stack."""
        geometry, rows, squares = geometry_of(setup), np.zeros(_MOST_ROWS, np.int64), 0.0
        for frame in range(0, frames.size, ROW):
            state, nodes = load_state(geometry.dots, frames, frame + STATE), frames[frame + SPENT]
            seen, denied = (
                patterns(geometry, state),
                (2 * frames[frame + NEED] - 1 - pot_of(geometry, state)),
            )
            lead, cost, lanes = evaluate(learner.weights, state.flags, seen, denied * POINT // 2)
            error = np.log2(1 + _FRAMES_PER_NODE * nodes) - cost / POINT
            if nodes == 0 and error > 0:  # What a static bound refutes may be any amount easier.
                continue
            for index in range(list_rows(rows, state.flags, seen)):
                _step(learner, rows[index], _COST, error, lanes, rate)
            slack = min(max(denied * POINT // 2 - lead, 0), MOST_SLACK) / POINT
            _step(learner, SLACK_ROW, _COST, error * slack, lanes, rate)
            squares += error * error
        return squares * ROW / frames.size

    return Trainers(self_play, study_costs)
