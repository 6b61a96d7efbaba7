"""Holds a table against the plain rules, which share nothing with the kernels that filled it."""

from random import Random
from typing import Any, cast

from gridsolve.core.brute_force import BruteForce
from gridsolve.core.encoding import AnyEncoding, Read
from gridsolve.core.values import Value
from gridsolve.errors import MissingState, WrongValue


def check_games(
    encoding: AnyEncoding, read: Read, seed: int, games: int, budget: int
) -> tuple[list[Any], int]:
    """Play random games, and check each position against its moves.

    Those near the end are also checked by brute force. Returns the positions, and how many of them
    brute force reached.
    """
    rules, random = encoding.rules, Random(seed)
    brute_force, start = BruteForce(rules, budget), encoding.scope.start
    seen: list[Any] = []
    reached, moves_left = 0, 200 * budget
    for _ in range(games):
        within_reach = True
        first = None if start is None else rules.parse(start)
        # From the end backward, brute force gets as far as its budget allows.
        for position in reversed(list(rules.playout(random, first))):
            family = [position, *(child for _, child in rules.moves(position))]
            value, *known = encoding.known(family, read)
            if value is None or None in known:
                if encoding.scope.depth is None:
                    raise MissingState
                continue  # It is past the depth of the table.
            children = cast(list[Value], known)
            name = rules.format(position) or "the start"
            if value != rules.value_from(position, children):
                raise WrongValue(f"the value of {name} disagrees with its moves")
            seen.append(position)
            if within_reach:
                literal = brute_force.value(position)
                within_reach = literal is not None
                reached += within_reach
                if literal not in (None, value):
                    raise WrongValue(f"the value of {name} disagrees with the literal rules")
            if (moves_left := moves_left - len(children)) < 0:
                return seen, reached
    return seen, reached
