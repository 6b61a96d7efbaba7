"""A wrong argument to the public API raises BadInput, which names the cause."""

import inspect
import pickle

import numpy as np
import pytest

import gridsolve
from gridsolve import BadInput

PUBLIC = [getattr(gridsolve, name) for name in gridsolve.__all__ if name != "to_json"]
FUNCTIONS = [one for one in PUBLIC if inspect.isfunction(one)]
SOUND = {
    "agent": lambda board: board.legal_moves[0],
    "game": "straight",
    "games": ["straight"],
    "size": "2x2",
    "sizes": ["2x2"],
    "positions": [""],
    "piles": "3,5",
    "config": "plan.toml",
    "spiel_game": gridsolve.openspiel_game("straight", "2x2"),
    "store": "store",
    "file": "picture.svg",
}


def parameters(function):
    return inspect.signature(function).parameters


def required(function):
    return {
        name: SOUND[name] for name, one in parameters(function).items() if one.default is one.empty
    }


@pytest.fixture(autouse=True)
def _nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_argument_of_the_wrong_type_is_named(function):
    for name in parameters(function):
        cause = f"`{name}` must be .*, not object"
        with pytest.raises(BadInput, match=cause):
            function(**required(function) | {name: object()})
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(
    "function",
    [one for one in FUNCTIONS if "size" in parameters(one) and one is not gridsolve.export],
    ids=lambda function: function.__name__,
)
def test_a_range_where_one_size_is_wanted(function):
    with pytest.raises(BadInput, match="is a range"):
        function(**required(function) | {"game": "straight", "size": "2..4"})


def test_the_methods_of_an_oracle_and_a_table(solved):
    oracle, table = (
        gridsolve.open_grid("straight", 2, data=solved),
        gridsolve.open_table("straight", 2, data=solved),
    )
    for method in (oracle.assess, oracle.query, oracle.board, table.query, table.board):
        with pytest.raises(BadInput, match=r"must be text.*not list"):
            method(["a1-b1"])
        with pytest.raises(BadInput, match="`first`"):
            method(first=1)
    for method in (oracle.query_many, table.query_many, table.lookup):
        for wrong in ("a1-b1", 5):
            with pytest.raises(BadInput, match="list"):
                method(wrong)
    assert [type(one) for one in table.query_many([None, ""])] == [BadInput, gridsolve.Answer]
    with pytest.raises(BadInput, match="`file`"):
        table.plot(None)


def test_numbers_and_lists_of_other_kinds_are_taken(solved):
    def sizes(given):
        return [one.size for one in gridsolve.solve_all("straight", given, data=solved, export=0)]

    assert sizes(np.arange(2, 4)) == sizes(range(2, 4)) == sizes("2..3") == ["2x2", "3x3"]
    assert gridsolve.query("straight", np.int64(2), seconds=1, data=solved).wins
    with pytest.raises(BadInput, match=r"`sizes\[1\]`"):
        sizes([2, None])
