"""The rules, tables and search of every variant, each held against a brute force over drawn segments."""

import math
from random import Random

import pytest

from gridsolve.core.ids import Scope
from gridsolve.core.size import Size, parse_size
from gridsolve.games.flats.counting.encoding import CountingEncoding
from gridsolve.games.flats.counting.source import CountingSource
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.variants import VARIANTS, Variant
from gridsolve.games.notation import Direction
from tests.variants import segments
from tests.variants.in_memory import Table
from tests.variants.segments import FLAT, SLOPE, STEEP, BruteForce

GAMES = [(name, misere) for name in VARIANTS for misere in (False, True)]
SMALL = ["1x1", "1x2", "1x6", "5x1", "2x2", "2x3", "3x2", "2x4", "4x2"]
EVERY_POSITION = {
    "straight": [*SMALL, "3x3", "3x4"],
    "articulated": [*SMALL, "3x3"],
    "diagonal": SMALL,
    "slopes": [*SMALL, "3x3", "3x4", "4x3"],
    "articulated-slopes": [*SMALL, "3x3"],
}
MEMORY = 1 << 20


def hold_against(brute_force, rules, start=None, most_searched=100):
    """Every position: its moves by the rules, and its value by the table. Some also by search."""
    boards, expected = {(): rules.parse(start or "")}, []
    for position, moves in brute_force.positions().items():
        children = dict(rules.moves(boards[moves]))
        assert children.keys() == brute_force.moves(position).keys()
        boards |= {(*moves, name): child for name, child in children.items()}
        expected.append((boards[moves], brute_force.value(position)))
        if not children:
            assert rules.final_value(boards[moves]) == expected[-1][1]
        else:
            values = [*map(brute_force.value, brute_force.moves(position).values())]
            assert rules.value_from(boards[moves], values) == expected[-1][1]
    encoding = CountingEncoding(rules, Scope(start))
    positions, values = zip(*expected, strict=True)
    assert encoding.known(positions, Table(encoding).read) == list(values)
    positions, values = zip(*expected[:: 1 + len(expected) // most_searched], strict=True)
    assert searched(rules, positions) == list(values)


def searched(rules, positions, memory=MEMORY, deadline=math.inf):
    return CountingSource(rules, memory).assess(positions, [None] * len(positions), deadline)


def random_diagram(random, size, players, free):
    signs = ["."] * free + random.choices("FSD"[:players] + "#", k=size.cells - free)
    random.shuffle(signs)
    return ["".join(signs[row * size.cols :][: size.cols]) for row in range(size.rows)]


@pytest.mark.parametrize(("name", "misere"), GAMES)
def test_every_position_of_small_grids(name, misere):
    for size in map(parse_size, EVERY_POSITION[name]):
        hold_against(BruteForce(segments.RULES[name], *size, misere), FlatsRules(VARIANTS[name], size, misere))


@pytest.mark.slow
@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize(("name", "size"), [("diagonal", "3x3"), ("slopes", "4x4"), ("articulated-slopes", "3x4")])
def test_every_position_of_larger_grids(name, size, misere):
    size = parse_size(size)
    rules = FlatsRules(VARIANTS[name], size, misere)
    hold_against(BruteForce(segments.RULES[name], *size, misere), rules, most_searched=5000)


@pytest.mark.parametrize(("name", "misere"), GAMES)
def test_every_position_that_follows_from_a_diagram(name, misere):
    random, variant = Random(f"{name}{misere}"), VARIANTS[name]
    for size, free in [(Size(3, 3), 4), (Size(3, 4), 4), (Size(4, 4), 3), (Size(2, 5), 5), (Size(8, 8), 2)] * 2:
        picture = random_diagram(random, size, len(variant.own), free)
        mover, spent = random.randrange(len(variant.own)), variant.compensation and random.random() < 0.5
        text = f"{'/'.join(picture)} {variant.players[mover]}{' spent' * spent}"
        brute_force = BruteForce(segments.RULES[name], *size, misere, (picture, mover, spent))
        hold_against(brute_force, FlatsRules(variant, size, misere), text, 20)


@pytest.mark.parametrize("misere", [False, True])
def test_a_new_variant_needs_only_its_data(misere):
    slopes = frozenset({Direction.RISING, Direction.FALLING})
    own = frozenset({Direction.FLAT}), slopes
    variant = Variant("new", "New", own, frozenset({Direction.STEEP}))
    for size in Size(2, 4), Size(3, 3):
        brute_force = BruteForce(segments.Rules([{FLAT}, {SLOPE}], {STEEP}, False), *size, misere)
        hold_against(brute_force, FlatsRules(variant, size, misere))
