"""The search against a slow solver that knows only the literal rules."""

import functools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from gridsolve.core.size import Size
from gridsolve.errors import BadInput
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import VARIANTS
from gridsolve.games.flats.search import plain
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import GridSearcher
from gridsolve.search.narrowing import Window, from_guess, narrow
from gridsolve.search.pots.pruning import Pruning
from tests.support.owned_dots import Slow

MB = 1 << 20
both_games = pytest.mark.parametrize("articulated", [False, True], ids=["straight", "articulated"])
# Past 64 dots each game compiles a kernel of its own.
both_wide_games = pytest.mark.parametrize(
    "articulated", [False, pytest.param(True, marks=pytest.mark.slow)]
)
RULE_SETS = [Pruning.ALL, Pruning.NONE, *Pruning.ALL]
MARGINS = {
    False: [
        [0, 1, 2, 3, 4],
        [-1, 2, 1, 3, 2],
        [-2, 3, 3, 4, 3],
        [-3, 0, 1, 2, 1],
        [-4, 1, 0, 2, 1],
    ],
    True: [
        [0, 1, 2, 3, 1],
        [-1, 0, 0, 0, 0],
        [-2, 3, 2, 2, 1],
        [-3, 1, 0, 1, -1],
        [-4, 2, 0, 0, -1],
    ],
}


def has_value(searcher: GridSearcher, node: Node, value: int) -> bool:
    return searcher.at_least(node, value) is True and searcher.at_least(node, value + 1) is False


def margin_of(searcher: GridSearcher, node: Node) -> int:
    lower, upper, guess = searcher.outlook(node)
    window = Window(lower, upper)
    assert narrow(window, from_guess(window, guess), functools.partial(searcher.bound, node))
    return window.lower


def check(slow: Slow, nodes: list[Node]) -> None:
    searchers = [
        GridSearcher(slow.size, slow.articulated, MB, pruning=rules) for rules in RULE_SETS
    ]
    searchers.append(GridSearcher(slow.size, slow.articulated, 128))
    for node in nodes:
        for index, searcher in enumerate(searchers):
            assert has_value(searcher, node, slow.value(node)), (node, index)


@both_games
@pytest.mark.parametrize(
    "size", [Size(1, 1), Size(1, 6), Size(6, 1), Size(2, 3), Size(4, 2)], ids=str
)
def test_every_position_of_tiny_grids(size: Size, articulated: bool) -> None:
    slow = Slow(size, articulated)
    check(slow, slow.every_node())


@both_games
@pytest.mark.parametrize(
    "size",
    [
        Size(*shape)
        for shape in [(3, 4), (4, 4), (5, 6), (8, 8), (1, 64), (64, 1), (2, 32), (32, 2)]
    ],
    ids=str,
)
def test_late_positions(size: Size, articulated: bool) -> None:
    slow = Slow(size, articulated)
    check(slow, list(slow.late_nodes(12, 9 if articulated else 11)))


@both_games
@pytest.mark.parametrize(
    "size", [Size(4, 5), Size(6, 5), Size(8, 8), Size(2, 32), Size(21, 3)], ids=str
)
def test_pruning_keeps_the_values_of_middle_games(size: Size, articulated: bool) -> None:
    bare, pruned = (
        GridSearcher(size, articulated, 8 * MB, pruning=Pruning.TABLE),
        GridSearcher(size, articulated, MB),
    )
    for node in Slow(size, articulated).late_nodes(20, 15 if articulated else 24):
        value = next(margin for margin in range(-112, 113) if not pruned.at_least(node, margin + 1))
        assert has_value(bare, node, value), node


@both_games
def test_margins_of_empty_grids(articulated: bool) -> None:
    for rows, margins in enumerate(MARGINS[articulated], 1):
        for cols, margin in enumerate(margins, 1):
            searcher = GridSearcher(Size(rows, cols), articulated, 4 * MB)
            assert has_value(searcher, Node(0, 0, articulated, 0), margin), (rows, cols)


@pytest.mark.parametrize(("articulated", "winners"), [(False, 10), (True, 2)])
def test_winning_first_moves_of_4x4(articulated: bool, winners: int) -> None:
    board, searcher = (
        Board.empty(Size(4, 4), VARIANTS["articulated" if articulated else "straight"]),
        GridSearcher(Size(4, 4), articulated, MB),
    )
    replies = [
        Node(*board.after(segment).dots, articulated, 1) for segment in board.legal_segments()
    ]
    assert sum(bool(searcher.at_least(node, 1)) for node in replies) == winners


@both_games
@pytest.mark.parametrize(
    "size", [Size(1, 5), Size(3, 3), Size(4, 5), Size(8, 8), Size(32, 2)], ids=str
)
def test_children_decide_their_parent(size: Size, articulated: bool) -> None:
    slow, searcher = Slow(size, articulated), GridSearcher(size, articulated, MB)
    for node in slow.late_nodes(15, 9):
        for margin in range(slow.value(node) - 1, slow.value(node) + 3):
            children, before = searcher.children(node, margin), searcher.nodes
            answer = searcher.at_least(node, margin)
            assert set(children) <= set(slow.successors(node))
            if children:
                assert answer == (all if node.mover else any)(
                    slow.value(c) >= margin for c in children
                )
            else:
                assert searcher.nodes == before


