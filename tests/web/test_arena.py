"""The referee, over HTTP."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from gridsolve.games.registry import open_game
from tests.web.support import accepted, refused


def at_random(seed):
    generator = random.Random(seed)
    return lambda game: generator.choice(game["legal_moves"])


def test_a_game_from_opening_to_standings(server):
    steeps = server.open("second", game="straight", size="2", side="steeps")
    assert (steeps["status"], steeps["flats"], steeps["to_move"], steeps["legal_moves"]) == ("waiting", None, None, [])
    assert steeps["id"] in [game["id"] for game in accepted(server.get("games"))["games"]]
    assert "not begun" in refused(server.move(steeps, "a1-a2"), 409)
    assert "that name" in refused(server.post(f"games/{steeps['id']}/join", name="second"), 409)

    flats = accepted(server.post(f"games/{steeps['id']}/join", name="first"))
    assert (flats["side"], flats["to_move"], flats["legal_moves"]) == ("flats", "flats", ["a1-b1", "a2-b2"])
    assert "no free seat" in refused(server.post(f"games/{steeps['id']}/join", name="third"), 409)

    end = accepted(server.move(flats, "B1A1"))
    assert (end["position"], end["status"], end["winner"], end["reason"]) == ("a1-b1", "finished", "flats", "no_move")
    assert refused(server.move(steeps, "a1-a2"), 409) == "The game is over: Steeps had no move."
    assert accepted(server.get("games", status="finished", limit=1))["games"] == [end] == [server.game(flats)]
    (first,), (second,) = (accepted(server.get("standings", name=name))["standings"] for name in ("first", "second"))
    assert first == {"name": "first", "wins": 1, "losses": 0, "rating": 1516}
    assert second == {"name": "second", "wins": 0, "losses": 1, "rating": 1484}


def test_refused_moves_give_the_reason_and_change_nothing(server):
    flats, steeps = server.pair()
    before = server.play([flats], "b2-c2")
    assert refused(server.move(flats, "a1-b1"), 409) == "It is Steeps's turn."
    assert refused(server.move(steeps, "c2-c3"), 400) == "move 2, c2-c3, touches Flats's dot c2"
    assert "exactly one move" in refused(server.move(steeps, "a3-a4 c4-d4"), 400)
    assert "exactly one move" in refused(server.move(steeps, ""), 400)
    assert "Authorization" in refused(server.post(f"games/{flats['id']}/moves", move="a3-a4"), 401)
    assert "no seat" in refused(server.move(steeps | {"token": server.open()["token"]}, "a3-a4"), 403)
    assert "no such game" in refused(server.move(steeps | {"id": "nothing"}, "a3-a4"), 404)
    assert server.game(flats)["version"] == before["version"]


def test_the_compensation_is_spent_once(server):
    seats = server.pair()
    assert seats[1]["compensation_left"]
    assert not server.play(seats, "a1-b1 a4-b4 c1-d1")["compensation_left"]
    assert "compensation is spent" in refused(server.move(seats[1], "c3-d3"), 400)


def test_of_simultaneous_moves_one_is_accepted(server):
    flats, steeps = server.pair()
    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(lambda move: server.move(flats, move), steeps["legal_moves"]))
    (winner,) = [response.json() for response in responses if response.is_success]
    assert server.game(flats)["position"] == winner["position"]


def test_watchers_see_moves_and_no_secrets(server):
    flats, steeps = server.pair()
    assert server.game(flats, after=steeps["version"], wait=0.01)["version"] == steeps["version"]
    with ThreadPoolExecutor() as pool:
        watching = pool.submit(server.game, flats, after=steeps["version"])
        server.play([flats], "b2-c2")
        assert watching.result()["position"] == "b2-c2"
    assert set(flats) - set(watching.result()) == {"side", "token"}
    refused(server.get(f"games/{flats['id']}", after=0, wait=26), 400)


def test_a_player_who_runs_out_of_time_loses(server):
    flats, steeps = server.pair(seconds_per_move=1)
    end = server.game(flats, after=steeps["version"])
    assert (end["winner"], end["reason"], end["seconds_left"]) == ("steeps", "time", None)
    assert refused(server.move(flats, "b2-c2"), 409) == "The game is over: Flats ran out of time."


def test_resigning_and_cancelling(server):
    _, steeps = server.pair()
    end = accepted(server.post(f"games/{steeps['id']}/resign", steeps))
    assert (end["winner"], end["reason"]) == ("flats", "resigned")
    refused(server.post(f"games/{steeps['id']}/resign", steeps), 409)
    alone = server.open()
    assert accepted(server.post(f"games/{alone['id']}/resign", alone))["status"] == "cancelled"
    refused(server.get(f"games/{alone['id']}"), 404)


def test_a_grid_with_no_first_move_is_lost_at_once_and_does_not_count(server):
    seat = server.open("stuck", size="3x1", opponent="random")
    assert (seat["status"], seat["winner"]) == ("finished", "steeps")
    assert accepted(server.get("standings", name="stuck"))["standings"] == []


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"name": "x" * 33}, "1 to 32 printable"),
        ({"name": " "}, "1 to 32 printable"),
        ({"name": "a\u202eb"}, "1 to 32 printable"),
        ({"name": "Perfect"}, "built-in player"),
        ({"size": "9x2"}, "up to 8 dots"),
        ({"game": "lady"}, "game:"),
        ({"seconds_per_move": 0}, "seconds_per_move:"),
        ({"oponent": "easy"}, "oponent:"),
    ],
)
def test_bad_settings(server, fields, reason):
    assert reason in refused(server.post("games", **{"name": "host"} | fields), 400)


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 4000, rb'{"name":"\ud800"}', rb'{"\ud800":1}'])
def test_nonsense_is_400(server, body):
    assert refused(server.http.post("/api/games", content=body, headers={"Content-Type": "application/json"}), 400)


def test_a_form_on_another_site_cannot_open_a_game(server):
    response = server.http.post("/api/games", content=b'{"name":"host"}', headers={"Content-Type": "text/plain"})
    assert "Content-Type: application/json" in refused(response, 400)


def test_open_and_stored_games_are_limited(serve, stocked):
    server = serve(stocked, open_games=1, stored_games=2)
    for _ in range(2):
        seat = server.open(opponent="random")
        refused(server.post("games", name="host"), 429)
        accepted(server.post(f"games/{seat['id']}/resign", seat))
    assert "at most 2 games" in refused(server.post("games", name="host"), 507)


def test_a_game_that_nobody_joins_is_dropped(serve, stocked):
    server = serve(stocked, waiting_seconds=0.2)
    seat = server.open()
    server.get(f"games/{seat['id']}", after=0)
    refused(server.get(f"games/{seat['id']}"), 404)


@pytest.mark.parametrize(("rules", "opponent"), [("articulated", "easy"), ("straight", "random")])
def test_an_unsolved_grid_has_no_perfect_player(server, rules, opponent):
    assert accepted(server.get("opponents", game=rules, size="8x8"))["opponents"] == ["strong", "easy", "random"]
    assert "needs a table" in refused(server.post("games", name="host", game=rules, size="8", opponent="perfect"), 404)
    end = server.play_out(server.open(game=rules, size="8x8", side="steeps", opponent=opponent), at_random(1))
    plain = open_game(rules, "8x8").rules
    board = plain.parse(end["position"])
    assert not plain.moves(board) and end["loser"] == plain.to_move(board) != end["winner"]


def test_the_perfect_player_wins_every_game_from_a_winning_side(server):
    # Rules, size, and the side that loses.
    grids = [("articulated", "4x4", "steeps"), ("straight", "4x4", "steeps"), ("articulated", "4x3", "flats")]

    def winner(number):
        rules, size, side = grids[number % 3]
        seat = server.open("at random", game=rules, size=size, side=side, opponent="perfect")
        end = server.play_out(seat, at_random(number))
        return end[end["winner"]], end["reason"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(winner, range(30))) == [("perfect", "no_move")] * 30


def test_the_perfect_player_holds_out_best_when_lost(server):
    def best(game):
        return accepted(server.query("straight", "4x4", game["position"]))["moves"][0]["move"]

    end = server.play_out(server.open(game="straight", opponent="perfect"), best)
    review = accepted(server.get(f"games/{end['id']}/review"))
    assert end["winner"] == "flats" and review["decisive_move"] is None
    assert {(move["margin"], move["best"]) for move in review["moves"]} == {(2, True)}


def test_the_review_finds_the_move_that_threw_the_win_away(server):
    seat = server.open(game="straight", opponent="perfect")
    assert "once it is finished" in refused(server.get(f"games/{seat['id']}/review"), 409)
    server.play_out(seat | accepted(server.move(seat, "b1-c1")), at_random(2))
    review = accepted(server.get(f"games/{seat['id']}/review"))
    first = review["moves"][0]
    assert (review["decisive_move"], first["move"], first["threw_win"], first["best"]) == (1, "b1-c1", True, False)
    assert "b2-c2" in first["best_moves"]
    assert review["steeps"]["best"] == review["steeps"]["moves"] > 0
    assert review["flats"]["best"] < review["flats"]["moves"]


def test_a_win_that_was_handed_back_decided_nothing(server):
    flats, steeps = server.pair(game="straight")
    blunder = accepted(server.query("straight", "4x4", "b1-c1"))["moves"][-1]["move"]
    server.play([flats, steeps], f"b1-c1 {blunder}")
    accepted(server.post(f"games/{flats['id']}/resign", flats))
    review = accepted(server.get(f"games/{flats['id']}/review"))
    assert [move["threw_win"] for move in review["moves"]] == [True, True] and review["decisive_move"] is None
