"""Masks of two words against Python's own integers."""

import random

import numpy as np
import pytest

from gridsolve.compiled.bits import highest_bit, lowest_bit, popcount, shift_right
from gridsolve.compiled.jit import kernel
from gridsolve.compiled.wide import (
    as_wide_as,
    from_words,
    load_like,
    store,
    to_words,
    wide,
    word_count,
)


def operations(words):
    @kernel
    def run(given, by, masks, counts):
        like = wide(0, 0) if words == 2 else 0
        step = word_count(like)
        a, b, rebuilt = load_like(like, given, 0), load_like(like, given, step), 0
        counts[0], counts[1], counts[2], counts[3], counts[4] = (
            popcount(a),
            lowest_bit(a),
            highest_bit(a),
            a == b,
            not a,
        )
        for index, mask in enumerate(
            (a & b, a | ~b, a ^ 5, a - b, a * b + 1, -a, a << by, shift_right(a, by))
        ):
            store(masks, index * step, mask)
        while a:
            rebuilt |= as_wide_as(a, 1) << lowest_bit(a)
            a &= a - 1
        store(masks, 8 * step, rebuilt)

    return run


@pytest.mark.parametrize("words", [1, 2])
def test_operators_agree_with_python(words):
    run, chance, bits = operations(words), random.Random(words), 64 * words
    edges = [0, 1, 1 << 63, (1 << 64) - 1, 1 << bits - 1, (1 << bits) - 1]
    for a in edges + [chance.getrandbits(bits) for _ in range(200)]:
        b, by = chance.choice([a, chance.getrandbits(bits)]), chance.randrange(bits)
        masks, counts = np.zeros((9, words), np.int64), np.zeros(5, np.int64)
        run(np.array(to_words(a, words) + to_words(b, words)), by, masks, counts)
        expected = [a & b, a | ~b, a ^ 5, a - b, a * b + 1, -a, a << by, a >> by, a]
        assert [from_words(*mask) for mask in masks] == [mask % (1 << bits) for mask in expected]
        lowest = (a & -a).bit_length() - 1 if a else bits
        assert counts.tolist() == [a.bit_count(), lowest, a.bit_length() - 1, a == b, not a]