def test_children_leave_out_mirror_images() -> None:
    assert len(GridSearcher(Size(4, 4), True, MB).children(Node(0, 0, True, 0), 1)) == 4


def test_mirror_images_share_one_canonical_node() -> None:
    searcher = GridSearcher(Size(8, 8), False, MB)
    corners = [Node(3 << shift, 0, False, 1) for shift in (0, 6, 56, 62)]
    assert {searcher.canonical(node) for node in corners} == {corners[0]}


def test_a_limited_search_goes_on_where_it_stopped() -> None:
    start = Node(0, 0, True, 0)
    whole, paused = GridSearcher(Size(4, 4), True, MB), GridSearcher(Size(4, 4), True, MB)
    assert whole.at_least(start, 1)
    assert paused.at_least(start, 1, node_limit=1) is None
    assert any(paused.at_least(start, 1, node_limit=1) for _ in range(whole.nodes))
    assert paused.nodes == whole.nodes


def test_an_abandoned_search_does_not_disturb_the_next() -> None:
    start, searcher = Node(0, 0, True, 0), GridSearcher(Size(5, 5), True, MB)
    assert searcher.at_least(start, 0, node_limit=100) is None
    assert has_value(searcher, start, -1)
    assert searcher.at_least(start, -(10**30)) is True
    assert searcher.at_least(start, 10**30) is False


@both_wide_games
@pytest.mark.parametrize(
    "size", [Size(*shape) for shape in [(9, 9), (8, 16), (1, 128), (128, 1), (64, 2)]], ids=str
)
def test_late_positions_past_64_dots(size: Size, articulated: bool) -> None:
    slow, searcher = Slow(size, articulated), GridSearcher(size, articulated, MB)
    for node in slow.late_nodes(4, 9):
        assert has_value(searcher, node, slow.value(node)), node


@both_wide_games
@pytest.mark.parametrize("corner", [(0, 0), (3, 4), (6, 6)])
def test_holes_leave_a_smaller_grid(corner: tuple[int, int], articulated: bool) -> None:
    dots = sum(0b11111 << (corner[0] + row) * 11 + corner[1] for row in range(5))
    searcher = GridSearcher(Size(11, 11), articulated, 4 * MB, holes=(1 << 121) - 1 ^ dots)
    assert has_value(searcher, Node(0, 0, articulated, 0), MARGINS[articulated][4][4])


@both_games
def test_set_up_positions_with_holes(articulated: bool) -> None:
    size, chance = Size(4, 5), random.Random(5)
    for _ in range(100):
        signs = chance.choices("FS#.", [1, 1, 1.5, 3], k=size.cells)
        flats, steeps, holes = (
            sum(1 << dot for dot in range(size.cells) if signs[dot] == sign) for sign in "FS#"
        )
        slow, node = (
            Slow(size, articulated),
            Node(flats, steeps, articulated and chance.random() < 0.5, chance.randrange(2)),
        )
        slow.segments = [segment for segment in slow.segments if not segment[0] & holes]
        if signs.count(".") <= 9:
            value = slow.value(node)
            assert margin_of(GridSearcher(size, articulated, 4096, holes), node) == value, signs


@both_games
def test_threads_share_a_crowded_table(articulated: bool) -> None:
    size, start = Size(5, 5), Node(0, 0, articulated, 0)
    alone, shared = GridSearcher(size, articulated, MB), GridSearcher(size, articulated, 1 << 14)
    nodes = alone.children(start, 1) * 2
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda node: margin_of(shared.for_another_thread(), node), nodes))
    assert found == [margin_of(alone, node) for node in nodes]


def test_impossible_questions_are_refused() -> None:
    with pytest.raises(BadInput, match="128 dots"):
        GridSearcher(Size(10, 13), False, MB)
    with pytest.raises(BadInput, match="not a position"):
        GridSearcher(Size(2, 2), False, MB).at_least(Node(3, 5, False, 0), 1)


@pytest.mark.parametrize(("side", "articulated", "most"), [(7, False, 22_000), (6, True, 75_000)])
def test_node_targets(side: int, articulated: bool, most: int) -> None:
    searcher = GridSearcher(Size(side, side), articulated, 16 * MB)
    assert searcher.at_least(Node(0, 0, articulated, 0), 1, most) is (not articulated)


@both_games
def test_the_plain_search_agrees(articulated: bool, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(plain, "MOST_NODES", 10**6)
    slow, search = (
        Slow(Size(4, 4), articulated),
        plain.PlainSearch(GridGame(Size(4, 4), articulated)),
    )
    for node in slow.late_nodes(20, 9):
        assert has_value(search, node, slow.value(node)), node
