"""POST /api/query, and the example request of every route."""

import pytest

import gridsolve
from tests.web.support import accepted, refused


def ask(server, positions, game="straight", size="4x4", **fields):
    return server.post("query", game=game, size=size, positions=positions, **fields)


def test_a_batch_has_the_answers_of_query_many_in_order(server):
    positions = ["b2-c2", "", "b2-c2 c2-c3", "a1-b1 d3-d4 my label", "b2-c2"]
    expected = gridsolve.open_grid("straight", "4x4", data=server.data).query_many(positions)
    answers = accepted(ask(server, positions))["answers"]
    assert answers == [
        {"error": str(one)} if isinstance(one, Exception) else gridsolve.to_json(one)
        for one in expected
    ]
    assert answers[3]["label"] == "my label" and "touches" in answers[2]["error"]
    assert accepted(ask(server, [])) == {"answers": []}


def test_a_batch_takes_the_options_of_a_query(server):
    def first_answer(game, size, **fields):
        return accepted(ask(server, [""], game, size, **fields))["answers"][0]

    assert first_answer("domineering", "2x3", first="horizontal")["to_move"] == "horizontal"
    assert first_answer("connect4", "2x3", set=["line=2"])["winner"] == "red"
    assert first_answer("wythoff", 8)["position"] == "7,7"


def test_a_batch_searches_what_no_table_has_and_keeps_the_labels(server):
    late = "c3-d3 b4-b5 d5-e5 e2-e3 b2-c2 c6-c7 d1-e1 f5-f6 a1-b1 a3-a4"
    positions = [f"{late} late", "c3-d3 a1-a2 a7-b7 f1-f2"]
    unsearched = accepted(ask(server, positions, size="7x6", seconds=0))["answers"]
    assert all("error" in one and "--no-search" not in one["error"] for one in unsearched)
    searched, _ = accepted(ask(server, positions, size="7x6"))["answers"]
    alone = accepted(server.query("straight", "7x6", late))
    assert (searched["label"], searched["moves"]) == ("late", alone["moves"])


def test_a_hundred_long_positions_fit(server):
    position = " ".join(accepted(server.query("articulated", "4x4"))["best_line"])
    answers = accepted(ask(server, [position] * 100, "articulated"))["answers"]
    assert [one["winner"] for one in answers] == ["flats"] * 100


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"positions": [""] * 101}, "at most 100"),
        ({"positions": "b2-c2"}, "positions:"),
        ({"positions": [7]}, "positions:"),
        ({"positions": [""], "second": 1}, "second:"),
        ({"positions": [""], "seconds": 11}, "at most 10 s"),
        ({"positions": [""], "game": "game.py"}, "is not a game"),
        ({"positions": [""] * 2, "game": "wythoff", "size": "20000"}, "a batch may have 60,000"),
        ({"positions": ["0123", "0011", "3300"], "game": "connect4"}, "count from 0"),
    ],
)
def test_a_bad_batch_is_refused_whole(server, fields, reason):
    assert reason in refused(
        server.post("query", **{"game": "straight", "size": "4"} | fields), 400
    )


def test_text_that_utf_8_cannot_hold_is_refused(server):
    body = b'{"game": "straight", "size": "4", "positions": ["b2-c2 \\ud800 label"]}'
    headers = {"Content-Type": "application/json"}
    assert "positions" in refused(
        server.http.post("/api/query", content=body, headers=headers), 400
    )


def test_the_example_of_every_route_works(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    examples = {
        f"{method.upper()} {path}": operation["x-example"]
        for path, operations in paths.items()
        for method, operation in operations.items()
    }

    def send(route, seat=None):
        address, body = examples[route].values()
        headers = {"Authorization": f"Bearer {seat['token']}"} if seat else {}
        address = address.replace("ID", seat["id"]) if seat else address
        return accepted(server.http.request(route.split()[0], address, json=body, headers=headers))

    send("POST /api/games/{id}/cancel", send("POST /api/games"))
    seat = send("POST /api/games")
    in_order = [
        f"{method} /api/games/{{id}}{tail}"
        for method, tail in [
            ("POST", "/join"),
            ("POST", "/moves"),
            ("GET", ""),
            ("POST", "/resign"),
        ]
    ]
    for route in in_order + sorted(examples.keys() - {*in_order, "POST /api/games/{id}/cancel"}):
        assert send(route, seat)
