"""The routes that answer from tables, and the guards on every request."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

import gridsolve
from gridsolve.games.guides import GUIDES
from gridsolve.games.names import NAMES
from gridsolve.storage.directory import DataDirectory
from gridsolve.web import schemas
from tests.web.support import PATIENCE, ROOT, accepted, eventually, refused


def test_a_query_is_what_the_command_prints(server, cli):
    printed = cli(
        "query", "articulated", "4x4", "b2-c2 a3-a4", "--json", "--data", server.data
    ).objects
    assert [accepted(server.query("Articulated", "4×4", "1. C2B2, a3-a4"))] == printed


@pytest.mark.parametrize(
    "question",
    [("straight", "4", ""), ("lady", "8x8", ""), ("lady", "8", "h1"), ("wythoff", "8", "(3, 5)")],
)
def test_a_query_is_what_the_api_returns(server, question):
    answer = accepted(server.query(*question))
    assert answer == gridsolve.to_json(gridsolve.query(*question, data=server.data))
    assert set(answer) <= set(
        server.http.get("/openapi.json").json()["components"]["schemas"]["Answer"]["properties"]
    )


def test_parameters_choose_another_game(server):
    asked = {"game": "connect4", "size": "2x3"}
    usual = accepted(server.get("query", **asked, set="line=4"))
    short = accepted(server.get("query", **asked, set="line=2"))
    assert (usual["result"], "params" in usual) == ("draw", False)
    assert (short["winner"], short["params"]) == ("red", {"line": 2})
    (outcome,) = accepted(server.get("outcomes", game="connect4", set="line=2"))["outcomes"]
    assert outcome["winner"] == "red"
    assert accepted(server.get("query", **asked, set=["line=2", "line=2"])) == short
    for route in ("query", "position", "reply", "outcomes"):
        response = server.get(route, **asked, set="k=2")
        assert (response.status_code, "are line=4." in response.text) == (400, True)


def test_domineering_may_begin_with_either_player(server):
    assert (
        accepted(server.get("query", game="domineering", size="2x3", first="horizontal"))["to_move"]
        == "horizontal"
    )


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        (("straight", "4x4", "b2-c2 c2-c3"), "move 2, c2-c3, touches Flats's dot c2"),
        (("straight", "4x4", "\0"), "is not a move"),
        (("straight", "0x4", ""), "is empty"),
        (("straight", "12x12", ""), "144 dots"),
        (("straight", "../4x4", ""), "is not a size"),
        (("fibonacci", "../9", ""), "one number"),
        (("lady", "8x8", "z9"), "off the grid"),
        (("wythoff", "8x8", "9,9"), "go up to 7,7"),
        (("chess", "8x8", ""), "is not a game"),
        (("wythoff", "50000", ""), "lists up to 6,000"),
        (("wythoff", "8", "1," + "9" * 3000), "go up to 7,7"),
        (("lady", "50000", "a1"), "lists up to 6,000"),
    ],
)
def test_bad_input_is_400(server, question, reason):
    assert reason in refused(server.query(*question), 400)


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("query?game=straight&size=4&position=a1-b1&position=b2-c2", "position"),
        ("position?game=straight&size=4&si%7Ae=", "size"),
        ("games?limit=1&limit=2", "limit"),
    ],
)
def test_a_repeated_parameter_is_named(server, address, name):
    assert f"{name!r} is given 2 times" in refused(server.http.get(f"/api/{address}"), 400)


def test_a_score_after_a_position_is_named(server):
    assert "'2' is not a move, but a score" in refused(
        server.query("connect4", "4x4", "12121 2"), 400
    )


def test_a_missing_parameter_is_named(server):
    assert refused(server.get("query", game="straight"), 400) == "size: Field required."


def test_what_is_not_settled_is_404_with_its_command(server):
    response = server.get(
        "query", game="articulated", size="8x8", position="a1-b1 h7-h8 c3-d3 f5-f6", seconds=0
    )
    assert (
        response.status_code == 404
        and "`gridsolve prove articulated 8x8" in response.json()["error"]
    )


def test_a_game_file_is_never_run(server, tmp_path):
    file = tmp_path / "game.py"
    file.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for path in ("query", "position", "reply", "outcomes", "opponents"):
        refused(server.get(path, game=str(file), size="3"), 400)
    refused(server.post("games", name="host", game=str(file)), 400)
    assert not (tmp_path / "ran").exists()


def test_outcomes_give_winners_by_size(server):
    outcomes = {
        one["size"]: one for one in accepted(server.get("outcomes", game="articulated"))["outcomes"]
    }
    assert (
        outcomes["4x4"].items()
        >= {"size": "4x4", "wins": True, "winner": "flats", "margin": 1, "method": "table"}.items()
    )


def test_every_game_has_rules_and_a_position_to_begin_on(server):
    games = accepted(server.get("rules"))["games"]
    assert {game["game"] for game in games} == set(NAMES) <= set(GUIDES)
    for game in games:
        assert "starts" in game["summary"]
        for position in ("", game["example"]):
            shown = server.position(game["game"], game["size"], position)
            assert shown["move_count"] == len(shown["moves"]) > 0 and (
                "scene" in shown or shown["text"]
            )
            assert set(shown) <= set(schemas.Position.model_fields)


def test_a_position_has_its_board_and_the_values_of_a_query(server):
    shown, answer = (
        server.position("straight", "4", "C2B2"),
        accepted(server.query("straight", "4", "b2-c2")),
    )
    assert (shown["position"], shown["previous"], shown["complete"], shown["margin"]) == (
        "b2-c2",
        "",
        True,
        2,
    )
    assert shown["scene"]["links"] == [[5, 6, 0]] and shown["scene"]["owners"][4:8] == [
        -1,
        0,
        0,
        -1,
    ]
    assert {one["move"]: one["margin"] for one in shown["moves"]} == {
        one["move"]: one["margin"] for one in answer["moves"]
    }


def test_what_a_search_found_is_then_looked_up(server):
    asked = "straight", "7x6", "c3-d3 b4-b5 d5-e5 e2-e3 b2-c2 c6-c7 d1-e1 f5-f6"
    assert not any(move["settled"] for move in server.position(*asked)["moves"])
    found = eventually(lambda: (shown := server.position(*asked, seconds=5))["complete"] and shown)
    assert server.position(*asked) == found
    assert found["margin"] == max(move["margin"] for move in found["moves"])
    assert "at most 10 s" in refused(server.get("position", game="straight", seconds=11), 400)


def test_the_start_of_a_grid_agrees_with_the_winners(server):
    for outcome in accepted(server.get("outcomes", game="articulated"))["outcomes"]:
        if outcome["size"] in ("5x8", "7x7", "8x6"):
            shown = server.position("articulated", outcome["size"])
            assert shown["winner"] == outcome["winner"] and shown.get("margin") == outcome.get(
                "margin", shown.get("margin")
            )


def test_a_grid_too_long_to_play_has_only_a_winner(server):
    answer = accepted(server.query("straight", "2x1000"))
    shown = server.position("straight", "2x1000", seconds=10)
    assert (shown["winner"], shown["complete"], shown["moves"]) == (answer["winner"], True, [])
    assert "scene" not in shown and "move_count" not in shown
    assert "too large" in refused(server.get("reply", game="straight", size="2x1000"), 400)


def test_vast_piles_list_their_likeliest_moves(server):
    shown = server.position("wythoff", "50000")
    assert (shown["position"], shown["move_count"]) == ("49999,49997", 149_993)
    assert "5,3" in [move["move"] for move in shown["moves"] if move["wins"]]
    assert server.position("lady", "50000")["position"] == "c50000"
    assert "over" in refused(server.get("reply", game="wythoff", size="8", position="0,0"), 400)


def test_solves_on_demand_stop_at_a_limit_that_counts_earlier_runs(serve, stocked):
    server = serve(stocked, tiny_tables=4)  # three are there already
    accepted(server.query("lady", "3"))
    assert accepted(server.query("lady", "5"))["method"] == "formula"
    assert len(gridsolve.status(data=stocked)) == 4
    gridsolve.open_table("lady", 5, data=stocked)
    assert accepted(server.query("lady", "5"))["method"] == "table"


def test_requests_share_a_solve_and_the_queue_is_bounded(serve, stocked):
    server, directory = serve(stocked, queued_solves=1), DataDirectory(stocked)
    with ThreadPoolExecutor() as pool:
        # Holding both tables' locks keeps whichever solve begins from ending.
        with (
            directory.locked(directory.tables / "wythoff-3x3"),
            directory.locked(directory.tables / "wythoff-4x4"),
        ):
            asked = [pool.submit(server.query, "lady", size) for size in "3344"]
            done = as_completed(asked, PATIENCE)
            for _ in range(2):
                assert "waiting to be solved" in refused(next(done).result(), 503)
            accepted(server.query("lady", "8"))
        assert sorted(one.result().status_code for one in asked) == [200, 200, 503, 503]


def test_damage_is_explained_only_in_the_log(serve, stocked):
    for file in (stocked / "tables" / "straight-4x4").glob("[!.]*"):
        file.write_bytes(b"\xff" * file.stat().st_size)
    server = serve(stocked)
    assert str(stocked) not in refused(server.query("straight", "4"), 500)
    assert "--repair" in server.log


def test_a_removed_table_is_solved_again(server):
    before = accepted(server.query("lady", "7"))
    gridsolve.remove("lady", 7, data=server.data)
    assert accepted(server.query("lady", "7")) == before


def test_request_size_is_limited(server):
    assert "4,096 bytes" in refused(server.post("games", name="x" * 5000), 413)
    assert "4,096 bytes" in refused(
        server.http.post("/api/games", content=iter([b" " * 3000] * 2)), 413
    )
    assert "4,096 bytes" in refused(server.query("straight", "4", "a" * 5000), 414)


def test_a_body_that_never_ends_is_given_up(serve, stocked):
    server = serve(stocked, body_seconds=0.1)
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as connection:
        connection.sendall(
            b"POST /api/games HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize(
    "path",
    ["/", "/winners", "/rules", "/safe-squares", "/arena", "/arena/history", "/arena/0", "/docs"],
)
def test_pages_may_load_only_from_the_server(server, path):
    response = server.http.get(path)
    assert response.headers["content-security-policy"].startswith("default-src 'self';")
    for address in re.findall(r'(?:src|href)="([^#"]*)"', response.text):
        assert re.match("/(?!/)", address) and server.http.get(address).is_success


def test_no_script_writes_markup():
    scripts = list((ROOT / "solver/gridsolve/web/static").rglob("*.js"))
    assert scripts
    assert [
        script for script in scripts if re.search(r"HTML\b|document\.write", script.read_text())
    ] == []


def test_only_static_files_are_served(server):
    refused(server.http.get("/static/%2e%2e/server.py"), 404)
    refused(server.http.get("/redoc"), 404)


def test_every_route_is_in_the_manual(server):
    manual = (ROOT / "docs/guides/web.md").read_text() + (ROOT / "docs/guides/arena.md").read_text()
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [f"`{method.upper()} {path}" for path in paths for method in paths[path]]
    assert len(routes) == 20
    assert [route for route in routes if route not in manual] == []


def test_a_best_line_is_the_same_after_other_queries_have_met_its_positions(server):
    """The server keeps the steps that it has looked up, and a new query in Python has none."""
    line = accepted(server.query("straight", "4x4"))["best_line"]
    transposed = [line[2], line[1], line[0]]
    for moves in (line[:1], line[:4], transposed, line[:1]):
        position = " ".join(moves)
        fresh = gridsolve.query("straight", "4x4", position, data=server.data)
        assert accepted(server.query("straight", "4x4", position)) == gridsolve.to_json(fresh)
