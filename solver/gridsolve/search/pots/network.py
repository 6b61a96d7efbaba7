"""A small neural network that guesses a state's value, and the cost of a proof about it.

It steers the search, and decides no answer. Each place on the board has a pattern, and each pattern
has a row of weights, as has each value of the flags. The rows are added up, and each half of the
sum gives one guess. The columns are called lanes. A half's first lane is linear, and the others are
rectified units that subtract and add in turn.

- The lead is the mover's share less half the pot.
- The cost is the logarithm of the nodes that it takes to deny the mover a given lead. Its half also
  takes in the slack, which is how far that lead is above the guessed one.

Numba does not turn such code into vector instructions by itself, so the functions that take a
`builder` emit it as LLVM IR.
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

from gridsolve.compiled.bits import has_instructions
from gridsolve.compiled.wide import address_of, split_into_words
from gridsolve.core.arrays import Words
from gridsolve.search.pots.state import Patterns
from gridsolve.search.transpositions import FLAG_BITS, allocate

Weights = NDArray[np.int16]
"""Rows of LANES weights: one for each value of the flags, one for the slack, and then
2 ** planes for each group of patterns."""

HALF = 16
LANES = 32
SIGNS = (1, *(-1 if lane % 2 else 1 for lane in range(1, HALF)))
"""How each lane of a half counts."""
SLACK_ROW = 1 << FLAG_BITS
PRUDENCE_LANE = 0
"""This lane of the slack's row holds how many doublings of cost a point of slack is worth in the
order of moves, beyond what the cost itself says."""
POINT_BITS = 8
POINT = 1 << POINT_BITS
"""Weights, leads and costs count in this fraction of a point, or of a doubling."""
MOST_SLACK = 16 * POINT

_BIT, _BYTE, _SHORT, _INT, _WORD = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
_ROW = ir.VectorType(_SHORT, LANES)
_HALF_ROW = ir.VectorType(_INT, HALF)
_SWAPS_THAT_TRANSPOSE = (7, 0x00AA00AA00AA00AA), (14, 0x0000CCCC0000CCCC), (28, 0x00000000F0F0F0F0)
"""A square of 8 by 8 bits is transposed by swapping blocks of side 1, 2 and 4 across its diagonal.
Each pair gives the distance between the bits that are swapped, and a mask of the lower ones."""


def _spell(builder: Any, planes: list[Any]) -> Any:
    """Emit a vector with each place's pattern: the number that its bits in the planes spell.

    There are at most 16 planes. They go eight at a time, since bytes take half the instructions.
    """
    places = planes[0].type.width
    numbers = ir.VectorType(_SHORT, places)
    octets_of = _octets_by_masks if has_instructions("avx512bw") else _octets_by_transposing
    spelt = numbers(None)
    for start in range(0, len(planes), 8):
        octets = octets_of(builder, planes[start : start + 8])
        shifted = builder.shl(builder.zext(octets, numbers), numbers([start] * places))
        spelt = builder.or_(spelt, shifted)
    return spelt


def _octets_by_masks(builder: Any, planes: list[Any]) -> Any:
    """Emit a byte for each place, whose bit i is that place's bit in plane i.

    AVX-512 takes a plane as a mask of bytes. Any other processor would go bit by bit here.
    """
    places = planes[0].type.width
    octets = ir.VectorType(_BYTE, places)
    spelt = octets(None)
    for bit, plane in enumerate(planes):
        marked = builder.or_(spelt, octets([1 << bit] * places))
        spelt = builder.select(_as_vector_of_bits(builder, plane), marked, spelt)
    return spelt


def _as_vector_of_bits(builder: Any, plane: Any) -> Any:
    """Cast a plane word by word, since LLVM gets a cast of 128 bits wrong on some processors."""
    places, bits = plane.type.width, ir.VectorType(_BIT, 64)
    words = [builder.bitcast(word, bits) for word in split_into_words(builder, plane)]
    in_order = ir.VectorType(_INT, places)(list(range(places)))
    return builder.shuffle_vector(words[0], words[-1], in_order)


def _octets_by_transposing(builder: Any, planes: list[Any]) -> Any:
    """Emit the same bytes as `_octets_by_masks`, with instructions that every processor has."""
    places = planes[0].type.width
    octets, words = ir.VectorType(_BYTE, places), ir.VectorType(_WORD, places // 8)
    all_planes = ir.VectorType(planes[0].type, 8)(None)
    for number, plane in enumerate(planes):
        all_planes = builder.insert_element(all_planes, plane, _INT(number))

    # Word k gets byte k of each plane. It is then a square of bits: eight planes by eight places.
    by_plane = builder.bitcast(all_planes, octets)
    order = [plane * places // 8 + k for k in range(places // 8) for plane in range(8)]
    squares = builder.shuffle_vector(by_plane, by_plane, ir.VectorType(_INT, places)(order))
    squares = builder.bitcast(squares, words)

    for distance, mask in _SWAPS_THAT_TRANSPOSE:
        distances, masks = words([distance] * words.count), words([mask] * words.count)
        differing = builder.and_(builder.xor(squares, builder.lshr(squares, distances)), masks)
        squares = builder.xor(squares, builder.or_(differing, builder.shl(differing, distances)))
    return builder.bitcast(squares, octets)


def _for_each_row(builder: Any, flags: Any, groups: Any, visit: Callable[[Any], None]) -> None:
    """Emit a loop over the rows of a state. `visit` emits its body, given the number of a row."""
    visit(flags)
    first_row = SLACK_ROW + 1
    for group in cgutils.unpack_tuple(builder, groups):
        places = builder.extract_value(group, 0)
        planes = cgutils.unpack_tuple(builder, builder.extract_value(group, 1))
        spelt = cgutils.alloca_once_value(builder, _spell(builder, planes))
        patterns = builder.bitcast(spelt, _SHORT.as_pointer())
        unvisited = cgutils.alloca_once_value(builder, places)
        with cgutils.for_range(builder, builder.trunc(builder.ctpop(places), _WORD)):
            mask = builder.load(unvisited)
            lowest_place = builder.trunc(builder.cttz(mask, _BIT(1)), _WORD)
            pattern = builder.load(builder.gep(patterns, [lowest_place]))
            visit(builder.add(builder.zext(pattern, _WORD), _WORD(first_row)))
            without_lowest = builder.and_(mask, builder.sub(mask, mask.type(1)))
            builder.store(without_lowest, unvisited)
        first_row += 1 << len(planes)


def _half(builder: Any, row: Any, first_lane: int) -> Any:
    """Emit the half of a row that starts at `first_lane`, widened to 32 bits."""
    lanes = _HALF_ROW(list(range(first_lane, first_lane + HALF)))
    return builder.sext(builder.shuffle_vector(row, row, lanes), _HALF_ROW)


def _output(builder: Any, half: Any) -> tuple[Any, Any]:
    """Emit a half's guess, and a mask of its lanes that the rectifiers did not cut off."""
    # The first lane is linear, so its floor is too low ever to be met.
    floors = _HALF_ROW([-(1 << 30)] + [0] * (HALF - 1))
    active = builder.icmp_signed(">", half, floors)
    terms = builder.mul(builder.select(active, half, floors), _HALF_ROW(list(SIGNS)))
    signature = ir.FunctionType(_INT, [_HALF_ROW])
    name = f"llvm.vector.reduce.add.v{HALF}i32"
    add_up = cgutils.get_or_insert_function(builder.module, signature, name)
    guess = builder.call(add_up, [terms])
    return guess, builder.zext(builder.bitcast(active, ir.IntType(HALF)), _WORD)


