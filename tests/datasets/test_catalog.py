"""One catalog holds every kind of table, keeps what is the user's, and mends itself."""

import json
import re
import shutil

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.answers.outcomes import VERDICT_FIELDS
from gridsolve.datasets.catalog import Catalog
from gridsolve.errors import BadInput, Damaged, NotSolved
from tests.conftest import ROOT
from tests.datasets.test_export import checked_files, contents


def folders(catalog):
    return [one.folder for one in gridsolve.published(catalog)]


def manifest_of(catalog):
    return json.loads((catalog / "manifest.json").read_text())


def assert_reads_as_one(folder, rows):
    assert len(pd.read_parquet(folder)) == len(pl.read_parquet(folder)) == rows
    assert len(duckdb.sql(f"FROM '{folder}/*/*/*.parquet'").fetchall()) == rows


VARIANTS = [
    {},
    {"misere": True},
    {"depth": 2},
    {"depth": 0},
    {"start": "a1-b1", "depth": 2},
    {"start": "a1-b1"},
]


def test_each_table_of_one_grid_exports_downloads_and_verifies(export, catalog, data):
    solved = [export("straight", "3x3", catalog, **which) for which in VARIANTS]
    games = [re.sub("game=straight|(?<=from).*|/.*", "", folder) for folder in folders(catalog)]
    assert sorted(games) == ["", "-depth0", "-depth2", "-depth2-from", "-from", "-misere"]
    for which, one in zip(VARIANTS, solved, strict=True):
        fetched = gridsolve.download("straight", "3x3", source=catalog, data=data, **which)
        assert (fetched.outcome.winner, fetched.outcome.method) == (
            one.winner,
            "search" if "depth" in which else "table",
        )
        assert (
            gridsolve.verify("straight", "3x3", data=data, ray=False, **which).digest == one.digest
        )
    assert (
        pq.read_table(catalog / "positions/game=straight-depth2")["ply"].to_pylist()
        == [0] + [1] * 6
    )
    assert_reads_as_one(catalog / "outcomes", len(VARIANTS))
    assert manifest_of(catalog)["format"] == 2
    with pytest.raises(
        NotSolved, match=r"nothing of straight 3x3 to depth 1.*straight 3x3 to depth 2"
    ):
        gridsolve.download("straight", "3x3", depth=1, source=catalog, data=data)
    chosen = gridsolve.export("straight", "2..3x3", misere=True, only="outcomes", data=data)
    assert [one.folder for one in chosen] == ["game=straight-misere/size=3x3"]


def test_a_table_is_downloaded_in_the_encoding_that_it_was_published_in(
    export, catalog, data, tmp_path
):
    newer = gridsolve.solve(
        "straight", "3x3", encoding=2, data=tmp_path / "newer", ray=False, out=catalog, positions=0
    )
    assert gridsolve.download("straight", "3x3", source=catalog, data=data).outcome.encoding == 2
    assert gridsolve.verify("straight", "3x3", data=data, ray=False).digest == newer.digest
    assert export("straight", "3x3", catalog).digest != newer.digest
    assert (
        gridsolve.download("straight", "3x3", source=catalog, data=data).outcome.digest
        == newer.digest
    )
    assert (
        gridsolve.download(
            "straight", "3x3", source=catalog, data=tmp_path / "older"
        ).outcome.encoding
        == 1
    )


WIDE_SCORES = """
from gridsolve import Rules


class Coins(Rules):
    players, state_bits = ("left", "right"), 100

    def __init__(self, coins):
        self.coins = coins

    def roots(self):
        return [self.coins << 90]

    def moves(self, state):
        # The low byte counts the coins that Left has, and bit 8 is the player to move.
        takes = [taken for taken in (1, 2) if taken <= state >> 90]
        gain = 1 - self.to_move(state)
        return [(f"take{n}", (state - (n << 90) + n * gain) ^ 256) for n in takes]

    def depth(self, state):
        return self.coins - (state >> 90)

    def to_move(self, state):
        return state >> 8 & 1

    def final_score(self, state):
        return 2 * (state & 255) - self.coins
"""


@pytest.mark.parametrize(
    ("game", "size", "options", "expected"),
    [
        ("connect4", "2x3", {}, {"result": "draw", "wins": False, "winner": None}),
        ("cram", "2x3", {"grundy": True}, {"grundy": 1, "wins": True}),
        ("slopes", "4x3", {}, {"winner": "steeps", "can_force": "nobody"}),
        ("coins.py", "6", {}, {"score": 2, "winner": "left", "result": "win"}),
    ],
)
def test_every_kind_of_value_is_exported_and_downloaded(
    export, catalog, data, tmp_path, game, size, options, expected
):
    if game.endswith(".py"):
        (game := tmp_path / game).write_text(WIDE_SCORES)
    solved = export(game, size, catalog, positions=20, **options)
    (outcome,), rows = (
        pq.read_table(catalog / dataset).to_pylist() for dataset in ("outcomes", "positions")
    )
    assert expected.items() <= outcome.items() and expected.items() <= rows[0].items()
    assert gridsolve.download(game, size, source=catalog, data=data).outcome.digest == solved.digest
    answers = gridsolve.open_table(game, size, data=data, solve_tiny=False).query_many(
        row["position"] for row in rows
    )
    for row, answer in zip(rows, answers, strict=True):
        for listed, verdict in zip([row, *row["moves"]], [answer, *answer.moves], strict=True):
            assert [listed[name] for name in VERDICT_FIELDS] == [
                getattr(verdict, name) for name in VERDICT_FIELDS
            ]
    assert {row["mirror_id"] is None for row in rows} == {solved.game == "coins"}


