"""The reviews of random games complete, and their headlines agree with their own moves."""

import random

import pytest

import gridsolve
from tests.web.support import accepted, eventually

WITH_TABLES = [("straight", "4x4"), ("articulated", "4x4"), ("slopes", "4x4")]
OTHERS = [
    ("diagonal", "3x4"),
    ("articulated-slopes", "3x4"),
    ("straight", "5x6"),
    ("slopes", "5x5"),
]


def finished(server, game, size, moves):
    """Play some moves. If the game goes on after them, whoever is to move resigns."""
    seats = [server.open("reviewed", game=game, size=size)]
    for name in seats[0]["awaited"]:
        seats.append(accepted(server.post(f"games/{seats[0]['id']}/join", name=f"reviewed {name}")))
    end = server.play(seats, " ".join(moves))
    if end["status"] == "playing":
        end = accepted(server.post(f"games/{end['id']}/resign", seats[len(moves) % len(seats)]))
    return end


def whole_review(server, end):
    def ask():
        review = accepted(server.get(f"games/{end['id']}/review"))
        return review["complete"] and review

    return eventually(ask)


def random_moves(game, size, rng):
    board, moves = gridsolve.board(game, size), []
    while not board.is_over:
        moves.append(rng.choice(board.legal_moves))
        board = board.play(moves[-1])
    resigns = rng.random() < 0.2
    return moves[: rng.randint(1, len(moves))] if resigns else moves


def check_headline(review, end, first_winner):
    loser, moves, headline = end["loser"], review["moves"], review["headline"]
    after = [move["winner"] or ("flats" if move["margin"] > 0 else "steeps") for move in moves]
    winners = [first_winner, *after]
    for move, winner_before, winner_after in zip(moves, winners, after, strict=False):
        assert move["threw_win"] == (winner_before == move["side"] != winner_after)
        assert move["best"] == (move["move"] in move["best_moves"])
    thrown_for_good = [
        number
        for number, move in enumerate(moves, 1)
        if move["threw_win"] and move["side"] == loser and loser not in winners[number:]
    ]
    assert headline.startswith(loser.title())
    assert ("never had a winning position" in headline) == (loser not in winners)
    assert ("resigned in a winning position" in headline) == (winners[-1] == loser)
    assert review["decisive_move"] == next(iter(thrown_for_good), None)
    assert ("threw the win away" in headline) == (review["decisive_move"] is not None)
    if number := review["headline_move"]:
        assert f"move {number}, {moves[number - 1]['move']}" in headline
        assert winners[number - 1] == loser != winners[number]


@pytest.mark.parametrize(
    ("grids", "count"),
    [(WITH_TABLES, 18), pytest.param(WITH_TABLES + OTHERS, 504, marks=pytest.mark.slow)],
)
def test_a_review_completes_and_its_headline_agrees_with_its_moves(server, grids, count):
    for seed in range(count):
        game, size = grids[seed % len(grids)]
        end = finished(server, game, size, random_moves(game, size, random.Random(seed)))
        review = whole_review(server, end)
        check_headline(review, end, server.position(game, size)["winner"])


def test_a_win_thrown_away_among_three_is_not_denied(server):
    moves = ["a4-b4", "c1-c2", "c3-d4", "a2-b2", "d1-d2", "b3-c4", "a1-b1", "d2-d3"]
    review = whole_review(server, finished(server, "slopes", "4x4", moves))
    assert review["headline"] == "Slopes threw the win away at move 3, c3-d4."
    assert review["decisive_move"] == 3


def test_a_win_that_came_back_was_not_thrown_away_for_good(server):
    moves = ["c3-d3", "a2-a3", "b3-c2", "c1-d1", "a1-a2", "b1-c2"]
    review = whole_review(server, finished(server, "slopes", "3x4", moves))
    assert review["moves"][0]["threw_win"] and review["decisive_move"] is None
    assert review["headline"] == "Flats stood to win until Slopes's move 3, b3-c2."


def test_the_review_of_a_grid_with_no_table_completes(server):
    moves = random_moves("straight", "6x6", random.Random(1))
    end = finished(server, "straight", "6x6", moves)
    assert end["reason"] == "no_move"
    assert moves[-1] in whole_review(server, end)["moves"][-1]["best_moves"]
