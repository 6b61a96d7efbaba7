import functools
import random

import pytest

import gridsolve
from tests.support.brute_force import SlowGame

MARGINS = {
    "straight": [
        [0, 1, 2, 3, 4],
        [-1, 2, 1, 3, 2],
        [-2, 3, 3, 4, 3],
        [-3, 0, 1, 2, 1],
        [-4, 1, 0, 2, 1],
    ],
    "articulated": [
        [0, 1, 2, 3, 1],
        [-1, 0, 0, 0, 0],
        [-2, 3, 2, 2, 1],
        [-3, 1, 0, 1, -1],
        [-4, 2, 0, 0],
    ],
}
SMALL = [(rows, cols) for rows in range(1, 5) for cols in range(1, 5) if rows * cols <= 12]


def table_of(game, rows, cols, data):
    gridsolve.solve(game, f"{rows}x{cols}", data=data, export=False, ray=False)
    return gridsolve.open_table(game, f"{rows}x{cols}", data=data)


def verdicts(table, texts):
    values = table.lookup(texts)
    return list(zip(values.wins.tolist(), values.margin.tolist(), strict=True))


@pytest.mark.parametrize("game", MARGINS)
def test_known_margins(game, solved):
    found = [
        [table_of(game, rows, cols, solved).query().margin for cols in range(1, len(row) + 1)]
        for rows, row in enumerate(MARGINS[game], 1)
    ]
    assert found == MARGINS[game]


def test_first_moves_of_4x4(solved):
    straight, articulated = (gridsolve.query(game, 4, data=solved) for game in MARGINS)
    assert [move.move for move in straight.moves if not move.wins] == ["b1-c1", "b4-c4"]
    assert [move.move for move in articulated.moves if move.wins] == ["b2-c2", "b3-c3"]


@pytest.mark.parametrize(
    ("game", "rows", "cols"), [*((g, *size) for g in MARGINS for size in SMALL), ("straight", 4, 4)]
)
def test_every_position_agrees_with_the_literal_rules(game, rows, cols, solved):
    slow = SlowGame(game, rows, cols)
    positions = slow.every_position()
    assert verdicts(table_of(game, rows, cols, solved), list(positions.values())) == list(
        map(slow.verdict, positions)
    )


@pytest.mark.parametrize(
    ("game", "rows", "cols"),
    [
        *(("articulated", *size) for size in [(4, 4), (4, 5), (2, 8), (6, 3), (1, 17), (17, 1)]),
        *(("straight", *size) for size in [(5, 5), (5, 6), (3, 8), (11, 2), (1, 56), (56, 1)]),
    ],
)
def test_random_games_on_larger_grids(game, rows, cols, solved):
    slow, dice, table = (
        SlowGame(game, rows, cols),
        random.Random(rows),
        table_of(game, rows, cols, solved),
    )
    played = [one for _ in range(25) for one in slow.random_game(dice)]
    late = [(position, text) for position, text in played if slow.open_segments(position) <= 10]
    assert verdicts(table, [text for _, text in late]) == [
        slow.verdict(position) for position, _ in late
    ]
    # Each answer also holds its position against all its moves, or raises.
    for (position, _), answer in zip(
        played, table.query_many(text for _, text in played), strict=True
    ):
        assert sorted(move.move for move in answer.moves) == sorted(
            name for name, _ in slow.moves(position)
        )


def test_best_line_keeps_the_margin_to_the_end(solved):
    table = gridsolve.open_table("articulated", 4, data=solved)
    start = table.query("a1-b1")
    end = table.query(" ".join(["a1-b1", *start.best_line]))
    assert (end.moves, end.margin, end.winner, end.wins) == ((), start.margin, start.winner, False)


def test_other_readings_of_the_compensation_give_4x4_to_steeps():
    slow = SlowGame("articulated", 4, 4)

    def free_flats(position):
        """Steeps's unattached flats, after which it is still the same player's turn."""
        as_steeps = (*position[:3], True, 1)
        return [(*child[:4], position[4]) for _, child in slow.moves(as_steeps) if not child[3]]

    @functools.cache
    def wins_with_bonus(position, bonus_left):
        if (
            bonus_left
            and position[4] == 1
            and any(slow.wins(after) for after in free_flats(position))
        ):
            return True
        return any(not wins_with_bonus(child, bonus_left) for _, child in slow.moves(position))

    without = (0, 0, 0, False, 0)
    assert slow.wins(slow.start), "as a normal turn, Flats wins"
    assert not all(slow.wins(after) for after in free_flats(without)), (
        "drawn before Flats starts, Steeps wins"
    )
    assert not wins_with_bonus(without, True), "as a bonus on top of a turn, Steeps wins"


@pytest.mark.parametrize(
    ("game", "position", "message"),
    [
        ("straight", "b2-c2 a3-a4 b2-c2", "move 3, b2-c2, is already drawn"),
        ("straight", "b2-c2 c2-c3", "move 2, c2-c3, touches Flats's dot c2"),
        ("straight", "b2-b3", "move 1, b2-b3, is a steep, and Flats draws only flats"),
        ("articulated", "b2-b3", "move 1, b2-b3, is a steep that touches none of Flats's dots"),
        (
            "articulated",
            "a1-b1 a4-b4 c1-d1 c3-d3",
            "move 4, c3-d3, is a flat .* and the compensation is spent",
        ),
        ("articulated", "a1-c1", "move 1, a1-c1, does not join two neighbours"),
        ("articulated", "d1-a2", "move 1, d1-a2, does not join two neighbours"),
        ("articulated", "d1-e1", "move 1, d1-e1, leaves the board"),
        ("articulated", "a0-a1", "move 1, a0-a1, leaves the board"),
        ("articulated", "a1-b1 hello", "move 2, hello, is not a move"),
    ],
)
def test_an_illegal_move_is_told_its_rule(game, position, message, solved):
    with pytest.raises(gridsolve.BadInput, match=message):
        gridsolve.query(game, 4, position, data=solved)
    with pytest.raises(gridsolve.BadInput, match=f"position 2: {message}"):
        gridsolve.open_table(game, 4, data=solved).lookup(["", position])


@pytest.mark.parametrize("game", MARGINS)
def test_batch_lookup_accepts_exactly_the_legal_move_lists(game, solved):
    slow, dice, table = (
        SlowGame(game, 3, 3),
        random.Random(1),
        gridsolve.open_table(game, 3, data=solved),
    )
    for position, text in (dice.choice(slow.random_game(dice)) for _ in range(300)):
        name = dice.choice(slow.segments)[0]
        if child := dict(slow.moves(position)).get(name):
            assert verdicts(table, [f"{text} {name}"]) == [slow.verdict(child)]
        else:
            with pytest.raises(gridsolve.BadInput):
                table.lookup([f"{text} {name}"])


@pytest.mark.parametrize(
    "text",
    [
        "C2-B2 A4A3",
        "b2–c2, a3—a4",
        "1. b2-c2 a3-a4",
        "1.b2-c2;2) a3 - a4",
        "start b2-c2\ta3−a4 ",
        "ｂ2-c2\u00a0a3-a4\u200b",
    ],
)
def test_notation_as_people_type_it(text, solved):
    assert gridsolve.query("Articulated", "4×4", text, data=solved).position == "b2-c2 a3-a4"
