"""Costly entries pass between machines, and from a stopped proof to its next run."""

import pytest

import gridsolve
from gridsolve.core.amounts import MB
from gridsolve.core.size import Size
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import Node
from gridsolve.search import exchange, splitting, tasks
from gridsolve.search.entries import Costs, size_of
from tests.support.interrupting import stop_proof
from tests.support.machines import prove_on_machines


@pytest.fixture
def eager(monkeypatch):
    """Tasks are short, and everything that waits for time to pass happens at once."""
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 2000)
    for name in ("_SEARCH_PER_HARVEST", "_SEARCH_PER_SAVING", "_SECONDS_BEFORE_SAVING"):
        monkeypatch.setattr(tasks, name, 0)
    for name in ("_SECONDS_BETWEEN_EDITIONS", "_MOST_SECONDS_BETWEEN_SAVES"):
        monkeypatch.setattr(exchange, name, 0)
    monkeypatch.setattr(exchange, "_FEWEST_NODES_TO_SAVE", 2)


def test_a_harvest_is_taken_once_and_spares_another_searcher_the_work():
    game, start = GridGame(Size(5, 5), articulated=True), Node(0, 0, True, 0)
    first, second = game.searcher(16 * MB), game.searcher(16 * MB)
    bound = first.bound(start, 0)
    harvest = first.tables[0].harvest(Costs(to_send=2, to_save=64))
    assert 0 < size_of(harvest.to_save) < size_of(harvest.to_send)
    second.tables[0].take_in(harvest.to_send)
    assert (second.bound(start, 0), second.nodes) == (bound, 0)
    for searcher in (first, second):
        assert size_of(searcher.tables[0].harvest(Costs(2, 2)).to_send) == 0


@pytest.mark.parametrize(
    ("game", "size", "options"),
    [
        ("articulated", "4x5", {}),
        ("straight", "4x4", {"misere": True}),
        ("diagonal", "3x4", {}),
        ("cram", "4x5", {"grundy": True}),
        ("connect4", "4x4", {}),
    ],
    ids=str,
)
def test_machines_that_share_entries_agree_with_the_table(
    game, size, options, data, tmp_path, eager, monkeypatch
):
    solved = tmp_path / "solved"
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 200)
    prove_on_machines(monkeypatch, 3)
    gridsolve.solve(game, size, data=solved, export=False, **options)
    expected = gridsolve.query(game, size, data=solved, **options)
    proof = gridsolve.prove(game, size, margin=True, all_moves=True, data=data, ray=True, **options)

    def values(moves):
        return {one.move: (one.wins, one.margin, one.plies, one.grundy) for one in moves}

    assert values(proof.moves) == values(expected.moves)


@pytest.mark.parametrize("in_store", [False, True])
def test_a_resumed_proof_starts_warm_and_counts_all_its_runs(in_store, tmp_path, eager):
    def resumed_after_a_stop(name, between=lambda entries: None):
        folder = tmp_path / name
        place = {"store": str(folder)} if in_store else {"data": folder}
        stop_proof("articulated", "5x6", nodes=calm.nodes // 2, **place)
        (stopped,) = gridsolve.status(**place)
        entries = folder / "proofs/articulated-5x6/entries"
        between([*entries.iterdir()])
        (proof,) = gridsolve.resume(workers=1, **place)
        assert (proof.winner, proof.nodes_of_all_runs) == (calm.winner, stopped.nodes + proof.nodes)
        assert not entries.exists()
        return proof

    def damage(files):
        for file in files:
            file.write_bytes(file.read_bytes()[:-9] + bytes([255]) * 9)

    calm = gridsolve.prove("articulated", "5x6", workers=1, data=tmp_path / "calm")
    assert calm.nodes_of_all_runs is None
    assert resumed_after_a_stop("warm").nodes < resumed_after_a_stop("cold", damage).nodes


def test_entries_serve_only_their_own_board(data, tmp_path, eager):
    with_hole = "....../....../..#.../....../...... flats"
    expected = gridsolve.prove("articulated", "5x6", with_hole, workers=1, data=tmp_path / "calm")
    stop_proof("articulated", "5x6", nodes=10_000, data=data)
    assert gridsolve.prove("articulated", "5x6", with_hole, workers=1, data=data) == expected
    gridsolve.remove("articulated", "5x6", data=data)
    assert not [*(data / "proofs").iterdir()]
