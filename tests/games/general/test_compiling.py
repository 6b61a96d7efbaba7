"""Compiled code gives what Python gives, or says why there is none."""

from random import Random

import numpy as np
import pytest

import gridsolve
from gridsolve.games.general.expander import expander_of
from gridsolve.games.general.probing import children_of, expand_all
from gridsolve.games.general.states import to_rows
from gridsolve.games.registry import open_game

GAME = """
import functools
import gridsolve
from gridsolve.games.size import Size

MASK = (1 << 40) - 1

def halves(number, by=3):
    yield number >> by
    yield number & 7

@functools.cache
def squares(count):
    return {{side: side * side for side in range(count)}}

def across(size, cell):
    return cell % size.cols

class Sums(gridsolve.Rules):
    "One move for each expression, to a state that is its value."
    state_bits = {bits}

    def __init__(self, size):
        self.size, self.grid, self.none = size, Size(2, 3), []
        self.ragged, self.pairs = [[1], [2, 3], []], [("a", 1), ("b", 5)]
        self.marked, self.letters, self.huge = {{3, 8, 21}}, ["x", "y"], 1 << {bits} - 3

    def roots(self):
        return [2 * root for root in (77, 0, 12345, 999)]

    def depth(self, state):
        return state & 1

    def moves(self, state):
        found = []
        if state & 1:
            return found
        n = state >> 1
        {body}
        return found

    def _leaf(self, value):
        return (value & self.huge - 1) << 1 | 1
"""
EXPRESSIONS = [
    "(n - 500) // 7 + (n - 500) % 7 + divmod(n, 9)[1] + (n % 5) ** 3",
    "(-n).bit_count() + (~n).bit_length() + abs(3 - n) + bin(n).count('1') + (n > 5) + (n >> 200)",
    "n * n >> 9",
    "(n << n % 23) >> 11",
    "min(n, 9, self.size) + max(self.ragged[n % 3 - 3][0] if n % 3 < 2 else 0, 1)",
    "sum(x * w for name, w in self.pairs for x in range(w) if x != n % 4) + sum(a * b for a, b in self.none)",
    "any(n % d == 0 for d in (3, self.size)) + 2 * all(x < n for row in self.ragged for x in row)",
    "(n % 30 in self.marked) + 2 * (n not in (n % 5, 7)) + squares(self.size)[n % self.size] + across(self.grid, n)",
]
WITH_LISTS = "sum(halves(n & MASK)) + len([0] * (n % 3) + [x for x in self.ragged[1]]) + [1, 2][n % 64 // 31]"


def rules_of(folder, body, bits=63):
    (folder / "sums.py").write_text(GAME.format(body=body, bits=bits))
    return open_game(folder / "sums.py", 7).rules.checked


@pytest.mark.parametrize(
    ("bits", "expressions"), [(63, [*EXPRESSIONS, WITH_LISTS]), pytest.param(126, EXPRESSIONS, marks=pytest.mark.slow)]
)
def test_compiled_arithmetic_is_pythons_even_past_the_width(bits, expressions, tmp_path):
    lines = [f"found.append((self.letters[0] + str(n), self._leaf({one})))" for one in expressions]
    rules, random = rules_of(tmp_path, "; ".join(lines), bits), Random(bits)
    program = expander_of(rules).program()
    assert program, expander_of(rules).obstacle
    states = [random.getrandbits(random.randrange(1, bits)) << 1 for _ in range(600)]
    states = [state for state in states if (state >> 1) % 64 < 62]
    assert children_of([program.expand(to_rows(states, rules.words), 1 << 16)]) == children_of(
        expand_all(rules, states)
    )
    assert 0.2 < program.left_to_python / len(states) < 0.7  # those whose square overflows
    if bits == 63:
        with pytest.raises(gridsolve.BadInput, match="IndexError"):
            program.expand(np.array([[2 * 63]]), 1 << 16)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("found.append(('a', self._leaf(int(n / 2))))", "line 39 of sums.py uses `n / 2`"),
        ("seen = {n}", "uses `{n}`"),
        ("self.calls = n", "uses `self.calls`"),
        ("self.ragged[0][0] = 1", "as a place to write"),
        ("import math", "uses `import math`"),
        ("found.append(('a', self._leaf(self.letters[n % 2] == 'x')))", "Numba cannot type line 39 of sums.py"),
        ("found.append(('a', self._leaf(self.ragged[1] == self.ragged[n % 2])))", "Numba cannot type line 39"),
    ],
)
def test_what_cannot_be_compiled_says_why_once_and_runs_as_python(body, reason, tmp_path, caplog):
    rules_of(tmp_path, body)
    passed = gridsolve.check(tmp_path / "sums.py", 7)
    assert passed.ok and reason in passed.not_compiled
    assert caplog.messages == [f"sums is not compiled, and runs as Python: {passed.not_compiled}."]
