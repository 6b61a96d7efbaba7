"""A brute force over drawn segments, written from docs/reference/rules.md.

It imports nothing of gridsolve.

A position is who drew which segment, whose turn it is, and whether the compensation is left.
"""

import functools
from collections import namedtuple

FLAT, STEEP, SLOPE = "flat", "steep", "slope"
Rules = namedtuple("Rules", "own attached compensation")
RULES = {
    "straight": Rules([{FLAT}, {STEEP}], set(), False),
    "articulated": Rules([{FLAT}, {STEEP}], {FLAT, STEEP}, True),
    "diagonal": Rules([{FLAT}, {STEEP}], {FLAT, STEEP, SLOPE}, True),
    "slopes": Rules([{FLAT}, {STEEP}, {SLOPE}], set(), False),
    "articulated-slopes": Rules([{FLAT}, {STEEP}, {SLOPE}], {FLAT, STEEP, SLOPE}, False),
}
Position = namedtuple("Position", "drawn mover compensation")
"""`drawn` has a set of segments for each player."""


class BruteForce:
    def __init__(self, rules, rows, cols, misere=False, diagram=None):
        """A diagram is its rows from the top, the mover's index, and whether it is `spent`."""
        self.rules, self.misere, self.players = rules, misere, len(rules.own)
        picture, mover, spent = diagram or (["." * cols] * rows, 0, False)
        signs = {
            (col, rows - 1 - down): sign
            for down, row in enumerate(picture)
            for col, sign in enumerate(row)
        }
        self.given = [
            {dot for dot, sign in signs.items() if sign == mine} for mine in "FSD"[: self.players]
        ]
        self.kinds = {
            ((x, y), (x + dx, y + dy)): kind
            for (x, y) in signs
            for dx, dy, kind in [(1, 0, FLAT), (0, 1, STEEP), (1, 1, SLOPE), (1, -1, SLOPE)]
            if signs[x, y] != "#" and signs.get((x + dx, y + dy), "#") != "#"
        }
        drawn = [
            frozenset(
                ends
                for ends, kind in self.kinds.items()
                if set(ends) <= dots and kind in own | rules.attached
            )
            for dots, own in zip(self.given, rules.own, strict=True)
        ]
        self.start = Position(tuple(drawn), mover, rules.compensation and not spent)
        for name in ("moves", "margin", "winner", "can_force", "plies"):
            setattr(self, name, functools.cache(getattr(self, name)))

    def moves(self, position):
        """By name."""
        drawn, mover, compensation = position
        dots = [given.union(*segments) for given, segments in zip(self.given, drawn, strict=True)]
        theirs = set().union(*dots[:mover], *dots[mover + 1 :])
        found = {}
        for ends, kind in self.kinds.items():
            if ends in drawn[mover] or theirs.intersection(ends):
                continue
            plain = kind in self.rules.own[mover] or (
                kind in self.rules.attached and dots[mover].intersection(ends)
            )
            if plain or (compensation and mover == 1 and kind == FLAT):
                after = (*drawn[:mover], drawn[mover] | {ends}, *drawn[mover + 1 :])
                name = "-".join(f"{'abcdefghijklmnop'[x]}{y + 1}" for x, y in ends)
                found[name] = Position(
                    after, (mover + 1) % self.players, compensation and bool(plain)
                )
        return found

    def positions(self):
        """Each that play can reach, with one list of moves that leads to it."""
        found, todo = {self.start: ()}, [self.start]
        for position in todo:
            for name, child in self.moves(position).items():
                if child not in found:
                    found[child] = (*found[position], name)
                    todo.append(child)
        return found

    def value(self, position):
        """In the columns of gridsolve's value kinds."""
        if self.players == 3:
            forcers = [player for player in range(3) if self.can_force(position, player)]
            return self.winner(position), *(forcers or [-1])
        if self.misere:
            return 1 if self.winner(position) == position.mover else -1, self.plies(position)
        return self.margin(position), self.winner(position)

    def podium(self, stuck):
        """The players from the first place to the last."""
        latest_first = [(stuck - back) % self.players for back in range(1, self.players + 1)]
        return latest_first[::-1] if self.misere else latest_first

    def winner(self, position):
        podiums = {podium[0]: podium for podium in map(self.podium, range(self.players))}
        winners = [self.winner(child) for child in self.moves(position).values()]
        stuck = self.podium(position.mover)[0]
        return min(winners, key=lambda winner: podiums[winner].index(position.mover), default=stuck)

    def can_force(self, position, player):
        if not (children := self.moves(position).values()):
            return self.podium(position.mover)[0] == player
        return (any if position.mover == player else all)(
            self.can_force(child, player) for child in children
        )

    def plies(self, position):
        winner, children = self.winner(position), self.moves(position).values()
        lengths = [1 + self.plies(child) for child in children if self.winner(child) == winner]
        return (min if winner == position.mover else max)(lengths, default=0)

    def margin(self, position):
        if children := self.moves(position).values():
            return (min if position.mover else max)(map(self.margin, children))
        waiting = position._replace(mover=1 - position.mover)
        return (
            self.margin(waiting)
            if self.moves(waiting)
            else len(position.drawn[0]) - len(position.drawn[1])
        )
