"""The rules, tables and search of every variant, held against a brute force over segments."""

import itertools
import math
from random import Random

import pytest

import gridsolve
from gridsolve.core.encoding import Coverage
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.notation import Direction
from gridsolve.core.size import Size, parse_size
from gridsolve.core.values import Bounds
from gridsolve.games.flats.appraising import Appraiser
from gridsolve.games.flats.definitions import VARIANTS, Variant
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.variants.encoding import VariantEncoding
from gridsolve.inventory.selection import table_to_read
from gridsolve.search import appraisals, splitting
from gridsolve.search.source import SearchSource
from gridsolve.storage.place import Place
from tests.games.flats.variants import segments
from tests.games.flats.variants.in_memory import Table
from tests.games.flats.variants.segments import FLAT, SLOPE, STEEP, BruteForce

GAMES = [(name, misere) for name in VARIANTS for misere in (False, True)]
TWO_PLAYERS = [("diagonal", False), ("diagonal", True), ("articulated", True), ("straight", True)]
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
    encoding = VariantEncoding(rules, Scope(start))
    positions, values = zip(*expected, strict=True)
    assert encoding.known(positions, Table(encoding).read) == list(values)
    positions, values = zip(*expected[:: 1 + len(expected) // most_searched], strict=True)
    assert searched(rules, positions) == list(values)


def searched(rules, positions, memory=MEMORY, deadline=math.inf):
    source = SearchSource(rules, Appraiser(rules, by_own_hooks=False).of, memory)
    return source.assess(positions, [None] * len(positions), deadline)


def random_diagram(random, size, players, free):
    signs = ["."] * free + random.choices("FSD"[:players] + "#", k=size.cells - free)
    random.shuffle(signs)
    return ["".join(signs[row * size.cols :][: size.cols]) for row in range(size.rows)]


@pytest.mark.parametrize(("name", "misere"), GAMES)
def test_every_position_of_small_grids(name, misere):
    for size in map(parse_size, EVERY_POSITION[name]):
        hold_against(
            BruteForce(segments.RULES[name], *size, misere),
            FlatsRules(VARIANTS[name], size, misere),
        )


@pytest.mark.slow
@pytest.mark.parametrize("misere", [False, True])
@pytest.mark.parametrize(
    ("name", "size"), [("diagonal", "3x3"), ("slopes", "4x4"), ("articulated-slopes", "3x4")]
)
def test_every_position_of_larger_grids(name, size, misere):
    size = parse_size(size)
    rules = FlatsRules(VARIANTS[name], size, misere)
    hold_against(BruteForce(segments.RULES[name], *size, misere), rules, most_searched=5000)


@pytest.mark.parametrize(("name", "misere"), GAMES)
def test_every_position_that_follows_from_a_diagram(name, misere):
    random, variant = Random(f"{name}{misere}"), VARIANTS[name]
    for size, free in [
        (Size(3, 3), 4),
        (Size(3, 4), 4),
        (Size(4, 4), 3),
        (Size(2, 5), 5),
        (Size(8, 8), 2),
    ] * 2:
        picture = random_diagram(random, size, len(variant.own), free)
        mover, spent = (
            random.randrange(len(variant.own)),
            variant.compensation and random.random() < 0.5,
        )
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


@pytest.mark.parametrize(("name", "misere"), GAMES)
def test_search_agrees_with_a_table_too_large_for_brute_force(name, misere):
    """Its transposition table is too small to hold them all."""
    size = Size(3, 4) if VARIANTS[name].attached else Size(4, 4)
    rules, random = FlatsRules(VARIANTS[name], size, misere), Random(name)
    encoding = VariantEncoding(rules)
    positions = [position for _ in range(6) for position in rules.playout(random)]
    assert searched(rules, positions, memory=1 << 16) == encoding.known(
        positions, Table(encoding).read
    )


@pytest.mark.parametrize(("name", "misere"), GAMES)
def test_a_table_answers_a_position_outside_its_start_rightly_or_not_at_all(name, misere):
    rules, random = FlatsRules(VARIANTS[name], Size(3, 4), misere), Random(name)
    players = rules.players
    pictures = [
        "/".join(random_diagram(random, rules.size, len(players), free))
        for free in [1, 2, 3, 5, 8] * 12
    ]
    positions = [rules.parse(f"{picture} {random.choice(players)}") for picture in pictures]
    played = [position for _ in range(12) for position in rules.playout(random)]
    positions += played + [
        rules.start.set_up(one.dots, one.mover, one.compensation_left) for one in played
    ]
    values = searched(rules, positions)
    for start in None, "a1-b1", "..../..../FF.# steeps":
        encoding = VariantEncoding(rules, Scope(start))
        found = encoding.known(positions, Table(encoding).read)
        assert all(known in (None, value) for known, value in zip(found, values, strict=True))
        if start is None:
            assert any(found[-len(played) :])
        else:
            assert encoding.coverage(rules.start) is Coverage.NONE


@pytest.mark.parametrize(
    ("name", "misere"), [("diagonal", False), ("diagonal", True), ("slopes", False)]
)
def test_what_a_search_says_when_it_is_cut_short_is_true(name, misere):
    rules = FlatsRules(VARIANTS[name], Size(3, 4), misere)
    (value,) = searched(rules, [rules.start])
    appraisal = Appraiser(rules, by_own_hooks=False).of(rules.start)
    searcher = appraisal.game.searcher(MEMORY)
    for nodes in itertools.count(1):
        if appraisal.find_value(
            lambda node, at_least, _, n=nodes: searcher.bound(node, at_least, n)
        ):
            break
        known = appraisal.known
        assert known is None or isinstance(known, Bounds)
        assert known is None or all(
            min(a, b) <= true <= max(a, b) for a, b, true in zip(*known, value, strict=True)
        )
    assert (nodes > 1, appraisal.known) == (True, value)


@pytest.mark.parametrize(("name", "misere"), TWO_PLAYERS)
def test_a_proof_that_is_split_to_the_last_node_agrees_with_the_table(
    name, misere, data, solved, monkeypatch
):
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 7)
    monkeypatch.setattr(appraisals, "_TRIAL_NODES", (3,))
    for position in ("", "b2-c2 a1-a2", "#.../..S./FF.. steeps"):
        options = {"misere": misere, "margin": True, "data": data, "workers": 2}
        proof = gridsolve.prove(name, "3x4", position, **options)
        listed = gridsolve.prove(name, "3x4", position, all_moves=True, **options)
        answer = gridsolve.query(name, "3x4", position, misere=misere, data=solved)
        assert (proof.winner, proof.margin, proof.plies) == (
            answer.winner,
            answer.margin,
            answer.plies,
        )
        assert [move.words for move in listed.moves] == [move.words for move in answer.moves]
        best = [
            move.move for move in answer.moves if move.wins and move.words == answer.moves[0].words
        ]
        assert proof.move in (best or [None])


@pytest.mark.parametrize(("name", "misere"), TWO_PLAYERS)
@pytest.mark.parametrize("start", [None, "..../.S../FF.# steeps"])
def test_a_table_to_a_depth_has_the_values_of_the_whole(name, misere, start, data):
    scope = {"misere": misere, "start": start, "depth": 5, "data": data}
    gridsolve.solve(name, "3x4", export=False, **scope)
    assert gridsolve.verify(name, "3x4", **scope).ok
    rules = FlatsRules(VARIANTS[name], Size(3, 4), misere)
    lines = [list(rules.playout(Random(seed), rules.parse(start or "")))[:6] for seed in range(20)]
    positions = [position for line in lines for position in line]
    encoding = VariantEncoding(rules, Scope(start))
    location = table_to_read(
        Place.of(data), Target(name, "3x4", Options(misere=misere), Scope(start, 5))
    )
    found = location.encoding.known(positions, location.open().read)
    assert found == encoding.known(positions, Table(encoding).read)


def test_three_players_are_refused_a_proof_and_a_depth(data):
    with pytest.raises(gridsolve.BadInput, match="two players, and slopes has 3"):
        gridsolve.prove("slopes", "3x3", data=data)
    with pytest.raises(gridsolve.BadInput, match="--depth does not apply"):
        gridsolve.solve("slopes", "3x3", depth=1, data=data)


def test_the_known_values(solved):
    sizes = ["2x3", "3x2", "3x3", "3x4", "4x3"]
    assert [gridsolve.query("diagonal", size, data=solved).margin for size in sizes] == [
        0,
        5,
        4,
        8,
        0,
    ]
    for game in "slopes", "articulated-slopes":
        answers = [gridsolve.query(game, size, data=solved) for size in sizes]
        assert [answer.winner for answer in answers] == [
            "steeps",
            "flats",
            "steeps",
            "flats",
            "steeps",
        ]
        assert [answer.can_force for answer in answers] == [
            "steeps",
            "flats",
            "steeps",
            "flats",
            "nobody",
        ]
        assert {answer.method for answer in answers} == {"table"}


@pytest.mark.parametrize(
    ("game", "misere"), [("diagonal", False), ("articulated", True), ("slopes", False)]
)
def test_a_table_verifies_and_survives_an_export(game, misere, tmp_path):
    here, there, catalog = tmp_path / "here", tmp_path / "there", tmp_path / "catalog"
    digest = gridsolve.solve(game, "3x3", misere=misere, data=here, export=False).digest
    gridsolve.export(game, "3x3", misere=misere, data=here, out=catalog, only="states")
    gridsolve.download(game, "3x3", misere=misere, data=there, source=catalog)
    verified = gridsolve.verify(game, "3x3", misere=misere, data=there)
    assert verified.ok and verified.digest == digest


def test_a_grid_past_the_limit_is_refused_and_its_endgames_are_not(data):
    with pytest.raises(gridsolve.BadInput, match="--start"):
        gridsolve.solve("slopes", "6x6", data=data)
    start = "FFFFFF/F....S/D....S/DDDSSS/######/###### slopes"
    by_search = gridsolve.query("slopes", "6x6", start, data=data)
    gridsolve.solve("slopes", "6x6", start=start, data=data, export=False)
    by_table = gridsolve.query("slopes", "6x6", start, data=data)
    assert (by_search.method, by_table.method) == ("search", "table")
    assert by_search.moves == by_table.moves != ()
