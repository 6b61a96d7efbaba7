"""A game that misbehaves is told why, and is never called damaged."""

import pytest

import gridsolve
from gridsolve.authoring import expander, probing
from tests.conftest import ROOT

CHOMP = (ROOT / "examples" / "chomp.py").read_text()
COUNTING = """
import random, sys
import gridsolve

class Counting(gridsolve.Rules):
    def __init__(self, top):
        self.top = top

    def roots(self):
        return [0]

    def depth(self, state):
        return state

    def moves(self, state):
        return [(str(step), state + step) for step in (1, 2) if state + step <= self.top]

    {}
"""
MOVES = "def moves(self, state): "


def game_with(code, folder):
    (folder / "mine.py").write_text(COUNTING.format(code.replace("; def", "\n    def")))
    return folder / "mine.py"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (MOVES + "sys.exit('bad state')", r"line 18: it called sys.exit\('bad state'\)"),
        (MOVES + "sys.exit()", r"sys.exit\(\)"),
        ("def __init__(self, top): sys.exit(3)", r"sys.exit\(3\)"),
        (MOVES + "return [('on', state + 1)]", "never to end"),
        (MOVES + "return [('on', state + 1), ('end', 2**40)] * (state < 2**40)", "never to end"),
        (MOVES + "return [('on', (state + 1) % 3)]", "must increase `depth`"),
        (MOVES + "return [('on', 2 * state + 1)]", "state_bits"),
        (MOVES + "return iter(lambda: ('on', 1), None)", "more than 1,000,000 moves"),
        (MOVES + "return [('on', state + 1.0)] * (state < 5)", "gave 1.0, a float"),
        (MOVES + "return [('on', -1)]", "gave -1.* never negative"),
        (MOVES + "return [(1, state + 1)] * (state < 5)", "name is the int 1"),
        (MOVES + "return [state + 1]", "a name and a state"),
        (MOVES + "return [('on', state + random.randint(1, 9))] * (state < 200)", "nothing random"),
        ("version = '1.0'", "`version` must be an int"),
        ("version = 20261225", "`version` must be an int from 1 to 32767"),
        ("states = 'many'", "`states` must be"),
        ("shards_per_depth = 0", "`shards_per_depth` must be"),
        ("state_bits = 129", "`state_bits` must be an int from 1 to 128"),
        ("players = 'ab'", "tuple of names"),
        ("players = ('a', 'b')", "does not pass the turn"),
        (
            "players = ('a', 'b'); def to_move(self, state): return state % 2",
            "does not pass the turn",
        ),
        ("players = ('a', 'b'); def to_move(self, state): return 2", "`to_move` gave 2"),
        ("def roots(self): return []", "at least one root"),
        ("def roots(self): return [0.5]", "`roots` gave 0.5"),
        ("def depth(self, state): return state / 2", "`depth` gave"),
        ("def final_result(self, state): return 'draw'", "`final_result` gave 'draw'"),
        ("def final_score(self, state): return 1", "must name its two `players`"),
        ("def expand(self, states): return states[:0], states[:0]", "`expand` disagrees"),
    ],
)
def test_solve_and_plan_refuse_it(code, message, tmp_path, data, monkeypatch):
    monkeypatch.setattr(probing, "_LONGEST_GAME", 1000)
    for attempt in (gridsolve.plan, lambda *grid: gridsolve.solve(*grid, data=data)):
        with pytest.raises(gridsolve.BadInput, match=message):
            attempt(game_with(code, tmp_path), 9)
    assert gridsolve.status(data=data) == []


def test_an_exit_is_exit_2(tmp_path, cli):
    assert "sys.exit()" in cli("solve", game_with(MOVES + "sys.exit()", tmp_path), 9, code=2).stderr


@pytest.mark.parametrize(
    ("size", "message"),
    [(1, "line 15: ZeroDivisionError"), (2, "does not pass the turn"), (3, "is no deeper")],
)
def test_a_rare_mistake_is_caught_in_compiled_code_too(size, message, tmp_path, data, monkeypatch):
    """Random games from the start never meet it, since only the last root leads there."""
    monkeypatch.setattr(expander, "WORTH_COMPILING_MOVES", 0)
    (tmp_path / "mine.py").write_text(
        """import gridsolve
class Rare(gridsolve.Rules):
    players, states = ("a", "b"), 20
    def __init__(self, mistake):
        self.divisor, self.step = int(mistake != 1), {1: 1, 2: 2, 3: -1}[mistake]
    def roots(self):
        return [0, 1, 100]
    def depth(self, state):
        return state
    def to_move(self, state):
        return state & 1
    def moves(self, state):
        if state != 100:
            return [("on", state + 1)] if state < 9 else []
        return [("on", state // self.divisor + self.step)]
"""
    )
    with pytest.raises(gridsolve.BadInput, match=message):
        gridsolve.solve(tmp_path / "mine.py", size, data=data)


