"""Seeded random games in which positions repeat, and a plain solver for any such game."""

import gridsolve
from gridsolve.core.ids import Options
from gridsolve.games.registry import open_game

# One graph for each size. A state is `node * spread`, so that some games use all of 128 bits.
GRAPH = """
import random
import gridsolve

NODES, SPREAD = 150, {spread}

class Graph(gridsolve.Rules):
    state_bits = ((NODES + 2) * SPREAD).bit_length()

    def __init__(self, seed):
        dice = random.Random(seed)
        self.endings = [dice.choice([-1, -1, -1, 0, 1]) for node in range(NODES)] + [-1, 0, 1]
        self.edges = []
        for node in range(NODES):
            # Most moves go a short way, so that there are long wins. None lowers `node // 50`.
            near = range(max(node // 50 * 50, node - 3), min(NODES, node + 12))
            others = [other for other in near if {may_follow}]
            count = dice.choice([0, 1, 2, 2, 2, 3, 3, 3, 4]) if node > 5 else 3
            self.edges.append(dice.sample(others, min(len(others), count)))
        self.edges += [[], [], []]

    def roots(self):
        return [0, 7 * SPREAD]

    def moves(self, state):
        return [(str(node), node * SPREAD) for node in self.edges[state // SPREAD]]

    def parse(self, text):
        return int(text) * SPREAD

    def format(self, state):
        return str(state // SPREAD)
{members}
"""
DEPTH = """
    cycles = True

    def depth(self, state):
        return state // SPREAD // 50
"""
ENDINGS = """
    def final_result(self, state):
        return self.endings[state // SPREAD]
"""
PLAYERS = """
    players = ("left", "right")

    def to_move(self, state):
        return state // SPREAD % 2
"""
MERGED_ENDINGS = """
    def canonical(self, state):
        node = state // SPREAD
        return state if self.edges[node] else (NODES + 1 + self.endings[node]) * SPREAD
"""
GROUPS = """
    def shard_group(self, state):
        return state // SPREAD % 5
"""
ANY = {"spread": 1, "may_follow": "True"}
GAMES = {
    "no_depth": ANY | {"members": ""},
    "depths": ANY | {"members": DEPTH + ENDINGS},
    "wide": {
        "spread": 2**128 // 153,
        "may_follow": "other % 2 != node % 2",
        "members": DEPTH + ENDINGS + PLAYERS,
    },
    "merged_endings": ANY | {"members": ENDINGS + MERGED_ENDINGS},
    "groups": ANY | {"members": DEPTH + GROUPS},
    "joined_depths": ANY | {"members": DEPTH + "    depths_per_shard = 2\n"},
}


def graph_file(name, folder):
    file = folder / f"{name}.py"
    file.write_text(GRAPH.format(**GAMES[name]))
    return file


def rules_of(game, size):
    """The game's own object, which a plain solver may call."""
    return open_game(game, size, Options()).rules.user


def plain_values(rules, misere=False):
    """Each state that play reaches, with its result and plies. It shares nothing with gridsolve.

    It applies the definition: a state is won in n plies if a move leads to a loss in n - 1, and
    lost in n if all moves lead to wins in fewer.
    """
    children, unvisited = {}, list(rules.roots())
    while unvisited:
        if (state := unvisited.pop()) not in children:
            children[state] = [child for _, child in rules.moves(state)]
            unvisited += children[state]
    values = {
        state: (rules.final_result(state) * (-1 if misere else 1), 0)
        for state in children
        if not children[state]
    }
    plies, unsettled = 0, children.keys() - values.keys()
    while True:
        plies += 1
        found = {}
        for state in unsettled:
            results = [values.get(child, (0, 0))[0] for child in children[state]]
            if min(results):
                found[state] = -min(results), plies
        if not found:
            return dict.fromkeys(unsettled, (0, 0)) | values
        values |= found
        unsettled -= found.keys()


def value_of(verdict):
    return {"win": 1, "draw": 0, "loss": -1}[verdict.result], verdict.plies or 0


def table_values(game, size, names, **options):
    """What a table says of some positions, in the form of `plain_values`."""
    values = gridsolve.open_table(game, size, **options).lookup(names)
    results = [{"win": 1, "draw": 0, "loss": -1}[result] for result in values.result]
    return list(zip(results, values.plies.clip(0).tolist(), strict=True))
