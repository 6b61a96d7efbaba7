"""Checks a certificate of who wins Flats and Steeps: python check_certificate.py FILE

It needs Python 3.10 or later and nothing else. docs/certificates.md gives the format and the lemmas, which the
comments here name. Dot `row * cols + col` is that bit of a mask, with row 0 at the bottom. A segment goes by its lower
dot, and a direction by its player: 0 for Flats, 1 for Steeps.
"""

import hashlib
import re
import sys
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

FORMAT = "gridsolve certificate 1"
PLAYERS, FLATS, STEEPS = ("flats", "steeps"), 0, 1
MOST_DOTS = 128


class Refused(Exception):
    pass


class Position(NamedTuple):
    flats: int
    steeps: int
    compensation: bool


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield mask & -mask
        mask &= mask - 1


class Grid:
    """The rules. A move is the mask of its segment's two dots, or 0 for a wait."""

    def __init__(self, articulated: bool, rows: int, cols: int) -> None:
        self.articulated, self.rows, self.cols, self.dots = (
            articulated,
            rows,
            cols,
            (1 << rows * cols) - 1,
        )
        self.start, self.steps = Position(0, 0, articulated), (1, cols)
        self.segments = (
            sum(1 << dot for dot in range(rows * cols) if (dot + 1) % cols),
            self.dots >> cols,
        )
        self.moves = {
            self.name(self.ends(one, way)): self.ends(one, way)
            for way in (0, 1)
            for one in bits(self.segments[way])
        }

    def name(self, move: int) -> str:
        places = [divmod(dot.bit_length() - 1, self.cols) for dot in bits(move)]
        return "-".join(
            f"{chr(96 + col // 26) * (col > 25)}{chr(97 + col % 26)}{row + 1}"
            for row, col in places
        )

    def ends(self, segments: int, way: int) -> int:
        return segments | segments << self.steps[way]

    def touching(self, dots: int, way: int) -> int:
        return self.segments[way] & (dots | dots >> self.steps[way])

    def within(self, dots: int, way: int) -> int:
        return self.segments[way] & dots & dots >> self.steps[way]

    def neighbours(self, dots: int) -> int:
        (flats, steeps), cols = self.segments, self.cols
        return (dots & flats) << 1 | dots >> 1 & flats | (dots & steeps) << cols | dots >> cols

    def worth(self, dots: int) -> int:
        """How many ends of segments lie on these dots."""
        (flats, steeps), cols = self.segments, self.cols
        return sum(
            (dots & ends).bit_count() for ends in (flats, flats << 1, steeps, steeps << cols)
        )

    def play(self, position: Position, player: int, move: int) -> Position:
        own, other, left = position[player], position[1 - player], position.compensation
        if move and not self.within(move, player) and not (self.articulated and move & own):
            if not (left and player == STEEPS):
                raise Refused(f"{PLAYERS[player]} may not draw {self.name(move)}")
            left = False
        if move & other:
            raise Refused(f"{self.name(move)} touches a dot of {PLAYERS[1 - player]}")
        return (
            Position(own | move, other, left)
            if player == FLATS
            else Position(other, own | move, left)
        )

    def contested(self, position: Position, player: int) -> tuple[int, int]:
        """In Straight: the segments that the player may still draw and the rival may still spoil, then the rival's."""
        mine, theirs = (
            self.segments[way] & ~self.touching(position[1 - way], way)
            for way in (player, 1 - player)
        )
        shared = self.ends(mine, player) & self.ends(theirs, 1 - player)
        return mine & self.touching(shared, player), theirs & self.touching(shared, 1 - player)

    def open_dots(self, position: Position, player: int) -> tuple[int, int, int, int]:
        """In Articulated: the free dots with a free neighbour, the lone ones, and those beside each player."""
        free = self.dots & ~position.flats & ~position.steeps
        joined, own, other = free & self.neighbours(free), position[player], position[1 - player]
        return joined, free ^ joined, self.neighbours(own) & free, self.neighbours(other) & free

    def choices(self, position: Position, player: int) -> list[int]:
        """Lemma 3: the moves that matter. In Straight the largest come first."""
        if not self.articulated:
            mine, theirs = self.contested(position, player)
            prizes = {
                theirs & self.touching(move := self.ends(one, player), 1 - player): move
                for one in bits(mine)
            }
            widest = [
                prize
                for prize in prizes
                if not any(prize != other and prize & other == prize for other in prizes)
            ]
            return [prizes[prize] for prize in sorted(widest, key=int.bit_count, reverse=True)] or [
                0
            ]
        joined, lone, mine, theirs = self.open_dots(position, player)
        ways = (STEEPS, FLATS) if position.compensation and player == STEEPS else (player,)
        moves = [self.ends(one, way) for way in ways for one in bits(self.within(joined, way))]
        singles = [*bits(mine & joined & ~self.ends(self.within(joined, player), player))]
        singles += sorted(bits(lone & mine & theirs), key=self.worth)[-1:]
        return moves + [
            dot | next(bits(self.neighbours(dot) & position[player])) for dot in singles
        ] or [0]

    def summary(self, position: Position, player: int) -> tuple[Hashable, int]:
        """Lemmas 1 and 4: all that is still in play, and how many of its points the player needs to win."""
        flats, steeps = (segments.bit_count() for segments in self.segments)
        if not self.articulated:
            mine, theirs = self.contested(position, player)
            safe = self.segments[player] & ~self.touching(position[1 - player], player) & ~mine
            banked = safe.bit_count() + self.touching(position[player], 1 - player).bit_count()
            return (mine, theirs), (steeps + 1 if player == FLATS else flats) - banked
        joined, lone, mine, theirs = self.open_dots(position, player)
        disputed = tuple(sorted(map(self.worth, bits(lone & mine & theirs))))
        in_play = joined, mine & joined, theirs & joined, disputed, position.compensation
        return in_play, flats + steeps + (player == FLATS) - self.worth(
            position[player] | lone & ~theirs
        )

    def prizes(self, position: Position, player: int) -> tuple[list[int], int]:
        """Lemma 5: disjoint prizes, each one move away, and how many moves of the rival can each spoil two."""
        rival, points = 1 - player, []
        if not self.articulated:
            mine, theirs = self.contested(position, player)
            taken = 0
            for move in self.choices(position, player):
                if not (spoilt := theirs & self.touching(move, rival)) & taken:
                    saved = mine & ~self.touching(self.ends(theirs ^ spoilt, rival), player)
                    points.append(spoilt.bit_count() + saved.bit_count())
                    taken |= spoilt
            return points, 0
        joined, lone, mine, theirs = self.open_dots(position, player)
        pairs = self.matching(self.within(joined, player), player)
        singles = mine & (joined | lone & theirs) & ~self.ends(pairs, player)
        covered = singles | self.ends(pairs, player)
        # Two pairs that lie side by side can be spoilt together in two ways, but only once.
        links = self.within(covered, rival) & ~(self.within(pairs, rival) << self.steps[player])
        strays = position.compensation and player == FLATS and self.within(covered, FLATS) != pairs
        points = [self.worth(self.ends(pair, player)) for pair in bits(pairs)] + [
            *map(self.worth, bits(singles))
        ]
        return points, self.matching(links, rival).bit_count() + strays

    def matching(self, segments: int, way: int) -> int:
        """As many of the segments as can be had without sharing a dot."""
        chosen = 0
        while segments:
            chosen |= (leading := segments & ~(segments << self.steps[way]))
            segments &= ~self.ends(leading, way)
        return chosen

    def sure_points(self, position: Position, player: int, first: bool) -> int:
        """Lemma 5: the player takes the largest prize that is left, and at worst the rival spoils the next."""
        (points, doubles), total = self.prizes(position, player), 0
        points.sort()
        while points:
            total += points.pop() if first else 0
            del points[-2 if doubles > 0 else -1 :]
            doubles, first = doubles - 1, True
        return total

    def rows_of(self, position: Position) -> list[str]:
        signs = "".join(
            ".FS"[(position.flats >> dot & 1) + 2 * (position.steeps >> dot & 1)]
            for dot in range(self.rows * self.cols)
        )
        return [signs[start : start + self.cols] for start in range(0, len(signs), self.cols)][::-1]

    def from_rows(self, rows: list[str], compensation: bool) -> Position:
        signs = "".join(row[::-1] for row in rows)
        flats, steeps = (
            int(signs.translate(str.maketrans(".FS", digits)), 2) for digits in ("010", "001")
        )
        return Position(flats, steeps, compensation)


