"""Fits the network: its lead by temporal differences in self-play, and its work to what real searches took."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.jit import inline, kernel
from gridsolve.search.network import LANES, SIGNS, Weights, adjust, evaluate
from gridsolve.search.state import Geometry, SearchRules, State, Words, load_state, store_state

_STATE_WORDS = 8
_MOST_PLIES = 260
_TRACE = 0.6
"""How much of a target comes from the rest of the game, and not from the next estimate."""


class Trainers(NamedTuple):
    self_play: Callable[[Words, Weights, Words, int, float, int], float]


@functools.cache
def trainers_for(rules: SearchRules) -> Trainers:
    geometry_of, pot_of, moves_of, play, patterns = (
        rules.geometry_of,
        rules.pot,
        rules.moves,
        rules.play,
        rules.patterns,
    )
    signs = np.array(SIGNS, np.float32)

    @inline
    def share_of(geometry: Geometry, weights: Weights, state: State) -> float:
        pot = pot_of(geometry, state)
        return evaluate(weights, state.flags, patterns(geometry, state))[0] + pot / 2 if pot else 0.0

    @kernel
    def self_play(setup: Words, weights: Weights, start: Words, games: int, rate: float, seed: int) -> float:
        """Plays games and learns from each, last move first. Returns the mean square of the errors.

        As in a proof, one player does their best and the other tries anything.
        """
        geometry = geometry_of(setup)
        states, steps = np.zeros(_MOST_PLIES * _STATE_WORDS, np.int64), np.zeros(LANES, np.float32)
        best_shares, was_best = np.zeros(_MOST_PLIES), np.zeros(_MOST_PLIES, np.bool_)
        np.random.seed(seed)
        squares, count = 0.0, 0
        for game in range(games):
            state, plies = load_state(geometry.dots, start, 0), 0
            while pot_of(geometry, state):
                moves, chosen, best, chosen_share, chosen_score = moves_of(geometry, state), state, -1e9, 0.0, -1e9
                noise = np.random.random() * (8.0 if (game + plies) % 2 or plies < 3 else 1.0)
                for _ in range(max(moves.flags, 1)):
                    child, gain, moves = play(geometry, state, moves)
                    share = gain + pot_of(geometry, child) - share_of(geometry, weights, child)
                    score = share + noise * np.random.random()
                    best = max(best, share)
                    if score > chosen_score:
                        chosen, chosen_share, chosen_score = child, share, score
                store_state(states, plies * _STATE_WORDS, state)
                best_shares[plies], was_best[plies] = best, chosen_share == best
                state, plies = chosen, plies + 1
            surprise = 0.0
            for ply in range(plies - 1, -1, -1):
                state = load_state(geometry.dots, states, ply * _STATE_WORDS)
                seen = patterns(geometry, state)
                lead, _, active = evaluate(weights, state.flags, seen)
                pot = pot_of(geometry, state)
                surprise = best_shares[ply] - _TRACE * surprise * was_best[ply] - lead - pot / 2
                for lane in range(LANES):
                    steps[lane] = rate * surprise * signs[lane] * (active >> lane & 1) / (pot + 16)
                adjust(weights, state.flags, seen, steps)
                squares, count = squares + surprise * surprise, count + 1
        return squares / count

    return Trainers(self_play)
