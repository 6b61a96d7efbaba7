"""Plays a few random games, which catch most of a game's mistakes before any work is spent."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.expansion import Expansion, expand_by_arrays, expand_plainly, places_of
from gridsolve.authoring.states import to_ints, to_rows
from gridsolve.errors import BadInput

_LONGEST_GAME = 100_000
_MOVES, _MOST_GAMES, _STATES_OF_A_GAME, _TRIES = 2000, 100, 200, 3


class Probe(NamedTuple):
    states: list[int]
    """Some of the states that were met, canonical and distinct."""
    moves_per_state: float
    plies: int
    """The length of the longest game."""
    depths: int
    """About how many distinct depths there are."""


def longest_game(rules: CheckedRules) -> int:
    return int(max(_LONGEST_GAME, rules.user.states or 0))


def never_ends(rules: CheckedRules) -> BadInput:
    return BadInput(
        f"{rules.name} seems never to end: play goes on past {longest_game(rules):,} moves. "
        "If it does end, set `states` to about the number of its states."
    )


def probe(rules: CheckedRules, starts: Sequence[int], seed: int = 0) -> Probe:
    """Play some games and describe them, or raise BadInput for the first mistake."""
    rules.check_settings()
    random, met, moves, plies = Random(seed), dict[int, None](), 0, 0
    for _ in range(_MOST_GAMES):
        line, made = _play(rules, random.choice(starts), random)
        met |= dict.fromkeys(line[: _STATES_OF_A_GAME // 2] + line[-_STATES_OF_A_GAME // 2 :])
        moves, plies = moves + made, max(plies, len(line) - 1)
        if moves >= _MOVES:
            break
    states = list(dict.fromkeys(to_ints(rules.canonical_rows(list(met)))))
    counts = [_check_moves(rules, state) for state in met]
    depths = check_expansions(rules, states)
    if not rules.has_cycles:
        depths = max(plies + 1, depths)
    return Probe(states, sum(counts) / len(counts), plies, depths)


def _play(rules: CheckedRules, state: int, random: Random) -> tuple[list[int], int]:
    """Play a game that puts off its end where it easily can.

    Returns its states, and the number of moves that were listed.
    """
    line, moves, made = [state], rules.moves(state), 0
    while moves:
        made += len(moves)
        if len(line) == _STATES_OF_A_GAME:
            if rules.has_cycles:
                break
            # A cycle is better reported as a wrong depth.
            expand_all(rules, to_ints(rules.canonical_rows(line)))
        if len(line) > _LONGEST_GAME:
            if longest_game(rules) > _LONGEST_GAME:
                break
            raise never_ends(rules)
        for _, state in random.sample(moves, min(_TRIES, len(moves))):
            if moves := rules.moves(state):
                break
        line.append(state)
    return line, made


def _check_moves(rules: CheckedRules, state: int) -> int:
    """Check a state's moves for bad names and for chance, and return their number."""
    moves = rules.moves(state)
    for name, _ in moves:
        if not isinstance(name, str):
            raise BadInput(
                f"In {rules.name}, a move's name is the {type(name).__name__} {name!r}. "
                "Names are text."
            )
    if sorted(moves) != sorted(rules.moves(state)):
        raise unrepeatable(rules)
    return len(moves)


def unrepeatable(rules: CheckedRules) -> BadInput:
    return BadInput(
        f"{rules.name} gives different moves each time that it is asked about one state. "
        "They must depend on the state alone, and on nothing random."
    )


def check_expansions(rules: CheckedRules, states: Sequence[int]) -> int:
    """Hold a game's array code against its plain code. Returns the number of depths seen."""
    plain = expand_all(rules, states)
    rows = to_rows(states, rules.words)
    if to_ints(rules.canonical_rows(states)) != list(states):
        raise BadInput(f"In {rules.name}, `canonical` changes a state that it gave.")
    with rules.guard:
        depths = rules.depths(states)
    if places_of(rules, rows)[0].tolist() != depths:
        raise BadInput(f"In {rules.name}, `depths` disagrees with `depth`.")
    has_expand = rules.words == 1 and rules.overrides("expand")
    if has_expand and children_of([expand_by_arrays(rules, rows, 1 << 62)]) != children_of(plain):
        raise BadInput(f"In {rules.name}, `expand` disagrees with `moves` and `canonical`.")
    return len({*depths, *(depth for expansion in plain for depth in expansion.depths.tolist())})


def expand_all(rules: CheckedRules, states: Sequence[int]) -> list[Expansion]:
    rows, expansions = to_rows(states, rules.words), []
    while len(rows):
        expansions.append(expand_plainly(rules, rows, 1 << 62))
        rows = rows[len(expansions[-1].ends) :]
    return expansions


def children_of(expansions: Sequence[Expansion]) -> list[list[int]]:
    """Return the sorted children of each state."""
    lists = []
    for expansion in expansions:
        children, ends = to_ints(expansion.children), expansion.ends.tolist()
        lists += [sorted(children[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    return lists
