"""Encoding 2 of Straight and Articulated, its wide keys, and tables from a start."""

import random

import numpy as np
import pytest

import gridsolve
from gridsolve.games.flats.tables import articulated, articulated_kernel, straight, straight_kernel
from gridsolve.games.registry import open_game
from gridsolve.storage.place import Place
from gridsolve.tables import steps, tasks
from gridsolve.tables.location import TableLocation
from tests.support.brute_force import SlowGame

GAMES = ["straight", "articulated"]


def solve(game, size, data, **options):
    return gridsolve.solve(
        game, size, data=data, **{"export": False, "ray": False, "workers": 1} | options
    )


def margins(game, size, data, texts):
    return gridsolve.open_table(game, size, data=data).lookup(texts).margin.tolist()


def random_games(game, rows, cols, games):
    slow, dice = SlowGame(game, rows, cols), random.Random(rows)
    return [text for _ in range(games) for _, text in slow.random_game(dice)]


def after_random_moves(game, size, free_dots, seed):
    rules, dice = open_game(game, size).rules, random.Random(seed)
    board = rules.start
    while board.size.cells - sum(board.dots).bit_count() > free_dots:
        board = board.after(dice.choice(board.legal_segments()))
    return str(board)


@pytest.fixture
def many_shards(monkeypatch):
    """As a large grid has them. Odd counts of key dots bring a group too."""
    for codec in (articulated.ArticulatedCodec, straight.StraightCodec):
        monkeypatch.setattr(
            codec, "shard_bits", lambda self, dots, usual=codec.shard_bits: usual(self, dots) + 3
        )
    forget_kernels()
    yield
    forget_kernels()


def forget_kernels():
    tasks._built.cache_clear()
    steps._opened.cache_clear()


@pytest.mark.parametrize(
    ("game", "rows", "cols"),
    [
        *(
            ("articulated", *size)
            for size in [(1, 2), (2, 2), (1, 7), (7, 1), (2, 5), (5, 2), (3, 3)]
        ),
        *(("straight", *size) for size in [(1, 3), (2, 2), (2, 5), (5, 2), (3, 4)]),
    ],
)
def test_every_position_agrees_with_the_literal_rules(game, rows, cols, data):
    slow = SlowGame(game, rows, cols)
    positions = slow.every_position()
    solve(game, f"{rows}x{cols}", data, encoding=2)
    found = margins(game, f"{rows}x{cols}", data, list(positions.values()))
    assert found == [slow.verdict(position)[1] for position in positions]


@pytest.mark.parametrize(
    ("game", "rows", "cols"),
    [("articulated", 4, 4), ("articulated", 3, 5), ("straight", 5, 5), ("straight", 4, 6)],
)
def test_many_shards_give_the_values_of_encoding_1_whatever_the_workers(
    game, rows, cols, tmp_path, request
):
    size, texts = f"{rows}x{cols}", random_games(game, rows, cols, 300)
    solve(game, size, tmp_path / "old", encoding=1)
    expected = margins(game, size, tmp_path / "old", texts)
    few = solve(game, size, tmp_path / "few", encoding=2)
    request.getfixturevalue("many_shards")
    one, three = (
        solve(game, size, tmp_path / str(workers), encoding=2, workers=workers)
        for workers in (1, 3)
    )
    assert (one.digest, one.states) == (three.digest, three.states)
    assert one.parallelism > few.parallelism
    assert margins(game, size, tmp_path / "1", texts) == expected


def test_narrow_and_wide_keys_give_the_same_values(tmp_path, monkeypatch, request):
    texts, narrow = (
        random_games("articulated", 4, 4, 300),
        solve("articulated", 4, tmp_path / "narrow", encoding=2),
    )
    expected = margins("articulated", 4, tmp_path / "narrow", texts)
    monkeypatch.setattr(articulated, "MOST_NARROW_DOTS", 0)
    forget_kernels()
    request.addfinalizer(forget_kernels)
    wide = solve("articulated", 4, tmp_path / "wide", encoding=2)
    assert wide.states == narrow.states
    assert wide.digest != narrow.digest, "its keys are other numbers"
    assert margins("articulated", 4, tmp_path / "wide", texts) == expected


@pytest.mark.parametrize(
    ("game", "size", "start"),
    [
        ("articulated", "6x6", 16),
        ("articulated", "7x7", 19),
        ("straight", "7x7", 27),
        ("straight", "8x8", 34),
        # The last dot of each of these two is in play, and reaches the sign bit of a word.
        ("articulated", "5x6", "FF..../FFS.../FFSS../FFFF../SSSS.F flats"),
        (
            "straight",
            "8x8",
            "FFF...../FFF...../FFSS..../SSSS..../FFFFFF../FFFFFFSS/FFFFFFSS/..FFFFSS steeps",
        ),
        ("articulated", "5x7", "#...FF./..#..S./#..#.S#/##...##/#####.# steeps spent"),
        ("straight", "5x6", "..#.../....../.#..#./....../#....F flats"),
    ],
)
def test_a_table_from_a_start_agrees_with_search(game, size, start, tmp_path):
    start = after_random_moves(game, size, start, 1) if isinstance(start, int) else start
    assert solve(game, size, tmp_path / "table", start=start).states > 500
    position, dice = start, random.Random(0)
    for _ in range(3):
        by_table = gridsolve.query(game, size, position, data=tmp_path / "table", search=False)
        by_search = gridsolve.query(game, size, position, data=tmp_path / "empty")
        assert (by_table.method, by_table.margin) == ("table", by_search.margin)
        assert {(m.move, m.margin) for m in by_table.moves} == {
            (m.move, m.margin) for m in by_search.moves
        }
        position += " " + dice.choice(by_table.moves).move


