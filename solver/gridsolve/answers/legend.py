"""The signs by which a chart of winners shows outcomes, in text and in pictures.

They follow the value kind.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gridsolve.answers.outcomes import FIRST, SECOND, Outcome, sides_of
from gridsolve.core.text import signed
from gridsolve.core.values import ValueKind, Verdict

_BASES = {"s": "by search", "c": "by cuts into grids that were searched", "f": "by formula"}
_OTHER_MARKS = {
    "v": "a certificate of the winner passed the independent checker",
    "n": "nobody can force a win",
    "p": "published with gridsolve, not computed here",
}


class Sign(NamedTuple):
    text: str
    meaning: str
    player: int | None
    """The index of whoever wins, by name or by turn."""
    is_by_turn: bool = False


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
    """In a word or two, with no key to go by."""
    if outcome.outcome_class in _BY_TURN:
        return f"{outcome.outcome_class} player"
    if outcome.by_starter and not outcome.outcome_class:
        return ", ".join(
            f"{one.winner or 'draw'} if {one.starter} begins" for one in outcome.by_starter
        )
    winner = (
        "draw"
        if outcome.result == "draw"
        else outcome.winner or f"{FIRST if outcome.wins else SECOND} player"
    )
    lead = next((value for value in (outcome.margin, outcome.score) if value is not None), None)
    return winner + ("" if lead is None else f" {signed(lead)}")


def basis_of(outcome: Outcome) -> str:
    return outcome.method + ", certified" * bool(outcome.certified)


class Legend:
    """For the outcomes of one game. A size that is one number counts as one row."""

    def __init__(self, kind: ValueKind, outcomes: Sequence[Outcome]) -> None:
        self.game, self.is_grid = (
            outcomes[0].game + " misère" * bool(outcomes[0].misere),
            "x" in outcomes[0].size,
        )
        self.by_size = {(1, *sides_of(outcome.size))[-2:]: outcome for outcome in outcomes}
        self._players, self._outcomes = kind.players, outcomes
        self._measure = next(
            (name for name in kind.shown if name in ("margin", "score", "grundy")), None
        )

    def sign(self, outcome: Outcome) -> Sign:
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
        """The margin, score or Grundy value, where the game has one and it is known."""
        verdicts: Sequence[Verdict] = outcome.by_starter or [outcome]
        values: list[Any] = (
            [getattr(one, self._measure) for one in verdicts] if self._measure else [None]
        )
        if None in values:
            return ""
        return "/".join(
            f"*{value}" if self._measure == "grundy" else signed(value) for value in values
        )

    def marks(self, outcome: Outcome) -> str:
        basis = outcome.method[:1] * (outcome.method != "table") + "v" * bool(outcome.certified)
        return basis + "n" * (outcome.can_force == "nobody") + "p" * outcome.published

    def signs(self) -> list[Sign]:
        used = {*map(self.sign, self._outcomes)}
        return sorted(
            used,
            key=lambda sign: (sign.player is None, sign.is_by_turn, sign.player or 0, sign.text),
        )

    def number_in_words(self) -> str:
        if not any(map(self.number, self._outcomes)):
            return ""
        if self._measure == "grundy":
            return "*N: the Grundy value"
        first, second = (player.title() for player in self._players)
        return f"The number is the {self._measure}, {first} minus {second}"

    def starter_in_words(self) -> str:
        """Who begins where a sign does not say."""
        starters = {one.starter for one in self._outcomes if one.starter and not one.by_starter}
        return f"{starters.pop().title()} begins" if len(starters) == 1 else ""

    def marks_in_words(self, left_out: str = "") -> list[str]:
        used = {*"".join(map(self.marks, self._outcomes))} - {*left_out}
        bases, others = (
            [f"({mark}): {meaning}" for mark, meaning in marks.items() if mark in used]
            for marks in (_BASES, _OTHER_MARKS)
        )
        has_tables = any(outcome.method == "table" for outcome in self._outcomes)
        return (
            bases
            + ["The others rest on a table of every position"] * (has_tables and bool(bases))
            + others
        )

    def bands(self, widths: dict[int, int], most: int) -> Iterator[Band]:
        """Cut the chart so that the widths of no band's columns add up to more than `most`."""
        groups: list[list[int]] = [[]]
        for col in sorted(widths):
            if groups[-1] and sum(map(widths.__getitem__, groups[-1])) + widths[col] > most:
                groups.append([])
            groups[-1].append(col)
        for cols in groups:
            yield Band(
                sorted({row for row, col in self.by_size if cols[0] <= col <= cols[-1]}), cols
            )

    def _sign_of(self, verdict: Verdict) -> Sign:
        if verdict.result == "draw":
            return _DRAWN
        if verdict.winner is None:
            return _BY_TURN[FIRST if verdict.wins else SECOND]
        name, others = (
            verdict.winner,
            [player for player in self._players if player != verdict.winner],
        )
        length = next(
            (n for n in range(1, len(name)) if all(other[:n] != name[:n] for other in others)),
            len(name),
        )
        player = self._players.index(name) if name in self._players else None
        return Sign(name[:length].title(), f"{name.title()} wins", player)
