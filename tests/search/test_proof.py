"""The search against the tables, with which it shares no code but the plain rules."""

import random
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.core.size import parse_size
from gridsolve.datasets.sources import shipped_catalog
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import VARIANTS
from gridsolve.games.flats.search import plain
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import GridSearcher
from gridsolve.search import splitting
from gridsolve.search.pots.pruning import Pruning
from tests.support.brute_force import SlowGame
from tests.support.interrupting import stop_proof

GRIDS = [("straight", "5x6"), ("straight", "3x8"), ("articulated", "4x5"), ("articulated", "6x3")]


def disagreements(game, size, rules, games, solved, region=None):
    gridsolve.solve(game, size, data=solved, export=False, ray=False)
    slow, dice, start = (
        SlowGame(game, *parse_size(size)),
        random.Random(rules.value),
        Board.empty(parse_size(size), VARIANTS[game]),
    )
    # With few rules, the first plies would take too long.
    texts = [
        text
        for _ in range(games)
        for _, text in slow.random_game(dice)[0 if rules == Pruning.ALL else 5 :]
    ]
    searcher, wrong = (
        GridSearcher(start.size, game == "articulated", 1 << 22, pruning=rules, region=region),
        [],
    )
    for text, margin in zip(
        texts,
        gridsolve.open_table(game, size, data=solved).lookup(texts).margin.tolist(),
        strict=True,
    ):
        board = start.play(text)
        node = Node(*board.dots, board.compensation_left, board.mover)
        if (searcher.at_least(node, margin), searcher.at_least(node, margin + 1)) != (True, False):
            wrong.append(text)
    assert len(texts) >= 3 * games
    return wrong


@pytest.mark.parametrize(("game", "size"), GRIDS)
def test_thousands_of_random_positions(game, size, solved):
    assert disagreements(game, size, Pruning.ALL, 100, solved) == []


@pytest.mark.parametrize("rule", list(Pruning))
@pytest.mark.parametrize(("game", "size"), GRIDS[::2])
def test_each_pruning_rule(game, size, rule, solved):
    assert disagreements(game, size, rule | Pruning.TABLE, 30, solved) == []


@pytest.mark.parametrize(
    ("game", "size", "region"), [(*GRIDS[0], 6), (*GRIDS[0], 22), (*GRIDS[2], 3), (*GRIDS[2], 9)]
)
def test_the_smallest_and_largest_regions(game, size, region, solved):
    assert disagreements(game, size, Pruning.ALL, 15, solved, region) == []


def test_every_published_table_has_the_margin_and_first_moves_that_search_finds(data):
    outcomes = [one.outcome for one in gridsolve.published(shipped_catalog())]
    provable = [one for one in outcomes if one.game in ("straight", "articulated")]
    tables = [one for one in provable if one.method == "table" and one.margin is not None]
    assert len(tables) > 50
    for outcome in tables:
        proved = gridsolve.prove(outcome.game, outcome.size, margin=True, data=data)
        assert (proved.winner, proved.margin) == (outcome.winner, outcome.margin), outcome
        assert proved.move in (outcome.winning_moves or (None,)), outcome


@pytest.mark.parametrize("position", ["", "a1-b1", "b2-c2 a3-a4 b2-b3"])
def test_all_moves_are_those_of_query(position, data, solved):
    proved = gridsolve.prove("articulated", 4, position, margin=True, all_moves=True, data=data)
    answer = gridsolve.query("articulated", 4, position, data=solved)
    assert [(m.move, m.wins, m.margin) for m in proved.moves] == [
        (m.move, m.wins, m.margin) for m in answer.moves
    ]


def test_a_split_proof_resumes_and_is_kept(data, tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 500)
    calm = gridsolve.prove("articulated", "5x6", margin=True, workers=1, data=tmp_path / "calm")

    def stop(report):
        if report.done > calm.nodes // 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gridsolve.prove("articulated", "5x6", margin=True, workers=1, data=data, progress=stop)
    (status,) = gridsolve.status(data=data)
    assert (status.kind, status.state, status.shards > 10) == ("proof", "interrupted", True)
    (resumed,) = gridsolve.resume(data=data, workers=2, ray=False)
    assert (resumed.winner, resumed.margin) == (calm.winner, calm.margin)
    assert gridsolve.prove("articulated", "5x6", margin=True, data=data).nodes == 0
    (outcome,) = gridsolve.outcomes("articulated", data=data, published=False)
    assert (outcome.method, outcome.margin) == ("search", calm.margin)


def test_damaged_proofs_are_refused(data):
    gridsolve.prove("straight", 4, data=data)
    file = data / "proofs" / "straight-4x4" / "table.lmdb"
    file.write_bytes(file.read_bytes()[:9000])
    with pytest.raises(gridsolve.Damaged, match="remove straight 4x4 --proofs"):
        gridsolve.prove("straight", 4, data=data)


def test_the_kept_move_keeps_the_kept_margin(data):
    def kept_move():
        (outcome,) = gridsolve.outcomes("straight", data=data, published=False)
        return outcome.winning_moves[0]

    listed = gridsolve.prove("straight", 4, margin=True, all_moves=True, data=data)
    best = {move.move for move in listed.moves if move.margin == listed.margin}
    assert "a1-b1" not in best
    for options in ({}, {"all_moves": True}, {"margin": True}):
        assert {gridsolve.prove("straight", 4, data=data, **options).move, kept_move()} <= best
    gridsolve.remove("straight", 4, data=data)
    for options in ({"all_moves": True}, {"margin": True}, {}):
        gridsolve.prove("straight", 4, data=data, **options)
    assert kept_move() in best


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(
    ("game", "size", "margin"), [("straight", "5x5", 1), ("articulated", "4x5", -1)]
)
def test_splitting_to_the_last_node_changes_no_answer(
    game, size, margin, workers, data, monkeypatch
):
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 5)
    monkeypatch.setattr(plain, "MOST_NODES", 0)
    assert gridsolve.prove(game, size, margin=True, workers=workers, data=data).margin == margin
    assert gridsolve.status(data=data)[0].shards > 50


