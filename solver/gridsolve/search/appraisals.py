"""What search has found out about one position, and the questions by which it learns more.

There is a class for each kind of value. It turns bounds on a node's value into that kind, and back.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from gridsolve.core.kinds import DRAW, LOSS, WIN
from gridsolve.core.search_values import SOME_LOSS, SOME_WIN, SURE
from gridsolve.core.values import Bounds, Known, Value
from gridsolve.search import narrowing
from gridsolve.search.narrowing import Window, narrow
from gridsolve.search.searcher import Node, Outlook, SearchableGame

Ask = Callable[[Node, int, float], int | None]
"""Takes a node, a threshold and a limit on the nodes, and answers as `Searcher.bound` does."""

Position = TypeVar("Position")
Appraise = Callable[[Position], "Appraisal"]
"""A game's way into the search: it returns a new appraisal of one of its positions."""

LONGEST_SEARCHED_WIN = 1000
"""Where positions repeat, a search looks for wins of up to about so many plies."""
_TRIAL_NODES = (2_000, 8_000, 32_000, 128_000, 512_000)
_FOR_SHORT_ENDINGS = 1 / 8
"""Unless the length is wanted too, questions about short endings get this share of those nodes."""


class Appraisal(ABC):
    """Each `find_` method returns False if a question went unanswered, and may be called again."""

    winner_is_an_answer: ClassVar[bool]
    """Whether a query is answered once `find_winner` is done, though `find_value` is not."""
    may_stay_open: ClassVar[bool] = False
    """Whether a search of it may never end, as that of a draw by repetition does."""
    has_one_node: ClassVar[bool] = True
    """Whether the value of `node` alone says how good the position is for its mover."""
    par = SOME_WIN
    """The threshold at which the value of `node` turns from one player's win to the other's."""

    def __init__(self, game: SearchableGame, node: Node, window: Window) -> None:
        self.game = game
        self.node = node
        self.window = window
        """The bounds on the node's value."""

    @property
    @abstractmethod
    def known(self) -> Known:
        """What is known so far, in the game's kind of value."""

    @abstractmethod
    def value_at(self, number: int) -> Value:
        """Return the position's value, if that of its node is this number."""

    @abstractmethod
    def find_winner(self, ask: Ask, wants_value: bool) -> bool:
        """Find who wins. `wants_value` says whether `find_value` will follow."""

    @abstractmethod
    def find_value(self, ask: Ask) -> bool:
        """Find the exact value."""

    def find_loose_bounds(self, ask: Ask) -> bool:
        """Tighten the bounds by the cheapest questions first, for when time is short."""
        return self.find_value(ask)

    @abstractmethod
    def recall(self, known: Bounds) -> None:
        """Start from what is known already."""

    def recall_nodes(self, bounds_of: Callable[[Node], tuple[int | None, int | None]]) -> None:
        """Start from the bounds that are kept for nodes."""
        self.window.tighten(*bounds_of(self.node))

    def expect(self, outlook: Outlook) -> None:
        """Start from what the searcher can say without searching."""
        self.window.tighten(outlook.lower, outlook.upper)

    @property
    def question(self) -> tuple[object, ...]:
        """A key that two appraisals share if they must come out the same."""
        return self.game, self.game.key(self.node)

    def _narrow(self, thresholds: Iterable[int], ask: Ask, node_limit: float = math.inf) -> bool:
        return narrow(self.window, thresholds, lambda one: ask(self.node, one, node_limit))


class _PointsAppraisal(Appraisal):
    """A number of points for the first player, who wins with `par` or more."""

    winner_is_an_answer = False

    def __init__(self, game: SearchableGame, node: Node, window: Window, par: int) -> None:
        super().__init__(game, node, window)
        self.par = par
        self._guess = par

    @property
    def known(self) -> Known:
        lower, upper = self.window.lower, self.window.upper
        if lower == upper:
            return self.value_at(lower)
        if lower == -SURE or upper == SURE:
            return None
        return Bounds(self.value_at(lower), self.value_at(upper))

    def find_value(self, ask: Ask) -> bool:
        return self._narrow(narrowing.from_guess(self.window, self._guess), ask)

    def find_loose_bounds(self, ask: Ask) -> bool:
        return self._narrow(narrowing.toward_guess(self.window, self._guess), ask)

    def recall(self, known: Bounds) -> None:
        self.window.tighten(*sorted(value[0] for value in known))

    def expect(self, outlook: Outlook) -> None:
        super().expect(outlook)
        if outlook.guess is not None:
            self._guess = outlook.guess

    @property
    def question(self) -> tuple[object, ...]:
        return *super().question, self.par


class MarginAppraisal(_PointsAppraisal):
    """A `Margin`: below par, the second player wins."""

    def value_at(self, number: int) -> Value:
        return number, int(number < self.par)

    def find_winner(self, ask: Ask, wants_value: bool) -> bool:
        return self._narrow([self.par], ask)


class ScoreAppraisal(_PointsAppraisal):
    """A `Score`, of which 0 is a draw."""

    def __init__(self, game: SearchableGame, node: Node) -> None:
        super().__init__(game, node, Window(), par=1)

    def value_at(self, number: int) -> Value:
        return (number,)

    def find_winner(self, ask: Ask, wants_value: bool) -> bool:
        return self._narrow([1, 0], ask)


