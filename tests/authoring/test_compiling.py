"""Compiled code gives what Python gives, or says why there is none."""

import operator
from collections import Counter
from random import Random

import numpy as np
import pytest

import gridsolve
from gridsolve.authoring import expander
from gridsolve.authoring.compiler import machine_code, numbers, program
from gridsolve.authoring.compiler.errors import NotCompilable
from gridsolve.authoring.compiler.search_entries import open_position, open_sum
from gridsolve.authoring.compiler.search_program import search_program
from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.probing import children_of, expand_all
from gridsolve.authoring.states import to_rows
from gridsolve.compiled import cache
from gridsolve.core.ids import NO_OPTIONS
from gridsolve.games.registry import open_game
from gridsolve.tables import steps, tasks
from scripts.fuzz_compiler import hold_against_python
from tests.conftest import ROOT

GAME = """
import functools, numpy
import gridsolve
from gridsolve.core.size import Size

MASK, ARRAY = (1 << 40) - 1, numpy.array([1, 2])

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
    "n // (n % 1000 + 1) + n % ((n >> 40) + 1) + -n // 1_000_003",
    "(n << n % 23) >> 11",
    "min(n, 9, self.size) + max(self.ragged[n % 3 - 3][0] if n % 3 < 2 else 0, 1)",
    "sum(x * w for name, w in self.pairs for x in range(w) if x != n % 4) + sum(a * b for a, "
    "b in self.none)",
    "any(n % d == 0 for d in (3, self.size)) + 2 * all(x < n for row in self.ragged for x in row)",
    "(n % 30 in self.marked) + 2 * (n not in (n % 5, "
    "7)) + squares(self.size)[n % self.size] + across(self.grid, n)",
]
WITH_LISTS = (
    "sum(halves(n & MASK)) + len([0] * (n % 3) + [x for x in self.ragged[1]]) "
    "+ [1, 2][n % 64 // 31]"
)


def rules_of(folder, body, bits=63):
    (folder / "sums.py").write_text(GAME.format(body=body, bits=bits))
    return open_game(folder / "sums.py", 7).rules.checked


@pytest.mark.parametrize("bits", [63, 126])
def test_compiled_arithmetic_is_pythons_even_past_the_width(bits, tmp_path):
    expressions = [*EXPRESSIONS, WITH_LISTS]
    lines = [f"found.append((self.letters[0] + str(n), self._leaf({one})))" for one in expressions]
    rules, random = rules_of(tmp_path, "; ".join(lines), bits), Random(bits)
    compiled = expander_of(rules).program()
    assert compiled, expander_of(rules).obstacle
    states = [random.getrandbits(random.randrange(1, bits)) << 1 for _ in range(600)]
    states = [state for state in states if (state >> 1) % 64 < 62]
    assert children_of([compiled.expand(to_rows(states, rules.words), 1 << 16)]) == children_of(
        expand_all(rules, states)
    )
    assert 0.2 < compiled.failures.total() / len(states) < 0.7  # those whose square overflows
    if bits == 63:
        with pytest.raises(gridsolve.BadInput, match="IndexError"):
            compiled.expand(np.array([[2 * 63]]), 1 << 16)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("found.append(('a', self._leaf(int(n / 2))))", "line 39 of sums.py uses `n / 2`"),
        ("seen = {n}", "uses `{n}`"),
        ("self.calls = n", "uses `self.calls`"),
        ("self.ragged[0][0] = 1", "changes something other than a list that this call built"),
        ("import math", "uses `import math`"),
        (
            "found.append(('a', self._leaf(self.letters[n % 2] == 'x')))",
            "compares something other than two ints",
        ),
        (
            "g = (x for x in (n, 1)); found.append(('a', self._leaf(sum(g) + sum(g))))",
            "an iterator that may be read twice",
        ),
        ("g = halves(n) if n else None; r = sum(g or ())", "may be an iterator or something else"),
        (
            "found.append(('a', self._leaf((ARRAY[n % 2] > 0) + (ARRAY[1] > 0))))",
            "one of NumPy's bools",
        ),
        ("found.append(('a', self._leaf(int(~(ARRAY[n % 2] > 0)))))", "one of NumPy's bools"),
    ],
)
def test_what_cannot_be_compiled_says_why_once_and_runs_as_python(body, reason, tmp_path, caplog):
    rules_of(tmp_path, body)
    passed = gridsolve.check(tmp_path / "sums.py", 7)
    assert passed.ok and reason in passed.not_compiled
    assert caplog.messages == [f"sums is not compiled, and runs as Python: {passed.not_compiled}."]


UNDOING = """
def toggled(row):
    for place in range(len(row)):
        row[place] ^= 1
        yield row
        row[place] ^= 1
