"""Holds a game's `canonical` against brute force, before any job relies on it."""

import functools
from itertools import islice
from random import Random

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.probing import probe
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.states import to_ints
from gridsolve.core.brute_force import BruteForce
from gridsolve.core.ids import Options
from gridsolve.errors import BadInput

_GAMES, _LONGEST_GAME = 30, 500
_MOVES_PER_QUESTION, _MOVES_IN_ALL = 1000, 8000


@functools.lru_cache(maxsize=16)
def check_canonical(checked: CheckedRules, options: Options, start: int | None = None) -> None:
    """Raise BadInput if `canonical` changes the value of a state late in some random game.

    The values are those of the kind of play that was asked for, since a state may stand for another
    in normal play and not in misère play. The built-in games are checked by the tests instead.
    """
    if not checked.id.file or not checked.overrides("canonical"):
        return
    probe(checked, checked.starts)  # Plainer mistakes get plainer messages.
    rules, random = GeneralRuleset(checked, options), Random(0)
    brute_force = BruteForce(rules, _MOVES_PER_QUESTION)
    for _ in range(_GAMES):
        first = random.choice(checked.starts) if start is None else start
        line = list(islice(rules.playout(random, Played(first, first)), _LONGEST_GAME))
        for position in reversed(line):
            (state,) = to_ints(checked.canonical_rows([position.state]))
            value, standing_in = brute_force.value(position), Played(state, state)
            if value is None or (its_value := brute_force.value(standing_in)) is None:
                break
            if value != its_value:
                raise _merges_too_much(rules, position, state)
        if brute_force.moves_made > _MOVES_IN_ALL or len(line) == _LONGEST_GAME:
            return


def _merges_too_much(rules: GeneralRuleset, position: Played, canonical: int) -> BadInput:
    name = rules.format(position)
    place = f"the position {name!r}" if name else "the start"
    play = " in misère play" if rules.valuation.backing.misere else ""
    return BadInput(
        f"In {rules.name}, `canonical` takes {place}, which is the state {position.state}, "
        "to the state "
        f"{canonical}, and the two have different values{play}. "
        "It may merge only states that play alike, "
        "down to the number of moves that are left."
    )