def test_a_position_that_does_not_follow_from_the_start_is_not_answered_from_its_table(data):
    solve("straight", "7x7", data, start=after_random_moves("straight", "7x7", 27, 1))
    with pytest.raises(gridsolve.NotSolved):
        gridsolve.query(
            "straight", "7x7", after_random_moves("straight", "7x7", 27, 2), data=data, search=False
        )


@pytest.mark.parametrize("game", GAMES)
def test_an_export_loads_to_the_same_table(game, tmp_path):
    solved = solve(
        game, "4x4", tmp_path / "a", encoding=2, export=True, positions=10, out=tmp_path / "catalog"
    )
    gridsolve.download(game, "4x4", source=tmp_path / "catalog", data=tmp_path / "b")
    assert gridsolve.verify(game, "4x4", data=tmp_path / "b", ray=False).digest == solved.digest


@pytest.mark.parametrize("compiled", [False, True])
def test_encoding_1_keeps_its_digests_by_either_kernel(compiled, data, monkeypatch, request):
    for kernel in (articulated_kernel.ArticulatedKernel, straight_kernel.StraightKernel):
        monkeypatch.setattr(kernel, "is_ready", lambda: compiled)
    forget_kernels()
    request.addfinalizer(forget_kernels)
    assert solve("articulated", 4, data, encoding=1).digest == "32b6730b83f30ed1"
    assert solve("straight", 5, data, encoding=1).digest == "9a879e2033b24a4e"


@pytest.mark.parametrize(
    ("game", "size", "options", "limit"),
    [
        ("articulated", "7x8", {}, "up to 49"),
        ("articulated", "6x6", {"encoding": 1}, "up to 30"),
        ("straight", "8x9", {}, "up to 64"),
        ("straight", "32x2", {}, "62 steeps"),
    ],
)
def test_a_grid_past_the_limit_is_refused(game, size, options, limit, data):
    with pytest.raises(gridsolve.BadInput, match=limit):
        solve(game, size, data, force=True, **options)


@pytest.mark.parametrize(
    ("game", "size"),
    [
        ("straight", "6x6"),
        ("straight", "6x7"),
        ("straight", "7x6"),
        ("straight", "7x7"),
        ("articulated", "5x5"),
        ("articulated", "6x6"),
    ],
)
def test_the_mirrors_keep_the_key_dots(game, size):
    codec = open_game(game, size).encodings()[0].codec
    keys = codec.partition.keys
    assert codec.grid.mirrors_keeping(keys.dots, keys.group, keys.corners) == list(
        codec.grid.mirrors
    )
    assert 2**codec.partition.bits == len(codec.grid.mirrors) << codec.shard_bits(
        codec.grid.size.cells
    )


def test_marks_that_fill_the_word_are_sorted_within_their_blocks():
    kernel = articulated_kernel.ArticulatedKernel(
        open_game("articulated", "5x6").encodings()[0].codec
    )
    keys = kernel.as_stored(
        np.array([2, 4]), np.array([0, 3, 5]), np.array([5, -(2**62), 2**62, 1, -1])
    )
    assert keys.marks.tolist() == [-(2**62), 5, 2**62, -1, 1]


@pytest.mark.parametrize(("game", "size"), [("articulated", "4x4"), ("straight", "5x5")])
def test_every_row_that_a_diagram_finds_is_right(game, size, tmp_path):
    """Some of those rows occur in no game. Here the two encodings check each other."""
    rules, dice, answers = open_game(game, size).rules, np.random.default_rng(0), []
    owners = dice.choice(3, (400, rules.size.cells), p=[0.6, 0.2, 0.2])
    masks = np.stack(
        [(owners == player) @ (1 << np.arange(rules.size.cells)) for player in (1, 2)], axis=1
    ).tolist()
    boards = [
        rules.start.set_up(tuple(dots), i % 2, game == "articulated" and i % 3 == 0)
        for i, dots in enumerate(masks)
    ]
    for version in (1, 2):
        solve(game, size, tmp_path / str(version), encoding=version)
        location = TableLocation(Place.of(tmp_path / str(version)), open_game(game, size))
        answers.append(location.encoding.known(boards, location.open().read))
    both = [(old, new) for old, new in zip(*answers, strict=True) if old and new]
    assert len(both) > 5
    assert [old for old, _ in both] == [new for _, new in both]
