"""Games outlive the server, and a released format stays readable."""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gridsolve import Damaged
from gridsolve.web.arena.store import Store
from gridsolve.web.server import run
from tests.web.support import accepted

# Never write this file again: it stands for the arenas that users have.
FORMAT_1 = Path(__file__).with_name("arena-format-1.sqlite")


@pytest.fixture
def stored(stocked):
    (stocked / "arena").mkdir()
    return Path(shutil.copy(FORMAT_1, stocked / "arena" / "arena.sqlite"))


def execute(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute(statement)


def test_games_survive_a_kill(serve, stocked):
    first = serve(stocked)
    seats, waiting, against = first.pair(), first.open(), first.open(opponent="perfect")
    first.play(seats, "b2-c2 a3-a4")
    first.play(first.pair("winner", size="2x2", game="straight"), "a1-b1")
    first.play([against], "b2-c2")
    first.stop()
    written = b"".join(file.read_bytes() for file in (stocked / "arena").iterdir())
    assert seats[0]["id"].encode() in written and seats[0]["token"].encode() not in written

    second = serve(stocked)
    assert second.play(seats, "c2-d2")["position"] == "b2-c2 a3-a4 c2-d2"
    assert accepted(second.post(f"games/{waiting['id']}/join", name="guest"))["status"] == "playing"
    assert len(second.game(against, after=2)["position"].split()) == 2
    assert accepted(second.get("standings"))["standings"][0] == {
        "name": "winner",
        "wins": 1,
        "losses": 0,
        "rating": 1516,
    }


def test_format_1_opens_and_the_time_since_is_not_charged(serve, stocked, stored):
    server = serve(stocked)
    playing = server.game({"id": "000000000002"})
    assert (playing["status"], playing["position"], playing["to_move"]) == (
        "playing",
        "b2-c2",
        "steeps",
    )
    assert playing["seconds_left"] > 0
    assert accepted(server.move(playing | {"token": "steeps-token"}, "a3-a4"))["version"] == 3
    assert [game["steeps"] for game in accepted(server.get("games"))["games"]] == ["φ-bot"]
    (finished,) = accepted(server.get("games", status="finished"))["games"]
    assert (finished["position"], finished["winner"], finished["reason"]) == (
        "a1-b1",
        "flats",
        "no_move",
    )
    assert [row["name"] for row in accepted(server.get("standings"))["standings"]] == [
        "host",
        "random",
    ]


def test_the_perfect_player_resigns_when_its_table_is_gone(serve, stocked, stored):
    execute(
        stored,
        "UPDATE games SET size = '6x6', steeps = 'perfect', "
        "steeps_token_hash = NULL WHERE steeps = 'guest'",
    )
    end = serve(stocked).game({"id": "000000000002"}, after=2)
    assert (end["winner"], end["reason"]) == ("flats", "resigned")


def test_a_move_that_cannot_be_stored_is_not_accepted(serve, stocked, stored):
    server = serve(stocked)
    seat = {"id": "000000000002", "token": "steeps-token"}
    execute(
        stored,
        "CREATE TRIGGER refusing BEFORE INSERT ON games BEGIN SELECT RAISE(FAIL, 'no room'); END",
    )
    response = server.move(seat, "a3-a4")
    assert response.status_code == 503 and str(stocked) not in response.text
    assert server.game(seat)["position"] == "b2-c2"
    execute(stored, "DROP TRIGGER refusing")
    assert accepted(server.move(seat, "a3-a4"))["position"] == "b2-c2 a3-a4"


@pytest.mark.parametrize(
    ("harm", "reason"),
    [
        (lambda file: execute(file, "PRAGMA user_version = 4"), "newer than 3. Upgrade"),
        (lambda file: execute(file, "PRAGMA application_id = 7"), "not a gridsolve arena"),
        (lambda file: execute(file, "DROP TABLE games"), "is damaged"),
        (
            lambda file: execute(file, "UPDATE games SET position = 'a1-d4'"),
            "a game cannot be read",
        ),
        (lambda file: file.write_bytes(b""), "it is empty"),
        (lambda file: file.write_bytes(b"not a database " * 99), "is damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), "is damaged"),
    ],
)
def test_a_newer_or_damaged_arena_is_refused_and_left_alone(stocked, stored, harm, reason):
    harm(stored)
    before = stored.read_bytes()
    with pytest.raises(Damaged, match=reason):
        run(stocked, "127.0.0.1", 0, pytest.fail)
    assert stored.read_bytes() == before


def stored_games(folder):
    with closing(Store(folder)) as store:
        return store.matches


def test_no_flipped_bit_changes_a_game(stored):
    games = stored_games(stored.parent)
    assert (
        len(games) == 3 and stored_games(stored.parent) == games
    )  # migrated, and then read as format 2
    sound, generator, noticed = stored.read_bytes(), random.Random(0), 0
    used = [at for at, byte in enumerate(sound) if byte]
    for at in generator.sample(used, 150) + generator.sample(range(len(sound)), 50):
        stored.write_bytes(
            sound[:at] + bytes([sound[at] ^ 1 << generator.randrange(8)]) + sound[at + 1 :]
        )
        try:
            assert stored_games(stored.parent) == games
        except Damaged:
            noticed += 1
    assert noticed > 50


def test_a_lost_game_or_file_is_noticed(stored):
    stored_games(stored.parent)
    execute(stored, "DELETE FROM games WHERE change = 2")
    with pytest.raises(Damaged, match="a game is missing"):
        stored_games(stored.parent)
    stored.unlink()
    with pytest.raises(Damaged, match="it is missing"):
        stored_games(stored.parent)
