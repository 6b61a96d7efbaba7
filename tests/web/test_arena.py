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
    assert (steeps["status"], steeps["flats"], steeps["to_move"], steeps["legal_moves"]) == (
        "waiting",
        None,
        None,
        [],
    )
    assert steeps["id"] in [game["id"] for game in accepted(server.get("games"))["games"]]
    assert "not begun" in refused(server.move(steeps, "a1-a2"), 409)
    assert "that name" in refused(server.post(f"games/{steeps['id']}/join", name="second"), 409)

    flats = accepted(server.post(f"games/{steeps['id']}/join", name="first"))
    assert (flats["side"], flats["to_move"], flats["legal_moves"]) == (
        "flats",
        "flats",
        ["a1-b1", "a2-b2"],
    )
    assert "no free seat" in refused(server.post(f"games/{steeps['id']}/join", name="third"), 409)

    end = accepted(server.move(flats, "B1A1"))
    assert (end["position"], end["status"], end["winner"], end["reason"]) == (
        "a1-b1",
        "finished",
        "flats",
        "no_move",
    )
    assert refused(server.move(steeps, "a1-a2"), 409) == "The game is over: Steeps had no move."
    assert (
        accepted(server.get("games", status="finished", limit=1))["games"]
        == [end]
        == [server.game(flats)]
    )
    (first,), (second,) = (
        accepted(server.get("standings", name=name))["standings"] for name in ("first", "second")
    )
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
    assert "no seat" in refused(
        server.move(steeps | {"token": server.open()["token"]}, "a3-a4"), 403
    )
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


def test_cancelling_never_resigns(server):
    flats, _ = server.pair()
    assert "just begun" in refused(server.post(f"games/{flats['id']}/cancel", flats), 409)
    assert server.game(flats)["status"] == "playing"


def test_with_a_token_of_its_own_a_request_may_be_sent_again(server):
    opened = [server.open(token="the-hosts-own-secret") for _ in range(2)]
    path = f"games/{opened[0]['id']}"
    joined = [
        accepted(server.post(f"{path}/join", name="guest", token="the-guests-own-secret"))
        for _ in range(2)
    ]
    assert [(seat["id"], seat["side"]) for seat in opened + joined] == [
        (opened[0]["id"], side) for side in ("flats", "flats", "steeps", "steeps")
    ]
    assert server.play([opened[0], joined[0]], "b2-c2 a3-a4")["version"] == 3


def test_three_seats_and_a_rematch(server):
    steeps = server.open("three b", game="slopes", size="2x3", side="steeps")
    flats, slopes = (
        accepted(server.post(f"games/{steeps['id']}/join", name=name))
        for name in ("three a", "three c")
    )
    assert (flats["awaited"], slopes["side"], slopes["to_move"]) == (["slopes"], "slopes", "flats")
    assert "once the game is finished" in refused(
        server.post(f"games/{flats['id']}/rematch", flats), 409
    )
    end = server.play([flats, steeps, slopes], "a1-b1 c1-c2")
    assert (end["winner"], end["loser"], end["reason"]) == ("steeps", "slopes", "no_move")
    standings = accepted(server.get("standings", search="THREE ", order="rating"))["standings"]
    assert [(row["name"], row["rating"]) for row in standings] == [
        ("three b", 1516),
        ("three c", 1484),
    ]

    again = [
        accepted(server.post(f"games/{end['id']}/rematch", seat))
        for seat in (flats, flats, steeps, slopes)
    ]
    assert [seat["side"] for seat in again] == ["steeps", "steeps", "slopes", "flats"]
    assert [seat["status"] for seat in again] == ["waiting", "waiting", "waiting", "playing"]
    assert {seat["id"] for seat in again} == {server.game(end)["rematch"]}


def test_every_finished_game_can_be_found(server):
    name = "می\u200cخواهم 👩\u200d🔬"
    ids = [
        server.play(server.pair(name, game="straight", size=size), "a1-b1")["id"]
        for size in ("2", "1x2", "2")
    ]

    def found(**wanted):
        return [
            game["id"]
            for game in accepted(server.get("games", status="finished", **wanted))["games"]
        ]

    assert found(name=name) == found(search="خواهم") == ids[::-1]
    assert found(name=name, size="1X2") == found(name=name, offset=1, limit=1) == ids[1:2]
    assert found(name=name, game="articulated") == []


def test_a_game_for_a_friend_is_not_listed(server):
    seat = server.open("for a friend", listed=False)
    assert accepted(server.get("games", name="for a friend"))["games"] == []
    assert accepted(server.post(f"games/{seat['id']}/join", name="friend"))["status"] == "playing"