def test_the_outcome_has_the_cost_of_all_runs(data, tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 500)
    stop_proof("articulated", "5x6", nodes=2000, data=data)
    proof = gridsolve.prove("articulated", "5x6", workers=1, data=data)
    gridsolve.prove("articulated", "5x6", data=data)  # Asking again costs nothing.
    (outcome,) = gridsolve.outcomes("articulated", data=data, published=False)
    assert outcome.search_nodes == proof.nodes_of_all_runs > proof.nodes
    assert outcome.search_seconds == proof.seconds_of_all_runs
    gridsolve.export("articulated", "5x6", out=tmp_path / "out", data=data, only=["outcomes"])
    (file,) = (tmp_path / "out").glob("outcomes/*/*/*.parquet")
    assert pq.ParquetFile(file).read()["search_nodes"].to_pylist() == [outcome.search_nodes]


def test_a_proof_with_holes_is_kept_apart_from_the_whole_grid(data):
    narrowed = "...#/...#/...# flats"
    assert (
        gridsolve.prove("straight", "3x4", narrowed, margin=True, data=data).margin == 3
    )  # as 3x3
    assert gridsolve.prove("straight", "3x4", margin=True, data=data).margin == 4
    assert gridsolve.prove("straight", "3x4", narrowed, margin=True, data=data).nodes == 0


def test_masks_past_64_bits_are_split_kept_and_read(data, monkeypatch):
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 20)
    small = gridsolve.prove("straight", "5x5", "b2-c2", margin=True, all_moves=True, data=data)
    diagram = (
        "/".join(["######....."] * 3 + ["######.FF..", "######....."] + ["#" * 11] * 6) + " steeps"
    )
    large = gridsolve.prove("straight", "11x11", diagram, margin=True, all_moves=True, data=data)
    assert [move.margin for move in large.moves] == [move.margin for move in small.moves]
    assert (
        gridsolve.query("straight", "11x11", diagram, search=False, data=data).margin
        == small.margin
    )


def test_query_answers_from_kept_proofs(data):
    position = "c3-d3 a1-a2 e5-f5 f1-f2 b5-c5 d1-d2"
    with pytest.raises(gridsolve.NotSolved):
        gridsolve.query("straight", "6x7", position, search=False, data=data)
    winner = gridsolve.prove("straight", "6x7", position, data=data).winner
    with pytest.raises(gridsolve.OutOfTime, match=f"{winner.title()} wins"):
        gridsolve.query("straight", "6x7", position, search=False, data=data)
    proved = gridsolve.prove("straight", "6x7", position, margin=True, all_moves=True, data=data)
    answer = gridsolve.query("straight", "6x7", position, search=False, data=data)
    assert [(m.move, m.margin) for m in answer.moves] == [(m.move, m.margin) for m in proved.moves]


def test_ranges_and_batches(cli, data):
    proofs = cli(
        "prove", "straight", "2..3x2..3", "4", "--margin", "--json", "--data", data
    ).objects
    assert [(one["size"], one["margin"]) for one in proofs] == [
        ("2x2", 2),
        ("2x3", 1),
        ("3x2", 3),
        ("3x3", 3),
        ("4x4", 2),
    ]
    lines = "b2-c2\n# a comment\nz9-z8\nb1-c1\n"
    batch = cli(
        "prove", "straight", "4", "--batch", "-", "--json", "--data", data, input=lines, code=2
    ).objects
    assert [(one["line"], one.get("winner")) for one in batch] == [
        (1, "flats"),
        (3, None),
        (4, "steeps"),
    ]
    refusal = cli("prove", "articulated", "11..12x11", "--data", data, code=2)
    assert ("12x11 has 132 dots" in refusal.stderr, refusal.stdout) == (True, "")


def test_a_killed_proof_goes_on_from_its_ledger(cli, data):
    """The process dies without warning, half way by its own count of nodes."""
    story = f"""
import os, signal, gridsolve
from gridsolve.search import splitting
splitting.NODES_PER_TASK, splitting._COMMIT_SECONDS = 300, 0
die = lambda report: report.done > 12_000 and os.kill(os.getpid(), signal.SIGKILL)
gridsolve.prove("straight", 7, workers=2, data={str(data)!r}, progress=die)
"""
    assert subprocess.run([sys.executable, "-c", story]).returncode == -signal.SIGKILL
    (status,) = gridsolve.status(data=data)
    assert (status.state, status.nodes > 12_000) == ("interrupted", True)
    (proof,) = cli("resume", "--json", "--data", data).objects
    assert (proof["winner"], gridsolve.status(data=data)[0].state) == ("flats", "finished")


def test_a_tiny_proof_loads_no_compiler(data):
    story = (
        f"import sys, gridsolve; gridsolve.prove('straight', 5, data={str(data)!r}); "
        "print('numba' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", story], capture_output=True, text=True).stdout
        == "False\n"
    )


def test_progress_names_the_question_in_hand(data):
    reports = []
    gridsolve.prove(
        "straight", "5x6", margin=True, all_moves=True, data=data, progress=reports.append
    )
    questions = [*dict.fromkeys(report.question for report in reports)]
    assert questions[0] == "the winner"
    assert "the exact value after a1-b1" in questions
