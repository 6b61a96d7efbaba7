"""Checks a certificate of format 1, in plain Python. docs/guides/certificates.md gives the format.

A certificate names a position and its winner, and then lists steps. A step gives a position with
the winner to move, and a winning move. The checker plays that move and tries the loser's replies.
Each reply must be won by counting (lemma 5) or by an earlier step, so no argument can be circular.
After the last step, the position that was named must be won in the same way.

Besides the rules of the game, this file trusts six lemmas, which it numbers in its own way.

Lemma 1: points decide. Let a player who cannot move wait. The game then divides a fixed number of
    points, in a way that depends only on who owns which dots. In Straight each segment is a point,
    for its own player if it can still be drawn at the end, and otherwise for the rival. Flats wins
    with more points than the grid has steeps. In Articulated each end of a segment is a point for
    the owner of its dot, and Flats wins with more than half of them. Otherwise Steeps wins.

Lemma 2: owning more never hurts. A player with an extra dot can follow the same strategy as
    without it, and the rival has no new move. So a wait, or a move that gains nothing, is never
    better than another move.

Lemma 3: dominated moves need no answer. By lemma 2, a move may be left out if another gains all
    that it does. `moves_that_matter` says which those are in each game.

Lemma 4: only what is in play matters. Points that only one player can still get are banked, and
    have no effect on the rest of the game. So a step serves every position that has the same in
    play, and in which the winner needs no more points. `summary` says what is in play.

Lemma 5: prizes can be counted. A prize is some points that one move would secure. A player lists
    disjoint prizes, and always takes the largest that is left. A move of the rival spoils at most
    one of them, except for a known number of moves that spoil two. `prizes` makes the list, and
    `sure_points` counts what is left at worst.

Lemma 6: mirror images are equal. The rules do not change when the grid is flipped from left to
    right or from top to bottom.

Sets are integers used as masks. The dot in a row and a column is bit `row * cols + col`, with row 0
at the bottom. A mask of segments holds the left or lower dot of each, and so needs a direction as
well. A direction has the number of the player who draws that way. A move is the mask of its
segment's two dots, or WAIT.
"""

import hashlib
import re
import string
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from .errors import Refused

FORMAT = "gridsolve certificate 1"
MOST_DOTS = 128

FLATS = 0
STEEPS = 1
PLAYERS = ("flats", "steeps")
WAIT = 0


class Position(NamedTuple):
    """The dots that each player owns, and whether Steeps may still draw one unattached flat."""

    flats: int
    steeps: int
    compensation: bool

    def dots_of(self, player: int) -> int:
        return self.flats if player == FLATS else self.steeps


class Summary(NamedTuple):
    """A position as lemmas 1 and 4 reduce it, for one player."""

    in_play: Hashable
    need: int
    """How many of the points that are in play the player needs to win."""


def rival_of(player: int) -> int:
    return STEEPS if player == FLATS else FLATS


def bits(mask: int) -> Iterator[int]:
    """Yield each set bit of a mask as a mask of its own, from the lowest."""
    while mask:
        lowest = mask & -mask
        yield lowest
        mask ^= lowest


