"""Each lemma as the checker has it, against solvers that know only the rules."""

import functools
import itertools
import random
import struct

import pytest

from gridsolve.core.size import Size
from gridsolve.games.flats.checker.boards import Board
from gridsolve.games.flats.checker.cuts import LONGEST_ADDED_UP, Cut
from gridsolve.games.flats.checker.errors import Refused
from gridsolve.games.flats.checker.reading import Certificate, Part, Piece
from gridsolve.games.flats.search.node import Node
from tests.games.flats.checker.support import Probe, board_of, mover_and_banked, true_points
from tests.support.brute_force import SlowGame
from tests.support.owned_dots import Slow

both_games = pytest.mark.parametrize("articulated", [False, True], ids=["straight", "articulated"])
# Each grid has its holes. The last two need both halves of a mask.
GRIDS = [
    (Size(3, 4), 0),
    (Size(5, 5), 0),
    (Size(2, 8), 0),
    (Size(1, 12), 0),
    (Size(4, 4), 0b0100_0000_0010_0000),
    (Size(3, 5), 1 << 7),
    (Size(8, 16), 0),
    (Size(42, 3), 0),
]
on_grids = pytest.mark.parametrize(("size", "holes"), GRIDS, ids=str)


@functools.cache
def endings(size, holes, articulated):
    """A slow solver, and positions with a few free dots close together, which nobody need reach."""
    slow, chance, nodes = Slow(size, articulated, holes), random.Random(str(size)), []
    dots = [dot for dot in range(size.cells) if not holes >> dot & 1]
    for _ in range(40 if size.cells < 64 else 12):
        row, col = divmod(chance.choice([*dots, dots[-1]]), size.cols)
        nearest = sorted(
            dots,
            key=lambda dot: (
                abs(dot // size.cols - row) + abs(dot % size.cols - col) + 3 * chance.random()
            ),
        )
        owned = [0, 0]
        for dot in nearest[chance.randint(4, 8 if articulated else 11) :]:
            # In Straight, only a segment between two free dots is sure to be contested.
            owned[chance.randrange(2)] |= 1 << dot
        compensation = articulated and chance.random() < 0.5
        nodes.append(Node(*owned, compensation, chance.randrange(2)))
    return slow, nodes


def probes(size, holes, articulated, region_size=0):
    """Yield a probe for each ending and each hero, with the points that the hero has yet to get."""
    slow, nodes = endings(size, holes, articulated)
    for node, hero in itertools.product(nodes, (0, 1)):
        with Probe(board_of(slow, node, holes), hero, region_size=region_size) as probe:
            yield probe, hero, true_points(slow, node, hero) - mover_and_banked(probe.start)[1]


@pytest.mark.parametrize("game", ["straight", "articulated"])
def test_lemma_1_points_decide_the_literal_game(game):
    rows, cols = (3, 4) if game == "straight" else (3, 3)
    literal, slow = SlowGame(game, rows, cols), Slow(Size(rows, cols), game == "articulated")
    positions = list(literal.every_position().items())
    for position, moves in random.Random(1).sample(positions, 300):
        board = Board(slow.articulated, rows, cols)
        board.follow(moves)
        node = Node(*position[1:])
        mover_wins, margin = literal.verdict(position)
        winner = "Flats" if mover_wins != node.mover else "Steeps"
        points = [true_points(slow, node, hero) for hero in (0, 1)]
        assert board.verdict(*points) == f"{winner} wins, and the margin is {margin:+}."
        assert board.compensation == node.compensation


@pytest.mark.parametrize("game", ["straight", "articulated"])
def test_just_the_legal_moves_can_be_played(game):
    literal = SlowGame(game, 3, 3)
    for position, moves in literal.random_game(random.Random(2)):
        legal = dict(literal.moves(position))
        for name, *_ in literal.segments:
            board = Board(game == "articulated", 3, 3)
            if name in legal:
                board.follow(f"{moves} {name}")
            else:
                with pytest.raises(Refused):
                    board.follow(f"{moves} {name}")


@both_games
def test_lemma_2_owning_more_never_hurts(articulated):
    slow, nodes = endings(Size(3, 4), 0, articulated)
    for node in nodes:
        for dot in (1 << dot for dot in range(12) if not (node.flats | node.steeps) >> dot & 1):
            assert slow.value(node._replace(flats=node.flats | dot)) >= slow.value(node)
            assert slow.value(node._replace(steeps=node.steeps | dot)) <= slow.value(node)
        assert slow.value(node._replace(mover=0)) >= slow.value(node._replace(mover=1))


def minimax(probe, hero, position, still_to_come):
    """Return the hero's points by the checker's own moves."""
    mover, banked = mover_and_banked(position)
    key = hero, position[:-4]
    if key not in still_to_come:
        values = [banked]
        if probe.ask("in_play", position):
            values = [minimax(probe, hero, one, still_to_come) for one in probe.turns(position)]
        still_to_come[key] = (max if mover == hero else min)(values) - banked
    return banked + still_to_come[key]


@pytest.mark.parametrize("banked", [(1, 5), (5, 1)])
def test_lemma_3_keeps_the_harder_of_two_debts(banked):
    with Probe(Board(True, 3, 3), 0) as probe:
        for points in banked:
            probe.restore(probe.start[:-4] + struct.pack("i", points))
        assert probe.next_layer()
        assert (probe.due, probe.call("banked_in_first_due")) == (1, 1)


@both_games
@pytest.mark.parametrize("hole", range(5))
def test_lemma_6_keeps_the_value_of_an_opening_with_a_hole(articulated, hole):
    slow = Slow(Size(2, 4), articulated, 1 << hole)
    for node, hero in itertools.product([slow.start, *slow.successors(slow.start)], (0, 1)):
        with Probe(board_of(slow, node, 1 << hole), hero) as probe:
            assert minimax(probe, hero, probe.start, {}) == true_points(slow, node, hero)


@both_games
@on_grids
def test_lemmas_3_to_6_keep_the_value(size, holes, articulated):
    """Minimax by the checker's moves meets its banking, switches, dominance and mirrors.

    Each value is kept under what is in play alone.
    """
    still_to_come = {}
    for probe, hero, truth in probes(size, holes, articulated):
        points = minimax(probe, hero, probe.start, still_to_come)
        assert points - mover_and_banked(probe.start)[1] == truth


@both_games
def test_lemma_6_takes_mirrors_only_where_the_holes_allow(articulated):
    def starts(*diagrams):
        found = set()
        for diagram in diagrams:
            board = Board(articulated, 5, 6)
            board.follow(f"{diagram} flats")
            with Probe(board, 0) as probe:
                found.add(probe.start)
        return len(found)

    def with_a_corner(second_row):
        corners = ["F.....", ".....F"]
        outer_rows = [(one, "......") for one in corners] + [("......", one) for one in corners]
        return [f"{top}/{second_row}/....../....../{bottom}" for top, bottom in outer_rows]

    assert starts(*with_a_corner("......")) == 1
    assert starts(*with_a_corner("..##..")) == 2
    assert starts(*with_a_corner("..#...")) == 4


@both_games
@on_grids
def test_lemma_7_prizes_are_sure(size, holes, articulated):
    lacking = [
        truth - probe.ask("by_prizes", probe.start)
        for probe, _, truth in probes(size, holes, articulated)
    ]
    assert min(lacking) == 0


@both_games
@on_grids
@pytest.mark.parametrize("region_size", [1, 3, 4, 6, 12])
def test_lemmas_8_and_9_regions_are_sure(size, holes, articulated, region_size):
    lacking = [
        truth - probe.ask("by_regions", probe.start, backwards)
        for probe, _, truth in probes(size, holes, articulated, region_size)
        for backwards in (False, True)
    ]
    assert min(lacking) >= 0
    assert region_size < 12 or lacking.count(0) > len(lacking) / 4


def cut_of(game, rows, cols, goals):
    parts = [Part(0, goal, Piece(*piece), 0) for piece, goal in goals.items()]
    return Cut(Certificate("", game, rows, cols, None, parts))


def slow_points(board):
    masks = [
        sum(
            1 << (row * board.cols + col)
            for (row, col), owner in board.owners.items()
            if owner == one
        )
        for one in (0, 1)
    ]
    slow = slow_solver(Size(board.rows, board.cols), board.is_articulated)
    return true_points(slow, Node(*masks, board.compensation, board.mover), 0)


slow_solver = functools.cache(Slow)


@pytest.mark.parametrize(
    ("game", "side", "length"), [("straight", 2, 7), ("straight", 3, 5), ("articulated", 3, 3)]
)
def test_lemma_10_a_grid_is_worth_its_pieces(game, side, length):
    board_of_piece = cut_of(game, side, 100, {}).board_of
    for mover, count in itertools.product((0, 1), (2, 3)):
        whole = Board(game == "articulated", side, length, mover)
        whole.compensation = False
        roles = ["end" if mover else "opening", *["inner"] * (count - 2), "end"]
        for lengths in itertools.product(range(1, length), repeat=count):
            if sum(lengths) == length:
                pieces = map(Piece, roles, lengths)
                assert sum(slow_points(board_of_piece(one)) for one in pieces) <= slow_points(whole)


@functools.cache
def best_sum(goals, roles, length):
    """Fill a length with one piece of each of these roles, and then with inner ones."""
    sums = [
        goal + best_sum(goals, roles[1:], length - own)
        for (role, own), goal in goals
        if own <= length and role == (roles[0] if roles else "inner")
    ]
    return max(sums, default=0 if not roles and not length else -1000)


@pytest.mark.parametrize(("game", "side"), [("straight", 2), ("straight", 5), ("articulated", 3)])
@pytest.mark.parametrize("is_wide", [True, False])
def test_lemmas_10_and_11_add_up_points_as_the_whole_grid_counts_them(game, side, is_wide):
    """The sums here go by the segments of each real grid, and by every way to fill it."""
    chance, articulated, longest = random.Random(side), game == "articulated", 40
    per_column = 2 * side - 1 if articulated else side - 1
    verdicts = set()
    for _ in range(20):
        goals = {
            (role, length): per_column * length + chance.randint(-3, 5)
            for role in ("opening", "end", "inner")
            for length in chance.sample(range(1, 8), 2)
        }

        ends = ("opening",) if is_wide else ()
        if articulated:
            ends = ("opening" if is_wide else "end", "end")
        cut = cut_of(game, *((side, 100) if is_wide else (100, side)), goals)
        for length in range(7, longest):
            steeps, flats = (side - 1) * length, side * (length - 1)
            margin = best_sum(tuple(goals.items()), ends, length) - (
                steeps + flats if articulated else steeps
            )
            if articulated and is_wide:
                margin -= 30
            assert cut.wins(length) == (margin > 0 if is_wide else margin >= 0)
            verdicts.add(cut.wins(length))
    assert verdicts == {False, True}


def test_the_lengths_of_a_cut_are_told_truly():
    cut = cut_of("straight", 3, 100, {("opening", 2): 5, ("inner", 4): 8})
    assert cut.family_in_words().endswith("3xN for N = 2, plus any multiple of 4.")
    assert [cut.wins(10**17 + extra) for extra in range(4)] == [False, False, True, False]

    cut = cut_of("straight", 100, 3, {("inner", 3): 6, ("inner", 4): 8})
    assert cut.family_in_words().endswith("Nx3 for every N from 6 on, and for N = 3, 4.")

    cut = cut_of("straight", 3, 100, {("opening", 2): 7, ("inner", 4): 7})
    assert cut.family_in_words().endswith("3xN for N = 2, 6, 10.")
    assert not cut.wins(LONGEST_ADDED_UP + 2)
