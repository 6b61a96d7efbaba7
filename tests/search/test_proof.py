"""The search against the tables, with which it shares no code but the plain rules."""

import random

import pytest

import gridsolve
from gridsolve.core.size import parse_size
from gridsolve.datasets.sources import shipped_catalog
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.search import prover
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import Searcher
from gridsolve.games.flats.variants import VARIANTS
from gridsolve.search.pruning import Pruning
from tests.slow import SlowGame

GRIDS = [("straight", "5x6"), ("straight", "3x8"), ("articulated", "4x5"), ("articulated", "6x3")]


def disagreements(game, size, rules, games, solved):
    gridsolve.solve(game, size, data=solved, export=False, ray=False)
    slow, dice, start = (
        SlowGame(game, *parse_size(size)),
        random.Random(rules.value),
        Board.empty(parse_size(size), VARIANTS[game]),
    )
    # With few rules, the first plies would take too long.
    texts = [text for _ in range(games) for _, text in slow.random_game(dice)[0 if rules == Pruning.ALL else 5 :]]
    searcher, wrong = Searcher(start.size, game == "articulated", 1 << 22, pruning=rules), []
    for text, margin in zip(
        texts, gridsolve.open_table(game, size, data=solved).lookup(texts).margin.tolist(), strict=True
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


def test_every_published_table_has_the_margin_and_first_moves_that_search_finds(data):
    outcomes = [one.outcome for one in gridsolve.published(shipped_catalog())]
    tables = [one for one in outcomes if one.method == "table" and one.margin is not None]
    assert len(tables) > 50
    for outcome in tables:
        proved = gridsolve.prove(outcome.game, outcome.size, margin=True, data=data)
        assert (proved.winner, proved.margin) == (outcome.winner, outcome.margin), outcome
        assert proved.move in (outcome.winning_moves or (None,)), outcome


@pytest.mark.parametrize("position", ["", "a1-b1", "b2-c2 a3-a4 b2-b3"])
def test_all_moves_are_those_of_query(position, data, solved):
    proved = gridsolve.prove("articulated", 4, position, margin=True, all_moves=True, data=data)
    answer = gridsolve.query("articulated", 4, position, data=solved)
    assert [(m.move, m.wins, m.margin) for m in proved.moves] == [(m.move, m.wins, m.margin) for m in answer.moves]


def test_a_split_proof_resumes_and_is_kept(data, tmp_path, monkeypatch):
    monkeypatch.setattr(prover, "NODES_PER_TASK", 500)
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
