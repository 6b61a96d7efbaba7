"""The example players and the load trial, run as their users run them."""

import json
import subprocess
import sys

from tests.web.support import PATIENCE, ROOT, accepted, eventually, program

PYTHON_PLAYER = [
    sys.executable,
    "-I",
    "-S",
    ROOT / "examples/arena/player.py",
]  # the standard library only


def output_of(*command, code=0):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def games_in(server, output):
    return [
        server.game({"id": line.rpartition("/")[2]})
        for line in output.splitlines()
        if "/arena/" in line
    ]


def test_java_plays_python_with_each_as_host(server, tmp_path):
    output_of(
        program("javac"),
        "-Xlint:all,-serial",
        "-Werror",
        "-d",
        tmp_path,
        ROOT / "examples/arena/Player.java",
    )
    java, python = [program("java"), "-cp", tmp_path, "Player"], PYTHON_PLAYER
    names = 'a "host" {', "a guest \\"  # both must survive the Java player's patterns
    for host, guest in ((java, python), (python, java)):
        series = ["2", "Articulated", "5X6"]
        with subprocess.Popen(
            [*host, server.url, names[0], "host", *series], stdout=subprocess.DEVNULL
        ) as hosting:
            try:
                games = games_in(server, output_of(*guest, server.url, names[1], "join", *series))
                assert hosting.wait(PATIENCE) == 0
            finally:
                hosting.kill()
        assert [(game["flats"], game["steeps"]) for game in games] == [names, names[::-1]]
        assert [game["reason"] for game in games] == ["no_move"] * 2
    (standing,) = accepted(server.get("standings", name=names[0]))["standings"]
    assert standing["wins"] + standing["losses"] == 4


def test_a_series_against_a_built_in_player_alternates_sides(server):
    games = games_in(server, output_of(*PYTHON_PLAYER, server.url, "newcomer", "perfect", "3"))
    assert [game["flats"] for game in games] == ["newcomer", "perfect", "newcomer"]
    assert "needs a table" in output_of(
        *PYTHON_PLAYER, server.url, "newcomer", "perfect", "1", "straight", "8", code=1
    )


def test_a_namesake_is_told_and_a_stopped_host_is_not_offered(server):
    def offered():
        return accepted(server.get("games", name="stopped"))["games"]

    def arguments(role):
        return [*PYTHON_PLAYER, server.url, "stopped", role, "1", "straight", "5x3"]

    with subprocess.Popen(arguments("host")) as hosting:
        try:
            eventually(offered)
            assert "Another seat has that name" in output_of(*arguments("join"), code=1)
        finally:
            hosting.kill()
    eventually(lambda: not offered())


def test_many_games_and_a_kill_lose_no_move():
    options = ["--games", "10", "--seconds", "3", "--clock", "2", "--built-in", "easy"]
    report = json.loads(output_of(sys.executable, ROOT / "scripts/arena_load.py", *options))
    assert (report["games_at_once"], report["moves_lost"], report["faults"]) == (10, 0, [])
    assert report["moves_accepted"] > report["moves_before_kill"] > 0
    assert report["nonsense_sent"] > 0 and report["queries"] > 0