def _slack_in_each_lane(builder: Any, denied_lead: Any, lead: Any) -> Any:
    """Emit a half row that is filled with the slack, clamped to between 0 and MOST_SLACK."""
    slack = builder.sub(builder.trunc(denied_lead, _INT), lead)
    for comparison, limit in (("<", _INT(0)), (">", _INT(MOST_SLACK))):
        slack = builder.select(builder.icmp_signed(comparison, slack, limit), limit, slack)
    in_first_lane = builder.insert_element(_HALF_ROW(None), slack, _INT(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, _HALF_ROW(None))


def _evaluate(typing: Any, weights: Any, flags: Any, patterns: Any, denied_lead: Any) -> Any:
    """Define `evaluate` for Numba: return its signature, and the function that emits its code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        weights_value, flags_value, patterns_value, denied_value = arguments
        first_weight = address_of(context, builder, weights, weights_value, _WORD(0))
        rows = builder.bitcast(first_weight, _ROW.as_pointer())
        total = cgutils.alloca_once_value(builder, _ROW(None))

        def row_at(number: Any) -> Any:
            return builder.load(builder.gep(rows, [number]), align=2)

        def add(number: Any) -> None:
            builder.store(builder.add(builder.load(total), row_at(number)), total)

        _for_each_row(builder, flags_value, patterns_value, add)
        sums = builder.load(total)
        lead, lead_lanes = _output(builder, _half(builder, sums, 0))

        slacks = _slack_in_each_lane(builder, denied_value, lead)
        by_slack = builder.mul(_half(builder, row_at(_WORD(SLACK_ROW)), HALF), slacks)
        by_slack = builder.ashr(by_slack, _HALF_ROW([POINT_BITS] * HALF))
        cost, cost_lanes = _output(builder, builder.add(_half(builder, sums, HALF), by_slack))

        lanes = builder.or_(lead_lanes, builder.shl(cost_lanes, _WORD(HALF)))
        guesses = [builder.sext(guess, _WORD) for guess in (lead, cost)]
        return context.make_tuple(builder, signature.return_type, [*guesses, lanes])

    return types.UniTuple(types.int64, 3)(weights, types.int64, patterns, types.int64), generate


def _list_rows(typing: Any, numbers: Any, flags: Any, patterns: Any) -> Any:
    """Define `list_rows` for Numba: return its signature, and the function that emits its code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = cgutils.alloca_once_value(builder, _WORD(0))

        def append(number: Any) -> None:
            end = address_of(context, builder, numbers, arguments[0], builder.load(count))
            builder.store(number, end)
            builder.store(builder.add(builder.load(count), _WORD(1)), count)

        _for_each_row(builder, arguments[1], arguments[2], append)
        return builder.load(count)

    return types.int64(numbers, types.int64, patterns), generate


evaluate = cast(Callable[[Weights, int, Patterns, int], tuple[int, int, int]], intrinsic(_evaluate))
"""`evaluate(weights, flags, patterns, denied_lead)` returns the lead, the cost of denying
`denied_lead`, and a mask of the lanes that the rectifiers did not cut off."""
list_rows = cast(Callable[[Words, int, Patterns], int], intrinsic(_list_rows))
"""`list_rows(numbers, flags, patterns)` writes the numbers of the rows that `evaluate` adds up, and
returns how many there are."""


def new_weights(rows: int) -> Weights:
    """Return weights of zero, with each row in one cache line."""
    row_bytes = LANES * 2
    memory = allocate((rows + 1) * row_bytes)  # It may round down by one row.
    return memory.view(np.int16)[: rows * LANES].reshape(rows, LANES)


def copy_of(weights: Weights) -> Weights:
    copy = new_weights(len(weights))
    copy[:] = weights
    return copy


def save_weights(file: Path, weights: Weights) -> None:
    """Write the weights to a .npz file, one lane after another."""
    np.savez_compressed(file, weights=weights.T)


@functools.cache
def load_weights(file: Path) -> Weights:
    """Return the weights that `save_weights` wrote. All callers share one array."""
    with np.load(file) as stored:
        return copy_of(stored["weights"].T)
