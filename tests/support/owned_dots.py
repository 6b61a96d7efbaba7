"""Straight and Articulated by plain minimax over who owns which dots."""

import functools
import random
from collections.abc import Iterator

from gridsolve.core.size import Size
from gridsolve.games.flats.search.node import Node


class Slow:
    """Minimax over owned dots. Segments between a player's own dots are counted at the end."""

    def __init__(self, size: Size, articulated: bool, holes: int = 0) -> None:
        self.size, self.articulated = size, articulated
        self.start = Node(0, 0, articulated, 0)
        rows, cols = size
        self.segments = [(3 << dot, 0) for dot in range(rows * cols) if (dot + 1) % cols]
        self.segments += [(1 << dot | 1 << dot + cols, 1) for dot in range((rows - 1) * cols)]
        self.segments = [(ends, side) for ends, side in self.segments if not ends & holes]
        self.value = functools.cache(self._value)

    def claims(self, node: Node) -> list[Node]:
        own, other = node[node.mover], node[1 - node.mover]
        found = []
        for ends, side in self.segments:
            if ends & other or not ends & ~own:
                continue
            left = node.compensation
            if side != node.mover and not (self.articulated and ends & own):
                if not (left and node.mover):
                    continue
                left = False
            found.append(
                Node(other, own | ends, left, 0) if node.mover else Node(own | ends, other, left, 1)
            )
        return found

    def successors(self, node: Node) -> list[Node]:
        waited = node._replace(mover=1 - node.mover)
        return self.claims(node) or ([waited] if self.claims(waited) else [])

    def _value(self, node: Node) -> int:
        if successors := self.successors(node):
            return (min if node.mover else max)(map(self.value, successors))
        return sum(
            sign
            for player, sign in ((0, 1), (1, -1))
            for ends, side in self.segments
            if not ends & ~node[player] and (self.articulated or side == player)
        )

    def every_node(self) -> list[Node]:
        seen, waiting = {self.start}, [self.start]
        while waiting:
            fresh = set(self.successors(waiting.pop())) - seen
            seen |= fresh
            waiting += fresh
        return sorted(seen)

    def late_nodes(self, count: int, free: int) -> Iterator[Node]:
        """Seeded positions with at most `free` dots unowned. Half leave them in one patch."""
        chance = random.Random(f"{self.size} {self.articulated}")
        for _ in range(count):
            node, patch = self.start, chance.random() < 0.5
            centre = divmod(chance.randrange(self.size.cells), self.size.cols)
            while self.size.cells - (
                node.flats | node.steeps
            ).bit_count() > free and self.successors(node):
                options = chance.choices(self.successors(node), k=6 if patch else 1)
                node = max(options, key=lambda child: self._distance(node, child, centre))
            yield node._replace(compensation=self.articulated and chance.random() < 0.5)

    def _distance(self, node: Node, child: Node, centre: tuple[int, int]) -> int:
        row, col = divmod((child[node.mover] ^ node[node.mover]).bit_length() - 1, self.size.cols)
        return abs(row - centre[0]) + abs(col - centre[1])
