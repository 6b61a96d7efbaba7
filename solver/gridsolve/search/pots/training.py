"""Trains the network of network.py, which orders the moves of the search.

Its guess at the lead is learnt from games against itself, by temporal differences. Its guess at the
cost is fitted to the nodes that real searches took.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.search.pots.network import (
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
from gridsolve.search.pots.state import Geometry, PotRules, State, load_state, store_state
from gridsolve.search.stack import KEY, NEED, ROW, SUBTREE_NODES

_MOST_PLIES = 260
_MOST_ROWS = 260
"""The most rows of weights that one state adds up: one for its flags, and two for each of
128 dots. Nothing checks it."""
_TRACE = 0.6
"""How much of a target comes from the rest of the game, and not from the next estimate."""
_DAMPING = 400.0
"""This is added to a row's squared errors, to keep its first steps short."""
_SQUARES_SO_FAR = 2000.0
"""Trained weights go on as if each row had met these squared errors."""

# The weights before training.
_FIRST_SPREAD = 0.03
_FIRST_COST_OF_PATTERN = 0.25
_FIRST_COST_OF_SLACK = -1.5

# The most points of noise in a choice of move, for a player who does their best and for one who
# tries anything. In the opening both try anything.
_NOISE_OF_BEST = 1.0
_NOISE_OF_ANY = 8.0
_OPENING_PLIES = 3

_FRAMES_PER_NODE = 4
"""A cost counts frames, and each expanded node is taken to push this many."""
# The two halves of a row of weights.
_LEAD, _COST = range(2)
_SIGNS = np.array(SIGNS, np.float32)


class Learner(NamedTuple):
    """A network that is being trained."""

    weights: Weights
    exact: NDArray[np.float32]
    """The weights before rounding, in points."""
    squares: NDArray[np.float32]
    """For each row and half, the sum of the squared errors. A row's steps shrink with the root of
    that sum, as in AdaGrad."""

    @classmethod
    def untrained(cls, patterns: int, prudence: float, seed: int) -> "Learner":
        """Return a network with small random weights, for a game with this many patterns."""
        rows = SLACK_ROW + 1 + patterns
        random = np.random.default_rng(seed)
        exact = random.normal(0, _FIRST_SPREAD, (rows, LANES)).astype(np.float32)
        exact[:, [0, HALF]] = 0  # These are the two linear lanes.
        exact[SLACK_ROW, HALF] = _FIRST_COST_OF_SLACK
        # A pattern that is never met keeps its first weights, which must not make it look cheap.
        exact[SLACK_ROW + 1 :, HALF] = _FIRST_COST_OF_PATTERN
        weights = new_weights(rows)
        weights[:, HALF] = np.rint(exact[:, HALF] * POINT)
        weights[SLACK_ROW, PRUDENCE_LANE] = round(prudence * POINT)
        return cls(weights, exact, np.zeros((rows, 2), np.float32))

    @classmethod
    def continuing(cls, weights: Weights) -> "Learner":
        """Return a learner that goes on from trained weights, and changes them in place."""
        exact = (weights / POINT).astype(np.float32)
        return cls(weights, exact, np.full((len(weights), 2), _SQUARES_SO_FAR, np.float32))


class Trainers(NamedTuple):
    """The two kernels that train a network. Each returns the mean square of its errors."""

    self_play: Callable[[Words, Learner, Words, int, float, int], float]
    study_costs: Callable[[Words, Learner, Words, float], float]


@inline
def _step(learner: Learner, row: int, half: int, error: float, lanes: int, rate: float) -> None:
    """Take one step of gradient descent on half a row. `lanes` marks the active lanes."""
    learner.squares[row, half] += error * error
    length = np.float32(rate * error / np.sqrt(learner.squares[row, half] + _DAMPING))
    for lane in range(HALF):
        column = half * HALF + lane
        is_active = np.float32((lanes >> column) & 1)
        learner.exact[row, column] += length * _SIGNS[lane] * is_active
        rounded = np.rint(learner.exact[row, column] * np.float32(POINT))
        learner.weights[row, column] = np.int16(rounded)