class ResultAppraisal(Appraisal):
    """A `WinLoss`: a result for the player to move, and its length."""

    winner_is_an_answer = True

    def __init__(
        self, game: SearchableGame, node: Node, has_draws: bool, tries_short_endings: bool = True
    ) -> None:
        super().__init__(game, node, Window())
        self._has_draws = has_draws
        self._tries_short_endings = tries_short_endings

    @property
    def known(self) -> Known:
        if not self._has_result():
            return None
        low, high = self.value_at(self.window.lower), self.value_at(self.window.upper)
        return low if low == high else Bounds(low, high)

    def value_at(self, number: int) -> Value:
        if number == 0:
            return DRAW, 0
        return WIN if number > 0 else LOSS, SURE - abs(number)

    def find_winner(self, ask: Ask, wants_value: bool) -> bool:
        """Nothing tells beforehand if the game ends soon, so two kinds of question take turns."""
        share = 1 if wants_value else _FOR_SHORT_ENDINGS
        for nodes in _TRIAL_NODES if self._tries_short_endings else ():
            if self._has_result():
                break
            self._narrow(narrowing.short_endings(self.window), ask, share * nodes)
            self._find_result(ask, nodes)
        return self._find_result(ask, math.inf)

    def find_value(self, ask: Ask) -> bool:
        if not self.find_winner(ask, wants_value=True):
            return False
        return self._narrow(narrowing.lengths(self.window), ask)

    def recall(self, known: Bounds) -> None:
        self.window.tighten(*sorted(value[0] * (SURE - value[1]) for value in known))

    def _find_result(self, ask: Ask, node_limit: float) -> bool:
        """Ask whether the mover wins, and if not, whether they draw."""
        for threshold in (SOME_WIN, 0):
            if not self._has_result() and not self._narrow([threshold], ask, node_limit):
                return False
        return self._has_result()

    def _has_result(self) -> bool:
        """Say whether the result is known, after ruling out a draw where there can be none."""
        if not self._has_draws and self.window.lower == 0:
            self.window.tighten(lower=SOME_WIN)
        if not self._has_draws and self.window.upper == 0:
            self.window.tighten(upper=SOME_LOSS)
        return narrowing.names_result(self.window)


class CyclicAppraisal(ResultAppraisal):
    """A `WinLoss` in a game whose positions repeat.

    The question who wins at any length would follow a cycle for ever. So this asks only about wins
    within so many plies. It finds no draw unless every line ends, or the game's `bounds` show one.
    """

    may_stay_open = True

    def __init__(self, game: SearchableGame, node: Node) -> None:
        super().__init__(game, node, has_draws=True)

    def find_winner(self, ask: Ask, wants_value: bool) -> bool:
        """The length comes with the winner, since only a length leads to a move that wins."""
        self._narrow(narrowing.short_endings(self.window, LONGEST_SEARCHED_WIN), ask)
        return self._has_result() and self._narrow(narrowing.lengths(self.window), ask)


class GrundyAppraisal(ResultAppraisal):
    """A `Grundy` value: the size of the one Nim heap beside which the position is lost.

    The game's nodes have a field `heap`. The value is wanted together with the winner.
    """

    def __init__(self, game: SearchableGame, node: Node, tries_short_endings: bool) -> None:
        super().__init__(game, node, has_draws=False, tries_short_endings=tries_short_endings)
        self._grundy = Window(lower=0)

    @property
    def known(self) -> Known:
        if not self._has_result():
            return None
        low = *super().value_at(self.window.lower), self._grundy.lower
        high = *super().value_at(self.window.upper), self._grundy.upper
        return low if low == high else Bounds(low, high)

    def value_at(self, number: int) -> Value:
        return *super().value_at(number), self._grundy.lower

    def find_winner(self, ask: Ask, wants_value: bool) -> bool:
        if not super().find_winner(ask, wants_value):
            return False
        return self._find_grundy(lambda node: ask(node, SOME_WIN, math.inf))

    def recall(self, known: Bounds) -> None:
        super().recall(known)
        self._grundy.tighten(*sorted(value[2] for value in known))

    def recall_nodes(self, bounds_of: Callable[[Node], tuple[int | None, int | None]]) -> None:
        def kept_bound(node: Node) -> int | None:
            lower, upper = bounds_of(node)
            if lower is not None and lower >= 0:  # There are no draws.
                return SOME_WIN
            return SOME_LOSS if upper is not None and upper <= 0 else None

        super().recall_nodes(bounds_of)
        if self._has_result():
            self._find_grundy(kept_bound)

    def _find_grundy(self, result_of: Callable[[Node], int | None]) -> bool:
        """Try ever larger heaps. The result with no heap must be known."""

        def bound(threshold: int) -> int | None:
            heap = threshold - 1
            result = result_of(self.node._replace(heap=heap)) if heap else self.window.lower
            if result is None:
                return None
            return threshold if result >= SOME_WIN else heap

        return narrow(self._grundy, narrowing.upward(self._grundy), bound)