"""


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        (["t = [x == 1 for x in (1, n)]", "t[0] += 1", "t[1] = n", "r = t[0] * 100 + t[1]"], 277),
        (
            [
                "L = [1, 1, n]",
                "r = 0",
                "for i in (i for i in range(2) if L[i]): L[i + 1] = 0; r += 1",
            ],
            1,
        ),
        (["L = [n, 1, 1]", "r = 0", "for x in reversed(L): L[0] = 5; r += x"], 7),
        (["r = sum(sum(row) for row in toggled([0, 0, n % 2]))"], 4),
        (["c, s = [0, 0], [0, n % 2]", "c[s.pop()] += 1", "r = 10 * c[1] + len(s)"], 11),
        (["s = [5, 6, n]", "r = (s.pop() in (3, 6)) + 10 * len(s)"], 20),
        (["a = tuple(x for x in (n, 2))", "b = a", "b += a[1:]", "r = 10 * len(a) + len(b)"], 23),
        (["L = [1, 2]", "g = (x * k for x in L)", "k = n", "L.append(3)", "r = sum(g)"], 6 * 77),
        (
            [
                "L = [1, 2, 3]",
                "L[1:] = L",
                "r = sum(map(abs, L)) + len(range(n) if n > 99 else range(2))",
            ],
            9,
        ),
        (["a = [n]", "b = a", "b += a", "r = len(a)"], 2),
        (
            [
                "best = None",
                "for x in (n, 3, 9): best = x if best is None or x < best else best",
                "r = best",
            ],
            3,
        ),
    ],
)
def test_lists_and_generators_mean_what_they_do_in_python(lines, value, tmp_path):
    body = "\n        ".join([*lines, "found.append(('a', self._leaf(r)))"])
    (tmp_path / "sums.py").write_text(GAME.format(body=body, bits=63) + UNDOING)
    compiled = program.compile_game(open_game(tmp_path / "sums.py", 7).rules.checked)
    assert compiled.expand(np.array([[2 * 77]]), 10).children.tolist() == [[2 * value + 1]]
    assert not compiled.failures


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("if n != 5: r = n\n        found.append(('a', self._leaf(r)))", "UnboundLocalError"),
        ("found.append((self.letters[2 * (n == 5)], 1))", "IndexError"),
    ],
)
def test_what_raises_in_python_raises_when_compiled(body, error, tmp_path):
    with pytest.raises(gridsolve.BadInput, match=error):
        program.compile_game(rules_of(tmp_path, body)).expand(np.array([[2 * 5]]), 10)


def kayles_with(extra, folder):
    guide = (ROOT / "docs/guides/own-game.md").read_text()
    text = guide[guide.index("# kayles.py") :].partition("```")[0]
    (folder / "kayles.py").write_text(
        text.replace("def moves(self, state):\n", f"def moves(self, state):{extra}")
    )
    return folder / "kayles.py"


SWEEP = """
        if state == 0b1110111111:
            row = [state >> i & 1 for i in range(self.pins)]
            for i in (i for i in range(self.pins - 1) if row[i]):
                row[i + 1] = 0
            yield "sweep", sum(row[i] << i for i in range(self.pins))
