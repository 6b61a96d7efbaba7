"""Flats and Steeps by the literal rules. It imports nothing from gridsolve.

A position is (segments drawn, Flats's dots, Steeps's dots, compensation left, player to move), with
sets as masks.
"""

import functools


class SlowGame:
    def __init__(self, game, rows, cols):
        self.articulated = game == "articulated"
        self.start = (0, 0, 0, self.articulated, 0)
        self.segments = []
        for row in range(rows):
            for col in range(cols):
                for steep, (other_row, other_col) in enumerate([(row, col + 1), (row + 1, col)]):
                    if other_row < rows and other_col < cols:
                        name = f"{_letters(col)}{row + 1}-{_letters(other_col)}{other_row + 1}"
                        ends = 1 << row * cols + col | 1 << other_row * cols + other_col
                        self.segments.append((name, 1 << len(self.segments), ends, steep))
        self.margin, self.wins = functools.cache(self._margin), functools.cache(self._wins)

    def moves(self, position):
        drawn, flats, steeps, compensation, player = position
        own, theirs = (steeps, flats) if player else (flats, steeps)
        for name, bit, ends, steep in self.segments:
            if drawn & bit or ends & theirs:
                continue
            ordinary = steep == player or (self.articulated and bool(ends & own))
            if ordinary or (player == 1 and compensation):
                dots = (flats, steeps | ends) if player else (flats | ends, steeps)
                yield name, (drawn | bit, *dots, compensation and ordinary, 1 - player)

    def _wins(self, position):
        """Whoever cannot move loses. Trying the moves that take most dots first only saves time."""
        children = sorted(
            (child for _, child in self.moves(position)),
            key=lambda child: -(child[1] | child[2]).bit_count(),
        )
        return any(not self.wins(child) for child in children)

    def _margin(self, position):
        """Flats's segments still to come minus Steeps's, if a stuck player waits."""
        player = position[4]
        values = [self.margin(child) for _, child in self.moves(position)]
        if values:
            return min(values) - 1 if player else max(values) + 1
        waited = (*position[:4], 1 - player)
        return self.margin(waited) if any(self.moves(waited)) else 0

    def verdict(self, position):
        """Whether the player to move wins, and the margin with the drawn segments."""
        return self.wins(position), position[4] + self.margin(position)

    def every_position(self):
        """Each reachable position, with one move list that leads to it."""
        found, frontier = {self.start: ""}, [self.start]
        while frontier:
            position = frontier.pop()
            for name, child in self.moves(position):
                if child not in found:
                    found[child] = f"{found[position]} {name}".lstrip()
                    frontier.append(child)
        return found

    def random_game(self, dice):
        """Each position of a random game, with its move list."""
        game = [(self.start, "")]
        while moves := list(self.moves(game[-1][0])):
            name, child = dice.choice(moves)
            game.append((child, f"{game[-1][1]} {name}".lstrip()))
        return game

    def open_segments(self, position):
        drawn, flats, steeps = position[:3]
        if self.articulated:
            return sum(
                not drawn & bit and not (ends & flats and ends & steeps)
                for _, bit, ends, _ in self.segments
            )
        return sum(
            not drawn & bit and not ends & (flats if steep else steeps)
            for _, bit, ends, steep in self.segments
        )


def _letters(col):
    return ("" if col < 26 else chr(96 + col // 26)) + chr(97 + col % 26)
