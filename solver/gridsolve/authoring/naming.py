"""Names a position or a faulty move, when all that is known is a state."""

import heapq
from collections.abc import Callable
from contextlib import suppress

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.states import to_ints
from gridsolve.core.text import quoted
from gridsolve.errors import BadInput

_MOST_MOVES_TRIED = 100_000


def faulty_move(rules: CheckedRules, state: int, is_faulty: Callable[[int], bool]) -> str:
    """Return words for the first move from a canonical state to a child that `is_faulty`."""
    position, state = _named(rules, state)
    name, child = next(
        ((name, child) for name, child in rules.moves(state) if is_faulty(child)), (None, None)
    )
    move = "a move" if name is None else f"the move {quoted(str(name))}"
    if position is None:
        return f"{move} from the state {state} to {child}"
    place = f"in the position {position!r}" if position else "at the start"
    return f"{move} {place}, from the state {state} to {child},"


def position_in_words(rules: CheckedRules, state: int) -> str:
    """Return words such as "in the position 'a1-b1', which is the state 5"."""
    (canonical,) = to_ints(rules.canonical_rows([state]))
    position, reached = _named(rules, state if rules.overrides("format") else canonical)
    if position is None:
        return f"in the state {state}"
    place = f"in the position {position!r}" if position else "at the start"
    relation = "is" if reached == state else "plays like"
    return f"{place}, which {relation} the state {state}"


def _named(rules: CheckedRules, state: int) -> tuple[str | None, int]:
    """Return the name of a position that plays like a canonical state, and its own state."""
    with suppress(BadInput):  # The game has a mistake, and may have more on the way to it.
        if rules.overrides("format"):
            with rules.display:
                return str(rules.user.format(state)), state
        if found := _moves_to(rules, state):
            return found
    return None, state


def _moves_to(rules: CheckedRules, target: int) -> tuple[str, int] | None:
    """Return moves that lead to a canonical state or an image of it, and the state after them.

    The search follows the states that share most bits with the target, which finds it on most
    boards.
    """
    with rules.guard:
        (deepest,) = rules.depths([target])
    waiting, seen, tried = [(0, "", start) for start in rules.starts], set(rules.starts), 0
    while waiting and tried < _MOST_MOVES_TRIED:
        _, played, state = heapq.heappop(waiting)
        if to_ints(rules.canonical_rows([state])) == [target]:
            return played, state
        with rules.guard:
            if rules.depths([state])[0] > deepest:
                continue
        for name, child in rules.moves(state):
            tried += 1
            if child not in seen:
                seen.add(child)
                heapq.heappush(
                    waiting, ((child ^ target).bit_count(), f"{played} {name}".lstrip(), child)
                )
    return None
