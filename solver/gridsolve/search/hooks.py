"""What a game plugs into the search. The search drives, and the game is only called.

A game names each position by a key, which is a tuple of words as in transpositions.py. Its hooks
are inline functions, which are compiled into the loop of alphabeta.py. They read a frame's key and
need from the stack. `setup` is whatever the game has given the search to pass back to it, and
`regions` is a second table, in which it may keep the values of small parts of positions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.compiled.tuples import store_words
from gridsolve.core.arrays import Words
from gridsolve.search.stack import BUCKET, GAIN, KEY, OPEN, SIGN
from gridsolve.search.transpositions import Key, bucket_of

Setup = Any

RANK_LIMIT = 1 << 32
"""Every rank must be nearer to 0 than this."""


@inline
def _no_bound(setup: Setup, regions: Words, stack: Words, frame: int) -> int:
    return OPEN


@inline
def _keep_ranks(setup: Setup, stack: Words, frame: int) -> None:
    pass


@inline
def _ignore_end(regions: Words, stack: Words, frame: int, bound: int) -> None:
    pass


@inline
def _ignore_answer(stack: Words, frame: int, bound: int) -> None:
    pass


class Hooks(NamedTuple):
    """One game, or one kind of game. A hook that returns a bound must answer the frame's question:
    with a lower bound that reaches the need, or with an upper bound that falls short of it.
    """

    key_words: int
    list_options: Callable[[Setup, Words, Words, Words, int], int]
    """`(setup, table, regions, stack, frame)` writes the frame's options, LAST_OPTION and BEST.

    It returns OPEN, or a bound if it finds one. It may also return STACK_IS_FULL or NEEDS_PYTHON,
    and is then called again later.
    """
    static_bound: Callable[[Setup, Words, Words, int], int] = _no_bound
    """`(setup, regions, stack, frame)` returns a bound that takes no move to find, or else OPEN."""
    rank_options: Callable[[Setup, Words, int], None] = _keep_ranks
    """`(setup, stack, frame)` writes the RANK of each option that the table has left open.

    It is for ranks that are too costly to write in `list_options`.
    """
    end_frame: Callable[[Words, Words, int, int], None] = _ignore_end
    """`(regions, stack, frame, bound)` sees each frame with the bound that answers it."""
    take_answer: Callable[[Words, int, int], None] = _ignore_answer
    """`(stack, frame, bound)` learns whether the SIDE_QUESTION that the frame tried reaches 1.

    It must change or drop that option.
    """
    has_regions: bool = False
    bytes_per_node: int = 64
    """The tables grow once they have fewer bytes than this for each node searched."""


@inline
def write_option(table: Words, stack: Words, row: int, key: Key, gain: int, sign: int) -> None:
    """Write all of an option but its RANK and its NOTE."""
    store_words(stack, row + KEY, key)
    stack[at(row + GAIN)] = gain
    stack[at(row + SIGN)] = sign
    stack[at(row + BUCKET)] = bucket_of(table, key)
