"""Fits the networks that order the moves of the search.

    python -m gridsolve.games.flats.search.fitting straight FILE

It is seeded. The weights that ship beside this file were trained in this way, but any change to
the search changes what is learnt.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Words
from gridsolve.core.size import Size
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.ownership import FLATS
from gridsolve.games.flats.search.problem import variant_of
from gridsolve.games.flats.search.searcher import GridSearcher
from gridsolve.search.pots.network import Weights, save_weights
from gridsolve.search.pots.training import Learner, trainers_for


class _Recipe(NamedTuple):
    """How the network of one game is trained."""

    grids: tuple[Size, ...]
    prudence: float
    """How much the order of moves prefers slack. See PRUDENCE_LANE in search/pots/network.py."""
    region: int


_STRAIGHT = _Recipe(
    grids=(Size(8, 8), Size(7, 9), Size(9, 7), Size(7, 7), Size(5, 12), Size(12, 5)),
    prudence=0.75,
    region=16,
)
_ARTICULATED = _Recipe(
    grids=(Size(8, 8), Size(7, 8), Size(8, 7), Size(7, 7), Size(6, 6), Size(6, 8)),
    prudence=3.0,
    region=7,
)
_ROUNDS = 10
# For each grid in each round of learning the lead, there are so many games, in so many batches.
_GAMES = 16_000
_BATCHES = 10
_LEAD_RATE = 0.05
_COST_RATE = 0.05
_FRAMES_PER_LESSON = 64


class _Course(NamedTuple):
    """The searches that each grid gets in one round of learning the cost."""

    nodes: int
    nodes_per_search: int


_COURSES = _Course(150_000, 6_000), _Course(400_000, 100_000)
"""Short searches come first, since an untrained order would finish few long ones."""


def _random_question(searcher: GridSearcher, chance: random.Random) -> tuple[Node, int]:
    """Return a node and a margin as in a proof: one player has made good moves, the other any."""
    node = Node(0, 0, searcher.ownership.articulated, FLATS)
    prover = chance.randrange(2)
    slack = chance.uniform(0, 2)
    if prover == FLATS:  # Flats has slack if the margin is below the estimate.
        slack = -slack
    margin = round(searcher.estimate(node) + 0.5 + slack)
    for _ in range(chance.randint(1, 10)):
        if children := searcher.children(node, margin):
            mean_place = 1 if node.mover == prover else 6
            place = int(chance.expovariate(1 / mean_place))
            node = children[min(place, len(children) - 1)]
    return node, margin


def _refuted_frames(
    searcher: GridSearcher, course: _Course, effort: float, chance: random.Random
) -> Words:
    """Search random questions, and return a sample of the frames that were refuted."""
    room = round(course.nodes * effort) + course.nodes_per_search
    searcher.search.take_log(room)
    nodes_left = course.nodes * effort
    while nodes_left > 0:
        node, margin = _random_question(searcher, chance)
        before = searcher.nodes
        searcher.at_least(node, margin, min(course.nodes_per_search, nodes_left))
        nodes_left -= searcher.nodes - before + 1  # Some questions take no nodes.
    return searcher.search.take_log(0)


def _fit_lead(
    learner: Learner, searchers: list[GridSearcher], effort: float, chance: random.Random
) -> Iterator[float]:
    """Learn the lead from self-play. Yield the root mean square error of each round."""
    self_play = trainers_for(searchers[0].search.rules).self_play
    empty = Node(0, 0, searchers[0].ownership.articulated, FLATS)
    games = round(_GAMES * effort / _BATCHES) + 1
    for _ in range(_ROUNDS):
        errors = []
        for _ in range(_BATCHES):
            for searcher in searchers:
                setup = searcher.search.problem.setup[0]
                start = np.array(searcher.root_of(empty).key)
                seed = chance.getrandbits(31)
                errors.append(self_play(setup, learner, start, games, _LEAD_RATE, seed))
        yield float(np.mean(errors) ** 0.5)


def _fit_cost(
    learner: Learner, searchers: list[GridSearcher], effort: float, chance: random.Random
) -> Iterator[float]:
    """Learn the cost from searches. Yield the root mean square error of each round.

    Each round searches with the weights that the last one left.
    """
    study_costs = trainers_for(searchers[0].search.rules).study_costs
    lessons: list[tuple[Words, Words]] = []  # Each is the setup of a grid, and some frames.
    courses = [course for course in _COURSES for _ in range(_ROUNDS)]
    for round_number, course in enumerate(courses):
        for searcher in searchers:
            frames = _refuted_frames(searcher, course, effort, chance)
            np.random.default_rng(round_number).shuffle(frames)
            for part in np.array_split(frames, len(frames) // _FRAMES_PER_LESSON + 1):
                if len(part):
                    lessons.append((searcher.search.problem.setup[0], part.ravel()))
        if round_number > 0:  # The oldest fifth came from the worst weights.
            del lessons[: len(lessons) // 5]
        shuffled = chance.sample(lessons, len(lessons))
        errors = [study_costs(setup, learner, part, _COST_RATE) for setup, part in shuffled]
        yield float(np.mean(errors) ** 0.5)


def fit(articulated: bool, effort: float = 1, report: Callable[[str], None] = print) -> Weights:
    """Train a new network, first its lead and then its cost, and return its weights."""
    recipe = _ARTICULATED if articulated else _STRAIGHT
    learner = Learner.untrained(variant_of(articulated).PATTERNS, recipe.prudence, seed=1)
    searchers = [
        GridSearcher(size, articulated, 64 * MB, weights=learner.weights, region=recipe.region)
        for size in recipe.grids
    ]
    chance = random.Random(1)
    for number, error in enumerate(_fit_lead(learner, searchers, effort, chance), 1):
        report(f"Round {number}: the lead is off by {error:.3f} points")
    for number, error in enumerate(_fit_cost(learner, searchers, effort, chance), 1):
        report(f"Round {number}: the cost is off by {error:.3f} doublings")
    return learner.weights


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
