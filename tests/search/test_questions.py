"""Which questions of an open proof go to workers, and in what order."""

from gridsolve.core.size import Size
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import Node
from gridsolve.search.questions import Question

GAME = GridGame(Size(4, 4), articulated=False)


def split(question, count):
    child = Node(0, 0, False, 1 - question.node.mover)
    question.children = [Question(GAME, child, 1, question) for _ in range(count)]
    return question.children


def flats_to_move(guess):
    root = Question(GAME, Node(0, 0, False, 0), 1, None)
    root.guess = guess
    return root


def test_the_best_move_goes_alone_and_idle_workers_take_the_losers_other_moves():
    root = flats_to_move(guess=-2)
    best, *others = split(root, 3)
    best_reply, _ = split(best, 2)
    assert root.needed_leaves() == [best_reply]
    best_reply.is_running = True
    assert root.needed_leaves() == []
    assert root.speculative_leaves() == others


def test_nothing_is_begun_early_for_a_player_who_is_expected_to_win():
    for guess in (3, None):
        root = flats_to_move(guess)
        split(root, 3)[0].is_running = True
        assert root.speculative_leaves() == []


def test_a_failed_move_outweighs_the_guess_and_the_winner_tries_one_move_at_a_time():
    root = flats_to_move(guess=3)
    failed, second, third = split(root, 3)
    failed.holds = False
    failed_reply, next_reply, last_reply = split(second, 3)
    failed_reply.holds = True
    assert root.needed_leaves() == [next_reply, third]
    next_reply.is_running = third.is_running = True
    assert root.speculative_leaves() == [last_reply]
