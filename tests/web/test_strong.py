"""The player `strong`, without a server."""

import random

import pytest

from gridsolve.answers.answerer import LOOKUP_ONLY
from gridsolve.answers.sources import answerer_for
from gridsolve.core.ids import Target
from gridsolve.core.opponent import Opponent, keeps_value
from gridsolve.games.flats.territory import Territory
from gridsolve.games.guides import IN_ARENA
from gridsolve.games.registry import open_game
from gridsolve.storage.place import Place


def nothing_known(positions, seconds):
    return [None] * len(positions)


@pytest.mark.parametrize("game", ["articulated", "straight"])
def test_with_a_table_every_move_is_a_best_move(starter_tables, game):
    table = answerer_for(Place.of(starter_tables), Target(game, "4x4"))
    rules, opponent, generator = table.game.rules, table.game.opponent(), random.Random(0)
    for position in [position for _ in range(10) for position in [*rules.playout(generator)][:-1]]:
        move, exact = opponent.choose(position, lambda asked, _: table.known(asked, LOOKUP_ONLY), 0)
        answer = table.answer(position, LOOKUP_ONLY, best_line=False)
        assert exact and {one.move: one.margin for one in answer.moves}[move] == answer.margin


def test_what_search_calls_exact_agrees_with_the_table(starter_tables, data):
    table = answerer_for(Place.of(starter_tables), Target("articulated", "4x4"))
    rules, opponent = table.game.rules, table.game.opponent()

    def by_search_alone(positions, seconds):
        return table.known(positions, LOOKUP_ONLY) if seconds else nothing_known(positions, 0)

    for position in [*rules.playout(random.Random(1))][3:-1]:
        move, exact = opponent.choose(position, by_search_alone, 600)
        assert exact and keeps_value(
            rules.kind,
            position.mover,
            *table.known([position, dict(rules.moves(position))[move]], LOOKUP_ONLY),
        )


@pytest.mark.parametrize("game", IN_ARENA)
def test_with_no_time_its_estimate_beats_random_play(game):
    entry, generator, won = open_game(game, "6x6"), random.Random(0), 0
    rules, opponent, count = entry.rules, entry.opponent(), len(entry.rules.players)
    random.seed(0)
    for side in [*range(count)] * (6 // count):
        position = rules.parse("")
        while moves := dict(rules.moves(position)):
            choice = opponent.choose(position, nothing_known, 0) if position.mover == side else None
            assert not (choice and choice.exact)
            position = moves[choice.move if choice else generator.choice([*moves])]
        won += (position.mover - 1) % count == side
    assert won >= (6 if count == 2 else 4)


def test_territory_counts_exactly_once_every_dot_is_taken():
    rules = open_game("diagonal", "2x3").rules
    board = rules.parse("a1-b1 c1-c2 a2-b2")
    assert Territory(rules.variant, rules.size, 0).prospects(board) == pytest.approx(
        (4.5, -4.5)
    )  # 6 segments to 1


def test_a_game_with_no_estimate_of_its_own_goes_by_random_games():
    rules = open_game("wythoff", "8x8").rules
    assert Opponent(rules).ranked(rules.parse("2,4"), float("inf"))[0] == "2,1"