def test_a_parsed_state_is_checked_and_need_not_be_reachable(tmp_path, data):
    code = (
        "def roots(self): return [4]; def parse(self, text): return int(text); "
        "def format(self, s): return str(s)"
    )
    file = game_with(
        code + "; def moves(self, s): return [(str(n), s + n) for n in (1, 2) if s + n < 9.5]",
        tmp_path,
    )
    with pytest.raises(gridsolve.BadInput, match=r"`parse` gave -3.* never negative"):
        gridsolve.query(file, 9, "-3", data=data)
    answer = gridsolve.query(file, 9, "0", data=data)
    assert (answer.wins, answer.plies, answer.method) == (False, 6, "search")
    with pytest.raises(gridsolve.NotSolved, match="lacks"):
        gridsolve.open_table(file, 9, data=data).lookup(["0"])


@pytest.mark.parametrize(
    "call", ["solve", "query", "plan", "check", "verify", "open_table", "remove"]
)
def test_a_class_that_is_no_game_is_explained(call):
    with pytest.raises(gridsolve.BadInput, match=r"Mine is not a subclass of gridsolve\.Rules"):
        getattr(gridsolve, call)(type("Mine", (), {}), "3x3")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return [(1 << len(self.squares)) - 1]", "return [1 // 0]", "line 15: ZeroDivisionError"),
        ("def depth(", "def depth((", r"line \d+: SyntaxError"),
        ("(gridsolve.Rules)", "", "one subclass of gridsolve.Rules"),
        ("{row + 1}", "", "same name|not read back"),
        (
            "    def roots",
            "    def canonical(self, state):\n        return state & ~4\n\n    def roots",
            "canonical",
        ),
    ],
)
def test_check_names_a_mistake(old, new, message, tmp_path):
    (tmp_path / "mine.py").write_text(CHOMP.replace(old, new))
    with pytest.raises(gridsolve.BadInput, match=message):
        gridsolve.check(tmp_path / "mine.py", "3x3")


def test_a_move_that_keeps_its_depth_is_named_with_its_position(tmp_path, data):
    moves = "return [('on', state + 1)] * (state < 9) + [('stay', state)] * (state == 3)"
    with pytest.raises(
        gridsolve.BadInput, match=r"the move 'stay' in the position 'on on on'.* is no deeper"
    ):
        gridsolve.solve(game_with(MOVES + moves, tmp_path), 9, data=data)


@pytest.mark.parametrize("job", ["solve", "plan", "query", "search"])
def test_a_canonical_that_merges_too_much_is_refused_by_every_job(job, tmp_path, data):
    file = game_with("def canonical(self, state): return 9 if state == 8 else state", tmp_path)
    jobs = {
        "solve": lambda: gridsolve.solve(file, 9, data=data),
        "plan": lambda: gridsolve.plan(file, 9),
        "query": lambda: gridsolve.query(file, 9, data=data),
        "search": lambda: gridsolve.open_grid(file, 9, data=data, solve_tiny=False).query(),
    }
    with pytest.raises(
        gridsolve.BadInput, match=r"`canonical` takes the position .* the state 8, to the state 9"
    ):
        jobs[job]()
    assert gridsolve.status(data=data) == []


NIM = """
import gridsolve

class Nim(gridsolve.Rules):
    "One heap. Any number may be taken, so all win at once but one stone in misère play."
    def __init__(self, heap):
        self.heap = heap
    def roots(self):
        return [self.heap]
    def depth(self, state):
        return self.heap - state
    def moves(self, state):
        return [(str(state - left), left) for left in range(state)]
    def canonical(self, state):
        return 1 if state == 2 else state
"""


def test_canonical_is_held_to_the_kind_of_play_that_was_asked_for(tmp_path, data):
    (tmp_path / "nim.py").write_text(NIM)
    assert gridsolve.solve(tmp_path / "nim.py", 6, data=data, export=False).plies == 1
    for option in ("misere", "grundy"):
        with pytest.raises(gridsolve.BadInput, match="different values"):
            gridsolve.solve(tmp_path / "nim.py", 6, data=data, **{option: True})
