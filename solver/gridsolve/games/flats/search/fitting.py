"""Fits the networks that order the moves: `python -m gridsolve.games.flats.search.fitting straight FILE`.

It is seeded. With the default effort it gives the weights that ship beside this file.
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np

from gridsolve.core.amounts import MB
from gridsolve.core.size import Size
from gridsolve.games.flats.search.claims import FLATS
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.problem import variant_of
from gridsolve.games.flats.search.searcher import Searcher
from gridsolve.search.network import Weights, save_weights
from gridsolve.search.stack import ROW, SPENT
from gridsolve.search.state import Words
from gridsolve.search.training import Learner, trainers_for

_GRIDS = {
    False: (Size(8, 8), Size(7, 9), Size(9, 7), Size(7, 7), Size(5, 12), Size(12, 5)),
    True: (Size(8, 8), Size(7, 8), Size(8, 7), Size(7, 7), Size(6, 6), Size(6, 8)),
}
_PRUDENCE, _REGION = {False: 0.75, True: 3.0}, {False: 16, True: 7}
_ROUNDS = 10
_GAMES, _SEARCHES = 4000, 30
"""For each grid in each round."""
_LEAD_RATE, _COST_RATE = 0.05, 0.05
_NODES_PER_SEARCH = 6000
_ALWAYS_KEPT = 40
"""Frames of fewer nodes are many, and are kept in proportion to their nodes."""


def _opening(searcher: Searcher, chance: random.Random) -> tuple[Node, int]:
    """A question from within a proof: one player has made good moves and the other any."""
    node, prover = Node(0, 0, searcher.claims.articulated, FLATS), chance.randrange(2)
    slack = chance.uniform(0, 2) * (-1 if prover == FLATS else 1)
    margin = round(searcher.estimate(node) + 0.5 + slack)
    for _ in range(chance.randint(1, 10)):
        if children := searcher.children(node, margin):
            spread = 1 if node.mover == prover else 6
            node = children[min(int(chance.expovariate(1 / spread)), len(children) - 1)]
    return node, margin


def _refuted_frames(searcher: Searcher, searches: int, chance: random.Random) -> Words:
    kept, dice = [], np.random.default_rng(chance.getrandbits(32))
    for _ in range(searches):
        node, margin = _opening(searcher, chance)
        with searcher.search.logging(_NODES_PER_SEARCH) as logged:
            searcher.at_least(node, margin, _NODES_PER_SEARCH)
        frames = logged[0].reshape(-1, ROW)
        kept.append(frames[dice.random(len(frames)) * _ALWAYS_KEPT < frames[:, SPENT] + 0.5])
    return np.concatenate(kept)


def fit(articulated: bool, effort: float = 1, say: Callable[[str], None] = print) -> Weights:
    """First the lead, then the cost. Each round of the cost searches with what the last one learnt."""
    learner = Learner.untrained(variant_of(articulated).PATTERNS, _PRUDENCE[articulated], seed=1)
    weights, region = learner.weights, _REGION[articulated]
    searchers = [
        Searcher(size, articulated, 64 * MB, weights=weights, region=region)
        for size in _GRIDS[articulated]
    ]
    setups = [searcher.search.problem.setup for searcher in searchers]
    starts = [
        np.array(searcher.root_of(Node(0, 0, articulated, FLATS)).words) for searcher in searchers
    ]
    trainers, chance = trainers_for(searchers[0].search.problem.rules), random.Random(1)
    for round_ in range(_ROUNDS):
        errors = [
            trainers.self_play(
                setup,
                learner,
                start,
                round(_GAMES * effort / 10) + 1,
                _LEAD_RATE,
                chance.getrandbits(31),
            )
            for _ in range(10)
            for setup, start in zip(setups, starts, strict=True)
        ]
        say(f"Round {round_ + 1}: the lead is off by {np.mean(errors) ** 0.5:.3f} points")
    lessons: list[tuple[Words, Words]] = []
    for round_ in range(_ROUNDS):
        for setup, searcher in zip(setups, searchers, strict=True):
            frames = _refuted_frames(searcher, round(_SEARCHES * effort) + 1, chance)
            np.random.default_rng(round_).shuffle(frames)
            lessons += [
                (setup, part.ravel())
                for part in np.array_split(frames, len(frames) // 64 + 1)
                if len(part)
            ]
        del lessons[: len(lessons) // 5 * (round_ > 0)]  # Those of the worst weights go first.
        shuffled = chance.sample(lessons, len(lessons))
        errors = [
            trainers.study_costs(setup, learner, part, _COST_RATE) for setup, part in shuffled
        ]
        say(f"Round {round_ + 1}: the cost is off by {np.mean(errors) ** 0.5:.3f} doublings")
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=["straight", "articulated"])
    parser.add_argument("file", type=Path, help="where the weights go, ending in .npz")
    parser.add_argument(
        "--effort", type=float, default=1, help="scales the games played and the searches made"
    )
    arguments = parser.parse_args()
    save_weights(arguments.file, fit(arguments.game == "articulated", arguments.effort))


if __name__ == "__main__":
    main()
