"""Goes from a position to its verdict, every move's value and the best line.

The sources are asked in turn, each about what those before it left open. Lookups come first, and
take no time. Searches come last, and share one deadline.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gridsolve.answers.ranking import Ranking, is_settled
from gridsolve.answers.results import Answer, PartialAnswer
from gridsolve.core.game import AnyGame
from gridsolve.core.kinds import WIN
from gridsolve.core.source import Source
from gridsolve.core.values import Bounds, Known, Value, is_exact, verdict_of
from gridsolve.errors import BadInput

DEFAULT_SECONDS = 10.0
LONGEST_LINE = 200
"""The most moves that a best line has."""
_MOST_STEPS_KEPT = 1024
"""The most steps of best lines that an answerer remembers. Each may take kilobytes."""

# Where positions repeat, these are the shares of the time for the position itself, and for its
# other moves once one is known to keep a win.
_FOR_THE_POSITION = 0.7
_FOR_OTHER_MOVES = 0.1
_ENDLESS_SECONDS = 3600
"""A longer budget, or one with no limit, counts as this long when those shares are taken."""


@dataclass(frozen=True)
class Budget:
    """The work allowed for one position."""

    seconds: float = DEFAULT_SECONDS
    search: bool = True

    def __post_init__(self) -> None:
        if not self.seconds >= 0:
            raise BadInput(f"--seconds must be a number from 0 up, not {self.seconds}.")


LOOKUP_ONLY = Budget(search=False)


class _Step(NamedTuple):
    """A move of the best line, with the position that it leads to and what is known of that."""

    move: str
    position: Any
    known: Known


class _Inquiry:
    """One position and its moves, with what is known of each so far."""

    def __init__(self, position: Any, moves: Sequence[tuple[str, Any]]) -> None:
        self.position = position
        self.names = [name for name, _ in moves]
        self.family = [position, *(child for _, child in moves)]
        """The position, and then the position after each move."""
        self.known: list[Known] = [None] * len(self.family)
        self.sources: list[Source[Any]] = []
        """Those that have added something, in order."""
        self.deadline: float | None = None
        self.is_for_hints = False

    def open_indices(self) -> list[int]:
        return [index for index, known in enumerate(self.known) if not is_exact(known)]

    def step(self, move_index: int) -> _Step:
        child = move_index + 1
        return _Step(self.names[move_index], self.family[child], self.known[child])

    def deadline_for(self, source: Source[Any], budget: Budget) -> float:
        """Prepare a search, and return its deadline.

        The clock starts with the first search, and stands still while a source compiles.
        """
        began = time.monotonic()
        source.prepare()
        spent_compiling = time.monotonic() - began
        self.deadline = (self.deadline or began + budget.seconds) + spent_compiling
        return self.deadline


def _exact_win(known: Known) -> Value | None:
    """Return a value of a game with cycles if it is a win whose plies are known."""
    return None if known is None or isinstance(known, Bounds) or known[0] != WIN else known


class Answerer:
    """Answers for the positions of one grid. Threads may share it."""

    def __init__(
        self, game: AnyGame, sources: Sequence[Source[Any]], advice: Callable[[str], str]
    ) -> None:
        """`advice` takes the text of an open position, and says what would settle it."""
        self.game = game
        self._rules = game.rules
        self._kind = game.rules.kind
        self._advice = advice
        self._lookups = [source for source in sources if not source.searches]
        self._searches = [source for source in sources if source.searches]
        self._steps_looked_up: dict[Hashable, _Step] = {}
        """A best move for each of some positions, by their identities.

        The best lines of different queries soon reach the same positions, and each step would cost
        a lookup of every move.
        """

    @property
    def can_search(self) -> bool:
        return bool(self._searches)

    def attempt(
        self, position: Any, budget: Budget, best_line: bool = True, moves: bool = True
    ) -> Answer | PartialAnswer:
        """Answer as far as the sources and the time allow."""
        with_moves = moves and self._rules.lists_moves
        inquiry = self._inquiry(position, with_moves)
        self._ask(self._lookups, [inquiry])
        answer = self._conclude(inquiry, budget, with_moves)
        if isinstance(answer, Answer) and best_line and with_moves:
            return replace(answer, best_line=self._best_line(inquiry, answer, budget))
        return answer

    def answer(
        self, position: Any, budget: Budget, best_line: bool = True, moves: bool = True
    ) -> Answer:
        """Answer in full, or raise NotSolved or OutOfTime."""
        answer = self.attempt(position, budget, best_line, moves)
        if isinstance(answer, PartialAnswer):
            raise answer.as_error()
        return answer

    def answer_each(
        self, positions: Sequence[Any], budget: Budget
    ) -> Iterator[Answer | PartialAnswer]:
        """Attempt many positions, without best lines. One lookup serves them all."""
        with_moves = self._rules.lists_moves
        inquiries = [self._inquiry(position, with_moves) for position in positions]
        self._ask(self._lookups, inquiries)
        for inquiry in inquiries:
            yield self._conclude(inquiry, budget, with_moves)

    def prepare(self) -> None:
        """Compile or load the searches, which their first use would otherwise do."""
        for source in self._searches:
            source.prepare()

    def hints(self, family: Sequence[Any], known: Sequence[Known], budget: Budget) -> list[Known]:
        """Add to what is known of a position and of some that follow it by one move.

        Who wins is found first, for the likeliest moves before the others.
        """
        inquiry = _Inquiry(family[0], [("", child) for child in family[1:]])
        inquiry.known, inquiry.is_for_hints = list(known), True
        self._ask(self._lookups, [inquiry])
        self._search(inquiry, budget)
        return inquiry.known

    def known(self, positions: Sequence[Any], budget: Budget) -> list[Known]:
        """Return whatever the sources can say of some positions, which share the budget."""
        if not positions:
            return []
        inquiry = _Inquiry(positions[0], [("", position) for position in positions[1:]])
        self._ask(self._lookups, [inquiry])
        self._search(inquiry, budget)
        return inquiry.known

    # Asking the sources

    def _inquiry(self, position: Any, with_moves: bool) -> _Inquiry:
        return _Inquiry(position, self._rules.moves(position) if with_moves else [])

    def _ask(
        self,
        sources: Sequence[Source[Any]],
        inquiries: Sequence[_Inquiry],
        deadline: float = math.inf,
    ) -> None:
        for source in sources:
            asked = [(inquiry, index) for inquiry in inquiries for index in inquiry.open_indices()]
            if not asked:
                return
            positions = [inquiry.family[index] for inquiry, index in asked]
            known_so_far = [inquiry.known[index] for inquiry, index in asked]
            if inquiries[0].is_for_hints:
                replies = source.survey(inquiries[0].position, positions, known_so_far, deadline)
            else:
                replies = source.assess(positions, known_so_far, deadline)
            for (inquiry, index), reply in zip(asked, replies, strict=True):
                if reply is not None:
                    inquiry.known[index] = reply
                    if not inquiry.sources or inquiry.sources[-1] is not source:
                        inquiry.sources.append(source)

    def _search(self, inquiry: _Inquiry, budget: Budget) -> None:
        if not budget.search:
            return
        for source in self._searches:
            if inquiry.open_indices():
                self._ask([source], [inquiry], inquiry.deadline_for(source, budget))

    def _search_win_first(self, inquiry: _Inquiry, budget: Budget) -> None:
        """Search where positions repeat. A move that draws would take all the time it was given."""
        if not (budget.search and self._searches and inquiry.open_indices()):
            return
        deadline = inquiry.deadline_for(self._searches[0], budget)
        alone = _Inquiry(inquiry.position, [])
        alone.known, alone.sources = inquiry.known[:1], inquiry.sources
        alone.deadline = deadline - (1 - _FOR_THE_POSITION) * min(budget.seconds, _ENDLESS_SECONDS)
        given = alone.deadline
        self._search(alone, budget)
        inquiry.known[0] = own = alone.known[0]
        if alone.deadline < math.inf:  # The clock has stood still while a source compiled.
            deadline += alone.deadline - given
        inquiry.deadline = deadline

        if (win := _exact_win(own)) is not None:
            step, _ = self._best_step(inquiry.position, win, budget, deadline)
            if step:
                inquiry.known[1 + inquiry.names.index(step.move)] = step.known
                seconds = _FOR_OTHER_MOVES * min(budget.seconds, _ENDLESS_SECONDS)
                inquiry.deadline = min(deadline, time.monotonic() + seconds)
        self._search(inquiry, budget)
        inquiry.deadline = deadline  # The best line may have the rest.

    # Concluding

    def _conclude(
        self, inquiry: _Inquiry, budget: Budget, with_moves: bool
    ) -> Answer | PartialAnswer:
        """Search for what the lookups left open, check the values, and put them in words."""
        position, known = inquiry.position, inquiry.known
        # If every move is known, the position's own value follows with no search.
        if not (with_moves and inquiry.open_indices() == [0]):
            if self._rules.has_cycles and inquiry.names:
                self._search_win_first(inquiry, budget)
            else:
                self._search(inquiry, budget)
        if with_moves and inquiry.open_indices() == [0]:
            known[0] = self._rules.value_from(position, known[1:])  # type: ignore[arg-type]
        own, *children = known
        ranking = Ranking(self._rules, position)
        # A position is worth its best move. A source that says otherwise never gets to answer.
        if with_moves and None not in known and not ranking.agrees(own, children):
            name = self._rules.format(position) or "the start"
            inquiry.sources[0].disown(f"the value of {name} disagrees with its moves")
        open_moves = tuple(
            name
            for name, child in zip(inquiry.names, children, strict=True)
            if not is_settled(self._kind, child)
        )
        if own is None or not is_settled(self._kind, own):
            return self._partial(inquiry, budget)
        # Where positions repeat, no search may settle a move that draws. So a win is an answer
        # as soon as a move is known that keeps it.
        if open_moves and not (self._rules.has_cycles and self._keeps_win(inquiry)):
            return self._partial(inquiry, budget)

        moves = ranking.best_first(inquiry.names, children)
        best_is_open = bool(moves) and not ranking.is_surely_best(
            inquiry.names.index(moves[0].move), own, children
        )
        method = inquiry.sources[-1].method if inquiry.sources else "search"
        rests_on_search = any(source.rests_on_search for source in inquiry.sources)
        return Answer(
            **self._names_of(position),
            **verdict_of(self._kind, self._rules.mover(position), own).as_fields(),
            method=method,
            moves=moves,
            open_moves=open_moves or None,
            rests_on="search" if rests_on_search and method == "table" else None,
            best_is_open=best_is_open or None,
            pieces=inquiry.sources[-1].pieces if inquiry.sources else None,
        )

    def _keeps_win(self, inquiry: _Inquiry) -> bool:
        win = _exact_win(inquiry.known[0])
        return win is not None and self._keeping(inquiry, win) is not None

    def _names_of(self, position: Any) -> dict[str, Any]:
        return {
            "game": self.game.id.name,
            "size": self.game.id.size,
            "params": self.game.id.options.shown_params,
            "position": self._rules.format(position),
            "to_move": self._rules.to_move(position),
        }

    def _partial(self, inquiry: _Inquiry, budget: Budget) -> PartialAnswer:
        position = inquiry.position
        advice = self._advice(self._rules.format(position))
        if not inquiry.sources and inquiry.deadline is None:
            hint = " Without --no-search, search may answer." if self._searches else ""
            return PartialAnswer(advice + hint)

        cause, remedy = self._limit(inquiry, budget)
        sentences, fields = [cause], self._names_of(position)
        own, *children = inquiry.known
        if own is not None:
            words, own_fields = self._part_of_verdict(position, own)
            fields |= own_fields
            if words:
                sentences.append(f"{words}.")
        if children:
            settled = Ranking(self._rules, position).best_first(inquiry.names, children)
            fields["moves"] = settled
            sentences.append(f"{len(settled)} of the {len(children)} moves are settled.")
        lines = [" ".join(sentences), remedy, advice]
        return PartialAnswer("\n".join(line for line in lines if line), fields)

    def _part_of_verdict(self, position: Any, own: Value | Bounds) -> tuple[str, dict[str, Any]]:
        """Return what is known of a position's own value, in words and as fields."""
        kind, mover = self._kind, self._rules.mover(position)
        verdict = verdict_of(kind, mover, own)
        fields = verdict.as_fields()
        del fields["words"]
        if not isinstance(own, Bounds):
            return verdict.words, fields
        # Users are shown bounds on a margin or a score, but not on a code for a win or a loss.
        if kind.columns[0] == kind.shown[0]:
            fields["bounds"] = sorted(value[0] for value in own)
        return kind.bounds_in_words(mover, own), fields

    def _limit(self, inquiry: _Inquiry, budget: Budget) -> tuple[str, str]:
        """Say what kept a question from being settled, and how to lift that limit, if it can be."""
        if inquiry.deadline is None:
            return "Not all is at hand.", "Leave out --no-search." if self._searches else ""
        had_time_left = time.monotonic() < inquiry.deadline
        if self._rules.has_cycles:
            search = "Search" if had_time_left else f"{budget.seconds:g} s of search"
            return (
                f"{search} did not settle it all. Positions repeat in this game, so search finds "
                "wins, but shows a draw only if it sees all that follows.",
                f"Allow more with {'--memory SIZE' if had_time_left else '--seconds N'}.",
            )
        if had_time_left and any(source.ran_out_of_memory for source in self._searches):
            return (
                "The search ran out of memory before it settled it all.",
                "Allow more with --memory SIZE.",
            )
        return (
            f"{budget.seconds:g} s of search did not settle it all.",
            "Allow more with --seconds N.",
        )

    # The best line

    def _best_line(self, inquiry: _Inquiry, answer: Answer, budget: Budget) -> tuple[str, ...]:
        if answer.best_move is None:
            return ()
        line, met = [], {self._rules.identity(inquiry.position)}
        step: _Step | None = inquiry.step(inquiry.names.index(answer.best_move))
        deadline = inquiry.deadline
        while step is not None:
            line.append(step.move)
            if len(line) == LONGEST_LINE or step.known is None or isinstance(step.known, Bounds):
                break
            # A win comes nearer with each move, so only a draw returns to a position.
            if (identity := self._rules.identity(step.position)) in met:
                break
            met.add(identity)
            step, deadline = self._best_step(step.position, step.known, budget, deadline)
        return tuple(line)

    def _best_step(
        self, position: Any, value: Value, budget: Budget, deadline: float | None
    ) -> tuple[_Step | None, float | None]:
        """Find a move that keeps a position's value. Also return the deadline, once one is set."""
        identity = self._rules.identity(position)
        if step := self._steps_looked_up.get(identity):
            return step, deadline
        # The likely moves are few, and one of them is usually best.
        for list_moves in (self._rules.likely_moves, self._rules.moves):
            inquiry = _Inquiry(position, list_moves(position))
            inquiry.known[0] = value
            inquiry.deadline = deadline
            if not inquiry.names:
                return None, deadline
            self._ask(self._lookups, [inquiry])
            if step := self._keeping(inquiry, value):
                if len(self._steps_looked_up) >= _MOST_STEPS_KEPT:
                    self._steps_looked_up.clear()
                self._steps_looked_up[identity] = step
                return step, deadline
        if not budget.search:
            return None, deadline
        for source in self._searches:
            if found := source.best_move(position, value, inquiry.deadline_for(source, budget)):
                return _Step(*found), inquiry.deadline
        if inquiry.deadline and time.monotonic() < inquiry.deadline:
            self._search(inquiry, budget)
        return self._keeping(inquiry, value), inquiry.deadline

    def _keeping(self, inquiry: _Inquiry, value: Value) -> _Step | None:
        """Return the first of the best moves that are known, if it is as good as the position."""
        ranking = Ranking(self._rules, inquiry.position)
        exact = {
            index: child
            for index, child in enumerate(inquiry.known[1:])
            if child is not None and not isinstance(child, Bounds)
        }
        if not exact:
            return None
        best = max(exact, key=lambda index: ranking.preference(exact[index]))
        return inquiry.step(best) if ranking.keeps(exact[best], value) else None
