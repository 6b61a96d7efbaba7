"""A small network that guesses a state's value and the cost of a proof. It steers the search, and decides no answer.

Each place on the board has a pattern, and each pattern a row of weights, as has each value of the flags. The rows are
added up, and each half of the sum gives one guess. A half's first lane is linear, and the others are rectified units
that subtract and add in turn.

- The lead is the mover's share less half the pot.
- The cost is the logarithm of the nodes that deny the mover a given lead. Its half also takes in the slack, which is
  how far that lead is above the guessed one.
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
from gridsolve.search.state import FLAG_BITS, Patterns, Words
from gridsolve.search.transpositions import allocate

Weights = NDArray[np.int16]
"""Rows of LANES: those of the flags, that of the slack, then 2 ** planes for each group of patterns."""

HALF, LANES = 16, 32
SIGNS = (1, *(-1 if lane % 2 else 1 for lane in range(1, HALF)))
"""How each lane of a half counts."""
SLACK_ROW = 1 << FLAG_BITS
PRUDENCE_LANE = 0
"""Of that row: the doublings that a point of slack is worth in the order of moves, beyond what the cost says."""
POINT_BITS = 8
POINT = 1 << POINT_BITS
"""Weights, leads and costs count in this fraction of a point, or of a doubling."""
MOST_SLACK = 16 * POINT

_BIT, _BYTE, _SHORT, _INT, _WORD = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
_ROW, _HALF_ROW = ir.VectorType(_SHORT, LANES), ir.VectorType(_INT, HALF)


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
        spelt = builder.or_(
            spelt, builder.shl(builder.zext(octet, numbers), numbers([start] * places))
        )
    return spelt


def _for_each_row(builder: Any, flags: Any, groups: Any, visit: Callable[[Any], None]) -> None:
    """Emits a loop over the rows of a state. `visit` emits its body, given the number of a row."""
    visit(flags)
    first_row = SLACK_ROW + 1
    for group in cgutils.unpack_tuple(builder, groups):
        places, planes = (
            builder.extract_value(group, 0),
            cgutils.unpack_tuple(builder, builder.extract_value(group, 1)),
        )
        patterns = builder.bitcast(
            cgutils.alloca_once_value(builder, _spell(builder, planes)), _SHORT.as_pointer()
        )
        left = cgutils.alloca_once_value(builder, places)
        with cgutils.for_range(builder, builder.trunc(builder.ctpop(places), _WORD)):
            mask = builder.load(left)
            pattern = builder.load(
                builder.gep(patterns, [builder.trunc(builder.cttz(mask, _BIT(1)), _WORD)])
            )
            visit(builder.add(builder.zext(pattern, _WORD), _WORD(first_row)))
            builder.store(builder.and_(mask, builder.sub(mask, mask.type(1))), left)
        first_row += 1 << len(planes)


def _half(builder: Any, row: Any, first_lane: int) -> Any:
    lanes = _HALF_ROW(list(range(first_lane, first_lane + HALF)))
    return builder.sext(builder.shuffle_vector(row, row, lanes), _HALF_ROW)


def _output(builder: Any, half: Any) -> tuple[Any, Any]:
    """A half's guess, and a mask of its lanes that are not cut off."""
    floors = _HALF_ROW([-1 << 30] + [0] * (HALF - 1))
    active = builder.icmp_signed(">", half, floors)
    terms = builder.mul(builder.select(active, half, floors), _HALF_ROW(list(SIGNS)))
    kind = ir.FunctionType(_INT, [_HALF_ROW])
    add_up = cgutils.get_or_insert_function(
        builder.module, kind, f"llvm.vector.reduce.add.v{HALF}i32"
    )
    return builder.call(add_up, [terms]), builder.zext(
        builder.bitcast(active, ir.IntType(HALF)), _WORD
    )


def _evaluate(typing: Any, weights: Any, flags: Any, patterns: Any, denied: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows = builder.bitcast(
            address_of(context, builder, weights, arguments[0], _WORD(0)), _ROW.as_pointer()
        )
        total = cgutils.alloca_once_value(builder, _ROW(None))

        def row_at(number: Any) -> Any:
            return builder.load(builder.gep(rows, [number]), align=2)

        def add(number: Any) -> None:
            builder.store(builder.add(builder.load(total), row_at(number)), total)

        _for_each_row(builder, arguments[1], arguments[2], add)
        sums = builder.load(total)
        lead, lead_lanes = _output(builder, _half(builder, sums, 0))
        slack = builder.sub(builder.trunc(arguments[3], _INT), lead)
        for sign, limit in (("<", _INT(0)), (">", _INT(MOST_SLACK))):
            slack = builder.select(builder.icmp_signed(sign, slack, limit), limit, slack)
        slacks = builder.insert_element(_HALF_ROW(None), slack, _INT(0))
        slacks = builder.shuffle_vector(slacks, slacks, _HALF_ROW(None))
        by_slack = builder.mul(_half(builder, row_at(_WORD(SLACK_ROW)), HALF), slacks)
        by_slack = builder.ashr(by_slack, _HALF_ROW([POINT_BITS] * HALF))
        cost, cost_lanes = _output(builder, builder.add(_half(builder, sums, HALF), by_slack))
        lanes = builder.or_(lead_lanes, builder.shl(cost_lanes, _WORD(HALF)))
        guesses = [builder.sext(guess, _WORD) for guess in (lead, cost)]
        return context.make_tuple(builder, signature.return_type, [*guesses, lanes])

    return types.UniTuple(types.int64, 3)(weights, types.int64, patterns, types.int64), generate


def _list_rows(typing: Any, numbers: Any, flags: Any, patterns: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = cgutils.alloca_once_value(builder, _WORD(0))

        def append(number: Any) -> None:
            builder.store(
                number, address_of(context, builder, numbers, arguments[0], builder.load(count))
            )
            builder.store(builder.add(builder.load(count), _WORD(1)), count)

        _for_each_row(builder, arguments[1], arguments[2], append)
        return builder.load(count)

    return types.int64(numbers, types.int64, patterns), generate


evaluate = cast(Callable[[Weights, int, Patterns, int], tuple[int, int, int]], intrinsic(_evaluate))
"""The lead, the cost of denying the lead that is given, and a mask of the lanes that are not cut off."""
list_rows = cast(Callable[[Words, int, Patterns], int], intrinsic(_list_rows))
"""Writes the numbers of the rows that `evaluate` adds up, and returns how many there are."""


def new_weights(rows: int) -> Weights:
    """With each row in one cache line."""
    return allocate((rows + 1) * LANES * 2).view(np.int16)[: rows * LANES].reshape(rows, LANES)


def save_weights(file: Path, weights: Weights) -> None:
    np.savez_compressed(file, weights=weights.T)


@functools.cache
def load_weights(file: Path) -> Weights:
    with np.load(file) as stored:
        weights = new_weights(stored["weights"].shape[1])
        weights[:] = stored["weights"].T
    return weights
