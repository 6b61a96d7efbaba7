"""Shards, memory and estimates of games written against `Rules`."""

import textwrap

import pytest

import gridsolve
from gridsolve.games.registry import open_game
from gridsolve.tables.general import kernel
from tests.conftest import ROOT

TICTACTOE = ROOT / "examples" / "tictactoe.py"


def test_a_solve_that_may_keep_nothing_gives_the_same_table(tmp_path, monkeypatch):
    whole = gridsolve.solve("cram", "4x5", grundy=True, data=tmp_path / "a", export=False)
    monkeypatch.setattr(kernel, "private_bytes", lambda: 2000)
    monkeypatch.setattr(kernel, "MOVES_AT_ONCE", 1)
    monkeypatch.setattr(kernel, "_EXITS_PER_STATE", 1)
    assert (
        gridsolve.solve("cram", "4x5", grundy=True, encoding=3, data=tmp_path, export=False).digest
        == whole.digest
    )


def test_a_games_own_groups_change_no_value(tmp_path):
    grouped = (
        TICTACTOE.read_text() + "\n    def shard_group(self, state):\n        return state & 3\n"
    )
    (tmp_path / "grouped.py").write_text(grouped)
    plain, split = (
        gridsolve.solve(game, 3, data=tmp_path, export=False)
        for game in (TICTACTOE, tmp_path / "grouped.py")
    )
    assert (plain.states, plain.result, plain.digest) == (5478, "draw", split.digest)
    assert split.parallelism > plain.parallelism


def test_a_game_that_keeps_its_work_on_self_is_safe_among_threads(tmp_path):
    scratching = """
    def moves(self, state):
        self.current = state
        state % 50 or time.sleep(0.001)
        return self.plain_moves(self.current)
"""
    plain = TICTACTOE.read_text().replace("import gridsolve", "import gridsolve, time")
    plain = plain.replace("def moves(", "def plain_moves(") + scratching
    (tmp_path / "mine.py").write_text(plain)
    solved = gridsolve.solve(
        tmp_path / "mine.py", 3, encoding=3, workers=2, ray=False, data=tmp_path, export=False
    )
    assert solved.digest == gridsolve.solve(TICTACTOE, 3, data=tmp_path, export=False).digest


def test_a_wide_game_is_split_for_several_workers():
    assert open_game("domineering", "5x6").new_encoding().estimate().parallel_tasks >= 4
    assert open_game("domineering", "3x4").new_encoding().version == 1


def test_a_game_with_its_own_array_code_runs_by_it(tmp_path, data, caplog):
    arrays = """
        def moves(self, state):
            return list(map(tuple, super().moves(state)))

        def expand(self, states):
            limits = states & 0xFFFF
            parents = np.repeat(np.arange(len(states)), limits)
            taken = np.arange(1, len(parents) + 1) - np.repeat(np.cumsum(limits) - limits, limits)
            left = np.repeat(states >> 16, limits) - taken
            return parents[::-1], (left << 16 | np.minimum(2 * taken, left))[::-1]
    """
    top = "import numpy as np\nfrom gridsolve.games import fibonacci\n"
    top += "class Mine(fibonacci.FibonacciNim):\n    may_compile = False"
    (tmp_path / "mine.py").write_text(top + textwrap.indent(textwrap.dedent(arrays), "    "))
    mine, built_in = (
        gridsolve.solve(game, 260, data=data, export=False)
        for game in (tmp_path / "mine.py", "fibonacci")
    )
    assert mine.digest == built_in.digest
    assert "runs by its own `expand`" in caplog.text


@pytest.mark.parametrize(
    ("game", "size", "states"),
    [
        ("connect4", "4x5", 3_945_711 / 2),
        ("connect4", "5x6", 2_818_972_642 / 2),
        ("domineering", "5x6", 2_962_005),
    ],
)
def test_the_range_of_a_plan_holds(game, size, states):
    estimate = open_game(game, size).new_encoding().closest_estimate()
    assert (
        estimate.states / estimate.uncertainty <= states <= estimate.states * estimate.uncertainty
    )
    assert estimate.uncertainty < (3 if states < 1e7 else 30)


def test_a_small_game_is_counted_exactly():
    estimate = open_game(TICTACTOE, 3).new_encoding().estimate()
    assert (estimate.states, estimate.uncertainty) == (5478, 1)


@pytest.mark.parametrize(
    ("game", "size", "states"),
    [(ROOT / "examples/clobber.py", "3x6", 3_408_147), ("domineering", "5x6", 2_962_005)],
)
def test_a_tenth_of_the_discovery_tells_the_size(game, size, states, data):
    def stop(report):
        if report.done > states / 10:
            totals.append(report.total)
            raise KeyboardInterrupt

    totals = []
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("gridsolve.runtime.progress._PAUSE_SECONDS", 0)
        gridsolve.solve(game, size, workers=1, data=data, export=False, progress=stop)
    planned = gridsolve.plan(game, size, data=data)
    assert states / 2 < planned.states < 2 * states
    assert totals == [pytest.approx(planned.states, abs=1)]
    assert planned.states_low < states < planned.states_high < 6 * planned.states_low