@functools.cache
def trainers_for(rules: PotRules) -> Trainers:
    """Return the kernels that train the network of one game."""
    geometry_of = rules.geometry_of
    pot_of = rules.pot
    patterns = rules.patterns
    moves_of = rules.moves
    play = rules.play

    @inline
    def share_of(geometry: Geometry, weights: Weights, state: State) -> float:
        """Return the network's guess at the mover's share, in points."""
        pot = pot_of(geometry, state)
        if not pot:
            return 0.0
        lead, _, _ = evaluate(weights, state.flags, patterns(geometry, state), 0)
        return lead / POINT + pot / 2

    @inline
    def choose_move(
        geometry: Geometry, weights: Weights, state: State, noise: float
    ) -> tuple[State, float, bool]:
        """Choose the move that looks best once up to `noise` points are added to each.

        Return the state after it, the share by the best move, and whether this move is as good.
        """
        moves = moves_of(geometry, state)
        best_share = -1e9
        chosen, chosen_share, chosen_score = state, 0.0, -1e9
        for _ in range(max(moves.flags, 1)):  # A mover with no move waits.
            child, gain, moves = play(geometry, state, moves)
            share = gain + pot_of(geometry, child) - share_of(geometry, weights, child)
            score = share + noise * np.random.random()
            best_share = max(best_share, share)
            if score > chosen_score:
                chosen, chosen_share, chosen_score = child, share, score
        return chosen, best_share, chosen_share == best_share

    @kernel
    def self_play(
        setup: Words, learner: Learner, start: Words, games: int, rate: float, seed: int
    ) -> float:
        """Play games from `start`, and learn the lead from each.

        As in a proof, one player does their best and the other tries anything.
        """
        geometry = geometry_of(setup)
        weights = learner.weights
        rows = np.zeros(_MOST_ROWS, np.int64)
        # These three hold the record of one game, ply by ply.
        states = np.zeros(_MOST_PLIES * ROW, np.int64)
        best_shares = np.zeros(_MOST_PLIES)
        was_best = np.zeros(_MOST_PLIES, np.bool_)
        np.random.seed(seed)
        squares = 0.0
        count = 0
        for game in range(games):
            state = load_state(geometry.dots, start, 0)
            plies = 0
            while pot_of(geometry, state):
                tries_anything = (game + plies) % 2 or plies < _OPENING_PLIES
                noise = np.random.random() * (_NOISE_OF_ANY if tries_anything else _NOISE_OF_BEST)
                store_state(states, plies * ROW, state)
                state, best_share, is_best = choose_move(geometry, weights, state, noise)
                best_shares[plies] = best_share
                was_best[plies] = is_best
                plies += 1

            # Learn from the last move first, so that each error can correct the target before it.
            error = 0.0
            for ply in range(plies - 1, -1, -1):
                state = load_state(geometry.dots, states, ply * ROW)
                seen = patterns(geometry, state)
                lead, _, lanes = evaluate(weights, state.flags, seen, 0)
                target = best_shares[ply]
                if was_best[ply]:  # The later error is the opponent's, so it is subtracted.
                    target -= _TRACE * error
                error = target - lead / POINT - pot_of(geometry, state) / 2
                for index in range(list_rows(rows, state.flags, seen)):
                    _step(learner, rows[index], _LEAD, error, lanes, rate)
                squares += error * error
                count += 1
        return squares / count

    @kernel
    def study_costs(setup: Words, learner: Learner, frames: Words, rate: float) -> float:
        """Learn the cost from frames that the search refuted, given as rows of its stack."""
        geometry = geometry_of(setup)
        rows = np.zeros(_MOST_ROWS, np.int64)
        squares = 0.0
        for frame in range(0, frames.size, ROW):
            state = load_state(geometry.dots, frames, frame + KEY)
            nodes = frames[frame + SUBTREE_NODES]
            seen = patterns(geometry, state)
            denied_lead = (2 * frames[frame + NEED] - 1 - pot_of(geometry, state)) * POINT // 2
            lead, cost, lanes = evaluate(learner.weights, state.flags, seen, denied_lead)
            error = np.log2(1 + _FRAMES_PER_NODE * nodes) - cost / POINT
            if nodes == 0 and error > 0:  # What a static bound refutes may be any amount easier.
                continue
            for index in range(list_rows(rows, state.flags, seen)):
                _step(learner, rows[index], _COST, error, lanes, rate)
            slack = min(max(denied_lead - lead, 0), MOST_SLACK) / POINT
            _step(learner, SLACK_ROW, _COST, error * slack, lanes, rate)
            squares += error * error
        return squares * ROW / max(frames.size, 1)

    return Trainers(self_play, study_costs)
