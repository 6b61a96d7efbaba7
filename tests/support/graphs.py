"""Seeded random games of each kind of value, and a plain solver for them."""

import functools

# One graph for each size, with 12 levels. A state is `node * SPREAD`, so that some games use all
# of 128 bits.
GRAPH = """
import random
import gridsolve

class Graph(gridsolve.Rules):
    players = {players}
    state_bits = (95 * {spread}).bit_length()
    depths_per_shard = {span}

    def __init__(self, seed):
        dice, self.spread = random.Random(seed), {spread}
        turns = len(self.players) or 2
        self.movers = [dice.randrange(2) if {free_turns} else node % turns for node in range(96)]
        self.endings = [dice.randint(*{endings}) for node in range(96)]
        self.edges = []
        for node in range(96):
            following = (self.movers[node] + 1) % (len(self.players) or 2)
            later = [other for other in range(node // 8 * 8 + 8, min(96, node + 30))]
            later = [other for other in later if {free_turns} or self.movers[other] == following]
            count = dice.choice([0, 2, 3, 4, 5]) if node else 3
            self.edges.append(dice.sample(later, min(len(later), count)))

    def roots(self):
        return [0]

    def depth(self, state):
        return state // self.spread // 8

    def to_move(self, state):
        return self.movers[state // self.spread]

    def moves(self, state):
        return [(str(node), node * self.spread) for node in self.edges[state // self.spread]]

    def {ending}(self, state):
        return self.endings[state // self.spread]
"""
PLAIN = {
    "players": (),
    "spread": 1,
    "span": 1,
    "free_turns": False,
    "endings": (0, 0),
    "ending": "unused",
}
TWO, THREE = ("left", "right"), ("one", "two", "three")
GAMES = {
    "last_move": PLAIN | {"span": 5},
    "draws": PLAIN
    | {"players": TWO, "endings": (-1, 1), "ending": "final_result", "spread": 2**128 // 96},
    "scores": PLAIN
    | {"players": TWO, "endings": (-40, 40), "ending": "final_score", "free_turns": True},
    "three": PLAIN | {"players": THREE, "spread": 3**60},
    "named_winner": PLAIN
    | {"players": (*THREE, "four"), "endings": (0, 3), "ending": "final_winner"},
}
CASES = [(name, {}) for name in GAMES] + [
    (name, {"misere": True}) for name in ("last_move", "draws", "three")
]
CASES += [("last_move", {"grundy": True}), ("last_move", {"grundy": True, "misere": True})]


def plain_solver(name, graph, grundy=False, misere=False):
    """From a node to the fields of its verdict. It shares nothing with gridsolve."""
    players, edges, movers = graph.players, graph.edges, graph.movers

    @functools.cache
    def outcome(node):
        if not edges[node]:
            return (graph.endings[node] if name == "draws" else -1) * (-1 if misere else 1), 0
        replies = [outcome(child) for child in edges[node]]
        if lost := [plies for result, plies in replies if result < 0]:
            return 1, 1 + min(lost)
        return (
            (0, 0)
            if any(result == 0 for result, _ in replies)
            else (-1, 1 + max(plies for _, plies in replies))
        )

    @functools.cache
    def mex(node):
        return min(set(range(7)) - {*map(mex, edges[node])}) if edges[node] else int(misere)

    @functools.cache
    def score(node):
        return (min if movers[node] else max)(map(score, edges[node]), default=graph.endings[node])

    def winner_at_end(node):
        return (
            graph.endings[node]
            if name == "named_winner"
            else (movers[node] - (not misere)) % len(players)
        )

    @functools.cache
    def winner(node):
        liked = [
            (movers[node] + (-step if misere else step)) % len(players)
            for step in range(len(players))
        ]
        return (
            min(map(winner, edges[node]), key=liked.index) if edges[node] else winner_at_end(node)
        )

    @functools.cache
    def forces(player, node):
        if not edges[node]:
            return winner_at_end(node) == player
        return (any if movers[node] == player else all)(
            forces(player, child) for child in edges[node]
        )

    def fields(node):
        if name == "scores":
            return {"score": score(node)}
        if len(players) > 2:
            forcer = next(
                (player for index, player in enumerate(players) if forces(index, node)), "nobody"
            )
            return {"winner": players[winner(node)], "can_force": forcer}
        result, plies = outcome(node)
        named = ["draw", "win", "loss"][result] if name == "draws" else None
        extra = {"grundy": mex(node)} if grundy else {}
        return {"wins": result > 0, "plies": plies if result else None, "result": named} | extra

    return fields


def lines_of(graph):
    """Each node that play reaches, with the moves to it."""
    lines = {0: ""}
    for node in range(96):
        for child in graph.edges[node] if node in lines else ():
            lines.setdefault(child, f"{lines[node]} {child}")
    return lines
