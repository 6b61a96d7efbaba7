"""A class is a game: chosen in a file, or handed over from a module, a script or a notebook."""

import importlib
import json
import linecache
import subprocess
import sys
from pathlib import Path

import pytest

import gridsolve
from gridsolve import BadInput
from gridsolve.api.arguments import named

TAKING = """
import gridsolve

MOST = 2

class Taking(gridsolve.Rules):
    def __init__(self, pile, *, extra=0):
        self.pile, self.extra = pile, extra

    def takes(self):
        return range(1, MOST + self.extra + 1)

    def roots(self):
        return [self.pile]

    def moves(self, state):
        for take in self.takes():
            if take <= state:
                yield str(take), state - take

    def depth(self, state):
        return self.pile - state
"""
GREEDY = """
class Greedy(Taking):
    def takes(self):
        return range(1, 4)
"""


def most_taken(game, **options):
    """With takes up to k, the piles that lose are the multiples of k + 1."""
    piles = range(1, 10)
    return next(pile for pile in piles if not gridsolve.query(game, pile, **options).wins) - 1


@pytest.fixture
def notebook(monkeypatch):
    """Runs cells in one namespace, and keeps their text where IPython does."""

    class Notebook(dict):
        def run(self, text, keeps_source=True):
            name = f"/no/such/kernel/{len(linecache.cache)}-{id(self)}-{hash(text)}.py"
            if keeps_source:
                monkeypatch.setitem(linecache.cache, name, (0, None, text.splitlines(True), name))
            exec(compile(text, name, "exec"), self)
            return self

    return lambda: Notebook(__name__="__main__")


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a module of the user's, and imports it."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def write(name, text):
        (tmp_path / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        names.append(name)
        return importlib.import_module(name)

    yield write
    for name in names:
        del sys.modules[name]


def test_each_class_of_a_file_is_a_game_of_its_own(tmp_path, cli):
    file = tmp_path / "games.py"
    file.write_text(TAKING + GREEDY)
    assert [most_taken(f"{file}:{name}") for name in ("Taking", "Greedy")] == [2, 3]
    assert most_taken(f"{file}:Taking", params={"extra": 2}) == 4

    solved = cli("solve", "games.py:Greedy", "40", "--json", cwd=tmp_path).objects[0]
    assert solved["game"] == "greedy"
    assert gridsolve.verify(f"{file}:Greedy", 40).digest == solved["digest"]
    assert gridsolve.prove(f"{file}:Taking", 40).wins
    assert [one.kind for one in gridsolve.remove(f"{file}:Greedy", 40)] == ["table"]
    assert [one.kind for one in gridsolve.status(f"{file}:Taking", 40)] == ["proof"]

    assert "Choose one, as in games.py:Greedy" in cli("query", file, "5", code=2).stderr
    with pytest.raises(BadInput, match=r"called Other\. It has Taking, Greedy"):
        gridsolve.query(f"{file}:Other", 5)


def test_classes_whose_names_differ_only_in_case_share_no_table(tmp_path):
    file = tmp_path / "games.py"
    file.write_text(TAKING + GREEDY.replace("Greedy", "TAKING"))
    assert [most_taken(f"{file}:{name}") for name in ("Taking", "TAKING")] == [2, 3]


def test_a_stopped_range_of_a_class_is_resumed(tmp_path):
    file = tmp_path / "games.py"
    file.write_text(TAKING + GREEDY)
    sizes = gridsolve.solve_all(f"{file}:Greedy", ["7", "8"], export=False)
    next(sizes)
    sizes.close()
    assert not list(gridsolve.resume(f"{file}:Taking"))
    assert [(one.game, one.size) for one in gridsolve.resume()] == [("greedy", "8")]


def test_a_modules_class_shares_the_tables_of_its_file(module):
    mine = module("my_game", TAKING)
    solved = gridsolve.solve(mine.Taking, 30, export=False)
    assert solved.game == "my_game"
    for game in (mine.__file__, f"{mine.__file__}:Taking"):
        assert gridsolve.open_table(game, 30, solve_tiny=False).digest == solved.digest


def test_a_class_that_is_no_longer_what_its_file_says_is_taken_as_it_is(module):
    mine = module("my_game", TAKING)
    assert most_taken(mine.Taking) == 2
    mine.MOST = 3
    assert most_taken(mine.Taking) == 3
    mine.MOST = 2

    Path(mine.__file__).write_text(TAKING.replace("self.extra + 1", "self.extra + 3  "))
    assert (most_taken(mine.Taking), most_taken(mine.__file__)) == (2, 4)
    assert most_taken(importlib.reload(mine).Taking) == 4

    mine.Taking.takes = lambda self: [1]
    assert most_taken(mine.Taking) == 1


def test_a_changed_module_beside_a_class_is_never_read_from_its_file(module):
    settings = module("settings", "MOST = 2")
    uses = {
        "kept": ("settings = settings", "self.settings.MOST"),
        "computed": ("pass", "getattr(settings, 'most'.upper(), 9)"),
        "imported": ("def most(self):\n        import settings\n        return 2", "self.most()"),
    }
    games = {}
    for name, (member, most) in uses.items():
        text = TAKING.replace("MOST = 2", "import settings").replace("MOST", most)
        games[name] = module(name, f"{text}\n    {member}\n").Taking
    settings.MOST = 3
    assert most_taken(games["kept"]) == most_taken(games["computed"]) == 3
    with pytest.raises(BadInput, match=r"imports your module settings.*imported\.py:Taking"):
        most_taken(games["imported"])


def test_two_moves_are_not_taken_for_the_one_that_does_as_much(notebook):
    with pytest.raises(BadInput, match="not a legal move"):
        gridsolve.board(notebook().run(TAKING)["Taking"], 9).play("1 1")


@pytest.mark.parametrize("keeps_source", [True, False])
def test_a_redefined_class_never_gets_the_old_ones_answers(notebook, keeps_source):
    cells = notebook().run(TAKING, keeps_source)
    first, board = cells["Taking"], gridsolve.board(cells["Taking"], 9)
    assert most_taken(first) == 2
    cells.run(TAKING.replace("MOST + ", "MOST + 1 + "), keeps_source)
    assert (most_taken(cells["Taking"]), most_taken(first)) == (3, 2)
    cells.run("MOST = 4")
    assert (most_taken(cells["Taking"]), most_taken(first)) == (5, 4)
    cells.run(GREEDY.replace("Greedy", "Taking"), keeps_source)
    assert most_taken(cells["Taking"]) == 3
    assert not gridsolve.prove(cells["Taking"], 8).wins
    assert not gridsolve.query(board).wins  # A board keeps the game that it was made from.


WAYS_TO_TAKE_THREE = {
    "a helper and a default": """
def limit(step=MOST + 1): return step
MOST = 7
class Game(Taking):
    def takes(self): return range(1, limit() + 1)
""",
    "super and a private name": """
class Game(Taking):
    __more = 3
    def takes(self): return [*super().takes(), self.__more]
""",
    "a factory": """
def make(MOST):
    class Game(Taking):
        def takes(self): return [*super().takes(), MOST]
    return Game
Game = make(3)
""",
    "decorators": """
import functools
def one_more(function):
    @functools.wraps(function)
    def wrapper(*arguments): return function(*arguments) + 1
    return wrapper
@functools.cache
def count(n): return n and count(n - 1) + 1
class Game(Taking):
    @staticmethod
    @one_more
    def one(): return 0
    @classmethod
    @one_more
    def two(cls): return 1
    @property
    def three(self): return count(3)
    @functools.cached_property
    def listed(self): return [self.one(), self.two(), self.three]
    def takes(self): return self.listed
""",
    "data of many types": """
import collections, dataclasses, enum, fractions, re, typing
import numpy as np
class Take(enum.IntEnum):
    ONE = 1
    def twice(self): return 2 * self
class Pair(typing.NamedTuple):
    low: int
    high: int = 3
    def top(self): return self.high
@dataclasses.dataclass(frozen=True)
class Box:
    content: list = dataclasses.field(default_factory=list)
ODD = [float("inf"), b"x", range(3), fractions.Fraction(1, 2), re.compile("a"), {"b", "a"}, np.sqrt]
TABLE = collections.defaultdict(list, one=[np.array([1, 9]), Take.ONE, Box([Pair(0)])])
class Game(Taking):
    def takes(self):
        array, one, box = TABLE["one"]
        assert Box().content == [] and ODD[3] * 2 == len(ODD[1]) and ODD[-1](4) == 2
        return [int(array[0]), one.twice(), box.content[0].top()]
""",
    "one list in two places": """
ROWS = [[1]] * 2
class Game(Taking):
    def takes(self):
        ROWS[0][:] = 1, 2, 3
        return ROWS[1]
""",
    "members that hide globals": """
low, high = [1], [2, 3]
first, second = low, high
class Game(Taking):
    low, high = second, first
    def takes(self, rest=first): return self.low[:1] + self.high + high[1:] + rest[1:]
""",
    "a lambda and a shadowed built-in": """
counted, range = range, lambda *_: [1, 2]
class Game(Taking):
    takes = lambda self: [*range(), *counted(3, 4)]
""",
    "a method and an inner class named like globals": """
import enum, typing
Count = typing.NewType("Count", int)
HUGE, SMALL = (1 << 20000) + 3, set([9, 1])
def takes(): return [1, 2]
class Game(Taking, typing.Generic[typing.AnyStr]):
    "3"
    class More(enum.IntEnum):
        NONE = 0
    most = property(lambda self: Count(HUGE % 4), lambda self, most: None)
    def takes(self):
        assert self.most == int(self.__doc__) and [*SMALL] == [9, 1]
        return [*takes(), self.most + self.More.NONE]
""",
    "a keyword of the class": """
class Base(Taking):
    def __init_subclass__(cls, most=1): cls.most = most
    def __init__(self, pile, **others): super().__init__(pile, **others)
class Game(Base, most=3):
    def takes(self): return range(1, self.most + 1)
""",
    "a module that is passed around": """
import settings
settings.MOST, settings.LEAST = 3, 1
class Game(Taking):
    kept = settings
    def takes(self): return range(getattr(self.kept, "LEAST", 2), self.kept.MOST + 1)
""",
    "a module of the user's": """
import settings
settings.MOST = 3
class Game(Taking):
    def takes(self): return [*super().takes(), settings.most()]
""",
}


@pytest.mark.parametrize("way", WAYS_TO_TAKE_THREE)
def test_a_snapshot_plays_as_the_live_class_does(way, notebook, module):
    module("settings", "MOST = 9\ndef most(): return MOST\n")
    games = [notebook().run(TAKING).run(WAYS_TO_TAKE_THREE[way])["Game"] for _ in range(2)]
    assert named(games[0]) == named(games[1])
    moves = gridsolve.board(games[0], 9).legal_moves
    assert [*moves] == [name for name, _ in games[0](9).moves(9)]
    assert sorted(moves) == ["1", "2", "3"]


def test_a_class_of_a_test_is_a_game():
    class Countdown(gridsolve.Rules):
        def __init__(self, pile):
            assert pile > 0
            self.pile = pile

        def roots(self):
            return [self.pile]

        def moves(self, state):
            return [("down", state - 1)] if state else []

        def depth(self, state):
            return self.pile - state

    assert gridsolve.query(Countdown, 5).plies == 5


def test_a_notebooks_class_is_compiled(notebook):
    assert gridsolve.check(notebook().run(TAKING).run(GREEDY)["Greedy"], 20).not_compiled is None


def test_the_environment_counts_for_a_class_too(notebook, monkeypatch):
    reading = TAKING.replace("MOST + self", "int(environ['MOST']) + self")
    game = notebook().run(f"from os import environ\n{reading}")["Taking"]
    for most in (2, 3):
        monkeypatch.setenv("MOST", str(most))
        assert most_taken(game) == most


@pytest.mark.parametrize(
    "cell, cause",
    [
        (
            "import threading\nMOST = threading.Lock()",
            "in `MOST`, a value of type lock cannot be saved",
        ),
        ("MOST = []\nMOST.append(MOST)", "in `MOST`, a value contains itself"),
        ("Taking.takes = lambda self: globals().get('MOST')", "`takes` calls `globals`"),
        ("MOST = bytes(1 << 20)", "over 1 MiB"),
        ("Taking = dict", "not a subclass of gridsolve.Rules"),
        ("Taking = Taking(3)", "`game` must be text or a path or a class, not Taking"),
    ],
)
def test_what_cannot_be_a_game_is_refused_by_name(notebook, cell, cause):
    with pytest.raises(BadInput, match=cause):
        gridsolve.solve(notebook().run(TAKING).run(cell)["Taking"], 5)


def test_a_scripts_class_is_one_game_in_every_run_and_on_ray(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        TAKING.replace("MOST = 2", "MOST = 2\nWORDS = {'a', 'b', 'c', 'd'}").replace(
            "str(take)", "min(WORDS) + str(take)"
        )
        + "import json, sys\n"
        "earlier = len(gridsolve.status(Taking, 50))\n"
        "solved = gridsolve.solve(Taking, 50, ray=not earlier, workers=1, export=False)\n"
        "print(json.dumps([earlier, solved.states, solved.digest]))\n"
    )
    first, second = (
        json.loads(subprocess.check_output([sys.executable, script], timeout=200)) for _ in range(2)
    )
    assert (first[:2], second) == ([0, 51], [1, *first[1:]])