"""


def test_a_lazy_generator_in_a_rare_state_gives_the_right_value(tmp_path, data):
    file = kayles_with(SWEEP, tmp_path)
    answer = gridsolve.query(file, 16, "7 11 12 13 14", data=data)
    assert [(move.wins, move.plies) for move in answer.moves if move.move == "15+16"] == [(True, 9)]
    assert expander_of(open_game(file, 16).rules.checked).is_compiled


@pytest.mark.parametrize("job", ["solve", "verify", "search"])
def test_a_fault_in_a_rare_branch_is_caught_by_python(job, tmp_path, data, monkeypatch):
    """The compiler is made to translate `|` wrongly, which only one state uses."""
    file = kayles_with(
        "\n        if state == 0b1011011001: yield 'odd', state >> 6 | 1\n", tmp_path
    )
    if job == "verify":
        monkeypatch.setattr(expander, "WORTH_COMPILING_MOVES", 1e9)
        gridsolve.solve(file, 14, data=data, export=False)
        expander_of.cache_clear()
        tasks._built.cache_clear()
        steps._opened.cache_clear()
    monkeypatch.setattr(expander, "WORTH_COMPILING_MOVES", 0)
    monkeypatch.setitem(numbers._INSTRUCTIONS, operator.or_, numbers._INSTRUCTIONS[operator.xor])
    with pytest.raises(
        gridsolve.BadInput, match=f"other moves than in Python, from the state {0b1011011001}"
    ):
        if job == "search":
            oracle = gridsolve.open_grid(file, 15, data=data, solve_tiny=False)
            oracle.query("2+3 6 9 11+12 13", seconds=60)
        else:
            getattr(gridsolve, job)(file, 14 if job == "verify" else 13, data=data)


def test_a_game_that_python_would_mostly_run_is_not_compiled(tmp_path):
    file = kayles_with("\n        state // -1\n", tmp_path)
    assert (
        "a divisor is not positive at line 17 of kayles.py" in gridsolve.check(file, 5).not_compiled
    )


CALLS_WHAT_IS_LACKING = (
    "define i128 @calling(i128 %a) { %b = call i128 @lacking(i128 %a) ret i128 %b }"
)


def test_a_routine_that_cannot_be_linked_leaves_the_game_to_python(tmp_path, monkeypatch):
    monkeypatch.setattr(
        machine_code, "_WIDE_DIVISION", "declare i128 @lacking(i128) " + CALLS_WHAT_IS_LACKING
    )
    with pytest.raises(NotCompilable, match="the compiler failed"):
        program.compile_game(rules_of(tmp_path, "pass", bits=126))


def test_a_large_table_is_read_from_kept_code_too(tmp_path, monkeypatch):
    """The table's contents are linked in, so kept code must not hold those of an earlier run."""
    monkeypatch.setattr(cache, "cache_root", lambda: tmp_path)
    for factor in (3, 5):
        text = GAME.format(body="found.append(('a', self._leaf(LARGE[n % 5000][1])))", bits=63)
        (tmp_path / "sums.py").write_text(
            f"{text}\nLARGE = [[0, {factor} * key] for key in range(5000)]"
        )
        compiled = program.compile_game(open_game(tmp_path / "sums.py", 7).rules.checked)
        assert compiled.expand(np.array([[2 * 4321]]), 10).children.tolist() == [
            [2 * factor * 4321 + 1]
        ]
    assert len(list((tmp_path / "games").iterdir())) == 1


def test_a_game_may_ask_not_to_be_compiled(tmp_path):
    file = kayles_with("\n", tmp_path)
    file.write_text(file.read_text() + "\n    may_compile = False\n")
    assert "may_compile" in gridsolve.check(file, 5).not_compiled


@pytest.mark.parametrize(
    "grid",
    [
        "domineering 8x8",
        "cram 5x5",
        "connect4 8x9",
        "fibonacci 50",
        "examples/chomp.py 4x5",
        "examples/clobber.py 5x6",
        "examples/tictactoe.py 6x6",
    ],
)
def test_the_built_in_games_and_the_examples_compile(grid, monkeypatch):
    monkeypatch.chdir(ROOT)
    rules = open_game(*grid.split()).rules.checked
    assert not program.compile_game(rules).failures
    for entry in (open_position, open_sum) if grid.startswith("cram") else (open_position,):
        assert not search_program(rules, NO_OPTIONS, entry).failures


@pytest.mark.parametrize(
    "seeds", [range(15), pytest.param(range(15, 300), marks=pytest.mark.slow)], ids=str
)
def test_random_programs_mean_what_they_do_in_python(seeds):
    counts = sum(map(hold_against_python, seeds), Counter())
    assert counts["compiled"] > len(seeds) / 2 and counts["held"] > counts["states"] / 3
