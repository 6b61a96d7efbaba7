from collections import Counter, defaultdict
from dataclasses import asdict

import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.answers.outcomes import VERDICT_FIELDS
from gridsolve.datasets import sampling
from gridsolve.games.registry import open_game

MOVE_FIELDS = "move", *VERDICT_FIELDS
SMALL = [
    ("straight", "3x3"),
    ("articulated", "2x3"),
    ("domineering", "3x4"),
    ("wythoff", "7x11"),
    ("fibonacci", "25"),
]


def every_position(game):
    found, waiting = {}, [game.parse("")]
    while waiting:
        if game.identity(position := waiting.pop()) not in found:
            found[game.identity(position)] = position
            waiting += [child for _, child in game.moves(position)]
    return found


def rows_of(catalog):
    return pq.read_table(catalog / "positions").to_pylist()


@pytest.mark.parametrize(("name", "size"), [*SMALL, ("articulated", "3x3"), ("straight", "1x1")])
def test_every_position_when_they_are_few_and_else_exactly_as_many_as_asked(name, size):
    game = open_game(name, size).rules
    everything, start = set(every_position(game)), game.parse("")
    opening = {game.identity(start), *(game.identity(child) for _, child in game.moves(start))}
    total = len(everything)
    for seed, count in enumerate([0, total // 2, total - 1, total, total + 1]):
        chosen = [game.identity(position) for _, position in sampling.choose(game, count, seed)]
        assert len(chosen) == len(set(chosen)) == max(min(count, total), len(opening))
        assert opening <= set(chosen) <= everything


def test_the_sample_is_spread_over_the_plies_and_follows_the_seed():
    game = open_game("articulated", "4x4").rules
    chosen = [*sampling.choose(game, 1000, 0)]
    assert all(ply == len(position.segments) for ply, position in chosen)
    shares = [Counter(ply for ply, _ in chosen)[ply] for ply in range(2, 15)]
    assert 50 <= min(shares) <= max(shares) <= min(shares) + 1
    assert chosen == [*sampling.choose(game, 1000, 0)] != [*sampling.choose(game, 1000, 1)]


def test_a_very_wide_game_has_a_bounded_sample_that_is_still_spread(monkeypatch):
    monkeypatch.setattr(sampling, "LEAST_MOVES", 0)
    game = open_game("wythoff", "3000x3000").rules
    chosen = [*sampling.choose(game, 250, 0)]
    assert (
        sum(len(game.moves(position)) for _, position in chosen)
        <= 250 * sampling.MOVES_PER_POSITION + 9000
    )
    assert len({ply for ply, _ in chosen}) > 5


@pytest.mark.parametrize(("name", "size"), [*SMALL, ("articulated", "3x4"), ("straight", "1x1")])
def test_rows_say_what_query_says(export, catalog, name, size):
    grundy = name == "wythoff"
    export(name, size, catalog, positions=150, grundy=grundy)
    table, rows = gridsolve.open_table(name, size, data=export.data), rows_of(catalog)
    for row, answer in zip(rows, table.query_many(row["position"] for row in rows), strict=True):
        moves = [{name: getattr(move, name) for name in MOVE_FIELDS} for move in answer.moves]
        expected = asdict(answer) | {"moves": moves}
        shared = ("position", "to_move", *VERDICT_FIELDS, "moves")
        assert [row[column] for column in shared] == [expected[column] for column in shared]
        assert row["board"] == table.board(row["position"])
        assert (row["grundy"] is not None) == grundy


def test_dots_and_segments_as_numbers(export, catalog):
    export("articulated", "2x2", catalog)
    rows = {row["position"]: row for row in rows_of(catalog)}
    first, second = rows["a1-b1"], rows["a1-b1 a2-b2"]
    assert (first["dots"], first["segments"], first["compensation_left"]) == (
        [1, 1, 0, 0],
        [1, 0, 0, 0],
        True,
    )
    assert (second["dots"], second["segments"], second["compensation_left"]) == (
        [1, 1, -1, -1],
        [1, 0, 0, -1],
        False,
    )


@pytest.mark.parametrize(("name", "rows", "cols"), [("straight", 3, 3), ("articulated", 2, 4)])
def test_mirror_images_and_only_they_share_an_id(export, catalog, name, rows, cols):
    def image(position, up, left):
        def dot(end):
            return abs(up * (rows - 1) - int(end[1]) + 1), abs(
                left * (cols - 1) - ord(end[0]) + ord("a")
            )

        moves = enumerate(position.split())
        return frozenset((turn % 2, frozenset(map(dot, move.split("-")))) for turn, move in moves)

    export(name, f"{rows}x{cols}", catalog, positions=5000)
    by_id, by_images = defaultdict(set), defaultdict(set)
    for row in rows_of(catalog):
        images = frozenset(image(row["position"], up, left) for up in (0, 1) for left in (0, 1))
        by_id[row["mirror_id"]].add(row["position"])
        by_images[images, row["compensation_left"]].add(row["position"])
    assert set(map(frozenset, by_id.values())) == set(map(frozenset, by_images.values()))
    assert max(map(len, by_id.values())) == 4
