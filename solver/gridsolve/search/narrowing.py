"""Closes in on a value by a series of yes-or-no questions, as MTD(f) does.

`narrow` is the one loop that asks them. Each of the other functions yields thresholds to ask about,
and reads from the window how the last one was answered.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from gridsolve.core.search_values import SOME_LOSS, SOME_WIN, SURE
from gridsolve.errors import Damaged

_STEPS_OF_ONE = 3
"""A guess is usually near, so the steps away from it start to double only after so many."""


@dataclass
class Window:
    """A lower and an upper bound on a value."""

    lower: int = -SURE
    upper: int = SURE

    @property
    def is_exact(self) -> bool:
        return self.lower == self.upper

    def reaches(self, threshold: int) -> bool | None:
        """Say whether the value is at least this, or return None if that is open."""
        if self.lower >= threshold:
            return True
        if self.upper < threshold:
            return False
        return None

    def tighten(self, lower: int | None = None, upper: int | None = None) -> None:
        if lower is not None:
            self.lower = max(self.lower, lower)
        if upper is not None:
            self.upper = min(self.upper, upper)
        if self.lower > self.upper:
            raise contradiction()


def contradiction() -> Damaged:
    return Damaged(
        "An answer was withheld, because two searches contradict each other. "
        "If the game is your own, `gridsolve check` tests its shortcuts on a small size."
    )


def narrow(window: Window, thresholds: Iterable[int], ask: Callable[[int], int | None]) -> bool:
    """Ask about each threshold that is open. Return False if a question went unanswered.

    `ask` returns a lower bound that reaches its threshold, an upper one that does not, or None.
    """
    for threshold in thresholds:
        if window.reaches(threshold) is not None:
            continue
        bound = ask(threshold)
        if bound is None:
            return False
        if bound >= threshold:
            window.tighten(lower=bound)
        else:
            window.tighten(upper=bound)
    return True


def from_guess(window: Window, guess: int) -> Iterator[int]:
    """Yield thresholds until a number of points is exact: the guess, and then ever further off."""
    asked = 0
    while not window.is_exact:
        threshold = _nearest_open(window, guess)
        yield threshold
        asked += 1
        stride = 1 << max(0, asked - _STEPS_OF_ONE)
        middle = (window.lower + window.upper + 1) // 2
        if window.reaches(threshold):
            guess = min(window.lower + stride, middle)
        else:
            guess = max(window.upper + 1 - stride, middle)


def toward_guess(window: Window, guess: int) -> Iterator[int]:
    """Yield thresholds halfway from the guess to the farther bound.

    Those far from the value cost the least, so this gives loose bounds soonest.
    """
    while not window.is_exact:
        nearest = _nearest_open(window, guess)
        if nearest - window.lower > window.upper - nearest:
            yield (window.lower + nearest + 1) // 2
        else:
            yield (nearest + window.upper + 1) // 2


def upward(window: Window) -> Iterator[int]:
    """Yield each threshold just above the lower bound, until the value is exact."""
    while not window.is_exact:
        yield window.lower + 1


def short_endings(window: Window, most_plies: int = SURE // 2) -> Iterator[int]:
    """Ask whether either player wins within ever more plies, until the result is known.

    Where there is a quick win, this finds it far sooner than asking who wins at any length.
    """
    plies = 1
    while not names_result(window) and plies < most_plies:
        yield _wins_within(plies)
        yield _lasts_beyond(plies)
        plies = _longer(plies)


def lengths(window: Window) -> Iterator[int]:
    """Yield thresholds until a known result has its exact length. Short lengths cost the least."""
    while not window.is_exact:
        is_win = window.lower >= SOME_WIN
        if is_win:
            fewest, most = SURE - window.upper, SURE - window.lower
        else:
            fewest, most = SURE + window.lower, SURE + window.upper
        plies = min(_longer(fewest), (fewest + most) // 2)
        yield _wins_within(plies) if is_win else _lasts_beyond(plies)


def names_result(window: Window) -> bool:
    """Say whether bounds on a result with its length tell a win, a draw and a loss apart."""
    return window.lower >= SOME_WIN or window.upper <= SOME_LOSS or window.is_exact


def _nearest_open(window: Window, threshold: int) -> int:
    return min(max(threshold, window.lower + 1), window.upper)


def _wins_within(plies: int) -> int:
    return SURE - plies


def _lasts_beyond(plies: int) -> int:
    """Return the threshold that is reached unless the mover loses within so many plies."""
    return plies + 1 - SURE


def _longer(plies: int) -> int:
    return plies + max(2, plies // 3)
