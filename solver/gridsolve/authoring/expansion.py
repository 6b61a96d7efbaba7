"""Makes the moves of many states at once, by running a game's code as Python."""

from typing import NamedTuple

import numpy as np

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.naming import faulty_move
from gridsolve.authoring.states import to_ints, to_rows
from gridsolve.core.arrays import Words
from gridsolve.errors import BadInput

_PLAIN_ROOM, _ARRAY_ROOM = 1 << 16, 1 << 17


class Expansion(NamedTuple):
    """The moves of the first few of some states.

    State i has the children from `ends[i - 1]` up to `ends[i]`.
    """

    ends: Words
    movers: Words
    endings: Words
    """What the game's `final_` method gives, for each state that has no moves."""
    children: Words
    """The children, in their canonical forms."""
    depths: Words
    groups: Words
    """Empty unless the game has `shard_group`."""


def places_of(rules: CheckedRules, rows: Words) -> tuple[Words, Words]:
    """Return the depth and the group of each state."""
    with rules.guard:
        groups = rules.groups(to_ints(rows)) if rules.overrides("shard_group") else []
        if rules.words > 1 or not rules.overrides("depths"):
            depths = np.array(rules.depths(to_ints(rows)), np.int64)
        else:
            depths = _integers(rules, "depths", rules.user.depths(rows[:, 0]), len(rows))
    return depths, np.array(groups, np.int64)


def by_depth(depths: Words) -> list[tuple[int, Words | slice]]:
    """Return each depth, the least first, with the indices at which it occurs."""
    if not len(depths):
        return []
    least, most = int(depths.min()), int(depths.max())
    if least == most:
        return [(least, slice(None))]
    # NumPy sorts short integers by radix.
    order = np.argsort(
        (depths - least).astype(np.uint16) if most - least < 1 << 16 else depths, kind="stable"
    )
    return [
        (int(depths[part[0]]), part)
        for part in np.split(order, np.flatnonzero(np.diff(depths[order])) + 1)
    ]


def expand_plainly(rules: CheckedRules, rows: Words, room: int) -> Expansion:
    """Expand states by the game's `moves`, up to the state that fills the room."""
    bits, room, raw, counts = rules.bits, min(room, _PLAIN_ROOM), [], []
    states = to_ints(rows[: room + 1])
    with rules.guard:
        for state in states:
            moves = rules.listed_moves(state)
            raw += [child for _, child in moves]
            counts.append(len(moves))
            if len(raw) >= room:
                break
        states, raw = states[: len(counts)], rules.states(raw, "moves", bits)
        movers = np.array(rules.movers(states), np.int64)
        parents = np.repeat(np.arange(len(counts)), counts)
        if rules.passes_turn:
            next_players = (movers[parents] + 1) % len(rules.players)
            wrong = np.flatnonzero(next_players != rules.movers(raw))
            if len(wrong):
                raise _keeps_the_turn(rules, states[parents[wrong[0]]])
        children = rules.canonical(raw, bits)
        expansion = Expansion(
            np.cumsum(counts, dtype=np.int64),
            movers,
            _endings(rules, rows, np.array(counts)),
            to_rows(children, rules.words),
            np.array(rules.depths(children), np.int64),
            np.array(rules.groups(children), np.int64),
        )
        _require_deeper(rules, rows, parents, np.array(rules.depths(states), np.int64), expansion)
    return expansion


def expand_by_arrays(rules: CheckedRules, rows: Words, room: int) -> Expansion:
    """Expand states by the game's `expand`, in growing batches that fit the processor's cache."""
    batches, done, moves, count = [], 0, 0, 16
    while done < len(rows) and moves < room:
        batches.append(_expand_batch(rules, rows[done : done + count], moves))
        made = len(batches[-1].children)
        done += count
        moves += made
        states_that_fill_the_room = 1 + count * min(room, _ARRAY_ROOM) // (made + count)
        count = min(16 * count, states_that_fill_the_room)
    return Expansion(*map(np.concatenate, zip(*batches, strict=True)))


def _expand_batch(rules: CheckedRules, rows: Words, moves_before: int) -> Expansion:
    with rules.guard:
        parents, children = rules.user.expand(rows[:, 0].copy())
        parents, children = (
            _integers(rules, "expand", words, len(parents)) for words in (parents, children)
        )
        if parents.max(initial=0) >= len(rows):
            raise BadInput(
                f"In {rules.name}, `expand` gave an index past the states that it was given."
            )
        if (parents[1:] < parents[:-1]).any():
            order = np.argsort(parents, kind="stable")
            parents, children = parents[order], children[order]
        counts = np.bincount(parents, minlength=len(rows))
        needs_movers = not rules.passes_turn or len(rules.players) > 2
        movers = (
            np.array(rules.movers(to_ints(rows)), np.int64)
            if needs_movers
            else np.zeros_like(counts)
        )
        endings = _endings(rules, rows, counts)
    children = children.reshape(-1, 1)
    expansion = Expansion(
        moves_before + np.cumsum(counts), movers, endings, children, *places_of(rules, children)
    )
    _require_deeper(rules, rows, parents, places_of(rules, rows)[0], expansion)
    return expansion


def _endings(rules: CheckedRules, rows: Words, counts: Words) -> Words:
    """Return the game's `final_` result for each state that has no moves."""
    endings = np.full(len(counts), -1, np.int64)
    if rules.overrides(rules.ending):
        ended = np.flatnonzero(counts == 0)
        endings[ended] = rules.finals(to_ints(rows[ended]))
    return endings


def _integers(rules: CheckedRules, method: str, given: object, count: int) -> Words:
    """Check that an array method gave so many integers, of which none is negative."""
    array = np.asarray(given)
    if array.shape != (count,) or (count and array.dtype.kind not in "iu"):
        raise BadInput(
            f"In {rules.name}, `{method}` gave {array.shape} of {array.dtype}, "
            f"not {count} integers."
        )
    words = np.ascontiguousarray(array, np.int64)
    if words.min(initial=0) < 0:
        raise BadInput(f"In {rules.name}, `{method}` gave {words.min()}, which is negative.")
    return words


def _require_deeper(
    rules: CheckedRules, rows: Words, parents: Words, depths: Words, expansion: Expansion
) -> None:
    """Raise BadInput, naming the move, if a child is not as deep as it must be."""
    least_step = 0 if rules.has_cycles else 1
    if len(wrong := np.flatnonzero(expansion.depths - depths[parents] < least_step)[:1]):
        (parent,), depth = to_ints(rows[parents[wrong]]), int(depths[parents[wrong]][0])

        def is_too_shallow(child: int) -> bool:
            return int(places_of(rules, rules.canonical_rows([child]))[0][0]) < depth + least_step

        move = faulty_move(rules, parent, is_too_shallow)
        if rules.has_cycles:
            raise BadInput(
                f"In {rules.name}, {move} is less deep than {depth}. No move may lower `depth`."
            )
        raise BadInput(
            f"In {rules.name}, {move} is no deeper than {depth}. Every move must increase `depth`. "
            "If positions can repeat, set `cycles = True`."
        )


def _keeps_the_turn(rules: CheckedRules, state: int) -> BadInput:
    following = (rules.mover(state) + 1) % len(rules.players)
    move = faulty_move(rules, state, lambda child: rules.mover(child) != following)
    return BadInput(
        f"In {rules.name}, {move} does not pass the turn to the next player. See `to_move`."
    )
