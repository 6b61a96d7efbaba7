import random

import numpy as np
import pytest
from numba import njit

from gridsolve.compiled.wide import load_like, wide
from gridsolve.search.pots import network

PLANES = 11


@pytest.mark.parametrize("has_masks", [False, True])
@pytest.mark.parametrize("words", [1, 2])
def test_patterns_are_spelt_alike_with_and_without_avx512(words, has_masks, monkeypatch):
    monkeypatch.setattr(network, "has_instructions", lambda name: has_masks)
    like_of = wide if words == 2 else njit(lambda low, high: low)

    @njit
    def rows_of(rows, masks):
        like = like_of(0, 0)

        def mask(number):
            return load_like(like, masks, words * number)

        planes = mask(0), mask(1), mask(2), mask(3), mask(4), mask(5)
        planes_after = mask(6), mask(7), mask(8), mask(9), mask(10)
        return network.list_rows(rows, 5, ((mask(PLANES), planes + planes_after),))

    chance, places = random.Random(0), 64 * words
    for _ in range(20):
        *planes, chosen = masks = [chance.getrandbits(places) for _ in range(PLANES + 1)]
        packed = b"".join(mask.to_bytes(8 * words, "little") for mask in masks)
        rows = np.zeros(places + 1, np.int64)
        count = rows_of(rows, np.frombuffer(packed, np.int64).copy())
        patterns = [
            sum((plane >> place & 1) << bit for bit, plane in enumerate(planes))
            for place in range(places)
            if chosen >> place & 1
        ]
        assert rows[:count].tolist() == [5, *(network.SLACK_ROW + 1 + one for one in patterns)]
