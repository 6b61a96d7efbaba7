"""The legend of a chart of winners, which text and pictures share.

A chart has a cell for each size of a game. The cell shows a sign for who wins, a number such as the
margin if the game has one, and marks, which are letters that say how the outcome is known.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gridsolve.answers.outcomes import FIRST, SECOND, Outcome, sides_of
from gridsolve.core.parameters import assignments
from gridsolve.core.text import signed
from gridsolve.core.values import ValueKind, Verdict

PUBLISHED_MARK = "p"
_BASES = {"s": "by search", "c": "by cuts into grids that were searched", "f": "by formula"}
_OTHER_MARKS = {
    "v": "a certificate of the winner passed the independent checker",
    "n": "nobody can force a win",
    PUBLISHED_MARK: "published with gridsolve, not computed here",
}


class Sign(NamedTuple):
    """What a chart shows for a winner, and what its key says that this means."""

    text: str
    meaning: str
    player: int | None
    """The index of whoever wins, by name or by turn."""
    is_by_turn: bool = False
    """Whether the winner is whoever moves first or second, and not a player with a name."""


class Band(NamedTuple):
    """Some columns of a chart, with the rows that have an outcome among them."""

    rows: list[int]
    cols: list[int]


_DRAWN = Sign("=", "a draw", None)
_BY_TURN = {
    FIRST: Sign("1st", "whoever begins wins", 0, True),
    SECOND: Sign("2nd", "whoever begins loses", 1, True),
}


def winner_in_words(outcome: Outcome) -> str:
    """Return the winner in a word or two, for a place that has no key to explain signs."""
    if outcome.outcome_class in _BY_TURN:
        return f"{outcome.outcome_class} player"
    if outcome.by_starter and not outcome.outcome_class:
        return ", ".join(
            f"{one.winner or 'draw'} if {one.starter} begins" for one in outcome.by_starter
        )
    if outcome.result == "draw":
        winner = "draw"
    else:
        winner = outcome.winner or f"{FIRST if outcome.wins else SECOND} player"
    lead = outcome.score if outcome.margin is None else outcome.margin
    return winner if lead is None else f"{winner} {signed(lead)}"


def basis_of(outcome: Outcome) -> str:
    """Return how an outcome is known."""
    return f"{outcome.method}, certified" if outcome.certified else outcome.method


class Legend:
    """The signs, numbers and marks for the outcomes of one game."""

    def __init__(self, kind: ValueKind, outcomes: Sequence[Outcome]) -> None:
        first = outcomes[0]
        self.game = " ".join([first.game, *assignments(first.params)])
        if first.misere:
            self.game += " misère"
        self.is_grid = "x" in first.size
        self.by_size = {_row_and_column(outcome.size): outcome for outcome in outcomes}
        self._players = kind.players
        self._outcomes = outcomes
        self._measure = next(
            (name for name in kind.shown if name in ("margin", "score", "grundy")), None
        )

    def sign(self, outcome: Outcome) -> Sign:
        """Return an outcome's sign. It has a part for each starter where that matters."""
        if outcome.outcome_class in _BY_TURN:
            return _BY_TURN[outcome.outcome_class]
        if not outcome.by_starter:
            return self._sign_of(outcome)
        signs = [self._sign_of(one) for one in outcome.by_starter]
        if outcome.outcome_class:
            return signs[0]._replace(meaning=f"{signs[0].meaning} whoever begins")
        parts = (
            f"{sign.meaning} if {one.starter.title()} begins"
            for sign, one in zip(signs, outcome.by_starter, strict=True)
        )
        return Sign("/".join(sign.text for sign in signs), " and ".join(parts), None)

    def number(self, outcome: Outcome) -> str:
        """Return the margin, score or Grundy value, where the game has one and it is known."""
        if self._measure is None:
            return ""
        verdicts: Sequence[Verdict] = outcome.by_starter or [outcome]
        values = [getattr(verdict, self._measure) for verdict in verdicts]
        if None in values:
            return ""
        return "/".join(
            f"*{value}" if self._measure == "grundy" else signed(value) for value in values
        )

    def marks(self, outcome: Outcome) -> str:
        """Return the letters that qualify an outcome. One that rests on a table needs none."""
        marks = "" if outcome.method == "table" else outcome.method[:1]
        if outcome.certified:
            marks += "v"
        if outcome.can_force == "nobody":
            marks += "n"
        if outcome.published:
            marks += PUBLISHED_MARK
        return marks

    def signs(self) -> list[Sign]:
        """Return the signs in use: wins by name, then wins by turn, then the rest."""
        used = {*map(self.sign, self._outcomes)}
        return sorted(
            used,
            key=lambda sign: (sign.player is None, sign.is_by_turn, sign.player or 0, sign.text),
        )

    def number_in_words(self) -> str:
        """Return the line that explains the numbers, which is empty if there are none."""
        if not any(map(self.number, self._outcomes)):
            return ""
        if self._measure == "grundy":
            return "*N: the Grundy value"
        first, second = (player.title() for player in self._players)
        return f"The number is the {self._measure}, {first} minus {second}"

    def starter_in_words(self) -> str:
        """Return the line that says who begins where a sign does not, if that is one player."""
        starters = {one.starter for one in self._outcomes if one.starter and not one.by_starter}
        return f"{starters.pop().title()} begins" if len(starters) == 1 else ""

    def marks_in_words(self, left_out: str = "") -> list[str]:
        """Return the lines that explain the marks in use, apart from those in `left_out`."""
        used = {mark for outcome in self._outcomes for mark in self.marks(outcome)} - set(left_out)

        def explained(meanings: dict[str, str]) -> list[str]:
            return [f"({mark}): {meaning}" for mark, meaning in meanings.items() if mark in used]

        lines = explained(_BASES)
        if lines and any(outcome.method == "table" for outcome in self._outcomes):
            lines.append("The others rest on a table of every position")
        return lines + explained(_OTHER_MARKS)

    def bands(self, widths: dict[int, int], most: int) -> Iterator[Band]:
        """Cut the chart so that the widths of no band's columns add up to more than `most`."""
        groups: list[list[int]] = [[]]
        for col in sorted(widths):
            if groups[-1] and sum(widths[other] for other in groups[-1]) + widths[col] > most:
                groups.append([])
            groups[-1].append(col)
        for cols in groups:
            rows = {row for row, col in self.by_size if cols[0] <= col <= cols[-1]}
            yield Band(sorted(rows), cols)

    def _sign_of(self, verdict: Verdict) -> Sign:
        if verdict.result == "draw":
            return _DRAWN
        if verdict.winner is None:
            return _BY_TURN[FIRST if verdict.wins else SECOND]
        name = verdict.winner
        others = [player for player in self._players if player != name]
        player = self._players.index(name) if name in self._players else None
        return Sign(_shortest_prefix(name, others).title(), f"{name.title()} wins", player)


def _row_and_column(size: str) -> tuple[int, ...]:
    """Return the place of a size in a chart. A size that is one number goes in row 1."""
    sides = sides_of(size)
    return (1, *sides) if len(sides) == 1 else sides


def _shortest_prefix(name: str, others: Sequence[str]) -> str:
    """Return as few of a name's first letters as tell it from the other names."""
    for length in range(1, len(name)):
        if not any(other.startswith(name[:length]) for other in others):
            return name[:length]
    return name
