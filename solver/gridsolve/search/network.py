"""A small network that guesses a state's value and difficulty. It steers the search and never decides an answer.

Each place on the board has a pattern, and each pattern a row of weights, as has each value of the flags. The rows are
added up. Lane 0 of the sum is the work, lane 1 the linear part of the lead, and the others are rectified units that
add to the lead and subtract from it in turn. The lead is the mover's share less half the pot.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from gridsolve.compiled.wide import address_of
from gridsolve.search.state import FLAG_BITS, Patterns
from gridsolve.search.transpositions import allocate

Weights = NDArray[np.float32]
"""Rows of LANES: first those of the flags, then 2 ** planes for each group of patterns."""

LANES = 16
WORK_LANE, LINEAR_LANE = 0, 1
SIGNS = tuple(0.0 if lane == WORK_LANE else 1.0 if lane % 2 else -1.0 for lane in range(LANES))
"""How each lane counts towards the lead."""
POINT = 256
"""In the search, estimates count in this fraction of a point."""

_BIT, _BYTE, _SHORT, _INT, _WORD = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
_ROW = ir.VectorType(ir.FloatType(), LANES)
_FLOAT_BYTES = 4
_STEPS_PER_POINT = 256
"""Of a weight in a file."""


def _spell(builder: Any, planes: list[Any]) -> Any:
    """For all places at once, the number that their bits in at most 16 planes spell."""
    places = planes[0].type.width
    bits, octets, numbers = (ir.VectorType(kind, places) for kind in (_BIT, _BYTE, _SHORT))
    spelt = numbers(None)
    for start in range(0, len(planes), 8):
        octet = octets(None)
        for bit, plane in enumerate(planes[start : start + 8]):
            marked = builder.or_(octet, octets([1 << bit] * places))
            octet = builder.select(builder.bitcast(plane, bits), marked, octet)
        spelt = builder.or_(spelt, builder.shl(builder.zext(octet, numbers), numbers([start] * places)))
    return spelt


def _for_each_row(context: Any, builder: Any, kind: Any, arguments: Any, visit: Callable[[Any], None]) -> None:
    """Emits a loop over the rows of a state. `visit` emits its body, given the address of a row."""
    weights, flags, groups = arguments[:3]
    rows = builder.bitcast(address_of(context, builder, kind, weights, _WORD(0)), _ROW.as_pointer())
    visit(builder.gep(rows, [flags]))
    first_row = 1 << FLAG_BITS
    for group in cgutils.unpack_tuple(builder, groups):
        places, planes = builder.extract_value(group, 0), cgutils.unpack_tuple(builder, builder.extract_value(group, 1))
        spelt = _spell(builder, planes)
        patterns = builder.bitcast(cgutils.alloca_once_value(builder, spelt), _SHORT.as_pointer())
        left = cgutils.alloca_once_value(builder, places)
        with cgutils.for_range(builder, builder.trunc(builder.ctpop(places), _WORD)):
            mask = builder.load(left)
            pattern = builder.load(builder.gep(patterns, [builder.trunc(builder.cttz(mask, _BIT(1)), _WORD)]))
            visit(builder.gep(rows, [builder.add(builder.zext(pattern, _WORD), _WORD(first_row))]))
            builder.store(builder.and_(mask, builder.sub(mask, mask.type(1))), left)
        first_row += 1 << len(planes)


def _sum_lanes(builder: Any, row: Any) -> Any:
    """In a fixed order, so that every machine searches the same nodes."""
    half = LANES
    while half := half // 2:
        order = ir.VectorType(_INT, LANES)([lane ^ half for lane in range(LANES)])
        row = builder.fadd(row, builder.shuffle_vector(row, row, order))
    return builder.extract_element(row, _INT(0))


def _evaluate(typing: Any, weights: Any, flags: Any, patterns: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = cgutils.alloca_once_value(builder, _ROW(None))

        def add(row: Any) -> None:
            builder.store(builder.fadd(builder.load(total), builder.load(row, align=_FLOAT_BYTES)), total)

        _for_each_row(context, builder, weights, arguments, add)
        sums = builder.load(total)
        floors = _ROW([-np.inf if lane <= LINEAR_LANE else 0.0 for lane in range(LANES)])
        active = builder.fcmp_ordered(">", sums, floors)
        lead = _sum_lanes(builder, builder.fmul(builder.select(active, sums, floors), _ROW(list(SIGNS))))
        work = builder.extract_element(sums, _INT(WORK_LANE))
        lanes = builder.zext(builder.bitcast(active, ir.IntType(LANES)), _WORD)
        return context.make_tuple(builder, signature.return_type, [lead, work, lanes])

    return types.Tuple([types.float32, types.float32, types.int64])(weights, types.int64, patterns), generate


def _adjust(typing: Any, weights: Any, flags: Any, patterns: Any, steps: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(address_of(context, builder, steps, arguments[3], _WORD(0)), _ROW.as_pointer())
        step = builder.load(address, align=_FLOAT_BYTES)

        def add(row: Any) -> None:
            builder.store(builder.fadd(builder.load(row, align=_FLOAT_BYTES), step), row, align=_FLOAT_BYTES)

        _for_each_row(context, builder, weights, arguments, add)
        return context.get_dummy_value()

    return types.void(weights, types.int64, patterns, steps), generate


evaluate = cast(Callable[[Weights, int, Patterns], tuple[float, float, int]], intrinsic(_evaluate))
"""The lead, the work of holding the mover to it, and a mask of the lanes that are not cut off."""
adjust = cast(Callable[[Weights, int, Patterns, Weights], None], intrinsic(_adjust))
"""Adds a row of steps to every row that `evaluate` reads."""


def save_weights(file: Path, weights: Weights) -> None:
    np.savez_compressed(file, weights=np.round(weights * _STEPS_PER_POINT).astype(np.int16).T)


@functools.cache
def load_weights(file: Path) -> Weights:
    """With each row in one cache line."""
    with np.load(file) as stored:
        steps = stored["weights"].T
    weights = allocate(steps.size * _FLOAT_BYTES).view(np.float32).reshape(steps.shape)
    np.divide(steps, _STEPS_PER_POINT, out=weights)
    return weights