class Strategy:
    """What the lines so far have shown: with what is in play, and the move, the winner gets so many points."""

    def __init__(self, grid: Grid, winner: int) -> None:
        self.grid, self.winner, self.shown = grid, winner, dict[Hashable, int]()

    def wins_moving(self, position: Position) -> bool:
        in_play, need = self.grid.summary(position, self.winner)
        return (
            self.shown.get(in_play, 0) >= need
            or self.grid.sure_points(position, self.winner, True) >= need
        )

    def open_replies(self, position: Position) -> Iterator[Position]:
        """With the loser to move: what they can reach that is not yet shown to be won."""
        grid, loser = self.grid, 1 - self.winner
        if grid.sure_points(position, self.winner, False) < grid.summary(position, self.winner)[1]:
            replies = (grid.play(position, loser, move) for move in grid.choices(position, loser))
            yield from (reply for reply in replies if not self.wins_moving(reply))

    def accept(self, rows: list[str], compensation: bool) -> None:
        """Lemma 6: so are its mirror images."""
        for image in (
            rows,
            rows[::-1],
            [row[::-1] for row in rows],
            [row[::-1] for row in rows[::-1]],
        ):
            in_play, need = self.grid.summary(self.grid.from_rows(image, compensation), self.winner)
            self.shown[in_play] = max(need, self.shown.get(in_play, 0))


