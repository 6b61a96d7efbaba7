"""Plays a few seeded games as a user's game is opened.

A game that reads its files on first use does so now, in time for its identity. And the moves that
it gives are its fingerprint. Tables store that, so **nothing here may change** the games or what is
hashed.
"""

import hashlib
import itertools
from collections.abc import Iterator
from random import Random

from gridsolve.authoring.checked import MOST_MOVES, CheckedRules
from gridsolve.authoring.guard import NeverReturns
from gridsolve.authoring.stalls import patiently
from gridsolve.errors import BadInput

_GAMES = 8
_EFFORT_PER_GAME, _EFFORT_IN_ALL = 300, 600
"""A state counts as one, and as one more for each ten of its moves."""


def rehearse(rules: CheckedRules) -> str:
    """Return the game's fingerprint.

    A mistake in the game ends the rehearsal, and is reported later.
    """
    fingerprint, random, effort = hashlib.sha256(), Random(0), 0
    try:
        with rules.guard:
            start = int(rules.user.roots()[0])
            with patiently():
                next(_seeded_game(rules, start, Random(0)))
            for _ in range(_GAMES):
                for facts, its_effort in _seeded_game(rules, start, random):
                    fingerprint.update(
                        " ".join(f"{int(fact):x}" for fact in facts).encode() + b"\n"
                    )
                    effort += its_effort
                if effort >= _EFFORT_IN_ALL:
                    break
    except NeverReturns:
        raise
    except BadInput:
        pass
    return fingerprint.hexdigest()[:16]


def _seeded_game(
    rules: CheckedRules, state: int, random: Random
) -> Iterator[tuple[list[int], int]]:
    """Yield for each state of one game all that a table depends on, and the effort it took."""
    user, effort_left = rules.user, _EFFORT_PER_GAME
    while effort_left > 0:
        canonical = user.canonical(state)
        facts = [state, canonical, user.depth(canonical), user.to_move(state)]
        # The order of the moves may differ from run to run, as that of a set of names does.
        children = sorted(
            int(child) for _, child in itertools.islice(user.moves(state), MOST_MOVES)
        )
        effort = 1 + len(children) // 10
        yield [*facts, *(children or [getattr(user, rules.ending)(state)])], effort
        if not children:
            return
        # Python promises the same sequence in every version only for `random()`.
        state, effort_left = children[int(random.random() * len(children))], effort_left - effort