@pytest.mark.slow
def test_strong_plays_a_large_grid_and_says_what_it_rests_on(server):
    end = server.play_out(
        server.open(game="straight", size="8x7", opponent="strong", seconds_per_move=1200),
        at_random(3),
    )
    assert end["winner"] == "steeps" and end["basis"][-1] == "exact"
    assert set(end["basis"][::2]) == {None} and set(end["basis"][1::2]) <= {"exact", "estimate"}
    review = accepted(server.get(f"games/{end['id']}/review", seconds=2))
    assert review["moves"][-1]["best"] and review["moves"][-1]["margin"] <= 0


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


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff", b"[" * 4000, rb'{"name":"\ud800"}', rb'{"\ud800":1}']
)
def test_nonsense_is_400(server, body):
    assert refused(
        server.http.post("/api/games", content=body, headers={"Content-Type": "application/json"}),
        400,
    )


def test_a_form_on_another_site_cannot_open_a_game(server):
    response = server.http.post(
        "/api/games", content=b'{"name":"host"}', headers={"Content-Type": "text/plain"}
    )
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
    assert accepted(server.get("opponents", game=rules, size="8x8"))["opponents"] == [
        "strong",
        "easy",
        "random",
    ]
    assert "needs a table" in refused(
        server.post("games", name="host", game=rules, size="8", opponent="perfect"), 404
    )
    end = server.play_out(
        server.open(game=rules, size="8x8", side="steeps", opponent=opponent), at_random(1)
    )
    plain = open_game(rules, "8x8").rules
    board = plain.parse(end["position"])
    assert not plain.moves(board) and end["loser"] == plain.to_move(board) != end["winner"]


def test_the_perfect_player_wins_every_game_from_a_winning_side(server):
    # Rules, size, and the side that loses.
    grids = [
        ("articulated", "4x4", "steeps"),
        ("straight", "4x4", "steeps"),
        ("articulated", "4x3", "flats"),
    ]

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
    assert (review["decisive_move"], first["move"], first["threw_win"], first["best"]) == (
        1,
        "b1-c1",
        True,
        False,
    )
    assert "b2-c2" in first["best_moves"]
    assert review["steeps"]["best"] == review["steeps"]["moves"] > 0
    assert review["flats"]["best"] < review["flats"]["moves"]


def test_a_win_that_was_handed_back_decided_nothing(server):
    flats, steeps = server.pair(game="straight")
    blunder = accepted(server.query("straight", "4x4", "b1-c1"))["moves"][-1]["move"]
    server.play([flats, steeps], f"b1-c1 {blunder}")
    accepted(server.post(f"games/{flats['id']}/resign", flats))
    review = accepted(server.get(f"games/{flats['id']}/review"))
    assert [move["threw_win"] for move in review["moves"]] == [True, True] and review[
        "decisive_move"
    ] is None


def test_a_game_with_parameters_follows_them_to_its_rematch(server):
    seat = server.open("strict", size="3x3", set=["compensation=No"], opponent="perfect")
    assert (seat["set"], seat["compensation_left"]) == (["compensation=false"], False)
    assert server.play_out(seat, at_random(0))["basis"][1] == "exact"
    assert accepted(server.post(f"games/{seat['id']}/rematch", seat))["set"] == seat["set"]

    seat = server.open("second", size="3x3", set=["compensation=false"], side="steeps")
    flats = accepted(server.post(f"games/{seat['id']}/join", name="first"))
    assert "a3-b3" not in accepted(server.move(flats, "a1-b1"))["legal_moves"]
    assert "no parameter 'k'" in refused(server.post("games", name="me", set=["k=3"]), 400)


def test_a_rematch_of_a_game_whose_rematch_has_ended_is_a_new_game(server):
    first = server.open("serial", opponent="random")
    ids = [first["id"]]
    for _ in range(3):
        accepted(server.post(f"games/{ids[-1]}/resign", first))
        rematch = accepted(server.post(f"games/{first['id']}/rematch", first))
        assert (rematch["status"], rematch["rematch_of"]) == ("playing", ids[-1])
        assert server.game(first)["rematch"] == rematch["id"] not in ids
        ids.append(rematch["id"])


def test_a_token_finds_the_game_that_it_opened(server):
    def seat_of(token):
        return server.http.get("/api/seat", headers={"Authorization": f"Bearer {token}"})

    opened = server.open("forgetful", side="steeps")
    found = accepted(seat_of(opened["token"]))
    assert (found["id"], found["side"]) == (opened["id"], "steeps")
    refused(seat_of("x" * 20), 404)


def test_a_search_for_a_name_overlooks_accents(server):
    seat = server.open("José Straße")
    for typed in ("jose", "JOSÉ", "strasse"):
        assert [one["id"] for one in accepted(server.get("games", search=typed))["games"]] == [
            seat["id"]
        ]


def test_a_game_that_nobody_joined_says_so(serve, stocked):
    server = serve(stocked, waiting_seconds=2)
    seat = server.open()
    response = server.get(f"games/{seat['id']}", after=0)
    if response.is_success:  # On a busy machine, the game may be gone before the poll begins.
        game = response.json()
        assert (game["status"], game["reason"]) == ("cancelled", None)
        assert game["ending"] == "Nobody joined in time."
    assert "nobody joined" in refused(server.get(f"games/{seat['id']}"), 404)
