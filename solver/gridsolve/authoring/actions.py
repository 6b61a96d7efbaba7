"""The list of all the moves of a game written against `Rules`, which gives each a fixed number."""

import re

from gridsolve.authoring.checked import CheckedRules
from gridsolve.errors import BadInput

_MOST_MOVES_VISITED = 2_000_000


def actions_of(rules: CheckedRules) -> tuple[str, ...]:
    """Return the game's own list, or else the moves of all its states, in order of name."""
    if not rules.overrides("actions"):
        return tuple(sorted(_names_of_all_moves(rules), key=_with_numbers_in_order))
    with rules.display:
        listed = rules.user.actions
        actions = tuple(map(str, listed() if callable(listed) else listed))
    if len(set(actions)) < len(actions):
        raise BadInput(f"In {rules.name}, `actions` lists a move twice.")
    return actions


def _names_of_all_moves(rules: CheckedRules) -> set[str]:
    """Visit every state. Mirror images are not merged, since their moves have other names."""
    with rules.guard:
        unvisited = [*map(int, rules.user.roots())]
    seen, names = set(unvisited), set[str]()
    visited = 0
    while unvisited:
        moves = rules.moves(unvisited.pop())
        visited += 1 + len(moves)
        if visited > _MOST_MOVES_VISITED:
            raise BadInput(
                f"{rules.id} is too large to find all its moves by playing it. "
                "List them in a method `actions`."
            )
        names.update(str(name) for name, _ in moves)
        new = {child for _, child in moves} - seen
        seen |= new
        unvisited += new
    return names


def _with_numbers_in_order(name: str) -> tuple[str, str]:
    """Return a key by which `take2` comes before `take10`."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(40), name), name
