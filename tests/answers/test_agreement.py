"""Search, tables to a depth, full tables and the literal rules all give the same values."""

import math
from random import Random

import pytest

import gridsolve
from gridsolve.core.brute_force import BruteForce
from gridsolve.core.ids import Scope, Target
from gridsolve.games.flats.appraising import Appraiser
from gridsolve.games.registry import open_game
from gridsolve.inventory.selection import table_to_read
from gridsolve.search.source import SearchSource
from gridsolve.storage.place import Place


def layers_of(rules, depth, start=""):
    """Every position, by the literal rules."""
    layer = [rules.parse(start)]
    for _ in range(depth + 1):
        yield layer
        layer = [
            *{
                rules.identity(child): child for one in layer for _, child in rules.moves(one)
            }.values()
        ]


def stored_values(data, game, size, positions, **scope):
    gridsolve.solve(game, size, data=data, export=False, **scope)
    location = table_to_read(Place.of(data), Target(game, size, scope=Scope(**scope)))
    return location.encoding.known(positions, location.open().read)


def searched(rules, positions):
    source = SearchSource(rules, Appraiser(rules, rules.is_special).of, 1 << 24)
    return source.assess(positions, [None] * len(positions), math.inf)


@pytest.mark.parametrize(
    ("game", "size", "depth"),
    [
        ("articulated", "3x3", 99),
        ("articulated", "3x4", 5),
        ("straight", "4x3", 99),
        ("straight", "4x4", 4),
    ],
)
def test_three_sources_agree_on_every_position(game, size, depth, solved, data):
    rules = open_game(game, size).rules
    *layers, beyond = layers_of(rules, depth + 1)
    positions = [position for layer in layers for position in layer]
    expected = stored_values(solved, game, size, positions)
    assert None not in expected
    assert stored_values(data, game, size, positions + beyond, depth=depth) == expected + [
        None
    ] * len(beyond)
    assert searched(rules, positions) == expected
    assert gridsolve.verify(game, size, depth=depth, data=data).ok


@pytest.mark.parametrize(
    ("game", "size", "start"),
    [
        ("articulated", "3x4", "#..#/..../#..# steeps"),
        ("articulated", "4x3", "b2-c2 a3-a4"),
        (
            "straight",
            "8x8",
            "S.####../S.####../########/########/########/########/...###../FF.###.. steeps",
        ),
        (
            "straight",
            "8x8",
            "..####../..####../########/########/########/########/..####../..####.. flats",
        ),
    ],
)
def test_a_table_to_a_depth_from_a_position(game, size, start, data):
    rules = open_game(game, size).rules
    positions = [position for layer in layers_of(rules, 4, start) for position in layer]
    brute_force = BruteForce(rules, 10**6)
    assert stored_values(data, game, size, positions, start=start, depth=4) == [
        *map(brute_force.value, positions)
    ]


def random_diagram(random, rows, cols, players):
    signs = random.choices(".FS#", [6, 2, 2, 1], k=rows * cols)
    drawing = random.choice("/|").join(
        "".join(signs[row * cols : (row + 1) * cols]) for row in range(rows)
    )
    return f"{drawing} {random.choice(players)}"


@pytest.mark.parametrize(
    ("game", "rows", "cols"), [("articulated", 3, 4), ("straight", 4, 4), ("articulated", 2, 6)]
)
def test_diagrams_agree_with_the_literal_rules(game, rows, cols, solved):
    random, oracle = Random(rows), gridsolve.open_grid(game, f"{rows}x{cols}", data=solved)
    rules, methods = open_game(oracle.game, oracle.size).rules, set()
    brute_force = BruteForce(rules, 10**6)
    for _ in range(60):
        text = random_diagram(
            random, rows, cols, ["flats", "Steeps"] + ["steeps spent"] * (game == "articulated")
        )
        answer, position = oracle.query(text), rules.parse(text)
        margin, winner = brute_force.value(position)
        assert (answer.margin, answer.wins) == (margin, winner == position.mover), text
        assert answer.wins == can_win(rules, position, {}), text
        by_rules = {name: brute_force.value(child)[0] for name, child in rules.moves(position)}
        assert {move.move: move.margin for move in answer.moves} == by_rules, text
        assert not rules.moves(rules.parse(" ".join([text, *answer.best_line])))
        methods.add(answer.method)
    assert "search" in methods


def can_win(rules, position, known):
    """Whoever cannot move loses. This knows nothing of margins."""
    identity = rules.identity(position)
    if identity not in known:
        known[identity] = any(
            not can_win(rules, child, known) for _, child in rules.moves(position)
        )
    return known[identity]