def column_name(col: int) -> str:
    """Return a to z for the first columns, and then aa, ab and so on."""
    letters = string.ascii_lowercase
    if col < 26:
        return letters[col]
    return letters[col // 26 - 1] + letters[col % 26]


class Lattice:
    """The dots and segments of a grid, and how a certificate writes them."""

    def __init__(self, rows: int, cols: int) -> None:
        self.rows = rows
        self.cols = cols
        self.dots = (1 << (rows * cols)) - 1
        # For each direction: how many bits apart a segment's dots are, and all the segments.
        self.steps = (1, cols)
        flats = sum(1 << dot for dot in range(rows * cols) if dot % cols != cols - 1)
        steeps = self.dots >> cols
        self.segments = (flats, steeps)

        self.move_named: dict[str, int] = {}
        for direction in (FLATS, STEEPS):
            for move in self.moves_along(self.segments[direction], direction):
                self.move_named[self.name(move)] = move

    def ends(self, segments: int, direction: int) -> int:
        """Return the dots at both ends of these segments."""
        return segments | (segments << self.steps[direction])

    def moves_along(self, segments: int, direction: int) -> list[int]:
        """Return the move that draws each of these segments."""
        return [self.ends(segment, direction) for segment in bits(segments)]

    def touching(self, dots: int, direction: int) -> int:
        """Return the segments that have at least one end among these dots."""
        return self.segments[direction] & (dots | (dots >> self.steps[direction]))

    def within(self, dots: int, direction: int) -> int:
        """Return the segments that have both ends among these dots."""
        return self.segments[direction] & dots & (dots >> self.steps[direction])

    def neighbours(self, dots: int) -> int:
        """Return the dots that are one segment away from any of these."""
        flats, steeps = self.segments
        right = (dots & flats) << 1
        left = (dots >> 1) & flats
        above = (dots & steeps) << self.cols
        below = dots >> self.cols
        return right | left | above | below

    def worth(self, dots: int) -> int:
        """Return how many ends of segments lie on these dots."""
        flats, steeps = self.segments
        all_ends = (flats, flats << 1, steeps, steeps << self.cols)
        return sum((dots & ends).bit_count() for ends in all_ends)

    def matching(self, segments: int, direction: int) -> int:
        """Return as many of the segments as can be had without two sharing a dot.

        Segments of one direction form lines, so it is best to take every other one of each line.
        """
        chosen = 0
        while segments:
            first_of_each_line = segments & ~(segments << self.steps[direction])
            chosen |= first_of_each_line
            # Drop these, and the segments that begin where they end.
            segments &= ~self.ends(first_of_each_line, direction)
        return chosen

    def name(self, move: int) -> str:
        """Return a move's name, such as b2-c2."""
        if move == WAIT:
            return "wait"
        places = [divmod(dot.bit_length() - 1, self.cols) for dot in bits(move)]
        return "-".join(f"{column_name(col)}{row + 1}" for row, col in places)

    def diagram_of(self, position: Position) -> list[str]:
        """Return the rows from the top, with F, S or a full stop for the owner of each dot."""
        diagram = []
        for row in reversed(range(self.rows)):
            signs = ""
            for col in range(self.cols):
                dot = 1 << (row * self.cols + col)
                if position.flats & dot:
                    signs += "F"
                elif position.steeps & dot:
                    signs += "S"
                else:
                    signs += "."
            diagram.append(signs)
        return diagram

    def position_of(self, diagram: list[str], compensation: bool) -> Position:
        """Return the position that a diagram shows."""
        # With each row reversed, the signs run from the highest bit to the lowest, as digits do.
        signs = "".join(row[::-1] for row in diagram)
        flats = int(signs.translate(str.maketrans("FS.", "100")), 2)
        steeps = int(signs.translate(str.maketrans("FS.", "010")), 2)
        return Position(flats, steeps, compensation)


class Rules(Lattice, ABC):
    """The rules that both games share, and the lemmas that each must supply."""

    is_articulated: bool

    @property
    def start(self) -> Position:
        return Position(0, 0, compensation=self.is_articulated)

    def play(self, position: Position, player: int, move: int) -> Position:
        """Return the position after a move. Raise Refused if the rules forbid it."""
        rival = rival_of(player)
        compensation = position.compensation
        runs_own_way = self.within(move, player) != 0
        is_attached = self.is_articulated and (move & position.dots_of(player)) != 0
        if move != WAIT and not runs_own_way and not is_attached:
            if not (compensation and player == STEEPS):
                raise Refused(f"{PLAYERS[player]} may not draw {self.name(move)}")
            compensation = False
        if move & position.dots_of(rival):
            raise Refused(f"{self.name(move)} touches a dot of {PLAYERS[rival]}")
        if player == FLATS:
            return Position(position.flats | move, position.steeps, compensation)
        return Position(position.flats, position.steeps | move, compensation)

    @abstractmethod
    def moves_that_matter(self, position: Position, player: int) -> list[int]:
        """Lemmas 2 and 3: return moves that include a best one, or WAIT if none gains anything."""

    @abstractmethod
    def summary(self, position: Position, player: int) -> Summary:
        """Lemmas 1 and 4: return what is in play, and how many points of it the player needs."""

    @abstractmethod
    def prizes(self, position: Position, player: int) -> tuple[list[int], int]:
        """Lemma 5: return the points of disjoint prizes, and how often the rival can spoil two."""

    def sure_points(self, position: Position, player: int, moves_first: bool) -> int:
        """Lemma 5: return how many of the points in play the player gets at the least.

        The player takes the largest prize that is left. At worst the rival then spoils the next
        largest, and spends the moves that spoil two as early as possible.
        """
        prizes, double_spoils = self.prizes(position, player)
        prizes.sort()
        total = 0
        players_turn = moves_first
        while prizes:
            if players_turn:
                total += prizes.pop()
            elif double_spoils > 0:
                del prizes[-2:]
                double_spoils -= 1
            else:
                prizes.pop()
            players_turn = not players_turn
        return total


class StraightRules(Rules):
    """Straight: Flats draws only flats and Steeps only steeps, never touching the rival's dots.

    A segment is drawable while it touches no dot of the rival. Two segments cross if they belong to
    different players and share a dot, so that drawing either spoils the other. A drawable segment
    is contested if a drawable segment crosses it, and otherwise it is safe.
    """

    is_articulated = False

    def drawable(self, position: Position, player: int) -> int:
        spoilt = self.touching(position.dots_of(rival_of(player)), player)
        return self.segments[player] & ~spoilt

    def contested(self, position: Position, player: int) -> tuple[int, int]:
        """Return the player's contested segments, and then the rival's."""
        rival = rival_of(player)
        mine = self.drawable(position, player)
        theirs = self.drawable(position, rival)
        shared_dots = self.ends(mine, player) & self.ends(theirs, rival)
        return mine & self.touching(shared_dots, player), theirs & self.touching(shared_dots, rival)

    def moves_that_matter(self, position: Position, player: int) -> list[int]:
        """Lemma 3: leave a segment out if another spoils all that it does.

        Of segments that spoil the same, one is kept. Those that spoil the most come first.
        """
        mine, theirs = self.contested(position, player)
        move_that_spoils = {}
        for move in self.moves_along(mine, player):
            spoilt = theirs & self.touching(move, rival_of(player))
            move_that_spoils[spoilt] = move

        def is_dominated(spoilt: int) -> bool:
            return any(spoilt != other and (spoilt & other) == spoilt for other in move_that_spoils)

        kept = [spoilt for spoilt in move_that_spoils if not is_dominated(spoilt)]
        kept.sort(key=int.bit_count, reverse=True)
        return [move_that_spoils[spoilt] for spoilt in kept] or [WAIT]

    def summary(self, position: Position, player: int) -> Summary:
        """Lemma 4: the contested segments are in play.

        Lemma 1: a player has banked their own safe segments, and the rival's spoilt ones.
        """
        mine, theirs = self.contested(position, player)
        safe = self.drawable(position, player) & ~mine
        spoilt = self.touching(position.dots_of(player), rival_of(player))
        banked = safe.bit_count() + spoilt.bit_count()
        flats, steeps = (segments.bit_count() for segments in self.segments)
        points_to_win = steeps + 1 if player == FLATS else flats
        return Summary((mine, theirs), points_to_win - banked)

    def prizes(self, position: Position, player: int) -> tuple[list[int], int]:
        """Lemma 5: a move's prize is the segments that it spoils, and those that it makes safe.

        No two listed moves have a crosser in common. The rival spoils a prize only by drawing one
        of its crossers, and so never spoils two.
        """
        rival = rival_of(player)
        mine, theirs = self.contested(position, player)
        prizes = []
        listed_crossers = 0
        for move in self.moves_that_matter(position, player):
            spoilt = theirs & self.touching(move, rival)
            if spoilt & listed_crossers:
                continue
            listed_crossers |= spoilt
            still_crossed = self.touching(self.ends(theirs & ~spoilt, rival), player)
            made_safe = mine & ~still_crossed
            prizes.append(spoilt.bit_count() + made_safe.bit_count())
        return prizes, 0


class FreeDots(NamedTuple):
    """The dots that nobody owns in a position of Articulated, as one player sees them."""

    joined: int
    """Those that have a free neighbour."""
    lone: int
    """Those that have none."""
    my_reach: int
    """Those beside a dot of the player, who can take each by an attached segment."""
    their_reach: int
    """Those beside a dot of the rival."""

    @property
    def disputed(self) -> int:
        """The lone dots that both players reach. Any other lone dot is as good as owned."""
        return self.lone & self.my_reach & self.their_reach


class ArticulatedRules(Rules):
    """Articulated: a player may also draw the other way, if the segment touches a dot of theirs.

    Steeps may once draw a flat that is not so attached, which is the compensation. A move thus
    takes either a pair, which is two neighbouring free dots, or a single dot within reach.
    """

    is_articulated = True

    def free_dots(self, position: Position, player: int) -> FreeDots:
        free = self.dots & ~position.flats & ~position.steeps
        joined = free & self.neighbours(free)
        my_reach = free & self.neighbours(position.dots_of(player))
        their_reach = free & self.neighbours(position.dots_of(rival_of(player)))
        return FreeDots(joined, free & ~joined, my_reach, their_reach)

    def moves_that_matter(self, position: Position, player: int) -> list[int]:
        """Lemma 3: leave a single dot out if it lies in a pair of the player's own direction.

        Of the disputed lone dots, only the most valuable is tried.
        """
        free = self.free_dots(position, player)
        own_pairs = self.within(free.joined, player)
        moves = self.moves_along(own_pairs, player)
        if position.compensation and player == STEEPS:
            moves += self.moves_along(self.within(free.joined, FLATS), FLATS)

        singles = list(bits(free.my_reach & free.joined & ~self.ends(own_pairs, player)))
        if free.disputed:
            singles.append(sorted(bits(free.disputed), key=self.worth)[-1])
        for dot in singles:
            # Any neighbour that the player owns will do as the segment's other end.
            anchor = next(bits(self.neighbours(dot) & position.dots_of(player)))
            moves.append(dot | anchor)
        return moves or [WAIT]

    def summary(self, position: Position, player: int) -> Summary:
        """Lemma 4: in play are the joined dots, the disputed lone dots and the compensation.

        Of a joined dot it matters who reaches it, and of a lone dot only what it is worth.
        Lemma 1: a player has banked their own dots, and the lone dots beyond the rival's reach.
        """
        free = self.free_dots(position, player)
        in_play = (
            free.joined,
            free.my_reach & free.joined,
            free.their_reach & free.joined,
            tuple(sorted(self.worth(dot) for dot in bits(free.disputed))),
            position.compensation,
        )
        banked = self.worth(position.dots_of(player) | (free.lone & ~free.their_reach))
        half_of_all = self.segments[FLATS].bit_count() + self.segments[STEEPS].bit_count()
        points_to_win = half_of_all + 1 if player == FLATS else half_of_all
        return Summary(in_play, points_to_win - banked)

    def prizes(self, position: Position, player: int) -> tuple[list[int], int]:
        """Lemma 5: the prizes are disjoint pairs of the player's direction, and other single dots.

        The rival spoils two at once only by taking a pair that has a dot in each.
        """
        rival = rival_of(player)
        free = self.free_dots(position, player)
        pairs = self.matching(self.within(free.joined, player), player)
        paired_dots = self.ends(pairs, player)
        singles = ((free.my_reach & free.joined) | free.disputed) & ~paired_dots
        prizes = [self.worth(move) for move in self.moves_along(pairs, player)]
        prizes += [self.worth(dot) for dot in bits(singles)]

        # A link is a pair of the rival's direction with both dots in prizes. Two prize pairs that
        # lie side by side have two links, but can be spoilt only once, so the second is left out.
        prize_dots = singles | paired_dots
        second_links = self.within(pairs, rival) << self.steps[player]
        links = self.within(prize_dots, rival) & ~second_links
        double_spoils = self.matching(links, rival).bit_count()
        # With the compensation, Steeps can also once take a flat that joins two prizes.
        if position.compensation and player == FLATS and self.within(prize_dots, FLATS) != pairs:
            double_spoils += 1
        return prizes, double_spoils


def rules_for(is_articulated: bool, rows: int, cols: int) -> Rules:
    return ArticulatedRules(rows, cols) if is_articulated else StraightRules(rows, cols)


class Strategy:
    """What the steps so far have shown the winner to achieve."""

    def __init__(self, rules: Rules, winner: int) -> None:
        self.rules = rules
        self.winner = winner
        self.points_shown: dict[Hashable, int] = {}
        """For what is in play, the points of it that the winner gets when they are to move."""

    def wins_moving_first(self, position: Position) -> bool:
        """Return whether a step (lemma 4) or counting (lemma 5) wins, with the winner to move."""
        in_play, need = self.rules.summary(position, self.winner)
        if self.points_shown.get(in_play, 0) >= need:
            return True
        return self.rules.sure_points(position, self.winner, moves_first=True) >= need

    def unanswered_replies(self, position: Position) -> Iterator[Position]:
        """With the loser to move, yield the positions after their moves that are not yet won."""
        need = self.rules.summary(position, self.winner).need
        if self.rules.sure_points(position, self.winner, moves_first=False) >= need:
            return
        loser = rival_of(self.winner)
        for move in self.rules.moves_that_matter(position, loser):
            reply = self.rules.play(position, loser, move)
            if not self.wins_moving_first(reply):
                yield reply

    def wins(self, position: Position, mover: int) -> bool:
        """Return whether the steps so far show that the winner wins this position."""
        if mover == self.winner:
            return self.wins_moving_first(position)
        return next(self.unanswered_replies(position), None) is None

    def check_step(self, diagram: list[str], compensation: bool, move: int) -> None:
        """Accept a step if every reply to its move is answered, and otherwise raise Refused."""
        position = self.rules.position_of(diagram, compensation)
        after = self.rules.play(position, self.winner, move)
        reply = next(self.unanswered_replies(after), None)
        if reply is not None:
            raise Refused(f"no earlier line answers {'/'.join(self.rules.diagram_of(reply))}")
        self.accept(diagram, compensation)

    def accept(self, diagram: list[str], compensation: bool) -> None:
        """Note that the winner, to move, wins this position, and by lemma 6 its mirror images."""
        left_to_right = [row[::-1] for row in diagram]
        for image in (diagram, diagram[::-1], left_to_right, left_to_right[::-1]):
            position = self.rules.position_of(image, compensation)
            in_play, need = self.rules.summary(position, self.winner)
            self.points_shown[in_play] = max(need, self.points_shown.get(in_play, 0))


class LineReader:
    """Reads a certificate's lines, counting them and keeping their checksum."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._digest = hashlib.sha256()
        self.line_number = 0

    def read(self, pattern: str, expected: str) -> re.Match[str]:
        """Match the next line against a pattern. If that fails, raise Refused with `expected`."""
        text = next(self._lines, "")
        self.line_number += 1
        match = re.fullmatch(pattern, text)
        if match is None:
            raise Refused(f"expected {expected}" if text else "the file is cut short")
        if not text.startswith("end"):
            self._digest.update(f"{text}\n".encode())
        return match

    def check_end(self, checksum: str) -> None:
        """Refuse a wrong checksum, or more text. This catches accidents, and no proof needs it."""
        if checksum != self._digest.hexdigest() or any(self._lines):
            raise Refused("the file was altered: its checksum is wrong, or it goes on past the end")


def read_game(reader: LineReader) -> tuple[str, Rules]:
    """Read the line that names the game. Return its name and size as text, and its rules."""
    side = "([1-9][0-9]{0,2})"
    game, rows, cols = reader.read(
        f"game (straight|articulated) {side}x{side}", "the game"
    ).groups()
    if int(rows) * int(cols) > MOST_DOTS:
        raise Refused(f"the grid has more than {MOST_DOTS} dots")
    return f"{game} {rows}x{cols}", rules_for(game == "articulated", int(rows), int(cols))


def position_after(rules: Rules, played: list[str]) -> Position:
    """Return the position after these moves from the empty grid, of which Flats makes the first."""
    position = rules.start
    for turn, name in enumerate(played):
        if name not in rules.move_named or name in played[:turn]:
            raise Refused(f"{name} is not a segment that is left to draw")
        position = rules.play(position, turn % 2, rules.move_named[name])
    return position


def check_steps(reader: LineReader, strategy: Strategy) -> str:
    """Check each step in turn, and return the checksum from the line that ends them."""
    rules = strategy.rules
    row = "[.FS]" * rules.cols
    diagram = "/".join([row] * rules.rows)
    sign = "[-+]" if rules.is_articulated else "-"
    step_or_end = rf"(?P<diagram>{diagram}) (?P<sign>{sign}) (?P<move>\S+)|end (?P<checksum>\S+)"
    while True:
        line = reader.read(step_or_end, "a position and a move, or the end")
        if line["checksum"]:
            return line["checksum"]
        if line["move"] == "wait":
            move = WAIT
        elif line["move"] in rules.move_named:
            move = rules.move_named[line["move"]]
        else:
            raise Refused(f"{line['move']} is not a segment")
        strategy.check_step(line["diagram"].split("/"), line["sign"] == "+", move)


def check(lines: Iterable[str]) -> str:
    """Return the claim that the lines of a certificate prove, or raise Refused."""
    reader = LineReader(lines)
    try:
        reader.read(FORMAT, f"`{FORMAT}`")
        game, rules = read_game(reader)
        played = reader.read(r"after((?: \S+)*)", "the moves played")[1].split()
        position = position_after(rules, played)
        winner = reader.read("winner (flats|steeps)", "the winner")[1]

        strategy = Strategy(rules, PLAYERS.index(winner))
        checksum = check_steps(reader, strategy)
        if not strategy.wins(position, mover=len(played) % 2):
            raise Refused(f"the lines do not show that {winner} wins")
        reader.check_end(checksum)
    except Refused as error:
        raise Refused(f"line {reader.line_number}: {error}") from None
    if played:
        return f"{game} after {' '.join(played)}: {winner.title()} wins."
    return f"{game}: {winner.title()} wins."
