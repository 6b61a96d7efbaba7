"""A linear guess at a state's value and difficulty. It steers the search and never decides an answer."""

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.extending import intrinsic

from gridsolve.compiled.jit import inline
from gridsolve.search import articulated, straight
from gridsolve.search.state import Grid, State
from gridsolve.search.table import Words


def _weighted_sum(typing: Any, weights: Any, counts: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(weights)(context, builder, arguments[0]).data
        total = context.get_constant(types.int64, 0)
        for index in range(len(counts)):
            weight = builder.load(builder.gep(data, [context.get_constant(types.int64, index)]))
            total = builder.add(total, builder.mul(weight, builder.extract_value(arguments[1], index)))
        return total

    return types.int64(weights, types.UniTuple(types.int64, len(counts))), generate


# A loop over a tuple compiles to a jump for every element, which would double the time of a node.
weighted_sum = cast(Callable[[Words, tuple[int, ...]], int], intrinsic(_weighted_sum))


@inline
def features(grid: Grid, state: State, pot: int) -> tuple[int, ...]:
    counts = articulated.features(grid, state) if grid.articulated else straight.features(grid, state)
    return counts + (pot, 1)  # noqa: RUF005 (Numba joins tuples only with +)


@inline
def estimate(grid: Grid, weights: Words, state: State, pot: int) -> tuple[int, int]:
    """The mover's share, and the work of holding them to it, both in fractions of a point (POINT)."""
    # A weight holds the share's half above the work's, so that one product serves both.
    both = weighted_sum(weights, features(grid, state, pot))
    share = both + (1 << 31) >> 32
    return share, both - (share << 32)
