"""The way from a position of any variant into the search."""

from collections.abc import Sequence

from gridsolve.core.kinds import Margin, Podium
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.variants.search.game import VariantGame
from gridsolve.games.flats.variants.search.podium import PodiumAppraisal
from gridsolve.search.appraisals import Appraisal, MarginAppraisal, ResultAppraisal
from gridsolve.search.narrowing import Window


class Appraiser:
    """Makes the appraisals of one game's positions.

    With `by_own_hooks`, those are for Straight's or Articulated's own hooks, which are far faster
    than the ones that serve every variant.
    """

    def __init__(self, rules: FlatsRules, by_own_hooks: bool) -> None:
        self._rules = rules
        self._by_own_hooks = by_own_hooks

    def of(self, board: Board) -> Appraisal:
        drawn = () if self._by_own_hooks else board.segment_counts()
        return self.of_dots(board, board.dots, board.compensation_left, board.mover, drawn)

    def of_dots(
        self,
        start: Board,
        dots: Sequence[int],
        compensation: bool,
        mover: int,
        drawn: Sequence[int],
    ) -> Appraisal:
        """Appraise a position that follows from `start`, where each player has drawn so many."""
        rules, holes = self._rules, start.setup.holes
        # No margin is larger than the number of segments.
        rows, cols = rules.size
        segments = rows * (cols - 1) + cols * (rows - 1)
        if rules.variant.has_slopes:
            segments += 2 * (rows - 1) * (cols - 1)
        margins = Window(-segments, segments)

        if self._by_own_hooks:
            own_game = GridGame(rules.size, rules.variant.is_articulated, holes)
            own_node = Node(dots[0], dots[1], compensation, mover)
            return MarginAppraisal(own_game, own_node, margins, start.winning_margin)
        game = VariantGame(rules.variant, rules.size, rules.misere, holes)
        node = game.node_with(dots, compensation, mover, drawn)
        if isinstance(rules.kind, Margin):
            return MarginAppraisal(game, node, margins, start.winning_margin)
        if isinstance(rules.kind, Podium):
            return PodiumAppraisal(game, node)
        return ResultAppraisal(game, node, has_draws=False)