def test_two_games_of_one_name_are_both_kept_and_an_edit_takes_its_place(
    game_file, catalog, data, tmp_path
):
    def solve(name, takes):
        (path := tmp_path / name / "game.py").parent.mkdir(exist_ok=True)
        path.write_text(game_file.read_text().replace("(1, 3, 4)", takes))
        return path, gridsolve.solve(path, 9, data=data, ray=False, out=catalog, positions=5)

    games = [solve("a", "(1, 3, 4)")]
    first = checked_files(catalog)
    games.append(solve("b", "(1,)"))
    assert first < checked_files(catalog)
    assert [(one.wins, one.plies) for _, one in games] == [(False, 6), (True, 9)]
    for path, one in reversed(games):
        assert (
            gridsolve.download(path, 9, source=catalog, data=tmp_path / "theirs").outcome.plies
            == one.plies
        )
        gridsolve.download(path, 9, source=catalog, out=tmp_path / "saved")
    assert len(checked_files(tmp_path / "saved")) == 6
    solve("a", "(2,)")
    assert len(folders(catalog)) == 2
    assert pq.read_table(catalog / "outcomes/game=game")["plies"].to_pylist() == [4]


def test_a_users_game_makes_way_for_the_built_in_one_of_its_name(
    game_file, export, catalog, data, tmp_path
):
    mine = shutil.copy(game_file, tmp_path / "diagonal.py")
    solved = export(mine, 9, catalog)
    export("diagonal", "2x2", catalog)
    assert [folder[:14] for folder in folders(catalog)] == ["game=diagonal/", "game=diagonal-"]
    assert [
        one.size for one in gridsolve.outcomes("diagonal", data=export.data, published=False)
    ] == ["2x2"]
    assert gridsolve.download(mine, 9, source=catalog, data=data).outcome.digest == solved.digest


@pytest.mark.parametrize(
    "spoil", [lambda body: body[:-20], lambda body: body[:40] + b"?" + body[41:], lambda body: body]
)
def test_staged_files_are_used_again_only_if_they_are_whole(
    export, catalog, tmp_path, monkeypatch, spoil
):
    export("straight", "3x3", tmp_path / "expected")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Catalog, "publish", lambda *_: 1 / 0)
        export("straight", "3x3", catalog)
    staged = list(catalog.glob(".*/*.staged"))
    for path in staged:
        path.write_bytes(spoil(path.read_bytes()))
    export("straight", "3x3", catalog)
    assert len(staged) == 4
    assert contents(catalog) == contents(tmp_path / "expected")


@pytest.mark.parametrize(
    "left", [None, b"", b'{"format": 1, "soft'], ids=["deleted", "emptied", "cut"]
)
def test_a_lost_manifest_is_made_again(export, catalog, caplog, left):
    export("straight", "3x3", catalog, misere=True)
    export("wythoff", "7x11", catalog, grundy=True)
    gridsolve.export(
        "straight", "2x5", only="positions", positions=9, min_ply=1, data=export.data, out=catalog
    )
    export("domineering", "3x4", catalog)
    before = contents(catalog)
    (catalog / "manifest.json").unlink() if left is None else (
        catalog / "manifest.json"
    ).write_bytes(left)
    export("domineering", "3x4", catalog)
    kept = {name: body for name, body in contents(catalog).items() if name.endswith(".damaged")}
    assert contents(catalog) == before | kept
    assert [*kept.values()] == [left] * bool(left)
    assert "made again" in caplog.text


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [('{"name": "my app"}', BadInput, "of its own"), ('{"format": 99}', Damaged, "Upgrade")],
)
def test_a_manifest_that_is_not_ours_is_left_alone(export, catalog, text, error, message):
    catalog.mkdir()
    (catalog / "manifest.json").write_text(text)
    with pytest.raises(error, match=message):
        export("straight", "3x3", catalog)
    assert contents(catalog) == {"manifest.json": text.encode()}


def test_an_edited_card_and_foreign_files_stay(export, catalog, caplog):
    export("straight", "3x3", catalog)
    mine = {
        "README.md": (catalog / "README.md").read_bytes().replace(b"## Values", b"## My notes"),
        "positions/game=straight/size=3x3/part-00001-0123456789ab.parquet": b"mine",
        ".staging/notes.part": b"mine",
    }
    for name, body in mine.items():
        (catalog / name).parent.mkdir(exist_ok=True)
        (catalog / name).write_bytes(body)
    export("straight", "3x3", catalog, positions=20)
    assert {
        name: body for name, body in contents(catalog).items() if name not in checked_files(catalog)
    }.keys() == {
        *mine,
        "manifest.json",
    }
    assert mine.items() <= contents(catalog).items()
    assert "left as it is" in caplog.text


def test_adding_to_a_catalog_of_the_release_gives_its_files_the_new_columns(export, tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/1.0.0.tar.xz", tmp_path)
    catalog, grid = tmp_path / "catalog", "positions/game=domineering/size=4x4"
    before, rows = pq.read_table(catalog / grid), len(pq.read_table(catalog / "positions"))
    export("straight", "3x3", catalog)
    assert_reads_as_one(catalog / "outcomes", 7)
    assert_reads_as_one(catalog / "positions", rows + 50)
    unchanged = [name for name in before.column_names if name != "moves"]
    assert (
        pq.read_table(catalog / grid).select(unchanged).to_pylist()
        == before.select(unchanged).to_pylist()
    )
    assert manifest_of(catalog)["format"] == 2
    assert (
        gridsolve.download("domineering", 4, source=catalog, data=tmp_path / "new").outcome.winner
        == "vertical"
    )


def test_pandas_keeps_every_bit_of_a_state(export, catalog):
    export("articulated", "2x3", catalog)
    export("domineering", "1x56", catalog, positions=0)
    assert pd.read_parquet(catalog / "positions")["state"].dropna().tolist() == [144115188075855870]
