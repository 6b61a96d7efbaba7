"""From a position to its verdict, every move's value and the best line, by the best sources at hand."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gridsolve.answers.results import Answer, Move
from gridsolve.core.game import AnyGame
from gridsolve.core.source import Source
from gridsolve.core.values import Bounds, Known, Value, is_exact, verdict_of
from gridsolve.errors import BadInput, NotSolved, OutOfTime

DEFAULT_SECONDS = 10.0
LONGEST_LINE = 200


@dataclass(frozen=True)
class Budget:
    """The work allowed for one position."""

    seconds: float = DEFAULT_SECONDS
    search: bool = True

    def __post_init__(self) -> None:
        if not self.seconds >= 0:
            raise BadInput(f"--seconds must be a number from 0 up, not {self.seconds}.")


class _Inquiry:
    """One position and its moves, with what is known of each. The position comes first."""

    def __init__(self, position: Any, moves: Sequence[tuple[str, Any]]) -> None:
        self.position, self.names = position, [name for name, _ in moves]
        self.family = [position, *(child for _, child in moves)]
        self.known: list[Known] = [None] * len(self.family)
        self.sources: list[Source[Any]] = []
        self.deadline: float | None = None

    def open_indices(self) -> list[int]:
        return [index for index, known in enumerate(self.known) if not is_exact(known)]

    def deadline_for(self, source: Source[Any], budget: Budget) -> float:
        """The clock starts with the first search, and stands still while a source compiles."""
        began = time.monotonic()
        source.prepare()
        self.deadline = (self.deadline or began + budget.seconds) + time.monotonic() - began
        return self.deadline


class Answerer:
    """Asks its sources in turn, each about what those before it left open. Threads may share it."""

    def __init__(
        self, game: AnyGame, sources: Sequence[Source[Any]], advice: Callable[[str], str]
    ) -> None:
        """`advice` says what would settle a position, given its text."""
        self.game, self._rules, self._kind, self._advice = game, game.rules, game.rules.kind, advice
        self._lookups = [source for source in sources if not source.searches]
        self._searches = [source for source in sources if source.searches]

    def answer(
        self, position: Any, budget: Budget, best_line: bool = True, moves: bool = True
    ) -> Answer:
        """Raises NotSolved if the sources or the time do not suffice."""
        moves = moves and self._rules.lists_moves
        inquiry = _Inquiry(position, self._rules.moves(position) if moves else [])
        self._ask(self._lookups, [inquiry])
        answer = self._conclude(inquiry, budget, moves)
        return (
            replace(answer, best_line=self._best_line(inquiry, answer, budget))
            if best_line and moves
            else answer
        )

    def answer_each(self, positions: Sequence[Any], budget: Budget) -> Iterator[Answer | NotSolved]:
        """Without best lines. One lookup serves them all."""
        moves = self._rules.lists_moves
        inquiries = [
            _Inquiry(position, self._rules.moves(position) if moves else [])
            for position in positions
        ]
        self._ask(self._lookups, inquiries)
        for inquiry in inquiries:
            try:
                yield self._conclude(inquiry, budget, moves)
            except NotSolved as error:
                yield error

    def known(self, positions: Sequence[Any], budget: Budget) -> list[Known]:
        """Whatever the sources can say of some positions. They share the budget."""
        if not positions:
            return []
        inquiry = _Inquiry(positions[0], [("", position) for position in positions[1:]])
        self._ask(self._lookups, [inquiry])
        self._search(inquiry, budget)
        return inquiry.known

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
            positions, known = zip(
                *((one.family[index], one.known[index]) for one, index in asked), strict=True
            )
            for (inquiry, index), found in zip(
                asked, source.assess(positions, known, deadline), strict=True
            ):
                if found is not None:
                    inquiry.known[index] = found
                    if inquiry.sources[-1:] != [source]:
                        inquiry.sources.append(source)

    def _search(self, inquiry: _Inquiry, budget: Budget) -> None:
        for source in self._searches if budget.search else ():
            if not inquiry.open_indices():
                return
            self._ask([source], [inquiry], inquiry.deadline_for(source, budget))

    def _conclude(self, inquiry: _Inquiry, budget: Budget, with_moves: bool) -> Answer:
        position, known, rules = inquiry.position, inquiry.known, self._rules
        if not with_moves or inquiry.open_indices() != [0]:
            self._search(inquiry, budget)
        if with_moves and inquiry.open_indices() == [0]:
            known[0] = rules.value_from(position, known[1:])  # type: ignore[arg-type]
        if with_moves and None not in known:
            self._check(inquiry)
        if not all(map(self._is_settled, known)):
            raise self._unsettled(inquiry, budget)
        assert known[0] is not None
        method = inquiry.sources[-1].method if inquiry.sources else "search"
        moves, rests_on_search = (
            self._ranked(inquiry),
            any(source.rests_on_search for source in inquiry.sources),
        )
        return Answer(
            **self._names_of(position),
            **verdict_of(self._kind, rules.mover(position), known[0]).as_fields(),
            method=method,
            moves=moves,
            rests_on="search" if rests_on_search and method == "table" else None,
            best_is_open=True
            if moves and not self._is_surely_best(inquiry, moves[0].move)
            else None,
            pieces=inquiry.sources[-1].pieces if inquiry.sources else None,
        )

    def _is_settled(self, known: Known) -> bool:
        return self._kind.settles(known) if isinstance(known, Bounds) else known is not None

    def _names_of(self, position: Any) -> dict[str, Any]:
        id, rules = self.game.id, self._rules
        return {
            "game": id.name,
            "size": id.size,
            "position": rules.format(position),
            "to_move": rules.to_move(position),
        }

    def _extremes(self, mover: int, known: Known) -> tuple[Value, Value]:
        """Return the worst and the best that a child's value may be for the player who moves to it."""
        assert known is not None
        if not isinstance(known, Bounds):
            return known, known
        worst, best = sorted(known, key=lambda value: self._kind.preference(mover, value))
        return worst, best

    def _ranked(self, inquiry: _Inquiry) -> tuple[Move, ...]:
        """Return the moves that are settled, the best first.

        Where lengths are open, a win goes by the longest that it may take, and a loss by the longest that it
        may last. So a move that is known to lose at once comes last.
        """
        kind, mover = self._kind, self._rules.mover(inquiry.position)

        def preference(move: tuple[str, Any]) -> tuple[tuple[int, ...], ...]:
            if not isinstance(move[1], Bounds):
                return (kind.preference(mover, move[1]),) * 2
            worst, best = (
                kind.preference(mover, value) for value in self._extremes(mover, move[1])
            )
            return (worst, best) if verdict_of(kind, mover, move[1], True).wins else (best, worst)

        settled = [
            move
            for move in zip(inquiry.names, inquiry.known[1:], strict=True)
            if self._is_settled(move[1])
        ]
        ranked = sorted(settled, key=preference, reverse=True)
        return tuple(
            Move(name, **vars(verdict_of(kind, mover, child, True))) for name, child in ranked
        )

    def _is_surely_best(self, inquiry: _Inquiry, name: str) -> bool:
        """Say whether a move keeps the position's exact value, or at its worst is as good as any other can be."""
        own, *children = inquiry.known
        if not any(isinstance(child, Bounds) for child in children):
            return True
        kind, mover = self._kind, self._rules.mover(inquiry.position)
        worst, _ = self._extremes(mover, children.pop(inquiry.names.index(name)))
        if (
            own is not None
            and is_exact(own)
            and kind.back_up(mover, [worst])[: kind.deciding] == own[: kind.deciding]
        ):
            return True
        rivals = (self._extremes(mover, child)[1] for child in children)
        return all(
            kind.preference(mover, worst) >= kind.preference(mover, rival) for rival in rivals
        )

    def _check(self, inquiry: _Inquiry) -> None:
        """A position is worth its best move. Both are at hand, so a source that says otherwise never gets to answer."""
        if not self._agrees_with_its_moves(inquiry):
            name = self._rules.format(inquiry.position) or "the start"
            inquiry.sources[0].disown(f"the value of {name} disagrees with its moves")

    def _agrees_with_its_moves(self, inquiry: _Inquiry) -> bool:
        """With bounds, what is known of the position must overlap with what its moves allow."""
        own, *children = inquiry.known
        rules, position = self._rules, inquiry.position
        if not inquiry.open_indices():
            return own == rules.value_from(position, children)  # type: ignore[arg-type]
        kind, mover = self._kind, rules.mover(position)
        extremes = [self._extremes(mover, child) for child in children]
        allowed = Bounds(
            *(rules.value_from(position, [pair[side] for pair in extremes]) for side in (0, 1))
        )
        # `preference` is for the values of children. It orders a position's own values too, in the same or in
        # the opposite direction, and whether two intervals overlap does not depend on which.
        (least, most), (own_least, own_most) = (
            self._extremes(mover, allowed),
            self._extremes(mover, own),
        )
        if kind.preference(mover, own_most) < kind.preference(mover, least):
            return False
        if kind.preference(mover, own_least) > kind.preference(mover, most):
            return False
        # A column that all the moves decide together, as a Grundy value is, must be the same where it is known.
        others = [value[kind.deciding :] for value in (least, most, own_least, own_most)]
        return not all(map(self._is_settled, inquiry.known)) or len(set(others)) == 1

    def _unsettled(self, inquiry: _Inquiry, budget: Budget) -> NotSolved:
        position, own = inquiry.position, inquiry.known[0]
        known, advice = self._names_of(position), self._advice(self._rules.format(position))
        if not inquiry.sources and inquiry.deadline is None:
            hint = " Without --no-search, search may answer." * bool(self._searches)
            return NotSolved(advice + hint)
        cause, remedy = self._limit(inquiry, budget)
        lines = [cause]
        if own is not None:
            mover, extremes = (
                self._rules.mover(position),
                own if isinstance(own, Bounds) else Bounds(own, own),
            )
            verdict = verdict_of(self._kind, mover, extremes)
            known |= {name: value for name, value in verdict.as_fields().items() if name != "words"}
            if not is_exact(own) and self._kind.columns[0] == self._kind.shown[0]:
                known["bounds"] = sorted(value[0] for value in extremes)
            words = verdict.words if is_exact(own) else self._kind.bounds_in_words(mover, extremes)
            lines += [f"{words}."] * bool(words)
        if inquiry.names:
            known["moves"] = self._ranked(inquiry)
            lines.append(f"{len(known['moves'])} of the {len(inquiry.names)} moves are settled.")
        return OutOfTime("\n".join(filter(None, [" ".join(lines), remedy, advice])), known)

    def _limit(self, inquiry: _Inquiry, budget: Budget) -> tuple[str, str]:
        """Return what kept a question from being settled, and how to lift that limit, if it can be."""
        if inquiry.deadline is None:
            return "Not all is at hand.", "Leave out --no-search." if self._searches else ""
        if time.monotonic() < inquiry.deadline and any(
            source.ran_out_of_memory for source in self._searches
        ):
            return (
                "The search ran out of memory before it settled it all.",
                "Allow more with --memory SIZE.",
            )
        return (
            f"{budget.seconds:g} s of search did not settle it all.",
            "Allow more with --seconds N.",
        )

    def _best_line(self, inquiry: _Inquiry, answer: Answer, budget: Budget) -> tuple[str, ...]:
        if answer.best_move is None:
            return ()
        index = 1 + inquiry.names.index(answer.best_move)
        line, position, known = [answer.best_move], inquiry.family[index], inquiry.known[index]
        deadline = inquiry.deadline
        while len(line) < LONGEST_LINE and known is not None and not isinstance(known, Bounds):
            step, deadline = self._best_move(position, known, budget, deadline)
            if step is None:
                break
            name, position, known = step
            line.append(name)
        return tuple(line)

    def _best_move(
        self, position: Any, value: Value, budget: Budget, deadline: float | None
    ) -> tuple[tuple[str, Any, Known] | None, float | None]:
        """A move that keeps the value, with its position and value, and the deadline once a search has set one."""
        for listing in (self._rules.likely_moves, self._rules.moves):
            inquiry = _Inquiry(position, listing(position))
            inquiry.known[0], inquiry.deadline = value, deadline
            if not inquiry.names:
                return None, deadline
            self._ask(self._lookups, [inquiry])
            if step := self._keeping(inquiry, value):
                return step, deadline
        for source in self._searches if budget.search else ():
            if found := source.best_move(position, value, inquiry.deadline_for(source, budget)):
                return found, inquiry.deadline
        if inquiry.deadline and time.monotonic() < inquiry.deadline:
            self._search(inquiry, budget)
        return self._keeping(inquiry, value), inquiry.deadline

    def _keeping(self, inquiry: _Inquiry, value: Value) -> tuple[str, Any, Known] | None:
        """The first of the best moves that are known, if it is as good as the position."""
        kind, mover = self._kind, self._rules.mover(inquiry.position)
        moves: list[Any] = [*zip(inquiry.names, inquiry.family[1:], inquiry.known[1:], strict=True)]
        best = max(
            (move for move in moves if is_exact(move[2])),
            key=lambda m: kind.preference(mover, m[2]),
            default=None,
        )
        return (
            best
            if best and kind.back_up(mover, [best[2]])[: kind.deciding] == value[: kind.deciding]
            else None
        )