def check(lines: Iterable[bytes]) -> str:
    """The claim, if the lines prove it. Raises Refused."""
    numbered, digest, number = enumerate(lines, 1), hashlib.sha256(), 0

    def read(pattern: str, wanted: str) -> re.Match[str]:
        nonlocal number
        number, line = next(numbered, (number + 1, b""))
        if not (
            match := re.fullmatch(pattern, text := line.decode("utf-8-sig", "replace").strip())
        ):
            raise Refused(f"expected {wanted}" if line else "the file is cut short")
        digest.update(b"" if text.startswith("end") else f"{text}\n".encode())
        return match

    try:
        read(FORMAT, f"`{FORMAT}`")
        game, rows, cols = read(
            r"game (straight|articulated) ([1-9][0-9]{0,2})x([1-9][0-9]{0,2})", "the game"
        ).groups()
        if int(rows) * int(cols) > MOST_DOTS:
            raise Refused(f"the grid has more than {MOST_DOTS} dots")
        grid = Grid(game == "articulated", int(rows), int(cols))
        start, played = grid.start, read(r"after((?: \S+)*)", "the moves played")[1].split()
        for turn, name in enumerate(played):
            if name not in grid.moves or name in played[:turn]:
                raise Refused(f"{name} is not a segment that is left to draw")
            start = grid.play(start, turn % 2, grid.moves[name])
        strategy = Strategy(grid, PLAYERS.index(read("winner (flats|steeps)", "the winner")[1]))
        step = rf"((?:[.FS]{{{cols}}}/){{{grid.rows - 1}}}[.FS]{{{cols}}}) ([-{'+' * grid.articulated}]) (\S+)|end (\S+)"  # noqa: E501
        while not (line := read(step, "a position and a move, or the end"))[4]:
            diagram, compensation, name = line[1].split("/"), line[2] == "+", line[3]
            if name not in grid.moves and name != "wait":
                raise Refused(f"{name} is not a segment")
            after = grid.play(
                grid.from_rows(diagram, compensation), strategy.winner, grid.moves.get(name, 0)
            )
            if reply := next(strategy.open_replies(after), None):
                raise Refused(f"no earlier line answers {'/'.join(grid.rows_of(reply))}")
            strategy.accept(diagram, compensation)
        winner_moves = len(played) % 2 == strategy.winner
        if not strategy.wins_moving(start) if winner_moves else any(strategy.open_replies(start)):
            raise Refused(f"the lines do not show that {PLAYERS[strategy.winner]} wins")
        if line[4] != digest.hexdigest() or any(rest.strip() for _, rest in numbered):
            raise Refused("the file was altered: its checksum is wrong, or it goes on past the end")
    except Refused as error:
        raise Refused(f"line {number}: {error}") from None
    claim = f"{game} {rows}x{cols}{' after ' * bool(played)}{' '.join(played)}"
    return f"{claim}: {PLAYERS[strategy.winner].title()} wins."


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__.splitlines()[0])
    try:
        with open(sys.argv[1], "rb") as file:  # noqa: PTH123
            print(check(line for chunk in file for line in chunk.splitlines(keepends=True)))
    except (Refused, OSError) as error:
        sys.exit(f"Refused: {error}")
